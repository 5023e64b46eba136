//! Applying a step's edits when it ends, and dropping the analyses that they outdate.

use std::rc::Rc;

use super::analyses::Outdated;
use super::{Changes, Editor};
use crate::analyses::{Block, Decorations, Traits};
use crate::hash::Map;
use crate::spirv::Id;

/// The edits that a step has made.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Edits {
    pub removes: bool,
    /// The highest id that has been removed.
    pub last_removed: Id,
    pub replaces: bool,
    /// Whether anything other than a label has been replaced.
    pub replaces_values: bool,
    pub rewrites: bool,
    /// What the above have touched, in a step on a function.
    pub kinds: Changes,
}

/// The changes that a step wants in the order of instructions.
#[derive(Default)]
pub(super) struct Layout {
    pub insertions: Vec<Insertion>,
    /// Variables that are to follow the function's other ones.
    pub locals: Vec<Id>,
    /// A whole new body.
    pub order: Option<Vec<Id>>,
    pub sorts_blocks: bool,
    /// New declarations, by the one that they are to precede.
    pub declarations: Map<Id, Vec<Id>>,
}

pub(super) struct Insertion {
    /// The position in the body of the instruction that it is to precede.
    pub position: usize,
    pub id: Id,
}

impl Edits {
    fn is_empty(self) -> bool {
        self == Self::default()
    }
}

impl Layout {
    fn changes_body(&self) -> bool {
        self.order.is_some() || !self.insertions.is_empty() || !self.locals.is_empty()
    }
}

/// After a step on a function.
impl Editor<'_> {
    pub(super) fn commit_function(&mut self, body: &mut Vec<Id>) {
        let sorts_blocks = std::mem::take(&mut self.layout.sorts_blocks);
        if self.edits.is_empty() && !self.layout.changes_body() {
            return;
        }
        let changes = self.edits.kinds.and(self.kinds_in_layout());

        self.apply_layout(body);
        self.module.drop_removed(body);
        if self.edits.replaces_values {
            self.module.refresh_code(body);
        } else if self.edits.replaces {
            self.module.refresh_labels(body);
        }
        self.mark_changed(body[0], changes);
        if sorts_blocks {
            self.sort_blocks(body);
        }

        self.has_edited_code = true;
        #[cfg(debug_assertions)]
        self.verify_function(body);
    }

    fn kinds_in_layout(&self) -> Changes {
        let mut kinds = Changes::NONE;
        if self.layout.order.is_some() {
            kinds |= Changes::CONTROL_FLOW;
        }
        if !self.layout.locals.is_empty() {
            kinds |= Changes::MEMORY;
        }
        for new in &self.layout.insertions {
            kinds |= Changes::of(self.op(new.id));
        }
        kinds
    }

    fn mark_changed(&mut self, function: Id, changes: Changes) {
        let outdated = if changes.overlaps(Changes::CONTROL_FLOW) {
            Outdated::Graph
        } else {
            Outdated::Positions
        };
        self.analyses.forget_function(function, outdated);
        self.record.add_to_function(function, changes);
    }

    fn apply_layout(&mut self, body: &mut Vec<Id>) {
        let layout = &mut self.layout;
        if let Some(order) = layout.order.take() {
            *body = order;
        }
        if !layout.locals.is_empty() {
            let position = self.module.first_code_position(body);
            let locals = layout.locals.drain(..).map(|id| Insertion { position, id });
            // The locals have to precede any code that is inserted at the same position.
            layout.insertions.splice(..0, locals);
        }
        if !layout.insertions.is_empty() {
            layout.insertions.sort_by_key(|new| new.position);
            *body = with_insertions(body, &layout.insertions);
            layout.insertions.clear();
        }
    }

    /// Puts the blocks in reverse postorder, unless each stands after its dominator already.
    fn sort_blocks(&mut self, body: &mut Vec<Id>) {
        if self.blocks(body).is_regular() {
            return;
        }
        let blocks = &self.nesting(body).blocks;
        let mut sorted = Vec::with_capacity(body.len());
        sorted.extend(&body[..blocks.span(Block::ENTRY).start]);
        for &block in blocks.reverse_postorder() {
            sorted.extend(&body[blocks.span(block)]);
        }
        sorted.extend(body.last());

        *body = sorted;
        self.analyses.outdate_control_flow(Outdated::Graph);
    }
}

