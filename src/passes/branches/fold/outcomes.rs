//! Works out what becomes of each block once the branches are folded.

use super::decide::{Fold, decide};
use super::graph::Graph;
use crate::analyses::Block;
use crate::editor::Editor;
use crate::spirv::{Id, Op};
use crate::workarounds::spirv_cross;

#[derive(Clone, Copy)]
pub struct Outcome {
    pub fold: Option<Fold>,
    /// Whether it can still be reached.
    pub is_live: bool,
    /// What has to stay of it if it cannot.
    pub stub: Option<Stub>,
}

/// The role in which a live header names a block.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stub {
    Merge,
    Continue { header: Block },
}

impl Outcome {
    /// Whether the terminator's edge to `label` survives.
    pub fn keeps_edge_to(self, label: Id) -> bool {
        self.fold.is_none_or(|fold| fold.target == label)
    }

    fn drops_merge(self) -> bool {
        self.fold.is_some_and(|fold| fold.drops_merge)
    }
}

/// The outcome for each block, or `None` if the function has to stay as it is.
pub fn find(editor: &Editor<'_>, graph: &Graph<'_>) -> Option<Vec<Outcome>> {
    let blocks = &graph.nesting.blocks;
    let mut outcomes: Vec<Outcome> = blocks
        .all()
        .map(|block| Outcome {
            fold: decide(graph, block),
            is_live: false,
            stub: None,
        })
        .collect();
    mark_live(graph, &mut outcomes);

    for header in blocks.all() {
        let outcome = outcomes[header.index()];
        if !outcome.is_live || outcome.drops_merge() {
            continue;
        }
        let Some(merge) = graph.merge_instruction(header) else {
            continue;
        };

        let merge_block = blocks.of_label(merge.merge_block());
        if is_dead_end_in_continue(graph, &outcomes, merge_block) {
            return None;
        }
        outcomes[merge_block.index()]
            .stub
            .get_or_insert(Stub::Merge);

        if merge.op == Op::LoopMerge {
            let target = blocks.of_label(merge.continue_target());
            // A stub gets a back edge, but a live continue construct has to keep its own.
            if outcomes[target.index()].is_live && !has_live_back_edge(graph, &outcomes, header) {
                return None;
            }
            outcomes[target.index()].stub = Some(Stub::Continue { header });
        }
    }

    if loses_every_return(editor, graph, &outcomes) {
        return None;
    }
    Some(outcomes)
}

fn mark_live(graph: &Graph<'_>, outcomes: &mut [Outcome]) {
    let mut pending = vec![Block::ENTRY];
    while let Some(block) = pending.pop() {
        let outcome = &mut outcomes[block.index()];
        if outcome.is_live {
            continue;
        }
        outcome.is_live = true;
        for label in graph.terminator(block).successors() {
            if outcome.keeps_edge_to(label) {
                pending.push(graph.nesting.blocks.of_label(label));
            }
        }
    }
}

/// A continue construct may have no way out but its back edge, so it cannot hold a merge stub.
fn is_dead_end_in_continue(graph: &Graph<'_>, outcomes: &[Outcome], merge_block: Block) -> bool {
    !outcomes[merge_block.index()].is_live && graph.nesting.is_in_continue(merge_block)
}

fn has_live_back_edge(graph: &Graph<'_>, outcomes: &[Outcome], header: Block) -> bool {
    let blocks = &graph.nesting.blocks;
    blocks
        .predecessors(header)
        .iter()
        .any(|&source| outcomes[source.index()].is_live && blocks.dominates(header, source))
}

/// Whether the function has a return that has to stay, and would be left with none.
fn loses_every_return(editor: &Editor<'_>, graph: &Graph<'_>, outcomes: &[Outcome]) -> bool {
    let mut had_return = false;
    for block in graph.nesting.blocks.all() {
        let terminator = graph.terminator(block).op;
        let outcome = outcomes[block.index()];
        let will_return = if outcome.is_live {
            spirv_cross::needs_one_to_stay(terminator)
        } else {
            outcome.stub == Some(Stub::Merge) && merge_stub_returns(editor, graph.body, terminator)
        };
        if will_return {
            return false;
        }
        had_return |= spirv_cross::needs_one_to_stay(terminator);
    }
    had_return
}

/// Whether the stub of a merge block with this terminator returns a value.
pub fn merge_stub_returns(editor: &Editor<'_>, body: &[Id], terminator: Op) -> bool {
    let result_type = editor.type_of(body[0]);
    spirv_cross::wants_return_in_stub(editor.types(), result_type, terminator)
}
