//! Removes and unrolls loops.
//!
//! Trip counts are exact, wrap-around included, and come only from constants that cannot be specialized. A loop goes
//! if it is sure to end, has no effects, and leaves behind only values whose last state is known. It is unrolled if it
//! has one way out and is smaller for it once constants are folded; that covers loops that run once or not at all, and
//! those whose exit the first iterations settle. The caller then tidies up values and branches.

mod count;
mod last_values;
mod shape;
mod unroll;

use super::context::Context;
use crate::spirv::{Id, IdMap, Insertions};
use shape::Loop;

/// Only this many innermost loops of a nest are looked at, since each look takes in all the loops inside.
const MAX_LEVELS: usize = 16;

/// Which of the loop passes run.
#[derive(Clone, Copy)]
pub struct Scope {
    pub loops: bool,
    pub vectors: bool,
}

/// Made once, and used for one function after another: the place in preorder of each value's block, plus 1.
#[derive(Default)]
pub struct Homes(IdMap<u32>);

pub fn simplify_loops(cx: &mut Context<'_>, body: &mut Vec<Id>, homes: &mut Homes, scope: Scope) {
    // A kernel's loop may be left without passing its merge block.
    if cx.is_kernel {
        return;
    }
    cx.nesting.analyse(cx.module, body);
    if !cx.nesting.blocks.is_regular() || cx.nesting.blocks.preorder().len() < cx.nesting.blocks.len() {
        return;
    }
    cx.uses.count(cx.module, body);
    for (block, place) in cx.nesting.blocks.preorder().iter().zip(1..) {
        body[cx.nesting.blocks.span(*block)].iter().for_each(|&id| homes.0[id] = place);
    }
    let (mut insertions, mut finals, revision) = (Insertions::default(), Vec::new(), cx.module.revision());
    // Last first, so inner loops come before outer ones. One that overlaps a changed loop waits for the next time.
    let (mut changed_from, mut levels) = (usize::MAX, vec![0; cx.nesting.blocks.len()]);
    for place in (0..cx.nesting.blocks.preorder().len()).rev() {
        let block = cx.nesting.blocks.preorder()[place];
        if let Some(around) = cx.nesting.innermost_loop(block) {
            levels[around.index()] = levels[around.index()].max(levels[block.index()] + 1);
        }
        let found = Loop::at(cx, body, homes, block, changed_from);
        let Some(found) = found.filter(|_| levels[block.index()] <= MAX_LEVELS) else { continue };
        let before = (cx.module.revision(), finals.len());
        if last_values::settle(cx, &found, scope, &mut insertions, &mut finals).is_none() && scope.loops {
            unroll::unroll(cx, &found, &mut insertions);
        }
        if (cx.module.revision(), finals.len()) != before {
            changed_from = place;
        }
    }
    last_values::substitute(cx, body, homes, &finals);
    if cx.module.revision() != revision {
        insertions.apply(cx.module, body);
    }
}
