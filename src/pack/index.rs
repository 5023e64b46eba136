//! The start of an archive: its header, its names, and the table of what lies where.

use std::ops::Range;

use super::error::{Error, Result, check_limit, out_of_memory};
use super::wire::{Cursor, decompress, unzigzag};
#[cfg(feature = "writer")]
use super::wire::{Sink, compress, zigzag};
use crate::limits::{
    MAX_ALL_NAMES_BYTES, MAX_BLOCK_BYTES, MAX_ENTRIES, MAX_INDEX_BYTES, MAX_MODULE_BYTES,
    MAX_NAME_BYTES,
};

/// The format that this release writes, and the newest that it reads.
pub const FORMAT_VERSION: u32 = 1;

const MAGIC: &[u8; 8] = b"\x89SPVPACK";
/// The magic, the version, the index's size and the checksum.
const HEADER_BYTES: usize = 20;
const CHECKSUM_OFFSET: usize = HEADER_BYTES - 4;
/// Sizes are stored rotated by this many bits, so that those of modules count in words.
const SIZE_ROTATION: u32 = 2;
/// A base archive's blocks may hold as much again that is no longer named.
pub const MAX_CONTENTS: usize = 2 * MAX_ENTRIES;
const MALFORMED: Error = Error::Damaged("the index is malformed");

/// Whether `bytes` start like an archive, of whatever version.
pub fn is_archive(bytes: &[u8]) -> bool {
    bytes.starts_with(MAGIC)
}

#[derive(Clone)]
pub struct BlockInfo {
    pub stored_size: u32,
    pub checksum: u32,
    /// The numbers of the contents that it holds.
    pub contents: Range<usize>,
}

/// A name for a content.
struct IndexEntry {
    /// Its part of `Index::names`.
    name: Range<u32>,
    content: u32,
}

/// Contents are numbered through the blocks in order.
#[derive(Default)]
pub struct Index {
    names: Vec<u8>,
    /// Sorted by name.
    entries: Vec<IndexEntry>,
    /// Each content's decoded size.
    pub sizes: Vec<u32>,
    pub blocks: Vec<BlockInfo>,
}

impl Index {
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    fn text(&self, part: &Range<u32>) -> &[u8] {
        &self.names[part.start as usize..part.end as usize]
    }

    pub fn name(&self, entry: usize) -> &[u8] {
        self.text(&self.entries[entry].name)
    }

    pub fn content(&self, entry: usize) -> usize {
        self.entries[entry].content as usize
    }

    pub fn find(&self, name: &[u8]) -> Option<usize> {
        self.entries
            .binary_search_by(|entry| self.text(&entry.name).cmp(name))
            .ok()
    }

    pub fn block_of(&self, content: usize) -> usize {
        self.blocks
            .partition_point(|block| block.contents.end <= content)
    }

    /// The size of all the contents of a block together.
    pub fn decoded_size(&self, block: usize) -> usize {
        self.sizes[self.blocks[block].contents.clone()]
            .iter()
            .fold(0, |sum, &size| sum.saturating_add(size as usize))
    }

    /// Also returns where the first block starts.
    pub fn read(archive: &[u8]) -> Result<(Self, usize)> {
        let frames = checked_frames(archive)?;
        let mut cursor = Cursor::new(frames);
        let names_frame = cursor.bytes().ok_or(MALFORMED)?;
        let names = decompress(names_frame, MAX_INDEX_BYTES)?;
        let table = decompress(cursor.rest(), MAX_INDEX_BYTES)?;

        let mut index = Self::default();
        let mut table = Cursor::new(&table);
        let content_count = index.read_blocks(&mut table)?;
        index.read_sizes(&mut table, content_count)?;
        index.read_entries(Cursor::new(&names), table)?;
        Ok((index, HEADER_BYTES + frames.len()))
    }

    /// Returns how many contents the blocks hold.
    fn read_blocks(&mut self, table: &mut Cursor<'_>) -> Result<usize> {
        let block_count = table.size().ok_or(MALFORMED)?;
        check_limit(block_count, "the number of blocks", MAX_ENTRIES)?;

        let mut start: usize = 0;
        for _ in 0..block_count {
            let stored_size = table.number().ok_or(MALFORMED)?;
            let checksum = table.word().ok_or(MALFORMED)?;
            let content_count = table.size().ok_or(MALFORMED)?;
            let end = start.saturating_add(content_count);
            check_limit(end, "the number of contents", MAX_CONTENTS)?;

            self.blocks.try_reserve(1).map_err(out_of_memory)?;
            self.blocks.push(BlockInfo {
                stored_size,
                checksum,
                contents: start..end,
            });
            start = end;
        }
        Ok(start)
    }

    fn read_sizes(&mut self, table: &mut Cursor<'_>, content_count: usize) -> Result<()> {
        // Each size takes at least a byte, so a false count reserves little.
        let capacity = content_count.min(table.rest().len());
        self.sizes
            .try_reserve_exact(capacity)
            .map_err(out_of_memory)?;
        for _ in 0..content_count {
            let size = table.number().ok_or(MALFORMED)?.rotate_left(SIZE_ROTATION);
            check_limit(size as usize, "an entry's size in bytes", MAX_MODULE_BYTES)?;
            self.sizes.push(size);
        }

        for block in 0..self.blocks.len() {
            let size = self.decoded_size(block);
            check_limit(size, "a block's decoded size in bytes", MAX_BLOCK_BYTES)?;
        }
        Ok(())
    }

