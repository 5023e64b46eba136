//! Exact integer and boolean arithmetic. Floating point is never folded.

use crate::spirv::{Id, Module, Op};

pub fn mask(width: u32) -> u64 {
    u64::MAX >> (64 - width)
}

/// The value of a scalar instruction, given the bits of its operands, unless it is undefined or is no such instruction.
pub fn evaluate(module: &Module, id: Id, bits_of: impl Fn(Id) -> Option<u64>) -> Option<u64> {
    let inst = module.get(id);
    let result_width = module.width(inst.result_type())?;
    let (a, width) = (bits_of(inst.left())?, module.width(module.type_of(inst.left()))?);
    let signed = |bits: u64| (bits << (64 - width)) as i64 >> (64 - width);
    let bits = match inst.op {
        Op::Select => bits_of(if a == 1 { inst.true_value() } else { inst.false_value() })?,
        Op::UConvert | Op::Bitcast | Op::CopyObject => a,
        Op::SConvert => signed(a) as u64,
        Op::SNegate => a.wrapping_neg(),
        Op::Not | Op::LogicalNot => !a,
        Op::BitCount => a.count_ones().into(),
        op => {
            let b = bits_of(inst.right())?;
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

/// The operand that an instruction's value is sure to equal, as `x` in `x + 0`. Its type may differ in signedness.
pub fn identity(module: &Module, id: Id) -> Option<Id> {
    let inst = module.get(id);
    let (a, b) = (inst.left(), inst.right());
    let ones = || module.width(inst.result_type()).map(mask);
    let is = |operand, wanted: Option<u64>| wanted.is_some() && module.bits(operand) == wanted;
    let other_than = |neutral| [(a, b), (b, a)].into_iter().find(|pair| is(pair.1, neutral)).map(|pair| pair.0);
    let absorbing = |value| [a, b].into_iter().find(|&operand| is(operand, value));
    match inst.op {
        Op::CopyObject | Op::Bitcast if module.type_of(a) == inst.result_type() => Some(a),
        Op::Select if inst.true_value() == inst.false_value() => Some(b),
        Op::Select => {
            module.bits(a).map(|condition| if condition == 1 { inst.true_value() } else { inst.false_value() })
        }
        Op::IAdd | Op::BitwiseXor => other_than(Some(0)),
        Op::ISub | Op::ShiftLeftLogical | Op::ShiftRightLogical | Op::ShiftRightArithmetic => {
            is(b, Some(0)).then_some(a)
        }
        Op::UDiv | Op::SDiv => is(b, Some(1)).then_some(a),
        Op::IMul => other_than(Some(1)).or_else(|| absorbing(Some(0))),
        Op::BitwiseAnd | Op::LogicalAnd => other_than(ones()).or_else(|| absorbing(Some(0))),
        Op::BitwiseOr | Op::LogicalOr => other_than(Some(0)).or_else(|| absorbing(ones())),
        Op::Not | Op::LogicalNot | Op::SNegate if module.op(a) == inst.op => Some(module.get(a).operand()),
        _ => None,
    }
}
