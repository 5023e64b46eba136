//! Keeps a module valid when constants are forwarded into places that the validator checks only for constants.
//!
//! The offending value usually sits in code that never runs, such as the guarded side of a range check. Sizes, counts,
//! scopes and flags have too many rules to list. Such an operand gets a guard before the passes run: a copy that they
//! cannot see through. It stays only if what it copies has become a constant.
//!
//! The operands of core access chains and of arithmetic have few rules, which `refused_constants` lists.

use crate::maps::effects::{Effect, effect};
use crate::spirv::grammar::Class;
use crate::spirv::{Capability, Module, Op};

pub fn place_guards(module: &mut Module) {
    let is_kernel = module.has_capability(Capability::Kernel);
    if !is_kernel && !module.may_contain(Op::CopyMemorySized) && !module.has_vendor_opcodes() {
        return;
    }
    let is_checked = |op: Op| match op {
        Op::CopyMemorySized | Op(Op::FIRST_VENDOR..) => true,
        // A shader's scopes and semantics are constants to begin with.
        _ => is_kernel && ((Op::ControlBarrier..=Op::AtomicXor).contains(&op) || op >= Op::GroupAsyncCopy),
    };
    module.edit_bodies(|module, body| {
        for user in std::mem::take(body) {
            if is_checked(module.op(user))
                && !module.op(user).is_extended()
                && effect(module, module.get(user)) == Effect::Unknown
            {
                for operand in 0..module.get(user).operands().len() {
                    let value = module.get(user).id(operand);
                    if module.op(module.type_of(value)) == Op::TypeInt
                        && module.op(value).class() != Class::Constant
                        && module.op(value) != Op::Function
                    {
                        let guard = module.create(Op::CopyObject, module.type_of(value), &[value.word()]);
                        module.disguise(guard, Op::GUARD);
                        module.set_id(user, operand, guard);
                        body.push(guard);
                    }
                }
            }
            body.push(user);
        }
    });
}

/// Leaves its replacements pending in the functions.
pub fn lift_guards(module: &mut Module) {
    if !module.may_contain(Op::GUARD) {
        return;
    }
    module.edit_bodies(|module, body| {
        for &id in body.iter() {
            if module.op(id) == Op::GUARD {
                let value = module.resolve(module.get(id).id(0));
                if module.op(value).class() == Class::Constant {
                    module.disguise(id, Op::CopyObject)
                } else {
                    module.replace(id, value)
                }
            }
        }
        module.drop_removed(body);
    });
}
