//! The parts of a structured loop.

use std::ops::Range;

use super::Homes;
use crate::maps::Block;
use crate::passes::context::Context;
use crate::spirv::{Id, Module, Op};

/// A conditional break that every iteration passes.
#[derive(Clone, Copy)]
pub struct Test {
    pub block: Block,
    pub branch: Id,
    pub stays_if_true: bool,
}

pub struct Loop<'a> {
    pub body: &'a [Id],
    homes: &'a Homes,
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
    pub fn at(cx: &Context<'_>, body: &'a [Id], homes: &'a Homes, header: Block, limit: usize) -> Option<Self> {
        let (module, nesting, blocks) = (&*cx.module, &cx.nesting, &cx.nesting.blocks);
        let merge_instruction =
            blocks.merge_instruction(module, body, header).filter(|&id| module.op(id) == Op::LoopMerge)?;
        let [merge, continue_target] = [0, 1].map(|operand| blocks.of_label(module.get(merge_instruction).id(operand)));
        let places = blocks.place(header)..blocks.place(merge);
        let latch = match *blocks.predecessors(header) {
            [first, second] if places.contains(&blocks.place(first)) != places.contains(&blocks.place(second)) => {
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
        let (exits, continuers) =
            (nesting.sources(module, body, merge), nesting.sources(module, body, continue_target));
        let falls_through = |block: Block| {
            let last = module.get(blocks.terminator(body, block));
            nesting.is_directly_in(block, header) && (last.op == Op::Branch || exits.contains(&block))
        };
        let has_continues = continue_target != header && !matches!(continuers[..], [only] if falls_through(only));
        let test = |&block: &Block| {
            let branch = blocks.terminator(body, block);
            let leaves = [1, 2].map(|operand| module.get(branch).id(operand) == blocks.label(body, merge));
            let is_plain = block == header || blocks.merge_instruction(module, body, block).is_none();
            let is_always_passed =
                block == header || block == latch || (nesting.is_directly_in(block, header) && !has_continues);
            let is_test =
                module.op(branch) == Op::BranchConditional && leaves[0] != leaves[1] && is_plain && is_always_passed;
            is_test.then_some(Test { block, branch, stays_if_true: leaves[1] })
        };
        let (tests, latch): (Vec<Test>, _) = (exits.iter().filter_map(test).collect(), blocks.label(body, latch));
        let has_one_exit = exits.len() == 1;
        (!tests.is_empty()).then_some(Self {
            body,
            homes,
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
        (self.homes.0[value] as usize).checked_sub(1).is_some_and(|place| self.places.contains(&place))
    }

    /// Its instructions, each block after its dominators and the header first.
    pub fn code(&self, cx: &Context<'_>) -> Vec<Id> {
        let mut blocks = cx.nesting.blocks.preorder()[self.places.clone()].to_vec();
        blocks.sort_unstable();
        blocks.into_iter().flat_map(|block| &self.body[cx.nesting.blocks.span(block)]).copied().collect()
    }

    /// For a phi of the header: its value on entry, and on the back edge.
    pub fn carried(&self, module: &Module, phi: Id) -> Option<(Id, Id)> {
        let inst = module.get(phi);
        let is_header_phi =
            inst.op == Op::Phi && self.homes.0[phi] as usize == self.places.start + 1 && inst.operands().len() == 4;
        let [first, second] = [0, 2].map(|operand| module.resolve(inst.id(operand)));
        is_header_phi.then(|| if inst.id(1) == self.latch { (second, first) } else { (first, second) })
    }
}
