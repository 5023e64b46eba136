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
