//! One function's blocks, edges and dominators.

mod dominators;
#[cfg(test)]
mod tests;

use std::ops::Range;

use crate::spirv::{Id, IdMap, Module, Op};

/// A block's place in its function. The entry block is 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Block(u32);

impl Block {
    pub const ENTRY: Self = Self(0);

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

const UNREACHED: u32 = u32::MAX;

#[derive(Clone)]
struct Facts {
    /// Positions in the body, from the label to the terminator.
    span: Range<u32>,
    successors: Range<u32>,
    predecessors: Range<u32>,
    /// Place in reverse postorder.
    rank: u32,
    dominator: Block,
    /// The places in `preorder` of the blocks that it dominates, itself first.
    dominated: Range<u32>,
    /// Of a loop header, in the structural graph.
    loop_merge: Option<Block>,
}

/// Its buffers serve one function after another.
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

#[inline(always)]
fn for_each_span(module: &Module, body: &[Id], mut visit: impl FnMut(Range<u32>)) {
    let Some(mut start) = body.iter().position(|&id| module.op(id) == Op::Label) else {
        return;
    };
    while start + 1 < body.len() {
        let end = body[start + 1..]
            .iter()
            .position(|&id| module.op(id) == Op::Label)
            .map_or(body.len() - 1, |at| start + 1 + at);
        // Lines may stand between blocks.
        let last = (start..end)
            .rfind(|&at| module.op(body[at]).ends_block())
            .unwrap_or(start);
        visit(start as u32..last as u32 + 1);
        start = end;
    }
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
        if self.len() == 1
            && module
                .get(self.terminator(body, Block::ENTRY))
                .successors()
                .next()
                .is_none()
        {
            (self.facts[0].rank, self.facts[0].dominated, self.regular) = (0, 0..1, true);
            [Block::ENTRY][..].clone_into(&mut self.preorder);
            self.reverse_postorder.clone_from(&self.preorder);
            return;
        }
        self.find_edges(module, body);
        self.rank_blocks();
        self.find_dominators();
        self.regular = self.dominators_hold();
        if !self.regular {
            // Claim only that the entry block dominates the others, which is true of any graph.
            self.facts
                .iter_mut()
                .for_each(|facts| facts.dominator = Block::ENTRY);
            self.number_tree();
        }
    }

    /// Whether the graph is reducible and each block stands after its dominator. If not, little dominance is known.
    pub fn is_regular(&self) -> bool {
        self.regular
    }

    pub fn len(&self) -> usize {
        self.facts.len()
    }

    /// The block that a label opens. For any other id the answer means nothing.
    pub fn of_label(&self, label: Id) -> Block {
        self.by_label[label].min(Block(self.facts.len().saturating_sub(1) as u32))
    }

    pub fn label(&self, body: &[Id], block: Block) -> Id {
        body[self.span(block).start]
    }

    pub fn terminator(&self, body: &[Id], block: Block) -> Id {
        body[self.span(block).end - 1]
    }

    /// A header's `OpSelectionMerge` or `OpLoopMerge`.
    pub fn merge_instruction(&self, module: &Module, body: &[Id], block: Block) -> Option<Id> {
        Some(body[self.span(block).end - 2]).filter(|&id| module.op(id).is_merge())
    }

    pub fn phis<'a>(&self, module: &Module, body: &'a [Id], block: Block) -> &'a [Id] {
        let code = &body[self.span(block)][1..];
        &code[..code
            .iter()
            .take_while(|&&id| module.op(id) == Op::Phi || module.is_removed(id))
            .count()]
    }

    /// The immediate dominator. The entry block's is itself.
    pub fn dominator(&self, block: Block) -> Block {
        self.facts[block.index()].dominator
    }

    /// A reachable block's place in `preorder`.
    pub fn place(&self, block: Block) -> usize {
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
        self.preorder()
            .iter()
            .copied()
            .chain(self.all().filter(|&block| !self.is_reachable(block)))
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
        upper == lower
            || self.facts[upper.index()]
                .dominated
                .contains(&self.facts[lower.index()].dominated.start)
    }

    /// In the structural graph: whether what `upper` defines would be in scope in `lower`, were the function written
    /// in a language with nested blocks. naga can carry only numbers out of a scope, and refuses a pointer.
    pub fn is_in_scope(&self, upper: Block, lower: Block) -> bool {
        let has_left_loop = |merge| self.dominates(merge, lower);
        self.dominates(upper, lower)
            && !self.facts[upper.index()]
                .loop_merge
                .is_some_and(has_left_loop)
    }

    fn rank(&self, block: Block) -> u32 {
        self.facts[block.index()].rank
    }

    /// Follows a change that has moved instructions, but has touched no label, merge instruction or terminator.
    pub fn update_spans(&mut self, module: &Module, body: &[Id]) {
        let mut facts = self.facts.iter_mut();
        for_each_span(module, body, |span| {
            facts
                .next()
                .into_iter()
                .for_each(|facts| facts.span = span.clone())
        });
    }

    fn find_blocks(&mut self, module: &Module, body: &[Id]) {
        self.facts.clear();
        for_each_span(module, body, |span| {
            self.by_label[body[span.start as usize]] = Block(self.facts.len() as u32);
            self.facts.push(Facts {
                span,
                successors: 0..0,
                predecessors: 0..0,
                rank: UNREACHED,
                dominator: Block::ENTRY,
                dominated: UNREACHED..UNREACHED,
                loop_merge: None,
            });
        });
    }

    fn find_edges(&mut self, module: &Module, body: &[Id]) {
        self.successors.clear();
        self.scratch.clear();
        self.scratch.resize(self.facts.len(), UNREACHED);
        let last = Block(self.facts.len().saturating_sub(1) as u32);
        for block in self.all() {
            let (start, terminator) = (
                self.successors.len() as u32,
                module.get(self.terminator(body, block)),
            );
            // Visited first, a merge block comes after its whole construct in reverse postorder.
            let merge = if self.structural {
                self.merge_instruction(module, body, block)
            } else {
                None
            };
            self.facts[block.index()].loop_merge = merge
                .filter(|&id| module.op(id) == Op::LoopMerge)
                .map(|id| self.of_label(module.get(id).merge_block()));
            let mut add_edge = |label: Id| {
                let target = self.by_label[label].min(last);
                if std::mem::replace(&mut self.scratch[target.index()], block.0) != block.0 {
                    self.successors.push(target);
                    self.facts[target.index()].predecessors.end += 1;
                }
            };
            merge
                .into_iter()
                .for_each(|merge| module.get(merge).for_each_use(&mut add_edge));
            terminator.successors().for_each(add_edge);
            self.facts[block.index()].successors = start..self.successors.len() as u32;
        }
        let mut start = 0;
        for facts in &mut self.facts {
            start += std::mem::replace(&mut facts.predecessors, start..start).end;
        }
        self.predecessors
            .resize(self.successors.len(), Block::ENTRY);
        for block in self.all() {
            for edge in self.facts[block.index()].successors.clone() {
                let filled = &mut self.facts[self.successors[edge as usize].index()]
                    .predecessors
                    .end;
                self.predecessors[*filled as usize] = block;
                *filled += 1;
            }
        }
    }
}
