//! What is known of each pointer that the pass tracks.

use std::ops::{Index, IndexMut};

use crate::analyses::{Block, Memory};
use crate::spirv::Id;

/// Orders the events of the walk.
pub type Time = u32;

/// A time before all events.
pub const NEVER: Time = 0;

/// An index into `Survey::pointers`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PointerId(u32);

impl PointerId {
    /// Stands for every pointer that is not tracked. What its entry says means nothing.
    pub const UNTRACKED: Self = Self(0);

    pub fn at(index: usize) -> Self {
        Self(index as u32)
    }
}

impl Index<PointerId> for [TrackedPointer] {
    type Output = TrackedPointer;

    fn index(&self, pointer: PointerId) -> &TrackedPointer {
        &self[pointer.0 as usize]
    }
}

impl IndexMut<PointerId> for [TrackedPointer] {
    fn index_mut(&mut self, pointer: PointerId) -> &mut TrackedPointer {
        &mut self[pointer.0 as usize]
    }
}

/// A variable, or an access chain into one.
#[derive(Clone, Copy, Debug, Default)]
pub struct TrackedPointer {
    pub id: Id,
    /// The variable that it points into.
    pub root: PointerId,
    /// An equal chain that stands in for it, or itself.
    pub merged_into: PointerId,
    /// The loads, other uses and live access chains that name it.
    pub readers: u32,
    pub known: KnownValue,
    pub last_store: Id,
    pub stored_at: Time,

    // Of a chain.
    pub base: PointerId,
    pub defined_in: Block,
    pub is_written_through: bool,

    // Of a variable, with all its parts.
    pub memory: Memory,
    pub stores: u32,
    pub written_at: Time,
    pub read_at: Time,
}

impl TrackedPointer {
    pub fn lose_reader(&mut self) {
        self.readers = self.readers.saturating_sub(1);
    }

    /// Whether the known value comes from a store, rather than from a load.
    pub fn knows_stored_value(&self) -> bool {
        self.known.time == self.stored_at
    }
}

/// What a load or a store has shown a pointer to point at.
#[derive(Clone, Copy, Debug, Default)]
pub struct KnownValue {
    pub value: Id,
    pub time: Time,
    pub block: Block,
}
