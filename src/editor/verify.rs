//! The invariants that test builds check after every step.
//!
//! The editor's own hold for any input. Those of SSA form are checked only for an input that is known to be valid.

use super::Editor;
use crate::analyses::{Block, Blocks, Decorations, Types};
use crate::hash::{Map, Set};
use crate::spirv::{Id, Op};

impl Editor<'_> {
    pub(super) fn verify_function(&mut self, body: &[Id]) {
        self.verify_list(body);
        if self.is_valid {
            self.verify_kept_graph(body);
            self.with_table(|editor, blocks: &mut Blocks| {
                blocks.analyse(editor, body);
                editor.verify_blocks(body, blocks);
                editor.verify_dominance(body, blocks);
            });
        }
    }

    pub(super) fn verify_module(&mut self) {
        self.sections
            .lists()
            .for_each(|list| self.verify_list(list));
        if !self.is_valid || !self.opaque.is_empty() {
            return;
        }
        let (decorations, listed) = (
            Decorations::new(self),
            self.sections.all().collect::<Set<Id>>(),
        );
        assert_eq!(
            listed.len(),
            self.sections.instruction_count(),
            "an instruction is in two places"
        );
        let types = Types::new(self, &decorations);
        for id in self.sections.all() {
            assert!(
                self.get(id).uses().all(|used| listed.contains(&used)),
                "{} uses what is not there",
                self.op(id).name()
            );
            let same_traits = |known: &Decorations| known.traits(id) == decorations.traits(id);
            assert!(
                self.analyses.decorations.get().is_none_or(same_traits),
                "the decorations are stale"
            );
            let same_facts = |known: &Types| known.is_computable(id) == types.is_computable(id);
            assert!(
                self.analyses.types.get().is_none_or(same_facts),
                "the types are stale"
            );
        }
        for index in 0..self.sections.functions.len() {
            self.verify_function(&self.sections.functions[index].body.clone());
        }
    }

    /// What the editor has kept of the control flow is what a new analysis finds.
    fn verify_kept_graph(&mut self, body: &[Id]) {
        if !self.analyses.has_graph_of(body[0]) {
            return;
        }
        let kept = self.blocks(body);
        self.with_table(|editor, fresh: &mut Blocks| {
            fresh.analyse(editor, body);
            let is_same = |block| {
                kept.span(block) == fresh.span(block)
                    && kept.successors(block) == fresh.successors(block)
            };
            assert!(
                kept.len() == fresh.len() && kept.all().all(is_same),
                "the control flow graph is stale"
            );
        });
    }

    fn verify_list(&self, list: &[Id]) {
        for &id in list {
            assert!(
                !self.is_removed(id),
                "a removed instruction is still listed"
            );
            let is_pending = |used| self.replacement(used) != used;
            let has_missed_replacement = self.is_valid && self.get(id).uses().any(is_pending);
            assert!(
                !has_missed_replacement,
                "{} missed a replacement",
                self.op(id).name()
            );
        }
    }

    fn verify_blocks(&self, body: &[Id], blocks: &Blocks) {
        for block in blocks.all() {
            let code = &body[blocks.span(block)];
            let ends = code.iter().filter(|&&id| self.op(id).ends_block()).count();
            assert_eq!(ends, 1, "a block needs one terminator");
            for (_, phi) in self.with_op(code, Op::Phi) {
                let mut sources: Vec<Block> = phi
                    .incoming()
                    .map(|(_, label)| blocks.of_label(label))
                    .collect();
                sources.sort_unstable();
                assert_eq!(
                    sources,
                    blocks.predecessors(block),
                    "a phi needs one input for each predecessor"
                );
            }
        }
    }

    fn verify_dominance(&self, body: &[Id], blocks: &Blocks) {
        let places = blocks
            .all()
            .flat_map(|block| blocks.span(block).map(move |at| (body[at], (block, at))));
        let places: Map<Id, (Block, usize)> = places.collect();
        let reaches = |value: Id, block: Block, at: usize| match places.get(&value) {
            Some(_)
                if self.op(value) == Op::Label
                    || !blocks.is_reachable(block)
                    || !blocks.is_regular() =>
            {
                true
            }
            Some(&(defining, before)) => {
                blocks.dominates(defining, block) && (defining != block || before < at)
            }
            None => !self.is_removed(value),
        };
        for (&id, &(block, at)) in &places {
            let inst = self.get(id);
            let is_dominated = match inst.op {
                Op::Phi => inst
                    .incoming()
                    .all(|(value, label)| reaches(value, blocks.of_label(label), usize::MAX)),
                _ if self
                    .set_of(inst)
                    .is_some_and(|set| set.non_semantic || set.debug_info) =>
                {
                    true
                }
                _ => inst.uses().all(|used| reaches(used, block, at)),
            };
            assert!(
                is_dominated,
                "{} uses a value whose definition does not dominate it",
                inst.op.name()
            );
        }
    }
}
