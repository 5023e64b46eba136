//! Spelling a path so that Make, Ninja and CMake all read that path.
//!
//! They share GCC's escapes, for a space, `#`, `:` and `$`, and no others: Ninja keeps any other
//! backslash.

use std::path::Path;

use crate::cli::console::{Failure, Outcome};

/// Ninja ends a name at each of these. Versions after 1.11 accept `"`, `&`, `'` and `?`.
const ENDS_A_NAME_IN_NINJA: &[u8] = b"\"&'*;<>?^`|";

/// Make takes a name with one of these for a pattern.
const MAKES_A_PATTERN: &[u8] = b"%[";

/// A last space or backslash joins what follows, a last colon ends the targets, and `a(b)` is a
/// member of an archive.
const MISREAD_AT_THE_END: &[u8] = b" \\:)";

/// Make and Ninja disagree on what a backslash before one of these means.
const MISREAD_AFTER_BACKSLASH: &[u8] = b"#:$=";

/// Make gives these words a meaning at the start of a line, or of a list of prerequisites.
const MAKE_DIRECTIVES: [&str; 19] = [
    "-include", "-load", "define", "else", "endef", "endif", "export", "ifdef", "ifeq", "ifndef",
    "ifneq", "include", "load", "override", "private", "sinclude", "undefine", "unexport", "vpath",
];

/// After another name, these would make the line an assignment.
const MAKE_ASSIGNMENTS: [&str; 3] = ["=", "+=", "!="];

pub fn spell(path: &Path) -> Outcome<Vec<u8>> {
    let mut name = path.as_os_str().as_encoded_bytes().to_vec();
    if cfg!(windows) {
        for byte in &mut name {
            if *byte == b'\\' {
                *byte = b'/';
            }
        }
    }
    if misread_last_byte(&name).is_some() && path.is_dir() {
        name.extend(b"/.");
    }

    if let Some(fault) = fault(&name) {
        return Err(Failure::of(
            path,
            format_args!("a depfile cannot hold this name, because {fault}"),
        ));
    }
    if is_make_syntax(&name) {
        name = [b"./", name.as_slice()].concat();
    }
    Ok(escape(&name))
}

fn misread_last_byte(name: &[u8]) -> Option<u8> {
    let last = name.last().copied();
    last.filter(|last| MISREAD_AT_THE_END.contains(last))
}

fn is_make_syntax(name: &[u8]) -> bool {
    let is_directive = MAKE_DIRECTIVES
        .iter()
        .any(|directive| name == directive.as_bytes());
    let starts_like_assignment = MAKE_ASSIGNMENTS
        .iter()
        .any(|sign| name.starts_with(sign.as_bytes()));
    is_directive || starts_like_assignment
}

/// Why no spelling suits both Make and Ninja.
fn fault(name: &[u8]) -> Option<String> {
    for (at, &byte) in name.iter().enumerate() {
        let sign = char::from(byte);
        if byte.is_ascii_control() || ENDS_A_NAME_IN_NINJA.contains(&byte) {
            return Some(format!("Ninja ends a name at {sign:?}"));
        }
        if MAKES_A_PATTERN.contains(&byte) {
            return Some(format!("Make takes {sign:?} for a pattern"));
        }
        if name[..at].ends_with(b"\\") && MISREAD_AFTER_BACKSLASH.contains(&byte) {
            return Some(format!(
                "Make and Ninja differ on a backslash before {sign:?}"
            ));
        }
    }

    if let Some(last) = misread_last_byte(name) {
        return Some(format!("it ends in {:?}", char::from(last)));
    }
    if looks_like_home_folder(name) {
        return Some("Make takes a leading '~' for a home folder".into());
    }
    None
}

fn looks_like_home_folder(name: &[u8]) -> bool {
    if name.starts_with(b"/") {
        return false;
    }
    // Make drops a leading `./` first.
    let mut parts = name.split(|&byte| byte == b'/');
    let first_part = parts.find(|part| !matches!(part, [] | [b'.']));
    first_part.is_some_and(|part| part.starts_with(b"~"))
}

fn escape(name: &[u8]) -> Vec<u8> {
    let mut text = Vec::new();
    for (at, &byte) in name.iter().enumerate() {
        match byte {
            b' ' => {
                // The backslashes before a space are doubled, lest they escape its own.
                let before = name[..at].iter().rev();
                let backslashes = before.take_while(|&&earlier| earlier == b'\\');
                text.extend(backslashes);
                text.extend(b"\\ ");
            }
            // The colon follows a drive's letter, where all three expect it bare.
            b':' if cfg!(windows) => text.push(b':'),
            b'#' | b':' => text.extend([b'\\', byte]),
            b'$' => text.extend(b"$$"),
            _ => text.push(byte),
        }
    }
    text
}
