//! The invariants that test builds check after every step.
//!
//! Whatever the input, no removed instruction may stay listed. All else (replacements, references,
//! cached analyses and SSA form) is checked only for an input that is known to be valid.

use super::Editor;
use crate::analyses::{Block, Blocks, Decorations, Types, UseCounts};
use crate::hash::{Map, Set};
use crate::spirv::grammar::ExtendedSet;
use crate::spirv::{Id, Module, Op};

impl Editor<'_> {
    pub(super) fn verify_function(&mut self, body: &[Id]) {
        self.verify_edits_applied(body);
        if self.is_valid {
            self.verify_cached_graph(body);
            self.verify_use_counts(body);
            self.with_table(|editor, blocks: &mut Blocks| {
                blocks.analyse(editor, body);
                verify_blocks(editor, body, blocks);
                verify_dominance(editor, body, blocks);
            });
        }
    }

    pub(super) fn verify_module(&mut self) {
        for list in self.sections.lists() {
            self.verify_edits_applied(list);
        }
        if !self.is_valid || !self.opaque.is_empty() {
            return;
        }

        verify_references(self);
        self.verify_cached_declarations();
        for index in 0..self.sections.functions.len() {
            let body = self.sections.functions[index].body.clone();
            self.verify_function(&body);
        }
    }

    /// Checks the cached decorations and types against a new analysis.
    fn verify_cached_declarations(&self) {
        let decorations = Decorations::new(self);
        if let Some(cached) = self.analyses.decorations.get() {
            let is_same = |id| cached.traits(id) == decorations.traits(id);
            assert!(
                self.sections.all().all(is_same),
                "the decorations are stale"
            );
        }
        if let Some(cached) = self.analyses.types.get() {
            let types = Types::new(self, &decorations);
            let is_same = |id| cached.is_computable(id) == types.is_computable(id);
            assert!(self.sections.all().all(is_same), "the types are stale");
        }
    }

    /// Checks the cached control flow graph, if it is this function's, against a new analysis.
    fn verify_cached_graph(&mut self, body: &[Id]) {
        let function = body[0];
        if !self.analyses.has_graph_of(function) {
            return;
        }
        let cached = self.blocks(body);
        self.with_table(|editor, fresh: &mut Blocks| {
            fresh.analyse(editor, body);
            let is_same = |block| {
                cached.span(block) == fresh.span(block)
                    && cached.successors(block) == fresh.successors(block)
            };
            assert!(
                cached.len() == fresh.len() && cached.all().all(is_same),
                "the control flow graph is stale"
            );
        });
    }

    /// Checks the use counts, if they are this function's, against a new count.
    fn verify_use_counts(&mut self, body: &[Id]) {
        if !self.analyses.has_uses_of(body[0]) {
            return;
        }
        self.with_table(|editor, fresh: &mut UseCounts| {
            fresh.count(editor, body);
            let is_same = |&id: &Id| editor.uses().of(id) == fresh.of(id);
            assert!(body.iter().all(is_same), "the use counts are stale");
        });
    }

    /// Checks that no removal or replacement is left pending in `list`.
    fn verify_edits_applied(&self, list: &[Id]) {
        for &id in list {
            assert!(
                !self.is_removed(id),
                "a removed instruction is still listed"
            );
            if self.is_valid {
                let inst = self.get(id);
                let is_fresh = inst.uses().all(|used| self.replacement(used) == used);
                assert!(is_fresh, "{} missed a replacement", inst.op.name());
            }
        }
    }
}

/// Checks that each instruction is listed once, and uses only what is listed.
fn verify_references(module: &Module) {
    let listed: Set<Id> = module.sections.all().collect();
    assert_eq!(
        listed.len(),
        module.sections.instruction_count(),
        "an instruction is in two places"
    );
    for id in module.sections.all() {
        let inst = module.get(id);
        let is_complete = inst.uses().all(|used| listed.contains(&used));
        assert!(is_complete, "{} uses what is not there", inst.op.name());
    }
}

/// Checks that each block has one terminator, and that its phis match its predecessors.
fn verify_blocks(module: &Module, body: &[Id], blocks: &Blocks) {
    for block in blocks.all() {
        let code = &body[blocks.span(block)];
        let terminators = code.iter().filter(|&&id| module.op(id).ends_block());
        assert_eq!(terminators.count(), 1, "a block needs one terminator");

        for (_, phi) in module.with_op(code, Op::Phi) {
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

/// Where an instruction stands in its function.
#[derive(Clone, Copy)]
struct Location {
    block: Block,
    position: usize,
}

impl Location {
    fn end_of(block: Block) -> Self {
        Self {
            block,
            position: usize::MAX,
        }
    }

    fn dominates(self, other: Self, blocks: &Blocks) -> bool {
        if self.block == other.block {
            return self.position < other.position;
        }
        blocks.dominates(self.block, other.block)
    }
}

/// Checks that definitions dominate their uses. A phi uses a value at the end of its source block.
fn verify_dominance(module: &Module, body: &[Id], blocks: &Blocks) {
    let mut locations: Map<Id, Location> = Map::default();
    for block in blocks.all() {
        for position in blocks.span(block) {
            locations.insert(body[position], Location { block, position });
        }
    }

    let is_available = |value: Id, user: Location| {
        let Some(definition) = locations.get(&value) else {
            // What the function does not define is global, and available everywhere.
            return !module.is_removed(value);
        };
        // A branch may name a block that does not dominate it.
        if module.op(value) == Op::Label {
            return true;
        }
        let knows_dominance = blocks.is_regular() && blocks.is_reachable(user.block);
        !knows_dominance || definition.dominates(user, blocks)
    };

    for (&id, &location) in &locations {
        let inst = module.get(id);
        if module.set_of(inst).is_some_and(ExtendedSet::ignores_scope) {
            continue;
        }

        let is_dominated = if inst.op == Op::Phi {
            inst.incoming()
                .all(|(value, label)| is_available(value, Location::end_of(blocks.of_label(label))))
        } else {
            inst.uses().all(|used| is_available(used, location))
        };
        assert!(
            is_dominated,
            "{} uses a value whose definition does not dominate it",
            inst.op.name()
        );
    }
}
