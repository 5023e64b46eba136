//! Takes members out of structs, and mends everything that counts them.

use crate::editor::Editor;
use crate::hash::Map;
use crate::spirv::{Id, Module, Op};

/// For each struct that changes, its members' new indices.
#[derive(Default)]
pub struct Plan(Map<Id, Vec<Option<u32>>>);

impl Plan {
    pub fn insert(&mut self, ty: Id, is_kept: &[bool]) {
        let mut next = 0..;
        self.0.insert(
            ty,
            is_kept
                .iter()
                .map(|&is_kept| if is_kept { next.next() } else { None })
                .collect(),
        );
    }

    fn new_index(&self, ty: Id, member: u32) -> Option<u32> {
        self.0
            .get(&ty)
            .and_then(|indices| indices.get(member as usize))
            .map_or(Some(member), |&index| index)
    }
}

/// How an instruction picks a part of a composite.
#[derive(Clone, Copy)]
pub struct Indexing {
    composite: usize,
    pub is_insert: bool,
    is_chain: bool,
}

#[inline]
pub fn indexing(module: &Module, id: Id) -> Option<Indexing> {
    let inst = module.get(id);
    let (op, skipped) = inst.operation();
    let (is_insert, is_chain) = (op == Op::CompositeInsert, op.is_access_chain());
    (is_insert || is_chain || op == Op::CompositeExtract).then_some(Indexing {
        composite: skipped + usize::from(is_insert),
        is_insert,
        is_chain,
    })
}

/// Calls `step` with each struct that the indices pass through, the member, and the operand that picks it.
pub fn for_each_step(
    module: &Module,
    id: Id,
    indexing: Indexing,
    mut step: impl FnMut(Id, u32, usize),
) {
    let inst = module.get(id);
    let composite = inst.id(indexing.composite);
    let mut ty = if indexing.is_chain {
        module.pointee_of(composite)
    } else {
        module.type_of(composite)
    };
    for operand in indexing.composite + 1..inst.operands().len() {
        let member = if indexing.is_chain {
            module.bits(inst.id(operand)).unwrap_or(0) as u32
        } else {
            inst.literal(operand)
        };
        if module.op(ty) == Op::TypeStruct {
            step(ty, member, operand);
        }
        ty = module.member_type(ty, member);
    }
}

/// No chain or extract may pass through a member that goes.
pub fn remove_members(editor: &mut Editor<'_>, plan: &Plan) {
    if plan.0.is_empty() {
        return;
    }
    // The structs themselves change last, since following indices needs them as they were.
    let counts_members = |&id: &Id| {
        let inst = editor.get(id);
        let lists_members = matches!(
            inst.op,
            Op::CompositeConstruct
                | Op::ConstantComposite
                | Op::SpecConstantComposite
                | Op::GroupMemberDecorate
        );
        let mut is_affected = lists_members
            && (inst.op == Op::GroupMemberDecorate || plan.0.contains_key(&inst.result_type()));
        if let Some(indexing) = indexing(editor, id) {
            for_each_step(editor, id, indexing, |ty, _, _| {
                is_affected |= plan.0.contains_key(&ty)
            });
        }
        is_affected
            || inst.op == Op::TypeStruct
            || (inst.member().is_some() && plan.0.contains_key(&inst.target()))
    };
    let (structs, others): (Vec<Id>, Vec<Id>) = editor
        .sections
        .all()
        .filter(counts_members)
        .partition(|id| plan.0.contains_key(id));
    structs
        .iter()
        .for_each(|&ty| editor.renumber_member_names(ty, |member| plan.new_index(ty, member)));
    let mut bypassed = Vec::new();
    for id in others.into_iter().chain(structs) {
        let inst = editor.get(id);
        let (op, ty, mut operands) = (inst.op, inst.result_type(), inst.operands().to_vec());
        match (op, inst.member(), indexing(editor, id)) {
            (_, Some(member), _) => match plan.new_index(inst.target(), member) {
                Some(index) => operands[1] = index,
                None => operands.clear(),
            },
            (_, _, Some(indexing)) => {
                let (mut steps, composite) = (Vec::new(), inst.id(indexing.composite));
                for_each_step(editor, id, indexing, |ty, member, operand| {
                    steps.push((member, plan.new_index(ty, member), operand))
                });
                for (_, new, operand) in steps.into_iter().filter(|&(old, new, _)| Some(old) != new)
                {
                    let index_type = editor.type_of(editor.get(id).id(operand));
                    match new {
                        Some(index) if indexing.is_chain => {
                            operands[operand] = editor.scalar(index_type, index.into()).word()
                        }
                        Some(index) => operands[operand] = index,
                        None => bypassed.push((id, composite)),
                    }
                }
            }
            (
                Op::TypeStruct
                | Op::CompositeConstruct
                | Op::ConstantComposite
                | Op::SpecConstantComposite,
                ..,
            ) => {
                let (mut member, composite_type) =
                    (0.., if op == Op::TypeStruct { id } else { ty });
                operands.retain(|_| {
                    member
                        .next()
                        .and_then(|member| plan.new_index(composite_type, member))
                        .is_some()
                });
            }
            (Op::GroupMemberDecorate, ..) => {
                let renumbered = |at: usize| {
                    Some([
                        inst.literal(at),
                        plan.new_index(inst.id(at), inst.literal(at + 1))?,
                    ])
                };
                operands.splice(
                    1..,
                    (1..operands.len())
                        .step_by(2)
                        .filter_map(renumbered)
                        .flatten(),
                );
            }
            _ => continue,
        }
        if operands.is_empty() && op.has_target() {
            editor.remove(id);
        } else if operands != editor.get(id).operands() {
            editor.rewrite(id, op, ty, &operands);
        }
    }
    bypassed
        .into_iter()
        .for_each(|(insert, composite)| editor.replace(insert, composite));
}
