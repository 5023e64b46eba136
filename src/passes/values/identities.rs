//! Identities of integer and boolean arithmetic, on scalars and vectors. None holds for floats.
//!
//! They look through an operand only if it may be replaced, since that loses its decorations.

use super::arithmetic::mask;
use super::constants::splat_bits;
use crate::analyses::Decorations;
use crate::editor::Editor;
use crate::spirv::{Id, Inst, Module, Op};

pub enum Simpler {
    /// The value's type may differ from the instruction's in signedness, and then it is of no use.
    Value(Id),
    /// These bits in every lane.
    Splat(u64),
    /// The logical negation of this value.
    Not(Id),
    /// The opposite of the comparison that the instruction negates.
    Comparison { op: Op, left: Id, right: Id },
    Select {
        condition: Id,
        on_true: Id,
        on_false: Id,
    },
}

/// Something simpler that has the same value as an instruction.
#[inline]
pub fn simplify(module: &Module, decorations: &Decorations, id: Id) -> Option<Simpler> {
    let inst = module.get(id);
    let operand = inst.operand();
    if inst.left() == inst.right()
        && let Some(simpler) = simplify_equal_operands(inst.op, operand)
    {
        return Some(simpler);
    }

    match inst.op {
        Op::CopyObject | Op::Bitcast if module.type_of(operand) == inst.result_type() => {
            Some(Simpler::Value(operand))
        }
        Op::Bitcast => simplify_bitcast(module, decorations, inst),
        Op::Select => simplify_select(module, decorations, inst),
        Op::IEqual | Op::INotEqual => simplify_zero_test(module, decorations, inst),
        Op::Not | Op::LogicalNot | Op::SNegate if module.op(operand) == inst.op => {
            Some(Simpler::Value(module.get(operand).operand()))
        }
        Op::LogicalNot => simplify_negation(module, decorations, id),
        _ => simplify_constant_operand(module, inst),
    }
}

/// The value of which `condition` is the negation, as in `!x` and `x == false`.
pub fn negated_operand(editor: &Editor<'_>, condition: Id) -> Option<Id> {
    if !editor.decorations().allow_replacing(condition) {
        return None;
    }
    if editor.op(condition) == Op::LogicalNot {
        return Some(editor.get(condition).operand());
    }
    match simplify(editor, editor.decorations(), condition) {
        Some(Simpler::Not(operand)) => Some(operand),
        _ => None,
    }
}

/// `x - x`, `x <= x`, `x & x` and their like.
fn simplify_equal_operands(op: Op, operand: Id) -> Option<Simpler> {
    match op {
        Op::ISub
        | Op::BitwiseXor
        | Op::LogicalNotEqual
        | Op::INotEqual
        | Op::ULessThan
        | Op::SLessThan
        | Op::UGreaterThan
        | Op::SGreaterThan => Some(Simpler::Splat(0)),
        Op::IEqual
        | Op::ULessThanEqual
        | Op::SLessThanEqual
        | Op::UGreaterThanEqual
        | Op::SGreaterThanEqual => Some(Simpler::Splat(1)),
        Op::BitwiseAnd | Op::BitwiseOr | Op::LogicalAnd | Op::LogicalOr => {
            Some(Simpler::Value(operand))
        }
        _ => None,
    }
}

/// `x + 0`, `x * 0`, `x == false` and their like.
#[inline]
fn simplify_constant_operand(module: &Module, inst: Inst<'_>) -> Option<Simpler> {
    let right_is = |bits: u64| splat_bits(module, inst.right()) == Some(bits);
    let all_ones = || module.width(module.lane_type(inst.result_type())).map(mask);
    let neutral = |bits: u64| operand_beside(module, inst, bits).map(Simpler::Value);
    let absorbing = |bits: u64| operand_beside(module, inst, bits).map(|_| Simpler::Splat(bits));
    let negating = |bits: u64| operand_beside(module, inst, bits).map(Simpler::Not);
    match inst.op {
        Op::ISub | Op::ShiftLeftLogical | Op::ShiftRightLogical | Op::ShiftRightArithmetic
            if right_is(0) =>
        {
            Some(Simpler::Value(inst.left()))
        }
        Op::UDiv | Op::SDiv if right_is(1) => Some(Simpler::Value(inst.left())),
        Op::UMod if right_is(1) => Some(Simpler::Splat(0)),
        Op::IAdd | Op::BitwiseXor => neutral(0),
        Op::IMul => neutral(1).or_else(|| absorbing(0)),
        Op::BitwiseAnd | Op::LogicalAnd => all_ones().and_then(neutral).or_else(|| absorbing(0)),
        Op::BitwiseOr | Op::LogicalOr => neutral(0).or_else(|| all_ones().and_then(absorbing)),
        Op::LogicalEqual => neutral(1).or_else(|| negating(0)),
        Op::LogicalNotEqual => neutral(0).or_else(|| negating(1)),
        _ => None,
    }
}

