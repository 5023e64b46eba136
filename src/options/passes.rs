//! The passes by name, and sets of them.

use std::fmt;
use std::str::FromStr;

use crate::error::ParseError;

/// What a module has to be like for a pass to run on it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Precondition {
    Nothing,
    /// Only a function's own instructions refer to its values.
    LocalReferences,
    /// Also, no debug info describes the code as it was written. The passes that need this are the
    /// deep ones.
    NoDebugInfo,
}

macro_rules! declare_passes {
    ($($(#[$doc:meta])* $pass:ident $name:literal needs $needs:ident;)*) => {
        /// One step that can be switched on or off.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Pass {
            $($(#[$doc])* $pass,)*
        }

        impl Pass {
            /// Every pass. Later releases may add more.
            pub const ALL: &[Self] = &[$(Self::$pass),*];

            /// Its name on the command line.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$pass => $name,)*
                }
            }

            const fn precondition(self) -> Precondition {
                match self {
                    $(Self::$pass => Precondition::$needs,)*
                }
            }
        }
    };
}

// `pipeline/schedule.rs` has their steps. A new pass goes at the end, because callers can see a
// variant's number.
declare_passes! {
    /// Removes names, sources, lines and the debug-info instruction sets.
    Strip "strip" needs Nothing;
    /// Removes functions that nothing reaches.
    DeadFunctions "dead-functions" needs Nothing;
    /// Removes variables that nothing uses.
    DeadVariables "dead-variables" needs Nothing;
    /// Removes types, constants and imports that nothing uses.
    DeadTypes "dead-types" needs Nothing;
    /// Merges duplicate types and constants.
    Merge "merge" needs Nothing;
    /// Forwards stores and loads to later loads, and removes stores that nothing reads.
    Forward "forward" needs LocalReferences;
    /// Keeps locals, and Private variables that one function has to itself, in values
    /// rather than in memory.
    Memory "memory" needs NoDebugInfo;
    /// Passes read-only pointer parameters by value, and removes unused parameters.
    Parameters "parameters" needs NoDebugInfo;
    /// Removes unused values, reuses equal ones, and folds constants and composites.
    Values "values" needs NoDebugInfo;
    /// Turns the same operation on each lane of a vector into one instruction.
    Vectorise "vectorise" needs NoDebugInfo;
    /// Folds constant branches, removes unreachable blocks, and merges straight-line ones.
    Branches "branches" needs NoDebugInfo;
    /// Removes loops without effects, and unrolls those that are smaller for it.
    Loops "loops" needs NoDebugInfo;
    /// Removes the struct members that nothing reads.
    DeadMembers "dead-members" needs NoDebugInfo;
    /// Merges identical functions.
    MergeFunctions "merge-functions" needs NoDebugInfo;
    /// Sorts declarations, decorations and functions into a canonical order.
    Order "order" needs Nothing;
    /// Inlines the functions that are called once, and those that are smaller than their
    /// calls.
    Inline "inline" needs NoDebugInfo;
    /// Splits the local structs and arrays that have to stay in memory into their members.
    Split "split" needs NoDebugInfo;
    /// Removes the stores that every path overwrites.
    DeadStores "dead-stores" needs NoDebugInfo;
    /// Turns short `if`s that only compute values into selects.
    Selects "selects" needs NoDebugInfo;
    /// Loads input vectors whole, rather than a component at a time.
    Inputs "inputs" needs NoDebugInfo;
    /// Removes the capabilities and extensions that nothing needs any longer.
    Capabilities "capabilities" needs NoDebugInfo;
    /// Lets `inline` put a switch around a function whose early returns can only become
    /// breaks.
    InlineSwitch "inline-switch" needs NoDebugInfo;
}

impl FromStr for Pass {
    type Err = ParseError;

    /// Parses what [`name`](Self::name) gives.
    fn from_str(name: &str) -> Result<Self, ParseError> {
        Self::ALL
            .iter()
            .copied()
            .find(|pass| pass.name() == name)
            .ok_or_else(|| ParseError::new(name, "the name of a pass"))
    }
}

/// A set of passes. They always run in the same order, however the set was made.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Passes(u32);

impl Passes {
    const fn bit(pass: Pass) -> u32 {
        1 << pass as u32
    }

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
        Self(self.0 | Self::bit(pass))
    }

    /// This set less `pass`.
    #[must_use]
    pub const fn without(self, pass: Pass) -> Self {
        Self(self.0 & !Self::bit(pass))
    }

    /// Whether `pass` is in the set.
    pub const fn contains(self, pass: Pass) -> bool {
        self.0 & Self::bit(pass) != 0
    }

    /// The passes that may run on a module of which `met` is known.
    pub(crate) const fn allowed_by(met: Precondition) -> Self {
        let mut allowed = Self::none();
        let mut rest = Pass::ALL;
        while let [pass, others @ ..] = rest {
            if pass.precondition() as u8 <= met as u8 {
                allowed = allowed.with(*pass);
            }
            rest = others;
        }
        allowed
    }

    /// The passes that change the code of functions.
    pub(crate) const fn on_code() -> Self {
        const { Self::allowed_by(Precondition::Nothing).complement() }
    }

    /// The passes that `spirv-remap` does not run.
    pub(crate) const fn deep() -> Self {
        const { Self::allowed_by(Precondition::LocalReferences).complement() }
    }

    pub(crate) const fn of(passes: &[Pass]) -> Self {
        match passes {
            [] => Self::none(),
            [first, rest @ ..] => Self::of(rest).with(*first),
        }
    }

    pub(crate) const fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub(crate) const fn intersection(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }

    const fn complement(self) -> Self {
        let all = Self::of(Pass::ALL);
        Self(all.0 & !self.0)
    }

    pub(crate) const fn overlaps(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    pub(crate) fn iter(self) -> impl Iterator<Item = Pass> {
        Pass::ALL
            .iter()
            .copied()
            .filter(move |&pass| self.contains(pass))
    }
}

impl FromIterator<Pass> for Passes {
    fn from_iter<I: IntoIterator<Item = Pass>>(passes: I) -> Self {
        passes.into_iter().fold(Self::none(), Self::with)
    }
}

impl fmt::Debug for Passes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.iter()).finish()
    }
}
