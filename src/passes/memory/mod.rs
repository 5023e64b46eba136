//! Keeps variables in values rather than in memory.
//!
//! A candidate is a local, or a Private variable that only an entry point's own function uses, so every access to it
//! is in sight. Its whole content becomes one value that flows through phis: a store to a member is an insert, and a
//! load from one is an extract, or the very value that was inserted. Where it *escapes*, to a call or a dynamic index,
//! it is stored just before unless memory is up to date, and loaded afterwards if anything needs that.
//!
//! The flow is first worked out without any edit, and is applied only to the variables for which it takes no more words.
//! An uninitialised variable starts as a null constant, since mobile drivers have crashed on `OpUndef`.
//! The phis and inserts that stand for a `RelaxedPrecision` variable are relaxed too.

mod flow;
mod parts;
mod phis;
mod survey;
mod unread_privates;

use crate::analyses::Blocks;
use crate::editor::{Editor, Origin};
use crate::spirv::{Id, Op};
use flow::{Flow, Node, NodeId};
use survey::{Access, Kind, Survey, Variable};
pub use unread_privates::remove_unread_privates;

pub fn promote_variables(editor: &mut Editor<'_>, body: &[Id]) {
    let Some(mut survey) = editor.with_table(|editor, places| Survey::new(editor, body, places))
    else {
        return;
    };
    let blocks = editor.blocks(body);
    if !blocks.is_regular() {
        return;
    }
    parts::divide_large_arrays(editor, &mut survey);
    let flow = Flow::new(editor, &blocks, &survey);
    let mut gains: Vec<isize> = survey
        .variables
        .iter()
        .map(|variable| variable.words_saved as isize)
        .collect();
    flow.for_each_cost(editor, &survey, |variable, words| {
        gains[survey.variables[variable].whole] -= words as isize
    });
    let pays = |variable: &Variable| {
        variable.is_usable && gains[variable.whole] >= isize::from(variable.escapes)
    };
    let chosen: Vec<bool> = survey.variables.iter().map(pays).collect();
    if chosen.contains(&true) {
        let values = vec![Id::NONE; flow.nodes.len()];
        Rewriter {
            editor,
            blocks: &blocks,
            survey: &survey,
            flow: &flow,
            values,
        }
        .rewrite(body, &chosen);
    }
}

struct Rewriter<'a, 'm> {
    editor: &'a mut Editor<'m>,
    blocks: &'a Blocks,
    survey: &'a Survey,
    flow: &'a Flow,
    /// What each node has become.
    values: Vec<Id>,
}

impl Rewriter<'_, '_> {
    fn rewrite(mut self, body: &[Id], chosen: &[bool]) {
        let (survey, flow) = (self.survey, self.flow);
        let needed = || {
            flow.live_nodes()
                .filter(|&(_, variable, _)| chosen[variable])
        };
        // Phis come first in their blocks and can refer forward, so they are made now and filled in last.
        for (id, variable, node) in needed() {
            if let Node::Phi { block, .. } = *node {
                let (position, origin) = (
                    self.blocks.span(block).start + 1,
                    Origin::Serves(self.blocks.label(body, block)),
                );
                self.values[id] = self.editor.insert(
                    position,
                    origin,
                    Op::Phi,
                    survey.variables[variable].ty,
                    &[],
                );
                self.keep_precision(self.values[id], variable);
            }
        }
        for step in flow
            .steps
            .iter()
            .filter(|step| chosen[survey.accesses[step.access].variable])
        {
            let access = &survey.accesses[step.access];
            let variable = &survey.variables[access.variable];
            match access.kind {
                Kind::Load => self.load(access, step.before, step.depth),
                Kind::Store
                    if flow.is_live(step.after)
                        && matches!(flow.nodes[step.after].kind, Node::Insert { .. }) =>
                {
                    self.values[step.after] = self.insert(access, step.before);
                    self.keep_precision(self.values[step.after], access.variable);
                    self.editor.remove(access.id);
                }
                Kind::Store => self.editor.remove(access.id),
                Kind::Read | Kind::Write => {
                    if flow.is_dirty(step.before) {
                        let value = self.value(step.before);
                        self.emit(
                            access,
                            Op::Store,
                            Id::NONE,
                            &[variable.id.word(), value.word()],
                        );
                    }
                    if access.kind == Kind::Write && flow.is_live(step.after) {
                        self.values[step.after] = self.editor.insert(
                            access.position + 1,
                            Origin::Serves(access.id),
                            Op::Load,
                            variable.ty,
                            &[variable.id.word()],
                        );
                    }
                }
            }
        }
        for (id, variable, node) in needed() {
            if let Node::Phi { block, .. } = *node {
                let mut operands = Vec::new();
                for (index, &input) in flow.inputs_of(id).iter().enumerate() {
                    let source = self.blocks.predecessors(block)[index];
                    operands.extend([
                        self.value(input).word(),
                        self.blocks.label(body, source).word(),
                    ]);
                }
                self.editor.rewrite(
                    self.values[id],
                    Op::Phi,
                    survey.variables[variable].ty,
                    &operands,
                );
            }
        }
        survey
            .removable
            .iter()
            .filter(|(variable, _)| chosen[*variable])
            .for_each(|&(_, id)| self.editor.remove(id));
    }

