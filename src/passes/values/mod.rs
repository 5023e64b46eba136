//! Folds values, reuses equal ones, and removes those that nothing uses.
//!
//! One walk, dominators first, so an instruction's operands are final when it is reached. A pure instruction gives way
//! to an equal one, decorated alike, that dominates it. One that observes its surroundings, such as a load, a derivative or
//! an image sample, does so only within a block and with no effect in between. A load may also
//! pass stores to other memory. Subgroup operations count as effects.

pub mod arithmetic;
mod composites;
pub mod constants;
mod dead;
mod extracts;
mod identities;
pub mod lanes;
mod parts;
pub mod recipe;

use super::branches::only_target;
use crate::analyses::effects::Effect;
use crate::analyses::{Block, Blocks, Traits, UseCounts, are_disjoint};
use crate::editor::{Editor, Origin};
use crate::hash::{self, Digest, Map};
use crate::options::Pass;
use crate::spirv::{Id, IdMap, Op};
pub use dead::remove_dead_values;
use identities::Simpler;

/// How many stores may lie between two loads that are merged. It bounds the work, and how long a value is kept.
const MAX_STORES_PASSED: usize = 16;

#[derive(Default)]
struct Tables {
    uses: UseCounts,
    /// The instructions with effects that the walk has passed.
    effects: Vec<Id>,
    /// The latest instruction with each digest.
    latest: Map<u64, Id>,
    /// Where each value of the function is defined, if the walk has been there.
    definitions: IdMap<Option<Definition>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Definition {
    block: Block,
    /// How many effects the walk had passed.
    effects: u32,
}

/// Which of the two passes that share this walk are on.
#[derive(Clone, Copy)]
struct Scope {
    values: bool,
    vectors: bool,
}

impl Scope {
    fn of(editor: &Editor<'_>) -> Option<Self> {
        let (values, vectors) = (editor.runs(Pass::Values), may_vectorise(editor));
        (values || vectors).then_some(Self { values, vectors })
    }
}

/// An invariant expression has to keep one shape in every shader, and vectorising depends on its other uses.
pub fn may_vectorise(editor: &Editor<'_>) -> bool {
    editor.runs(Pass::Vectorise) && !editor.decorations().anywhere(Traits::INVARIANT)
}

/// Where a block can lead, given the constants so far. Knowing this settles a whole chain of branches in one walk.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Exit {
    NotYetKnown,
    Anywhere,
    Only(Id),
    NeverRuns,
}

struct Folder<'a, 'm> {
    editor: &'a mut Editor<'m>,
    body: &'a [Id],
    blocks: &'a Blocks,
    tables: &'a mut Tables,
    scope: Scope,
    exits: Vec<Exit>,
    label: Id,
    here: Definition,
    position: usize,
}

pub fn simplify_values(editor: &mut Editor<'_>, body: &[Id]) {
    let Some(scope) = Scope::of(editor) else {
        return;
    };
    let blocks = &*editor.blocks(body);
    editor.with_table(|editor, tables: &mut Tables| {
        tables.uses.count(editor, body);
        tables.effects.clear();
        hash::reset(&mut tables.latest, body.len());
        tables.latest.reserve(body.len());
        body.iter().for_each(|&id| tables.definitions[id] = None);
        let (here, exits) = (
            Definition {
                block: Block::ENTRY,
                effects: 0,
            },
            vec![Exit::NotYetKnown; blocks.len()],
        );
        let mut folder = Folder {
            editor,
            body,
            blocks,
            tables,
            scope,
            exits,
            label: Id::NONE,
            here,
            position: 0,
        };
        for &block in blocks.preorder() {
            (folder.here.block, folder.label) = (block, blocks.label(body, block));
            for position in blocks.span(block) {
                folder.position = position;
                folder.visit(body[position]);
            }
            folder.exits[block.index()] = folder.exit();
        }
    });
}

impl Folder<'_, '_> {
    fn can_come_from(&self, source: Block) -> bool {
        match self.exits[source.index()] {
            Exit::NotYetKnown | Exit::Anywhere => true,
            Exit::Only(label) => label == self.label,
            Exit::NeverRuns => false,
        }
    }

    fn exit(&self) -> Exit {
        let (blocks, block) = (self.blocks, self.here.block);
        let enters =
            |&source: &Block| self.can_come_from(source) && !blocks.dominates(block, source);
        if block != Block::ENTRY && !blocks.predecessors(block).iter().any(enters) {
            return Exit::NeverRuns;
        }
        only_target(
            self.editor,
            self.editor.get(blocks.terminator(self.body, block)),
        )
        .map_or(Exit::Anywhere, Exit::Only)
    }

