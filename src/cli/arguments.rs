//! The command line, with each `@file` replaced by the file's lines.

use std::ffi::OsString;
use std::path::Path;

use crate::cli::console::{About, Failure, Outcome, printable, shown};
use crate::cli::input::archive::os_string;
use crate::cli::input::kind::text_of;

/// A line is one argument, without the spaces and quotes around it. Lists do not nest, and `--`
/// ends them.
pub fn expanded() -> Outcome<Vec<OsString>> {
    expand(|_| true)
}

/// glslang's `spirv-remap` has no lists, so a file whose name starts with `@` is taken as a file.
pub fn for_remap() -> Outcome<Vec<OsString>> {
    expand(|argument| !argument.exists())
}

fn expand(is_list: impl Fn(&Path) -> bool) -> Outcome<Vec<OsString>> {
    let mut arguments = Vec::new();
    let mut takes_lists = true;
    for (index, argument) in std::env::args_os().enumerate() {
        if argument == "--" {
            takes_lists = false;
        }

        let is_program_name = index == 0;
        let as_typed = Path::new(&argument);
        match argument.to_str().and_then(|text| text.strip_prefix('@')) {
            Some(list) if takes_lists && !is_program_name && is_list(as_typed) => {
                let contents = std::fs::read(list).about(as_typed)?;
                add_lines(as_typed, &contents, &mut arguments)?;
            }
            _ => arguments.push(argument),
        }
    }
    Ok(arguments)
}

fn add_lines(list: &Path, contents: &[u8], arguments: &mut Vec<OsString>) -> Outcome {
    // Without a byte order mark the bytes stay as they are, since a path need not be UTF-8.
    let decoded;
    let contents = if encoding_rs::Encoding::for_bom(contents).is_some() {
        decoded = text_of(contents);
        decoded.as_bytes()
    } else {
        contents
    };

    let mut takes_options = !arguments.iter().any(|argument| argument == "--");
    for (number, line) in numbered_lines(contents) {
        let Some(argument) = single_argument(line, takes_options) else {
            return Err(Failure::Usage(format!(
                "{}: line {number}: a line is one argument, but `{}` looks like several; \
                 give each its own line",
                shown(list),
                printable(&String::from_utf8_lossy(line))
            )));
        };
        if argument == "--" {
            takes_options = false;
        }
        if !argument.is_empty() {
            arguments.push(argument);
        }
    }
    Ok(())
}

/// The lines, trimmed. A carriage return ends one too, but only line feeds are counted.
fn numbered_lines(text: &[u8]) -> impl Iterator<Item = (usize, &[u8])> {
    let numbered = (1..).zip(text.split(|&byte| byte == b'\n'));
    numbered.flat_map(|(number, line)| {
        let pieces = line.split(|&byte| byte == b'\r');
        pieces.map(move |piece| (number, piece.trim_ascii()))
    })
}

/// Gives nothing if the line was meant as several arguments. Backslashes are never escapes, for
/// Windows' sake.
fn single_argument(line: &[u8], takes_options: bool) -> Option<OsString> {
    if let [b'"', inside @ .., b'"'] = line {
        if closes_a_quote(inside) && !exists(inside) {
            return None;
        }
        return Some(os_string(inside));
    }
    if takes_options && line.starts_with(b"-") {
        return single_option(line);
    }
    if let Some(inside) = unquoted(line)
        && !exists(line)
    {
        return Some(os_string(inside));
    }
    if looks_like_several_paths(line) && !exists(line) {
        return None;
    }
    Some(os_string(line))
}

/// Whether a quote is followed by a space, as between `"a"` and `"b"`.
fn closes_a_quote(text: &[u8]) -> bool {
    let mut pairs = text.windows(2);
    pairs.any(|pair| pair[0] == b'"' && pair[1].is_ascii_whitespace())
}

/// An output that does not exist yet can have spaces too, so only a file followed by a file or a
/// flag is suspect.
fn looks_like_several_paths(line: &[u8]) -> bool {
    let Some(second) = words(line).nth(1) else {
        return false;
    };
    if line.starts_with(b"\"") {
        return true;
    }
    if !names_a_file(first_word(line)) {
        return false;
    }
    starts_an_option(second) || second.starts_with(b"\"") || names_a_file(second)
}

fn exists(name: &[u8]) -> bool {
    Path::new(&os_string(name)).exists()
}

fn names_a_file(word: &[u8]) -> bool {
    let name = unquoted(word).unwrap_or(word);
    Path::new(&os_string(name)).is_file()
}

/// `--name=value` and `-xvalue` are one argument, and lose the quotes around the value.
fn single_option(line: &[u8]) -> Option<OsString> {
    let first_quote = line.iter().position(|byte| matches!(byte, b'"' | b'\''));
    let (flag, quoted) = line.split_at(first_quote.unwrap_or(line.len()));
    let is_short = flag.len() == "-x".len();
    let takes_a_value = is_short || flag.ends_with(b"=");

    if takes_a_value
        && words(flag).count() == 1
        && let Some(value) = unquoted(quoted)
    {
        return Some(os_string(&[flag, value].concat()));
    }

    let has_stray_quote = takes_a_value && quoted.starts_with(b"\"");
    if has_stray_quote || looks_like_option_and_more(line) {
        return None;
    }
    Some(os_string(line))
}

fn looks_like_option_and_more(line: &[u8]) -> bool {
    if words(line).count() < 2 {
        return false;
    }
    is_flag(first_word(line)) || words(line).skip(1).any(starts_an_option)
}

/// Whether a word is an option with no value attached. `-q` is the only short one that others can
/// be joined to.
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

/// What is inside the quotes, if all of `text` is one quoted string.
fn unquoted(text: &[u8]) -> Option<&[u8]> {
    let [quote @ (b'"' | b'\''), inside @ .., last] = text else {
        return None;
    };
    if last != quote || inside.contains(quote) {
        return None;
    }
    Some(inside)
}
