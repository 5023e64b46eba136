//! The lines that `hash` prints, and reading them back.

use std::fmt::Display;
use std::path::Path;

use crate::cli::console::printable;

/// A fingerprint of any scheme, and the module that had it.
pub struct Stored {
    pub fingerprint: String,
    pub address: String,
}

impl Stored {
    /// None unless `fingerprint` is one.
    pub fn new(fingerprint: &str, address: String) -> Option<Self> {
        let fingerprint = fingerprint.to_ascii_lowercase();
        let (scheme, digits) = fingerprint.strip_prefix('v')?.split_once('-')?;
        let is_whole = scheme.parse::<u32>().is_ok() && blake3::Hash::from_hex(digits).is_ok();
        is_whole.then_some(Self {
            fingerprint,
            address,
        })
    }
}

/// As in `sha256sum`, a backslash in front says that the name has escapes.
pub fn line(hashes: impl Display, path: &Path) -> String {
    let name = path.to_string_lossy();
    let escaped = printable(&name.replace('\\', "\\\\"));
    format!(
        "{}{hashes}  {escaped}\n",
        if escaped == name { "" } else { "\\" }
    )
}

/// An entry or a complaint for each line but the blank ones and comments.
pub fn read(text: &str) -> Vec<Result<Stored, String>> {
    // Listings that were joined keep each one's byte order mark.
    let lines = text
        .lines()
        .flat_map(|line| line.split('\r'))
        .map(|line| line.trim_start_matches('\u{feff}'));
    let lines = lines
        .map(str::trim_start)
        .zip(1..)
        .filter(|(line, _)| !line.is_empty() && !line.starts_with('#'));
    let complaint = |number: usize| {
        format!("line {number} is not a fingerprint and a name, as `spvmin hash` prints")
    };
    lines
        .map(|(line, number)| entry(line).ok_or_else(|| complaint(number)))
        .collect()
}

fn entry(line: &str) -> Option<Stored> {
    let (fingerprint, rest) = line.split_once(char::is_whitespace)?;
    let name = Some(rest.strip_prefix(' ').unwrap_or(rest)).filter(|name| !name.is_empty())?;
    match fingerprint.strip_prefix('\\') {
        Some(fingerprint) => Stored::new(fingerprint, unescaped(name)?),
        None => Stored::new(fingerprint, name.into()),
    }
}

fn unescaped(mut name: &str) -> Option<String> {
    let mut text = String::new();
    while let Some((plain, escape)) = name.split_once('\\') {
        let (character, rest) = match escape.split_at_checked(1)? {
            ("\\", rest) => ('\\', rest),
            ("n", rest) => ('\n', rest),
            ("r", rest) => ('\r', rest),
            ("t", rest) => ('\t', rest),
            ("u", rest) => {
                let (digits, rest) = rest.strip_prefix('{')?.split_once('}')?;
                (char::from_u32(u32::from_str_radix(digits, 16).ok()?)?, rest)
            }
            _ => return None,
        };
        text.extend(plain.chars().chain([character]));
        name = rest;
    }
    Some(text + name)
}
