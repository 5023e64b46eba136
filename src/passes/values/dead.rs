//! Removes the values that no effect depends on, cycles of phis included, and inserts into members
//! that nobody reads.

use super::Scope;
use crate::editor::Editor;
use crate::spirv::{Id, IdMap, Inst, Op};

/// A bit for each member of a value.
type Members = u64;
const NO_MEMBERS: Members = 0;
const ALL_MEMBERS: Members = Members::MAX;
/// This member shares its bit with all those after it.
const LAST_MEMBER: u32 = Members::BITS - 1;

fn bit(member: u32) -> Members {
    1 << member.min(LAST_MEMBER)
}

#[derive(Clone, Copy, Default)]
struct Demand {
    members: Members,
    /// Whether the backward walk has been at the value's definition.
    is_passed: bool,
}

#[derive(Default)]
struct Demands {
    /// A function's own entries are cleared once it is done. Those of globals mean nothing.
    by_value: IdMap<Demand>,
    /// The values whose demand has grown since the walk passed them, as along a back edge.
    pending: Vec<Id>,
}

pub fn remove_dead_values(editor: &mut Editor<'_>, body: &[Id]) {
    if Scope::of(editor).is_some() {
        editor.with_table(|editor, demands: &mut Demands| {
            demands.mark(editor, body);
            sweep(editor, body, demands);
        });
    }
}

impl Demands {
    /// Going backward meets nearly every value after all its users.
    fn mark(&mut self, editor: &Editor<'_>, body: &[Id]) {
        self.by_value.make_room(editor.id_count());
        for &id in body.iter().rev() {
            let demand = &mut self.by_value[id];
            demand.is_passed = true;
            if demand.members == NO_MEMBERS {
                if editor.is_removable(id) || editor.op(id) == Op::Variable {
                    continue;
                }
                demand.members = ALL_MEMBERS;
            }
            self.demand_operands(editor, id);
        }
        while let Some(id) = self.pending.pop() {
            self.demand_operands(editor, id);
        }
    }

    #[inline(always)]
    fn demand_operands(&mut self, editor: &Editor<'_>, id: Id) {
        let inst = editor.get(id);
        let needed = self.by_value[id].members;
        match inst.op {
            Op::CompositeExtract => self.demand(inst.composite(), bit(inst.first_index())),
            Op::Phi => {
                for (value, _) in inst.incoming() {
                    self.demand(value, needed);
                }
            }
            Op::CompositeInsert if editor.decorations().allow_replacing(id) => {
                self.demand(inst.composite(), needed_of_composite(inst, needed));
                if needs_object(inst, needed) {
                    self.demand(inst.object(), ALL_MEMBERS);
                }
            }
            _ => inst.for_each_operand_id(|value| self.demand(value, ALL_MEMBERS)),
        }
    }

    #[inline(always)]
    fn demand(&mut self, value: Id, members: Members) {
        let demand = &mut self.by_value[value];
        if demand.is_passed && members & !demand.members != NO_MEMBERS {
            self.pending.push(value);
        }
        demand.members |= members;
    }
}

/// What an insert needs of the composite that it starts from, given what is needed of its result.
fn needed_of_composite(insert: Inst<'_>, needed: Members) -> Members {
    let member = insert.first_index();
    let overwrites_member = insert.indices().len() == 1 && member < LAST_MEMBER;
    let others = needed & !bit(member);
    // A composite with no demand on it would be removed, and the insert still names it.
    if overwrites_member && others != NO_MEMBERS {
        others
    } else {
        needed
    }
}

fn needs_object(insert: Inst<'_>, needed: Members) -> bool {
    needed & bit(insert.first_index()) != NO_MEMBERS
}

fn sweep(editor: &mut Editor<'_>, body: &[Id], demands: &mut Demands) {
    for &id in body {
        let needed = std::mem::take(&mut demands.by_value[id]).members;
        if needed == NO_MEMBERS {
            editor.remove(id);
        } else if is_unread_insert(editor, id, needed) {
            editor.replace(id, editor.get(id).composite());
        }
    }
}

fn is_unread_insert(editor: &Editor<'_>, id: Id, needed: Members) -> bool {
    editor.op(id) == Op::CompositeInsert
        && !needs_object(editor.get(id), needed)
        && editor.decorations().allow_replacing(id)
}
