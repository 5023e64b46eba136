//! Folds values, reuses equal ones, and removes those that nothing uses.
//!
//! One walk, dominators first, so an instruction's operands are final when it is reached. A pure instruction gives way
//! to an equal one, decorated alike, that dominates it. One that observes its surroundings, such as a derivative or an
//! image sample, does so only within a block and with no effect in between. Subgroup operations count as effects.

pub mod arithmetic;
mod composites;
mod dead;
pub mod lanes;
mod parts;

use super::branches::only_target;
use super::context::Context;
use crate::hash::{self, Digest, Map};
use crate::maps::Block;
use crate::maps::effects::Effect;
use crate::spirv::{Id, IdMap, Insertions, Op};
pub use dead::{Demands, remove_dead_values};

/// Made once, and used for one function after another.
#[derive(Default)]
pub struct ValueTables {
    /// The latest instruction with each digest.
    latest: Map<u64, Id>,
    /// Where each value of the function is defined, if the walk has been there.
    homes: IdMap<Option<Home>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Home {
    block: Block,
    /// How many effects the walk had passed.
    effects: u32,
}

#[derive(Clone, Copy)]
pub struct Scope {
    pub values: bool,
    pub vectors: bool,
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
    cx: &'a mut Context<'m>,
    body: &'a [Id],
    /// Whether the context's nesting is this function's yet.
    has_nesting: bool,
    tables: &'a mut ValueTables,
    scope: Scope,
    exits: Vec<Exit>,
    label: Id,
    here: Home,
    position: usize,
    insertions: Insertions,
}

pub fn simplify_values(cx: &mut Context<'_>, body: &mut Vec<Id>, tables: &mut ValueTables, scope: Scope) {
    cx.blocks.analyse(cx.module, body);
    cx.uses.count(cx.module, body);
    hash::reset(&mut tables.latest, body.len());
    body.iter().for_each(|&id| tables.homes[id] = None);
    let (here, revision) = (Home { block: Block::ENTRY, effects: 0 }, cx.module.revision());
    let exits = vec![Exit::NotYetKnown; cx.blocks.len()];
    let (label, insertions) = (Id::NONE, Insertions::default());
    let mut folder =
        Folder { cx, body, has_nesting: false, tables, scope, exits, label, here, position: 0, insertions };
    for place in 0..folder.cx.blocks.preorder().len() {
        folder.here.block = folder.cx.blocks.preorder()[place];
        folder.label = folder.cx.blocks.label(body, folder.here.block);
        for position in folder.cx.blocks.span(folder.here.block) {
            folder.position = position;
            folder.visit(body[position], folder.cx.module.revision() != revision);
        }
        folder.exits[folder.here.block.index()] = folder.exit();
    }
    let insertions = folder.insertions;
    if cx.module.revision() != revision {
        insertions.apply(cx.module, body);
    }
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
        let (blocks, block) = (&self.cx.blocks, self.here.block);
        let enters = |&source: &Block| self.can_come_from(source) && !blocks.dominates(block, source);
        if block != Block::ENTRY && !blocks.predecessors(block).iter().any(enters) {
            return Exit::NeverRuns;
        }
        only_target(self.cx.module, self.cx.module.get(blocks.terminator(self.body, block)))
            .map_or(Exit::Anywhere, Exit::Only)
    }

    fn visit(&mut self, id: Id, may_be_stale: bool) {
        if may_be_stale {
            self.cx.module.refresh(id);
        }
        self.tables.homes[id] = Some(self.here);
        let op = self.cx.module.op(id);
        match self.cx.effect(id) {
            Effect::Unknown => self.here.effects += 1,
            Effect::Observes if op == Op::Load => {}
            effect => {
                if self.cx.types.is_computable(self.cx.module.type_of(id)) {
                    self.fold(id);
                }
                if self.scope.values && !self.cx.module.is_removed(id) {
                    self.reuse(id, effect);
                }
            }
        }
    }

    fn fold(&mut self, id: Id) {
        let ty = self.cx.module.type_of(id);
        match self.cx.module.op(id) {
            Op::CompositeConstruct | Op::CompositeInsert | Op::VectorShuffle => _ = self.rebuild(id),
            Op::LogicalOr | Op::LogicalAnd | Op::IAdd if self.scope.vectors && self.reduce_lanes(id).is_some() => {}
            _ if !self.scope.values => {}
            Op::CompositeExtract => self.fold_extract(id),
            Op::VectorExtractDynamic | Op::VectorInsertDynamic => _ = self.fold_dynamic_lane(id),
            _ if !self.cx.decorations.allow_replacing(id) => {}
            Op::Undef => {
                let global = self.cx.constants.undef(self.cx.module, ty);
                self.replace(id, global);
            }
            Op::Phi => self.only_input(id).into_iter().for_each(|value| self.replace(id, value)),
            _ => self.fold_arithmetic(id),
        }
    }

