//! What naga, the translator behind wgpu, refuses or misreads. Seen with naga 30.0.1.

use std::ops::Range;

use crate::analyses::{Block, Blocks, Nesting};
use crate::spirv::{ExecutionMode, Id, Inst, Module, Op};

/// Whether a pointer that one block makes may be used in another. naga can carry only numbers out
/// of a scope, and refuses a pointer. `blocks` is the structural graph.
///
/// Case: `corpus/consumers/buffer-word-after-loop.comp`
/// Case: `corpus/consumers/lane-after-loop.frag`
/// Case: `corpus/consumers/spin-lock.comp`
pub fn sees_pointer(blocks: &Blocks, defining: Block, using: Block) -> bool {
    blocks.is_in_scope(defining, using)
}

/// Whether naga refuses a value in a continue construct, if a conditional break stands before its
/// definition in the loop's body. naga nests whatever follows such a break, a continue construct
/// sees only what is not nested, and a pointer, an image or a sampler cannot be carried there.
///
/// Case: `corpus/consumers/pointer-after-second-break.comp`
/// Case: `corpus/consumers/pointer-shared-with-continue.spvasm`
pub fn cannot_carry_to_continue(module: &Module, inst: Inst<'_>) -> bool {
    let is_handle = matches!(
        module.op(inst.result_type()),
        Op::TypeImage | Op::TypeSampler | Op::TypeSampledImage
    );
    is_handle || inst.op.is_access_chain()
}

/// In a switch, naga takes a conditional break that has no construct for a fall-through.
///
/// Case: `corpus/consumers/loop-break-in-switch-case.spvasm`
/// Case: `corpus/hazards/loop-break-in-switch.spvasm`
pub fn misreads_bare_break(nesting: &Nesting, block: Block) -> bool {
    nesting.is_in_switch(block)
}

/// The operands that naga does not follow out of a construct. It gives any other value a variable
/// when it is used outside the construct that defines it. It forgets to for an atomic's operand and
/// for a sample index, and panics on a subgroup operation's.
///
/// Case: `corpus/consumers/atomic-operand-from-loop.comp`
/// Case: `corpus/consumers/sample-index-from-loop.frag`
/// Case: `corpus/consumers/subgroup-operands-after-loop.comp`
/// Case: `corpus/consumers/subgroup-sum-after-loop.spvasm`
#[inline]
pub fn unfollowed_operands(module: &Module, id: Id) -> Range<usize> {
    const AFTER_EXECUTION_SCOPE: usize = 1;

    let op = module.op(id);
    // Two tests of ranges settle most code.
    if op < Op::ImageFetch || (Op::ImageWrite..Op::AtomicExchange).contains(&op) {
        return 0..0;
    }
    let operand_count = || module.get(id).operands().len();
    if is_subgroup_operation(op) {
        return AFTER_EXECUTION_SCOPE..operand_count();
    }
    if is_atomic_with_one_value(op) || ends_in_sample_index(module, id) {
        let count = operand_count();
        return count.saturating_sub(1)..count;
    }
    0..0
}

/// Image operands follow the order of their bits, so the highest bit stands for the last one.
#[inline]
fn ends_in_sample_index(module: &Module, id: Id) -> bool {
    const SAMPLE: u32 = 0x40;

    if !matches!(module.op(id), Op::ImageFetch | Op::ImageRead) {
        return false;
    }
    let highest_bit = module.get(id).image_operands().checked_ilog2();
    highest_bit == Some(SAMPLE.ilog2())
}

fn is_atomic_with_one_value(op: Op) -> bool {
    (Op::AtomicIAdd..=Op::AtomicXor).contains(&op)
        || matches!(
            op,
            Op::AtomicExchange | Op::AtomicFAddEXT | Op::AtomicFMinEXT | Op::AtomicFMaxEXT
        )
}

/// The subgroup operations that naga knows.
fn is_subgroup_operation(op: Op) -> bool {
    (Op::GroupNonUniformAll..=Op::GroupNonUniformBallot).contains(&op)
        || (Op::GroupNonUniformShuffle..=Op::GroupNonUniformQuadSwap).contains(&op)
}

/// naga takes these only on scalars, though the specification allows vectors.
///
/// Case: `corpus/consumers/lanewise-logical-and.spvasm`
pub fn refuses_on_vectors(op: Op) -> bool {
    matches!(op, Op::LogicalAnd | Op::LogicalOr)
}

/// naga takes exponential time over a chain of inserts that go through a sole member. `depth`
/// counts the indices before the one at hand.
///
/// Case: `corpus/consumers/nested-aggregate-filled-by-parts.comp`
pub fn is_slow_to_insert(module: &Module, composite_type: Id, depth: usize) -> bool {
    depth > 0 && module.member_count(composite_type) == Some(1)
}

/// How many members a struct keeps if an insert goes through one, so that it does not become what
/// `is_slow_to_insert` describes.
///
/// Case: `corpus/consumers/nested-aggregate-filled-by-parts.comp`
pub const MIN_MEMBERS_WITH_NESTED_INSERT: usize = 2;

/// naga refuses a constant index beyond the end, even in code that never runs. So does glslang,
/// after SPIRV-Cross.
///
/// Case: `corpus/consumers/constant-index-out-of-range.comp`
/// Case: `corpus/hazards/index-out-of-range-forwarded.spvasm`
/// Case: `corpus/hazards/lane-out-of-range-forwarded.spvasm`
pub fn refuses_index(module: &Module, composite_type: Id, index: u64) -> bool {
    let length = module.member_count(composite_type);
    length.is_some_and(|length| index >= u64::from(length))
}

/// naga refuses a constant index of 64 bits. It reads no kernels.
///
/// Case: `corpus/hazards/wide-index-forwarded.spvasm`
pub fn refuses_index_width(width: u32, is_kernel: bool) -> bool {
    width > 32 && !is_kernel
}

/// naga refuses an integer division whose divisor has a zero or undefined lane, even in code that
/// never runs.
///
/// Case: `corpus/hazards/zero-divisor-forwarded.spvasm`
pub fn refuses_divisor(module: &Module, result_type: Id, divisor: Id) -> bool {
    /// How many copies, constructs and inserts are searched for a constant.
    const MAX_DEPTH: usize = 4;

    matches!(module.op(result_type), Op::TypeInt | Op::TypeVector)
        && has_zero_lane(module, divisor, MAX_DEPTH)
}

fn has_zero_lane(module: &Module, value: Id, depth_left: usize) -> bool {
    const MAX_LANES: usize = 4;

    let inst = module.get(value);
    let part_has_one = |part| depth_left > 0 && has_zero_lane(module, part, depth_left - 1);
    match inst.op {
        Op::Undef | Op::ConstantNull => true,
        Op::Constant => module.bits(value) == Some(0),
        Op::ConstantComposite | Op::SpecConstantComposite | Op::CompositeConstruct => {
            inst.ids_from(0).take(MAX_LANES).any(part_has_one)
        }
        Op::CopyObject => part_has_one(inst.operand()),
        Op::CompositeInsert => part_has_one(inst.object()),
        _ => false,
    }
}

/// The only statement of a workgroup's size that naga reads, though the `WorkgroupSize` built-in
/// overrides it.
///
/// Case: `corpus/hazards/specialize-two-workgroup-sizes.spvasm`
pub const WORKGROUP_SIZE_MODE: ExecutionMode = ExecutionMode::LocalSize;

/// How deep inlining may nest constructs. Translators recurse on them, and WGSL allows 127 levels
/// of braces. This is a precaution: no failure is recorded.
///
/// No case.
pub const MAX_NESTING: usize = 32;