/// `insertions` has to be sorted by position.
fn with_insertions(body: &[Id], insertions: &[Insertion]) -> Vec<Id> {
    let mut merged = Vec::with_capacity(body.len() + insertions.len());
    let mut copied = 0;
    for &Insertion { position, id } in insertions {
        merged.extend(&body[copied..position]);
        merged.push(id);
        copied = position;
    }
    merged.extend(&body[copied..]);
    merged
}

/// After a step on the module.
impl Editor<'_> {
    pub fn commit_module(&mut self) {
        let edits = std::mem::take(&mut self.edits);
        let removes_functions = std::mem::take(&mut self.removes_functions);
        let has_edited_code = std::mem::take(&mut self.has_edited_code);
        if edits.is_empty() && !removes_functions && !has_edited_code {
            return;
        }
        if !edits.is_empty() {
            self.record.add_to_module(Changes::DECLARATIONS);
        }
        if edits.rewrites || edits.replaces {
            self.record.add_to_module(Changes::TYPES);
        }

        if removes_functions {
            self.record.add_to_module(Changes::CALLS);
            self.module.drop_removed_functions();
        }
        self.insert_declarations();
        let removed = self.module.commit_globals(edits.replaces);

        if edits.rewrites || removed.annotations {
            self.analyses.decorations.take();
            self.forget_all_code();
        } else {
            self.update_decorations(edits);
        }
        if edits.rewrites || removed.declarations {
            self.analyses.constants = None;
        }

        let may_have_removed_code = edits.last_removed >= self.first_code;
        if may_have_removed_code || edits.replaces {
            self.commit_code(edits);
        }
        #[cfg(debug_assertions)]
        self.verify_module();
    }

    fn insert_declarations(&mut self) {
        if self.layout.declarations.is_empty() {
            return;
        }
        let mut by_user = std::mem::take(&mut self.layout.declarations);
        let declarations = &mut self.module.sections.declarations;
        let mut merged = Vec::with_capacity(declarations.len() + by_user.len());
        for &id in declarations.iter() {
            if let Some(new) = by_user.remove(&id) {
                merged.extend(new);
            }
            merged.push(id);
        }
        *declarations = merged;
    }

    /// Has the analysis of decorations forget the targets that are gone.
    fn update_decorations(&mut self, edits: Edits) {
        let Some(decorations) = self.analyses.decorations.get_mut() else {
            return;
        };
        let before = restrictions(decorations);
        decorations.forget_removed(self.module);

        let may_name_replaced_id = edits.replaces && decorations.have_id_parameters();
        if may_name_replaced_id || restrictions(decorations) != before {
            self.forget_all_code();
        }
    }

    /// For when the types or decorations have changed under the code that uses them.
    fn forget_all_code(&mut self) {
        self.analyses.types.take();
        self.analyses.memory.take();
        self.analyses.declared.take();
        Rc::make_mut(&mut self.analyses.refs).clear();
        for index in 0..self.sections.functions.len() {
            self.mark_changed(self.sections.functions[index].id(), Changes::CODE);
        }
    }

    /// Applies the edits of a step on the module to each function.
    fn commit_code(&mut self, edits: Edits) {
        for index in 0..self.sections.functions.len() {
            let mut body = std::mem::take(&mut self.module.sections.functions[index].body);
            let mut changed = self.module.drop_removed(&mut body);
            if edits.replaces {
                changed |= self.module.refresh_all(&body);
            }
            if changed {
                self.mark_changed(body[0], Changes::CODE);
            }
            self.module.sections.functions[index].body = body;
        }
    }
}

/// Whether the module has each of the traits that, wherever they are, hold some passes back
/// everywhere.
fn restrictions(decorations: &Decorations) -> [bool; 2] {
    [Traits::INVARIANT, Traits::FAST_MATH].map(|traits| decorations.any_id_has(traits))
}