    fn visit(&mut self, id: Id) {
        self.editor.refresh(id);
        self.tables.definitions[id] = Some(self.here);
        match self.editor.effect(id) {
            Effect::Unknown if self.editor.op(id) == Op::BranchConditional && self.scope.values => {
                self.fold_negated_branch(id)
            }
            Effect::Unknown => {
                self.tables.effects.push(id);
                self.here.effects += 1;
            }

            effect => {
                if self.editor.types().is_computable(self.editor.type_of(id)) {
                    self.fold(id);
                }
                if self.scope.values && !self.editor.is_removed(id) {
                    self.reuse(id, effect);
                }
            }
        }
    }

    fn fold(&mut self, id: Id) {
        let ty = self.editor.type_of(id);
        match self.editor.op(id) {
            Op::CompositeConstruct | Op::CompositeInsert | Op::VectorShuffle => {
                _ = self.rebuild(id)
            }
            Op::LogicalOr | Op::LogicalAnd | Op::IAdd
                if self.scope.vectors && self.reduce_lanes(id).is_some() => {}
            _ if !self.scope.values => {}
            Op::CompositeExtract => self.fold_extract(id),

            Op::VectorExtractDynamic | Op::VectorInsertDynamic => _ = self.fold_dynamic_lane(id),
            _ if !self.editor.decorations().allow_replacing(id) => {}
            // This has to be undecorated: for Metal, SPIRV-Cross ignores NoContraction on a product with a scalar.
            Op::FMul if self.multiply_by_scalar(id).is_some() => {}
            Op::Undef => {
                let global = self.editor.undef(ty);
                self.replace(id, global);
            }
            Op::Phi => self
                .only_input(id)
                .into_iter()
                .for_each(|value| self.replace(id, value)),
            _ => self.fold_arithmetic(id),
        }
    }

    fn fold_arithmetic(&mut self, id: Id) {
        let ty = self.editor.type_of(id);
        let lanes = match identities::simplify(self.editor, self.editor.decorations(), id) {
            Some(Simpler::Value(value)) if self.editor.type_of(value) == ty => {
                return self.replace(id, value);
            }
            Some(Simpler::Splat(bits)) => {
                constants::lane_count(self.editor, ty).map(|count| vec![bits; count])
            }
            Some(Simpler::Unary(op, operand)) => return self.rewrite(id, op, &[operand.word()]),
            // The comparison is longer than its negation, so the old one has to go.
            Some(Simpler::Binary(op, left, right))
                if self.tables.uses.of(self.editor.get(id).operand()) == 1 =>
            {
                return self.rewrite(id, op, &[left.word(), right.word()]);
            }
            Some(Simpler::Select(condition, on_true, on_false)) => {
                return self.rewrite(
                    id,
                    Op::Select,
                    &[condition, on_true, on_false].map(Id::word),
                );
            }
            _ if !self.editor.is_fixed_constant(self.editor.get(id).operand()) => return,
            _ => constants::evaluate_lanes(self.editor, id),
        };
        if let Some(lanes) = lanes.filter(|_| self.editor.is_scalar_type(self.editor.lane_type(ty)))
        {
            let constant = constants::declare_lanes(self.editor, ty, &lanes);
            self.replace(id, constant);
        }
    }

    /// Branches on a condition itself, the other way round, rather than on its negation.
    fn fold_negated_branch(&mut self, id: Id) {
        let (branch, condition) = (self.editor.get(id), self.editor.get(id).condition());
        let has_weights = branch.operands().len() > 3;
        if self.editor.op(condition) == Op::LogicalNot
            && self.editor.decorations().allow_replacing(condition)
            && !has_weights
        {
            let operands = [
                self.editor.get(condition).operand(),
                branch.false_label(),
                branch.true_label(),
            ];
            self.rewrite(id, Op::BranchConditional, &operands.map(Id::word));
        }
    }

