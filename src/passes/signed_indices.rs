//! Keeps access chains valid after constants have been forwarded into them.
//!
//! An index may turn out to be a negative constant, usually in code that never runs, and a negative constant of a
//! signed type is not a legal index. Indices are read as signed whatever their type, so the same bits in an unsigned
//! type mean the same and are legal.

use crate::hash::Map;
use crate::spirv::{Capability, Id, Module, Op};

/// True if it declared constants, which may be duplicates.
pub fn legalise_signed_indices(module: &mut Module) -> bool {
    let is_negative = |id| module.op(id) == Op::Constant && module.integer(id).is_some_and(|value| value < 0);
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
