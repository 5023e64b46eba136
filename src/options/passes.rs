//! The passes by name, and sets of them.

use std::fmt;
use std::str::FromStr;

use crate::error::ParseError;
use crate::pass_table::pass_table;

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
    ($(
        $(#[$doc:meta])*
        $pass:ident $name:literal needs $needs:ident $_steps:tt $($_key:ident $_passes:tt)*;
    )*) => {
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

            pub(crate) fn precondition(self) -> Precondition {
                match self {
                    $(Self::$pass => Precondition::$needs,)*
                }
            }
        }
    };
}

pass_table!(declare_passes);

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

    /// The passes that `spirv-remap` does not run.
    pub(crate) fn deep() -> Self {
        Self::all()
            .iter()
            .filter(|pass| pass.precondition() == Precondition::NoDebugInfo)
            .collect()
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
