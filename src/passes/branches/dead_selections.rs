//! Removes the selections in which nothing happens, with all that is nested in them.
//!
//! Such a construct holds no effect and no loop, is left only through its merge block, and hands no
//! value on.

use crate::analyses::{Block, Blocks};
use crate::editor::Editor;
use crate::spirv::{Id, Module, Op};

/// The furthest index in preorder that some blocks branch to.
type Reach = usize;

/// The reach of a block with an effect or a back edge. It lies beyond every merge block, so no
/// selection around that block counts as dead.
const UNBOUNDED: Reach = Reach::MAX;

struct Selection {
    header: Block,
    merge: Block,
}

pub fn remove_dead_selections(editor: &mut Editor<'_>, body: &[Id]) {
    let Some(nesting) = &super::constructs(editor, body) else {
        return;
    };
    let blocks = &nesting.blocks;
    let candidates = find_candidates(editor, blocks, body);
    if candidates.is_empty() {
        return;
    }

    editor.count_uses(body);
    let mut visited_until = 0;
    for selection in candidates.iter().rev() {
        let is_nested_in_last = blocks.preorder_index(selection.header) < visited_until;
        if !is_nested_in_last {
            visited_until = blocks.preorder_index(selection.merge);
            remove_if_unused(editor, blocks, body, selection);
        }
    }
}

/// Removes a selection, unless it defines a value for the code after it.
fn remove_if_unused(editor: &mut Editor<'_>, blocks: &Blocks, body: &[Id], selection: &Selection) {
    let branch = blocks.terminator(body, selection.header);
    let start = blocks.preorder_index(selection.header) + 1;
    let end = blocks.preorder_index(selection.merge);
    let mut code = vec![branch];
    for &block in &blocks.preorder()[start..end] {
        code.extend(&body[blocks.span(block)]);
    }

    // Even without a phi, a value can get out: from a block that lies on every path to the merge
    // block, or to code that never runs.
    if !editor.used_outside(&code).is_empty() {
        return;
    }

    let inner_code = code[1..].iter().copied();
    let merge_instruction = blocks.merge_instruction(editor, body, selection.header);
    for id in inner_code.chain(merge_instruction) {
        editor.remove(id);
    }
    let merge = blocks.label(body, selection.merge);
    editor.rewrite(branch, Op::Branch, Id::NONE, &[merge.word()]);
}

/// The selections without effects, loops, early exits or phis, last first.
fn find_candidates(editor: &Editor<'_>, blocks: &Blocks, body: &[Id]) -> Vec<Selection> {
    let mut candidates = Vec::new();
    let has_unreachable_blocks = blocks.preorder().len() < blocks.len();
    if has_unreachable_blocks {
        return candidates;
    }

    // For each block, the reach of those that it dominates: before its merge block, and from there.
    let mut reach_inside: Vec<Reach> = vec![0; blocks.len()];
    let mut reach_after: Vec<Reach> = vec![0; blocks.len()];
    for &block in blocks.preorder().iter().rev() {
        let mut reach = own_reach(blocks, block).max(reach_inside[block.index()]);
        if let Some(merge) = selection_merge(editor, blocks, body, block) {
            let is_closed =
                reach == blocks.preorder_index(merge) && blocks.dominator(merge) == block;
            if is_closed && blocks.phis(editor, body, merge).is_empty() {
                candidates.push(Selection {
                    header: block,
                    merge,
                });
            }
        }

        // A header's own code is outside its selection, but inside those around that.
        reach = reach.max(reach_after[block.index()]);
        if reach != UNBOUNDED && has_effect(editor, &body[blocks.span(block)]) {
            reach = UNBOUNDED;
        }

        let dominator = blocks.dominator(block);
        let total = if selection_merge(editor, blocks, body, dominator) == Some(block) {
            &mut reach_after[dominator.index()]
        } else {
            &mut reach_inside[dominator.index()]
        };
        *total = reach.max(*total);
    }
    candidates
}

fn own_reach(blocks: &Blocks, block: Block) -> Reach {
    let mut reach = 0;
    for &target in blocks.successors(block) {
        if blocks.preorder_index(target) <= blocks.preorder_index(block) {
            return UNBOUNDED;
        }
        reach = reach.max(blocks.preorder_index(target));
    }
    reach
}

/// The merge block of the selection that `header` opens, if it opens one.
fn selection_merge(module: &Module, blocks: &Blocks, body: &[Id], header: Block) -> Option<Block> {
    let inst = module.get(blocks.merge_instruction(module, body, header)?);
    if inst.op != Op::SelectionMerge {
        return None;
    }
    Some(blocks.of_label(inst.merge_block()))
}

fn has_effect(editor: &Editor<'_>, code: &[Id]) -> bool {
    code.iter()
        .any(|&id| !editor.op(id).is_plain_control_flow() && !editor.is_removable(id))
}
