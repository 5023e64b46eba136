//! How a spvpack archive holds a Fossilize archive.
//!
//! `x.foz` is a folder: its modules as `<key>.spv`, and all else in numbered parts. A part is
//! itself a Fossilize archive, whose entries' encodings have a flag that says how to get the
//! original back. A cut-off tail ends a part of its own.

use crate::cli::input::archive::{FOSSILIZE_PART_PREFIX, is_fossilize_part};
use crate::pack::Reader;

/// The entry holds its decoded payload.
pub const DECODED: u32 = 0x100;
/// The entry holds its payload's JSON, and the module lies beside the parts.
pub const MODULE_APART: u32 = 0x200;
pub const FLAGS: u32 = DECODED | MODULE_APART;

const KEY_DIGITS: usize = 16;

pub fn module_name(archive: &[u8], key: u64) -> Vec<u8> {
    let file = format!("/{key:0KEY_DIGITS$x}.spv");
    [archive, file.as_bytes()].concat()
}

pub fn part_name(archive: &[u8], number: usize) -> Vec<u8> {
    let file = format!("/{FOSSILIZE_PART_PREFIX}{number}");
    [archive, file.as_bytes()].concat()
}

/// The name of the Fossilize archive that an entry is named as a piece of, if there is one.
pub fn owner<'a>(reader: &Reader<'_>, name: &'a [u8]) -> Option<&'a [u8]> {
    let slash = name.iter().rposition(|&byte| byte == b'/')?;
    let folder = &name[..slash];
    let file = &name[slash + 1..];

    let is_piece = is_fossilize_part(file) || is_named_by_key(file);
    if !is_piece || reader.find(part_name(folder, 0)).is_none() {
        return None;
    }
    Some(folder)
}

fn is_named_by_key(file: &[u8]) -> bool {
    let Some(key) = file.strip_suffix(b".spv") else {
        return false;
    };
    key.len() == KEY_DIGITS && key.iter().all(u8::is_ascii_hexdigit)
}
