//! The record of what has changed. It alone decides which steps run again.

use std::ops::BitOrAssign;

use crate::spirv::{Id, IdMap, Op};

/// A set of kinds of edit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Changes(u8);

impl Changes {
    pub const NONE: Self = Self(0);
    /// No step has seen the module or the function yet.
    pub const START: Self = Self(1 << 0);
    /// A label, a merge instruction or a terminator.
    pub const CONTROL_FLOW: Self = Self(1 << 1);
    /// A local, an access chain, a load or a store.
    pub const MEMORY: Self = Self(1 << 2);
    /// A call, a parameter or a whole function.
    pub const CALLS: Self = Self(1 << 3);
    /// Any other instruction of a function, or any operand whose value has been replaced.
    pub const VALUES: Self = Self(1 << 4);
    /// Something outside the functions has come or gone.
    pub const DECLARATIONS: Self = Self(1 << 5);
    /// Something outside the functions has been rewritten or replaced.
    pub const TYPES: Self = Self(1 << 6);

    /// Anything inside a function.
    pub const CODE: Self = Self::CONTROL_FLOW
        .and(Self::MEMORY)
        .and(Self::CALLS)
        .and(Self::VALUES);
    /// Every kind of edit, which `START` is not.
    pub const ANY: Self = Self::CODE.and(Self::DECLARATIONS).and(Self::TYPES);

    pub const fn and(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    pub fn is_empty(self) -> bool {
        self == Self::NONE
    }

    /// The kind of an edit to an instruction of a function.
    #[inline]
    pub(super) fn of(op: Op) -> Self {
        match op {
            Op::Variable | Op::Load | Op::Store | Op::AccessChain | Op::InBoundsAccessChain => {
                Self::MEMORY
            }
            Op::Function | Op::FunctionParameter | Op::FunctionCall => Self::CALLS,
            _ if op.shapes_graph() => Self::CONTROL_FLOW,
            _ => Self::VALUES,
        }
    }
}

impl BitOrAssign for Changes {
    #[inline]
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

/// The changes that the scheduler has not taken yet.
#[derive(Default)]
pub struct Record {
    /// Those of the functions are included.
    module: Changes,
    functions: IdMap<Changes>,
}

impl Record {
    pub fn add_to_module(&mut self, changes: Changes) {
        self.module |= changes;
    }

    pub fn add_to_function(&mut self, function: Id, changes: Changes) {
        self.functions[function] |= changes;
        self.module |= changes;
    }

    pub fn take_from_module(&mut self) -> Changes {
        std::mem::take(&mut self.module)
    }

    pub fn take_from_function(&mut self, function: Id) -> Changes {
        std::mem::take(&mut self.functions[function])
    }
}
