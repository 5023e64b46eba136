//! Builds a caller's new body, with its callees' code in place of the calls, and theirs in turn.

use std::rc::Rc;

use super::callees::{Callee, Callees};
use super::exits::{ExitIndex, ExitPlan, LAST_EXIT};
use super::shape::Shape;
use super::sites::Site;
use crate::analyses::Calls;
use crate::editor::{Editor, Origin};
use crate::hash::Map;
use crate::spirv::{Id, Module, Op};

/// The operand of an `OpSelectionMerge` that names the merge block.
const MERGE_BLOCK: usize = 0;

/// What has been inlined into a function.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Inlined {
    Nothing,
    StraightCode,
    /// Some block of the caller has been split.
    ControlFlow,
}

/// A function whose code is being spliced in.
#[derive(Default)]
struct Frame {
    /// What is left of its code.
    code: std::vec::IntoIter<Id>,
    /// The label of the block that the next instruction had in this function.
    own_label: Id,
    /// Where this function's entry block lies in the caller at the bottom of the stack.
    site: Site,
    /// The call that it replaces. The bottom frame has none.
    call: Id,
    is_result_relaxed: bool,
    /// Where its early returns go, if it has any.
    plan: Option<Rc<ExitPlan>>,
    /// A block for each of the plan's exits.
    exits: Vec<ExitBlock>,
}

struct ExitBlock {
    label: Id,
    next: ExitIndex,
    /// The operands of its phi.
    inputs: Vec<u32>,
}

/// A call that is to be replaced by its callee's code.
struct InlinedCall {
    call: Id,
    /// The callee's index in `Sections::functions`.
    index: usize,
    callee: Callee,
    site: Site,
}

pub fn inline_calls(
    editor: &mut Editor<'_>,
    body: &[Id],
    calls: &Calls,
    callees: &mut Callees,
) -> Inlined {
    let mut splicer = Splicer {
        editor,
        output: Vec::with_capacity(2 * body.len()),
        label: Id::NONE,
        last_parts: Map::default(),
        phis: Vec::new(),
    };
    let mut stack = vec![Frame {
        code: Vec::from(body).into_iter(),
        ..Frame::default()
    }];
    let mut inlined = Inlined::Nothing;
    while let Some(frame) = stack.last_mut() {
        let Some(id) = frame.code.next() else {
            splicer.leave(frame);
            stack.pop();
            continue;
        };
        let Some(call) = as_inlined_call(splicer.editor, calls, callees, id, frame.site) else {
            splicer.append(frame, id);
            continue;
        };

        if !call.callee.is_copied {
            callees.withdraw(call.index);
        }
        if call.callee.shape.splits_block() {
            inlined = Inlined::ControlFlow;
        } else if inlined == Inlined::Nothing {
            inlined = Inlined::StraightCode;
        }
        stack.push(splicer.enter(call));
    }

    if inlined != Inlined::Nothing {
        splicer.finish();
    }
    inlined
}

/// `outer` is the site of the function that holds the instruction.
fn as_inlined_call(
    module: &Module,
    calls: &Calls,
    callees: &Callees,
    id: Id,
    outer: Site,
) -> Option<InlinedCall> {
    if module.op(id) != Op::FunctionCall {
        return None;
    }
    let index = calls.index(module.get(id).callee())?;
    let callee = callees.get(index)?;
    let site = callees.site(id).within(outer);
    if !callee.fits(site) {
        return None;
    }
    Some(InlinedCall {
        call: id,
        index,
        callee,
        site,
    })
}

struct Splicer<'a, 'm> {
    editor: &'a mut Editor<'m>,
    output: Vec<Id>,
    /// The label of the last block in `output`.
    label: Id,
    /// For each block that has been split or joined, the label of the block that has its terminator
    /// now.
    last_parts: Map<Id, Id>,
    phis: Vec<Id>,
}

