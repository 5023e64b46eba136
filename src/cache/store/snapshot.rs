//! The entries of one moment. Listing them reads every page, so that is done without the lock.

use std::collections::HashSet;
use std::io;
use std::sync::Arc;

use super::Locked;
use crate::cache::journal::{JournalFile, Stored};
use crate::cache::segment::Segment;
use crate::cache::state::State;

/// A record that holds its key's present value.
pub struct LiveRecord {
    pub key: Vec<u8>,
    pub journal: Arc<JournalFile>,
    pub stored: Stored,
}

pub struct Snapshot {
    /// Every key that a journal has a record for, be that a removal.
    pub journal_keys: HashSet<Vec<u8>>,
    /// In the order in which they were made.
    pub records: Vec<LiveRecord>,
    /// Each with its states.
    pub segments: Vec<(Arc<Segment>, Vec<State>)>,
}

impl Snapshot {
    pub(super) fn new(store: &Locked<'_>) -> io::Result<Self> {
        let mut journal_keys = HashSet::new();
        let mut records = Vec::new();
        for journal in store.journals.iter().rev() {
            for (key, latest) in journal.keys() {
                let is_newest = journal_keys.insert(key.to_vec());
                if is_newest
                    && let Some(stored) = latest.stored()
                    && journal.file.state(&stored)? != State::Retired
                {
                    records.push(LiveRecord {
                        key: key.to_vec(),
                        journal: journal.file.clone(),
                        stored,
                    });
                }
            }
        }
        records.sort_by_key(|record| (record.journal.number, record.stored.record_offset));

        let mut segments = Vec::new();
        for segment in store.segments.iter().rev() {
            segments.push((segment.clone(), store.states_of(segment)?));
        }
        Ok(Self {
            journal_keys,
            records,
            segments,
        })
    }

    /// In the order in which they are stored.
    pub fn keys(self) -> io::Result<Vec<Vec<u8>>> {
        let mut keys = Vec::new();
        for (segment, states) in &self.segments {
            for entry in segment.live_entries(states)? {
                if !self.journal_keys.contains(&entry.key) {
                    keys.push(entry.key);
                }
            }
        }
        keys.extend(self.records.into_iter().map(|record| record.key));
        Ok(keys)
    }
}