    fn fold_arithmetic(&mut self, id: Id) {
        let (module, ty) = (&*self.cx.module, self.cx.module.type_of(id));
        if let Some(value) = arithmetic::identity(module, id).filter(|&value| module.type_of(value) == ty) {
            self.replace(id, value);
        } else if let Some(bits) = arithmetic::evaluate(module, id, |operand| module.bits(operand)) {
            let constant = self.cx.constants.scalar(self.cx.module, ty, bits);
            self.replace(id, constant);
        }
    }

    /// The one value that a phi can be taken to have.
    fn only_input(&self, phi: Id) -> Option<Id> {
        let module = &*self.cx.module;
        let possible =
            module.get(phi).incoming().filter(|&(_, label)| self.can_come_from(self.cx.blocks.of_label(label)));
        let inputs = possible.map(|(value, _)| value).filter(|&value| value != phi);
        let value = inputs.clone().find(|&value| module.op(value) != Op::Undef).or(inputs.clone().next())?;
        // It may be missing on the paths that bring nothing, or never run.
        let is_at_hand = match self.tables.homes[value] {
            Some(home) => home.block != self.here.block && self.cx.blocks.dominates(home.block, self.here.block),
            None => self.cx.is_global(value),
        };
        // Only a constant may stand for an undefined input. Anything else may be poison on that path, which is worse.
        let can_be_value = |input: Id| input == value || (module.op(input) == Op::Undef && module.is_fixed(value));
        (is_at_hand && { inputs }.all(can_be_value)).then_some(value)
    }

    fn reuse(&mut self, id: Id, effect: Effect) {
        let (cx, inst) = (&*self.cx, self.cx.module.get(id));
        let digest = Digest::of(inst.op.0).with(inst.result_type().word()).with(cx.decorations.digest(id));
        let key = digest.with_all(inst.operands().iter().copied()).finish();
        let earlier = *self.tables.latest.entry(key).or_insert(id);
        let Some(home) = self.tables.homes[earlier].filter(|_| earlier != id) else { return };
        let is_equal = inst.computes_like(cx.module.get(earlier)) && cx.decorations.same(cx.module, earlier, id);
        let reaches = match effect {
            Effect::Pure => home.block == self.here.block || self.reaches_here(earlier, home.block),
            _ => home == self.here,
        };
        if is_equal && reaches {
            self.replace(id, earlier);
        } else {
            self.tables.latest.insert(key, id);
        }
    }

    /// Whether a value that another block defines may be used in this one.
    fn reaches_here(&mut self, value: Id, from: Block) -> bool {
        let cx = &mut *self.cx;
        if !cx.blocks.dominates(from, self.here.block) {
            return false;
        } else if !cx.module.op(value).is_chain() {
            return cx.types.is_plain(cx.module.type_of(value));
        }
        if !std::mem::replace(&mut self.has_nesting, true) {
            cx.nesting.analyse(cx.module, self.body);
        }
        cx.types.is_plain(cx.module.pointee_of(value)) && cx.nesting.blocks.is_in_scope(from, self.here.block)
    }

    fn replace(&mut self, id: Id, value: Id) {
        self.cx.uses.drop_uses_by(self.cx.module, id);
        self.cx.uses.transfer(id, value);
        self.cx.module.replace(id, value);
    }

    /// Like `replace`, for an instruction that may have decorations to keep.
    fn forward(&mut self, id: Id, value: Id) {
        if self.cx.decorations.allow_replacing(id) {
            self.replace(id, value)
        } else {
            self.rewrite(id, Op::CopyObject, &[value.word()])
        }
    }

    fn rewrite(&mut self, id: Id, op: Op, operands: &[u32]) {
        self.cx.uses.drop_uses_by(self.cx.module, id);
        self.cx.module.rewrite(id, op, self.cx.module.type_of(id), operands);
        self.cx.uses.add_uses_by(self.cx.module, id);
    }

    /// Makes an instruction, decorated like `model`, just before the one at hand.
    fn emit(&mut self, model: Id, op: Op, ty: Id, operands: &[u32]) -> Id {
        let id = self.cx.create_like(model, op, ty, operands);
        self.cx.uses.add_uses_by(self.cx.module, id);
        self.tables.homes[id] = Some(self.here);
        self.insertions.before(self.position, id);
        id
    }
}
