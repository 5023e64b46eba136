//! Removes the selections in which nothing happens, with all that is nested in them.
//!
//! Such a construct holds no effect and no loop, is left only through its merge block, and hands no value on.

use crate::maps::Block;
use crate::passes::context::Context;
use crate::spirv::{Id, Op};

/// Stands for the reach of a block with an effect or a back edge, which no construct can contain and be idle.
const BUSY: usize = usize::MAX;

#[allow(clippy::ptr_arg, reason = "it has to fit the table of steps")]
pub fn remove_idle_selections(cx: &mut Context<'_>, body: &mut Vec<Id>) {
    let idle = idle_selections(cx, body);
    if idle.is_empty() {
        return;
    }
    cx.uses.count(cx.module, body);
    let (blocks, mut seen_until) = (&cx.nesting.blocks, 0);
    for (header, merge) in idle.into_iter().rev() {
        if blocks.place(header) < seen_until {
            continue;
        }
        seen_until = blocks.place(merge);
        let inside = blocks.preorder()[blocks.place(header) + 1..seen_until].iter();
        let (inside, branch) = (inside.flat_map(|&block| &body[blocks.span(block)]), blocks.terminator(body, header));
        inside.clone().chain([&branch]).for_each(|&id| cx.uses.drop_uses_by(cx.module, id));
        // Without a phi, a value gets out from a block on every path to the merge block, or to code that never runs.
        if inside.clone().any(|&id| cx.uses.of(id) > 0) {
            inside.chain([&branch]).for_each(|&id| cx.uses.add_uses_by(cx.module, id));
            continue;
        }
        let selection = blocks.merge_instruction(cx.module, body, header);
        inside.chain(&selection).for_each(|&id| cx.module.remove(id));
        cx.module.rewrite(branch, Op::Branch, Id::NONE, &[blocks.label(body, merge).word()]);
    }
}

/// Each one's header and merge block, last first.
fn idle_selections(cx: &Context<'_>, body: &[Id]) -> Vec<(Block, Block)> {
    let (module, blocks, mut idle) = (&*cx.module, &cx.nesting.blocks, Vec::new());
    if blocks.preorder().len() < blocks.len() {
        return idle;
    }
    let is_inert = |&id: &Id| module.op(id).only_steers() || cx.is_removable(id);
    let merge_of = |header: Block| {
        let selection = blocks.merge_instruction(module, body, header).map(|id| module.get(id));
        selection.filter(|inst| inst.op == Op::SelectionMerge).map(|inst| blocks.of_label(inst.id(0)))
    };
    // The last place in preorder that the blocks dominated by each one lead to: from its merge block on, and before.
    let (mut after, mut inside) = (vec![0; blocks.len()], vec![0; blocks.len()]);
    for &block in blocks.preorder().iter().rev() {
        let (place, dominator) = (blocks.place(block), blocks.dominator(block));
        let targets = blocks.successors(block).iter().map(|&target| blocks.place(target));
        let reach = targets.map(|to| if to > place { to } else { BUSY }).fold(inside[block.index()], usize::max);
        idle.extend(
            merge_of(block)
                .filter(|&merge| reach == blocks.place(merge) && blocks.dominator(merge) == block)
                .filter(|&merge| blocks.phis(module, body, merge).is_empty())
                .map(|merge| (block, merge)),
        );
        let reach = reach.max(after[block.index()]);
        let reach = if reach != BUSY && body[blocks.span(block)].iter().all(is_inert) { reach } else { BUSY };
        let side = if merge_of(dominator) == Some(block) { &mut after } else { &mut inside };
        side[dominator.index()] = side[dominator.index()].max(reach);
    }
    idle
}
