//! The lines that `hash` prints, and reading them back.

use std::fmt::Display;
use std::path::Path;

use crate::cli::console::printable;

const BYTE_ORDER_MARK: char = '\u{feff}';

/// A fingerprint of any scheme, and the module that had it.
pub struct Stored {
    pub fingerprint: String,
    pub address: String,
}

/// One item of a stored file, or what is wrong with it.
pub type Parsed = Result<Stored, String>;

impl Stored {
    /// `None` if `fingerprint` is not spelled like one.
    pub fn new(fingerprint: &str, address: String) -> Option<Self> {
        let fingerprint = fingerprint.to_ascii_lowercase();
        let (scheme, digits) = fingerprint.strip_prefix('v')?.split_once('-')?;
        if scheme.parse::<u32>().is_err() || blake3::Hash::from_hex(digits).is_err() {
            return None;
        }
        Some(Self {
            fingerprint,
            address,
        })
    }
}

/// One line of a listing. As in `sha256sum`, a backslash in front says that the name has escapes.
pub fn line(hashes: impl Display, path: &Path) -> String {
    let name = path.to_string_lossy();
    let escaped = printable(&name.replace('\\', "\\\\"));
    let marker = if escaped == name { "" } else { "\\" };
    format!("{marker}{hashes}  {escaped}\n")
}

/// Parses each line but the blank ones and comments.
pub fn parse(text: &str) -> Vec<Parsed> {
    let lines = text.lines().flat_map(|line| line.split('\r'));
    let mut entries = Vec::new();
    for (line, number) in lines.zip(1usize..) {
        // Listings that were joined keep each one's byte order mark.
        let line = line.trim_start_matches(BYTE_ORDER_MARK).trim_start();
        if line.is_empty() || line.starts_with('#') {
            continue;
        }
        entries.push(parse_line(line).ok_or_else(|| {
            format!("line {number} is not a fingerprint and a name, as `spvmin hash` prints")
        }));
    }
    entries
}

fn parse_line(line: &str) -> Option<Stored> {
    let (fingerprint, rest) = line.split_once(char::is_whitespace)?;
    let name = rest.strip_prefix(' ').unwrap_or(rest);
    if name.is_empty() {
        return None;
    }
    match fingerprint.strip_prefix('\\') {
        Some(fingerprint) => Stored::new(fingerprint, unescape(name)?),
        None => Stored::new(fingerprint, name.into()),
    }
}

fn unescape(name: &str) -> Option<String> {
    let mut text = String::new();
    let mut rest = name;
    while let Some((plain, escape)) = rest.split_once('\\') {
        let (character, after_escape) = parse_escape(escape)?;
        text.push_str(plain);
        text.push(character);
        rest = after_escape;
    }
    text.push_str(rest);
    Some(text)
}

/// Parses what follows a backslash. Returns the character, and the text after its escape.
fn parse_escape(escape: &str) -> Option<(char, &str)> {
    let (letter, rest) = escape.split_at_checked(1)?;
    match letter {
        "\\" => Some(('\\', rest)),
        "n" => Some(('\n', rest)),
        "r" => Some(('\r', rest)),
        "t" => Some(('\t', rest)),
        "u" => {
            let (digits, rest) = rest.strip_prefix('{')?.split_once('}')?;
            let code_point = u32::from_str_radix(digits, 16).ok()?;
            Some((char::from_u32(code_point)?, rest))
        }
        _ => None,
    }
}
