//! A cache as an archive, which is how the commands read one.
//!
//! Segments and archives have the same blocks, so those are copied without being decoded.

mod names;

use std::collections::HashMap;
use std::io;

use super::error::packing_failure;
use super::file_names::{Listing, Tag};
use super::segment::{Builder, Effort, Segment};
use super::state::State;
use super::store::Snapshot;
use super::{Cache, Result};
use crate::pack::{BlockInfo, Index};
use names::names_of;

/// The archive is never stored, so its index gets the quickest compression.
const INDEX_LEVEL: i32 = 1;

#[derive(Default)]
struct Archive {
    index: Index,
    frames: Vec<u8>,
    /// Each key with the number of its content.
    entries: Vec<(Vec<u8>, usize)>,
}

impl Cache {
    /// A damaged block is copied as it is, so that reading its entries fails and names them.
    pub(crate) fn to_archive(&self) -> Result<Vec<u8>> {
        let snapshot = self.with_store(|store| store.snapshot())?;
        self.checked(archive_of(&snapshot))
    }

    pub(crate) fn tag(&self) -> Tag {
        self.setup.tag
    }

    /// The tags of all the journals and segments in the folder.
    pub(crate) fn stored_tags(&self) -> Result<Vec<Tag>> {
        let listing = self.checked(Listing::read(&*self.setup.folder))?;
        Ok(listing.parts.iter().map(|part| part.tag).collect())
    }
}

fn archive_of(snapshot: &Snapshot) -> io::Result<Vec<u8>> {
    let mut archive = Archive::default();
    for (segment, states) in &snapshot.segments {
        archive.add_segment(segment, states, snapshot)?;
    }
    archive.add_journals(snapshot)?;
    archive.finish()
}

impl Archive {
    fn add_segment(
        &mut self,
        segment: &Segment,
        states: &[State],
        snapshot: &Snapshot,
    ) -> io::Result<()> {
        let mut first_contents = Vec::new();
        for block in segment.stored_blocks()? {
            first_contents.push(self.index.sizes.len());
            self.add_block(&block.frame, block.checksum, block.content_sizes);
        }
        for entry in segment.live_entries(states)? {
            if !snapshot.journal_keys.contains(&entry.key) {
                let content = entry.row.content;
                let number =
                    first_contents[content.block as usize] + content.index_in_block as usize;
                self.entries.push((entry.key, number));
            }
        }
        Ok(())
    }

    fn add_journals(&mut self, snapshot: &Snapshot) -> io::Result<()> {
        let mut builder = Builder::new(Effort::Fast);
        let mut values = Vec::new();
        let records = &snapshot.records;
        for of_journal in records.chunk_by(|a, b| a.journal.number == b.journal.number) {
            let journal = &of_journal[0].journal;
            let keyed = of_journal.iter().map(|record| (record.stored, &record.key));
            journal.for_each_value(keyed.collect(), |value, sharers| {
                let value = builder.add_value(value)?;
                values.extend(sharers.iter().map(|&(_, key)| (key, value)));
                Ok(())
            })?;
        }
        let mut numbers = HashMap::new();
        for block in builder.into_blocks()? {
            for (number, content) in (self.index.sizes.len()..).zip(&block.contents) {
                numbers.insert(content.key, number);
            }
            let sizes = block.contents.iter().map(|content| content.size).collect();
            self.add_block(&block.frame, crc32fast::hash(&block.frame), sizes);
        }
        for (key, value) in values {
            self.entries.push((key.clone(), numbers[&value]));
        }
        Ok(())
    }

    fn add_block(&mut self, frame: &[u8], checksum: u32, content_sizes: Vec<u32>) {
        let first_content = self.index.sizes.len();
        self.index.sizes.extend(content_sizes);
        self.index.blocks.push(BlockInfo {
            stored_size: frame.len() as u32,
            checksum,
            contents: first_content..self.index.sizes.len(),
        });
        self.frames.extend(frame);
    }

    fn finish(mut self) -> io::Result<Vec<u8>> {
        let keys: Vec<&[u8]> = self.entries.iter().map(|(key, _)| &key[..]).collect();
        let contents = self.entries.iter().map(|&(_, content)| content);
        let mut named: Vec<(String, usize)> = names_of(&keys).into_iter().zip(contents).collect();
        named.sort_unstable();
        for (name, content) in named {
            self.index
                .push_entry(name.as_bytes(), content)
                .map_err(packing_failure)?;
        }
        let mut bytes = self.index.write(INDEX_LEVEL).map_err(packing_failure)?;
        bytes.append(&mut self.frames);
        Ok(bytes)
    }
}
