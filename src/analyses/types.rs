//! Facts about types that depend on all that they contain.

use super::fast_math::FastMath;
use super::{Decorations, Traits};
use crate::spirv::{Capability, Id, IdMap, IdSet, Module, Op};

/// An array of up to this many elements costs no more to copy than a matrix does.
const MAX_SMALL_ARRAY: u32 = 4;

/// The kinds of type that a type is, or holds at any depth.
#[derive(Clone, Copy, Default)]
struct Contents {
    /// A number on which no new instruction may work.
    restricted_number: bool,
    matrix: bool,
    cooperative_matrix: bool,
    large_array: bool,
    /// An array, vector or matrix whose size a specialization constant or the device settles.
    open_size: bool,
}

impl Contents {
    fn and(self, other: Self) -> Self {
        Self {
            restricted_number: self.restricted_number | other.restricted_number,
            matrix: self.matrix | other.matrix,
            cooperative_matrix: self.cooperative_matrix | other.cooperative_matrix,
            large_array: self.large_array | other.large_array,
            open_size: self.open_size | other.open_size,
        }
    }
}

pub struct Types {
    plain: IdSet,
    contents: IdMap<Contents>,
    traits: IdMap<Traits>,
    fast_math: FastMath,
    has_continued_declarations: bool,
    has_dot_product: bool,
}

impl Types {
    pub fn new(module: &Module, decorations: &Decorations) -> Self {
        let ids = module.global_id_count();
        let mut types = Self {
            plain: IdSet::new(ids),
            contents: IdMap::new(ids),
            traits: IdMap::new(ids),
            fast_math: FastMath::new(module, decorations),
            has_continued_declarations: module.has_continued_declarations(),
            has_dot_product: module.has_capability(Capability::DotProduct)
                && module.has_capability(Capability::DotProductInputAll),
        };
        module
            .sections
            .declarations
            .iter()
            .for_each(|&id| types.add(module, decorations, id));
        types
    }

    /// Takes in a declaration whose operands are known already.
    #[inline]
    pub fn add(&mut self, module: &Module, decorations: &Decorations, id: Id) {
        let part_count = match module.op(id) {
            Op::TypeBool | Op::TypeInt | Op::TypeFloat => 0,
            Op::TypeVector | Op::TypeMatrix | Op::TypeArray | Op::TypeRuntimeArray => 1,
            Op::TypeCooperativeMatrixKHR | Op::TypeCooperativeMatrixNV | Op::TypeVectorIdEXT => 1,
            Op::TypeStruct => usize::MAX,
            _ => return,
        };
        let inst = module.get(id);
        let parts = inst.ids_from(0).take(part_count);
        self.traits[id] = parts.clone().fold(decorations.traits(id), |traits, part| {
            traits | self.traits[part]
        });
        let own = Contents {
            restricted_number: is_storage_only(module, id)
                || self.fast_math.assumes_values_of(module, id),
            matrix: inst.op == Op::TypeMatrix,
            cooperative_matrix: matches!(
                inst.op,
                Op::TypeCooperativeMatrixKHR | Op::TypeCooperativeMatrixNV
            ),
            large_array: inst.op == Op::TypeArray
                && module.member_count(id) > Some(MAX_SMALL_ARRAY),
            open_size: !module.is_scalar_type(id) && module.member_count(id).is_none(),
        };
        self.contents[id] = parts
            .clone()
            .fold(own, |contents, part| contents.and(self.contents[part]));
        let is_whole = inst.op != Op::TypeRuntimeArray
            && !(self.has_continued_declarations && inst.op == Op::TypeStruct);
        if is_whole && parts.clone().all(|part| self.is_plain(part)) {
            self.plain.insert(id);
        }
    }

    /// Whether `OpSDot` works on every integer vector.
    pub fn has_dot_product(&self) -> bool {
        self.has_dot_product
    }

    /// Numbers and aggregates of them. Such values may be used anywhere; pointers, images and the like may not.
    #[inline]
    pub fn is_plain(&self, ty: Id) -> bool {
        self.plain.contains(ty)
    }

    /// Plain, and fit for new instructions: without the narrow numbers that a module may only load, store and convert,
    /// and without floats about which a new instruction would assume something.
    #[inline]
    pub fn is_computable(&self, ty: Id) -> bool {
        self.is_plain(ty) && !self.contents[ty].restricted_number
    }

    /// Whether it may have an `OpConstantNull`. SPIRV-Cross spells one out, so it has to know the size.
    pub fn is_nullable(&self, ty: Id) -> bool {
        self.is_computable(ty) && !self.contents[ty].open_size
    }

    pub fn holds_matrix(&self, ty: Id) -> bool {
        self.contents[ty].matrix
    }

    pub fn holds_large_array(&self, ty: Id) -> bool {
        self.contents[ty].large_array
    }

    /// An instruction on such a value may run only where all the invocations of its scope are active.
    pub fn holds_cooperative_matrix(&self, ty: Id) -> bool {
        self.contents[ty].cooperative_matrix
    }

    /// The traits of the type and of all that it contains.
    pub fn traits(&self, ty: Id) -> Traits {
        self.traits[ty]
    }
}

fn is_storage_only(module: &Module, ty: Id) -> bool {
    match (module.op(ty), module.get(ty).operands()) {
        (Op::TypeInt, [8, _]) => !module.has_capability(Capability::Int8),
        (Op::TypeInt, [16, _]) => !module.has_capability(Capability::Int16),
        (Op::TypeFloat, [16]) => !module.has_capability(Capability::Float16),
        (Op::TypeFloat, [_, _encoding]) => true,
        _ => false,
    }
}