impl Splicer<'_, '_> {
    /// Takes the callee's code. Its entry block continues the block that holds the call.
    fn enter(&mut self, inlined: InlinedCall) -> Frame {
        let InlinedCall {
            call,
            index,
            callee,
            mut site,
        } = inlined;
        let is_result_relaxed = self.is_result_relaxed(call);
        let body = if callee.is_copied {
            self.editor.copy_function(index)
        } else {
            self.editor.take_function(index)
        };
        let parameters = self.editor.parameters(&body);
        self.bind_parameters(call, parameters);

        let plan = callee.shape.plan().cloned();
        let exits = match &plan {
            Some(plan) => self.prepare_exits(call, plan),
            None => Vec::new(),
        };

        let entry_position = 1 + parameters.len();
        let entry = body[entry_position];
        if let Shape::Switch(_) = callee.shape {
            self.open_switch(call, entry, exits[LAST_EXIT].label);
        } else {
            self.editor.remove(entry);
        }
        site.depth += callee.shape.added_depth();

        // The merge blocks that have given way to exits are gone.
        let mut code = body[entry_position + 1..body.len() - 1].to_vec();
        code.retain(|&id| !self.editor.is_removed(id));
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

    fn is_result_relaxed(&self, call: Id) -> bool {
        let decorations = self.editor.decorations();
        let callee = self.editor.get(call).callee();
        decorations.is_relaxed(call) || decorations.is_relaxed(callee)
    }

    fn bind_parameters(&mut self, call: Id, parameters: &[Id]) {
        let arguments: Vec<Id> = self.editor.get(call).arguments().collect();
        for (&parameter, argument) in parameters.iter().zip(arguments) {
            self.editor.replace(parameter, argument);
        }
    }

    /// Makes the exits' labels, and has the callee's selections name them.
    fn prepare_exits(&mut self, call: Id, plan: &ExitPlan) -> Vec<ExitBlock> {
        let origin = Origin::Serves(call);
        let mut blocks = Vec::with_capacity(plan.exits.len());
        for exit in &plan.exits {
            let label = self.editor.create(origin, Op::Label, Id::NONE, &[]);
            if exit.selection.is_some() {
                self.editor.set_operand(exit.selection, MERGE_BLOCK, label);
            }
            if let Some((&old_label, code)) = exit.replaced.split_first() {
                self.editor.replace(old_label, label);
                for &id in code {
                    self.editor.remove(id);
                }
            }
            blocks.push(ExitBlock {
                label,
                next: exit.next,
                inputs: Vec::new(),
            });
        }
        blocks
    }

    /// Opens a switch whose only case is the default, `entry`.
    fn open_switch(&mut self, call: Id, entry: Id, merge: Id) {
        const SIGNED_32_BITS: [u32; 2] = [32, 1];
        const NO_SELECTION_CONTROL: u32 = 0;

        let editor = &mut self.editor;
        let int = editor.declaration(Op::TypeInt, Id::NONE, &SIGNED_32_BITS);
        let zero = editor.scalar(int, 0);
        let merge_operands = [merge.word(), NO_SELECTION_CONTROL];
        self.emit(call, Op::SelectionMerge, Id::NONE, &merge_operands);
        self.emit(call, Op::Switch, Id::NONE, &[zero.word(), entry.word()]);
        self.open_block(entry);
    }

    /// Appends an instruction of the frame's function, other than a call that is inlined.
    fn append(&mut self, frame: &mut Frame, id: Id) {
        if let Some(plan) = &frame.plan
            && let Some(&exit) = plan.leaves.get(&id)
        {
            self.branch_to_exit(id, &mut frame.exits[exit]);
            return;
        }

        let is_callee = frame.call.is_some();
        match self.editor.op(id) {
            Op::Label => {
                frame.own_label = id;
                self.open_block(id);
            }
            Op::Variable if is_callee => self.hoist_local(id),
            Op::Return | Op::ReturnValue if is_callee => self.replace_return(frame.call, id),
            Op::Phi => {
                self.phis.push(id);
                self.output.push(id);
            }
            op => {
                if op.ends_block() && frame.own_label != self.label {
                    self.last_parts.insert(frame.own_label, self.label);
                }
                self.output.push(id);
            }
        }
    }

    /// Moves a callee's local to the caller's, and leaves a store of its initializer behind.
    fn hoist_local(&mut self, local: Id) {
        let inst = self.editor.get(local);
        if let Some(initializer) = inst.initializer().some() {
            let ty = inst.result_type();
            let class = inst.storage_class();
            self.editor.rewrite(local, Op::Variable, ty, &[class.0]);

            let operands = [local.word(), initializer.word()];
            self.emit(local, Op::Store, Id::NONE, &operands);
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

    fn branch_to_exit(&mut self, terminator: Id, exit: &mut ExitBlock) {
        let inst = self.editor.get(terminator);
        if inst.op == Op::ReturnValue {
            let value = inst.returned_value();
            exit.inputs.extend([value.word(), self.label.word()]);
        }
        self.editor
            .rewrite(terminator, Op::Branch, Id::NONE, &[exit.label.word()]);
        self.output.push(terminator);
    }

    /// Appends the exits, from the innermost to the last, which the caller's code continues.
    fn leave(&mut self, frame: &mut Frame) {
        while let Some(exit) = frame.exits.pop() {
            self.open_block(exit.label);
            let result = self.result_at(&exit, frame);
            let Some(next) = frame.exits.get_mut(exit.next) else {
                self.replace_call(frame.call, result);
                return;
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
        let ty = self.editor.type_of(frame.call);
        let phi = self.emit(frame.call, Op::Phi, ty, &exit.inputs);
        if frame.is_result_relaxed {
            self.editor.relax(phi);
        }
        phi
    }

    /// Makes the output the caller's body, with phis that name their predecessors' new labels.
    fn finish(self) {
        for phi in self.phis {
            self.editor.substitute_uses(phi, &self.last_parts);
        }
        self.editor.reorder(self.output);
    }

    fn emit(&mut self, origin: Id, op: Op, ty: Id, operands: &[u32]) -> Id {
        let id = self.editor.create(Origin::Serves(origin), op, ty, operands);
        self.output.push(id);
        id
    }

    fn open_block(&mut self, label: Id) {
        self.output.push(label);
        self.label = label;
    }
}
