//! Builds a caller's new body, with its callees' code in place of the calls, and theirs in turn.

use std::rc::Rc;

use super::callees::{Callee, Callees, Shape, Site};
use super::exits::{ExitIndex, ExitPlan, LAST_EXIT};
use crate::analyses::Calls;
use crate::editor::{Editor, Origin};
use crate::hash::Map;
use crate::spirv::{Id, Op};

/// The place of that operand in an `OpSelectionMerge`.
const MERGE_BLOCK: usize = 0;

/// A function whose code is being spliced in.
#[derive(Default)]
struct Frame {
    code: std::vec::IntoIter<Id>,
    /// The label of the block that the next instruction had in this function.
    own_label: Id,
    /// Where this function's entry block lies in the caller at the bottom of the stack.
    site: Site,
    /// The call that it replaces. The bottom frame has none.
    call: Id,
    is_result_relaxed: bool,
    /// With early returns: where they go, and a block for each of the plan's exits.
    plan: Option<Rc<ExitPlan>>,
    exits: Vec<ExitBlock>,
}

struct ExitBlock {
    label: Id,
    next: ExitIndex,
    /// The operands of its phi.
    inputs: Vec<u32>,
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
pub fn inline_calls(
    editor: &mut Editor<'_>,
    body: &[Id],
    index: usize,
    calls: &Calls,
    callees: &mut Callees,
) -> bool {
    callees.withdraw(index);
    let (output, last_parts) = (Vec::with_capacity(2 * body.len()), Map::default());
    let mut splicer = Splicer {
        editor,
        output,
        label: Id::NONE,
        last_parts,
        phis: Vec::new(),
    };
    let code = Vec::from(body).into_iter();
    let mut stack = vec![Frame {
        code,
        ..Frame::default()
    }];
    let (mut has_inlined, mut splits_blocks) = (false, false);
    while let Some(frame) = stack.last_mut() {
        let Some(id) = frame.code.next() else {
            stack
                .pop()
                .into_iter()
                .for_each(|frame| splicer.leave(frame));
            continue;
        };
        let inst = splicer.editor.get(id);
        let called = (inst.op == Op::FunctionCall)
            .then(|| calls.index(inst.callee()))
            .flatten();
        let Some((index, callee)) = called.and_then(|index| Some((index, callees.get(index)?)))
        else {
            splicer.append(frame, id);
            continue;
        };
        let site = callees.site(id).within(frame.site);
        if !callee.fits(site) {
            splicer.append(frame, id);
            continue;
        } else if !callee.is_copied {
            callees.withdraw(index);
        }
        has_inlined = true;
        splits_blocks |= callee.shape.splits_block();
        stack.push(splicer.enter(id, index, callee, site));
    }
    let Splicer {
        editor,
        output,
        last_parts,
        phis,
        ..
    } = splicer;
    if has_inlined {
        phis.into_iter().for_each(|phi| {
            editor.map_uses(phi, |used| last_parts.get(&used).copied().unwrap_or(used))
        });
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
        let decorations = self.editor.decorations();
        let is_result_relaxed =
            decorations.is_relaxed(call) || decorations.is_relaxed(self.editor.get(call).callee());
        let body = if callee.is_copied {
            self.editor.copy_function(index)
        } else {
            self.editor.take_function(index)
        };
        let parameters = self.editor.parameters(&body);
        for (&parameter, argument) in parameters
            .iter()
            .zip(Vec::from_iter(self.editor.get(call).arguments()))
        {
            self.editor.replace(parameter, argument);
        }
        let entry = body[1 + parameters.len()];
        let plan = callee.shape.plan().cloned();
        let exits = plan
            .as_ref()
            .map_or(Vec::new(), |plan| self.prepare_exits(call, plan));
        if let Shape::Switch(_) = callee.shape {
            self.open_switch(call, entry, exits[LAST_EXIT].label);
        } else {
            self.editor.remove(entry);
        }
        site.depth += callee.shape.added_depth();
        // The merge blocks that have given way to exits are gone.
        let code = body[1 + parameters.len() + 1..body.len() - 1]
            .iter()
            .copied();
        let code: Vec<Id> = code.filter(|&id| !self.editor.is_removed(id)).collect();
        Frame {
            code: code.into_iter(),
            own_label: entry,
            site,
            call,
            is_result_relaxed,
            plan,
            exits,
        }
    }

    fn open_switch(&mut self, call: Id, entry: Id, merge: Id) {
        let int = self.editor.declaration(Op::TypeInt, Id::NONE, &[32, 1]);
        let zero = self.editor.scalar(int, 0);
        self.emit(call, Op::SelectionMerge, Id::NONE, &[merge.word(), 0]);
        self.emit(call, Op::Switch, Id::NONE, &[zero.word(), entry.word()]);
        self.open_block(entry);
    }

    fn append(&mut self, frame: &mut Frame, id: Id) {
        if let Some(&exit) = frame.plan.as_ref().and_then(|plan| plan.leaves.get(&id)) {
            return self.branch_to_exit(id, &mut frame.exits[exit]);
        }
        match self.editor.op(id) {
            Op::Label => {
                frame.own_label = id;
                return self.open_block(id);
            }
            Op::Variable if frame.call.is_some() => return self.hoist_local(id),
            Op::Return | Op::ReturnValue if frame.call.is_some() => {
                return self.replace_return(frame.call, id);
            }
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
            self.editor.rewrite(
                local,
                Op::Variable,
                inst.result_type(),
                &[inst.storage_class().0],
            );
            self.emit(
                local,
                Op::Store,
                Id::NONE,
                &[local.word(), initializer.word()],
            );
        }
        self.editor.place_local(local);
    }

    /// For a callee's only return, which ends its code.
    fn replace_return(&mut self, call: Id, id: Id) {
        let value = self.editor.get(id).returned_value();
        self.editor.remove(id);
        self.replace_call(call, value);
    }

    fn replace_call(&mut self, call: Id, result: Id) {
        if result.is_some() {
            // A call that has decorations to keep stays, as a copy.
            self.editor.forward(call, result);
            self.output.push(call);
        } else {
            self.editor.remove(call);
        }
    }

    /// Makes the exits' labels, and has the callee's selections name them.
    fn prepare_exits(&mut self, call: Id, plan: &ExitPlan) -> Vec<ExitBlock> {
        let mut blocks = Vec::with_capacity(plan.exits.len());
        for exit in &plan.exits {
            let label = self
                .editor
                .create(Origin::Serves(call), Op::Label, Id::NONE, &[]);
            if exit.selection.is_some() {
                self.editor.set_operand(exit.selection, MERGE_BLOCK, label);
            }
            if let Some((&old_label, code)) = exit.replaced.split_first() {
                self.editor.replace(old_label, label);
                code.iter().for_each(|&id| self.editor.remove(id));
            }
            blocks.push(ExitBlock {
                label,
                next: exit.next,
                inputs: Vec::new(),
            });
        }
        blocks
    }

    fn branch_to_exit(&mut self, terminator: Id, exit: &mut ExitBlock) {
        if self.editor.op(terminator) == Op::ReturnValue {
            exit.inputs.extend([
                self.editor.get(terminator).returned_value().word(),
                self.label.word(),
            ]);
        }
        self.editor
            .rewrite(terminator, Op::Branch, Id::NONE, &[exit.label.word()]);
        self.output.push(terminator);
    }

    /// Appends the exits, from the innermost to the last, which the caller's code continues.
    fn leave(&mut self, mut frame: Frame) {
        while let Some(exit) = frame.exits.pop() {
            self.open_block(exit.label);
            let result = self.result_at(&exit, &frame);
            let Some(next) = frame.exits.get_mut(exit.next) else {
                return self.replace_call(frame.call, result);
            };
            if result.is_some() {
                next.inputs.extend([result.word(), exit.label.word()]);
            }
            self.emit(frame.call, Op::Branch, Id::NONE, &[next.label.word()]);
        }
    }

    /// The value that has been returned on the way to an exit, if the callee has a result.
    fn result_at(&mut self, exit: &ExitBlock, frame: &Frame) -> Id {
        if exit.inputs.is_empty() {
            return Id::NONE;
        }
        let phi = self.emit(
            frame.call,
            Op::Phi,
            self.editor.type_of(frame.call),
            &exit.inputs,
        );
        if frame.is_result_relaxed {
            self.editor.relax(phi);
        }
        phi
    }
}
