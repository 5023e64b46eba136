//! Which blocks need a phi for which variable: the iterated dominance frontier of its changes.
//!
//! That can be every variable in every block, so the work has a budget. A variable that exceeds its
//! share stays in memory, where it would almost surely be smaller too.

use std::ops::Range;

use super::variables::{AccessId, AccessKind, Survey, VariableId};
use crate::analyses::{Block, Blocks};

/// The steps that a function may take for each access or block.
const STEPS_EACH: usize = 16;
/// Steps beyond those, so that no function of ordinary size runs short.
const EXTRA_STEPS: usize = 1 << 15;

#[derive(Default)]
pub struct Placement {
    /// In order of variable.
    pub phis: Vec<PlacedPhi>,
    /// The variables that exceeded their share, and have no phis.
    pub abandoned: Vec<VariableId>,
}

pub struct PlacedPhi {
    pub variable: VariableId,
    pub block: Block,
}

#[derive(Clone, Default)]
struct LiveRange {
    changed_in: Vec<Block>,
    accesses: usize,
    /// Some block uses a content that another one has left.
    crosses_blocks: bool,
    /// The block of a whole store that dominates every other access. Only the blocks below it can
    /// need a phi.
    defined_in: Option<Block>,
}

/// `accesses` gives the accesses in each block.
pub fn place_phis(blocks: &Blocks, survey: &Survey, accesses: &[Range<AccessId>]) -> Placement {
    let ranges = live_ranges(blocks, survey, accesses);
    if !ranges.iter().any(|range| range.crosses_blocks) {
        return Placement::default();
    }
    let crossing = ranges
        .into_iter()
        .enumerate()
        .filter(|(_, range)| range.crosses_blocks);
    let Some(frontiers) = dominance_frontiers(blocks) else {
        return Placement {
            phis: Vec::new(),
            abandoned: crossing.map(|(variable, _)| variable).collect(),
        };
    };

    let mut placer = Placer {
        blocks,
        frontiers,
        latest_phi: vec![None; blocks.len()],
        placement: Placement::default(),
    };
    for (variable, range) in crossing {
        let budget = STEPS_EACH * range.accesses + EXTRA_STEPS / survey.variables.len();
        placer.place(variable, range, budget);
    }
    placer.placement
}

struct Placer<'a> {
    blocks: &'a Blocks,
    frontiers: Vec<Vec<Block>>,
    /// For each block, the last variable that has got a phi there.
    latest_phi: Vec<Option<VariableId>>,
    placement: Placement,
}

impl Placer<'_> {
    /// Places the phis of one variable, or abandons it if that takes more than `budget` steps.
    fn place(&mut self, variable: VariableId, range: LiveRange, budget: usize) {
        let is_in_scope = |block: Block| match range.defined_in {
            Some(definition) => definition != block && self.blocks.dominates(definition, block),
            None => true,
        };
        let earlier_phis = self.placement.phis.len();
        let mut pending = range.changed_in;
        let mut steps = 0;
        while let Some(changed) = pending.pop() {
            for &block in self.frontiers[changed.index()].iter().take(budget + 1) {
                steps += 1;
                if is_in_scope(block) && self.latest_phi[block.index()] != Some(variable) {
                    self.latest_phi[block.index()] = Some(variable);
                    self.placement.phis.push(PlacedPhi { variable, block });
                    pending.push(block);
                    steps += self.blocks.predecessors(block).len();
                }
            }
            if steps > budget {
                self.placement.phis.truncate(earlier_phis);
                self.placement.abandoned.push(variable);
                return;
            }
        }
    }
}

fn live_ranges(blocks: &Blocks, survey: &Survey, accesses: &[Range<AccessId>]) -> Vec<LiveRange> {
    let mut ranges = vec![LiveRange::default(); survey.variables.len()];
    for &block in blocks.preorder() {
        for access in &survey.accesses[accesses[block.index()].clone()] {
            let range = &mut ranges[access.variable];
            let is_whole_store = survey.is_whole_store(access);
            if range.accesses == 0 && is_whole_store {
                range.defined_in = Some(block);
            } else if let Some(definition) = range.defined_in
                && !blocks.dominates(definition, block)
            {
                range.defined_in = None;
            }
            range.accesses += 1;

            let has_changed_here = range.changed_in.last() == Some(&block);
            if !has_changed_here {
                range.crosses_blocks |= !is_whole_store;
                if access.kind != AccessKind::Load {
                    range.changed_in.push(block);
                }
            }
        }
    }
    ranges
}

/// Returns `None` if the frontiers are too large, as in a nest of hundreds of `do` loops.
fn dominance_frontiers(blocks: &Blocks) -> Option<Vec<Vec<Block>>> {
    let mut frontiers = vec![Vec::new(); blocks.len()];
    let mut budget = STEPS_EACH * blocks.len() + EXTRA_STEPS;
    for &join in blocks.preorder() {
        let sources = blocks.predecessors(join);
        if sources.len() < 2 {
            continue;
        }
        let dominator = blocks.dominator(join);
        for &source in sources
            .iter()
            .filter(|&&source| blocks.is_reachable(source))
        {
            let mut runner = source;
            while runner != dominator && frontiers[runner.index()].last() != Some(&join) {
                budget = budget.checked_sub(1)?;
                frontiers[runner.index()].push(join);
                runner = blocks.dominator(runner);
            }
        }
    }
    Some(frontiers)
}
