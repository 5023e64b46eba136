//! Merges duplicate constants and types.
//!
//! Two declarations are duplicates if their words, decorations and names are equal. Those with an identity of their
//! own stay apart: specializable constants, built-ins, forward-declared pointers, and the result type of an
//! `OpCopyLogical`, which has to differ from its operand's.

use crate::hash::{Digest, Map};
use crate::maps::{Decorations, Traits, contents};
use crate::spirv::{Id, IdSet, Module, Op};

pub fn merge_duplicates(module: &mut Module, decorations: &Decorations) {
    // Merging could make such a type equal to another, without its being allowed to merge in turn.
    let is_stuck = |&id: &Id| decorations.traits(id) != Traits::NONE && !may_repeat(module.op(id));
    if module.has_continued_declarations() || module.sections.declarations.iter().any(is_stuck) {
        return;
    }
    let distinct = types_kept_distinct(module);
    let mut names: Map<Id, Vec<Id>> = Map::default();
    for &id in module.sections.debug.iter().filter(|&&id| module.op(id).has_target()) {
        names.entry(module.get(id).target()).or_default().push(id);
    }
    let declarations = std::mem::take(&mut module.sections.declarations);
    let mut firsts: Map<u64, Id> = Map::with_capacity_and_hasher(declarations.len(), Default::default());
    let mut merged_any = false;
    for &id in &declarations {
        if merged_any {
            module.refresh(id);
        }
        let has_identity = Traits::EXPOSED | Traits::IMPORTED | Traits::BUILT_IN | Traits::GROUPED;
        if !is_mergeable(module.op(id)) || distinct.contains(id) || decorations.traits(id).any(has_identity) {
            continue;
        }
        let twins = Twins { module, decorations, names: &names };
        let mut key = twins.digest(id);
        // A clash of digests moves on to the next key.
        let first = loop {
            match *firsts.entry(key).or_insert(id) {
                first if first == id || twins.are_equal(first, id) => break first,
                _ => key = key.wrapping_add(1),
            }
        };
        if first != id {
            module.replace(id, first);
            merged_any = true;
        }
    }
    module.sections.declarations = declarations;
    if merged_any {
        module.commit();
    }
}

fn is_mergeable(op: Op) -> bool {
    match op {
        Op::ConstantTrue | Op::ConstantFalse | Op::Constant | Op::ConstantNull | Op::ConstantSampler | Op::Undef => {
            true
        }
        Op::ConstantComposite | Op::ConstantCompositeReplicateEXT | Op::ConstantSizeOfEXT => true,
        // Functions of other constants, so they are specialized alike.
        Op::SpecConstantComposite | Op::SpecConstantCompositeReplicateEXT | Op::SpecConstantOp => true,
        _ => op.is_type() && op != Op::TypeForwardPointer,
    }
}

/// Most types may not be declared twice.
fn may_repeat(op: Op) -> bool {
    !op.is_type()
        || matches!(op, Op::TypeStruct | Op::TypeArray | Op::TypeRuntimeArray | Op::TypeNodePayloadArrayAMDX)
        || matches!(op, Op::TypePointer | Op::TypeUntypedPointerKHR)
}

fn types_kept_distinct(module: &Module) -> IdSet {
    let mut distinct = IdSet::default();
    if !module.may_contain_any(&[Op::TypeForwardPointer, Op::CopyLogical]) {
        return distinct;
    }
    for id in module.sections.declarations.iter().copied().chain(module.sections.code()) {
        match module.op(id) {
            Op::TypeForwardPointer => distinct.insert(module.get(id).target()),
            Op::CopyLogical => distinct.insert(module.type_of(id)),
            _ => continue,
        };
    }
    distinct
}

struct Twins<'a> {
    module: &'a Module,
    decorations: &'a Decorations,
    names: &'a Map<Id, Vec<Id>>,
}

impl Twins<'_> {
    fn names_of(&self, id: Id) -> impl Iterator<Item = Id> {
        // Once its operands have merged, a type that may not repeat must merge too, whatever its name.
        self.names.get(&id).filter(|_| may_repeat(self.module.op(id))).into_iter().flatten().copied()
    }

    fn digest(&self, id: Id) -> u64 {
        let inst = self.module.get(id);
        let own = Digest::of(inst.op.0).with(inst.result_type().word()).with_all(inst.operands().iter().copied());
        let name = |id| Digest::of(0u32).with_all(self.module.get(id).operands_with(1, |_| 0)).finish();
        let names = if self.names.is_empty() { 0 } else { self.names_of(id).map(name).fold(0, u64::wrapping_add) };
        own.with(self.decorations.digest(id)).with(names).finish()
    }

    fn are_equal(&self, left: Id, right: Id) -> bool {
        self.module.get(left).computes_like(self.module.get(right))
            && self.decorations.same(self.module, left, right)
            && contents(self.module, self.names_of(left)) == contents(self.module, self.names_of(right))
    }
}
