//! The command line, with each `@file` replaced by the file's lines.

use std::ffi::OsString;
use std::path::Path;

use crate::cli::console::{About, Failure, Outcome, printable, shown};
use crate::cli::input::archive::os_string;
use crate::cli::input::kind::text_of;

/// A line is one argument, without the spaces and quotes around it. Lists do not nest, and `--` ends them.
pub fn expanded() -> Outcome<Vec<OsString>> {
    expand(|_| true)
}

/// The original has no lists, so a file whose name starts with `@` is taken as it would take it.
pub fn for_remap() -> Outcome<Vec<OsString>> {
    expand(|argument| !argument.exists())
}

fn expand(is_list: impl Fn(&Path) -> bool) -> Outcome<Vec<OsString>> {
    let (mut arguments, mut takes_lists) = (Vec::new(), true);
    for argument in std::env::args_os() {
        takes_lists &= argument != "--";
        let path = Path::new(&argument);
        let list = argument.to_str().and_then(|text| text.strip_prefix('@'));
        match list.filter(|_| takes_lists && !arguments.is_empty() && is_list(path)) {
            Some(list) => add_lines(path, &std::fs::read(list).about(path)?, &mut arguments)?,
            None => arguments.push(argument),
        }
    }
    Ok(arguments)
}

fn add_lines(list: &Path, file: &[u8], arguments: &mut Vec<OsString>) -> Outcome {
    let text = encoding_rs::Encoding::for_bom(file).map(|_| text_of(file));
    let mut takes_options = !arguments.iter().any(|argument| argument == "--");
    for (lines, number) in text
        .as_ref()
        .map_or(file, |text| text.as_bytes())
        .split(|&byte| byte == b'\n')
        .zip(1..)
    {
        for line in lines.split(|&byte| byte == b'\r').map(<[u8]>::trim_ascii) {
            let argument = argument(line, takes_options).ok_or_else(|| {
                Failure::Usage(format!(
                    "{}: line {number}: a line is one argument, but `{}` looks like several; give each its own line",
                    shown(list),
                    printable(&String::from_utf8_lossy(line))
                ))
            })?;
            takes_options &= argument != "--";
            arguments.extend((!argument.is_empty()).then_some(argument));
        }
    }
    Ok(())
}

/// Gives nothing if the line was meant as several arguments. Backslashes are never escapes, for Windows' sake.
fn argument(line: &[u8], takes_options: bool) -> Option<OsString> {
    let exists = |name: &[u8]| Path::new(&os_string(name)).exists();
    if let [b'"', inside @ .., b'"'] = line {
        let is_several = inside
            .windows(2)
            .any(|pair| pair[0] == b'"' && pair[1].is_ascii_whitespace());
        return (!is_several || exists(inside)).then(|| os_string(inside));
    } else if takes_options && line.starts_with(b"-") {
        return option(line);
    } else if let Some(inside) = unquoted(line).filter(|_| !exists(line)) {
        return Some(os_string(inside));
    }
    // An output that does not exist yet can have spaces too, so only a file followed by a file or a flag is suspect.
    let is_file = |name: &[u8]| Path::new(&os_string(unquoted(name).unwrap_or(name))).is_file();
    let is_several = words(line).nth(1).is_some_and(|second| {
        line.starts_with(b"\"")
            || (is_file(first_word(line))
                && (starts_an_option(second) || second.starts_with(b"\"") || is_file(second)))
    });
    (!is_several || exists(line)).then(|| os_string(line))
}

/// `--name=value` and `-xvalue` are one argument, and lose the quotes around the value.
fn option(line: &[u8]) -> Option<OsString> {
    let (flag, value) = line.split_at(
        line.iter()
            .position(|byte| b"\"'".contains(byte))
            .unwrap_or(line.len()),
    );
    let takes_a_value = flag.ends_with(b"=") || flag.len() == 2;
    match unquoted(value) {
        Some(value) if takes_a_value && words(flag).count() == 1 => {
            Some(os_string(&[flag, value].concat()))
        }
        _ if words(line).count() > 1
            && (is_flag(first_word(line)) || words(line).skip(1).any(starts_an_option)) =>
        {
            None
        }
        _ if takes_a_value && value.starts_with(b"\"") => None,
        _ => Some(os_string(line)),
    }
}

/// Whether a word is an option with no value attached. `-q` is the only short one that others can be joined to.
fn is_flag(word: &[u8]) -> bool {
    match word {
        [b'-', b'-', name @ ..] => !name.is_empty() && !name.contains(&b'='),
        [b'-', letter] | [b'-', b'q', letter] => letter.is_ascii_alphabetic(),
        _ => false,
    }
}

fn starts_an_option(word: &[u8]) -> bool {
    is_flag(word) || matches!(word, [b'-', b'-', b'a'..=b'z', ..])
}

fn words(line: &[u8]) -> impl Iterator<Item = &[u8]> {
    line.split(u8::is_ascii_whitespace)
        .filter(|word| !word.is_empty())
}

fn first_word(line: &[u8]) -> &[u8] {
    words(line).next().unwrap_or_default()
}

fn unquoted(text: &[u8]) -> Option<&[u8]> {
    match text {
        [first @ (b'"' | b'\''), inside @ .., last] if first == last && !inside.contains(first) => {
            Some(inside)
        }
        _ => None,
    }
}
