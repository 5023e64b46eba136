//! The members of a block, with those of nested structs and behind buffer addresses, as a flat
//! list.

use super::annotations::Target;
use super::{Context, spelling};
use crate::hash::Set;
use crate::spirv::{Decoration, Id, Module, Op};

/// Structs that share members can unfold into exponentially many. Beyond these limits a difference
/// is still found, by the layout's hash, but not named.
const MAX_DEPTH: usize = 8;
const MAX_MEMBERS_PER_MODULE: usize = 4096;
const MAX_ARRAY_DIMENSIONS: usize = 32;

pub struct Member {
    /// Such as `lights.color`, if it and the members that hold it have names.
    pub name: Option<String>,
    /// Such as `2.0`.
    pub position: String,
    /// From the start of the block or of the buffer, in the first element of each array.
    pub offset: Option<u64>,
    /// Its type and qualifiers, without its offset.
    pub description: String,
}

/// How many more members a module may list.
pub struct Budget(usize);

impl Default for Budget {
    fn default() -> Self {
        Self(MAX_MEMBERS_PER_MODULE)
    }
}

pub fn without_arrays(module: &Module, mut ty: Id) -> Id {
    for _ in 0..MAX_ARRAY_DIMENSIONS {
        if !matches!(module.op(ty), Op::TypeArray | Op::TypeRuntimeArray) {
            break;
        }
        ty = module.get(ty).element_type();
    }
    ty
}

/// Empty unless `block` is a struct.
pub fn find(context: &Context<'_>, block: Id, budget: &mut Budget) -> Vec<Member> {
    let mut walk = Walk {
        context,
        budget,
        members: Vec::new(),
        followed: Set::default(),
    };
    walk.add_members_of(block, None, 0);
    walk.members
}

struct Walk<'a> {
    context: &'a Context<'a>,
    budget: &'a mut Budget,
    members: Vec<Member>,
    /// The types of the buffer addresses whose members are listed. They can form cycles.
    followed: Set<Id>,
}

impl Walk<'_> {
    /// `holder` is the index in `members` of the member whose type is `ty`.
    fn add_members_of(&mut self, ty: Id, holder: Option<usize>, depth: usize) {
        let module = self.context.module;
        let is_behind_address = module.op(ty) == Op::TypePointer && self.followed.insert(ty);
        let ty = if is_behind_address {
            without_arrays(module, module.get(ty).pointee())
        } else {
            ty
        };
        if module.op(ty) != Op::TypeStruct || depth == MAX_DEPTH {
            return;
        }
        for (index, member_type) in (0..).zip(module.get(ty).ids_from(0)) {
            if self.budget.0 == 0 {
                return;
            }
            self.budget.0 -= 1;

            let mut member = self.describe(ty, index, member_type);
            if let Some(holder) = holder {
                member.nest_in(&self.members[holder], is_behind_address);
            }
            let position = self.members.len();
            self.members.push(member);
            let element = without_arrays(module, member_type);
            self.add_members_of(element, Some(position), depth + 1);
        }
    }

    fn describe(&self, ty: Id, index: u32, member_type: Id) -> Member {
        let annotations = &self.context.annotations;
        let target = Target::member(ty, index);
        let mut description = self.context.declarations.get(member_type).text.to_string();
        let qualifiers = annotations.qualifiers(target);
        for qualifier in qualifiers.chain(annotations.qualifiers(member_type)) {
            if qualifier.0 != Decoration::Offset {
                description += &format!(", {}", spelling::of_decoration(qualifier));
            }
        }
        Member {
            name: annotations.name(target),
            position: index.to_string(),
            offset: annotations
                .number(target, Decoration::Offset)
                .map(u64::from),
            description,
        }
    }
}

impl Member {
    fn nest_in(&mut self, holder: &Self, is_behind_address: bool) {
        self.name = match (&holder.name, &self.name) {
            (Some(outer), Some(inner)) => Some(format!("{outer}.{inner}")),
            _ => None,
        };
        self.position = format!("{}.{}", holder.position, self.position);
        if !is_behind_address && let Some(offset) = &mut self.offset {
            *offset += holder.offset.unwrap_or(0);
        }
    }
}
