//! Identities of integer and boolean arithmetic, on scalars and vectors. None holds for floats.

use super::arithmetic::mask;
use super::constants::splat_bits;
use crate::analyses::Decorations;
use crate::spirv::{Id, Module, Op};

pub enum Simpler {
    /// Its type may differ from the instruction's in signedness, and then it is of no use.
    Value(Id),
    /// These bits in every lane.
    Splat(u64),
    Unary(Op, Id),
    Binary(Op, Id, Id),
    Select(Id, Id, Id),
}

/// Something simpler that has the same value as an instruction.
pub fn simplify(module: &Module, decorations: &Decorations, id: Id) -> Option<Simpler> {
    use Simpler::{Binary, Splat, Unary, Value};
    let inst = module.get(id);
    let (a, b, ty) = (inst.left(), inst.right(), inst.result_type());
    let ones = || module.width(module.lane_type(ty)).map(mask);
    let is =
        |operand, wanted: Option<u64>| wanted.is_some() && splat_bits(module, operand) == wanted;
    let other_than = |constant| {
        [(a, b), (b, a)]
            .into_iter()
            .find(|pair| is(pair.1, constant))
            .map(|pair| pair.0)
    };
    let absorbed_by = |constant| other_than(constant).and(constant).map(Splat);
    // Looking through an instruction would lose what its decorations say.
    let inner = |value: Id| Some(module.get(value)).filter(|_| decorations.allow_replacing(value));
    match inst.op {
        Op::CopyObject | Op::Bitcast if module.type_of(a) == ty => Some(Value(a)),
        Op::Bitcast => {
            let source = inner(a).filter(|inner| inner.op == Op::Bitcast)?.operand();
            let is_integer =
                |value| module.op(module.lane_type(module.type_of(value))) == Op::TypeInt;
            (is_integer(a) && module.type_of(source) == ty).then_some(Value(source))
        }
        Op::Select => simplify_select(module, decorations, id),
        Op::ISub | Op::BitwiseXor | Op::LogicalNotEqual | Op::INotEqual if a == b => Some(Splat(0)),
        Op::ULessThan | Op::SLessThan | Op::UGreaterThan | Op::SGreaterThan if a == b => {
            Some(Splat(0))
        }
        Op::IEqual
        | Op::ULessThanEqual
        | Op::SLessThanEqual
        | Op::UGreaterThanEqual
        | Op::SGreaterThanEqual
            if a == b =>
        {
            Some(Splat(1))
        }
        Op::BitwiseAnd | Op::BitwiseOr | Op::LogicalAnd | Op::LogicalOr if a == b => Some(Value(a)),
        Op::IAdd | Op::BitwiseXor => other_than(Some(0)).map(Value),
        Op::ISub | Op::ShiftLeftLogical | Op::ShiftRightLogical | Op::ShiftRightArithmetic => {
            is(b, Some(0)).then_some(Value(a))
        }
        Op::UDiv | Op::SDiv => is(b, Some(1)).then_some(Value(a)),
        Op::UMod => is(b, Some(1)).then_some(Splat(0)),
        Op::IMul => other_than(Some(1))
            .map(Value)
            .or_else(|| absorbed_by(Some(0))),
        Op::BitwiseAnd | Op::LogicalAnd => other_than(ones())
            .map(Value)
            .or_else(|| absorbed_by(Some(0))),
        Op::BitwiseOr | Op::LogicalOr => other_than(Some(0))
            .map(Value)
            .or_else(|| absorbed_by(ones())),
        Op::LogicalEqual | Op::LogicalNotEqual => {
            let neutral = u64::from(inst.op == Op::LogicalEqual);
            other_than(Some(neutral))
                .map(Value)
                .or_else(|| other_than(Some(1 - neutral)).map(|other| Unary(Op::LogicalNot, other)))
        }
        // This is how compilers turn a boolean into an integer and back.
        Op::IEqual | Op::INotEqual => {
            let select = inner(other_than(Some(0))?).filter(|inner| inner.op == Op::Select)?;
            let [on_true, on_false] =
                [select.true_value(), select.false_value()].map(|value| splat_bits(module, value));
            let (condition, is_nonzero_if_true) = (select.condition(), on_true? != 0);
            let fits = is_nonzero_if_true == (on_false? == 0) && module.type_of(condition) == ty;
            fits.then(|| {
                if is_nonzero_if_true == (inst.op == Op::INotEqual) {
                    Value(condition)
                } else {
                    Unary(Op::LogicalNot, condition)
                }
            })
        }
        Op::Not | Op::LogicalNot | Op::SNegate if module.op(a) == inst.op => {
            Some(Value(module.get(a).operand()))
        }
        Op::LogicalNot if decorations.is_more_precise(a, id) => None,
        Op::LogicalNot => {
            inner(a).and_then(|test| Some(Binary(negated(test.op)?, test.left(), test.right())))
        }
        _ => None,
    }
}

fn simplify_select(module: &Module, decorations: &Decorations, id: Id) -> Option<Simpler> {
    let inst = module.get(id);
    let (condition, on_true, on_false) = (inst.condition(), inst.true_value(), inst.false_value());
    if on_true == on_false {
        return Some(Simpler::Value(on_true));
    } else if let Some(bit) = splat_bits(module, condition) {
        return Some(Simpler::Value(if bit == 1 { on_true } else { on_false }));
    } else if module.op(condition) == Op::LogicalNot && decorations.allow_replacing(condition) {
        return Some(Simpler::Select(
            module.get(condition).operand(),
            on_false,
            on_true,
        ));
    }
    // `c ? x : false` stays a select: `c && x` would be undefined wherever `x` is.
    match (
        module.type_of(condition) == inst.result_type(),
        splat_bits(module, on_true)?,
        splat_bits(module, on_false)?,
    ) {
        (true, 1, 0) => Some(Simpler::Value(condition)),
        (true, 0, 1) => Some(Simpler::Unary(Op::LogicalNot, condition)),
        _ => None,
    }
}

/// The integer comparison that holds whenever this one does not.
fn negated(op: Op) -> Option<Op> {
    const OPPOSITES: [(Op, Op); 5] = [
        (Op::IEqual, Op::INotEqual),
        (Op::ULessThan, Op::UGreaterThanEqual),
        (Op::SLessThan, Op::SGreaterThanEqual),
        (Op::UGreaterThan, Op::ULessThanEqual),
        (Op::SGreaterThan, Op::SLessThanEqual),
    ];
    OPPOSITES
        .into_iter()
        .flat_map(|(one, other)| [(one, other), (other, one)])
        .find(|pair| pair.0 == op)
        .map(|pair| pair.1)
}
