//! Removes the values that no effect depends on, cycles of phis included, and inserts into members that nobody reads.

use crate::passes::context::Context;
use crate::spirv::{Id, IdMap, Op};

/// A bit for each member of a value that is read. The last stands for all from there on.
type Members = u64;
const ALL: Members = Members::MAX;

fn bit(member: u32) -> Members {
    1 << member.min(Members::BITS - 1)
}

/// Made once, and left empty after each function: for a removable value, what is needed of it.
#[derive(Default)]
pub struct Demands(IdMap<Option<Members>>);

pub fn remove_dead_values(cx: &mut Context<'_>, body: &mut Vec<Id>, demands: &mut Demands) {
    let (mut pending, revision) = (Vec::with_capacity(body.len()), cx.module.revision());
    for &id in body.iter() {
        if cx.is_removable(id) || cx.module.op(id) == Op::Variable {
            demands.0[id] = Some(0);
        } else {
            pending.push(id);
        }
    }
    while let Some(id) = pending.pop() {
        let (inst, needed) = (cx.module.get(id), demands.0[id].unwrap_or(ALL));
        let mut demand = |value: Id, members: Members| {
            if let Some(old) = demands.0[value].filter(|old| old | members != *old) {
                demands.0[value] = Some(old | members);
                pending.push(value);
            }
        };
        match inst.op {
            Op::CompositeExtract => demand(inst.id(0), bit(inst.literal(1))),
            Op::Phi => inst.incoming().for_each(|(value, _)| demand(value, needed)),
            Op::CompositeInsert if cx.decorations.allow_replacing(id) => {
                let member = bit(inst.literal(2));
                let covers_it = inst.operands().len() == 3 && member != bit(u32::MAX) && needed != member;
                demand(inst.id(1), if covers_it { needed & !member } else { needed });
                demand(inst.id(0), if needed & member == 0 { 0 } else { ALL });
            }
            _ => inst.ids_from(0).for_each(|value| demand(value, ALL)),
        }
    }
    for &id in body.iter() {
        let inst = cx.module.get(id);
        match std::mem::take(&mut demands.0[id]) {
            Some(0) => cx.module.remove(id),
            Some(needed)
                if inst.op == Op::CompositeInsert
                    && needed & bit(inst.literal(2)) == 0
                    && cx.decorations.allow_replacing(id) =>
            {
                cx.module.replace(id, inst.id(1));
            }
            _ => {}
        }
    }
    if cx.module.revision() != revision {
        cx.module.commit_list(body);
    }
}
