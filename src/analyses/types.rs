//! Facts about types that depend on all that they contain.

use super::fast_math::FastMath;
use super::{Decorations, Traits};
use crate::spirv::{Capability, Id, IdMap, IdSet, Module, Op};

/// The kinds of type that a type is, or holds at any depth.
#[derive(Clone, Copy, Default)]
struct Contents {
    /// A number on which no new instruction may work.
    restricted_number: bool,
    matrix: bool,
    cooperative_matrix: bool,
    /// The length of the longest array whose length is known, counted up to `u8::MAX`.
    longest_array: u8,
    /// An array, vector or matrix whose size a specialization constant or the device settles.
    open_size: bool,
}

impl Contents {
    fn union(self, other: Self) -> Self {
        Self {
            restricted_number: self.restricted_number | other.restricted_number,
            matrix: self.matrix | other.matrix,
            cooperative_matrix: self.cooperative_matrix | other.cooperative_matrix,
            longest_array: self.longest_array.max(other.longest_array),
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
        let id_count = module.global_id_count();
        let mut types = Self {
            plain: IdSet::new(id_count),
            contents: IdMap::new(id_count),
            traits: IdMap::new(id_count),
            fast_math: FastMath::new(module, decorations),
            has_continued_declarations: module.has_continued_declarations(),
            has_dot_product: module.has_capability(Capability::DotProduct)
                && module.has_capability(Capability::DotProductInputAll),
        };
        for &id in &module.sections.declarations {
            types.add(module, decorations, id);
        }
        types
    }

    /// Takes in a declaration whose operands are known already.
    #[inline]
    pub fn add(&mut self, module: &Module, decorations: &Decorations, id: Id) {
        let op = module.op(id);
        let Some(part_count) = part_count(op) else {
            return;
        };

        let mut traits = decorations.traits(id);
        let mut contents = self.own_contents(module, id);
        let mut has_plain_parts = true;
        for part in module.get(id).ids_from(0).take(part_count) {
            traits |= self.traits[part];
            contents = contents.union(self.contents[part]);
            has_plain_parts &= self.is_plain(part);
        }
        self.traits[id] = traits;
        self.contents[id] = contents;

        let may_be_continued = op == Op::TypeStruct && self.has_continued_declarations;
        if has_plain_parts && op != Op::TypeRuntimeArray && !may_be_continued {
            self.plain.insert(id);
        }
    }

    /// What a type is, leaving aside what it holds.
    #[inline]
    fn own_contents(&self, module: &Module, ty: Id) -> Contents {
        let op = module.op(ty);
        let member_count = module.member_count(ty);
        Contents {
            restricted_number: is_storage_only(module, ty)
                || self.fast_math.assumes_values_of(module, ty),
            matrix: op == Op::TypeMatrix,
            cooperative_matrix: matches!(
                op,
                Op::TypeCooperativeMatrixKHR | Op::TypeCooperativeMatrixNV
            ),
            longest_array: match (op, member_count) {
                (Op::TypeArray, Some(length)) => u8::try_from(length).unwrap_or(u8::MAX),
                _ => 0,
            },
            open_size: !module.is_scalar_type(ty) && member_count.is_none(),
        }
    }

    /// Whether `OpSDot` works on every integer vector.
    pub fn has_dot_product(&self) -> bool {
        self.has_dot_product
    }

    /// Numbers and aggregates of them. Such values may be used anywhere; pointers, images and the
    /// like may not.
    #[inline]
    pub fn is_plain(&self, ty: Id) -> bool {
        self.plain.contains(ty)
    }

    /// Plain, and fit for new instructions: without the narrow numbers that a module may only load,
    /// store and convert, and without floats about which a new instruction would assume something.
    #[inline]
    pub fn is_computable(&self, ty: Id) -> bool {
        self.is_plain(ty) && !self.contents[ty].restricted_number
    }

    pub fn holds_matrix(&self, ty: Id) -> bool {
        self.contents[ty].matrix
    }

    /// Whether a specialization constant or the device settles its size.
    pub fn has_open_size(&self, ty: Id) -> bool {
        self.contents[ty].open_size
    }

    /// The length of the longest array that it is or holds, counted up to `u8::MAX`.
    pub fn longest_array(&self, ty: Id) -> u8 {
        self.contents[ty].longest_array
    }

    /// An instruction on such a value may run only where all the invocations of its scope are
    /// active.
    pub fn holds_cooperative_matrix(&self, ty: Id) -> bool {
        self.contents[ty].cooperative_matrix
    }

    /// The traits of the type and of all that it contains.
    pub fn traits(&self, ty: Id) -> Traits {
        self.traits[ty]
    }
}

/// How many of a type's leading ids are types that it holds. `None` for all but numbers and
/// aggregates.
#[inline]
fn part_count(op: Op) -> Option<usize> {
    match op {
        Op::TypeBool | Op::TypeInt | Op::TypeFloat => Some(0),
        Op::TypeVector
        | Op::TypeMatrix
        | Op::TypeArray
        | Op::TypeRuntimeArray
        | Op::TypeCooperativeMatrixKHR
        | Op::TypeCooperativeMatrixNV
        | Op::TypeVectorIdEXT => Some(1),
        Op::TypeStruct => Some(usize::MAX),
        _ => None,
    }
}

/// Whether the module may only load, store and convert numbers of this type.
fn is_storage_only(module: &Module, ty: Id) -> bool {
    match (module.op(ty), module.get(ty).operands()) {
        (Op::TypeInt, [8, _]) => !module.has_capability(Capability::Int8),
        (Op::TypeInt, [16, _]) => !module.has_capability(Capability::Int16),
        (Op::TypeFloat, [16]) => !module.has_capability(Capability::Float16),
        (Op::TypeFloat, [_, _encoding]) => true,
        _ => false,
    }
}
