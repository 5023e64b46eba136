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
    let within = |first: Op, last: Op| (first..=last).contains(&inst.op);
    match inst.op {
        Op::Load if inst.is_special_access() => Effect::Unknown,
        Op::Load | Op::Phi => Effect::Observes,
        Op::ExtInst if module.set_of(inst).is_some_and(|set| set.glsl) => match Glsl(inst.instruction_number()) {
            // These write through a pointer.
            Glsl::Modf | Glsl::Frexp => Effect::Unknown,
            Glsl::InterpolateAtCentroid | Glsl::InterpolateAtSample | Glsl::InterpolateAtOffset => Effect::Observes,
            _ => Effect::Pure,
        },
        Op::Undef | Op::AccessChain | Op::InBoundsAccessChain | Op::ArrayLength | Op::CopyLogical | Op::Bitcast => {
            Effect::Pure
        }
        Op::CompositeConstructReplicateEXT | Op::FmaKHR | Op::CooperativeMatrixLengthKHR => Effect::Pure,
        _ if within(Op::VectorExtractDynamic, Op::Transpose)
            || within(Op::ConvertFToU, Op::QuantizeToF16)
            || within(Op::SNegate, Op::SMulExtended)
            || within(Op::Any, Op::FUnordGreaterThanEqual)
            || within(Op::ShiftRightLogical, Op::BitCount)
            || within(Op::SDot, Op::SUDotAccSat) =>
        {
            Effect::Pure
        }
        _ if reads_texels(inst.op) && is_special_texel_access(inst) => Effect::Unknown,
        // Storage image reads are left out: they may be volatile.
        _ if within(Op::SampledImage, Op::ImageDrefGather)
            || within(Op::Image, Op::ImageQuerySamples)
            || within(Op::DPdx, Op::FwidthCoarse) =>
        {
            Effect::Observes
        }
        _ => Effect::Unknown,
    }
}

/// The samples, fetches and gathers that count as observing. The image is their first operand.
fn reads_texels(op: Op) -> bool {
    (Op::ImageSampleImplicitLod..=Op::ImageDrefGather).contains(&op)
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
        let is_image = matches!(module.op(module.type_of(id)), Op::TypeImage | Op::TypeSampledImage);
        let passes_on = matches!(module.op(id), Op::Load | Op::SampledImage | Op::Image | Op::CopyObject);
        (module.op(id).is_access_chain() || (is_image && passes_on))
            .then(|| module.replacement(module.get(id).operand()))
    };
    let path = std::iter::successors(Some(source), derived_from).take(LONGEST_PATH);
    let traits = |id| decorations.traits(id) | types.traits(module.pointee_of(id));
    !path.take_while(|&id| !traits(id).any(Traits::VOLATILE)).any(|id| module.op(id) == Op::Variable)
}
