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

/// For each removable value, the members that are read. It is left empty after each function.
#[derive(Default)]
struct Demands(IdMap<Option<Members>>);

pub fn remove_dead_values(editor: &mut Editor<'_>, body: &[Id]) {
    if Scope::of(editor).is_some() {
        editor.with_table(|editor, demands| {
            mark(editor, body, demands);
            sweep(editor, body, demands);
        });
    }
}

fn mark(editor: &Editor<'_>, body: &[Id], Demands(demands): &mut Demands) {
    let mut pending = Vec::with_capacity(body.len());
    for &id in body {
        if editor.is_removable(id) || editor.op(id) == Op::Variable {
            demands[id] = Some(NO_MEMBERS);
        } else {
            pending.push(id);
        }
    }

    while let Some(id) = pending.pop() {
        let inst = editor.get(id);
        let needed = demands[id].unwrap_or(ALL_MEMBERS);
        let mut demand = |value: Id, members: Members| {
            if let Some(old) = demands[value]
                && old | members != old
            {
                demands[value] = Some(old | members);
                pending.push(value);
            }
        };
        match inst.op {
            Op::CompositeExtract => demand(inst.composite(), bit(inst.first_index())),
            Op::Phi => {
                for (value, _) in inst.incoming() {
                    demand(value, needed);
                }
            }
            Op::CompositeInsert if editor.decorations().allow_replacing(id) => {
                demand(inst.composite(), needed_of_composite(inst, needed));
                if needs_object(inst, needed) {
                    demand(inst.object(), ALL_MEMBERS);
                }
            }
            _ => inst.for_each_operand_id(|value| demand(value, ALL_MEMBERS)),
        }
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

fn sweep(editor: &mut Editor<'_>, body: &[Id], Demands(demands): &mut Demands) {
    for &id in body {
        let Some(needed) = demands[id].take() else {
            continue;
        };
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
