//! Builds a caller's new body, with its callees' code in place of the calls, and theirs in turn.

use super::callees::{Callee, Callees, Shape, Site};
use crate::analyses::Calls;
use crate::editor::{Editor, Origin};
use crate::hash::Map;
use crate::spirv::{Id, Op};

/// A function whose code is being spliced in.
struct Frame {
    code: std::vec::IntoIter<Id>,
    /// The label of the block that the next instruction had in this function.
    own_label: Id,
    /// Where this function's entry block lies in the caller at the bottom of the stack.
    site: Site,
    /// The call that it replaces. The bottom frame has none.
    call: Id,
    /// With early returns: the label that they branch to, and the operands of the phi there.
    exit: Option<(Id, Vec<u32>)>,
}

struct Splicer<'a, 'm> {
    editor: &'a mut Editor<'m>,
    output: Vec<Id>,
    /// The label of the last block in `output`.
    label: Id,
    /// For each block that has been split or joined, the label of the block that has its terminator now.
    last_parts: Map<Id, Id>,
    phis: Vec<Id>,
}

/// Returns whether any block has been split.
pub fn inline_calls(editor: &mut Editor<'_>, body: &[Id], index: usize, calls: &Calls, callees: &mut Callees) -> bool {
    callees.withdraw(index);
    let (output, last_parts) = (Vec::with_capacity(2 * body.len()), Map::default());
    let mut splicer = Splicer { editor, output, label: Id::NONE, last_parts, phis: Vec::new() };
    let code = Vec::from(body).into_iter();
    let mut stack = vec![Frame { code, own_label: Id::NONE, site: Site::default(), call: Id::NONE, exit: None }];
    let (mut has_inlined, mut splits_blocks) = (false, false);
    while let Some(frame) = stack.last_mut() {
        let Some(id) = frame.code.next() else {
            stack.pop().into_iter().for_each(|frame| splicer.leave(frame));
            continue;
        };
        let inst = splicer.editor.get(id);
        let called = (inst.op == Op::FunctionCall).then(|| calls.index(inst.callee())).flatten();
        let Some((index, callee)) = called.and_then(|index| Some((index, callees.get(index)?))) else {
            splicer.append(frame, id);
            continue;
        };
        let own = callees.site(id);
        let site = Site { depth: frame.site.depth + own.depth, is_rigid: frame.site.is_rigid || own.is_rigid };
        if !callee.fits(site) {
            splicer.append(frame, id);
            continue;
        } else if !callee.is_copied {
            callees.withdraw(index);
        }
        (has_inlined, splits_blocks) = (true, splits_blocks || callee.shape != Shape::OneBlock);
        stack.push(splicer.enter(id, index, callee, site));
    }
    let Splicer { editor, output, last_parts, phis, .. } = splicer;
    if has_inlined {
        phis.into_iter().for_each(|phi| editor.map_uses(phi, |used| last_parts.get(&used).copied().unwrap_or(used)));
        editor.reorder(output);
    }
    splits_blocks
}

impl Splicer<'_, '_> {
    fn emit(&mut self, origin: Id, op: Op, ty: Id, operands: &[u32]) -> Id {
        let id = self.editor.create(Origin::Serves(origin), op, ty, operands);
        self.output.push(id);
        id
    }

    fn open_block(&mut self, label: Id) {
        self.output.push(label);
        self.label = label;
    }

    /// Takes the callee's code, and binds its parameters. Its entry block continues the block that holds the call.
    fn enter(&mut self, call: Id, index: usize, callee: Callee, mut site: Site) -> Frame {
        let body = if callee.is_copied { self.editor.copy_function(index) } else { self.editor.take_function(index) };
        let parameters = self.editor.parameters(&body);
        for (&parameter, argument) in parameters.iter().zip(Vec::from_iter(self.editor.get(call).arguments())) {
            self.editor.replace(parameter, argument);
        }
        let (entry, mut exit) = (body[1 + parameters.len()], None);
        if callee.shape == Shape::EarlyReturns {
            let int = self.editor.declaration(Op::TypeInt, Id::NONE, &[32, 1]);
            let (zero, merge) =
                (self.editor.scalar(int, 0), self.editor.create(Origin::Serves(call), Op::Label, Id::NONE, &[]));
            self.emit(call, Op::SelectionMerge, Id::NONE, &[merge.word(), 0]);
            self.emit(call, Op::Switch, Id::NONE, &[zero.word(), entry.word()]);
            self.open_block(entry);
            (exit, site.depth) = (Some((merge, Vec::new())), site.depth + 1);
        } else {
            self.editor.remove(entry);
        }
        let code = Vec::from(&body[1 + parameters.len() + 1..body.len() - 1]).into_iter();
        Frame { code, own_label: entry, site, call, exit }
    }

    fn append(&mut self, frame: &mut Frame, id: Id) {
        match self.editor.op(id) {
            Op::Label => {
                frame.own_label = id;
                return self.open_block(id);
            }
            Op::Variable if frame.call.is_some() => return self.hoist_local(id),
            Op::Return | Op::ReturnValue if frame.call.is_some() => return self.replace_return(frame, id),
            Op::Phi => self.phis.push(id),
            op if op.ends_block() && frame.own_label != self.label => {
                _ = self.last_parts.insert(frame.own_label, self.label)
            }
            _ => {}
        }
        self.output.push(id);
    }

    fn hoist_local(&mut self, local: Id) {
        let inst = self.editor.get(local);
        if let Some(initializer) = inst.initializer().some() {
            self.editor.rewrite(local, Op::Variable, inst.result_type(), &[inst.storage_class().0]);
            self.emit(local, Op::Store, Id::NONE, &[local.word(), initializer.word()]);
        }
        self.editor.place_local(local);
    }

    fn replace_return(&mut self, frame: &mut Frame, id: Id) {
        let value = self.editor.get(id).returned_value();
        if let Some((merge, inputs)) = &mut frame.exit {
            inputs.extend([value.word(), self.label.word()]);
            self.editor.rewrite(id, Op::Branch, Id::NONE, &[merge.word()]);
            self.output.push(id);
        } else {
            self.editor.remove(id);
            if value.is_some() {
                // A call that has decorations to keep stays, as a copy.
                self.editor.forward(frame.call, value);
                self.output.push(frame.call);
            } else {
                self.editor.remove(frame.call);
            }
        }
    }

    fn leave(&mut self, frame: Frame) {
        let Some((merge, inputs)) = frame.exit else { return };
        self.open_block(merge);
        let ty = self.editor.type_of(frame.call);
        if self.editor.op(ty) == Op::TypeVoid {
            self.editor.remove(frame.call);
        } else {
            let phi = self.emit(frame.call, Op::Phi, ty, &inputs);
            self.editor.forward(frame.call, phi);
            self.output.push(frame.call);
        }
    }
}
