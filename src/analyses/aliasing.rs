//! Whether two pointers are sure to reach different memory.

use crate::spirv::{Id, Module, Op, StorageClass};

/// True if the pointers are into different kinds of memory, or into different members of one struct. Different variables
/// of one kind do not count, since two bindings can be one buffer and workgroup blocks can overlap.
pub fn are_disjoint(module: &Module, left: Id, right: Id) -> bool {
    let [left_class, right_class] =
        [left, right].map(|pointer| module.get(module.type_of(pointer)).storage_class());
    if left_class != right_class {
        let is_apart = |class| {
            matches!(
                class,
                StorageClass::Function
                    | StorageClass::Private
                    | StorageClass::Output
                    | StorageClass::Workgroup
            )
        };
        return ![left_class, right_class].contains(&StorageClass::Generic)
            && (is_apart(left_class) || is_apart(right_class));
    }
    let (left, right) = (module.get(left), module.get(right));
    if !left.op.is_access_chain()
        || !right.op.is_access_chain()
        || left.pointer() != right.pointer()
    {
        return false;
    }
    let mut ty = module.pointee_of(left.pointer());
    for (left_index, right_index) in left.chain_indices().zip(right.chain_indices()) {
        if left_index != right_index {
            return module.op(ty) == Op::TypeStruct
                && module.bits(left_index) != module.bits(right_index);
        }
        ty = module.member_type(ty, module.bits(left_index).unwrap_or(0) as u32);
    }
    false
}
