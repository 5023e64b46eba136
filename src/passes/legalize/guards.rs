//! Keeps a module valid when constants are forwarded into operands that the validator checks only
//! if they are constants.
//!
//! The offending value usually sits in code that never runs, such as the guarded side of a range
//! check. Sizes, counts, scopes and flags have too many rules to list. Such an operand gets a guard
//! before the passes run: an `OpArithmeticFenceEXT`, which no pass sees through. A real fence is on
//! floats, so one on an integer is a guard. Afterwards it becomes a copy if its operand has become
//! a constant, and otherwise it goes.
//!
//! The operands of core access chains and of arithmetic have few rules, which `refused_constants`
//! lists.

use crate::analyses::effects::{Effect, effect};
use crate::editor::{Editor, Origin};
use crate::spirv::grammar::Class;
use crate::spirv::{Capability, Id, Module, Op};

pub fn place_guards(editor: &mut Editor<'_>) {
    let is_kernel = editor.has_capability(Capability::Kernel);
    let may_need_guards =
        is_kernel || editor.may_contain(Op::CopyMemorySized) || editor.has_vendor_opcodes();
    if !may_need_guards {
        return;
    }

    editor.edit_functions(|editor, body| {
        for (position, &user) in body.iter().enumerate() {
            if has_checked_operands(editor, user, is_kernel) {
                guard_operands(editor, position, user);
            }
        }
    });
}

/// Whether the validator may have rules for the values of this instruction's constant operands.
fn has_checked_operands(module: &Module, id: Id, is_kernel: bool) -> bool {
    let op = module.op(id);
    let has_rules = match op {
        Op::CopyMemorySized | Op(Op::FIRST_VENDOR..) => true,
        // A shader's scopes and semantics are constants to begin with.
        _ => is_kernel && may_take_scope(op),
    };
    has_rules && !op.is_extended() && effect(module, module.get(id)) == Effect::Unknown
}

fn may_take_scope(op: Op) -> bool {
    (Op::ControlBarrier..=Op::AtomicXor).contains(&op) || op >= Op::GroupAsyncCopy
}

fn guard_operands(editor: &mut Editor<'_>, position: usize, user: Id) {
    let origin = Origin::Serves(user);
    for operand in 0..editor.get(user).operands().len() {
        let value = editor.get(user).id(operand);
        if is_computed_integer(editor, value) {
            let ty = editor.type_of(value);
            let operands = [value.word()];
            let guard = editor.insert(position, origin, Op::ArithmeticFenceEXT, ty, &operands);
            editor.set_operand(user, operand, guard);
        }
    }
}

fn is_computed_integer(module: &Module, value: Id) -> bool {
    let op = module.op(value);
    has_integer_type(module, value) && op.class() != Class::Constant && op != Op::Function
}

fn has_integer_type(module: &Module, value: Id) -> bool {
    module.op(module.type_of(value)) == Op::TypeInt
}

pub fn lift_guards(editor: &mut Editor<'_>) {
    if !editor.may_contain(Op::ArithmeticFenceEXT) {
        return;
    }
    editor.edit_functions(|editor, body| {
        for &id in body {
            if editor.op(id) == Op::ArithmeticFenceEXT && has_integer_type(editor, id) {
                lift_guard(editor, id);
            }
        }
    });
}

fn lift_guard(editor: &mut Editor<'_>, guard: Id) {
    let value = editor.replacement(editor.get(guard).operand());
    if editor.op(value).class() == Class::Constant {
        let ty = editor.type_of(guard);
        editor.rewrite(guard, Op::CopyObject, ty, &[value.word()]);
    } else {
        editor.replace(guard, value);
    }
}
