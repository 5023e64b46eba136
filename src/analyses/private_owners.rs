//! The Private variables that are no more than locals of an entry point's function.

use super::{Decorations, FunctionRefs};
use crate::spirv::{Id, IdMap, IdSet, Module, Op, StorageClass};

/// For a Private variable, the function that is its only user and runs only once in an invocation.
#[derive(Default)]
pub struct PrivateOwners {
    owners: IdMap<Id>,
    owning: IdSet,
    pairs: Vec<(Id, Id)>,
}

impl PrivateOwners {
    pub fn new(module: &Module, decorations: &Decorations, refs: &FunctionRefs) -> Self {
        let mut found = Self::default();
        if !module
            .sections
            .declarations
            .iter()
            .any(|&id| is_plain_private(module, decorations, id))
        {
            return found;
        }
        let mut users: IdMap<u32> = IdMap::new(module.id_count());
        for function in &module.sections.functions {
            refs.of(function.id()).iter().for_each(|&id| users[id] += 1);
        }
        let named = named_outside_code(module);
        for entry in module
            .entry_points()
            .map(|(_, entry)| entry.entry_function())
        {
            if users[entry] > 0
                || !decorations.allow_replacing(entry)
                || found.owning.contains(entry)
            {
                continue;
            }
            for &id in refs.of(entry) {
                if users[id] == 1
                    && !named.contains(id)
                    && is_plain_private(module, decorations, id)
                {
                    found.owners[id] = entry;
                    found.owning.insert(entry);
                    found.pairs.push((id, entry));
                }
            }
        }
        found
    }

    pub fn owner(&self, variable: Id) -> Id {
        self.owners[variable]
    }

    pub fn owns_any(&self, function: Id) -> bool {
        self.owning.contains(function)
    }

    /// Each variable that has an owner, with that owner.
    pub fn pairs(&self) -> &[(Id, Id)] {
        &self.pairs
    }
}

/// Whether `id` is a Private variable without decorations that would have to be kept.
pub fn is_plain_private(module: &Module, decorations: &Decorations, id: Id) -> bool {
    module.op(id) == Op::Variable
        && module.get(id).storage_class() == StorageClass::Private
        && decorations.allow_replacing(id)
}

/// What is named outside the functions' code, other than by entry points. The initializers of locals count.
pub fn named_outside_code(module: &Module) -> IdSet {
    let sections = &module.sections;
    let preludes = sections
        .functions
        .iter()
        .flat_map(|function| &function.prelude);
    let mut named = IdSet::new(module.id_count());
    for &id in sections
        .declarations
        .iter()
        .chain(preludes)
        .chain(&sections.tail)
        .chain(&sections.annotations)
    {
        module
            .get(id)
            .ids_from(module.op(id).has_target().into())
            .for_each(|used| _ = named.insert(used));
    }
    for function in &sections.functions {
        let opening = &function.body[..module.opening_length(&function.body)];
        let locals = opening.iter().filter(|&&id| module.op(id).is_variable());
        locals
            .flat_map(|&id| module.get(id).ids_from(0))
            .for_each(|used| _ = named.insert(used));
    }
    named
}
