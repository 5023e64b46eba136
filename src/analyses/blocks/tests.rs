use rand::{Rng, SeedableRng};

use super::{Block, Blocks};
use crate::spirv::Module;
use crate::spirv::testing::with_graph;

fn analysed(successors: &[Vec<usize>]) -> Blocks {
    let (module, mut blocks): (Module, _) = (with_graph(successors), Blocks::default());
    blocks.analyse(&module, &module.sections.functions[0].body);
    blocks
}

/// The blocks that the entry reaches without passing `avoided`.
fn reached(successors: &[Vec<usize>], avoided: Option<usize>) -> Vec<bool> {
    let (mut is_reached, mut pending) = (vec![false; successors.len()], vec![0]);
    while let Some(block) = pending.pop() {
        if Some(block) != avoided && !std::mem::replace(&mut is_reached[block], true) {
            pending.extend(&successors[block]);
        }
    }
    is_reached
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
    assert_eq!(
        (0..6)
            .map(|block| blocks.dominator(Block(block)).0)
            .collect::<Vec<_>>(),
        [0, 0, 1, 1, 1, 4]
    );
    assert_eq!(blocks.predecessors(Block(5)), [Block(4), Block(6)]);
    assert!(!blocks.is_reachable(Block(6)) && !blocks.dominates(Block::ENTRY, Block(6)));
}

#[test]
fn a_loop_with_two_entries_is_irregular() {
    assert!(!analysed(&[vec![1, 2], vec![2], vec![1]]).is_regular());
}

#[test]
fn dominance_is_exact_in_regular_graphs_and_never_overstated_in_others() {
    let (mut random, mut regular) = (rand_chacha::ChaCha8Rng::seed_from_u64(1), 0);
    for _ in 0..3000 {
        let count = random.random_range(2..10);
        let mut targets = |block: usize| {
            let lowest = if random.random_bool(0.2) {
                1
            } else {
                (block + 1).min(count - 1)
            };
            (0..random.random_range(1..4))
                .map(|_| random.random_range(lowest..count))
                .collect()
        };
        let successors: Vec<Vec<usize>> = (0..count).map(&mut targets).collect();
        let (blocks, is_reachable) = (analysed(&successors), reached(&successors, None));
        regular += usize::from(blocks.is_regular());
        for upper in blocks.all() {
            assert_eq!(blocks.is_reachable(upper), is_reachable[upper.index()]);
            let is_reached = reached(&successors, Some(upper.index()));
            for lower in blocks.all().filter(|lower| is_reachable[lower.index()]) {
                let (claimed, holds) = (blocks.dominates(upper, lower), !is_reached[lower.index()]);
                assert!(
                    claimed == holds || (holds && !blocks.is_regular()),
                    "{successors:?}: {upper:?} {lower:?}"
                );
            }
        }
    }
    assert!((1000..2900).contains(&regular), "{regular}");
}
