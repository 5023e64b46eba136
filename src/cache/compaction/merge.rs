//! Making one segment out of a batch of parts.

use std::io;

use super::Compactor;
use super::plan::Batch;
use crate::cache::file_names::{self, PartNumber};
use crate::cache::journal::{Journal, Stored};
use crate::cache::segment::{Blocks, Builder, Segment};
use crate::cache::state::{State, Time};
use crate::cache::storage::Access;

/// A place in the sequence of all records.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Position {
    journal: PartNumber,
    offset: u64,
}

/// A journal's record that holds its key's present value.
struct LiveRecord<'a> {
    key: &'a [u8],
    last_used: Time,
}

impl Compactor {
    pub(super) fn merge(&mut self, batch: Batch) -> io::Result<()> {
        let start = self.end_of_journals();
        let mut builder = Builder::new(self.effort);
        for journal in &self.store.journals {
            if batch.journals.contains(&journal.number()) {
                self.gather_journal(journal, &mut builder)?;
            }
        }
        for segment in &batch.segments {
            self.gather_segment(segment, &mut builder)?;
        }

        // What the batch's segments replaced is on their lists alone, unless it has been deleted.
        let mut replaced = batch.journals;
        replaced.extend(batch.segments.iter().map(|segment| segment.number));
        replaced.extend(self.store.leftovers.replaced.iter().map(|name| name.number));
        let pieces = builder.finish(replaced, self.store.time())?;
        let published = self.write_and_publish(&pieces);
        if published.is_err() {
            // On a full disk, this gives the room back.
            self.store.setup.folder.remove(file_names::DRAFT).ok();
        }
        self.retire_entries_replaced_since(start, published?)
    }

    fn gather_journal(&self, journal: &Journal, builder: &mut Builder) -> io::Result<()> {
        let records = self.live_records(journal)?;
        journal.file.for_each_value(records, |value, sharers| {
            let value = builder.add_value(value)?;
            for (_, record) in sharers {
                builder.add_key(record.key, value, record.last_used);
            }
            Ok(())
        })
    }

    fn live_records<'a>(&self, journal: &'a Journal) -> io::Result<Vec<(Stored, LiveRecord<'a>)>> {
        let now = self.store.time();
        let mut records = Vec::new();
        for (key, latest) in journal.keys() {
            let newest = self.store.latest(key).map(|(newest, _)| newest.number());
            if newest == Some(journal.number())
                && let Some(stored) = latest.stored()
                && let State::LastUsed(time) = journal.file.state(&stored)?
            {
                // No checksum covers a record's state.
                let last_used = time.min(now);
                records.push((stored, LiveRecord { key, last_used }));
            }
        }
        Ok(records)
    }

    fn gather_segment(&mut self, segment: &Segment, builder: &mut Builder) -> io::Result<()> {
        let states = self.store.lock()?.states_of(segment)?;
        let mut entries = segment.live_entries(&states)?;
        entries.retain(|entry| self.store.latest(&entry.key).is_none());
        for of_block in entries.chunk_by(|a, b| a.row.content.block == b.row.content.block) {
            let blocks = Blocks::default();
            for equals in of_block.chunk_by(|a, b| a.row.content == b.row.content) {
                let Some(value) = segment.read(&equals[0].row, &blocks)? else {
                    let slots = equals.iter().map(|entry| entry.row.slot);
                    self.store.setup.damage.note(segment.number, slots);
                    continue;
                };
                let value = builder.add_value(&value)?;
                for entry in equals {
                    builder.add_key(&entry.key, value, entry.last_used);
                }
            }
        }
        Ok(())
    }

    fn write_and_publish(&mut self, pieces: &[Vec<u8>]) -> io::Result<PartNumber> {
        let folder = &self.store.setup.folder;
        let draft = folder.open(file_names::DRAFT, Access::Create)?;
        draft.truncate(0)?;
        let mut offset = 0;
        for piece in pieces {
            draft.write(piece, offset)?;
            offset += piece.len() as u64;
        }
        draft.sync()?;
        drop(draft);
        self.store.lock()?.publish_draft()
    }

    fn end_of_journals(&self) -> Position {
        let end_of = |journal: &Journal| Position {
            journal: journal.number(),
            offset: journal.stored_bytes(),
        };
        self.store.journals.last().map(end_of).unwrap_or_default()
    }

    /// Puts and removals during a merge retired the old entries, and not their copies.
    fn retire_entries_replaced_since(
        &mut self,
        start: Position,
        new: PartNumber,
    ) -> io::Result<()> {
        let segments = &self.store.segments;
        let Some(segment) = segments.iter().find(|s| s.number == new).cloned() else {
            return Ok(());
        };
        let mut slots = Vec::new();
        for journal in self
            .store
            .journals
            .iter()
            .filter(|j| j.number() >= start.journal)
        {
            for (key, latest) in journal.keys() {
                let position = Position {
                    journal: journal.number(),
                    offset: latest.offset.into(),
                };
                if position >= start {
                    slots.extend(segment.find(key)?.map(|row| row.slot));
                }
            }
        }
        self.retire(&segment, slots)
    }
}
