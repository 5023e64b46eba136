//! The order of the blocks, and their dominator tree.

use super::{Block, Blocks};

impl Blocks {
    pub(super) fn rank_blocks(&mut self) {
        self.reverse_postorder.clear();
        let Some(entry) = self.facts.first_mut() else {
            return;
        };
        entry.rank = 0;
        // `preorder` is free to be the stack, and `scratch` counts the successors tried.
        self.scratch.fill(0);
        self.preorder.clear();
        self.preorder.push(Block::ENTRY);
        while let Some(&block) = self.preorder.last() {
            let Some(&next) = self
                .successors(block)
                .get(self.scratch[block.index()] as usize)
            else {
                self.reverse_postorder.extend(self.preorder.pop());
                continue;
            };
            self.scratch[block.index()] += 1;
            if !self.is_reachable(next) {
                self.facts[next.index()].rank = 0;
                self.preorder.push(next);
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
            if let [only] = *self.predecessors(block) {
                self.facts[block.index()].dominator = only;
                continue;
            }
            sources.clear();
            sources.extend(
                self.predecessors(block)
                    .iter()
                    .filter(|&&source| self.rank(source) < self.rank(block)),
            );
            // Deepest first, so that a long chain of early exits is climbed once.
            sources.sort_unstable_by_key(|&source| std::cmp::Reverse(self.rank(source)));
            let common = sources
                .iter()
                .copied()
                .reduce(|left, right| self.common_dominator(left, right));
            self.facts[block.index()].dominator = common.unwrap_or_default();
        }
        self.number_tree();
    }

    fn common_dominator(&self, mut left: Block, mut right: Block) -> Block {
        while left != right {
            let deeper = if self.rank(left) > self.rank(right) {
                &mut left
            } else {
                &mut right
            };
            *deeper = self.facts[deeper.index()].dominator;
        }
        left
    }

    pub(super) fn number_tree(&mut self) {
        let sizes = &mut self.scratch;
        sizes.fill(1);
        for block in self.reverse_postorder.iter().skip(1).rev() {
            sizes[self.facts[block.index()].dominator.index()] += sizes[block.index()];
        }
        self.preorder
            .resize(self.reverse_postorder.len(), Block::ENTRY);
        // Each range grows as the block's children are placed.
        for &block in &self.reverse_postorder {
            let mut start = 0;
            if block != Block::ENTRY {
                let parent = self.facts[block.index()].dominator;
                let end = &mut self.facts[parent.index()].dominated.end;
                start = std::mem::replace(end, *end + sizes[block.index()]);
            }
            self.facts[block.index()].dominated = start..start + 1;
            self.preorder[start as usize] = block;
        }
    }

    pub(super) fn dominators_hold(&self) -> bool {
        self.reverse_postorder.iter().all(|&block| {
            let is_natural = |&next: &Block| {
                next != Block::ENTRY
                    && (self.rank(next) > self.rank(block) || self.dominates(next, block))
            };
            self.facts[block.index()].dominator <= block
                && self.successors(block).iter().all(is_natural)
        })
    }
}
