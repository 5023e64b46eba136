//! Folds the branches that can go only one way, and removes the blocks that are then out of reach.

mod decide;
mod graph;
mod outcomes;

use crate::analyses::{Block, Blocks};
use crate::editor::Editor;
use crate::spirv::{Id, Op};
use decide::Fold;
pub use decide::only_target;
use graph::Graph;
use outcomes::{Outcome, Stub};

pub fn fold_branches(editor: &mut Editor<'_>, body: &[Id]) {
    let Some(nesting) = &super::constructs(editor, body) else {
        return;
    };
    let blocks = &nesting.blocks;
    let graph = Graph {
        module: editor,
        nesting,
        body,
    };
    // If every block is entered from an earlier one, and no branch folds, then all are live.
    let has_work = |block| !graph.is_entered(block) || decide::decide(&graph, block).is_some();
    if !blocks.all().any(has_work) {
        return;
    }
    let Some(outcomes) = outcomes::find(editor, &graph) else {
        return;
    };

    for block in blocks.all() {
        if outcomes[block.index()].is_live {
            prune_phis(editor, blocks, body, block, &outcomes);
        }
    }
    for block in blocks.all() {
        apply(editor, blocks, body, block, outcomes[block.index()]);
    }
    editor.restore_block_order();
}

/// Gives a block's phis one input for each edge that will lead to it.
fn prune_phis(
    editor: &mut Editor<'_>,
    blocks: &Blocks,
    body: &[Id],
    block: Block,
    outcomes: &[Outcome],
) {
    let own_label = blocks.label(body, block);
    let stub = continue_stub(editor, blocks, body, block, outcomes);
    for &phi in blocks.phis(editor, body, block) {
        let mut operands = Vec::new();
        for (value, label) in editor.get(phi).incoming() {
            let source = outcomes[blocks.of_label(label).index()];
            if source.is_live && source.keeps_edge_to(own_label) {
                operands.extend([value.word(), label.word()]);
            }
        }
        // A stub never runs, so its input can be anything. The phi itself needs no declaration.
        if let Some(stub) = stub {
            operands.extend([phi.word(), stub.word()]);
        }

        if operands != editor.get(phi).operands() {
            editor.rewrite(phi, Op::Phi, editor.type_of(phi), &operands);
        }
    }
}

/// The label of the continue target of the loop at `header`, if only a stub will be left of it.
fn continue_stub(
    editor: &Editor<'_>,
    blocks: &Blocks,
    body: &[Id],
    header: Block,
    outcomes: &[Outcome],
) -> Option<Id> {
    let merge = blocks.merge_instruction(editor, body, header)?;
    let label = editor.get(merge).continue_target().some()?;
    let outcome = outcomes[blocks.of_label(label).index()];
    if outcome.is_live || outcome.stub != Some(Stub::Continue { header }) {
        return None;
    }
    Some(label)
}

fn apply(editor: &mut Editor<'_>, blocks: &Blocks, body: &[Id], block: Block, outcome: Outcome) {
    if outcome.is_live {
        if let Some(fold) = outcome.fold {
            fold_terminator(editor, blocks, body, block, fold);
        }
    } else if let Some(stub) = outcome.stub {
        reduce_to_stub(editor, blocks, body, block, stub);
    } else {
        for &id in &body[blocks.span(block)] {
            editor.remove(id);
        }
    }
}

fn fold_terminator(
    editor: &mut Editor<'_>,
    blocks: &Blocks,
    body: &[Id],
    block: Block,
    fold: Fold,
) {
    let terminator = blocks.terminator(body, block);
    let merge = blocks.merge_instruction(editor, body, block);
    let keeps_construct = merge.is_some() && !fold.drops_merge;
    if keeps_construct && editor.op(terminator) == Op::Switch {
        let selector = editor.get(terminator).condition();
        let operands = [selector.word(), fold.target.word()];
        set_terminator(editor, terminator, Op::Switch, &operands);
        return;
    }

    if fold.drops_merge
        && let Some(merge) = merge
    {
        editor.remove(merge);
    }
    set_terminator(editor, terminator, Op::Branch, &[fold.target.word()]);
}

/// Leaves only a label and a terminator of a block that never runs.
fn reduce_to_stub(editor: &mut Editor<'_>, blocks: &Blocks, body: &[Id], block: Block, stub: Stub) {
    let span = blocks.span(block);
    for &id in &body[span.start + 1..span.end - 1] {
        editor.remove(id);
    }

    let terminator = blocks.terminator(body, block);
    match stub {
        Stub::Continue { header } => {
            let label = blocks.label(body, header);
            set_terminator(editor, terminator, Op::Branch, &[label.word()]);
        }
        Stub::Merge if outcomes::merge_stub_returns(editor, body, editor.op(terminator)) => {
            let value = stub_result(editor, body, terminator);
            set_terminator(editor, terminator, Op::ReturnValue, &[value.word()]);
        }
        Stub::Merge => set_terminator(editor, terminator, Op::Unreachable, &[]),
    }
}

/// A constant for a stub to return: the one that its block returns already, if there is one.
fn stub_result(editor: &mut Editor<'_>, body: &[Id], terminator: Id) -> Id {
    let inst = editor.get(terminator);
    if inst.op == Op::ReturnValue && editor.is_fixed_constant(inst.returned_value()) {
        return inst.returned_value();
    }
    editor.unset_value(editor.type_of(body[0]))
}

/// Makes no edit if the terminator is right already, since the step would then never settle.
fn set_terminator(editor: &mut Editor<'_>, terminator: Id, op: Op, operands: &[u32]) {
    let inst = editor.get(terminator);
    if inst.op != op || inst.operands() != operands {
        editor.rewrite(terminator, op, Id::NONE, operands);
    }
}
