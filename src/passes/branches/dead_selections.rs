//! Removes the selections in which nothing happens, with all that is nested in them.
//!
//! Such a construct holds no effect and no loop, is left only through its merge block, and hands no value on.

use crate::analyses::{Block, Blocks, UseCounts};
use crate::editor::Editor;
use crate::spirv::{Id, Op};

/// Stands for the reach of a block with an effect or a back edge, which no construct can contain and be dead.
const BUSY: usize = usize::MAX;

pub fn remove_dead_selections(editor: &mut Editor<'_>, body: &[Id]) {
    let Some(nesting) = &super::constructs(editor, body) else {
        return;
    };
    let candidates = candidates(editor, &nesting.blocks, body);
    if !candidates.is_empty() {
        editor.with_table(|editor, uses| {
            remove_unused(editor, &nesting.blocks, body, uses, candidates)
        });
    }
}

/// Removes the candidates that define no value for the code after them.
fn remove_unused(
    editor: &mut Editor<'_>,
    blocks: &Blocks,
    body: &[Id],
    uses: &mut UseCounts,
    candidates: Vec<(Block, Block)>,
) {
    uses.count(editor, body);
    let mut seen_until = 0;
    for (header, merge) in candidates.into_iter().rev() {
        if blocks.place(header) < seen_until {
            continue;
        }
        seen_until = blocks.place(merge);
        let inside = blocks.preorder()[blocks.place(header) + 1..seen_until].iter();
        let (inside, branch) = (
            inside.flat_map(|&block| &body[blocks.span(block)]),
            blocks.terminator(body, header),
        );
        inside
            .clone()
            .chain([&branch])
            .for_each(|&id| uses.drop_uses_by(editor, id));
        // Without a phi, a value gets out from a block on every path to the merge block, or to code that never runs.
        if inside.clone().any(|&id| uses.of(id) > 0) {
            inside
                .chain([&branch])
                .for_each(|&id| uses.add_uses_by(editor, id));
            continue;
        }
        let selection = blocks.merge_instruction(editor, body, header);
        inside.chain(&selection).for_each(|&id| editor.remove(id));
        editor.rewrite(
            branch,
            Op::Branch,
            Id::NONE,
            &[blocks.label(body, merge).word()],
        );
    }
}

/// The header and merge block of each selection without effects, loops, early exits or phis, last first.
fn candidates(editor: &Editor<'_>, blocks: &Blocks, body: &[Id]) -> Vec<(Block, Block)> {
    let (module, mut found) = (editor.module(), Vec::new());
    if blocks.preorder().len() < blocks.len() {
        return found;
    }
    let is_inert = |&id: &Id| module.op(id).is_plain_control_flow() || editor.is_removable(id);
    let merge_of = |header: Block| {
        let selection = blocks
            .merge_instruction(module, body, header)
            .map(|id| module.get(id));
        selection
            .filter(|inst| inst.op == Op::SelectionMerge)
            .map(|inst| blocks.of_label(inst.merge_block()))
    };
    // The last place in preorder that the blocks dominated by each one lead to: from its merge block on, and before.
    let (mut after, mut inside) = (vec![0; blocks.len()], vec![0; blocks.len()]);
    for &block in blocks.preorder().iter().rev() {
        let (place, dominator) = (blocks.place(block), blocks.dominator(block));
        let targets = blocks
            .successors(block)
            .iter()
            .map(|&target| blocks.place(target));
        let reach = targets
            .map(|to| if to > place { to } else { BUSY })
            .fold(inside[block.index()], usize::max);
        found.extend(
            merge_of(block)
                .filter(|&merge| reach == blocks.place(merge) && blocks.dominator(merge) == block)
                .filter(|&merge| blocks.phis(module, body, merge).is_empty())
                .map(|merge| (block, merge)),
        );
        let reach = reach.max(after[block.index()]);
        let reach = if reach != BUSY && body[blocks.span(block)].iter().all(is_inert) {
            reach
        } else {
            BUSY
        };
        let side = if merge_of(dominator) == Some(block) {
            &mut after
        } else {
            &mut inside
        };
        side[dominator.index()] = side[dominator.index()].max(reach);
    }
    found
}
