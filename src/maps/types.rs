//! Facts about types that depend on all that they contain.

use super::{Decorations, Traits};
use crate::spirv::{Capability, Id, IdMap, IdSet, Module, Op};

pub struct Types {
    plain: IdSet,
    limited: IdSet,
    traits: IdMap<Traits>,
}

impl Types {
    pub fn new(module: &Module, decorations: &Decorations) -> Self {
        let mut types = Self {
            plain: IdSet::new(module.global_id_count()),
            limited: IdSet::default(),
            traits: IdMap::new(module.global_id_count()),
        };
        let continued = module.has_continued_declarations();
        for &id in module.sections.declarations.iter().filter(|&&id| module.op(id).is_type()) {
            let inst = module.get(id);
            let parts = match inst.op {
                Op::TypeBool | Op::TypeInt | Op::TypeFloat => 0,
                Op::TypeVector | Op::TypeMatrix | Op::TypeArray | Op::TypeRuntimeArray => 1,
                Op::TypeCooperativeMatrixKHR | Op::TypeCooperativeMatrixNV | Op::TypeVectorIdEXT => 1,
                Op::TypeStruct => usize::MAX,
                _ => continue,
            };
            let parts = inst.ids_from(0).take(parts);
            types.traits[id] = parts.clone().fold(decorations.traits(id), |traits, part| traits | types.traits[part]);
            let is_limited = match (inst.op, inst.operands()) {
                (Op::TypeInt, [8, _]) => !module.has_capability(Capability::Int8),
                (Op::TypeInt, [16, _]) => !module.has_capability(Capability::Int16),
                (Op::TypeFloat, [16]) => !module.has_capability(Capability::Float16),
                (Op::TypeFloat, [_, _encoding]) => true,
                _ => parts.clone().any(|part| types.limited.contains(part)),
            };
            if is_limited {
                types.limited.insert(id);
            }
            let whole = inst.op != Op::TypeRuntimeArray && !(continued && inst.op == Op::TypeStruct);
            if whole && parts.clone().all(|part| types.is_plain(part)) {
                types.plain.insert(id);
            }
        }
        types
    }

    /// Numbers and aggregates of them. Such values may be used anywhere; pointers, images and the like may not.
    #[inline]
    pub fn is_plain(&self, ty: Id) -> bool {
        self.plain.contains(ty)
    }

    /// Plain, and without the narrow numbers that a module may only load, store and convert.
    #[inline]
    pub fn is_computable(&self, ty: Id) -> bool {
        self.is_plain(ty) && !self.limited.contains(ty)
    }

    /// The traits of the type and of all that it contains.
    pub fn traits(&self, ty: Id) -> Traits {
        self.traits[ty]
    }
}
