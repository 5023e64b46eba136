//! A segment: entries packed into an archive's blocks, behind an index that is read page by page.
//!
//! Only the entries' states ever change. Each part has a checksum of its own, so damage stays local.

mod builder;
mod directory;
mod page;
mod states;
#[cfg(feature = "cli")]
mod stored_blocks;

use std::io;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use super::checksum::unsealed;
use super::compaction::KEY_WEIGHT;
use super::damage::Damage;
use super::error::unless_damaged;
use super::file_names::PartNumber;
use super::state::{State, Time};
use super::storage::File;
use crate::pack::{Block, BlockCache};
pub use builder::{Builder, Effort};
use directory::{Directory, Layout};
pub use page::Row;
use page::{Content, ROWS_PER_PAGE};
use states::{CHUNK_BYTES, Chunk, STATES_PER_CHUNK};

/// The blocks that were decompressed last, by segment and number.
pub type Blocks = BlockCache<(SegmentId, u32)>;

/// Tells apart all the segments that this process has opened. Their numbers do not, since those
/// start again when somebody empties the folder.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct SegmentId(u64);

impl SegmentId {
    fn new() -> Self {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        Self(COUNT.fetch_add(1, Ordering::Relaxed))
    }
}

/// An entry that has not been retired.
pub struct LiveEntry {
    pub key: Vec<u8>,
    pub row: Row,
    pub last_used: Time,
}

enum Unreadable {
    Damaged,
    Failed(io::Error),
}

impl From<io::Error> for Unreadable {
    fn from(error: io::Error) -> Self {
        Self::Failed(error)
    }
}

pub struct Segment {
    pub number: PartNumber,
    id: SegmentId,
    file: Box<dyn File>,
    directory: Directory,
    layout: Layout,
    /// Saves reading a damaged block again for each of its contents.
    is_block_damaged: Vec<AtomicBool>,
    damage: Arc<Damage>,
}

impl Segment {
    /// Returns `None` if both copies of the directory are damaged.
    pub fn open(
        number: PartNumber,
        file: Box<dyn File>,
        damage: Arc<Damage>,
    ) -> io::Result<Option<Self>> {
        let mut found = Directory::read_head(&*file)?;
        if found.is_none() {
            damage.note(number, []);
            found = Directory::read_tail(&*file)?;
        }
        let Some((directory, layout)) = found else {
            damage.note(number, [0]);
            return Ok(None);
        };
        if file.size()? != layout.file_size {
            damage.note(number, []);
        }
        let blocks = directory.blocks.iter();
        let is_block_damaged = blocks.map(|_| AtomicBool::new(false)).collect();
        Ok(Some(Self {
            number,
            id: SegmentId::new(),
            file,
            directory,
            layout,
            is_block_damaged,
            damage,
        }))
    }

    pub fn replaced(&self) -> &[PartNumber] {
        &self.directory.replaced
    }

    pub fn is_compact(&self) -> bool {
        self.directory.is_compact
    }

    pub fn is_damaged(&self) -> bool {
        self.damage.touches(self.number)
    }

    pub fn time(&self) -> Time {
        self.directory.time
    }

    /// The retired ones included.
    pub fn entry_count(&self) -> u64 {
        self.directory.entry_count.into()
    }

    pub fn stored_bytes(&self) -> u64 {
        self.layout.file_size
    }

    pub fn weight(&self) -> u64 {
        let blocks = self.directory.blocks.iter();
        let decoded_bytes: u64 = blocks.map(|block| u64::from(block.decoded_size)).sum();
        decoded_bytes + KEY_WEIGHT * self.entry_count()
    }

    pub fn sync(&self) -> io::Result<()> {
        self.file.sync()
    }

    /// The key's entry, retired or not.
    pub fn find(&self, key: &[u8]) -> io::Result<Option<Row>> {
        let pages = &self.directory.pages;
        let pages_up_to_key = pages.partition_point(|page| *page.lower_bound <= *key);
        let Some(page) = pages_up_to_key.checked_sub(1) else {
            return Ok(None);
        };
        let mut found = None;
        self.read_page(page, |candidate, row| {
            if candidate == key {
                found = Some(row);
            }
        })?;
        Ok(found)
    }

    /// In the order that is quickest to decode. `states` are what `Self::states` gave.
    pub fn live_entries(&self, states: &[State]) -> io::Result<Vec<LiveEntry>> {
        let mut entries = Vec::new();
        for page in 0..self.directory.pages.len() {
            self.read_page(page, |key, row| {
                if let State::LastUsed(last_used) = states[row.slot as usize] {
                    let key = key.to_vec();
                    entries.push(LiveEntry {
                        key,
                        row,
                        last_used,
                    });
                }
            })?;
        }
        entries.retain(|entry| !self.damage.has_lost(self.number, entry.row.slot));
        entries.sort_by_key(|entry| entry.row.content);
        Ok(entries)
    }

