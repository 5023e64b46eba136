//! Removes the values that no effect depends on, cycles of phis included, and inserts into members that nobody reads.

use super::Scope;
use crate::editor::Editor;
use crate::spirv::{Id, IdMap, Op};

/// A bit for each member of a value that is read. The last stands for all from there on.
type Members = u64;
const ALL: Members = Members::MAX;

fn bit(member: u32) -> Members {
    1 << member.min(Members::BITS - 1)
}

/// For each removable value, what is needed of it. It is left empty after each function.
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

fn mark(editor: &Editor<'_>, body: &[Id], demands: &mut Demands) {
    let mut pending = Vec::with_capacity(body.len());
    for &id in body.iter() {
        if editor.is_removable(id) || editor.op(id) == Op::Variable {
            demands.0[id] = Some(0);
        } else {
            pending.push(id);
        }
    }
    while let Some(id) = pending.pop() {
        let (inst, needed) = (editor.get(id), demands.0[id].unwrap_or(ALL));
        let mut demand = |value: Id, members: Members| {
            if let Some(old) = demands.0[value].filter(|old| old | members != *old) {
                demands.0[value] = Some(old | members);
                pending.push(value);
            }
        };
        match inst.op {
            Op::CompositeExtract => demand(inst.composite(), bit(inst.first_index())),
            Op::Phi => inst.incoming().for_each(|(value, _)| demand(value, needed)),
            Op::CompositeInsert if editor.decorations().allow_replacing(id) => {
                let member = bit(inst.first_index());
                let covers_it =
                    inst.indices().len() == 1 && member != bit(u32::MAX) && needed != member;
                demand(
                    inst.composite(),
                    if covers_it { needed & !member } else { needed },
                );
                demand(inst.object(), if needed & member == 0 { 0 } else { ALL });
            }
            _ => inst.for_each_operand_id(|value| demand(value, ALL)),
        }
    }
}

fn sweep(editor: &mut Editor<'_>, body: &[Id], demands: &mut Demands) {
    for &id in body {
        let inst = editor.get(id);
        match std::mem::take(&mut demands.0[id]) {
            Some(0) => editor.remove(id),
            Some(needed)
                if inst.op == Op::CompositeInsert
                    && needed & bit(inst.first_index()) == 0
                    && editor.decorations().allow_replacing(id) =>
            {
                editor.replace(id, inst.composite());
            }
            _ => {}
        }
    }
}
