//! Whether two pointers are sure to reach different memory.

use crate::spirv::{Id, Inst, Module, Op, StorageClass};

/// True if the pointers are into different kinds of memory, or into different members of one
/// struct. Different variables of one kind do not count, since two bindings can be one buffer and
/// workgroup blocks can overlap.
pub fn are_disjoint(module: &Module, left: Id, right: Id) -> bool {
    let left_class = module.get(module.type_of(left)).storage_class();
    let right_class = module.get(module.type_of(right)).storage_class();
    if left_class == right_class {
        return pick_different_members(module, module.get(left), module.get(right));
    }
    if left_class == StorageClass::Generic || right_class == StorageClass::Generic {
        return false;
    }
    has_its_own_memory(left_class) || has_its_own_memory(right_class)
}

/// Whether no other storage class but `Generic` can reach the memory of this one.
fn has_its_own_memory(class: StorageClass) -> bool {
    matches!(
        class,
        StorageClass::Function
            | StorageClass::Private
            | StorageClass::Output
            | StorageClass::Workgroup
    )
}

/// Whether both are access chains on one base, and first differ in the member of a struct.
fn pick_different_members(module: &Module, left: Inst<'_>, right: Inst<'_>) -> bool {
    let are_chains = left.op.is_access_chain() && right.op.is_access_chain();
    if !are_chains || left.pointer() != right.pointer() {
        return false;
    }

    let mut ty = module.pointee_of(left.pointer());
    for (left_index, right_index) in left.chain_indices().zip(right.chain_indices()) {
        if left_index != right_index {
            return module.op(ty) == Op::TypeStruct
                && module.bits(left_index) != module.bits(right_index);
        }
        let member = module.bits(left_index).unwrap_or(0) as u32;
        ty = module.member_type(ty, member);
    }
    false
}