    fn read_entries(&mut self, mut names: Cursor<'_>, mut table: Cursor<'_>) -> Result<()> {
        let mut previous_name = 0..0;
        let mut content = 0u32;
        while !names.is_empty() {
            let shared = names.size().ok_or(MALFORMED)?;
            let suffix = names.text().ok_or(MALFORMED)?;
            let step = table.number().ok_or(MALFORMED)?;
            content = content.wrapping_add(unzigzag(step));

            let previous_suffix = self.text(&previous_name).get(shared..).ok_or(MALFORMED)?;
            let is_ascending = suffix > previous_suffix;
            if !is_ascending || content as usize >= self.sizes.len() {
                return Err(MALFORMED);
            }

            let length = shared + suffix.len();
            self.check_room_for_name(length)?;
            self.names.try_reserve(length).map_err(out_of_memory)?;
            self.entries.try_reserve(1).map_err(out_of_memory)?;

            let start = self.names.len();
            let prefix_start = previous_name.start as usize;
            self.names
                .extend_from_within(prefix_start..prefix_start + shared);
            self.names.extend_from_slice(suffix);
            let name = start as u32..self.names.len() as u32;
            previous_name = name.clone();
            self.entries.push(IndexEntry { name, content });
        }
        if !table.is_empty() {
            return Err(MALFORMED);
        }
        Ok(())
    }

    fn check_room_for_name(&self, length: usize) -> Result<()> {
        let total = self.names.len() + length;
        check_limit(self.len() + 1, "the number of entries", MAX_ENTRIES)?;
        check_limit(length, "a name's length in bytes", MAX_NAME_BYTES)?;
        check_limit(total, "the size of all names in bytes", MAX_ALL_NAMES_BYTES)
    }
}

/// Checks the header, and returns the index's two frames.
fn checked_frames(archive: &[u8]) -> Result<&[u8]> {
    let truncated = |expected: u64| Error::Truncated {
        found: archive.len() as u64,
        expected,
    };

    // A file that ends within the magic number counts as a truncated archive.
    let (magic, after_magic) = archive.split_at(archive.len().min(MAGIC.len()));
    if magic.is_empty() || !MAGIC.starts_with(magic) {
        return Err(Error::NotAnArchive);
    }
    let mut header = Cursor::new(after_magic);
    let mut next_word = || header.word().ok_or(truncated(HEADER_BYTES as u64));
    let version = next_word()?;
    let size = next_word()?;
    let checksum = next_word()?;
    if version > FORMAT_VERSION {
        return Err(Error::NewerFormat(version));
    }

    let Some(frames) = header.rest().get(..size as usize) else {
        return Err(truncated(HEADER_BYTES as u64 + u64::from(size)));
    };
    if version == 0 || checksum != header_checksum(archive, frames) {
        return Err(Error::Damaged("the index fails its checksum"));
    }
    Ok(frames)
}

fn header_checksum(header: &[u8], frames: &[u8]) -> u32 {
    let mut checksum = crc32fast::Hasher::new();
    checksum.update(&header[..CHECKSUM_OFFSET]);
    checksum.update(frames);
    checksum.finalize()
}

#[cfg(feature = "writer")]
impl Index {
    /// Names must come in ascending order.
    pub fn push_entry(&mut self, name: &[u8], content: usize) -> Result<()> {
        self.check_room_for_name(name.len())?;
        let start = self.names.len();
        self.names.extend_from_slice(name);
        self.entries.push(IndexEntry {
            name: start as u32..self.names.len() as u32,
            content: content as u32,
        });
        Ok(())
    }

    /// The archive's header and index, compressed at zstd's `level`.
    pub fn write(&self, level: i32) -> Result<Vec<u8>> {
        let mut frames = Vec::new();
        frames.bytes(&compress(&self.write_names(), level)?);
        frames.extend(compress(&self.write_table(), level)?);

        let mut archive = MAGIC.to_vec();
        archive.extend(FORMAT_VERSION.to_le_bytes());
        archive.extend((frames.len() as u32).to_le_bytes());
        archive.extend(header_checksum(&archive, &frames).to_le_bytes());
        archive.extend(frames);
        Ok(archive)
    }

    fn write_names(&self) -> Vec<u8> {
        let mut names = Vec::new();
        let mut previous: &[u8] = &[];
        for entry in &self.entries {
            let name = self.text(&entry.name);
            let shared = name
                .iter()
                .zip(previous)
                .take_while(|(a, b)| a == b)
                .count();
            names.number(shared as u32);
            names.extend_from_slice(&name[shared..]);
            names.push(0);
            previous = name;
        }
        names
    }

    fn write_table(&self) -> Vec<u8> {
        let mut table = Vec::new();
        table.number(self.blocks.len() as u32);
        for block in &self.blocks {
            table.number(block.stored_size);
            table.extend(block.checksum.to_le_bytes());
            table.number(block.contents.len() as u32);
        }
        for size in &self.sizes {
            table.number(size.rotate_right(SIZE_ROTATION));
        }

        let mut previous_content = 0;
        for entry in &self.entries {
            table.number(zigzag(previous_content, entry.content));
            previous_content = entry.content;
        }
        table
    }
}
