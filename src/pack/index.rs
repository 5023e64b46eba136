//! The start of an archive: its header, its names, and the table of what lies where.

use std::ops::Range;

use super::error::{Error, Result, within_limit};
use super::wire::{Cursor, decompress, unzigzag};
use crate::limits::{
    MAX_ALL_NAMES_BYTES, MAX_BLOCK_BYTES, MAX_ENTRIES, MAX_INDEX_BYTES, MAX_MODULE_BYTES,
    MAX_NAME_BYTES,
};

/// The format that this release writes, and the newest that it reads.
pub const FORMAT_VERSION: u32 = 1;

const MAGIC: &[u8; 8] = b"\x89SPVPACK";
/// The magic, the version, the index's size and the checksum.
const HEADER_BYTES: usize = 20;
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

/// An entry is a name for a content. Contents are numbered through the blocks in order.
#[derive(Default)]
pub struct Index {
    names: Vec<u8>,
    /// Each entry's part of `names`, and its content. Sorted by name.
    entries: Vec<(Range<u32>, u32)>,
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
        self.text(&self.entries[entry].0)
    }

    pub fn content(&self, entry: usize) -> usize {
        self.entries[entry].1 as usize
    }

    pub fn find(&self, name: &[u8]) -> Option<usize> {
        self.entries
            .binary_search_by(|entry| self.text(&entry.0).cmp(name))
            .ok()
    }

    pub fn block_of(&self, content: usize) -> usize {
        self.blocks
            .partition_point(|block| block.contents.end <= content)
    }

    /// Of all that a block holds.
    pub fn decoded_size(&self, block: usize) -> usize {
        self.sizes[self.blocks[block].contents.clone()]
            .iter()
            .fold(0, |sum, &size| sum.saturating_add(size as usize))
    }

    /// Also returns where the first block starts.
    pub fn read(archive: &[u8]) -> Result<(Self, usize)> {
        let truncated = |expected: u64| Error::Truncated {
            found: archive.len() as u64,
            expected,
        };
        if archive.is_empty() || !MAGIC.starts_with(&archive[..archive.len().min(MAGIC.len())]) {
            return Err(Error::NotAnArchive);
        }
        let mut header = Cursor(archive.get(MAGIC.len()..).unwrap_or_default());
        let (Some(version), Some(size), Some(checksum)) =
            (header.word(), header.word(), header.word())
        else {
            return Err(truncated(HEADER_BYTES as u64));
        };
        if version > FORMAT_VERSION {
            return Err(Error::NewerFormat(version));
        }
        let frames = header
            .0
            .get(..size as usize)
            .ok_or(truncated(HEADER_BYTES as u64 + u64::from(size)))?;
        if version == 0 || checksum != header_checksum(archive, frames) {
            return Err(Error::Damaged("the index fails its checksum"));
        }
        let mut rest = Cursor(frames);
        let names = decompress(rest.bytes().ok_or(MALFORMED)?, MAX_INDEX_BYTES)?;
        let table = decompress(rest.0, MAX_INDEX_BYTES)?;
        let (mut index, mut table) = (Self::default(), Cursor(&table));
        index.read_blocks(&mut table)?;
        index.read_entries(Cursor(&names), table)?;
        Ok((index, HEADER_BYTES + frames.len()))
    }

    fn read_blocks(&mut self, table: &mut Cursor<'_>) -> Result<()> {
        let mut end = 0;
        for _ in 0..within_limit(
            table.size().ok_or(MALFORMED)?,
            "the number of blocks",
            MAX_ENTRIES,
        )? {
            let (Some(stored_size), Some(checksum), Some(count)) =
                (table.number(), table.word(), table.size())
            else {
                return Err(MALFORMED);
            };
            // A base archive's blocks may hold as much again that is no longer named.
            let contents = end..within_limit(
                count.saturating_add(end),
                "the number of contents",
                2 * MAX_ENTRIES,
            )?;
            end = contents.end;
            self.blocks.try_reserve(1).or(Err(Error::OutOfMemory))?;
            self.blocks.push(BlockInfo {
                stored_size,
                checksum,
                contents,
            });
        }
        self.sizes
            .try_reserve_exact(end.min(table.0.len()))
            .or(Err(Error::OutOfMemory))?;
        for _ in 0..end {
            let size = table.number().ok_or(MALFORMED)?.rotate_left(2);
            within_limit(size as usize, "an entry's size in bytes", MAX_MODULE_BYTES)?;
            self.sizes.push(size);
        }
        let largest = (0..self.blocks.len())
            .map(|block| self.decoded_size(block))
            .max()
            .unwrap_or(0);
        within_limit(largest, "a block's decoded size in bytes", MAX_BLOCK_BYTES).map(drop)
    }

    fn read_entries(&mut self, mut names: Cursor<'_>, mut table: Cursor<'_>) -> Result<()> {
        let (mut previous, mut content) = (0..0, 0u32);
        while !names.0.is_empty() {
            let (Some(shared), Some(rest), Some(step)) =
                (names.size(), names.text(), table.number())
            else {
                return Err(MALFORMED);
            };
            content = content.wrapping_add(unzigzag(step));
            let is_later = self
                .text(&previous)
                .get(shared..)
                .is_some_and(|replaced| rest > replaced);
            if !is_later || content as usize >= self.sizes.len() {
                return Err(MALFORMED);
            }
            let start = self.names.len();
            check_room(self.entries.len(), start, shared + rest.len())?;
            self.names
                .try_reserve(shared + rest.len())
                .or(Err(Error::OutOfMemory))?;
            self.entries.try_reserve(1).or(Err(Error::OutOfMemory))?;
            self.names
                .extend_from_within(previous.start as usize..previous.start as usize + shared);
            self.names.extend_from_slice(rest);
            previous = start as u32..self.names.len() as u32;
            self.entries.push((previous.clone(), content));
        }
        if table.0.is_empty() {
            Ok(())
        } else {
            Err(MALFORMED)
        }
    }
}

