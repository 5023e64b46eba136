//! Folds an `OpSpecConstantOp` whose operands are frozen. It keeps its place, since types may come to depend on it.

use crate::editor::Editor;
use crate::passes::values::constants::evaluate_lanes;
use crate::spirv::{Id, Op};

/// Turns a declaration into the ordinary scalar constant with these bits.
pub fn make_scalar(editor: &mut Editor<'_>, id: Id, bits: u64) {
    let ty = editor.type_of(id);
    let (op, words) = editor.scalar_words(ty, bits);
    editor.rewrite(id, op, ty, &words);
}

/// Returns `None` if the operation stays.
pub fn fold_operation(editor: &mut Editor<'_>, id: Id) -> Option<()> {
    let (inst, ty) = (editor.get(id), editor.type_of(id));
    let (op, first) = inst.operation();
    let operands: Vec<Id> = inst.ids_from(first).collect();
    let literals = inst.operands().get(first + operands.len()..)?.to_vec();
    match (op, &operands[..]) {
        (Op::Select, &[condition, on_true, on_false]) if editor.bits(condition).is_some() => {
            copy_constant(editor, id, if editor.bits(condition)? == 1 { on_true } else { on_false })
        }
        (Op::CompositeExtract, &[composite]) => {
            let part = literals
                .iter()
                .try_fold(composite, |whole, &index| members(editor, whole)?.get(index as usize).copied())?;
            copy_constant(editor, id, part)
        }
        (Op::CompositeInsert, &[object, composite]) if literals.len() == 1 => {
            let mut parts = members(editor, composite)?;
            *parts.get_mut(literals[0] as usize)? = object;
            make_composite(editor, id, &parts)
        }
        (Op::VectorShuffle, &[left, right]) => {
            let lanes = [members(editor, left)?, members(editor, right)?].concat();
            let picked: Vec<Id> =
                literals.iter().map(|&lane| lanes.get(lane as usize).copied()).collect::<Option<_>>()?;
            make_composite(editor, id, &picked)
        }
        _ => match evaluate_lanes(editor, id)?[..] {
            [bits] => {
                make_scalar(editor, id, bits);
                Some(())
            }
            ref lanes => {
                let lane_type = editor.lane_type(ty);
                let parts: Vec<Id> = lanes.iter().map(|&bits| editor.scalar_before(id, lane_type, bits)).collect();
                make_composite(editor, id, &parts)
            }
        },
    }
}

fn members(editor: &Editor<'_>, composite: Id) -> Option<Vec<Id>> {
    let inst = editor.get(composite);
    // A cooperative matrix has one operand for all its elements.
    let lists_all = editor.member_count(inst.result_type()) == Some(inst.operands().len() as u32);
    (matches!(inst.op, Op::ConstantComposite | Op::SpecConstantComposite) && lists_all)
        .then(|| inst.ids_from(0).collect())
}

fn make_composite(editor: &mut Editor<'_>, id: Id, parts: &[Id]) -> Option<()> {
    let words = Vec::from_iter(parts.iter().map(|part| part.word()));
    parts
        .iter()
        .all(|&part| editor.is_fixed_constant(part))
        .then(|| editor.rewrite(id, Op::ConstantComposite, editor.type_of(id), &words))
}

fn copy_constant(editor: &mut Editor<'_>, id: Id, constant: Id) -> Option<()> {
    let (op, words) = (editor.op(constant), editor.get(constant).operands().to_vec());
    editor.is_fixed_constant(constant).then(|| editor.rewrite(id, op, editor.type_of(id), &words))
}
