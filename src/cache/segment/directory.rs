//! What lies where in a segment. It stands at both ends of the file, since all else depends on it.

use std::io;
use std::ops::Range;

use super::page::{Content, ROWS_PER_PAGE};
use super::states::{CHUNK_BYTES, table_bytes};
use crate::cache::checksum::{sealed, unsealed};
use crate::cache::file_names::PartNumber;
use crate::cache::state::Time;
use crate::cache::storage::File;
use crate::limits::{MAX_BLOCK_BYTES, MAX_ENTRIES};
use crate::pack::wire::{Cursor, Sink};

const MAGIC: &[u8; 8] = b"\x89SPVSEGM";
const SIZE_BYTES: usize = 4;
const HEAD_BYTES: usize = MAGIC.len() + SIZE_BYTES;

pub struct PageInfo {
    /// No key of the page is below this, and every key of the pages before is.
    pub lower_bound: Box<[u8]>,
    pub stored_size: u32,
}

pub struct BlockInfo {
    pub stored_size: u32,
    pub content_count: u32,
    pub decoded_size: u32,
}

pub struct Directory {
    /// Whether it was packed as tightly as it can be.
    pub is_compact: bool,
    pub time: Time,
    /// The parts that it stands in for. They no longer count, even if they are still there.
    pub replaced: Vec<PartNumber>,
    pub entry_count: u32,
    pub pages: Vec<PageInfo>,
    pub blocks: Vec<BlockInfo>,
}

/// The offsets that follow from a directory.
pub struct Layout {
    pub states: u64,
    /// Where each page and then each block starts, and where the last one ends.
    starts: Vec<u64>,
    page_count: usize,
    pub file_size: u64,
}

impl Layout {
    fn new(directory: &Directory, directory_size: usize) -> Self {
        let states = (HEAD_BYTES + directory_size).next_multiple_of(CHUNK_BYTES) as u64;
        let page_sizes = directory.pages.iter().map(|page| page.stored_size);
        let block_sizes = directory.blocks.iter().map(|block| block.stored_size);
        let mut end = states + table_bytes(directory.entry_count) as u64;
        let mut starts = vec![end];
        for size in page_sizes.chain(block_sizes) {
            end += u64::from(size);
            starts.push(end);
        }
        Self {
            states,
            starts,
            page_count: directory.pages.len(),
            file_size: end + (directory_size + SIZE_BYTES) as u64,
        }
    }

    pub fn page(&self, page: usize) -> Range<u64> {
        self.starts[page]..self.starts[page + 1]
    }

    pub fn block(&self, block: usize) -> Range<u64> {
        self.page(self.page_count + block)
    }
}

impl Directory {
    pub fn has(&self, content: Content) -> bool {
        self.blocks
            .get(content.block as usize)
            .is_some_and(|block| {
                content.index_in_block < block.content_count && content.size <= block.decoded_size
            })
    }

    /// What the file starts with, up to the states, and what it ends with.
    pub fn head_and_tail(&self) -> (Vec<u8>, Vec<u8>) {
        let bytes = sealed(self.to_bytes());
        let size = (bytes.len() as u32).to_le_bytes();
        let mut head = [&MAGIC[..], &size, &bytes].concat();
        head.resize(head.len().next_multiple_of(CHUNK_BYTES), 0);
        (head, [&bytes[..], &size].concat())
    }

    pub fn read_head(file: &(dyn File + 'static)) -> io::Result<Option<(Self, Layout)>> {
        let head = file.read_up_to(0, HEAD_BYTES)?;
        let Some(size) = head.strip_prefix(MAGIC).and_then(size_in) else {
            return Ok(None);
        };
        Ok(Self::parse_sealed(
            &file.read_up_to(HEAD_BYTES as u64, size)?,
        ))
    }

    pub fn read_tail(file: &(dyn File + 'static)) -> io::Result<Option<(Self, Layout)>> {
        let end = file.size()?.saturating_sub(SIZE_BYTES as u64);
        let Some(size) = size_in(&file.read_up_to(end, SIZE_BYTES)?) else {
            return Ok(None);
        };
        let Some(start) = end.checked_sub(size as u64) else {
            return Ok(None);
        };
        let found = Self::parse_sealed(&file.read_up_to(start, size)?);
        // A file that was cut short could end in a value that holds another segment.
        Ok(found.filter(|(_, layout)| layout.file_size == end + SIZE_BYTES as u64))
    }

    fn parse_sealed(bytes: &[u8]) -> Option<(Self, Layout)> {
        let directory = Self::parse(Cursor::new(unsealed(bytes)?))?;
        let layout = Layout::new(&directory, bytes.len());
        Some((directory, layout))
    }

    fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        bytes.number(self.is_compact.into());
        bytes.number(self.time.0);
        bytes.number(self.replaced.len() as u32);
        for part in &self.replaced {
            bytes.number(part.0);
        }
        bytes.number(self.entry_count);
        for page in &self.pages {
            bytes.bytes(&page.lower_bound);
            bytes.number(page.stored_size);
        }
        for block in &self.blocks {
            bytes.number(block.stored_size);
            bytes.number(block.content_count);
            bytes.number(block.decoded_size);
        }
        bytes
    }

    fn parse(mut cursor: Cursor<'_>) -> Option<Self> {
        let is_compact = cursor.number()? != 0;
        let time = Time(cursor.number()?);
        let mut replaced = Vec::new();
        for _ in 0..cursor.number()? {
            replaced.push(PartNumber(cursor.number()?));
        }
        let entry_count = cursor.number()?;
        if entry_count as usize > MAX_ENTRIES {
            return None;
        }
        let mut pages = Vec::new();
        for _ in 0..entry_count.div_ceil(ROWS_PER_PAGE) {
            pages.push(PageInfo {
                lower_bound: cursor.bytes()?.into(),
                stored_size: cursor.number()?,
            });
        }
        let mut blocks = Vec::new();
        let mut contents_left = entry_count;
        while !cursor.is_empty() {
            let block = BlockInfo {
                stored_size: cursor.number()?,
                content_count: cursor.number()?,
                decoded_size: cursor.number()?,
            };
            // Each content was written for at least one entry.
            contents_left = contents_left.checked_sub(block.content_count)?;
            if block.decoded_size as usize > MAX_BLOCK_BYTES {
                return None;
            }
            blocks.push(block);
        }
        Some(Self {
            is_compact,
            time,
            replaced,
            entry_count,
            pages,
            blocks,
        })
    }
}

fn size_in(bytes: &[u8]) -> Option<usize> {
    Some(u32::from_le_bytes(bytes.try_into().ok()?) as usize)
}
