//! Finds the blocks of a body, and the edges between them.

use std::ops::Range;

use super::{Block, Blocks, Facts, UNREACHED};
use crate::spirv::{Id, Module, Op};

impl Blocks {
    pub(super) fn find_blocks(&mut self, module: &Module, body: &[Id]) {
        self.facts.clear();
        self.by_label.make_room(module.id_count());
        for_each_span(module, body, |span| {
            let label = body[span.start as usize];
            self.by_label[label] = Block(self.facts.len() as u32);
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

    /// Follows a change that has moved instructions, but has touched no label, merge instruction or
    /// terminator.
    pub fn update_spans(&mut self, module: &Module, body: &[Id]) {
        let mut remaining = self.facts.iter_mut();
        for_each_span(module, body, |span| {
            if let Some(facts) = remaining.next() {
                facts.span = span;
            }
        });
    }

    /// Also counts each block's predecessors, as the end of its range of them.
    pub(super) fn find_successors(&mut self, module: &Module, body: &[Id]) {
        self.successors.clear();
        self.scratch.clear();
        self.scratch.resize(self.facts.len(), UNREACHED);

        for block in self.all() {
            let start = self.successors.len() as u32;
            // Visited first, a merge block comes after its whole construct in reverse postorder.
            if self.structural
                && let Some(merge) = self.merge_instruction(module, body, block)
            {
                let merge = module.get(merge);
                self.add_edge(block, merge.merge_block());
                if merge.op == Op::LoopMerge {
                    self.add_edge(block, merge.continue_target());
                    self.facts[block.index()].loop_merge = Some(self.of_label(merge.merge_block()));
                }
            }
            for label in module.get(self.terminator(body, block)).successors() {
                self.add_edge(block, label);
            }
            self.facts[block.index()].successors = start..self.successors.len() as u32;
        }
    }

    /// Skips a repeated edge. For that, `scratch` holds the last source of an edge to each block.
    #[inline]
    fn add_edge(&mut self, source: Block, label: Id) {
        let target = self.of_label(label);
        let last_source = &mut self.scratch[target.index()];
        if *last_source != source.0 {
            *last_source = source.0;
            self.successors.push(target);
            self.facts[target.index()].predecessors.end += 1;
        }
    }

    /// A counting sort of the edges by their target, from the counts that `find_successors` left.
    pub(super) fn find_predecessors(&mut self) {
        let mut start = 0;
        for facts in &mut self.facts {
            let count = facts.predecessors.end;
            facts.predecessors = start..start;
            start += count;
        }

        let edge_count = self.successors.len();
        self.predecessors.resize(edge_count, Block::ENTRY);
        for source in self.all() {
            for edge in self.facts[source.index()].successors.clone() {
                let target = self.successors[edge as usize];
                let filled = &mut self.facts[target.index()].predecessors;
                self.predecessors[filled.end as usize] = source;
                filled.end += 1;
            }
        }
    }
}

/// Visits each block's positions in the body, from its label to its terminator.
#[inline(always)]
fn for_each_span(module: &Module, body: &[Id], mut visit: impl FnMut(Range<u32>)) {
    let is_label = |&id: &Id| module.op(id) == Op::Label;
    let Some(mut start) = body.iter().position(is_label) else {
        return;
    };
    let function_end = body.len() - 1;
    while start < function_end {
        let next_start = match body[start + 1..].iter().position(is_label) {
            Some(offset) => start + 1 + offset,
            None => function_end,
        };
        // Lines may stand between blocks.
        let terminator = (start..next_start)
            .rfind(|&position| module.op(body[position]).ends_block())
            .unwrap_or(start);
        visit(start as u32..terminator as u32 + 1);
        start = next_start;
    }
}
