//! The Private variables that are no more than locals of an entry point's function.

use super::{Decorations, FunctionRefs};
use crate::spirv::{Id, IdMap, IdSet, Module, Op, StorageClass};

/// A Private variable's owner is the function that is its only user and runs only once in an
/// invocation.
#[derive(Default)]
pub struct PrivateOwners {
    owners: IdMap<Id>,
    /// The functions that own a variable.
    owning: IdSet,
    pairs: Vec<(Id, Id)>,
}

impl PrivateOwners {
    pub fn new(module: &Module, decorations: &Decorations, refs: &FunctionRefs) -> Self {
        let mut found = Self::default();
        let is_candidate = |id| is_plain_private(module, decorations, id);
        let user_counts = count_using_functions(module, refs);
        let named_elsewhere = named_outside_code(module);
        for (_, entry) in module.entry_points() {
            let function = entry.entry_function();
            let runs_once = user_counts[function] == 0 && decorations.allow_replacing(function);
            if !runs_once || found.owns_any(function) {
                continue;
            }
            for &id in refs.of(function) {
                if user_counts[id] == 1 && !named_elsewhere.contains(id) && is_candidate(id) {
                    found.add(id, function);
                }
            }
        }
        found
    }

    fn add(&mut self, variable: Id, owner: Id) {
        self.owners[variable] = owner;
        self.owning.insert(owner);
        self.pairs.push((variable, owner));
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

/// For each id, how many functions name it.
fn count_using_functions(module: &Module, refs: &FunctionRefs) -> IdMap<u32> {
    let mut counts = IdMap::new(module.id_count());
    for function in &module.sections.functions {
        for &id in refs.of(function.id()) {
            counts[id] += 1;
        }
    }
    counts
}

/// Whether `id` is a Private variable without decorations that would have to be kept.
pub fn is_plain_private(module: &Module, decorations: &Decorations, id: Id) -> bool {
    module.op(id) == Op::Variable
        && module.get(id).storage_class() == StorageClass::Private
        && decorations.allow_replacing(id)
}

/// What is named outside the functions' code, other than by entry points. The initializers of
/// locals count.
pub fn named_outside_code(module: &Module) -> IdSet {
    let sections = &module.sections;
    let mut named = IdSet::new(module.id_count());
    let mut add_operands_of = |id: Id| {
        let inst = module.get(id);
        let after_target = usize::from(inst.op.has_target());
        for used in inst.ids_from(after_target) {
            named.insert(used);
        }
    };

    for list in [
        &sections.annotations,
        &sections.declarations,
        &sections.tail,
    ] {
        for &id in list {
            add_operands_of(id);
        }
    }
    for function in &sections.functions {
        for &id in &function.prelude {
            add_operands_of(id);
        }
        for &id in &function.body[..module.opening_length(&function.body)] {
            if module.op(id).is_variable() {
                add_operands_of(id);
            }
        }
    }
    named
}