/// If one operand of a commutative instruction has `bits` in every lane: the other operand.
fn operand_beside(module: &Module, inst: Inst<'_>, bits: u64) -> Option<Id> {
    if splat_bits(module, inst.right()) == Some(bits) {
        Some(inst.left())
    } else if splat_bits(module, inst.left()) == Some(bits) {
        Some(inst.right())
    } else {
        None
    }
}

/// A bitcast to integers and back.
fn simplify_bitcast(
    module: &Module,
    decorations: &Decorations,
    outer: Inst<'_>,
) -> Option<Simpler> {
    let inner = module.get(outer.operand());
    if inner.op != Op::Bitcast || !decorations.allow_replacing(outer.operand()) {
        return None;
    }
    let goes_through_integers = module.op(module.lane_type(inner.result_type())) == Op::TypeInt;
    let comes_back = module.type_of(inner.operand()) == outer.result_type();
    (goes_through_integers && comes_back).then_some(Simpler::Value(inner.operand()))
}

fn simplify_select(
    module: &Module,
    decorations: &Decorations,
    select: Inst<'_>,
) -> Option<Simpler> {
    let condition = select.condition();
    let on_true = select.true_value();
    let on_false = select.false_value();
    if on_true == on_false {
        return Some(Simpler::Value(on_true));
    }
    if let Some(bit) = splat_bits(module, condition) {
        return Some(Simpler::Value(if bit == 1 { on_true } else { on_false }));
    }
    if module.op(condition) == Op::LogicalNot && decorations.allow_replacing(condition) {
        return Some(Simpler::Select {
            condition: module.get(condition).operand(),
            on_true: on_false,
            on_false: on_true,
        });
    }

    if module.type_of(condition) != select.result_type() {
        return None;
    }
    // `c ? x : false` stays a select: `c && x` would be undefined wherever `x` is.
    match (splat_bits(module, on_true)?, splat_bits(module, on_false)?) {
        (1, 0) => Some(Simpler::Value(condition)),
        (0, 1) => Some(Simpler::Not(condition)),
        _ => None,
    }
}

/// `(c ? 1 : 0) != 0` and its like, which is how compilers turn a boolean into an integer and back.
fn simplify_zero_test(
    module: &Module,
    decorations: &Decorations,
    test: Inst<'_>,
) -> Option<Simpler> {
    let tested = operand_beside(module, test, 0)?;
    let select = module.get(tested);
    if select.op != Op::Select || !decorations.allow_replacing(tested) {
        return None;
    }
    let condition = select.condition();
    if module.type_of(condition) != test.result_type() {
        return None;
    }

    let passes = |bits: u64| match test.op {
        Op::IEqual => bits == 0,
        _ => bits != 0,
    };
    let passes_if_true = passes(splat_bits(module, select.true_value())?);
    let passes_if_false = passes(splat_bits(module, select.false_value())?);
    match (passes_if_true, passes_if_false) {
        (true, false) => Some(Simpler::Value(condition)),
        (false, true) => Some(Simpler::Not(condition)),
        _ => None,
    }
}

/// `!(a < b)` and its like.
fn simplify_negation(module: &Module, decorations: &Decorations, negation: Id) -> Option<Simpler> {
    let operand = module.get(negation).operand();
    if decorations.is_more_precise(operand, negation) || !decorations.allow_replacing(operand) {
        return None;
    }
    let comparison = module.get(operand);
    Some(Simpler::Comparison {
        op: opposite(comparison.op)?,
        left: comparison.left(),
        right: comparison.right(),
    })
}

/// The integer comparison that holds whenever this one does not.
fn opposite(op: Op) -> Option<Op> {
    Some(match op {
        Op::IEqual => Op::INotEqual,
        Op::INotEqual => Op::IEqual,
        Op::ULessThan => Op::UGreaterThanEqual,
        Op::UGreaterThanEqual => Op::ULessThan,
        Op::SLessThan => Op::SGreaterThanEqual,
        Op::SGreaterThanEqual => Op::SLessThan,
        Op::UGreaterThan => Op::ULessThanEqual,
        Op::ULessThanEqual => Op::UGreaterThan,
        Op::SGreaterThan => Op::SLessThanEqual,
        Op::SLessThanEqual => Op::SGreaterThan,
        _ => return None,
    })
}
