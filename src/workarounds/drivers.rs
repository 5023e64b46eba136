//! What drivers, and other readers that are not named, are reported or assumed to get wrong.
//!
//! None of this has been reproduced, so no driver or version is known. A case here shows that the
//! passes keep the rule, not that a driver needs it.

use crate::analyses::Types;
use crate::spirv::{Id, Op};

/// What stands for a value that nothing has set. Mobile drivers are reported to crash on `OpUndef`.
///
/// Case: `corpus/hazards/uninitialised-local-meets-phi.spvasm`
/// Case: `corpus/hazards/specialize-short-array-makes-undef.spvasm`
pub const UNSET_VALUE: Op = Op::ConstantNull;

/// Mobile drivers are reported to crash on matrices that are passed by value.
///
/// Case: `corpus/hazards/matrix-parameter.spvasm`
pub fn crash_on_parameter(types: &Types, ty: Id) -> bool {
    types.holds_matrix(ty)
}

/// Drivers are reported to hang on an `OpUnreachable` in a loop.
///
/// Case: `corpus/hazards/both-arms-return-in-loop.spvasm`
/// Case: `tests/suite/forms.rs::a_dead_end_is_inlined_only_outside_loops`
pub fn hang_in_loop_on(terminator: Op) -> bool {
    terminator == Op::Unreachable
}

/// The longest array that is written by inserts. Drivers are assumed to copy an aggregate for each
/// insert; that is not measured.
///
/// No case.
pub const MAX_ELEMENTS_FOR_INSERTS: u32 = 64;

/// How many members a struct keeps. Drivers are assumed to mishandle an empty one; no failure is
/// recorded.
///
/// No case.
pub const MIN_MEMBERS: usize = 1;

/// Of several `WorkgroupSize` constants, some readers take the first and some the last, and some go
/// by the order of the decorations. Which reader does which is not recorded.
///
/// Case: `tests/suite/specialize_edges.rs::several_workgroup_sizes_keep_their_order`
pub fn differ_on_workgroup_size(constant_count: usize) -> bool {
    constant_count > 1
}

/// Whether readers take two types of this kind for the same if they point at the same type. An
/// `OpBitcast` between such types would then change nothing, which is invalid. Which readers do so
/// is not recorded.
///
/// Case: `corpus/hazards/bitcast-between-merged-types.spvasm`
pub fn compare_by_pointee(type_op: Op) -> bool {
    matches!(type_op, Op::TypePointer | Op::TypeUntypedPointerKHR)
}
