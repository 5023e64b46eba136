//! Exact integer and boolean arithmetic.

use crate::spirv::{Id, Module, Op};

/// The lowest `width` bits, for a width from 1 to 64.
pub fn mask(width: u32) -> u64 {
    u64::MAX >> (u64::BITS - width)
}

fn sign_extend(bits: u64, width: u32) -> i64 {
    let unused = u64::BITS - width;
    ((bits << unused) as i64) >> unused
}

/// The value of a scalar instruction, given the bits of its operands. Returns `None` if the value
/// is undefined, or if the instruction is not one of integer or boolean arithmetic.
pub fn evaluate(module: &Module, id: Id, bits_of: impl Fn(Id) -> Option<u64>) -> Option<u64> {
    if !module.is_scalar_type(module.type_of(id)) {
        return None;
    }
    evaluate_lane(module, id, bits_of)
}

/// Like `evaluate`, but also for one lane of a vector instruction, and for an `OpSpecConstantOp`.
pub fn evaluate_lane(module: &Module, id: Id, bits_of: impl Fn(Id) -> Option<u64>) -> Option<u64> {
    let inst = module.get(id);
    let (op, first) = inst.operation();
    let operand = |nth: usize| inst.id(first + nth);
    let result_width = module.width(module.lane_type(inst.result_type()))?;
    let a = bits_of(operand(0))?;
    let width = module.width(module.lane_type(module.type_of(operand(0))))?;

    let bits = match op {
        Op::Select if a == 1 => bits_of(operand(1))?,
        Op::Select => bits_of(operand(2))?,
        Op::UConvert | Op::CopyObject => a,
        Op::Bitcast if width == result_width => a,
        Op::SConvert => sign_extend(a, width) as u64,
        Op::SNegate => a.wrapping_neg(),
        Op::Not | Op::LogicalNot => !a,
        Op::BitCount => a.count_ones().into(),
        _ => evaluate_binary(op, a, bits_of(operand(1))?, width)?,
    };
    Some(bits & mask(result_width))
}

/// `width` is that of `a`. The result may have bits beyond its own width.
fn evaluate_binary(op: Op, a: u64, b: u64, width: u32) -> Option<u64> {
    let signed_a = sign_extend(a, width);
    let signed_b = sign_extend(b, width);
    let most_negative = 1 << (width - 1);
    let quotient_overflows = a == most_negative && signed_b == -1;
    let can_shift = b < width.into();

    Some(match op {
        Op::IAdd => a.wrapping_add(b),
        Op::ISub => a.wrapping_sub(b),
        Op::IMul => a.wrapping_mul(b),
        Op::UDiv => a.checked_div(b)?,
        Op::UMod => a.checked_rem(b)?,
        Op::SDiv if signed_b != 0 && !quotient_overflows => (signed_a / signed_b) as u64,
        // Vulkan leaves these undefined for negative operands.
        Op::SRem | Op::SMod if signed_a >= 0 && signed_b > 0 => a % b,
        Op::ShiftLeftLogical if can_shift => a << b,
        Op::ShiftRightLogical if can_shift => a >> b,
        Op::ShiftRightArithmetic if can_shift => (signed_a >> b) as u64,
        Op::BitwiseAnd | Op::LogicalAnd => a & b,
        Op::BitwiseOr | Op::LogicalOr => a | b,
        Op::BitwiseXor | Op::LogicalNotEqual => a ^ b,
        Op::IEqual | Op::LogicalEqual => (a == b).into(),
        Op::INotEqual => (a != b).into(),
        Op::ULessThan => (a < b).into(),
        Op::ULessThanEqual => (a <= b).into(),
        Op::UGreaterThan => (a > b).into(),
        Op::UGreaterThanEqual => (a >= b).into(),
        Op::SLessThan => (signed_a < signed_b).into(),
        Op::SLessThanEqual => (signed_a <= signed_b).into(),
        Op::SGreaterThan => (signed_a > signed_b).into(),
        Op::SGreaterThanEqual => (signed_a >= signed_b).into(),
        _ => return None,
    })
}
