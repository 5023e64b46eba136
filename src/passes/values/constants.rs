//! Folds instructions whose operands are constants, lane by lane.

use super::{arithmetic, floats};
use crate::editor::Editor;
use crate::spirv::{Id, Module, Op};

/// Longer vectors are not folded: the null constant of one takes three words, and a folded one
/// would take a word for each lane.
const MAX_LANES: u32 = 16;

/// How many lanes a vector type has, and 1 for any other type. Returns `None` beyond `MAX_LANES`.
pub fn lane_count(module: &Module, ty: Id) -> Option<usize> {
    let count = match module.op(ty) {
        Op::TypeVector => module.get(ty).component_count(),
        _ => 1,
    };
    (count <= MAX_LANES).then_some(count as usize)
}

/// A lane of a constant vector, or a scalar constant for any lane.
fn lane_bits(module: &Module, value: Id, lane: usize) -> Option<u64> {
    let scalar = match module.op(value) {
        Op::ConstantComposite => module.get(value).id(lane),
        _ => value,
    };
    match module.op(scalar) {
        Op::ConstantNull => Some(0),
        // `Module::bits` knows only integers and booleans, and a float's bits are its literal.
        Op::Constant => Some(module.bits(scalar).unwrap_or(module.get(scalar).value())),
        _ => module.bits(scalar),
    }
}

/// The bits of an integer or boolean constant, or those that all the lanes of a constant vector
/// share.
pub fn splat_bits(module: &Module, value: Id) -> Option<u64> {
    let inst = module.get(value);
    match inst.op {
        Op::ConstantComposite if module.op(inst.result_type()) == Op::TypeVector => {
            let bits = module.bits(inst.operand())?;
            let is_splat = inst.ids_from(1).all(|lane| module.bits(lane) == Some(bits));
            is_splat.then_some(bits)
        }
        Op::ConstantNull => {
            let lane_type = module.lane_type(inst.result_type());
            let is_integer_or_boolean = module.width(lane_type).is_some();
            is_integer_or_boolean.then_some(0)
        }
        _ => module.bits(value),
    }
}

/// The lanes of the result of an instruction or of an `OpSpecConstantOp`, if they are known.
pub fn evaluate_lanes(module: &Module, id: Id) -> Option<Vec<u64>> {
    let has_scalar_lanes = |ty: Id| module.is_scalar_type(module.lane_type(ty));
    let inst = module.get(id);
    let (_, first) = inst.operation();
    let operand = inst.id(first);
    if !module.is_fixed_constant(operand) || !has_scalar_lanes(inst.result_type()) {
        return None;
    }
    let operand_type = module.type_of(operand);
    let count = lane_count(module, inst.result_type())?;
    let operand_count = lane_count(module, operand_type)?;

    if matches!(inst.op, Op::Any | Op::All) {
        let lanes: Vec<u64> = (0..operand_count)
            .map(|lane| lane_bits(module, operand, lane))
            .collect::<Option<_>>()?;
        let holds = match inst.op {
            Op::Any => lanes.contains(&1),
            _ => !lanes.contains(&0),
        };
        return Some(vec![holds.into()]);
    }

    if operand_count != count || !has_scalar_lanes(operand_type) {
        return None;
    }
    let evaluate = |lane: usize| {
        let bits_of = |value: Id| lane_bits(module, value, lane);
        arithmetic::evaluate_lane(module, id, bits_of)
            .or_else(|| floats::evaluate_lane(module, inst, bits_of))
    };
    (0..count).map(evaluate).collect()
}

/// Declares the scalar or vector that has these lanes.
pub fn declare_lanes(editor: &mut Editor<'_>, ty: Id, lanes: &[u64]) -> Id {
    let lane_type = editor.lane_type(ty);
    if let &[bits] = lanes
        && lane_type == ty
    {
        return editor.scalar(ty, bits);
    }
    let members: Vec<u32> = lanes
        .iter()
        .map(|&bits| editor.scalar(lane_type, bits).word())
        .collect();
    editor.declaration(Op::ConstantComposite, ty, &members)
}
