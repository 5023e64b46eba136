//! What SPIRV-Cross refuses or mistranslates, and what glslang refuses in the GLSL that it writes.
//! Seen with SPIRV-Cross 1.3.239 and glslang 16.6.0.

use crate::analyses::{Decorations, Types};
use crate::hash::Map;
use crate::spirv::{Id, Module, Op, StorageClass};

/// Whether a function that has such a terminator has to keep one. glslang refuses the translation
/// of a function that has a result and never returns one.
///
/// Case: `corpus/consumers/endless-function-loses-return.spvasm`
/// Case: `corpus/hazards/endless-loop-before-return.spvasm`
pub fn needs_one_to_stay(terminator: Op) -> bool {
    terminator == Op::ReturnValue
}

/// Whether a merge block that can no longer be reached should return a value, so that its function
/// keeps the return that `needs_one_to_stay` asks for.
///
/// Case: `corpus/hazards/endless-loop-before-return.spvasm`
pub fn wants_return_in_stub(types: &Types, result_type: Id, old_terminator: Op) -> bool {
    old_terminator != Op::Unreachable && types.is_computable(result_type)
}

/// The arithmetic whose precision GLSL infers. For an operand of the other precision, SPIRV-Cross
/// mirrors the value in a second variable.
///
/// Case: `corpus/consumers/mixed-precision-after-loop.frag`
#[inline]
pub fn mirrors_operands_of(op: Op) -> bool {
    (Op::ConvertFToU..=Op::FConvert).contains(&op)
        || (Op::SNegate..=Op::OuterProduct).contains(&op)
        || (Op::ShiftRightLogical..=Op::FwidthCoarse).contains(&op)
        || op == Op::ExtInst
}

/// Whether `user` gets a mirror of `value` that may be out of its scope. A phi's mirror is declared
/// inside the phi's construct.
///
/// Case: `corpus/consumers/mixed-precision-after-loop.frag`
pub fn may_misplace_mirror(
    module: &Module,
    decorations: &Decorations,
    value: Id,
    user: Id,
) -> bool {
    matches!(module.op(value), Op::Phi | Op::FunctionParameter)
        && module.op(module.type_of(value)) != Op::TypePointer
        && decorations.is_relaxed(value) != decorations.is_relaxed(user)
}

/// SPIRV-Cross never declares the mirror of a parameter, so that is in scope nowhere.
///
/// Case: `corpus/consumers/mixed-precision-parameter.frag`
pub fn omits_mirror(module: &Module, value: Id, user: Id) -> bool {
    module.op(value) == Op::FunctionParameter && mirrors_operands_of(module.op(user))
}

/// The struct that SPIRV-Cross pads, for Metal, to the stride of an array or a pointer type. It
/// refuses a struct that has two strides.
///
/// Case: `corpus/consumers/struct-under-two-strides.comp`
/// Case: `corpus/hazards/struct-under-two-strides.spvasm`
#[inline]
pub fn struct_padded_by(module: &Module, ty: Id) -> Option<Id> {
    let element = match module.op(ty) {
        Op::TypeArray | Op::TypeRuntimeArray => module.get(ty).element_type(),
        Op::TypePointer => module.get(ty).pointee(),
        _ => return None,
    };
    if module.op(element) != Op::TypeStruct {
        return None;
    }
    Some(element)
}

/// SPIRV-Cross declares a struct behind a buffer reference differently, so its GLSL does not
/// compile if the struct has other uses too.
///
/// No case.
#[inline]
pub fn declares_pointee_as_reference(module: &Module, ty: Id) -> bool {
    module.op(ty) == Op::TypePointer
        && module.get(ty).storage_class() == StorageClass::PhysicalStorageBuffer
}

/// For Metal, SPIRV-Cross ignores `NoContraction` on a product with a scalar. So an `OpFMul` has to
/// be undecorated to become `OpVectorTimesScalar`.
///
/// Case: `tests/cases/values-identities.comp`
pub fn allows_scalar_product(decorations: &Decorations, product: Id) -> bool {
    decorations.allow_replacing(product)
}

/// SPIRV-Cross spells out an `OpConstantNull`, and throws if it does not know the size.
///
/// Case: `tests/suite/specialize_edges.rs::an_extract_beyond_the_end_makes_no_null_of_an_open_size`
pub fn refuses_null(types: &Types, ty: Id) -> bool {
    types.has_open_size(ty)
}

/// SPIRV-Cross copies the whole of an array for each insert into it, and so does naga.
///
/// Case: `corpus/hazards/array-written-in-part.spvasm`
/// Case: `tests/suite/forms.rs::a_large_array_is_written_in_memory_unless_all_of_it_is`
pub fn has_costly_inserts(types: &Types, ty: Id) -> bool {
    /// An array of up to this many elements costs no more to copy than a matrix does.
    const MAX_SMALL_ARRAY: u8 = 4;

    types.longest_array(ty) > MAX_SMALL_ARRAY
}

