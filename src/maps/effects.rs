//! Which instructions only compute a value. The grammar is silent on that, so whatever is not listed has effects.

use crate::spirv::{Glsl, Inst, Module, Op};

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
        Op::ExtInst if module.set_of(inst).is_some_and(|set| set.glsl) => match Glsl(inst.literal(1)) {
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
pub fn reads_texels(op: Op) -> bool {
    (Op::ImageSampleImplicitLod..=Op::ImageDrefGather).contains(&op)
}

/// Whether the image operands make the access volatile, or a part of the memory model.
fn is_special_texel_access(inst: Inst<'_>) -> bool {
    const AVAILABLE_VISIBLE_NON_PRIVATE_OR_VOLATILE: u32 = 0x100 | 0x200 | 0x400 | 0x800;
    // The mask is the only literal.
    let mask = (2..=3).find(|&operand| !inst.id(operand).is_some()).map_or(0, |operand| inst.literal(operand));
    mask & AVAILABLE_VISIBLE_NON_PRIVATE_OR_VOLATILE != 0
}
