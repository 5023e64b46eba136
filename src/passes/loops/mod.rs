//! Removes and unrolls loops.
//!
//! Trip counts are exact, wrap-around included, and come only from constants that cannot be
//! specialized. A loop goes if it is sure to end, has no effects, and leaves behind only values
//! whose last state is known. It is unrolled if it has one way out and is smaller for it once
//! constants are folded; that covers loops that run once or not at all, and those whose exit the
//! first iterations settle. The passes for values and branches then clean up.

mod count;
mod exit_values;
mod shape;
mod simulate;
mod unroll;
mod vectorise;

use super::values::may_vectorise;
use crate::analyses::Nesting;
use crate::editor::Editor;
use crate::options::Pass;
use crate::spirv::{Id, Op};
use exit_values::ExitValues;
use shape::{DefiningBlocks, Loop};

/// Only this many innermost loops of a nest are looked at, since each look takes in all the loops
/// inside.
const MAX_LEVELS: usize = 16;

/// Which of the two passes that work on loops are on.
#[derive(Clone, Copy)]
struct Enabled {
    loops: bool,
    vectors: bool,
}

pub fn simplify_loops(editor: &mut Editor<'_>, body: &[Id]) {
    // A kernel's loop may be left without passing its merge block.
    if editor.is_kernel() {
        return;
    }
    let enabled = Enabled {
        loops: editor.runs(Pass::Loops),
        vectors: may_vectorise(editor),
    };
    if !enabled.loops && !enabled.vectors {
        return;
    }
    if !body.iter().any(|&id| editor.op(id) == Op::LoopMerge) {
        return;
    }

    let nesting = editor.nesting(body);
    let is_all_reachable = nesting.blocks.preorder().len() == nesting.blocks.len();
    if nesting.blocks.is_regular() && is_all_reachable {
        editor.with_table(|editor, table| simplify_each(editor, body, &nesting, enabled, table));
    }
}

fn simplify_each(
    editor: &mut Editor<'_>,
    body: &[Id],
    nesting: &Nesting,
    enabled: Enabled,
    defining_blocks: &mut DefiningBlocks,
) {
    let blocks = &nesting.blocks;
    editor.count_uses(body);
    defining_blocks.find(editor, blocks, body);

    let mut exit_values = ExitValues::default();
    // For each loop's header, how many levels of loops it has, itself included.
    let mut levels = vec![0; blocks.len()];
    // A loop that overlaps a changed one, from this index in preorder on, waits for the next run.
    let mut changed_from = usize::MAX;
    // Going backward meets inner loops first.
    for (index, &block) in blocks.preorder().iter().enumerate().rev() {
        let level = levels[block.index()];
        if let Some(outer) = nesting.innermost_loop(block) {
            levels[outer.index()] = levels[outer.index()].max(level + 1);
        }
        if level > MAX_LEVELS {
            continue;
        }
        let Some(found) = Loop::at(editor, nesting, body, defining_blocks, block, changed_from)
        else {
            continue;
        };

        let mut changed = exit_values::evaluate(editor, &found, enabled, &mut exit_values);
        if !changed && enabled.loops {
            changed = unroll::unroll(editor, &found);
        }
        if changed {
            changed_from = index;
        }
    }
    exit_values.substitute(editor, body, defining_blocks);
}
