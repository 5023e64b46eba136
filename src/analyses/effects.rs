//! Which instructions only compute a value. The grammar is silent on that, so whatever is not
//! listed has effects.

use super::{Decorations, Traits, Types};
use crate::spirv::{Glsl, Id, Inst, Module, Op};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Effect {
    /// The result depends on the operands alone.
    Pure,
    /// Changes nothing, but the result also depends on where it runs: on memory, or on other
    /// invocations.
    Observes,
    Unknown,
}

#[inline(always)]
pub fn effect(module: &Module, inst: Inst<'_>) -> Effect {
    if let Some(&Some(effect)) = EFFECTS.get(usize::from(inst.op.0)) {
        return effect;
    }
    if inst.op == Op::Load && !inst.is_special_access() {
        return Effect::Observes;
    }
    effect_of_operands(module, inst)
}

/// The answers of `effect_of_opcode` for the opcodes of ordinary code.
static EFFECTS: [Option<Effect>; 256] = {
    let mut effects = [None; 256];
    let mut opcode = 0;
    while opcode < effects.len() {
        effects[opcode] = effect_of_opcode(Op(opcode as u16));
        opcode += 1;
    }
    effects
};

/// Returns `None` if the operands decide.
const fn effect_of_opcode(op: Op) -> Option<Effect> {
    if matches!(op, Op::Load | Op::ExtInst) || reads_texels(op) {
        None
    } else if is_pure(op) {
        Some(Effect::Pure)
    } else if only_observes(op) {
        Some(Effect::Observes)
    } else {
        Some(Effect::Unknown)
    }
}

const fn is_pure(op: Op) -> bool {
    let is_listed = matches!(
        op,
        Op::Undef
            | Op::AccessChain
            | Op::InBoundsAccessChain
            | Op::ArrayLength
            | Op::CopyLogical
            | Op::Bitcast
            | Op::CompositeConstructReplicateEXT
            | Op::FmaKHR
            | Op::CooperativeMatrixLengthKHR
    );
    is_listed
        || is_within(op, Op::VectorExtractDynamic, Op::Transpose)
        || is_within(op, Op::ConvertFToU, Op::QuantizeToF16)
        || is_within(op, Op::SNegate, Op::SMulExtended)
        || is_within(op, Op::Any, Op::FUnordGreaterThanEqual)
        || is_within(op, Op::ShiftRightLogical, Op::BitCount)
        || is_within(op, Op::SDot, Op::SUDotAccSat)
}

/// Storage image reads are left out: they may be volatile.
const fn only_observes(op: Op) -> bool {
    matches!(op, Op::Phi | Op::SampledImage)
        || is_within(op, Op::Image, Op::ImageQuerySamples)
        || is_within(op, Op::DPdx, Op::FwidthCoarse)
}

/// `RangeInclusive::contains` is not `const`.
const fn is_within(op: Op, first: Op, last: Op) -> bool {
    first.0 <= op.0 && op.0 <= last.0
}

fn effect_of_operands(module: &Module, inst: Inst<'_>) -> Effect {
    if inst.op == Op::ExtInst && module.set_of(inst).is_some_and(|set| set.glsl) {
        return effect_of_glsl(Glsl(inst.instruction_number()));
    }
    if reads_texels(inst.op) && !is_special_texel_access(inst) {
        return Effect::Observes;
    }
    effect_of_opcode(inst.op).unwrap_or(Effect::Unknown)
}

fn effect_of_glsl(instruction: Glsl) -> Effect {
    match instruction {
        // These write through a pointer.
        Glsl::Modf | Glsl::Frexp => Effect::Unknown,
        Glsl::InterpolateAtCentroid | Glsl::InterpolateAtSample | Glsl::InterpolateAtOffset => {
            Effect::Observes
        }
        _ => Effect::Pure,
    }
}

/// The samples, fetches and gathers that count as observing. The image is their first operand.
const fn reads_texels(op: Op) -> bool {
    is_within(op, Op::ImageSampleImplicitLod, Op::ImageDrefGather)
}

/// Whether the image operands make the access volatile, or a part of the memory model.
fn is_special_texel_access(inst: Inst<'_>) -> bool {
    const MAKE_TEXEL_AVAILABLE: u32 = 0x100;
    const MAKE_TEXEL_VISIBLE: u32 = 0x200;
    const NON_PRIVATE_TEXEL: u32 = 0x400;
    const VOLATILE_TEXEL: u32 = 0x800;

    let special = MAKE_TEXEL_AVAILABLE | MAKE_TEXEL_VISIBLE | NON_PRIVATE_TEXEL | VOLATILE_TEXEL;
    inst.image_operands() & special != 0
}

/// Whether a store, or an instruction that observes memory, may access a variable that a decoration
/// makes volatile.
pub fn may_be_volatile(module: &Module, decorations: &Decorations, types: &Types, id: Id) -> bool {
    const LONGEST_PATH: usize = 16;

    let inst = module.get(id);
    let mut source = match inst.op {
        Op::Load | Op::Store => inst.pointer(),
        // The only extended instructions that observe are the interpolations.
        Op::ExtInst => inst.first_argument(),
        op if reads_texels(op) => inst.operand(),
        _ => return false,
    };

    // Only a path that reaches a variable proves that the access is not volatile.
    for _ in 0..LONGEST_PATH {
        let traits = decorations.traits(source) | types.traits(module.pointee_of(source));
        if traits.any(Traits::VOLATILE) {
            return true;
        }
        if module.op(source) == Op::Variable {
            return false;
        }
        if !derives_from_first_operand(module, source) {
            return true;
        }
        source = module.replacement(module.get(source).operand());
    }
    true
}

/// Whether a pointer or an image leads to the same variable as its first operand does.
fn derives_from_first_operand(module: &Module, id: Id) -> bool {
    match module.op(id) {
        Op::Load | Op::SampledImage | Op::Image | Op::CopyObject => {
            let ty = module.type_of(id);
            matches!(module.op(ty), Op::TypeImage | Op::TypeSampledImage)
        }
        op => op.is_access_chain(),
    }
}
