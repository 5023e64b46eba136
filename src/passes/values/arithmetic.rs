//! Exact integer and boolean arithmetic.

use crate::spirv::{Id, Module, Op};

pub fn mask(width: u32) -> u64 {
    u64::MAX >> (64 - width)
}

/// The value of a scalar instruction, given the bits of its operands, unless it is undefined or is no such instruction.
pub fn evaluate(module: &Module, id: Id, bits_of: impl Fn(Id) -> Option<u64>) -> Option<u64> {
    module
        .is_scalar_type(module.type_of(id))
        .then(|| evaluate_with(module, id, bits_of))?
}

/// Like `evaluate`, but also for one lane of a vector instruction, and for an `OpSpecConstantOp`.
pub fn evaluate_with(module: &Module, id: Id, bits_of: impl Fn(Id) -> Option<u64>) -> Option<u64> {
    let inst = module.get(id);
    let (op, first) = inst.operation();
    let [left, right, third] = [0, 1, 2].map(|nth| inst.id(first + nth));
    let result_width = module.width(module.lane_type(inst.result_type()))?;
    let (a, width) = (
        bits_of(left)?,
        module.width(module.lane_type(module.type_of(left)))?,
    );
    let signed = |bits: u64| (bits << (64 - width)) as i64 >> (64 - width);
    let bits = match op {
        Op::Select => bits_of(if a == 1 { right } else { third })?,
        Op::UConvert | Op::CopyObject => a,
        Op::Bitcast if width == result_width => a,
        Op::SConvert => signed(a) as u64,
        Op::SNegate => a.wrapping_neg(),
        Op::Not | Op::LogicalNot => !a,
        Op::BitCount => a.count_ones().into(),
        op => {
            let b = bits_of(right)?;
            let (x, y) = (signed(a), signed(b));
            let can_divide = y != 0 && !(y == -1 && a == 1 << (width - 1));
            match op {
                Op::IAdd => a.wrapping_add(b),
                Op::ISub => a.wrapping_sub(b),
                Op::IMul => a.wrapping_mul(b),
                Op::UDiv => a.checked_div(b)?,
                Op::UMod => a.checked_rem(b)?,
                Op::SDiv if can_divide => (x / y) as u64,
                // Vulkan leaves these undefined for negative operands.
                Op::SRem | Op::SMod if x >= 0 && y > 0 => a % b,
                Op::ShiftLeftLogical if b < width.into() => a << b,
                Op::ShiftRightLogical if b < width.into() => a >> b,
                Op::ShiftRightArithmetic if b < width.into() => (x >> b) as u64,
                Op::BitwiseAnd | Op::LogicalAnd => a & b,
                Op::BitwiseOr | Op::LogicalOr => a | b,
                Op::BitwiseXor | Op::LogicalNotEqual => a ^ b,
                Op::IEqual | Op::LogicalEqual => (a == b).into(),
                Op::INotEqual => (a != b).into(),
                Op::ULessThan => (a < b).into(),
                Op::ULessThanEqual => (a <= b).into(),
                Op::UGreaterThan => (a > b).into(),
                Op::UGreaterThanEqual => (a >= b).into(),
                Op::SLessThan => (x < y).into(),
                Op::SLessThanEqual => (x <= y).into(),
                Op::SGreaterThan => (x > y).into(),
                Op::SGreaterThanEqual => (x >= y).into(),
                _ => return None,
            }
        }
    };
    Some(bits & mask(result_width))
}
