//! A summary of an id's decorations that is quick to test.

use std::ops::{BitOr, BitOrAssign};

use crate::spirv::{BuiltIn, Decoration};

/// What an id's decorations say, its members' and its groups' included.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Traits(u16);

impl Traits {
    pub const NONE: Self = Self(0);
    /// `RelaxedPrecision`.
    pub const RELAXED: Self = Self(1 << 0);
    /// Any decoration but `RelaxedPrecision`. Each of the traits below comes with this one.
    pub const OTHER: Self = Self(1 << 1);
    /// It is the target of a decoration group.
    pub const GROUPED: Self = Self(1 << 2);
    /// Memory that may change without a store in this invocation.
    pub const VOLATILE: Self = Self(1 << 3);
    /// `BufferBlock`: a storage buffer that is declared in the `Uniform` storage class.
    pub const BUFFER_BLOCK: Self = Self(1 << 4);
    pub const BUILT_IN: Self = Self(1 << 5);
    /// Something outside the module can name it.
    pub const EXPOSED: Self = Self(1 << 6);
    /// Another module defines it.
    pub const IMPORTED: Self = Self(1 << 7);
    /// `FPRoundingMode`: a value that may only be stored, and only to certain memory.
    pub const ROUNDED: Self = Self(1 << 8);
    pub const INVARIANT: Self = Self(1 << 9);
    /// `FPFastMathMode`.
    pub const FAST_MATH: Self = Self(1 << 10);

    /// The traits that `Decorations::any_id_has` can be asked about.
    pub(super) const RARE: Self = Self(Self::VOLATILE.0 | Self::INVARIANT.0 | Self::FAST_MATH.0);

    /// Whether at least one of the `wanted` traits is present.
    pub fn any(self, wanted: Self) -> bool {
        self.0 & wanted.0 != 0
    }

    pub(super) fn are_all_rare(self) -> bool {
        self.0 & !Self::RARE.0 == 0
    }

    /// The traits that one decoration gives its target.
    pub(super) fn of(decoration: Decoration, parameters: &[u32]) -> Self {
        const IMPORT_LINKAGE: u32 = 1;

        let special = match decoration {
            Decoration::RelaxedPrecision => return Self::RELAXED,
            Decoration::Volatile | Decoration::Coherent | Decoration::Aliased => Self::VOLATILE,
            Decoration::BufferBlock => Self::BUFFER_BLOCK,
            Decoration::FPRoundingMode => Self::ROUNDED,
            Decoration::Invariant => Self::INVARIANT,
            Decoration::FPFastMathMode => Self::FAST_MATH,
            // `OpDemoteToHelperInvocation` changes this built-in, and before SPIR-V 1.6 a module
            // need not decorate it `Volatile`.
            Decoration::BuiltIn if parameters == [BuiltIn::HelperInvocation.0] => {
                Self::BUILT_IN | Self::VOLATILE
            }
            Decoration::BuiltIn => Self::BUILT_IN,
            Decoration::LinkageAttributes if parameters.last() == Some(&IMPORT_LINKAGE) => {
                Self::IMPORTED
            }
            Decoration::LinkageAttributes
            | Decoration::SpecId
            | Decoration::ReferencedIndirectlyINTEL
            | Decoration::HostAccessINTEL => Self::EXPOSED,
            _ => Self::NONE,
        };
        special | Self::OTHER
    }
}

impl BitOr for Traits {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for Traits {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}
