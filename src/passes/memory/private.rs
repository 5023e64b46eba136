//! Private variables that are no more than locals, or not even that.

use crate::hash::{Digest, Map};
use crate::maps::{Decorations, Mentions, Traits, Types};
use crate::spirv::{Id, IdMap, IdSet, Module, Op, StorageClass};

fn is_private(module: &Module, decorations: &Decorations, id: Id) -> bool {
    module.op(id) == Op::Variable
        && module.get(id).storage_class() == StorageClass::Private
        && decorations.allow_replacing(id)
}

/// What is named outside the functions' code, entry points apart. The initializers of locals count.
fn named_outside_code(module: &Module) -> IdSet {
    let sections = &module.sections;
    let preludes = sections.functions.iter().flat_map(|function| &function.prelude);
    let mut named = IdSet::new(module.id_count());
    for &id in sections.declarations.iter().chain(preludes).chain(&sections.tail).chain(&sections.annotations) {
        module.get(id).ids_from(module.op(id).has_target().into()).for_each(|used| _ = named.insert(used));
    }
    for function in &sections.functions {
        let opening = &function.body[..module.opening_length(&function.body)];
        let locals = opening.iter().filter(|&&id| module.op(id).is_variable());
        locals.flat_map(|&id| module.get(id).ids_from(0)).for_each(|used| _ = named.insert(used));
    }
    named
}

/// For a Private variable, the function that has it to itself and runs only once in an invocation.
#[derive(Default)]
pub struct PrivateOwners {
    owners: IdMap<Id>,
    digests: Map<Id, u64>,
}

impl PrivateOwners {
    pub fn new(module: &Module, decorations: &Decorations, mentions: &Mentions) -> Self {
        if !module.sections.declarations.iter().any(|&id| is_private(module, decorations, id)) {
            return Self::default();
        }
        let mut users: IdMap<u32> = IdMap::new(module.id_count());
        for function in &module.sections.functions {
            mentions.of(function.id()).iter().for_each(|&id| users[id] += 1);
        }
        let (named, mut found) = (named_outside_code(module), Self::default());
        let entries = module.entry_points().map(|(_, entry)| entry.entry_function());
        for entry in entries.filter(|&entry| users[entry] == 0 && decorations.allow_replacing(entry)) {
            for &id in mentions.of(entry) {
                if users[id] == 1 && !named.contains(id) && is_private(module, decorations, id) {
                    found.owners[id] = entry;
                    let digest = found.digests.entry(entry).or_default();
                    *digest = digest.wrapping_add(Digest::of(id.word()).finish());
                }
            }
        }
        found
    }

    pub fn owner(&self, variable: Id) -> Id {
        self.owners[variable]
    }

    /// A hash of the set of variables that a function owns, if it owns any.
    pub fn digest(&self, function: Id) -> Option<u64> {
        self.digests.get(&function).copied()
    }
}

/// Removes the stores to Private variables that nothing reads, and takes those off the entry points' lists.
pub fn unlist_unused_privates(module: &mut Module, decorations: &Decorations) {
    let mut roots: IdMap<Id> = IdMap::default();
    let mut privates: Vec<Id> =
        module.sections.declarations.iter().copied().filter(|&id| is_private(module, decorations, id)).collect();
    if !privates.is_empty() && decorations.anywhere(Traits::UNSTEADY) {
        // A store to a volatile member has to stay, though nothing reads it.
        let types = Types::new(module, decorations);
        privates.retain(|&id| !types.traits(module.pointee_of(id)).any(Traits::UNSTEADY));
    }
    if privates.is_empty() {
        return;
    }
    privates.iter().for_each(|&id| roots[id] = id);
    let (mut is_read, mut writers) = (named_outside_code(module), Vec::new());
    for id in module.sections.code().filter(|&id| module.op(id).is_chain()) {
        roots[id] = roots[module.get(id).pointer()];
    }
    for id in module.sections.code() {
        let inst = module.get(id);
        let only_writes = (inst.op.is_chain() && decorations.allow_replacing(id))
            || (inst.op == Op::Store && !inst.is_special_access());
        writers.extend((only_writes && roots[inst.pointer()].is_some()).then_some((id, roots[inst.pointer()])));
        inst.ids_from(only_writes.into()).for_each(|used| _ = is_read.insert(roots[used]));
    }
    let is_unread = |id: Id| roots[id].is_some() && !is_read.contains(id);
    writers.into_iter().filter(|&(_, root)| is_unread(root)).for_each(|(id, _)| module.remove(id));
    for entry in module.entry_points().map(|(id, _)| id).collect::<Vec<Id>>() {
        module.unlist(entry, is_unread);
    }
    module.commit_removals();
}
