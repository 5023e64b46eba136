//! The parts of a structured loop.

use std::ops::Range;

use crate::analyses::{Block, Blocks, Nesting};
use crate::spirv::{Id, IdMap, Module, Op};

/// For each value of a function, the index in preorder of the block that defines it.
#[derive(Default)]
pub struct DefiningBlocks(IdMap<Option<u32>>);

impl DefiningBlocks {
    pub fn find(&mut self, module: &Module, blocks: &Blocks, body: &[Id]) {
        self.0.make_room(module.id_count());
        for (index, &block) in blocks.preorder().iter().enumerate() {
            for &id in &body[blocks.span(block)] {
                self.0[id] = Some(index as u32);
            }
        }
    }

    pub fn is_within(&self, value: Id, preorder_range: &Range<usize>) -> bool {
        self.0[value].is_some_and(|index| preorder_range.contains(&(index as usize)))
    }
}

/// A conditional break that every iteration passes.
#[derive(Clone, Copy)]
pub struct Test {
    pub block: Block,
    pub branch: Id,
    pub stays_if_true: bool,
}

/// The inputs of a phi in a loop's header.
#[derive(Clone, Copy)]
pub struct Carried {
    /// Its value on entry.
    pub start: Id,
    /// Its value on the back edge.
    pub next: Id,
}

pub struct Loop<'a> {
    pub body: &'a [Id],
    pub nesting: &'a Nesting,
    defining_blocks: &'a DefiningBlocks,
    pub header: Block,
    pub merge_instruction: Id,
    merge: Block,
    /// The block with the back edge.
    latch: Block,
    /// Its blocks' indices in preorder.
    pub preorder_range: Range<usize>,
    pub tests: Vec<Test>,
    pub has_one_exit: bool,
    /// Whether anything but falling through leads to the continue target.
    pub has_continues: bool,
}

impl<'a> Loop<'a> {
    /// The loop with this header, if it has a test and ends before the index `limit` in preorder.
    pub fn at(
        module: &Module,
        nesting: &'a Nesting,
        body: &'a [Id],
        defining_blocks: &'a DefiningBlocks,
        header: Block,
        limit: usize,
    ) -> Option<Self> {
        let blocks = &nesting.blocks;
        let merge_instruction = blocks.merge_instruction(module, body, header)?;
        if module.op(merge_instruction) != Op::LoopMerge {
            return None;
        }
        let merge = blocks.of_label(module.get(merge_instruction).merge_block());
        let preorder_range = blocks.preorder_index(header)..blocks.preorder_index(merge);
        if preorder_range.end >= limit || blocks.dominator(merge) != header {
            return None;
        }
        let latch = find_latch(blocks, header, &preorder_range)?;

        let exits = nesting.sources(module, body, merge);
        let mut found = Self {
            body,
            nesting,
            defining_blocks,
            header,
            merge_instruction,
            merge,
            latch,
            preorder_range,
            tests: Vec::new(),
            has_one_exit: exits.len() == 1,
            has_continues: false,
        };
        found.has_continues = !found.falls_into_continue_target(module, &exits);
        found.tests = exits
            .iter()
            .filter_map(|&exit| found.test_in(module, exit))
            .collect();
        if found.tests.is_empty() {
            return None;
        }
        Some(found)
    }

    /// Whether the continue target is the header, or is reached only from the end of the body.
    fn falls_into_continue_target(&self, module: &Module, exits: &[Block]) -> bool {
        let blocks = &self.nesting.blocks;
        let target = blocks.of_label(module.get(self.merge_instruction).continue_target());
        if target == self.header {
            return true;
        }
        let [source] = self.nesting.sources(module, self.body, target)[..] else {
            return false;
        };
        let is_unconditional = module.op(blocks.terminator(self.body, source)) == Op::Branch;
        self.nesting.is_directly_in(source, self.header)
            && (is_unconditional || exits.contains(&source))
    }

    /// The test that ends a block, if one does.
    fn test_in(&self, module: &Module, block: Block) -> Option<Test> {
        let blocks = &self.nesting.blocks;
        let branch = blocks.terminator(self.body, block);
        let inst = module.get(branch);
        if inst.op != Op::BranchConditional || !self.is_always_passed(block) {
            return None;
        }
        let opens_inner_construct =
            block != self.header && blocks.merge_instruction(module, self.body, block).is_some();
        if opens_inner_construct {
            return None;
        }

        let breaks_if_true = inst.true_label() == self.merge_label();
        let breaks_if_false = inst.false_label() == self.merge_label();
        if breaks_if_true == breaks_if_false {
            return None;
        }
        Some(Test {
            block,
            branch,
            stays_if_true: breaks_if_false,
        })
    }

    fn is_always_passed(&self, block: Block) -> bool {
        if block == self.header || block == self.latch {
            return true;
        }
        !self.has_continues && self.nesting.is_directly_in(block, self.header)
    }

    pub fn merge_label(&self) -> Id {
        self.nesting.blocks.label(self.body, self.merge)
    }

    pub fn merge_phis(&self, module: &Module) -> &'a [Id] {
        self.nesting.blocks.phis(module, self.body, self.merge)
    }

    /// The position in the body that follows the header's label. What replaces the loop goes there.
    pub fn start_position(&self) -> usize {
        self.nesting.blocks.span(self.header).start + 1
    }

    pub fn defines(&self, value: Id) -> bool {
        self.defining_blocks.is_within(value, &self.preorder_range)
    }

    /// Its instructions, each block after its dominators. The header's label comes first.
    pub fn code(&self) -> Vec<Id> {
        let mut blocks = self.nesting.blocks.preorder()[self.preorder_range.clone()].to_vec();
        blocks.sort_unstable();
        blocks
            .into_iter()
            .flat_map(|block| &self.body[self.nesting.blocks.span(block)])
            .copied()
            .collect()
    }

    /// The inputs of `phi`, if it is a phi of the header.
    pub fn carried(&self, module: &Module, phi: Id) -> Option<Carried> {
        let inst = module.get(phi);
        if inst.op != Op::Phi || inst.incoming().count() != 2 {
            return None;
        }
        let header_only = self.preorder_range.start..self.preorder_range.start + 1;
        if !self.defining_blocks.is_within(phi, &header_only) {
            return None;
        }

        let latch = self.nesting.blocks.label(self.body, self.latch);
        let (start, _) = inst.incoming().find(|&(_, label)| label != latch)?;
        let (next, _) = inst.incoming().find(|&(_, label)| label == latch)?;
        Some(Carried {
            start: module.replacement(start),
            next: module.replacement(next),
        })
    }
}

/// The block with the back edge, if the header has one way in from the loop and one from outside.
fn find_latch(blocks: &Blocks, header: Block, preorder_range: &Range<usize>) -> Option<Block> {
    let &[first, second] = blocks.predecessors(header) else {
        return None;
    };
    let is_inside = |block| preorder_range.contains(&blocks.preorder_index(block));
    match (is_inside(first), is_inside(second)) {
        (true, false) => Some(first),
        (false, true) => Some(second),
        _ => None,
    }
}
