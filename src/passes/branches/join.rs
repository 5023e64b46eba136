//! Joins a block to its only predecessor, if that branches nowhere else.

use std::cell::OnceCell;

use super::scopes::SharedPointers;
use crate::analyses::{Block, Nesting};
use crate::editor::Editor;
use crate::spirv::{Id, Op};

pub fn join_blocks(editor: &mut Editor<'_>, body: &[Id]) {
    let Some(nesting) = &super::constructs(editor, body) else {
        return;
    };
    if !nesting
        .blocks
        .all()
        .any(|block| follower(editor, nesting, body, block, block, false).is_some())
    {
        return;
    }
    let mut joined = Vec::with_capacity(body.len());
    joined.extend(&body[..nesting.blocks.span(Block::ENTRY).start]);
    let mut is_taken = vec![false; nesting.blocks.len()];
    let shared = OnceCell::new();
    for first in nesting.blocks.all() {
        if is_taken[first.index()] {
            continue;
        }
        let loop_merge = nesting
            .blocks
            .merge_instruction(editor, body, first)
            .filter(|&id| editor.op(id) == Op::LoopMerge);
        joined.extend(&body[nesting.blocks.span(first)]);
        let mut last = first;
        while let Some(next) = follower(editor, nesting, body, first, last, loop_merge.is_some())
            .filter(|&next| next > last)
        {
            let header = nesting.continue_of(next).filter(|&header| header != first);
            if header.is_some_and(|header| {
                would_hide_a_pointer(editor, nesting, body, &shared, header, first, last)
            }) {
                break;
            }
            for &phi in nesting.blocks.phis(editor, body, next) {
                editor.forward(phi, editor.get(phi).first_input());
            }
            joined
                .pop()
                .into_iter()
                .for_each(|branch| editor.remove(branch));
            joined.truncate(joined.len() - usize::from(loop_merge.is_some()));
            let code = &body[nesting.blocks.span(next)];
            editor.replace(code[0], nesting.blocks.label(body, first));
            joined.extend(
                code[1..code.len() - 1]
                    .iter()
                    .chain(&loop_merge)
                    .chain(code.last()),
            );
            (is_taken[next.index()], last) = (true, next);
        }
    }
    if is_taken.contains(&true) {
        joined.extend(body.last());
        editor.reorder(joined);
    }
}

/// Whether the run of blocks from `first` to `last` needs a pointer that it could not see as a loop's continue target.
fn would_hide_a_pointer(
    editor: &Editor<'_>,
    nesting: &Nesting,
    body: &[Id],
    shared: &OnceCell<SharedPointers>,
    header: Block,
    first: Block,
    last: Block,
) -> bool {
    let blocks = &nesting.blocks;
    let mut run = std::iter::successors(Some(last), |&block| {
        (block > first).then(|| blocks.dominator(block))
    });
    blocks.dominator(first) != header
        && run.any(|block| {
            shared
                .get_or_init(|| SharedPointers::find(editor, nesting, body))
                .reach_block(block, blocks.place(header))
        })
}

/// The block that can be appended to the run of blocks from `first` to `last`.
fn follower(
    editor: &Editor<'_>,
    nesting: &Nesting,
    body: &[Id],
    first: Block,
    last: Block,
    first_is_loop: bool,
) -> Option<Block> {
    let (module, blocks) = (editor.module(), &nesting.blocks);
    let branch = Some(module.get(blocks.terminator(body, last)))
        .filter(|inst| inst.op == Op::Branch && blocks.is_reachable(last))?;
    let next = blocks.of_label(branch.target_label());
    let continued = nesting.continue_of(next);
    let is_only_source = match *blocks.predecessors(next) {
        [_] => true,
        [header, _] => continued == Some(header) && nesting.sources(module, body, next) == [last],
        _ => false,
    };
    // The loop's merge instruction has to end up before a plain branch.
    let suits_a_loop = blocks.merge_instruction(module, body, next).is_none()
        && matches!(
            module.op(blocks.terminator(body, next)),
            Op::Branch | Op::BranchConditional
        );
    // The run then becomes the continue target, so it may have no other role.
    let can_continue = |header: Block| {
        (first == header && blocks.successors(next).contains(&header))
            || (nesting.is_directly_in(first, header)
                && !first_is_loop
                && !nesting.is_merge(first)
                && nesting.continue_of(first).is_none())
    };
    // An undefined pointer may pass through a phi, but not be used.
    let hides_undefined = |&phi: &Id| {
        module.op(module.get(phi).first_input()) == Op::Undef
            && !editor.types().is_plain(module.type_of(phi))
    };
    (is_only_source
        && !blocks.phis(module, body, next).iter().any(hides_undefined)
        && !nesting.is_merge(next)
        && (suits_a_loop || !first_is_loop)
        && continued.is_none_or(can_continue))
    .then_some(next)
}
