//! Joins a block to its only predecessor, if that branches nowhere else.

use std::cell::OnceCell;

use super::scopes::SharedPointers;
use crate::maps::Block;
use crate::passes::context::Context;
use crate::spirv::{Id, Op};

pub fn join_blocks(cx: &mut Context<'_>, body: &mut Vec<Id>) {
    let mut joined = body[..cx.nesting.blocks.span(Block::ENTRY).start].to_vec();
    let mut is_taken = vec![false; cx.nesting.blocks.len()];
    let shared = OnceCell::new();
    for first in cx.nesting.blocks.all() {
        if is_taken[first.index()] {
            continue;
        }
        let loop_merge =
            cx.nesting.blocks.merge_instruction(cx.module, body, first).filter(|&id| cx.module.op(id) == Op::LoopMerge);
        joined.extend(&body[cx.nesting.blocks.span(first)]);
        let mut last = first;
        while let Some(next) = follower(cx, body, first, last, loop_merge.is_some()).filter(|&next| next > last) {
            let header = cx.nesting.continue_of(next).filter(|&header| header != first);
            if header.is_some_and(|header| would_hide_a_pointer(cx, body, &shared, header, first, last)) {
                break;
            }
            for &phi in cx.nesting.blocks.phis(cx.module, body, next) {
                cx.forward(phi, cx.module.get(phi).id(0));
            }
            joined.pop().into_iter().for_each(|branch| cx.module.remove(branch));
            joined.truncate(joined.len() - usize::from(loop_merge.is_some()));
            let code = &body[cx.nesting.blocks.span(next)];
            cx.module.replace(code[0], cx.nesting.blocks.label(body, first));
            joined.extend(code[1..code.len() - 1].iter().chain(&loop_merge).chain(code.last()));
            (is_taken[next.index()], last) = (true, next);
        }
    }
    joined.extend(body.last());
    *body = joined;
}

/// Whether the run of blocks from `first` to `last` needs a pointer that it could not see as a loop's continue target.
fn would_hide_a_pointer(
    cx: &Context<'_>,
    body: &[Id],
    shared: &OnceCell<SharedPointers>,
    header: Block,
    first: Block,
    last: Block,
) -> bool {
    let blocks = &cx.nesting.blocks;
    let mut run = std::iter::successors(Some(last), |&block| (block > first).then(|| blocks.dominator(block)));
    blocks.dominator(first) != header
        && run
            .any(|block| shared.get_or_init(|| SharedPointers::find(cx, body)).reach_block(block, blocks.place(header)))
}

/// The block that can be appended to the run of blocks from `first` to `last`.
fn follower(cx: &Context<'_>, body: &[Id], first: Block, last: Block, first_is_loop: bool) -> Option<Block> {
    let (module, nesting, blocks) = (&*cx.module, &cx.nesting, &cx.nesting.blocks);
    let branch = Some(module.get(blocks.terminator(body, last)))
        .filter(|inst| inst.op == Op::Branch && blocks.is_reachable(last))?;
    let next = blocks.of_label(branch.id(0));
    let continued = nesting.continue_of(next);
    let is_only_source = match *blocks.predecessors(next) {
        [_] => true,
        [header, _] => continued == Some(header) && nesting.sources(module, body, next) == [last],
        _ => false,
    };
    // The loop's merge instruction has to end up before a plain branch.
    let suits_a_loop = blocks.merge_instruction(module, body, next).is_none()
        && matches!(module.op(blocks.terminator(body, next)), Op::Branch | Op::BranchConditional);
    // The run then becomes the continue target, so it may have no other role.
    let can_continue = |header: Block| {
        (first == header && blocks.successors(next).contains(&header))
            || (nesting.is_directly_in(first, header)
                && !first_is_loop
                && !nesting.is_merge(first)
                && nesting.continue_of(first).is_none())
    };
    // An undefined pointer may pass through a phi, but not be used.
    let hides_undefined =
        |&phi: &Id| module.op(module.get(phi).id(0)) == Op::Undef && !cx.types.is_plain(module.type_of(phi));
    (is_only_source
        && !blocks.phis(module, body, next).iter().any(hides_undefined)
        && !nesting.is_merge(next)
        && (suits_a_loop || !first_is_loop)
        && continued.is_none_or(can_continue))
    .then_some(next)
}
