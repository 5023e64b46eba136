//! One function's blocks, edges and dominators.

mod dominators;
mod graph;
#[cfg(test)]
mod tests;

use std::ops::Range;

use crate::spirv::{Id, IdMap, Module, Op};

/// A block's index in its function. The entry block is 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Block(u32);

impl Block {
    pub const ENTRY: Self = Self(0);

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// The rank of a block that no path from the entry block reaches.
const UNREACHED: u32 = u32::MAX;

#[derive(Clone)]
struct Facts {
    /// Positions in the body, from the label to the terminator.
    span: Range<u32>,
    /// The block's part of `Blocks::successors`.
    successors: Range<u32>,
    /// The block's part of `Blocks::predecessors`.
    predecessors: Range<u32>,
    /// Its index in reverse postorder.
    rank: u32,
    dominator: Block,
    /// The part of `Blocks::preorder` that it dominates, itself first.
    dominated: Range<u32>,
    /// A loop header's merge block. Only the structural graph records it.
    loop_merge: Option<Block>,
}

/// A control flow graph with its dominator tree. The buffers serve one function after another.
#[derive(Clone, Default)]
pub struct Blocks {
    facts: Vec<Facts>,
    by_label: IdMap<Block>,
    successors: Vec<Block>,
    predecessors: Vec<Block>,
    reverse_postorder: Vec<Block>,
    preorder: Vec<Block>,
    regular: bool,
    /// Whether a header's merge block and continue target count as its successors.
    structural: bool,
    /// Working space, kept to spare allocations.
    scratch: Vec<u32>,
}

fn part<'a>(list: &'a [Block], range: &Range<u32>) -> &'a [Block] {
    &list[range.start as usize..range.end as usize]
}

impl Blocks {
    /// For the graph by which structured control flow is defined.
    pub fn structural() -> Self {
        Self {
            structural: true,
            ..Self::default()
        }
    }

    pub fn analyse(&mut self, module: &Module, body: &[Id]) {
        self.find_blocks(module, body);
        // Most functions are one block.
        if self.is_one_block_without_edges(module, body) {
            self.analyse_one_block();
            return;
        }

        self.find_successors(module, body);
        self.find_predecessors();
        self.rank_blocks();
        self.find_dominators();
        self.regular = self.dominators_hold();
        if !self.regular {
            // Claim only that the entry block dominates the others, which is true of any graph.
            for facts in &mut self.facts {
                facts.dominator = Block::ENTRY;
            }
            self.number_tree();
        }
    }

    fn is_one_block_without_edges(&self, module: &Module, body: &[Id]) -> bool {
        if self.len() != 1 {
            return false;
        }
        let terminator = module.get(self.terminator(body, Block::ENTRY));
        terminator.successors().next().is_none()
    }

    fn analyse_one_block(&mut self) {
        let entry = &mut self.facts[Block::ENTRY.index()];
        entry.rank = 0;
        entry.dominated = 0..1;
        self.regular = true;
        self.preorder.clear();
        self.preorder.push(Block::ENTRY);
        self.reverse_postorder.clone_from(&self.preorder);
    }

    /// Whether the graph is reducible and each block stands after its dominator. If not, little
    /// dominance is known.
    pub fn is_regular(&self) -> bool {
        self.regular
    }

    pub fn len(&self) -> usize {
        self.facts.len()
    }

    /// The block that a label opens. For any other id the answer means nothing.
    pub fn of_label(&self, label: Id) -> Block {
        let last = Block(self.facts.len().saturating_sub(1) as u32);
        self.by_label[label].min(last)
    }

    pub fn label(&self, body: &[Id], block: Block) -> Id {
        body[self.span(block).start]
    }

    pub fn terminator(&self, body: &[Id], block: Block) -> Id {
        body[self.span(block).end - 1]
    }

    /// A header's `OpSelectionMerge` or `OpLoopMerge`.
    pub fn merge_instruction(&self, module: &Module, body: &[Id], block: Block) -> Option<Id> {
        let before_terminator = body[self.span(block).end - 2];
        module
            .op(before_terminator)
            .is_merge()
            .then_some(before_terminator)
    }

    /// The phis that open a block, with any removed instructions among them.
    pub fn phis<'a>(&self, module: &Module, body: &'a [Id], block: Block) -> &'a [Id] {
        let after_label = &body[self.span(block)][1..];
        let count = after_label
            .iter()
            .take_while(|&&id| module.op(id) == Op::Phi || module.is_removed(id))
            .count();
        &after_label[..count]
    }

    /// The immediate dominator. The entry block's is itself.
    pub fn dominator(&self, block: Block) -> Block {
        self.facts[block.index()].dominator
    }

    /// A reachable block's index in `preorder`.
    pub fn preorder_index(&self, block: Block) -> usize {
        self.facts[block.index()].dominated.start as usize
    }

    pub fn reverse_postorder(&self) -> &[Block] {
        &self.reverse_postorder
    }

    pub fn all(&self) -> impl DoubleEndedIterator<Item = Block> + use<> {
        (0..self.facts.len() as u32).map(Block)
    }

    /// The reachable blocks, each directly followed by all those that it dominates.
    pub fn preorder(&self) -> &[Block] {
        &self.preorder
    }

    /// The reachable blocks in `preorder`, and then the others.
    pub fn dominators_first(&self) -> impl Iterator<Item = Block> {
        let unreachable = self.all().filter(|&block| !self.is_reachable(block));
        self.preorder().iter().copied().chain(unreachable)
    }

    /// The block's positions in the body, from its label to its terminator.
    pub fn span(&self, block: Block) -> Range<usize> {
        let span = &self.facts[block.index()].span;
        span.start as usize..span.end as usize
    }

    /// Lists each successor once, however many edges lead there.
    pub fn successors(&self, block: Block) -> &[Block] {
        part(&self.successors, &self.facts[block.index()].successors)
    }

    /// Lists each predecessor once, in the order of the body. Unreachable ones are included.
    pub fn predecessors(&self, block: Block) -> &[Block] {
        part(&self.predecessors, &self.facts[block.index()].predecessors)
    }

    pub fn is_reachable(&self, block: Block) -> bool {
        self.rank(block) != UNREACHED
    }

    /// A block dominates itself; nothing else dominates an unreachable one.
    #[inline]
    pub fn dominates(&self, upper: Block, lower: Block) -> bool {
        if upper == lower {
            return true;
        }
        let subtree = &self.facts[upper.index()].dominated;
        subtree.contains(&self.facts[lower.index()].dominated.start)
    }

    /// In the structural graph: whether what `upper` defines would be in scope in `lower`, were the
    /// function written in a language with nested blocks.
    pub fn is_in_scope(&self, upper: Block, lower: Block) -> bool {
        if !self.dominates(upper, lower) {
            return false;
        }
        match self.facts[upper.index()].loop_merge {
            Some(merge) => !self.dominates(merge, lower),
            None => true,
        }
    }

    fn rank(&self, block: Block) -> u32 {
        self.facts[block.index()].rank
    }
}
