//! A segment's keys, sorted and cut into pages, so that a look-up reads only one.

use crate::cache::MAX_KEY_BYTES;
use crate::pack::wire::{Cursor, Sink};

pub const ROWS_PER_PAGE: u32 = 64;

/// One of the distinct values in a segment.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Content {
    pub block: u32,
    pub index_in_block: u32,
    pub size: u32,
}

/// An entry, but for its key.
#[derive(Clone, Copy)]
pub struct Row {
    /// The entry's place in the order of the segment's keys.
    pub slot: u32,
    pub content: Content,
}

pub fn shared_prefix_length(left: &[u8], right: &[u8]) -> usize {
    left.iter().zip(right).take_while(|(a, b)| a == b).count()
}

pub fn write(rows: &[(&[u8], Content)]) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut previous: &[u8] = &[];
    for &(key, content) in rows {
        let shared = shared_prefix_length(previous, key);
        bytes.number(shared as u32);
        bytes.bytes(&key[shared..]);
        bytes.number(content.block);
        bytes.number(content.index_in_block);
        // A module's size is a multiple of four, so this makes the number shorter.
        bytes.number(content.size.rotate_right(2));
        previous = key;
    }
    bytes
}

/// Visits each of the page's `slots` with its key. Returns `None` if the page is malformed.
pub fn read(
    bytes: &[u8],
    slots: std::ops::Range<u32>,
    mut visit: impl FnMut(&[u8], Row),
) -> Option<()> {
    let mut cursor = Cursor::new(bytes);
    let mut key = Vec::new();
    for slot in slots {
        key.truncate(cursor.size()?);
        key.extend(cursor.bytes()?);
        if key.len() > MAX_KEY_BYTES {
            return None;
        }
        let content = Content {
            block: cursor.number()?,
            index_in_block: cursor.number()?,
            size: cursor.number()?.rotate_left(2),
        };
        visit(&key, Row { slot, content });
    }
    Some(())
}
