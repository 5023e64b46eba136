//! The passes by name, and sets of them.

use std::fmt;

/// One step that can be switched on or off.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Pass {
    /// Removes names, sources, lines and the debug-info instruction sets.
    Strip,
    /// Removes functions that nothing reaches.
    DeadFunctions,
    /// Removes variables that nothing uses.
    DeadVariables,
    /// Removes types, constants and imports that nothing uses.
    DeadTypes,
    /// Merges duplicate types and constants.
    Merge,
    /// Forwards stores and loads to later loads, and removes stores that nothing reads.
    Forward,
    /// Keeps locals, and Private variables that one function has to itself, in values rather than in memory.
    Memory,
    /// Passes read-only pointer parameters by value, and removes unused parameters.
    Parameters,
    /// Removes unused values, reuses equal ones, and folds constants and composites.
    Values,
    /// Turns the same operation on each lane of a vector into one instruction.
    Vectorise,
    /// Folds constant branches, removes unreachable blocks, and merges straight-line ones.
    Branches,
    /// Removes loops without effects, and unrolls those that are smaller for it.
    Loops,
    /// Removes the struct members that nothing reads.
    DeadMembers,
    /// Merges identical functions.
    MergeFunctions,
    /// Sorts declarations, decorations and functions into a canonical order.
    Order,
}

impl Pass {
    /// Every pass. Later releases may add more.
    pub const ALL: &[Self] = &[
        Self::Strip,
        Self::DeadFunctions,
        Self::DeadVariables,
        Self::DeadTypes,
        Self::Merge,
        Self::Forward,
        Self::Memory,
        Self::Parameters,
        Self::Values,
        Self::Vectorise,
        Self::Branches,
        Self::Loops,
        Self::DeadMembers,
        Self::MergeFunctions,
        Self::Order,
    ];

    /// Its name on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::Strip => "strip",
            Self::DeadFunctions => "dead-functions",
            Self::DeadVariables => "dead-variables",
            Self::DeadTypes => "dead-types",
            Self::Merge => "merge",
            Self::Forward => "forward",
            Self::Memory => "memory",
            Self::Parameters => "parameters",
            Self::Values => "values",
            Self::Vectorise => "vectorise",
            Self::Branches => "branches",
            Self::Loops => "loops",
            Self::DeadMembers => "dead-members",
            Self::MergeFunctions => "merge-functions",
            Self::Order => "order",
        }
    }
}

/// A set of passes. They always run in the same order, however the set was made.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Passes(u32);

impl Passes {
    /// The passes that `spirv-remap` does not run.
    pub(crate) const DEEP: [Pass; 8] = [
        Pass::Memory,
        Pass::Parameters,
        Pass::Values,
        Pass::Vectorise,
        Pass::Branches,
        Pass::Loops,
        Pass::DeadMembers,
        Pass::MergeFunctions,
    ];

    /// The empty set.
    pub const fn none() -> Self {
        Self(0)
    }

    /// Every pass.
    pub fn all() -> Self {
        Pass::ALL.iter().copied().collect()
    }

    /// This set and `pass`.
    #[must_use]
    pub const fn with(self, pass: Pass) -> Self {
        Self(self.0 | 1 << pass as u32)
    }

    /// This set less `pass`.
    #[must_use]
    pub const fn without(self, pass: Pass) -> Self {
        Self(self.0 & !(1 << pass as u32))
    }

    /// Whether `pass` is in the set.
    pub const fn contains(self, pass: Pass) -> bool {
        self.0 & 1 << pass as u32 != 0
    }
}

impl FromIterator<Pass> for Passes {
    fn from_iter<I: IntoIterator<Item = Pass>>(passes: I) -> Self {
        passes.into_iter().fold(Self::none(), Self::with)
    }
}

impl fmt::Debug for Passes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(Pass::ALL.iter().filter(|&&pass| self.contains(pass))).finish()
    }
}
