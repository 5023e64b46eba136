//! Making a segment.

use std::collections::{BTreeMap, HashMap};
use std::io;

use super::directory::{BlockInfo, Directory, PageInfo};
use super::page::{self, Content, ROWS_PER_PAGE};
use super::states::{self, STATES_PER_CHUNK};
use crate::cache::checksum::sealed;
use crate::cache::error::packing_failure;
use crate::cache::file_names::PartNumber;
use crate::cache::state::{State, Time};
use crate::pack::{ContentKey, Prepared, Writer};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Effort {
    /// As `spvmin pack --fast`.
    Fast,
    /// As `spvmin pack`.
    Full,
}

struct Entry {
    value: ContentKey,
    last_used: Time,
}

pub struct Builder {
    effort: Effort,
    writer: Writer,
    entries: BTreeMap<Vec<u8>, Entry>,
}

impl Builder {
    pub fn new(effort: Effort) -> Self {
        Self {
            effort,
            writer: Writer::new().with_fast(effort == Effort::Fast),
            entries: BTreeMap::new(),
        }
    }

    /// Each value must get a key. Equal values are stored once.
    pub fn add_value(&mut self, value: &[u8]) -> io::Result<ContentKey> {
        let prepared = Prepared::new(value).map_err(packing_failure)?;
        let content_key = prepared.key;
        // A block holds its values in the order of their names. Keys are mostly hashes, but
        // permutations of one shader have much the same size.
        let name = format!("{:08x}-{:08x}", value.len(), self.writer.len());
        self.writer
            .add_prepared(name, prepared)
            .map_err(packing_failure)?;
        Ok(content_key)
    }

    pub fn add_key(&mut self, key: &[u8], value: ContentKey, last_used: Time) {
        self.entries
            .insert(key.to_vec(), Entry { value, last_used });
    }

    /// The values alone.
    #[cfg(feature = "cli")]
    pub fn into_blocks(self) -> io::Result<Vec<crate::pack::PackedBlock>> {
        self.writer.into_blocks().map_err(packing_failure)
    }

    /// The segment's file, in pieces.
    pub fn finish(self, replaced: Vec<PartNumber>, time: Time) -> io::Result<Vec<Vec<u8>>> {
        let mut contents = HashMap::new();
        let mut block_infos = Vec::new();
        let mut frames = Vec::new();
        let blocks = self.writer.into_blocks().map_err(packing_failure)?;
        for (block, packed) in (0..).zip(blocks) {
            let mut decoded_size = 0;
            for (index_in_block, content) in (0..).zip(&packed.contents) {
                let size = content.size;
                contents.insert(
                    content.key,
                    Content {
                        block,
                        index_in_block,
                        size,
                    },
                );
                decoded_size += size;
            }
            let frame = sealed(packed.frame);
            block_infos.push(BlockInfo {
                stored_size: frame.len() as u32,
                content_count: packed.contents.len() as u32,
                decoded_size,
            });
            frames.push(frame);
        }

        let entries = self.entries.iter();
        let rows: Vec<(&[u8], Content)> = entries
            .map(|(key, entry)| (&key[..], contents[&entry.value]))
            .collect();
        let (page_infos, pages) = paginate(&rows);
        let directory = Directory {
            is_compact: self.effort == Effort::Full,
            time,
            replaced,
            entry_count: rows.len() as u32,
            pages: page_infos,
            blocks: block_infos,
        };
        let (head, tail) = directory.head_and_tail();
        let mut pieces = vec![head, state_table(&self.entries), pages];
        pieces.extend(frames);
        pieces.push(tail);
        Ok(pieces)
    }
}

fn state_table(entries: &BTreeMap<Vec<u8>, Entry>) -> Vec<u8> {
    let times = entries.values().map(|entry| entry.last_used);
    let states: Vec<State> = times.map(State::LastUsed).collect();
    let chunks = states.chunks(STATES_PER_CHUNK);
    chunks.flat_map(states::write_chunk).collect()
}

fn paginate(rows: &[(&[u8], Content)]) -> (Vec<PageInfo>, Vec<u8>) {
    let mut infos = Vec::new();
    let mut pages = Vec::new();
    let mut previous_key = None;
    for rows in rows.chunks(ROWS_PER_PAGE as usize) {
        let (first_key, _) = rows[0];
        let bound_length = match previous_key {
            Some(previous) => page::shared_prefix_length(previous, first_key) + 1,
            None => 0,
        };
        let bytes = sealed(page::write(rows));
        infos.push(PageInfo {
            lower_bound: first_key[..bound_length].into(),
            stored_size: bytes.len() as u32,
        });
        pages.extend(bytes);
        previous_key = rows.last().map(|&(key, _)| key);
    }
    (infos, pages)
}
