//! Removes and unrolls loops.
//!
//! Trip counts are exact, wrap-around included, and come only from constants that cannot be specialized. A loop goes
//! if it is sure to end, has no effects, and leaves behind only values whose last state is known. It is unrolled if it
//! has one way out and is smaller for it once constants are folded; that covers loops that run once or not at all, and
//! those whose exit the first iterations settle. The passes for values and branches then clean up.

mod count;
mod exit_values;
mod shape;
mod unroll;

use super::values::may_vectorise;
use crate::analyses::{Nesting, UseCounts};
use crate::editor::Editor;
use crate::options::Pass;
use crate::spirv::{Id, Op};
use shape::{DefiningBlocks, Loop};

/// Only this many innermost loops of a nest are looked at, since each look takes in all the loops inside.
const MAX_LEVELS: usize = 16;

/// Which of the loop passes run.
#[derive(Clone, Copy)]
struct Scope {
    loops: bool,
    vectors: bool,
}

#[derive(Default)]
struct Tables {
    defining_blocks: DefiningBlocks,
    uses: UseCounts,
}

pub fn simplify_loops(editor: &mut Editor<'_>, body: &[Id]) {
    let scope = Scope {
        loops: editor.runs(Pass::Loops),
        vectors: may_vectorise(editor),
    };
    // A kernel's loop may be left without passing its merge block.
    if editor.is_kernel()
        || !(scope.loops || scope.vectors)
        || !body.iter().any(|&id| editor.op(id) == Op::LoopMerge)
    {
        return;
    }
    let nesting = editor.nesting(body);
    if nesting.blocks.is_regular() && nesting.blocks.preorder().len() == nesting.blocks.len() {
        editor.with_table(|editor, tables| simplify_each(editor, body, &nesting, scope, tables));
    }
}

fn simplify_each(
    editor: &mut Editor<'_>,
    body: &[Id],
    nesting: &Nesting,
    scope: Scope,
    tables: &mut Tables,
) {
    let (
        Tables {
            defining_blocks,
            uses,
        },
        blocks,
    ) = (tables, &nesting.blocks);
    uses.count(editor, body);
    defining_blocks.find(blocks, body);
    let (mut exit_values, mut changed_from, mut levels) =
        (Vec::new(), usize::MAX, vec![0; blocks.len()]);
    // Going backward meets inner loops first. A loop that overlaps a changed one waits for the next run.
    for (place, &block) in blocks.preorder().iter().enumerate().rev() {
        if let Some(around) = nesting.innermost_loop(block) {
            levels[around.index()] = levels[around.index()].max(levels[block.index()] + 1);
        }
        let found = Loop::at(editor, nesting, body, defining_blocks, block, changed_from);
        let Some(found) = found.filter(|_| levels[block.index()] <= MAX_LEVELS) else {
            continue;
        };
        let simplified = exit_values::evaluate_loop(editor, &found, scope, uses, &mut exit_values);
        if simplified
            .or_else(|| scope.loops.then(|| unroll::unroll(editor, &found))?)
            .is_some()
        {
            changed_from = place;
        }
    }
    exit_values::substitute(editor, body, defining_blocks, &exit_values);
}
