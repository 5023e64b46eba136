//! Which blocks need a phi for which variable: the iterated dominance frontier of its changes.
//!
//! That can be every variable in every block, so the work has a budget. A variable that exceeds its share stays in
//! memory, where it would almost surely be smaller too.

use std::ops::Range;

use super::survey::{Kind, Survey};
use crate::analyses::{Block, Blocks};

/// The steps that a function may take for each access or block.
const STEPS_EACH: usize = 16;
/// Steps beyond those, so that no function of ordinary size runs short.
const EXTRA_STEPS: usize = 1 << 15;

#[derive(Default)]
pub struct Placement {
    /// Each phi's variable and block, in order of variable.
    pub phis: Vec<(usize, Block)>,
    /// The variables that exceeded their share, and have no phis.
    pub abandoned: Vec<usize>,
}

#[derive(Clone, Default)]
struct LiveRange {
    changed_in: Vec<Block>,
    accesses: usize,
    crosses_blocks: bool,
    /// The block of a whole store that dominates every other access. Only the blocks below it can need a phi.
    defined_in: Option<Block>,
}

/// `accesses` gives each block's part of the survey's.
pub fn place_phis(blocks: &Blocks, survey: &Survey, accesses: &[Range<usize>]) -> Placement {
    let (live_ranges, mut placement) =
        (live_ranges(blocks, survey, accesses), Placement::default());
    let mut crossing = live_ranges
        .into_iter()
        .enumerate()
        .filter(|(_, range)| range.crosses_blocks)
        .peekable();
    let Some(frontiers) = crossing.peek().and_then(|_| dominance_frontiers(blocks)) else {
        return Placement {
            abandoned: crossing.map(|(variable, _)| variable).collect(),
            ..placement
        };
    };
    let mut has_phi_for = vec![usize::MAX; blocks.len()];
    for (
        variable,
        LiveRange {
            changed_in: mut pending,
            accesses,
            defined_in,
            ..
        },
    ) in crossing
    {
        let (first, share) = (
            placement.phis.len(),
            STEPS_EACH * accesses + EXTRA_STEPS / survey.variables.len(),
        );
        let is_in_scope = |block| {
            defined_in
                .is_none_or(|definition| definition != block && blocks.dominates(definition, block))
        };
        let mut steps = 0;
        while let Some(changed) = pending.pop().filter(|_| steps <= share) {
            for &block in frontiers[changed.index()].iter().take(share + 1) {
                steps += 1;
                if is_in_scope(block)
                    && std::mem::replace(&mut has_phi_for[block.index()], variable) != variable
                {
                    steps += blocks.predecessors(block).len();
                    placement.phis.push((variable, block));
                    pending.push(block);
                }
            }
        }
        if steps > share {
            placement.phis.truncate(first);
            placement.abandoned.push(variable);
        }
    }
    placement
}

fn live_ranges(blocks: &Blocks, survey: &Survey, accesses: &[Range<usize>]) -> Vec<LiveRange> {
    let mut live_ranges = vec![LiveRange::default(); survey.variables.len()];
    for &block in blocks.preorder() {
        for access in &survey.accesses[accesses[block.index()].clone()] {
            let (range, is_whole_store) = (
                &mut live_ranges[access.variable],
                survey.is_whole_store(access),
            );
            range.defined_in = match range.accesses {
                0 => is_whole_store.then_some(block),
                _ => range
                    .defined_in
                    .filter(|&definition| blocks.dominates(definition, block)),
            };
            range.accesses += 1;
            if range.changed_in.last() != Some(&block) {
                range.crosses_blocks |= !is_whole_store;
                range
                    .changed_in
                    .extend((access.kind != Kind::Load).then_some(block));
            }
        }
    }
    live_ranges
}

/// Returns `None` if they are too large, as in a nest of hundreds of `do` loops.
fn dominance_frontiers(blocks: &Blocks) -> Option<Vec<Vec<Block>>> {
    let (mut frontiers, mut room) = (
        vec![Vec::new(); blocks.len()],
        STEPS_EACH * blocks.len() + EXTRA_STEPS,
    );
    for &join in blocks
        .preorder()
        .iter()
        .filter(|&&block| blocks.predecessors(block).len() > 1)
    {
        for mut runner in blocks
            .predecessors(join)
            .iter()
            .copied()
            .filter(|&source| blocks.is_reachable(source))
        {
            while runner != blocks.dominator(join)
                && frontiers[runner.index()].last() != Some(&join)
            {
                room = room.checked_sub(1)?;
                frontiers[runner.index()].push(join);
                runner = blocks.dominator(runner);
            }
        }
    }
    Some(frontiers)
}
