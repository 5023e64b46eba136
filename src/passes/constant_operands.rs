//! Keeps a module valid when constants are forwarded into places that the validator checks only for constants.
//!
//! The offending value usually sits in code that never runs, such as the guarded side of a range check.
//! - An index may not be a negative constant of a signed type. Indices are read as signed whatever their type, so the
//!   same bits in an unsigned type mean the same and are legal.
//! - Sizes, counts, scopes and flags have too many rules to list. Such an operand gets a guard before the passes run:
//!   a copy that they cannot see through. It stays only if what it copies has become a constant.

use crate::hash::Map;
use crate::maps::effects::{Effect, effect};
use crate::spirv::grammar::Class;
use crate::spirv::{Capability, Id, Module, Op};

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

/// True if it declared constants, which may be duplicates.
pub fn legalise_signed_indices(module: &mut Module) -> bool {
    let is_signed = |id| module.get(module.type_of(id)).literal(1) != 0;
    let is_negative =
        |id| module.op(id) == Op::Constant && is_signed(id) && module.integer(id).is_some_and(|value| value < 0);
    if !module.sections.declarations.iter().any(|&id| is_negative(id)) || module.has_capability(Capability::Kernel) {
        return false;
    }
    let mut faults = Vec::new();
    for id in module.sections.code() {
        let first_index = match module.op(id) {
            Op::AccessChain | Op::InBoundsAccessChain => 1,
            Op::PtrAccessChain | Op::InBoundsPtrAccessChain => 2,
            Op::UntypedAccessChainKHR | Op::UntypedInBoundsAccessChainKHR => 2,
            Op::UntypedPtrAccessChainKHR | Op::UntypedInBoundsPtrAccessChainKHR => 3,
            _ => continue,
        };
        let chain = module.get(id);
        faults.extend(
            (first_index..chain.operands().len())
                .filter(|&at| is_negative(module.resolve(chain.id(at))))
                .map(|at| (id, at)),
        );
    }
    let mut twins: Map<Id, Id> = Map::default();
    for (chain, operand) in faults {
        let index = module.resolve(module.get(chain).id(operand));
        let twin = *twins.entry(index).or_insert_with(|| unsigned_twin(module, index));
        module.set_id(chain, operand, twin);
    }
    !twins.is_empty()
}

fn unsigned_twin(module: &mut Module, constant: Id) -> Id {
    let width = module.get(module.type_of(constant)).literal(0);
    let mut bits = module.get(constant).operands().to_vec();
    if width < 32 {
        bits[0] &= (1 << width) - 1;
    }
    let declared =
        module.with_op(&module.sections.declarations, Op::TypeInt).find(|(_, ty)| ty.operands() == [width, 0]);
    let unsigned = declared.map(|(id, _)| id).unwrap_or_else(|| module.declare(Op::TypeInt, Id::NONE, &[width, 0]));
    module.declare(Op::Constant, unsigned, &bits)
}
