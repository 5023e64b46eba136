//! The parts of a structured loop.

use std::ops::Range;

use crate::analyses::{Block, Blocks, Nesting};
use crate::spirv::{Id, IdMap, Inst, Module, Op};

/// For each value of a function, the place in preorder of the block that defines it.
#[derive(Default)]
pub struct DefiningBlocks(IdMap<Option<u32>>);

impl DefiningBlocks {
    pub fn find(&mut self, blocks: &Blocks, body: &[Id]) {
        for (&block, place) in blocks.preorder().iter().zip(0..) {
            body[blocks.span(block)]
                .iter()
                .for_each(|&id| self.0[id] = Some(place));
        }
    }

    pub fn is_within(&self, value: Id, places: &Range<usize>) -> bool {
        self.0[value].is_some_and(|place| places.contains(&(place as usize)))
    }
}

/// A conditional break that every iteration passes.
#[derive(Clone, Copy)]
pub struct Test {
    pub block: Block,
    pub branch: Id,
    pub stays_if_true: bool,
}

pub struct Loop<'a> {
    pub body: &'a [Id],
    pub nesting: &'a Nesting,
    defining_blocks: &'a DefiningBlocks,
    pub header: Block,
    pub merge_instruction: Id,
    pub merge: Block,
    /// The label of the block with the back edge.
    latch: Id,
    /// Its blocks' places in preorder.
    pub places: Range<usize>,
    pub tests: Vec<Test>,
    pub has_one_exit: bool,
    /// Whether anything but falling through leads to the continue target.
    pub has_continues: bool,
}

impl<'a> Loop<'a> {
    /// The loop with this header, if it has a test and ends before the place `limit`.
    pub fn at(
        module: &Module,
        nesting: &'a Nesting,
        body: &'a [Id],
        defining_blocks: &'a DefiningBlocks,
        header: Block,
        limit: usize,
    ) -> Option<Self> {
        let blocks = &nesting.blocks;
        let merge_instruction = blocks
            .merge_instruction(module, body, header)
            .filter(|&id| module.op(id) == Op::LoopMerge)?;
        let [merge, continue_target] = [Inst::merge_block, Inst::continue_target]
            .map(|label| blocks.of_label(label(module.get(merge_instruction))));
        let places = blocks.place(header)..blocks.place(merge);
        let latch = match *blocks.predecessors(header) {
            [first, second]
                if places.contains(&blocks.place(first))
                    != places.contains(&blocks.place(second)) =>
            {
                if places.contains(&blocks.place(first)) {
                    first
                } else {
                    second
                }
            }
            _ => return None,
        };
        if places.end >= limit || blocks.dominator(merge) != header {
            return None;
        }
        let (exits, continuers) = (
            nesting.sources(module, body, merge),
            nesting.sources(module, body, continue_target),
        );
        let falls_through = |block: Block| {
            let last = module.get(blocks.terminator(body, block));
            nesting.is_directly_in(block, header)
                && (last.op == Op::Branch || exits.contains(&block))
        };
        let has_continues =
            continue_target != header && !matches!(continuers[..], [only] if falls_through(only));
        let test = |&block: &Block| {
            let branch = blocks.terminator(body, block);
            let leaves = [Inst::true_label, Inst::false_label]
                .map(|label| label(module.get(branch)) == blocks.label(body, merge));
            let is_plain =
                block == header || blocks.merge_instruction(module, body, block).is_none();
            let is_always_passed = block == header
                || block == latch
                || (nesting.is_directly_in(block, header) && !has_continues);
            let is_test = module.op(branch) == Op::BranchConditional
                && leaves[0] != leaves[1]
                && is_plain
                && is_always_passed;
            is_test.then_some(Test {
                block,
                branch,
                stays_if_true: leaves[1],
            })
        };
        let (tests, latch): (Vec<Test>, _) = (
            exits.iter().filter_map(test).collect(),
            blocks.label(body, latch),
        );
        let has_one_exit = exits.len() == 1;
        (!tests.is_empty()).then_some(Self {
            body,
            nesting,
            defining_blocks,
            header,
            merge_instruction,
            merge,
            latch,
            places,
            tests,
            has_one_exit,
            has_continues,
        })
    }

    pub fn defines(&self, value: Id) -> bool {
        self.defining_blocks.is_within(value, &self.places)
    }

    /// Its instructions, each block after its dominators and the header first.
    pub fn code(&self) -> Vec<Id> {
        let mut blocks = self.nesting.blocks.preorder()[self.places.clone()].to_vec();
        blocks.sort_unstable();
        blocks
            .into_iter()
            .flat_map(|block| &self.body[self.nesting.blocks.span(block)])
            .copied()
            .collect()
    }

    /// For a phi of the header: its value on entry, and on the back edge.
    pub fn carried(&self, module: &Module, phi: Id) -> Option<(Id, Id)> {
        let inst = module.get(phi);
        let header = self.places.start..self.places.start + 1;
        if inst.op != Op::Phi
            || !self.defining_blocks.is_within(phi, &header)
            || inst.incoming().count() != 2
        {
            return None;
        }
        let input = |is_back_edge| {
            inst.incoming()
                .find(|&(_, label)| (label == self.latch) == is_back_edge)
        };
        Some((
            module.replacement(input(false)?.0),
            module.replacement(input(true)?.0),
        ))
    }
}
