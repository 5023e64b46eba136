//! Folds instructions whose operands are constants, lane by lane.
//!
//! A float operation is folded only if every device has to give the very same bits: its operands and its result are
//! normal numbers or zero, and the result needs no rounding.

use super::arithmetic::evaluate_with;
use crate::editor::Editor;
use crate::spirv::{Capability, Id, Inst, Module, Op};

/// How many lanes a vector type has, and 1 for any other. A long vector gives `None`: its null constant takes three
/// words, and a folded one would take a word for each lane.
pub fn lane_count(module: &Module, ty: Id) -> Option<usize> {
    const MAX_LANES: u32 = 16;
    let count = if module.op(ty) == Op::TypeVector {
        module.get(ty).component_count()
    } else {
        1
    };
    (count <= MAX_LANES).then_some(count as usize)
}

/// A lane of a constant vector, or a scalar constant for any lane.
fn lane_bits(module: &Module, value: Id, lane: usize) -> Option<u64> {
    let inst = module.get(value);
    match inst.op {
        Op::ConstantComposite => (module.op(inst.id(lane)) != Op::ConstantComposite)
            .then(|| lane_bits(module, inst.id(lane), 0))?,
        Op::ConstantNull => Some(0),
        _ => module
            .bits(value)
            .or((inst.op == Op::Constant).then(|| inst.value())),
    }
}

/// The bits of an integer or boolean constant, or those that all the lanes of a constant vector share.
pub fn splat_bits(module: &Module, value: Id) -> Option<u64> {
    let inst = module.get(value);
    match inst.op {
        Op::ConstantComposite if module.op(inst.result_type()) == Op::TypeVector => {
            let first = module.bits(inst.operand());
            first.filter(|_| inst.ids_from(1).all(|lane| module.bits(lane) == first))
        }
        Op::ConstantNull => module
            .width(module.lane_type(inst.result_type()))
            .map(|_| 0),
        _ => module.bits(value),
    }
}

/// The lanes of the result of an instruction or of an `OpSpecConstantOp`, if they are known.
pub fn evaluate_lanes(module: &Module, id: Id) -> Option<Vec<u64>> {
    let (inst, ty) = (module.get(id), module.type_of(id));
    if !module.is_fixed_constant(inst.id(inst.operation().1))
        || !module.is_scalar_type(module.lane_type(ty))
    {
        return None;
    }
    let first_type = module.type_of(inst.id(inst.operation().1));
    let (count, first_count) = (lane_count(module, ty)?, lane_count(module, first_type)?);
    let first_lanes = || {
        (0..first_count)
            .map(|lane| lane_bits(module, inst.operand(), lane))
            .collect::<Option<Vec<u64>>>()
    };
    match inst.op {
        Op::Any => return Some(vec![first_lanes()?.contains(&1).into()]),
        Op::All => return Some(vec![(!first_lanes()?.contains(&0)).into()]),
        _ if first_count != count || !module.is_scalar_type(module.lane_type(first_type)) => {
            return None;
        }
        _ => {}
    }
    let lane = |lane| {
        let bits_of = |value| lane_bits(module, value, lane);
        evaluate_with(module, id, bits_of).or_else(|| evaluate_float(module, inst, bits_of))
    };
    (0..count).map(lane).collect()
}

/// Declares the scalar or vector that has these lanes.
pub fn declare_lanes(editor: &mut Editor<'_>, ty: Id, lanes: &[u64]) -> Id {
    let lane_type = editor.lane_type(ty);
    let scalars: Vec<Id> = lanes
        .iter()
        .map(|&bits| editor.scalar(lane_type, bits))
        .collect();
    match scalars[..] {
        [only] if lane_type == ty => only,
        _ => editor.declaration(
            Op::ConstantComposite,
            ty,
            &Vec::from_iter(scalars.into_iter().map(Id::word)),
        ),
    }
}

fn is_f32(module: &Module, ty: Id) -> bool {
    let lane = module.get(module.lane_type(ty));
    lane.op == Op::TypeFloat && lane.operands() == [32]
}

/// Denormals may be flushed, and a shader may assume that it has no NaN or infinity.
fn is_ordinary(value: f32) -> bool {
    value.is_normal() || value.to_bits() == 0
}

fn evaluate_float(
    module: &Module,
    inst: Inst<'_>,
    bits_of: impl Fn(Id) -> Option<u64>,
) -> Option<u64> {
    let float = |id: Id| {
        let value =
            f32::from_bits(bits_of(id).filter(|_| is_f32(module, module.type_of(id)))? as u32);
        is_ordinary(value).then_some(f64::from(value))
    };
    let int = |id: Id| {
        bits_of(id).filter(|_| module.width(module.lane_type(module.type_of(id))) == Some(32))
    };
    let exact = match inst.op {
        Op::ConvertSToF => f64::from(int(inst.operand())? as i32),
        Op::ConvertUToF => f64::from(int(inst.operand())? as u32),
        Op::FNegate => -float(inst.operand())?,
        op => {
            let (a, b) = (float(inst.left())?, float(inst.right())?);
            // A product of two singles fits in a double. A sum does if it can be undone.
            // Zero would have another sign under rounding toward negative infinity.
            let has_one_sign =
                |sum: f64| sum != 0.0 || !module.has_capability(Capability::RoundToInfinityINTEL);
            let sum = |b: f64| {
                Some(a + b).filter(|&sum| sum - a == b && sum - b == a && has_one_sign(sum))
            };
            match op {
                Op::FAdd => sum(b)?,
                Op::FSub => sum(-b)?,
                Op::FMul | Op::VectorTimesScalar => a * b,
                Op::FOrdEqual | Op::FUnordEqual => return Some((a == b).into()),
                Op::FOrdNotEqual | Op::FUnordNotEqual => return Some((a != b).into()),
                Op::FOrdLessThan | Op::FUnordLessThan => return Some((a < b).into()),
                Op::FOrdGreaterThan | Op::FUnordGreaterThan => return Some((a > b).into()),
                Op::FOrdLessThanEqual | Op::FUnordLessThanEqual => return Some((a <= b).into()),
                Op::FOrdGreaterThanEqual | Op::FUnordGreaterThanEqual => {
                    return Some((a >= b).into());
                }
                _ => return None,
            }
        }
    };
    let result = exact as f32;
    (is_f32(module, inst.result_type()) && f64::from(result) == exact && is_ordinary(result))
        .then(|| result.to_bits().into())
}
