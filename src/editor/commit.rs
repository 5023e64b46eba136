//! Applying a step's edits when it ends, and dropping the analyses that they outdate.

use std::rc::Rc;

use super::Editor;
use super::analyses::Outdated;
use crate::analyses::{Block, Decorations, Traits};
use crate::hash::Map;
use crate::spirv::Id;

/// The kinds of edit that a step has made.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Edits {
    pub removes: bool,
    /// The highest id that has been removed.
    pub last_removed: Id,
    pub replaces: bool,
    pub rewrites: bool,
    /// Whether one of the above has befallen a label, a merge instruction or a terminator.
    pub changes_graph: bool,
}

/// The changes that a step wants in the order of instructions.
#[derive(Default)]
pub(super) struct Layout {
    /// New instructions, each with the position of the one that it is to precede.
    pub insertions: Vec<(usize, Id)>,
    pub locals: Vec<Id>,
    pub order: Option<Vec<Id>>,
    pub sorts_blocks: bool,
    /// New declarations, by the one that they are to precede.
    pub declarations: Map<Id, Vec<Id>>,
}

/// If one of these is anywhere in the module, some passes hold back everywhere.
const RESTRICTIONS: [Traits; 2] = [Traits::INVARIANT, Traits::FAST_MATH];

impl Editor<'_> {
    pub(super) fn commit_function(&mut self, body: &mut Vec<Id>) -> bool {
        let sorts_blocks = std::mem::take(&mut self.layout.sorts_blocks);
        let is_new_edge = |&(_, id): &(usize, Id)| self.op(id).shapes_graph();
        let changes_graph = self.edits.changes_graph
            || self.layout.order.is_some()
            || self.layout.insertions.iter().any(is_new_edge);
        if !self.apply_layout(body) && self.edits == Edits::default() {
            return false;
        }
        self.module.drop_removed(body);
        if self.edits.replaces {
            self.module.refresh_code(body);
        }
        self.mark_changed(
            body[0],
            if changes_graph {
                Outdated::Graph
            } else {
                Outdated::Positions
            },
        );
        if sorts_blocks {
            self.sort_blocks(body);
        }
        (self.has_edited_code, self.commits) = (true, self.commits + 1);
        #[cfg(debug_assertions)]
        self.verify_function(body);
        true
    }

    fn mark_changed(&mut self, function: Id, outdated: Outdated) {
        self.analyses.forget_function(function, outdated);
        self.changed_functions.insert(function);
        self.commits_by_function[function] += 1;
    }

    /// Returns whether there was anything to apply.
    fn apply_layout(&mut self, body: &mut Vec<Id>) -> bool {
        let Layout {
            insertions,
            locals,
            order,
            ..
        } = &mut self.layout;
        let has_changes = order.is_some() || !insertions.is_empty() || !locals.is_empty();
        if let Some(order) = order.take() {
            *body = order;
        }
        if !locals.is_empty() {
            let position = self.module.first_code_position(body);
            insertions.splice(..0, locals.drain(..).map(|local| (position, local)));
        }
        if !insertions.is_empty() {
            insertions.sort_by_key(|&(position, _)| position);
            let (old, mut copied) = (
                std::mem::replace(body, Vec::with_capacity(body.len() + insertions.len())),
                0,
            );
            for (position, id) in insertions.drain(..) {
                body.extend(&old[std::mem::replace(&mut copied, position)..position]);
                body.push(id);
            }
            body.extend(&old[copied..]);
        }
        has_changes
    }

    fn sort_blocks(&mut self, body: &mut Vec<Id>) {
        if self.blocks(body).is_regular() {
            return;
        }
        let blocks = &self.nesting(body).blocks;
        let code = blocks
            .reverse_postorder()
            .iter()
            .flat_map(|&block| &body[blocks.span(block)]);
        *body = body[..blocks.span(Block::ENTRY).start]
            .iter()
            .chain(code)
            .chain(body.last())
            .copied()
            .collect();
        self.analyses.outdate_control_flow(Outdated::Graph);
    }

    pub(super) fn commit_module(&mut self) -> bool {
        let (edits, removes_functions) = (
            std::mem::take(&mut self.edits),
            std::mem::take(&mut self.removes_functions),
        );
        if !std::mem::take(&mut self.has_edited_code)
            && !removes_functions
            && edits == Edits::default()
        {
            return false;
        }
        self.commits += 1;
        if removes_functions {
            self.module.drop_removed_functions();
        }
        if !self.layout.declarations.is_empty() {
            let (mut new, list) = (
                std::mem::take(&mut self.layout.declarations),
                &mut self.module.sections.declarations,
            );
            *list = list
                .iter()
                .flat_map(|id| new.remove(id).unwrap_or_default().into_iter().chain([*id]))
                .collect();
        }
        let removed = self.module.commit_globals(edits.replaces);
        if edits.rewrites || removed.annotations {
            self.analyses.decorations.take();
            self.forget_all_code();
        } else if let Some(decorations) = self.analyses.decorations.get_mut() {
            let restrictions =
                |decorations: &Decorations| RESTRICTIONS.map(|traits| decorations.anywhere(traits));
            let before = restrictions(decorations);
            decorations.forget_removed(self.module);
            if restrictions(decorations) != before || (edits.replaces && decorations.name_ids()) {
                self.forget_all_code();
            }
        }
        if edits.rewrites || removed.declarations {
            self.analyses.constants = None;
        }
        if edits.last_removed >= self.first_code || edits.replaces {
            self.commit_code(edits.replaces);
        }
        #[cfg(debug_assertions)]
        self.verify_module();
        true
    }

    /// For when the types or decorations have changed under the code that uses them.
    fn forget_all_code(&mut self) {
        self.analyses.types.take();
        self.analyses.memory.take();
        self.analyses.declared.take();
        Rc::make_mut(&mut self.analyses.refs).clear();
        for index in 0..self.sections.functions.len() {
            self.mark_changed(self.sections.functions[index].id(), Outdated::Graph);
        }
    }

    /// Applies the edits of a step on the module to each function.
    fn commit_code(&mut self, replaces: bool) {
        for index in 0..self.sections.functions.len() {
            let mut body = std::mem::take(&mut self.module.sections.functions[index].body);
            if self.module.drop_removed(&mut body) | (replaces && self.module.refresh_all(&body)) {
                self.mark_changed(body[0], Outdated::Graph);
            }
            self.module.sections.functions[index].body = body;
        }
    }
}
