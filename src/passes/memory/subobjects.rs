//! Which part of its variable a pointer points at.

use std::ops::Range;

use crate::spirv::{Id, Module, Op};
use crate::workarounds::{drivers, naga};

/// Extracts look through no longer a chain of inserts, so a wider struct would shed only so many
/// members in each round.
const MAX_MEMBERS_FOR_INSERTS: u32 = 256;
const MAX_PATH_LENGTH: usize = 32;

/// The constant indices of every subobject, one path after another.
#[derive(Default)]
pub struct Paths(Vec<u32>);

impl Paths {
    pub fn get(&self, path: Path) -> &[u32] {
        &self.0[path.range()]
    }
}

/// A range of `Paths`.
#[derive(Clone, Copy, Default)]
pub struct Path {
    start: u32,
    end: u32,
}

impl Path {
    fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    pub fn drop_first(&mut self) {
        self.start += 1;
    }
}

/// The part of a variable that a pointer points at.
#[derive(Clone, Copy)]
pub struct Subobject {
    pub path: Path,
    /// The type that the path leads to.
    pub ty: Id,
    /// A last, dynamic index, if that type is a vector.
    pub lane: Id,
    /// The pointer has an index that an extract cannot express, so its accesses stay in memory.
    pub is_opaque: bool,
    /// An insert would be costly, so stores through the pointer stay in memory.
    pub avoids_inserts: bool,
}

impl Subobject {
    /// All of a variable that holds a `ty`.
    pub fn whole(ty: Id) -> Self {
        Self {
            path: Path::default(),
            ty,
            lane: Id::NONE,
            is_opaque: false,
            avoids_inserts: false,
        }
    }

    /// Where an access chain leads from here, in a variable that holds a `variable_type`.
    pub fn follow(
        mut self,
        module: &Module,
        chain: Id,
        variable_type: Id,
        Paths(indices): &mut Paths,
    ) -> Self {
        let start = indices.len();
        indices.extend_from_within(self.path.range());
        for index in module.get(chain).chain_indices() {
            let depth = indices.len() - start;
            if self.is_opaque || self.lane.is_some() || depth == MAX_PATH_LENGTH {
                self.is_opaque = true;
            } else if let Some(member) = module.constant_index(self.ty, index) {
                self.avoids_inserts |= is_too_wide_for_inserts(module, self.ty)
                    || naga::is_slow_to_insert(module, variable_type, depth);
                indices.push(member);
                self.ty = module.member_type(self.ty, member);
            } else if module.op(self.ty) == Op::TypeVector {
                self.lane = index;
            } else {
                self.is_opaque = true;
            }
        }

        self.path = Path {
            start: start as u32,
            end: indices.len() as u32,
        };
        self
    }
}

fn is_too_wide_for_inserts(module: &Module, ty: Id) -> bool {
    let limit = match module.op(ty) {
        Op::TypeArray => drivers::MAX_ELEMENTS_FOR_INSERTS,
        _ => MAX_MEMBERS_FOR_INSERTS,
    };
    module.member_count(ty).is_some_and(|count| count > limit)
}
