//! Each id's decorations.

use super::Traits;
use crate::hash::Digest;
use crate::spirv::{Decoration, Id, IdMap, Module, Op};

/// The entries of a removed target stay, since nothing asks about it again.
pub struct Decorations {
    traits: IdMap<Traits>,
    /// Linked lists in one table: a target leads to its first decoration, and each decoration to
    /// the next.
    next: IdMap<Id>,
    digests: IdMap<u64>,
    has_id_parameters: bool,
    /// The decorations that have a trait of `Traits::RARE`.
    rare: Vec<(Id, Traits)>,
    /// The union of the traits in `rare`.
    rare_traits: Traits,
}

impl Decorations {
    pub fn new(module: &Module) -> Self {
        let id_count = module.global_id_count();
        let mut decorations = Self {
            traits: IdMap::new(id_count),
            next: IdMap::new(id_count),
            digests: IdMap::new(id_count),
            has_id_parameters: false,
            rare: Vec::new(),
            rare_traits: Traits::NONE,
        };
        // `add` prepends, so going backward leaves each list in the module's order.
        for &id in module.sections.annotations.iter().rev() {
            decorations.add(module, id);
        }
        if module.may_contain(Op::DecorationGroup) {
            decorations.apply_groups(module);
        }
        decorations
    }

    /// Gives the targets of each decoration group the group's traits.
    fn apply_groups(&mut self, module: &Module) {
        for &id in &module.sections.annotations {
            let inst = module.get(id);
            if matches!(inst.op, Op::GroupDecorate | Op::GroupMemberDecorate) {
                let applied = self.traits[inst.group()] | Traits::GROUPED | Traits::OTHER;
                for target in inst.ids_from(1) {
                    self.traits[target] |= applied;
                }
            }
        }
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

        let old_first = self.next[target];
        self.next[target] = id;
        self.next[id] = old_first;

        let mut literals = &inst.operands()[1..];
        let has_id_parameters = inst.ids_from(1).next().is_some();
        if has_id_parameters {
            self.has_id_parameters = true;
            literals = &literals[..literals.len() - parameters.len()];
        }
        let digest = Digest::of(inst.op.0)
            .with_all(literals.iter().copied())
            .finish();
        let sum = &mut self.digests[target];
        *sum = sum.wrapping_add(digest);
    }

    /// Brings `any_id_has` up to date, after decorations have gone with their targets.
    pub fn forget_removed(&mut self, module: &Module) {
        self.rare.retain(|&(id, _)| !module.is_removed(id));
        self.rare_traits = Traits::NONE;
        for &(_, traits) in &self.rare {
            self.rare_traits |= traits;
        }
    }

    /// Whether any id in the module is volatile, invariant or has fast-math flags, as `traits`
    /// asks.
    #[inline]
    pub fn any_id_has(&self, traits: Traits) -> bool {
        debug_assert!(traits.are_all_rare());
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
    pub fn have_id_parameters(&self) -> bool {
        self.has_id_parameters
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
        if !traits.any(Traits::OTHER) {
            return true;
        }
        sorted_annotations(module, self.of(left)) == sorted_annotations(module, self.of(right))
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

    /// Whether a value may give way to an equal one without anything being lost. `RelaxedPrecision`
    /// only permits less precision, so it can go; it is never moved to the other value.
    #[inline]
    pub fn allow_replacing(&self, value: Id) -> bool {
        !self.traits(value).any(Traits::OTHER)
    }
}

/// What some names or decorations say about their target, in an order that can be compared.
pub fn sorted_annotations(
    module: &Module,
    annotations: impl Iterator<Item = Id>,
) -> Vec<(Op, Vec<u64>)> {
    let content_of = |annotation| {
        let inst = module.get(annotation);
        let after_target = inst.operands_with(1, |id| module.replacement(id).word().into());
        (inst.op, after_target.collect())
    };
    let mut contents: Vec<_> = annotations.map(content_of).collect();
    contents.sort_unstable();
    contents.dedup();
    contents
}