    /// For a new instruction that holds a variable's content.
    fn keep_precision(&mut self, content: Id, variable: usize) {
        if self.survey.variables[variable].is_relaxed {
            self.editor.relax(content);
        }
    }

    fn value(&mut self, node: NodeId) -> Id {
        let node = self.flow.resolve(node);
        match self.flow.nodes[node].kind {
            Node::Undefined => self
                .editor
                .null(self.survey.variables[self.flow.nodes[node].variable].ty),
            Node::Value(id) => id,
            _ => self.values[node],
        }
    }

    /// Makes an instruction just before an access.
    fn emit(&mut self, access: &Access, op: Op, ty: Id, operands: &[u32]) -> Id {
        self.editor
            .insert(access.position, Origin::Serves(access.id), op, ty, operands)
    }

    /// The vector that `access` picks a lane of, from `whole`, which lies `depth` indices into the variable.
    fn vector(&mut self, access: &Access, whole: Id, depth: usize) -> Id {
        match &self.survey.path(access)[depth..] {
            [] => whole,
            path => self.emit(
                access,
                Op::CompositeExtract,
                access.place.ty,
                &[&[whole.word()], path].concat(),
            ),
        }
    }

    fn load(&mut self, access: &Access, source: NodeId, depth: usize) {
        let (whole, ty, path) = (
            self.value(source),
            self.editor.type_of(access.id),
            &self.survey.path(access)[depth..],
        );
        if access.place.lane.is_some() {
            let vector = self.vector(access, whole, depth);
            self.editor.rewrite(
                access.id,
                Op::VectorExtractDynamic,
                ty,
                &[vector.word(), access.place.lane.word()],
            );
        } else if path.is_empty() {
            self.editor.forward(access.id, whole);
        } else {
            self.editor.rewrite(
                access.id,
                Op::CompositeExtract,
                ty,
                &[&[whole.word()], path].concat(),
            );
        }
    }

    fn insert(&mut self, access: &Access, base: NodeId) -> Id {
        let (whole, mut part) = (self.value(base), self.editor.get(access.id).stored_value());
        if access.place.lane.is_some() {
            let operands = [self.vector(access, whole, 0), part, access.place.lane].map(Id::word);
            part = self.emit(access, Op::VectorInsertDynamic, access.place.ty, &operands);
        }
        let ty = self.survey.variables[access.variable].ty;
        match self.survey.path(access) {
            [] => part,
            path => self.emit(
                access,
                Op::CompositeInsert,
                ty,
                &[&[part.word(), whole.word()], path].concat(),
            ),
        }
    }
}