/// glslang holds a constant index to an array's default length, even if that can be specialized.
///
/// No case.
pub fn refuses_index(module: &Module, composite_type: Id, index: u64) -> bool {
    let ty = module.get(composite_type);
    if ty.op != Op::TypeArray || module.op(ty.array_length()) != Op::SpecConstant {
        return false;
    }
    let default_length = module.get(ty.array_length()).value() as u32;
    index >= u64::from(default_length)
}

/// The language of an `OpSource` that has no version: `Unknown`. SPIRV-Cross refuses GLSL without
/// one.
///
/// Case: `tests/suite/debug_twins.rs::instructions_keep_their_lines_through_inlining_and_unrolling`
pub const LANGUAGE_WITHOUT_VERSION: u32 = 0;

/// Takes the code of a block in a callee, and returns the loop that it heads if SPIRV-Cross may
/// throw on that.
///
/// SPIRV-Cross tries to write a loop as a `for` if the test ends the header, or the block after an
/// empty header. When the test turns out to need a statement, it skips the continue block for that
/// round. It then asks whether the callee is pure, and throws if that block stores through a
/// pointer that it has not seen.
///
/// Case: `corpus/consumers/callee-invariant-loop-stores-to-buffer.spvasm`
/// Case: `corpus/consumers/callee-loop-steps-store.comp`
pub fn risky_for_loop(
    module: &Module,
    header: &[Id],
    by_label: &Map<Id, &[Id]>,
) -> Option<ForLoop> {
    let &[label, ref header_code @ .., merge, branch] = header else {
        return None;
    };
    let merge = module.get(merge);
    if merge.op != Op::LoopMerge {
        return None;
    }
    let continue_block = by_label.get(&merge.continue_target())?;
    if !is_step_with_store(module, continue_block) {
        return None;
    }

    let exit = merge.merge_block();
    let is_header_empty = header_code
        .iter()
        .all(|&id| module.op(id) == Op::Phi || module.op(id).is_line());
    if is_test(module, branch, exit) {
        return Some(ForLoop {
            header: label,
            branch,
            test_code: header_code.to_vec(),
            blocks_needed: if is_header_empty { 2 } else { 1 },
        });
    }

    if !is_header_empty || module.op(branch) != Op::Branch {
        return None;
    }
    let next_block = by_label.get(&module.get(branch).target_label())?;
    Some(ForLoop {
        header: label,
        branch,
        test_code: code_before_test(module, next_block, exit)?.to_vec(),
        blocks_needed: 1,
    })
}

/// A loop that SPIRV-Cross would try to write as a `for`, and may then throw on.
#[derive(PartialEq, Eq, Hash)]
pub struct ForLoop {
    /// The header's label.
    pub header: Id,
    /// The header's terminator.
    pub branch: Id,
    /// The code that leads to the test. While that stays as it was in the input, so does what
    /// SPIRV-Cross makes of it.
    test_code: Vec<Id>,
    /// How many new blocks before `branch` take the test out of SPIRV-Cross's sight.
    pub blocks_needed: usize,
}

/// What stands between a block's label and its terminator, if that is a test with no construct.
fn code_before_test<'a>(module: &Module, block: &'a [Id], exit: Id) -> Option<&'a [Id]> {
    let &[_, ref code @ .., terminator] = block else {
        return None;
    };
    let opens_construct = code.last().is_some_and(|&id| module.op(id).is_merge());
    if opens_construct || !is_test(module, terminator, exit) {
        return None;
    }
    Some(code)
}

/// Whether a terminator is a conditional break to the label `exit`.
fn is_test(module: &Module, terminator: Id, exit: Id) -> bool {
    let inst = module.get(terminator);
    inst.op == Op::BranchConditional && inst.successors().any(|label| label == exit)
}

/// Whether a continue block could be a `for`'s third clause, and stores through a pointer of its
/// own.
fn is_step_with_store(module: &Module, code: &[Id]) -> bool {
    let is_unconditional = code.last().is_some_and(|&id| module.op(id) == Op::Branch);
    let makes_pointer = code.iter().any(|&id| module.op(id).is_access_chain());
    is_unconditional && makes_pointer && code.iter().any(|&id| stores_through_chain(module, id))
}

fn stores_through_chain(module: &Module, id: Id) -> bool {
    let inst = module.get(id);
    matches!(inst.op, Op::Store | Op::CopyMemory) && module.op(inst.pointer()).is_access_chain()
}
