//! Takes members out of structs, and mends everything that counts them.

use super::indexing::{Indexing, IndexingKind};
use crate::editor::Editor;
use crate::hash::Map;
use crate::spirv::{Id, Module, Op};

/// For each struct that changes, its members' new indices.
#[derive(Default)]
pub struct Plan(Map<Id, Vec<Option<u32>>>);

impl Plan {
    pub fn insert(&mut self, ty: Id, is_kept: &[bool]) {
        let mut new_indices = vec![None; is_kept.len()];
        let kept_members = (0..is_kept.len()).filter(|&member| is_kept[member]);
        for (new_index, member) in kept_members.enumerate() {
            new_indices[member] = Some(new_index as u32);
        }
        self.0.insert(ty, new_indices);
    }

    fn changes(&self, ty: Id) -> bool {
        self.0.contains_key(&ty)
    }

    /// Returns `None` if the member goes. One that the plan does not cover keeps its index.
    fn new_index(&self, ty: Id, member: u32) -> Option<u32> {
        if let Some(new_indices) = self.0.get(&ty)
            && let Some(&new_index) = new_indices.get(member as usize)
        {
            return new_index;
        }
        Some(member)
    }

    /// Whether an instruction may have to change with the structs.
    fn affects(&self, module: &Module, id: Id) -> bool {
        if let Some(indexing) = Indexing::of(module, id) {
            let mut is_affected = false;
            indexing.for_each_step(module, |step| is_affected |= self.changes(step.struct_type));
            return is_affected;
        }
        let inst = module.get(id);
        match inst.op {
            Op::TypeStruct => self.changes(id),
            Op::CompositeConstruct | Op::ConstantComposite | Op::SpecConstantComposite => {
                self.changes(inst.result_type())
            }
            Op::GroupMemberDecorate => true,
            _ => inst.member().is_some() && self.changes(inst.target()),
        }
    }
}

/// An insert into a member that goes, which leaves its composite as it was.
struct DeadInsert {
    id: Id,
    composite: Id,
}

/// No chain or extract may pass through a member that goes.
pub fn remove_members(editor: &mut Editor<'_>, plan: &Plan) {
    if plan.0.is_empty() {
        return;
    }
    let (structs, users): (Vec<Id>, Vec<Id>) = editor
        .sections
        .all()
        .filter(|&id| plan.affects(editor, id))
        .partition(|&id| plan.changes(id));
    for &ty in &structs {
        editor.renumber_member_names(ty, |member| plan.new_index(ty, member));
    }

    let mut dead_inserts = Vec::new();
    for id in users {
        let inst = editor.get(id);
        if let Some(member) = inst.member() {
            renumber_annotation(editor, plan, id, member);
        } else if let Some(indexing) = Indexing::of(editor, id) {
            renumber_indices(editor, plan, indexing, &mut dead_inserts);
        } else if inst.op == Op::GroupMemberDecorate {
            renumber_group_targets(editor, plan, id);
        } else {
            drop_constituents(editor, plan, id, inst.result_type());
        }
    }

    // The structs themselves change last, since following indices needs them as they were.
    for ty in structs {
        drop_constituents(editor, plan, ty, ty);
    }
    for insert in dead_inserts {
        editor.replace(insert.id, insert.composite);
    }
}

/// For the name or a decoration of a member.
fn renumber_annotation(editor: &mut Editor<'_>, plan: &Plan, id: Id, member: u32) {
    const MEMBER_OPERAND: usize = 1;

    let inst = editor.get(id);
    let Some(new_index) = plan.new_index(inst.target(), member) else {
        editor.remove(id);
        return;
    };
    let mut operands = inst.operands().to_vec();
    operands[MEMBER_OPERAND] = new_index;
    set_operands(editor, id, &operands);
}

fn renumber_indices(
    editor: &mut Editor<'_>,
    plan: &Plan,
    indexing: Indexing,
    dead_inserts: &mut Vec<DeadInsert>,
) {
    let id = indexing.id;
    let mut steps = Vec::new();
    indexing.for_each_step(editor, |step| steps.push(step));

    let mut operands = editor.get(id).operands().to_vec();
    for step in steps {
        match plan.new_index(step.struct_type, step.member) {
            Some(index) if index == step.member => {}
            Some(index) if indexing.kind == IndexingKind::Chain => {
                let index_type = editor.type_of(editor.get(id).id(step.operand));
                operands[step.operand] = editor.scalar(index_type, index.into()).word();
            }
            Some(index) => operands[step.operand] = index,
            None => dead_inserts.push(DeadInsert {
                id,
                composite: indexing.base(editor),
            }),
        }
    }
    set_operands(editor, id, &operands);
}

/// An `OpGroupMemberDecorate` has a group, and then pairs of a struct and a member.
fn renumber_group_targets(editor: &mut Editor<'_>, plan: &Plan, id: Id) {
    let inst = editor.get(id);
    let mut operands = vec![inst.group().word()];
    for pair in (1..inst.operands().len()).step_by(2) {
        let ty = inst.id(pair);
        let member = inst.literal(pair + 1);
        if let Some(new_index) = plan.new_index(ty, member) {
            operands.extend([ty.word(), new_index]);
        }
    }
    set_operands(editor, id, &operands);
}

/// For an instruction that has an operand for each member of `struct_type`.
fn drop_constituents(editor: &mut Editor<'_>, plan: &Plan, id: Id, struct_type: Id) {
    let constituents = editor.get(id).operands();
    let mut kept = Vec::with_capacity(constituents.len());
    for (member, &constituent) in constituents.iter().enumerate() {
        if plan.new_index(struct_type, member as u32).is_some() {
            kept.push(constituent);
        }
    }
    set_operands(editor, id, &kept);
}

/// Makes no edit if the operands are the same.
fn set_operands(editor: &mut Editor<'_>, id: Id, operands: &[u32]) {
    let inst = editor.get(id);
    if operands != inst.operands() {
        editor.rewrite(id, inst.op, inst.result_type(), operands);
    }
}
