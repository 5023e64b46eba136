//! Keeps variables in values rather than in memory.
//!
//! A candidate is a local, or a Private variable that only an entry point's own function uses, so every access to it
//! is in sight. Its whole content becomes one value that flows through phis: a store to a member is an insert, and a
//! load from one is an extract, or the very value that was inserted. Where it *escapes*, to a call or a dynamic index,
//! it is stored just before unless memory is up to date, and loaded afterwards if anything needs that.
//!
//! The flow is first worked out on paper, and applied only to the variables for which it takes no more words.
//! An uninitialised variable starts as a null constant, since mobile drivers have crashed on `OpUndef`.

mod flow;
mod phis;
mod private;
mod survey;

use super::context::Context;
use crate::spirv::{Id, Insertions, Op};
use flow::{Flow, Node, NodeId};
pub use private::{PrivateOwners, unlist_unused_privates};
pub use survey::Places;
use survey::{Access, Kind, Survey};

pub fn promote_variables(cx: &mut Context<'_>, body: &mut Vec<Id>, owners: &PrivateOwners, places: &mut Places) {
    let Some(survey) = Survey::new(cx, body, owners, places) else { return };
    let flow = Flow::new(cx, &survey);
    let mut gains: Vec<isize> = survey.variables.iter().map(|variable| variable.words_saved as isize).collect();
    flow.for_each_cost(cx, &survey, |variable, words| gains[variable] -= words as isize);
    let chosen: Vec<bool> = survey
        .variables
        .iter()
        .zip(gains)
        .map(|(variable, gain)| variable.is_usable && gain >= isize::from(variable.escapes))
        .collect();
    if chosen.contains(&true) {
        let values = vec![Id::NONE; flow.nodes.len()];
        Rewriter { cx, survey: &survey, flow: &flow, values, insertions: Insertions::default() }.rewrite(body, &chosen);
    }
}

struct Rewriter<'a, 'm> {
    cx: &'a mut Context<'m>,
    survey: &'a Survey,
    flow: &'a Flow,
    /// What each node has become.
    values: Vec<Id>,
    insertions: Insertions,
}

impl Rewriter<'_, '_> {
    fn rewrite(mut self, body: &mut Vec<Id>, chosen: &[bool]) {
        let (survey, flow) = (self.survey, self.flow);
        let needed = || flow.live_nodes().filter(|&(_, variable, _)| chosen[variable]);
        // Phis come first in their blocks and can refer forward, so they are made now and filled in last.
        for (id, variable, node) in needed() {
            if let Node::Phi { block, .. } = *node {
                self.values[id] = self.cx.module.create(Op::Phi, survey.variables[variable].ty, &[]);
                self.insertions.before(self.cx.blocks.span(block).start + 1, self.values[id]);
            }
        }
        for step in flow.steps.iter().filter(|step| chosen[survey.accesses[step.access].variable]) {
            let access = &survey.accesses[step.access];
            let variable = &survey.variables[access.variable];
            match access.kind {
                Kind::Load => self.load(access, step.before, step.depth),
                Kind::Store
                    if flow.is_live(step.after) && matches!(flow.nodes[step.after].kind, Node::Insert { .. }) =>
                {
                    self.values[step.after] = self.insert(access, step.before);
                    self.cx.module.remove(access.id);
                }
                Kind::Store => self.cx.module.remove(access.id),
                Kind::Read | Kind::Write => {
                    if flow.is_dirty(step.before) {
                        let value = self.value(step.before);
                        self.emit(access.position, Op::Store, Id::NONE, &[variable.id.word(), value.word()]);
                    }
                    if access.kind == Kind::Write && flow.is_live(step.after) {
                        self.values[step.after] =
                            self.emit(access.position + 1, Op::Load, variable.ty, &[variable.id.word()]);
                    }
                }
            }
        }
        for (id, variable, node) in needed() {
            if let Node::Phi { block, .. } = *node {
                let mut operands = Vec::new();
                for (index, &input) in flow.inputs_of(id).iter().enumerate() {
                    let source = self.cx.blocks.predecessors(block)[index];
                    operands.extend([self.value(input).word(), self.cx.blocks.label(body, source).word()]);
                }
                self.cx.module.rewrite(self.values[id], Op::Phi, survey.variables[variable].ty, &operands);
            }
        }
        survey.spare.iter().filter(|(variable, _)| chosen[*variable]).for_each(|&(_, id)| self.cx.module.remove(id));
        self.insertions.apply(self.cx.module, body);
    }

    fn value(&mut self, node: NodeId) -> Id {
        let node = self.flow.resolve(node);
        match self.flow.nodes[node].kind {
            Node::Undefined => {
                self.cx.constants.null(self.cx.module, self.survey.variables[self.flow.nodes[node].variable].ty)
            }
            Node::Value(id) => id,
            _ => self.values[node],
        }
    }

    fn emit(&mut self, position: usize, op: Op, ty: Id, operands: &[u32]) -> Id {
        let id = self.cx.module.create(op, ty, operands);
        self.insertions.before(position, id);
        id
    }

    /// The vector that `access` picks a lane of, from `whole`, which lies `depth` indices into the variable.
    fn vector(&mut self, access: &Access, whole: Id, depth: usize) -> Id {
        match &self.survey.path(access)[depth..] {
            [] => whole,
            path => {
                self.emit(access.position, Op::CompositeExtract, access.place.ty, &[&[whole.word()], path].concat())
            }
        }
    }

    fn load(&mut self, access: &Access, source: NodeId, depth: usize) {
        let (whole, ty, path) =
            (self.value(source), self.cx.module.type_of(access.id), &self.survey.path(access)[depth..]);
        if access.place.lane.is_some() {
            let vector = self.vector(access, whole, depth);
            self.cx.module.rewrite(access.id, Op::VectorExtractDynamic, ty, &[vector.word(), access.place.lane.word()]);
        } else if path.is_empty() {
            self.cx.forward(access.id, whole);
        } else {
            self.cx.module.rewrite(access.id, Op::CompositeExtract, ty, &[&[whole.word()], path].concat());
        }
    }

    fn insert(&mut self, access: &Access, base: NodeId) -> Id {
        let (whole, mut part) = (self.value(base), self.cx.module.get(access.id).stored_value());
        if access.place.lane.is_some() {
            let operands = [self.vector(access, whole, 0), part, access.place.lane].map(Id::word);
            part = self.emit(access.position, Op::VectorInsertDynamic, access.place.ty, &operands);
        }
        let ty = self.survey.variables[access.variable].ty;
        match self.survey.path(access) {
            [] => part,
            path => self.emit(access.position, Op::CompositeInsert, ty, &[&[part.word(), whole.word()], path].concat()),
        }
    }
}
