//! A function's control flow, as folding reads it before it edits anything.

use crate::analyses::{Block, Nesting};
use crate::spirv::{Id, Inst, Module};

pub struct Graph<'a> {
    pub module: &'a Module,
    pub nesting: &'a Nesting,
    pub body: &'a [Id],
}

impl Graph<'_> {
    pub fn terminator(&self, block: Block) -> Inst<'_> {
        let id = self.nesting.blocks.terminator(self.body, block);
        self.module.get(id)
    }

    pub fn merge_instruction(&self, block: Block) -> Option<Inst<'_>> {
        let blocks = &self.nesting.blocks;
        let id = blocks.merge_instruction(self.module, self.body, block)?;
        Some(self.module.get(id))
    }

    /// The blocks that branch to `block`. A header that only names it is not among them.
    pub fn sources(&self, block: Block) -> impl Iterator<Item = Block> {
        self.nesting
            .real_predecessors(self.module, self.body, block)
    }

    /// Whether it is the entry block, or an earlier block branches to it.
    pub fn is_entered(&self, block: Block) -> bool {
        let predecessors = self.nesting.blocks.predecessors(block);
        let is_real = |source| {
            self.nesting
                .is_real_edge(self.module, self.body, source, block)
        };
        // Going backward meets the header, whose edge is the costly one to test, last.
        let mut earlier = predecessors.iter().rev().filter(|&&source| source < block);
        block == Block::ENTRY || earlier.any(|&source| is_real(source))
    }
}
