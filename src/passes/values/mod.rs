//! Folds values, reuses equal ones, and removes those that nothing uses.
//!
//! One walk, dominators first, so an instruction's operands are final when it is reached. Each
//! instruction is folded first, and then looked up among those that the walk has passed.
//!
//! A later walk over the same function passes over the pure instructions that no edit has touched.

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
mod table;

use super::branches::only_target;
use crate::analyses::effects::Effect;
use crate::analyses::{Block, Blocks, Time, Traits};
use crate::editor::{Editor, Origin};
use crate::options::Pass;
use crate::spirv::{Id, IdMap, Op};
pub use dead::remove_dead_values;
pub use identities::negated_operand;
use table::ValueTable;

pub fn simplify_values(editor: &mut Editor<'_>, body: &[Id]) {
    let Some(scope) = Scope::of(editor) else {
        return;
    };
    let blocks = &*editor.blocks(body);
    editor.count_uses(body);
    editor.with_table(|editor, tables: &mut Tables| {
        let touched_since = tables.start_walk(editor, body, scope);
        let mut folder = Folder {
            editor,
            body,
            blocks,
            tables,
            scope,
            touched_since,
            has_edited: false,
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
#[derive(Clone, Copy, PartialEq, Eq)]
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
    /// When the last walk began, and what it looked for.
    last_walk: Option<(Time, Scope)>,
    /// The instructions with effects that the walk has passed.
    effects: Vec<Id>,
    latest: ValueTable,
    /// The pure instructions that the walk has passed, and that are not in `latest` yet.
    passed_over: Vec<Id>,
    /// Where each value of the function is defined, if the walk has been there.
    definitions: IdMap<Option<Point>>,
}

impl Tables {
    /// Returns the time from which edits are new to the walk, or `None` if all the code is.
    fn start_walk(&mut self, editor: &mut Editor<'_>, body: &[Id], scope: Scope) -> Option<Time> {
        self.effects.clear();
        self.passed_over.clear();
        self.latest.reset(body.len());
        self.definitions.make_room(editor.id_count());
        for &id in body {
            self.definitions[id] = None;
        }

        let (began, last_scope) = self.last_walk.replace((editor.tick(), scope))?;
        if last_scope != scope || editor.uses().is_all_touched(began) {
            return None;
        }
        Some(began)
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
    /// When the last walk began, if its results still hold for what has not been touched.
    touched_since: Option<Time>,
    has_edited: bool,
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

        if effect == Effect::Pure && !self.is_touched(id) {
            self.pass_over(id);
            return;
        }
        if self.editor.types().is_computable(self.editor.type_of(id)) {
            self.fold(id);
        }
        if self.scope.values && !self.editor.is_removed(id) {
            self.reuse(id, effect);
        }
    }

    /// Whether an instruction may fold or have an equal, though it had not in the last walk.
    #[inline]
    fn is_touched(&mut self, id: Id) -> bool {
        let Some(since) = self.touched_since else {
            return true;
        };
        if !self.editor.uses().is_touched(self.editor, id, since) {
            return false;
        }
        // The folds look through such a value, so its users have to be visited too.
        let is_transparent =
            self.editor.uses().of(id) == 1 || extracts::shows_its_members(self.editor.op(id));
        if is_transparent {
            self.editor.touch_at(id, since);
        }
        true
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
        self.note_edit();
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
        self.note_edit();
        self.editor.rewrite(id, op, ty, operands);
    }

    /// Makes an instruction just before the one at hand. It does the work of `model`, if any.
    fn emit(&mut self, model: Option<Id>, op: Op, ty: Id, operands: &[u32]) -> Id {
        let origin = match model {
            Some(model) => Origin::Computes(model),
            None => Origin::Serves(self.body[self.position]),
        };
        let id = self.editor.insert(self.position, origin, op, ty, operands);
        self.tables.definitions[id] = Some(self.here);
        id
    }
}