    /// The one value that a phi can be taken to have.
    fn only_input(&self, phi: Id) -> Option<Id> {
        let module = self.editor.module();
        let possible = module
            .get(phi)
            .incoming()
            .filter(|&(_, label)| self.can_come_from(self.blocks.of_label(label)));
        let inputs = possible
            .map(|(value, _)| value)
            .filter(|&value| value != phi);
        let value = inputs
            .clone()
            .find(|&value| module.op(value) != Op::Undef)
            .or(inputs.clone().next())?;
        // Undefined inputs and dead edges are ignored, so the value need not dominate the phi. Check that it does.
        let dominates = match self.tables.definitions[value] {
            Some(definition) => {
                definition.block != self.here.block
                    && self.blocks.dominates(definition.block, self.here.block)
            }
            None => self.editor.is_global(value),
        };
        // Only a constant may stand for an undefined input. Anything else may be poison on that path, which is worse.
        let can_be_value = |input: Id| {
            input == value || (module.op(input) == Op::Undef && module.is_fixed_constant(value))
        };
        (dominates && { inputs }.all(can_be_value)).then_some(value)
    }

    fn reuse(&mut self, id: Id, effect: Effect) {
        let (editor, inst) = (&*self.editor, self.editor.get(id));
        let digest = Digest::of(inst.op.0)
            .with(inst.result_type().word())
            .with(editor.decorations().digest(id));
        let key = digest.with_all(inst.operands().iter().copied()).finish();
        let earlier = *self.tables.latest.entry(key).or_insert(id);
        let Some(definition) = self.tables.definitions[earlier].filter(|_| earlier != id) else {
            return;
        };
        let is_equal = inst.computes_like(editor.get(earlier))
            && editor.decorations().same(editor, earlier, id);
        let reaches = match effect {
            Effect::Pure => {
                definition.block == self.here.block || self.reaches_here(earlier, definition.block)
            }
            _ if inst.op == Op::Load => {
                definition.block == self.here.block && self.is_unchanged(inst.pointer(), definition)
            }
            _ => definition == self.here,
        };
        if is_equal && reaches {
            self.replace(id, earlier);
        } else {
            self.tables.latest.insert(key, id);
        }
    }

    /// Whether the only effects since a definition in this block are stores that cannot touch `pointer`.
    fn is_unchanged(&self, pointer: Id, since: Definition) -> bool {
        let is_harmless = |&id: &Id| {
            let store = self.editor.get(id);
            store.op == Op::Store
                && !store.is_special_access()
                && !self.editor.may_be_volatile(id)
                && are_disjoint(self.editor, store.pointer(), pointer)
        };
        let effects = &self.tables.effects[since.effects as usize..];
        effects.len() <= MAX_STORES_PASSED && effects.iter().all(is_harmless)
    }

    /// Whether a value that another block defines may be used in this one.
    fn reaches_here(&mut self, value: Id, from: Block) -> bool {
        let editor = &mut *self.editor;
        if !self.blocks.dominates(from, self.here.block) {
            return false;
        } else if !editor.op(value).is_access_chain() {
            return editor.types().is_plain(editor.type_of(value));
        }

        editor.types().is_plain(editor.pointee_of(value))
            && editor
                .nesting(self.body)
                .blocks
                .is_in_scope(from, self.here.block)
    }

    fn is_in_this_block(&self, value: Id) -> bool {
        self.tables.definitions[value].is_some_and(|definition| definition.block == self.here.block)
    }

    fn replace(&mut self, id: Id, value: Id) {
        self.tables.uses.drop_uses_by(self.editor, id);
        self.tables.uses.transfer(id, value);
        self.editor.replace(id, value);
    }

    /// Like `replace`, for an instruction that may have decorations to keep.
    fn forward(&mut self, id: Id, value: Id) {
        if self.editor.decorations().allow_replacing(id) {
            self.replace(id, value)
        } else {
            self.rewrite(id, Op::CopyObject, &[value.word()])
        }
    }

    fn rewrite(&mut self, id: Id, op: Op, operands: &[u32]) {
        self.tables.uses.drop_uses_by(self.editor, id);
        self.editor
            .rewrite(id, op, self.editor.type_of(id), operands);
        self.tables.uses.add_uses_by(self.editor, id);
    }

    /// Makes an instruction just before the one at hand. It does the work of `model`, if there is one.
    fn emit(&mut self, model: Option<Id>, op: Op, ty: Id, operands: &[u32]) -> Id {
        let origin = model.map_or(Origin::Serves(self.body[self.position]), Origin::Computes);
        let id = self.editor.insert(self.position, origin, op, ty, operands);
        self.tables.uses.add_uses_by(self.editor, id);
        self.tables.definitions[id] = Some(self.here);
        id
    }
}
