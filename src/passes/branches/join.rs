//! Joins a block to its only predecessor, if that branches nowhere else.

use super::scopes::SharedPointers;
use crate::analyses::{Block, Blocks, Nesting};
use crate::editor::Editor;
use crate::spirv::{Id, Module, Op};

/// A chain of blocks that become one, under the label of the first.
#[derive(Clone, Copy)]
struct Run {
    first: Block,
    last: Block,
    /// The `OpLoopMerge` of the first block. It has to stay just before the run's terminator.
    loop_merge: Option<Id>,
}

impl Run {
    fn of(block: Block, loop_merge: Option<Id>) -> Self {
        Self {
            first: block,
            last: block,
            loop_merge,
        }
    }
}

pub fn join_blocks(editor: &mut Editor<'_>, body: &[Id]) {
    let Some(nesting) = &super::constructs(editor, body) else {
        return;
    };
    let blocks = &nesting.blocks;
    // Most functions have nothing to join, and are spared the new body.
    let may_grow = |block| next_block(editor, nesting, body, Run::of(block, None)).is_some();
    if !blocks.all().any(may_grow) {
        return;
    }

    let pointers = SharedPointers::new(nesting, body);
    let mut is_appended = vec![false; blocks.len()];
    let mut new_body = Vec::with_capacity(body.len());
    new_body.extend(&body[..blocks.span(Block::ENTRY).start]);
    for first in blocks.all() {
        if is_appended[first.index()] {
            continue;
        }
        new_body.extend(&body[blocks.span(first)]);

        let loop_merge = blocks
            .merge_instruction(editor, body, first)
            .filter(|&id| editor.op(id) == Op::LoopMerge);
        let mut run = Run::of(first, loop_merge);
        while let Some(next) = next_block(editor, nesting, body, run) {
            if next <= run.last || would_hide_a_pointer(editor, nesting, &pointers, run, next) {
                break;
            }
            append(editor, blocks, body, run, next, &mut new_body);
            is_appended[next.index()] = true;
            run.last = next;
        }
    }

    if is_appended.contains(&true) {
        new_body.extend(body.last());
        editor.reorder(new_body);
    }
}

/// Appends the code of `next` to the run, with which `new_body` ends.
fn append(
    editor: &mut Editor<'_>,
    blocks: &Blocks,
    body: &[Id],
    run: Run,
    next: Block,
    new_body: &mut Vec<Id>,
) {
    for &phi in blocks.phis(editor, body, next) {
        editor.forward(phi, editor.get(phi).first_input());
    }
    if let Some(branch) = new_body.pop() {
        editor.remove(branch);
    }
    if run.loop_merge.is_some() {
        new_body.pop();
    }
    editor.replace(blocks.label(body, next), blocks.label(body, run.first));

    let span = blocks.span(next);
    new_body.extend(&body[span.start + 1..span.end - 1]);
    new_body.extend(run.loop_merge);
    new_body.push(blocks.terminator(body, next));
}

/// The block that can be appended to the run.
fn next_block(editor: &Editor<'_>, nesting: &Nesting, body: &[Id], run: Run) -> Option<Block> {
    let blocks = &nesting.blocks;
    let branch = editor.get(blocks.terminator(body, run.last));
    if branch.op != Op::Branch || !blocks.is_reachable(run.last) {
        return None;
    }

    let next = blocks.of_label(branch.target_label());
    if nesting.is_merge(next) || !is_only_source(editor, nesting, body, run.last, next) {
        return None;
    }
    let phis = blocks.phis(editor, body, next);
    if phis.iter().any(|&phi| has_undefined_pointer(editor, phi)) {
        return None;
    }
    if run.loop_merge.is_some() && !can_end_loop_header(editor, blocks, body, next) {
        return None;
    }
    match nesting.continue_of(next) {
        Some(header) if !can_become_continue_target(nesting, run, next, header) => None,
        _ => Some(next),
    }
}

/// Whether nothing but `source` branches to `block`. A loop's header counts among the predecessors
/// of its continue target, whether or not it branches there.
fn is_only_source(
    module: &Module,
    nesting: &Nesting,
    body: &[Id],
    source: Block,
    block: Block,
) -> bool {
    match *nesting.blocks.predecessors(block) {
        [_] => true,
        [header, _] if nesting.continue_of(block) == Some(header) => {
            nesting.real_predecessors(module, body, block).eq([source])
        }
        _ => false,
    }
}

/// The validator lets an undefined pointer pass through a phi, but not reach the phi's users.
fn has_undefined_pointer(editor: &Editor<'_>, phi: Id) -> bool {
    let inst = editor.get(phi);
    editor.op(inst.first_input()) == Op::Undef && !editor.types().is_plain(inst.result_type())
}

/// An `OpLoopMerge` has to be its block's only merge instruction, and stand before a branch.
fn can_end_loop_header(module: &Module, blocks: &Blocks, body: &[Id], block: Block) -> bool {
    let terminator = module.op(blocks.terminator(body, block));
    matches!(terminator, Op::Branch | Op::BranchConditional)
        && blocks.merge_instruction(module, body, block).is_none()
}

/// A run that takes in the continue target of the loop at `header` takes over that role. It has to
/// be the whole loop then, or have no other role.
fn can_become_continue_target(nesting: &Nesting, run: Run, target: Block, header: Block) -> bool {
    let is_whole_loop = run.first == header && nesting.blocks.successors(target).contains(&header);
    if is_whole_loop {
        return true;
    }
    let has_other_role = run.loop_merge.is_some()
        || nesting.is_merge(run.first)
        || nesting.continue_of(run.first).is_some();
    !has_other_role && nesting.is_directly_in(run.first, header)
}

/// Whether taking in `next` would make the run a continue target, in which naga could not see a
/// pointer that the run uses.
fn would_hide_a_pointer(
    module: &Module,
    nesting: &Nesting,
    pointers: &SharedPointers<'_>,
    run: Run,
    next: Block,
) -> bool {
    let Some(header) = nesting.continue_of(next) else {
        return false;
    };
    if run.first == header || nesting.blocks.dominator(run.first) == header {
        return false;
    }

    let mut block = run.last;
    loop {
        if pointers.uses_one_from_loop(module, block, header) {
            return true;
        }
        if block <= run.first {
            return false;
        }
        block = nesting.blocks.dominator(block);
    }
}
