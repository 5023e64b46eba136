//! Keeps a module valid when constants are forwarded into places that the validator checks only for constants.
//!
//! The offending value usually sits in code that never runs, such as the guarded side of a range check. Sizes, counts,
//! scopes and flags have too many rules to list. Such an operand gets a guard before the passes run: an
//! `OpArithmeticFenceEXT`, which no pass sees through. A real fence is on floats, so one on an integer is a guard.
//! Afterwards it becomes a copy if its operand has become a constant, and otherwise it goes.
//!
//! The operands of core access chains and of arithmetic have few rules, which `refused_constants` lists.

use crate::analyses::effects::{Effect, effect};
use crate::editor::{Editor, Origin};
use crate::spirv::grammar::Class;
use crate::spirv::{Capability, Op};

pub fn place_guards(editor: &mut Editor<'_>) {
    let is_kernel = editor.has_capability(Capability::Kernel);
    if !is_kernel && !editor.may_contain(Op::CopyMemorySized) && !editor.has_vendor_opcodes() {
        return;
    }
    let is_checked = |op: Op| match op {
        Op::CopyMemorySized | Op(Op::FIRST_VENDOR..) => true,
        // A shader's scopes and semantics are constants to begin with.
        _ => {
            is_kernel
                && ((Op::ControlBarrier..=Op::AtomicXor).contains(&op) || op >= Op::GroupAsyncCopy)
        }
    };
    editor.edit_functions(|editor, body| {
        for (position, &user) in body.iter().enumerate() {
            let op = editor.op(user);
            if !is_checked(op)
                || op.is_extended()
                || effect(editor, editor.get(user)) != Effect::Unknown
            {
                continue;
            }
            for operand in 0..editor.get(user).operands().len() {
                let value = editor.get(user).id(operand);
                let (ty, source) = (editor.type_of(value), editor.op(value));
                if editor.op(ty) == Op::TypeInt
                    && source.class() != Class::Constant
                    && source != Op::Function
                {
                    let guard = editor.insert(
                        position,
                        Origin::Serves(user),
                        Op::ArithmeticFenceEXT,
                        ty,
                        &[value.word()],
                    );
                    editor.set_operand(user, operand, guard);
                }
            }
        }
    });
}

pub fn lift_guards(editor: &mut Editor<'_>) {
    if !editor.may_contain(Op::ArithmeticFenceEXT) {
        return;
    }
    editor.edit_functions(|editor, body| {
        for &id in body {
            if editor.op(id) == Op::ArithmeticFenceEXT
                && editor.op(editor.type_of(id)) == Op::TypeInt
            {
                let value = editor.replacement(editor.get(id).operand());
                if editor.op(value).class() == Class::Constant {
                    editor.rewrite(id, Op::CopyObject, editor.type_of(id), &[value.word()]);
                } else {
                    editor.replace(id, value);
                }
            }
        }
    });
}
