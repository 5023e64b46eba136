//! Which instructions only compute a value. The grammar is silent on that, so whatever is not listed has effects.

use super::{Decorations, Traits, Types};
use crate::spirv::{Glsl, Id, Inst, Module, Op};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Effect {
    /// The result depends on the operands alone.
    Pure,
    /// Changes nothing, but the result also depends on where it runs: on memory, or on other invocations.
    Observes,
    Unknown,
}

#[inline(always)]
pub fn effect(module: &Module, inst: Inst<'_>) -> Effect {
    match EFFECTS.get(usize::from(inst.op.0)) {
        Some(&Some(effect)) => effect,
        _ if inst.op == Op::Load && !inst.is_special_access() => Effect::Observes,
        _ => effect_of_operands(module, inst),
    }
}

/// The answers of `effect_of_opcode` for the opcodes of ordinary code.
static EFFECTS: [Option<Effect>; 256] = {
    let (mut effects, mut opcode) = ([None; 256], 0);
    while opcode < effects.len() {
        effects[opcode] = effect_of_opcode(Op(opcode as u16));
        opcode += 1;
    }
    effects
};

/// Returns `None` if the operands decide.
const fn effect_of_opcode(op: Op) -> Option<Effect> {
    const fn within(op: Op, first: Op, last: Op) -> bool {
        first.0 <= op.0 && op.0 <= last.0
    }
    Some(match op {
        Op::Load | Op::ExtInst => return None,
        _ if reads_texels(op) => return None,
        Op::Undef
        | Op::AccessChain
        | Op::InBoundsAccessChain
        | Op::ArrayLength
        | Op::CopyLogical
        | Op::Bitcast => Effect::Pure,
        Op::CompositeConstructReplicateEXT | Op::FmaKHR | Op::CooperativeMatrixLengthKHR => {
            Effect::Pure
        }
        _ if within(op, Op::VectorExtractDynamic, Op::Transpose)
            || within(op, Op::ConvertFToU, Op::QuantizeToF16)
            || within(op, Op::SNegate, Op::SMulExtended)
            || within(op, Op::Any, Op::FUnordGreaterThanEqual)
            || within(op, Op::ShiftRightLogical, Op::BitCount)
            || within(op, Op::SDot, Op::SUDotAccSat) =>
        {
            Effect::Pure
        }
        Op::Phi | Op::SampledImage => Effect::Observes,
        // Storage image reads are left out: they may be volatile.
        _ if within(op, Op::Image, Op::ImageQuerySamples)
            || within(op, Op::DPdx, Op::FwidthCoarse) =>
        {
            Effect::Observes
        }
        _ => Effect::Unknown,
    })
}

fn effect_of_operands(module: &Module, inst: Inst<'_>) -> Effect {
    match inst.op {
        Op::ExtInst if module.set_of(inst).is_some_and(|set| set.glsl) => {
            match Glsl(inst.instruction_number()) {
                // These write through a pointer.
                Glsl::Modf | Glsl::Frexp => Effect::Unknown,
                Glsl::InterpolateAtCentroid
                | Glsl::InterpolateAtSample
                | Glsl::InterpolateAtOffset => Effect::Observes,
                _ => Effect::Pure,
            }
        }
        op if reads_texels(op) && !is_special_texel_access(inst) => Effect::Observes,
        op => effect_of_opcode(op).unwrap_or(Effect::Unknown),
    }
}

/// The samples, fetches and gathers that count as observing. The image is their first operand.
const fn reads_texels(op: Op) -> bool {
    Op::ImageSampleImplicitLod.0 <= op.0 && op.0 <= Op::ImageDrefGather.0
}

/// Whether the image operands make the access volatile, or a part of the memory model.
fn is_special_texel_access(inst: Inst<'_>) -> bool {
    const AVAILABLE_VISIBLE_NON_PRIVATE_OR_VOLATILE: u32 = 0x100 | 0x200 | 0x400 | 0x800;
    inst.image_operands() & AVAILABLE_VISIBLE_NON_PRIVATE_OR_VOLATILE != 0
}

/// Whether a store, or an instruction that observes memory, may access a variable that a decoration makes volatile.
pub fn may_be_volatile(module: &Module, decorations: &Decorations, types: &Types, id: Id) -> bool {
    const LONGEST_PATH: usize = 16;
    let inst = module.get(id);
    let source = match inst.op {
        Op::Load | Op::Store => inst.pointer(),
        // The only extended instructions that observe are the interpolations.
        Op::ExtInst => inst.first_argument(),
        op if reads_texels(op) => inst.operand(),
        _ => return false,
    };
    let derived_from = |&id: &Id| {
        let is_image = matches!(
            module.op(module.type_of(id)),
            Op::TypeImage | Op::TypeSampledImage
        );
        let passes_on = matches!(
            module.op(id),
            Op::Load | Op::SampledImage | Op::Image | Op::CopyObject
        );
        (module.op(id).is_access_chain() || (is_image && passes_on))
            .then(|| module.replacement(module.get(id).operand()))
    };
    let path = std::iter::successors(Some(source), derived_from).take(LONGEST_PATH);
    let traits = |id| decorations.traits(id) | types.traits(module.pointee_of(id));
    !path
        .take_while(|&id| !traits(id).any(Traits::VOLATILE))
        .any(|id| module.op(id) == Op::Variable)
}