    /// About how many of the file's bytes each of the `live_entries` takes.
    pub fn shares_of(&self, entries: &[LiveEntry]) -> Vec<u64> {
        let blocks = &self.directory.blocks;
        let block_bytes: u64 = blocks.iter().map(|b| u64::from(b.stored_size)).sum();
        let key_bytes = (self.stored_bytes() - block_bytes).div_ceil(self.entry_count().max(1));
        let mut shares = Vec::new();
        for equals in entries.chunk_by(|a, b| a.row.content == b.row.content) {
            let content = equals[0].row.content;
            let block = &blocks[content.block as usize];
            let value_bytes = u64::from(block.stored_size) * u64::from(content.size)
                / u64::from(block.decoded_size.max(1));
            let share = key_bytes + value_bytes.div_ceil(equals.len() as u64);
            shares.extend(std::iter::repeat_n(share, equals.len()));
        }
        shares
    }

    /// Visits only the rows whose contents the blocks have.
    fn read_page(&self, page: usize, mut visit: impl FnMut(&[u8], Row)) -> io::Result<()> {
        let slots = self.slots_of_group(page, ROWS_PER_PAGE as usize);
        let bytes = self.read_range(self.layout.page(page))?;
        let visit_if_sound = |key: &[u8], row: Row| {
            if self.directory.has(row.content) {
                visit(key, row);
            } else {
                self.damage.note(self.number, [row.slot]);
            }
        };
        let outcome =
            unsealed(&bytes).and_then(|rows| page::read(rows, slots.clone(), visit_if_sound));
        if outcome.is_none() {
            self.damage.note(self.number, slots);
        }
        Ok(())
    }

    /// Returns `None` if the value is damaged.
    pub fn read(&self, row: &Row, blocks: &Blocks) -> io::Result<Option<Vec<u8>>> {
        let value = self.read_content(row.content, blocks)?;
        if value.is_none() {
            self.damage.note(self.number, [row.slot]);
        }
        Ok(value)
    }

    fn read_content(&self, content: Content, blocks: &Blocks) -> io::Result<Option<Vec<u8>>> {
        let is_damaged = &self.is_block_damaged[content.block as usize];
        if is_damaged.load(Ordering::Relaxed) {
            return Ok(None);
        }
        let load = || self.read_block(content.block as usize);
        let block = match blocks.get_or_load((self.id, content.block), load) {
            Ok(block) => block,
            Err(Unreadable::Damaged) => {
                is_damaged.store(true, Ordering::Relaxed);
                return Ok(None);
            }
            Err(Unreadable::Failed(error)) => return Err(error),
        };
        unless_damaged(block.content_to_vec(content.index_in_block as usize, content.size as usize))
    }

    fn read_block(&self, number: usize) -> Result<Block, Unreadable> {
        let info = &self.directory.blocks[number];
        let bytes = self.read_range(self.layout.block(number))?;
        let frame = unsealed(&bytes).ok_or(Unreadable::Damaged)?;
        let block = Block::decompress(
            frame,
            info.decoded_size as usize,
            info.content_count as usize,
        );
        unless_damaged(block)?.ok_or(Unreadable::Damaged)
    }

    /// An entry whose state is damaged counts as retired, since it may have been.
    pub fn state(&self, slot: u32) -> io::Result<State> {
        if self.damage.has_lost(self.number, slot) {
            return Ok(State::Retired);
        }
        let chunk = self.read_chunk(slot as usize / STATES_PER_CHUNK)?;
        Ok(chunk.map_or(State::Retired, |chunk| {
            chunk[slot as usize % STATES_PER_CHUNK]
        }))
    }

    pub fn set_state(&self, slot: u32, state: State) -> io::Result<()> {
        let number = slot as usize / STATES_PER_CHUNK;
        let Some(mut chunk) = self.read_chunk(number)? else {
            return Ok(());
        };
        chunk[slot as usize % STATES_PER_CHUNK] = state;
        self.file
            .write(&states::write_chunk(&chunk), self.chunk_offset(number))
    }

    /// Every entry's state, by slot.
    pub fn states(&self) -> io::Result<Vec<State>> {
        let size = states::table_bytes(self.directory.entry_count);
        let mut table = self.file.read_up_to(self.layout.states, size)?;
        table.resize(size, 0);
        let mut states = Vec::new();
        for (number, bytes) in table.chunks(CHUNK_BYTES).enumerate() {
            let chunk = self.parse_chunk(number, bytes);
            states.extend(chunk.unwrap_or([State::Retired; STATES_PER_CHUNK]));
        }
        states.truncate(self.directory.entry_count as usize);
        Ok(states)
    }

    fn read_chunk(&self, number: usize) -> io::Result<Option<Chunk>> {
        let bytes = self
            .file
            .read_up_to(self.chunk_offset(number), CHUNK_BYTES)?;
        Ok(self.parse_chunk(number, &bytes))
    }

    fn parse_chunk(&self, number: usize, bytes: &[u8]) -> Option<Chunk> {
        let chunk = states::read_chunk(bytes);
        if chunk.is_none() {
            let slots = self.slots_of_group(number, STATES_PER_CHUNK);
            self.damage.note(self.number, slots);
        }
        chunk
    }

    fn chunk_offset(&self, number: usize) -> u64 {
        self.layout.states + (number * CHUNK_BYTES) as u64
    }

    /// The slots of one page or chunk.
    fn slots_of_group(&self, number: usize, group_size: usize) -> Range<u32> {
        let first = (number * group_size) as u32;
        first..self.directory.entry_count.min(first + group_size as u32)
    }

    fn read_range(&self, range: Range<u64>) -> io::Result<Vec<u8>> {
        self.file
            .read_up_to(range.start, (range.end - range.start) as usize)
    }
}
