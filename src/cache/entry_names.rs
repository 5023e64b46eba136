//! The names under which a cache's keys appear in listings, folders and archives.
//!
//! A key that is safe as a relative path on every system is its own name. Any other is written in
//! hex. Where two names would clash, one of them is written in hex with a suffix.

use std::fmt::Write;

use crate::formats::windows_names::is_device_name;

const CLASH_SUFFIX: &str = ".hex";
/// File systems allow 255 bytes in one part of a path, and commands may add an extension.
const MAX_PART_BYTES: usize = 200;

/// The names that an archive may have for a key, in the order in which they count.
pub fn candidate_names(key: &[u8]) -> Vec<Vec<u8>> {
    let mut names = vec![suffixed_hex(key).into()];
    if as_safe_name(key).is_none() {
        names.push(hex(key).into());
    }
    // An archive that was packed from files can have any name.
    names.push(key.into());
    names
}

pub fn as_safe_name(key: &[u8]) -> Option<&str> {
    let name = std::str::from_utf8(key).ok()?;
    name.split('/').all(is_safe_part).then_some(name)
}

fn is_safe_part(part: &str) -> bool {
    let is_safe = |byte: u8| byte.is_ascii_alphanumeric() || b"._-+=,@".contains(&byte);
    // The suffix and the trailing dash are kept for the names in hex.
    let is_reserved = part.to_ascii_lowercase().ends_with(CLASH_SUFFIX)
        || part.ends_with(['.', '-'])
        || part.starts_with(['.', '-'])
        || is_device_name(part);
    (1..=MAX_PART_BYTES).contains(&part.len()) && part.bytes().all(is_safe) && !is_reserved
}

/// A long key is cut into folders, whose names end in a dash.
pub fn hex(key: &[u8]) -> String {
    let mut name = String::new();
    for (index, byte) in key.iter().enumerate() {
        if index > 0 && index.is_multiple_of(MAX_PART_BYTES / 2) {
            name += "-/";
        }
        // Writing to a string cannot fail.
        write!(name, "{byte:02x}").ok();
    }
    name
}

pub fn suffixed_hex(key: &[u8]) -> String {
    if key.is_empty() {
        return format!("empty{CLASH_SUFFIX}");
    }
    hex(key) + CLASH_SUFFIX
}