/// Whether one more name fits after `entries` names of `name_bytes` together.
fn check_room(entries: usize, name_bytes: usize, length: usize) -> Result<()> {
    within_limit(entries + 1, "the number of entries", MAX_ENTRIES)?;
    within_limit(length, "a name's length in bytes", MAX_NAME_BYTES)?;
    within_limit(
        name_bytes + length,
        "the size of all names in bytes",
        MAX_ALL_NAMES_BYTES,
    )
    .map(drop)
}

fn header_checksum(header: &[u8], frames: &[u8]) -> u32 {
    let mut checksum = crc32fast::Hasher::new();
    checksum.update(&header[..HEADER_BYTES - 4]);
    checksum.update(frames);
    checksum.finalize()
}

#[cfg(feature = "writer")]
impl Index {
    /// Names must come in ascending order.
    pub fn push_entry(&mut self, name: &[u8], content: usize) -> Result<()> {
        let start = self.names.len();
        check_room(self.entries.len(), start, name.len())?;
        self.names.extend_from_slice(name);
        self.entries
            .push((start as u32..self.names.len() as u32, content as u32));
        Ok(())
    }

    pub fn write(&self, level: i32) -> Result<Vec<u8>> {
        use super::wire::{Sink, compress, zigzag};
        let (mut names, mut table) = (Vec::new(), Vec::new());
        table.number(self.blocks.len() as u32);
        for block in &self.blocks {
            table.number(block.stored_size);
            table.extend(block.checksum.to_le_bytes());
            table.number(block.contents.len() as u32);
        }
        self.sizes
            .iter()
            .for_each(|size| table.number(size.rotate_right(2)));
        let mut previous: (&[u8], u32) = (&[], 0);
        for (name, content) in self
            .entries
            .iter()
            .map(|(name, content)| (self.text(name), *content))
        {
            let shared = name
                .iter()
                .zip(previous.0)
                .take_while(|(a, b)| a == b)
                .count();
            names.number(shared as u32);
            names.extend(name[shared..].iter().chain(&[0]));
            table.number(zigzag(previous.1, content));
            previous = (name, content);
        }
        let mut frames = Vec::new();
        frames.bytes(&compress(&names, level)?);
        frames.extend(compress(&table, level)?);
        let mut archive = [
            &MAGIC[..],
            &FORMAT_VERSION.to_le_bytes(),
            &(frames.len() as u32).to_le_bytes(),
        ]
        .concat();
        archive.extend(header_checksum(&archive, &frames).to_le_bytes());
        archive.extend(frames);
        Ok(archive)
    }
}
