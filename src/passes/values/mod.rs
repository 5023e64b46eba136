//! Folds values, reuses equal ones, and removes those that nothing uses.
//!
//! One walk, dominators first, so an instruction's operands are final when it is reached. Each
//! instruction is folded first, and then looked up among those that the walk has passed.

pub mod arithmetic;
mod composites;
pub mod constants;
mod dead;
mod extracts;
mod floats;
mod fold;
mod identities;
pub mod lanes;
mod parts;
mod pricing;
mod recipe;
mod reductions;
mod reuse;

use super::branches::only_target;
use crate::analyses::effects::Effect;
use crate::analyses::{Block, Blocks, Traits, UseCounts};
use crate::editor::{Editor, Origin};
use crate::hash::{self, Map};
use crate::options::Pass;
use crate::spirv::{Id, IdMap, Op};
pub use dead::remove_dead_values;

pub fn simplify_values(editor: &mut Editor<'_>, body: &[Id]) {
    let Some(scope) = Scope::of(editor) else {
        return;
    };
    let blocks = &*editor.blocks(body);
    editor.with_table(|editor, tables: &mut Tables| {
        tables.reset(editor, body);
        let mut folder = Folder {
            editor,
            body,
            blocks,
            tables,
            scope,
            exits: vec![Exit::NotYetKnown; blocks.len()],
            label: Id::NONE,
            here: Point {
                block: Block::ENTRY,
                effects: 0,
            },
            position: 0,
        };
        for &block in blocks.preorder() {
            folder.visit_block(block);
        }
    });
}

/// An invariant expression has to keep one shape in every shader, and vectorising depends on its
/// other uses.
pub fn may_vectorise(editor: &Editor<'_>) -> bool {
    editor.runs(Pass::Vectorise) && !editor.decorations().any_id_has(Traits::INVARIANT)
}

/// Which of the two passes that share this walk are on.
#[derive(Clone, Copy)]
struct Scope {
    values: bool,
    vectors: bool,
}

impl Scope {
    /// Returns `None` if neither pass is on.
    fn of(editor: &Editor<'_>) -> Option<Self> {
        let values = editor.runs(Pass::Values);
        let vectors = may_vectorise(editor);
        (values || vectors).then_some(Self { values, vectors })
    }
}

/// The tables of the walk, whose memory serves one function after another.
#[derive(Default)]
struct Tables {
    uses: UseCounts,
    /// The instructions with effects that the walk has passed.
    effects: Vec<Id>,
    /// The latest instruction with each digest.
    latest: Map<u64, Id>,
    /// Where each value of the function is defined, if the walk has been there.
    definitions: IdMap<Option<Point>>,
}

impl Tables {
    fn reset(&mut self, editor: &Editor<'_>, body: &[Id]) {
        self.uses.count(editor, body);
        self.effects.clear();
        hash::reset(&mut self.latest, body.len());
        self.latest.reserve(body.len());
        for &id in body {
            self.definitions[id] = None;
        }
    }
}

/// A point of the walk. Two are equal if they are in one block with no effect between them.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Point {
    block: Block,
    /// How many effects the walk had passed.
    effects: u32,
}

/// Where a block can lead, given the constants so far. Knowing this settles a whole chain of
/// branches in one walk.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Exit {
    NotYetKnown,
    Anywhere,
    Only(Id),
    NeverRuns,
}

/// The walk over one function.
struct Folder<'a, 'm> {
    editor: &'a mut Editor<'m>,
    body: &'a [Id],
    blocks: &'a Blocks,
    tables: &'a mut Tables,
    scope: Scope,
    /// The exit of each block.
    exits: Vec<Exit>,
    /// The label of the block at hand.
    label: Id,
    here: Point,
    /// The position of the instruction at hand.
    position: usize,
}

impl Folder<'_, '_> {
    fn visit_block(&mut self, block: Block) {
        self.here.block = block;
        self.label = self.blocks.label(self.body, block);
        for position in self.blocks.span(block) {
            self.position = position;
            self.visit(self.body[position]);
        }
        self.exits[block.index()] = self.exit();
    }

    fn visit(&mut self, id: Id) {
        self.editor.refresh(id);
        self.tables.definitions[id] = Some(self.here);

        let effect = self.editor.effect(id);
        if effect == Effect::Unknown {
            if self.scope.values && self.editor.op(id) == Op::BranchConditional {
                self.fold_negated_branch(id);
            } else {
                self.tables.effects.push(id);
                self.here.effects += 1;
            }
            return;
        }

        if self.editor.types().is_computable(self.editor.type_of(id)) {
            self.fold(id);
        }
        if self.scope.values && !self.editor.is_removed(id) {
            self.reuse(id, effect);
        }
    }

    /// The exit of the block at hand.
    fn exit(&self) -> Exit {
        if !self.can_be_entered() {
            return Exit::NeverRuns;
        }
        let terminator = self.blocks.terminator(self.body, self.here.block);
        match only_target(self.editor, self.editor.get(terminator)) {
            Some(label) => Exit::Only(label),
            None => Exit::Anywhere,
        }
    }

    /// Whether control can reach the block at hand other than by a back edge.
    fn can_be_entered(&self) -> bool {
        let block = self.here.block;
        let enters =
            |&source: &Block| self.can_come_from(source) && !self.blocks.dominates(block, source);
        block == Block::ENTRY || self.blocks.predecessors(block).iter().any(enters)
    }

    /// Whether the edge from `source` to the block at hand can be taken.
    fn can_come_from(&self, source: Block) -> bool {
        match self.exits[source.index()] {
            Exit::NotYetKnown | Exit::Anywhere => true,
            Exit::Only(label) => label == self.label,
            Exit::NeverRuns => false,
        }
    }

    fn is_in_this_block(&self, value: Id) -> bool {
        self.tables.definitions[value].is_some_and(|definition| definition.block == self.here.block)
    }
}

/// The editor's edits, with the tables kept up to date.
impl Folder<'_, '_> {
    fn replace(&mut self, id: Id, value: Id) {
        self.tables.uses.drop_uses_by(self.editor, id);
        self.tables.uses.transfer(id, value);
        self.editor.replace(id, value);
    }

    /// Like `replace`, for an instruction that may have decorations to keep.
    fn forward(&mut self, id: Id, value: Id) {
        if self.editor.decorations().allow_replacing(id) {
            self.replace(id, value);
        } else {
            self.rewrite(id, Op::CopyObject, &[value.word()]);
        }
    }

    fn rewrite(&mut self, id: Id, op: Op, operands: &[u32]) {
        let ty = self.editor.type_of(id);
        self.tables.uses.drop_uses_by(self.editor, id);
        self.editor.rewrite(id, op, ty, operands);
        self.tables.uses.add_uses_by(self.editor, id);
    }

    /// Makes an instruction just before the one at hand. It does the work of `model`, if any.
    fn emit(&mut self, model: Option<Id>, op: Op, ty: Id, operands: &[u32]) -> Id {
        let origin = match model {
            Some(model) => Origin::Computes(model),
            None => Origin::Serves(self.body[self.position]),
        };
        let id = self.editor.insert(self.position, origin, op, ty, operands);
        self.tables.uses.add_uses_by(self.editor, id);
        self.tables.definitions[id] = Some(self.here);
        id
    }
}
