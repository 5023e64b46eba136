use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::{Block, Blocks};
use crate::spirv::testing::with_graph;

fn analysed(successors: &[Vec<usize>]) -> Blocks {
    let module = with_graph(successors);
    let mut blocks = Blocks::default();
    blocks.analyse(&module, &module.sections.functions[0].body);
    blocks
}

/// The blocks that the entry reaches without passing `avoided`.
fn reached(successors: &[Vec<usize>], avoided: Option<usize>) -> Vec<bool> {
    let mut is_reached = vec![false; successors.len()];
    let mut pending = vec![0];
    while let Some(block) = pending.pop() {
        if Some(block) != avoided && !is_reached[block] {
            is_reached[block] = true;
            pending.extend(&successors[block]);
        }
    }
    is_reached
}

/// Each block's successors. Most edges lead forward, and none leads to the entry block.
fn random_graph(random: &mut ChaCha8Rng) -> Vec<Vec<usize>> {
    let block_count: usize = random.random_range(2..10);
    let mut successors = Vec::new();
    for block in 0..block_count {
        let may_lead_back = random.random_bool(0.2);
        let lowest = if may_lead_back {
            1
        } else {
            (block + 1).min(block_count - 1)
        };
        let edge_count = random.random_range(1..4);
        let targets = (0..edge_count).map(|_| random.random_range(lowest..block_count));
        successors.push(targets.collect());
    }
    successors
}

/// Compares with the definition: a block dominates those that cannot be reached without it.
fn check_dominance(successors: &[Vec<usize>], blocks: &Blocks) {
    let is_reachable = reached(successors, None);
    for upper in blocks.all() {
        assert_eq!(blocks.is_reachable(upper), is_reachable[upper.index()]);

        let is_reached_without = reached(successors, Some(upper.index()));
        for lower in blocks.all().filter(|lower| is_reachable[lower.index()]) {
            let claimed = blocks.dominates(upper, lower);
            let holds = !is_reached_without[lower.index()];
            if claimed || blocks.is_regular() {
                assert_eq!(claimed, holds, "{successors:?}: {upper:?} {lower:?}");
            }
        }
    }
}

#[test]
fn a_loop_with_a_diamond_and_an_unreachable_block() {
    let blocks = analysed(&[
        vec![1],
        vec![2, 3],
        vec![4],
        vec![4],
        vec![1, 5],
        vec![],
        vec![5],
    ]);
    assert!(blocks.is_regular());

    let dominators: Vec<u32> = (0..6)
        .map(|block| blocks.dominator(Block(block)).0)
        .collect();
    assert_eq!(dominators, [0, 0, 1, 1, 1, 4]);
    assert_eq!(blocks.predecessors(Block(5)), [Block(4), Block(6)]);
    assert!(!blocks.is_reachable(Block(6)));
    assert!(!blocks.dominates(Block::ENTRY, Block(6)));
}

#[test]
fn a_loop_with_two_entries_is_irregular() {
    assert!(!analysed(&[vec![1, 2], vec![2], vec![1]]).is_regular());
}

#[test]
fn dominance_is_exact_in_regular_graphs_and_never_overstated_in_others() {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let mut regular_count = 0;
    for _ in 0..3000 {
        let successors = random_graph(&mut random);
        let blocks = analysed(&successors);
        check_dominance(&successors, &blocks);
        if blocks.is_regular() {
            regular_count += 1;
        }
    }
    assert!((1000..2900).contains(&regular_count), "{regular_count}");
}
