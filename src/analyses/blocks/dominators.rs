//! The order of the blocks, and their dominator tree.

use std::cmp::Reverse;

use super::{Block, Blocks, UNREACHED, part};

impl Blocks {
    /// Puts the reachable blocks in reverse postorder, by a depth-first search.
    pub(super) fn rank_blocks(&mut self) {
        /// Marks a block as reached until its true rank is known.
        const REACHED: u32 = 0;

        self.reverse_postorder.clear();
        let Some(entry) = self.facts.first_mut() else {
            return;
        };
        entry.rank = REACHED;

        // `preorder` is not filled until later, so its buffer can serve as the stack.
        let stack = &mut self.preorder;
        stack.clear();
        stack.push(Block::ENTRY);
        let successors_tried = &mut self.scratch;
        successors_tried.fill(0);
        while let Some(&block) = stack.last() {
            let successors = part(&self.successors, &self.facts[block.index()].successors);
            let tried = &mut successors_tried[block.index()];
            let Some(&next) = successors.get(*tried as usize) else {
                stack.pop();
                self.reverse_postorder.push(block);
                continue;
            };
            *tried += 1;
            if self.facts[next.index()].rank == UNREACHED {
                self.facts[next.index()].rank = REACHED;
                stack.push(next);
            }
        }

        self.reverse_postorder.reverse();
        for (rank, block) in self.reverse_postorder.iter().enumerate() {
            self.facts[block.index()].rank = rank as u32;
        }
    }

    /// One sweep is enough if the graph is reducible, because back edges then add nothing.
    pub(super) fn find_dominators(&mut self) {
        let mut sources = Vec::new();
        for &block in self.reverse_postorder.iter().skip(1) {
            let predecessors = self.predecessors(block);
            if let [only] = *predecessors {
                self.facts[block.index()].dominator = only;
                continue;
            }

            let is_forward_edge = |&source: &Block| self.rank(source) < self.rank(block);
            if let [first, second] = *predecessors
                && is_forward_edge(&first)
                && is_forward_edge(&second)
            {
                self.facts[block.index()].dominator = self.common_dominator(first, second);
                continue;
            }

            sources.clear();
            sources.extend(predecessors.iter().copied().filter(is_forward_edge));
            // Deepest first, so that a long chain of early exits is climbed once.
            sources.sort_unstable_by_key(|&source| Reverse(self.rank(source)));
            let common = sources
                .iter()
                .copied()
                .reduce(|left, right| self.common_dominator(left, right));
            self.facts[block.index()].dominator = common.unwrap_or(Block::ENTRY);
        }
        self.number_tree();
    }

    fn common_dominator(&self, mut left: Block, mut right: Block) -> Block {
        while left != right {
            if self.rank(left) > self.rank(right) {
                left = self.dominator(left);
            } else {
                right = self.dominator(right);
            }
        }
        left
    }

    /// Lays the dominator tree out in `preorder`, and gives each block the range of its subtree.
    pub(super) fn number_tree(&mut self) {
        let subtree_sizes = &mut self.scratch;
        subtree_sizes.fill(1);
        for block in self.reverse_postorder.iter().skip(1).rev() {
            let parent = self.facts[block.index()].dominator;
            subtree_sizes[parent.index()] += subtree_sizes[block.index()];
        }

        let reachable_count = self.reverse_postorder.len();
        self.preorder.resize(reachable_count, Block::ENTRY);
        // Each range grows as the block's children are placed.
        for &block in &self.reverse_postorder {
            let mut start = 0;
            if block != Block::ENTRY {
                let parent = self.facts[block.index()].dominator;
                let parent_range = &mut self.facts[parent.index()].dominated;
                start = parent_range.end;
                parent_range.end += subtree_sizes[block.index()];
            }
            self.facts[block.index()].dominated = start..start + 1;
            self.preorder[start as usize] = block;
        }
    }

    /// Whether the graph is reducible, as `find_dominators` assumes, and no block stands before its
    /// dominator.
    pub(super) fn dominators_hold(&self) -> bool {
        self.reverse_postorder.iter().all(|&block| {
            let mut successors = self.successors(block).iter();
            self.dominator(block) <= block
                && successors.all(|&next| self.is_reducible_edge(block, next))
        })
    }

    /// Whether an edge leads forward, or back to a dominator other than the entry block.
    fn is_reducible_edge(&self, source: Block, target: Block) -> bool {
        let leads_forward = self.rank(target) > self.rank(source);
        target != Block::ENTRY && (leads_forward || self.dominates(target, source))
    }
}
