//! Applies the flow of the chosen variables to the function.

use super::flow::{Content, Flow, NodeId, Step};
use super::variables::{Access, AccessKind, Survey, VariableId};
use crate::analyses::{Block, Blocks};
use crate::editor::{Editor, Origin};
use crate::spirv::{Id, Op};

pub fn promote(
    editor: &mut Editor<'_>,
    body: &[Id],
    blocks: &Blocks,
    survey: &Survey,
    flow: &Flow,
    is_chosen: &[bool],
) {
    let mut rewriter = Rewriter {
        editor,
        body,
        blocks,
        survey,
        flow,
        values: vec![Id::NONE; flow.nodes.len()],
    };

    // Phis come first in their blocks and can refer forward, so they are made now and filled last.
    for (phi, block) in chosen_phis(flow, is_chosen) {
        rewriter.make_phi(phi, block);
    }
    for step in &flow.steps {
        let access = &survey.accesses[step.access];
        if !is_chosen[access.variable] {
            continue;
        }
        match access.kind {
            AccessKind::Load => rewriter.load(access, step),
            AccessKind::Store => rewriter.store(access, step),
            AccessKind::ReadingEscape => rewriter.spill(access, step.before),
            AccessKind::WritingEscape => {
                rewriter.spill(access, step.before);
                rewriter.reload(access, step.after);
            }
        }
    }
    for (phi, block) in chosen_phis(flow, is_chosen) {
        rewriter.fill_phi(phi, block);
    }

    for &(variable, pointer) in &survey.removable {
        if is_chosen[variable] {
            editor.remove(pointer);
        }
    }
}

/// The live phis of the chosen variables, each with its block.
fn chosen_phis(flow: &Flow, is_chosen: &[bool]) -> impl Iterator<Item = (NodeId, Block)> {
    flow.live_nodes()
        .filter_map(|(id, node)| match node.content {
            Content::Phi { block, .. } if is_chosen[node.variable] => Some((id, block)),
            _ => None,
        })
}

struct Rewriter<'a, 'm> {
    editor: &'a mut Editor<'m>,
    body: &'a [Id],
    blocks: &'a Blocks,
    survey: &'a Survey,
    flow: &'a Flow,
    /// What each node has become.
    values: Vec<Id>,
}

impl Rewriter<'_, '_> {
    fn make_phi(&mut self, node: NodeId, block: Block) {
        let after_label = self.blocks.span(block).start + 1;
        let origin = Origin::Serves(self.blocks.label(self.body, block));
        let ty = self.type_of(node);
        let phi = self.editor.insert(after_label, origin, Op::Phi, ty, &[]);
        self.keep_precision(phi, self.flow.nodes[node].variable);
        self.values[node] = phi;
    }

    fn fill_phi(&mut self, node: NodeId, block: Block) {
        let inputs = self.flow.inputs_of(node);
        let mut operands = Vec::with_capacity(2 * inputs.len());
        for (&input, &source) in inputs.iter().zip(self.blocks.predecessors(block)) {
            operands.push(self.value(input).word());
            operands.push(self.blocks.label(self.body, source).word());
        }
        let ty = self.type_of(node);
        self.editor
            .rewrite(self.values[node], Op::Phi, ty, &operands);
    }

    fn load(&mut self, load: &Access, step: &Step) {
        let source = self.value(step.before);
        let path = &self.survey.path(load)[step.depth..];
        let ty = self.editor.type_of(load.id);
        if load.picks_lane() {
            let vector = self.extract_vector(load, source, path);
            let operands = [vector.word(), load.target.lane.word()];
            self.editor
                .rewrite(load.id, Op::VectorExtractDynamic, ty, &operands);
        } else if path.is_empty() {
            self.editor.forward(load.id, source);
        } else {
            let operands = [&[source.word()], path].concat();
            self.editor
                .rewrite(load.id, Op::CompositeExtract, ty, &operands);
        }
    }

    fn store(&mut self, store: &Access, step: &Step) {
        let after = &self.flow.nodes[step.after];
        if after.is_live && matches!(after.content, Content::Insert { .. }) {
            let content = self.insert(store, step.before);
            self.keep_precision(content, store.variable);
            self.values[step.after] = content;
        }
        self.editor.remove(store.id);
    }

    /// Makes the content that a store to a part of `base` leaves.
    fn insert(&mut self, store: &Access, base: NodeId) -> Id {
        let whole = self.value(base);
        let path = self.survey.path(store);
        let mut part = self.editor.get(store.id).stored_value();
        if store.picks_lane() {
            let vector = self.extract_vector(store, whole, path);
            let operands = [vector.word(), part.word(), store.target.lane.word()];
            part = self.emit(store, Op::VectorInsertDynamic, store.target.ty, &operands);
        }
        if path.is_empty() {
            return part;
        }

        let ty = self.survey.variables[store.variable].ty;
        let operands = [&[part.word(), whole.word()], path].concat();
        self.emit(store, Op::CompositeInsert, ty, &operands)
    }

    /// The vector that `access` picks a lane of, which lies at `path` in `source`.
    fn extract_vector(&mut self, access: &Access, source: Id, path: &[u32]) -> Id {
        if path.is_empty() {
            return source;
        }
        let operands = [&[source.word()], path].concat();
        self.emit(access, Op::CompositeExtract, access.target.ty, &operands)
    }

    /// Brings memory up to date before an escape.
    fn spill(&mut self, escape: &Access, content: NodeId) {
        if self.flow.is_dirty(content) {
            let variable = self.survey.variables[escape.variable].id;
            let operands = [variable.word(), self.value(content).word()];
            self.emit(escape, Op::Store, Id::NONE, &operands);
        }
    }

    /// Loads what an escape left in memory, if anything needs that.
    fn reload(&mut self, escape: &Access, content: NodeId) {
        if self.flow.nodes[content].is_live {
            let variable = &self.survey.variables[escape.variable];
            self.values[content] = self.editor.insert(
                escape.position + 1,
                Origin::Serves(escape.id),
                Op::Load,
                variable.ty,
                &[variable.id.word()],
            );
        }
    }

    /// For a new instruction that holds a variable's content.
    fn keep_precision(&mut self, content: Id, variable: VariableId) {
        if self.survey.variables[variable].is_relaxed {
            self.editor.relax(content);
        }
    }

    fn type_of(&self, node: NodeId) -> Id {
        self.survey.variables[self.flow.nodes[node].variable].ty
    }

    fn value(&mut self, node: NodeId) -> Id {
        let node = self.flow.resolve(node);
        match self.flow.nodes[node].content {
            Content::Undefined => {
                let ty = self.type_of(node);
                self.editor.unset_value(ty)
            }
            Content::Value(id) => id,
            _ => self.values[node],
        }
    }

    /// Makes an instruction just before an access.
    fn emit(&mut self, access: &Access, op: Op, ty: Id, operands: &[u32]) -> Id {
        let origin = Origin::Serves(access.id);
        self.editor
            .insert(access.position, origin, op, ty, operands)
    }
}
