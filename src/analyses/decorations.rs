//! Each id's decorations, and a summary of them that is quick to test.

use std::ops::{BitOr, BitOrAssign};

use crate::hash::Digest;
use crate::spirv::{BuiltIn, Decoration, Id, IdMap, Module, Op};

/// The size of a `RelaxedPrecision` decoration.
pub const RELAXED_WORDS: usize = 3;

/// What an id's decorations say, its members' and its groups' included.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Traits(u16);

impl Traits {
    pub const NONE: Self = Self(0);
    pub const RELAXED: Self = Self(1);
    /// Anything but `RelaxedPrecision` on the id itself.
    pub const OTHER: Self = Self(2);
    pub const GROUPED: Self = Self(4);
    /// Memory that may change without a store in this invocation.
    pub const VOLATILE: Self = Self(8);
    pub const BUFFER_BLOCK: Self = Self(16);
    pub const BUILT_IN: Self = Self(32);
    /// Something outside the module can name it.
    pub const EXPOSED: Self = Self(64);
    pub const IMPORTED: Self = Self(128);
    /// A value that may only be stored, and only to certain memory.
    pub const ROUNDED: Self = Self(256);
    pub const INVARIANT: Self = Self(512);
    pub const FAST_MATH: Self = Self(1024);
    /// The traits of which `Decorations::anywhere` can tell.
    const RARE: Self = Self(Self::VOLATILE.0 | Self::INVARIANT.0 | Self::FAST_MATH.0);

    pub fn any(self, of: Self) -> bool {
        self.0 & of.0 != 0
    }

    fn of(decoration: Decoration, parameters: &[u32]) -> Self {
        const IMPORT: u32 = 1;
        let special = match decoration {
            Decoration::RelaxedPrecision => return Self::RELAXED,
            Decoration::Volatile | Decoration::Coherent | Decoration::Aliased => Self::VOLATILE,
            Decoration::BufferBlock => Self::BUFFER_BLOCK,
            Decoration::FPRoundingMode => Self::ROUNDED,
            Decoration::Invariant => Self::INVARIANT,
            Decoration::FPFastMathMode => Self::FAST_MATH,
            // A demote changes it, and only SPIR-V 1.6 makes modules say so.
            Decoration::BuiltIn if parameters == [BuiltIn::HelperInvocation.0] => {
                Self::BUILT_IN | Self::VOLATILE
            }
            Decoration::BuiltIn => Self::BUILT_IN,
            Decoration::LinkageAttributes if parameters.last() == Some(&IMPORT) => Self::IMPORTED,
            Decoration::LinkageAttributes
            | Decoration::SpecId
            | Decoration::ReferencedIndirectlyINTEL
            | Decoration::HostAccessINTEL => Self::EXPOSED,
            _ => Self::NONE,
        };
        special | Self::OTHER
    }
}

impl BitOr for Traits {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for Traits {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

/// The entries of a removed target stay, since nothing asks about it again.
pub struct Decorations {
    traits: IdMap<Traits>,
    /// Lists threaded through one table: a target leads to its first decoration, and each decoration to the next.
    next: IdMap<Id>,
    digests: IdMap<u64>,
    name_ids: bool,
    /// The decorations that have a trait of `Traits::RARE`, and those traits together.
    rare: Vec<(Id, Traits)>,
    rare_traits: Traits,
}

impl Decorations {
    pub fn new(module: &Module) -> Self {
        let ids = module.global_id_count();
        let mut map = Self {
            traits: IdMap::new(ids),
            next: IdMap::new(ids),
            digests: IdMap::new(ids),
            name_ids: false,
            rare: Vec::new(),
            rare_traits: Traits::NONE,
        };
        for &id in module.sections.annotations.iter().rev() {
            map.add(module, id);
        }
        for &id in module
            .sections
            .annotations
            .iter()
            .filter(|_| module.may_contain(Op::DecorationGroup))
        {
            if matches!(module.op(id), Op::GroupDecorate | Op::GroupMemberDecorate) {
                let applied = map.traits[module.get(id).group()] | Traits::GROUPED | Traits::OTHER;
                for target in module.get(id).ids_from(1) {
                    map.traits[target] |= applied;
                }
            }
        }
        map
    }

