//! Exact arithmetic on 32-bit floats.
//!
//! An operation is folded only if every device has to give the very same bits: its operands and its
//! result are normal numbers or zero, and the result needs no rounding.

use crate::spirv::{Capability, Id, Inst, Module, Op};

/// The bits of one lane of an instruction's result, given those of its operands.
pub fn evaluate_lane(
    module: &Module,
    inst: Inst<'_>,
    bits_of: impl Fn(Id) -> Option<u64>,
) -> Option<u64> {
    let float = |id: Id| as_float(module, module.type_of(id), bits_of(id)?);
    let integer = |id: Id| as_integer(module, module.type_of(id), bits_of(id)?);
    let exact = match inst.op {
        Op::ConvertSToF => f64::from(integer(inst.operand())? as i32),
        Op::ConvertUToF => f64::from(integer(inst.operand())?),
        Op::FNegate => -float(inst.operand())?,
        Op::FAdd => exact_sum(module, float(inst.left())?, float(inst.right())?)?,
        Op::FSub => exact_sum(module, float(inst.left())?, -float(inst.right())?)?,
        // A product of two singles fits in a double.
        Op::FMul | Op::VectorTimesScalar => float(inst.left())? * float(inst.right())?,
        op => return compare(op, float(inst.left())?, float(inst.right())?).map(u64::from),
    };

    let result = exact as f32;
    let needs_rounding = f64::from(result) != exact;
    if !is_f32(module, inst.result_type()) || needs_rounding || !is_ordinary(result) {
        return None;
    }
    Some(result.to_bits().into())
}

fn as_float(module: &Module, ty: Id, bits: u64) -> Option<f64> {
    let value = f32::from_bits(bits as u32);
    (is_f32(module, ty) && is_ordinary(value)).then_some(f64::from(value))
}

fn as_integer(module: &Module, ty: Id, bits: u64) -> Option<u32> {
    let width = module.width(module.lane_type(ty))?;
    (width == 32).then_some(bits as u32)
}

fn is_f32(module: &Module, ty: Id) -> bool {
    let lane = module.get(module.lane_type(ty));
    lane.op == Op::TypeFloat && lane.operands() == [32]
}

/// Denormals may be flushed, and a shader may assume that it has no NaN or infinity.
fn is_ordinary(value: f32) -> bool {
    value.is_normal() || value.to_bits() == 0
}

fn exact_sum(module: &Module, a: f64, b: f64) -> Option<f64> {
    let sum = a + b;
    // The sum fits in a double if it can be undone.
    if sum - a != b || sum - b != a {
        return None;
    }
    // Zero would have another sign under rounding toward negative infinity.
    if sum == 0.0 && module.has_capability(Capability::RoundToInfinityINTEL) {
        return None;
    }
    Some(sum)
}

/// Neither operand is a NaN, so the ordered and unordered comparisons agree.
fn compare(op: Op, a: f64, b: f64) -> Option<bool> {
    Some(match op {
        Op::FOrdEqual | Op::FUnordEqual => a == b,
        Op::FOrdNotEqual | Op::FUnordNotEqual => a != b,
        Op::FOrdLessThan | Op::FUnordLessThan => a < b,
        Op::FOrdGreaterThan | Op::FUnordGreaterThan => a > b,
        Op::FOrdLessThanEqual | Op::FUnordLessThanEqual => a <= b,
        Op::FOrdGreaterThanEqual | Op::FUnordGreaterThanEqual => a >= b,
        _ => return None,
    })
}
