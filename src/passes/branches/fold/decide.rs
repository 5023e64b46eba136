//! Decides whether a block's branch can be folded, and whether its construct then goes.

use super::graph::Graph;
use crate::analyses::Block;
use crate::spirv::{Id, Inst, Module, Op};

#[derive(Clone, Copy)]
pub struct Fold {
    /// The one label that the terminator is to branch to.
    pub target: Id,
    pub drops_merge: bool,
}

/// Returns `None` if the block's terminator and merge instruction stay as they are.
pub fn decide(graph: &Graph<'_>, block: Block) -> Option<Fold> {
    let terminator = graph.terminator(block);
    let target = only_target(graph.module, terminator)?;
    let merge = graph.merge_instruction(block);
    let is_unconditional = terminator.op == Op::Branch;
    if is_unconditional && merge.is_none() {
        return None;
    }

    if !graph.nesting.blocks.is_reachable(block) || would_lose_back_edge(graph, block, target) {
        return None;
    }
    let drops_merge = match merge {
        None => false,
        Some(merge) if merge.op == Op::LoopMerge => can_drop_loop(graph, block, merge),
        Some(merge) => return decide_selection(graph, block, merge, target),
    };
    if is_unconditional && !drops_merge {
        return None;
    }
    Some(Fold {
        target,
        drops_merge,
    })
}

fn would_lose_back_edge(graph: &Graph<'_>, block: Block, target: Id) -> bool {
    let blocks = &graph.nesting.blocks;
    let heads_loop_around = |header: Block| {
        blocks.dominates(header, block)
            && graph
                .merge_instruction(header)
                .is_some_and(|merge| merge.op == Op::LoopMerge)
    };
    graph
        .terminator(block)
        .successors()
        .any(|label| label != target && heads_loop_around(blocks.of_label(label)))
}

/// Whether a loop never repeats, and has no break that needs the construct.
fn can_drop_loop(graph: &Graph<'_>, header: Block, merge: Inst<'_>) -> bool {
    let blocks = &graph.nesting.blocks;
    let continue_target = blocks.of_label(merge.continue_target());
    let may_repeat = continue_target == header || graph.sources(continue_target).next().is_some();
    !may_repeat && is_fallen_into(graph, blocks.of_label(merge.merge_block()), header)
}

fn decide_selection(graph: &Graph<'_>, header: Block, merge: Inst<'_>, target: Id) -> Option<Fold> {
    if graph.nesting.has_inner_join(header) {
        return None;
    }
    let blocks = &graph.nesting.blocks;
    let taken = blocks.of_label(target);
    let merge_block = blocks.of_label(merge.merge_block());
    let mut untaken = untaken_arms(graph, header, taken);

    let drops_merge = if graph.terminator(header).op == Op::BranchConditional {
        // An `if` cannot keep its construct with one target, so it folds only if that can go.
        if untaken.any(|arm| is_entered_sideways(graph, arm, header))
            || breaks_out(graph, taken, header, merge_block)
        {
            return None;
        }
        true
    } else {
        // Falling into another case is a way out of a construct only while that is still a case.
        if !untaken.all(|case| is_fallen_into(graph, case, header)) {
            return None;
        }
        is_fallen_into(graph, merge_block, header)
    };
    Some(Fold {
        target,
        drops_merge,
    })
}

/// The first blocks of a selection's own arms or cases, other than `taken`.
fn untaken_arms(graph: &Graph<'_>, header: Block, taken: Block) -> impl Iterator<Item = Block> {
    let nesting = graph.nesting;
    let successors = nesting.blocks.successors(header).iter().copied();
    successors.filter(move |&arm| {
        arm != taken && nesting.blocks.dominator(arm) == header && !nesting.is_merge(arm)
    })
}

/// Whether another arm branches to this one.
fn is_entered_sideways(graph: &Graph<'_>, arm: Block, header: Block) -> bool {
    let blocks = &graph.nesting.blocks;
    blocks
        .predecessors(arm)
        .iter()
        .any(|&source| source != header && !blocks.dominates(arm, source))
}

/// Whether an arm reaches the merge block other than by falling through.
fn breaks_out(graph: &Graph<'_>, arm: Block, header: Block, merge_block: Block) -> bool {
    graph.sources(merge_block).any(|source| {
        graph.nesting.blocks.dominates(arm, source) && !falls_through(graph, source, header)
    })
}

/// Whether every branch to `block` falls through.
fn is_fallen_into(graph: &Graph<'_>, block: Block, header: Block) -> bool {
    graph
        .sources(block)
        .all(|source| falls_through(graph, source, header))
}

/// Whether `source` branches unconditionally once `header` is folded, and from no inner construct.
fn falls_through(graph: &Graph<'_>, source: Block, header: Block) -> bool {
    if source == header {
        return true;
    }
    graph.nesting.is_directly_in(source, header) && graph.terminator(source).op == Op::Branch
}

/// The one label to which a terminator can branch, if there is one.
#[inline]
pub fn only_target(module: &Module, terminator: Inst<'_>) -> Option<Id> {
    match terminator.op {
        Op::Branch => terminator.target_label().some(),
        Op::BranchConditional => only_target_of_condition(module, terminator),
        Op::Switch => only_target_of_switch(module, terminator),
        _ => None,
    }
}

fn only_target_of_condition(module: &Module, branch: Inst<'_>) -> Option<Id> {
    if branch.true_label() == branch.false_label() || module.bits(branch.condition())? == 1 {
        return Some(branch.true_label());
    }
    Some(branch.false_label())
}

fn only_target_of_switch(module: &Module, switch: Inst<'_>) -> Option<Id> {
    let mut labels = switch.successors();
    let first = labels.next()?;
    if labels.all(|label| label == first) {
        return Some(first);
    }

    let selector = module.bits(switch.condition())?;
    switch_target(module, switch, selector)
}

/// The label that an `OpSwitch` takes for a zero-extended selector.
fn switch_target(module: &Module, switch: Inst<'_>, selector: u64) -> Option<Id> {
    const DEFAULT: usize = 1;
    const FIRST_CASE: usize = 2;

    let width = module.width(module.type_of(switch.condition()))?;
    let width_mask = u64::MAX >> (u64::BITS - width);
    let literal_words = width.div_ceil(u32::BITS) as usize;
    // Each case is a literal, low word first, and then a label.
    for case in (FIRST_CASE..switch.operands().len()).step_by(literal_words + 1) {
        let mut literal = u64::from(switch.literal(case));
        if literal_words > 1 {
            literal |= u64::from(switch.literal(case + 1)) << u32::BITS;
        }
        if literal & width_mask == selector {
            return switch.id(case + literal_words).some();
        }
    }
    Some(switch.id(DEFAULT))
}