    #[inline(always)]
    pub fn add(&mut self, module: &Module, id: Id) {
        let inst = module.get(id);
        let Some((decoration, parameters)) = inst.decoration() else {
            return;
        };
        let target = inst.target();
        let traits = Traits::of(decoration, parameters);
        self.traits[target] |= traits;
        if traits.any(Traits::RARE) {
            self.rare.push((id, traits));
            self.rare_traits |= traits;
        }
        self.next[id] = std::mem::replace(&mut self.next[target], id);
        let names_id = inst.ids_from(1).next().is_some();
        let literals = &inst.operands()
            [1..inst.operands().len() - if names_id { parameters.len() } else { 0 }];
        let digest = Digest::of(inst.op.0)
            .with_all(literals.iter().copied())
            .finish();
        let sum = &mut self.digests[target];
        *sum = sum.wrapping_add(digest);
        self.name_ids |= names_id;
    }

    /// Brings `anywhere` up to date, after decorations have gone with their targets.
    pub fn forget_removed(&mut self, module: &Module) {
        self.rare
            .retain(|&(decoration, _)| !module.is_removed(decoration));
        self.rare_traits = self
            .rare
            .iter()
            .fold(Traits::NONE, |all, &(_, traits)| all | traits);
    }

    /// Whether any id in the module is volatile, invariant or has fast-math flags, as `traits` asks.
    #[inline]
    pub fn anywhere(&self, traits: Traits) -> bool {
        debug_assert!(traits.0 & !Traits::RARE.0 == 0);
        self.rare_traits.any(traits)
    }

    #[inline]
    pub fn traits(&self, id: Id) -> Traits {
        self.traits[id]
    }

    /// The instructions that decorate `target` or its members directly.
    pub fn of(&self, target: Id) -> impl Iterator<Item = Id> {
        std::iter::successors(self.next[target].some(), |&id| self.next[id].some())
    }

    /// A hash of the direct decorations, whatever their order, and blind to the ids that they name.
    #[inline]
    pub fn digest(&self, target: Id) -> u64 {
        self.digests[target]
    }

    /// Whether any decoration has an id as a parameter. Few modules have one.
    pub fn name_ids(&self) -> bool {
        self.name_ids
    }

    /// The ids among the parameters of `target`'s decorations.
    pub fn named_ids<'a>(&'a self, module: &'a Module, target: Id) -> impl Iterator<Item = Id> {
        self.of(target)
            .flat_map(|decoration| module.get(decoration).ids_from(1))
    }

    /// Whether two ids are certain to be decorated alike.
    pub fn same(&self, module: &Module, left: Id, right: Id) -> bool {
        let traits = self.traits(left);
        if traits != self.traits(right) || traits.any(Traits::GROUPED) {
            return false;
        }
        !traits.any(Traits::OTHER)
            || contents(module, self.of(left)) == contents(module, self.of(right))
    }

    #[inline]
    pub fn is_relaxed(&self, value: Id) -> bool {
        self.traits(value).any(Traits::RELAXED)
    }

    pub fn is_member_relaxed(&self, module: &Module, ty: Id, member: u32) -> bool {
        let relaxes_it = |id: Id| {
            let inst = module.get(id);
            inst.member() == Some(member)
                && matches!(inst.decoration(), Some((Decoration::RelaxedPrecision, _)))
        };
        self.is_relaxed(ty) && self.of(ty).any(relaxes_it)
    }

    /// Whether `value` would be computed less precisely if its work were merged into `user`.
    pub fn is_more_precise(&self, value: Id, user: Id) -> bool {
        self.is_relaxed(user) && !self.is_relaxed(value)
    }

    /// Whether a value may give way to an equal one without anything being lost. `RelaxedPrecision` only permits
    /// less precision, so it can go; it is never moved to the other value.
    #[inline]
    pub fn allow_replacing(&self, value: Id) -> bool {
        !self.traits(value).any(Traits::OTHER)
    }
}

/// What some names or decorations say about their target, in an order that can be compared.
pub fn contents(module: &Module, annotations: impl Iterator<Item = Id>) -> Vec<(Op, Vec<u64>)> {
    let content = |id| {
        (
            module.op(id),
            module
                .get(id)
                .operands_with(1, |id| module.replacement(id).word().into())
                .collect(),
        )
    };
    let mut contents: Vec<_> = annotations.map(content).collect();
    contents.sort_unstable();
    contents.dedup();
    contents
}
