//! A function's candidate variables and their accesses, as the survey finds them.

use std::ops::Range;

use super::subobjects::{Paths, Subobject};
use crate::spirv::Id;

/// An index into `Survey::variables`.
pub type VariableId = usize;
/// An index into `Survey::accesses`.
pub type AccessId = usize;

#[derive(Default)]
pub struct Survey {
    /// In order of first use, which the order of their declarations cannot change.
    pub variables: Vec<Variable>,
    /// In the order of the body.
    pub accesses: Vec<Access>,
    /// The access chains and locals that go if their variable is chosen.
    pub removable: Vec<(VariableId, Id)>,
    pub paths: Paths,
}

impl Survey {
    /// The constant indices that lead from the variable to what is accessed.
    pub fn path(&self, access: &Access) -> &[u32] {
        self.paths.get(access.target.path)
    }

    /// The accesses at a range of positions in the body.
    pub fn accesses_in(&self, positions: Range<usize>) -> Range<AccessId> {
        let first_from = |position: usize| {
            self.accesses
                .partition_point(|access| access.position < position)
        };
        first_from(positions.start)..first_from(positions.end)
    }

    pub fn is_whole_store(&self, access: &Access) -> bool {
        access.kind == AccessKind::Store && self.path(access).is_empty() && !access.picks_lane()
    }
}

/// A variable, or a part of one that has a flow of its own.
pub struct Variable {
    pub id: Id,
    /// The variable that this is a part of, or else itself. The parts of one are promoted together.
    pub whole: VariableId,
    pub ty: Id,
    pub initializer: Id,
    pub is_relaxed: bool,
    /// Whether its type, its decorations and all its uses allow promotion.
    pub is_promotable: bool,
    pub escapes: bool,
    /// The size of all that would go, before anything comes in its place.
    pub words_saved: usize,
    /// An instruction that names the variable twice is one access.
    pub last_user: Id,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum AccessKind {
    Load,
    Store,
    /// An escape that leaves memory as it is.
    ReadingEscape,
    /// An escape that may both read and change memory.
    WritingEscape,
}

impl AccessKind {
    pub fn is_escape(self) -> bool {
        matches!(self, Self::ReadingEscape | Self::WritingEscape)
    }
}

pub struct Access {
    pub id: Id,
    pub position: usize,
    pub variable: VariableId,
    pub kind: AccessKind,
    pub target: Subobject,
}

impl Access {
    /// Whether the access ends in a dynamic index into a vector.
    pub fn picks_lane(&self) -> bool {
        self.target.lane.is_some()
    }

    /// Makes this an access to the part that its first index picks.
    pub fn move_to_part(&mut self, part: VariableId) {
        self.variable = part;
        self.target.path.drop_first();
    }
}
