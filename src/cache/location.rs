//! Where one entry lies. It holds the file open, so it can be read after a compaction has ended.

use std::io;
use std::sync::Arc;

use super::journal::{JournalFile, Stored};
use super::segment::{Blocks, Row, Segment};
use super::state::State;

pub enum Location {
    InJournal(Arc<JournalFile>, Stored),
    InSegment(Arc<Segment>, Row),
}

impl Location {
    /// The cache must be locked.
    pub fn state(&self) -> io::Result<State> {
        match self {
            Self::InJournal(journal, stored) => journal.state(stored),
            Self::InSegment(segment, row) => segment.state(row.slot),
        }
    }

    /// The cache must be locked.
    pub fn set_state(&self, state: State) -> io::Result<()> {
        match self {
            Self::InJournal(journal, stored) => journal.set_state(stored, state),
            Self::InSegment(segment, row) => segment.set_state(row.slot, state),
        }
    }

    /// Returns `None` if the value is damaged.
    pub fn read(&self, blocks: &Blocks) -> io::Result<Option<Vec<u8>>> {
        match self {
            Self::InJournal(journal, stored) => journal.read(stored),
            Self::InSegment(segment, row) => segment.read(row, blocks),
        }
    }
}
