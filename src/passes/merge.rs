//! Merges duplicate constants and types.
//!
//! Two declarations are duplicates if their words, decorations and names are equal. Those with an identity of their
//! own stay apart: specializable constants, built-ins, forward-declared pointers, and the result type of an
//! `OpCopyLogical` or of an `OpBitcast` between pointers, which has to differ from its operand's. So do structs in
//! arrays of different strides, since SPIRV-Cross pads a Metal struct to its one stride, and a struct behind a
//! buffer reference stays apart from one that is not, since SPIRV-Cross declares the two differently.

use crate::analyses::{Decorations, Traits, contents};
use crate::editor::Editor;
use crate::hash::{Digest, Map};
use crate::spirv::{Capability, Id, IdSet, Module, Op, StorageClass};

/// Whether the last run may have kept duplicates apart for the way they are used.
#[derive(Default)]
struct KeptApart(bool);

pub fn merge_duplicates(editor: &mut Editor<'_>) {
    editor.with_table(|editor, kept_apart: &mut KeptApart| kept_apart.0 = merge(editor));
}

/// The uses that kept two types apart may have gone with the dead code.
pub fn retry(editor: &mut Editor<'_>) {
    if editor.with_table(|_, kept_apart: &mut KeptApart| kept_apart.0) {
        merge_duplicates(editor);
    }
}

/// Returns whether it may have kept duplicates apart.
fn merge(editor: &mut Editor<'_>) -> bool {
    let (module, decorations) = (editor.module(), editor.decorations());
    // A decorated type that may not repeat cannot merge, yet merging its operands could make it equal to another.
    let is_stuck = |&id: &Id| decorations.traits(id) != Traits::NONE && !may_repeat(module.op(id));
    if module.has_continued_declarations() || module.sections.declarations.iter().any(is_stuck) {
        return module.sections.declarations.iter().any(is_stuck);
    }
    let (distinct, strides) = (
        types_kept_distinct(module),
        strides_of_structs(module, decorations),
    );
    let mut names: Map<Id, Vec<Id>> = Map::default();
    for &id in module
        .sections
        .debug
        .iter()
        .filter(|&&id| module.op(id).has_target())
    {
        names.entry(module.get(id).target()).or_default().push(id);
    }
    let declarations = module.sections.declarations.clone();
    let mut firsts: Map<u64, Id> =
        Map::with_capacity_and_hasher(declarations.len(), Default::default());
    let mut first_strides: Map<u64, u64> = Map::default();
    let mut kept_apart = false;
    for &id in &declarations {
        editor.refresh(id);
        let (module, decorations) = (editor.module(), editor.decorations());
        let has_identity = Traits::EXPOSED | Traits::IMPORTED | Traits::BUILT_IN | Traits::GROUPED;
        kept_apart |= distinct.contains(id);
        if !is_mergeable(module.op(id))
            || distinct.contains(id)
            || decorations.traits(id).any(has_identity)
        {
            continue;
        }
        let comparer = Comparer {
            module,
            decorations,
            names: &names,
        };
        let mut key = comparer.digest(id);
        if module.op(id) == Op::TypeStruct {
            let own = strides.get(&id).copied().unwrap_or(0);
            kept_apart |= *first_strides.entry(key).or_insert(own) != own;
            key ^= own;
        }
        // A clash of digests moves on to the next key.
        let first = loop {
            match *firsts.entry(key).or_insert(id) {
                first if first == id => break id,
                first
                    if comparer.are_equal(first, id) && strides.get(&first) == strides.get(&id) =>
                {
                    break first;
                }
                _ => key = key.wrapping_add(1),
            }
        };
        if first != id {
            editor.replace(id, first);
        }
    }
    kept_apart
}

fn is_mergeable(op: Op) -> bool {
    match op {
        Op::ConstantTrue
        | Op::ConstantFalse
        | Op::Constant
        | Op::ConstantNull
        | Op::ConstantSampler
        | Op::Undef => true,
        Op::ConstantComposite | Op::ConstantCompositeReplicateEXT | Op::ConstantSizeOfEXT => true,
        // These depend only on other constants, so two equal ones are specialized alike.
        Op::SpecConstantComposite | Op::SpecConstantCompositeReplicateEXT | Op::SpecConstantOp => {
            true
        }
        _ => op.is_type() && op != Op::TypeForwardPointer,
    }
}

/// Most types may not be declared twice.
fn may_repeat(op: Op) -> bool {
    !op.is_type()
        || matches!(
            op,
            Op::TypeStruct | Op::TypeArray | Op::TypeRuntimeArray | Op::TypeNodePayloadArrayAMDX
        )
        || matches!(op, Op::TypePointer | Op::TypeUntypedPointerKHR)
}

fn types_kept_distinct(module: &Module) -> IdSet {
    let mut distinct = IdSet::default();
    let casts_pointers = || {
        [
            Capability::Addresses,
            Capability::PhysicalStorageBufferAddresses,
            Capability::UntypedPointersKHR,
        ]
        .into_iter()
        .any(|capability| module.has_capability(capability))
    };
    if !module.may_contain_any(&[Op::TypeForwardPointer, Op::CopyLogical]) && !casts_pointers() {
        return distinct;
    }
    let is_pointer = |ty| matches!(module.op(ty), Op::TypePointer | Op::TypeUntypedPointerKHR);
    let mut cast_to = IdSet::default();
    for id in module
        .sections
        .declarations
        .iter()
        .copied()
        .chain(module.sections.code())
    {
        let inst = module.get(id);
        let (op, first) = inst.operation();
        match op {
            Op::TypeForwardPointer => _ = distinct.insert(inst.target()),
            Op::CopyLogical => _ = distinct.insert(inst.result_type()),
            // Readers take two pointers to one type for the same, so the pointees stay apart too.
            Op::Bitcast if is_pointer(module.type_of(inst.id(first))) => {
                let mut ty = inst.result_type();
                while module.op(ty).is_type() && may_repeat(module.op(ty)) && cast_to.insert(ty) {
                    distinct.insert(ty);
                    ty = if is_pointer(ty) {
                        module.get(ty).pointee()
                    } else {
                        Id::NONE
                    };
                }
            }
            _ => {}
        }
    }
    distinct
}

/// For each struct, a digest of the set of strides that arrays of it and pointers to it have. A physical
/// pointer always counts.
fn strides_of_structs(module: &Module, decorations: &Decorations) -> Map<Id, u64> {
    let mut pairs = Vec::new();
    for &id in &module.sections.declarations {
        let is_physical = module.op(id) == Op::TypePointer
            && module.get(id).storage_class() == StorageClass::PhysicalStorageBuffer;
        if decorations.traits(id) == Traits::NONE && !is_physical {
            continue;
        }
        let element = match module.op(id) {
            Op::TypeArray | Op::TypeRuntimeArray => module.get(id).element_type(),
            Op::TypePointer => module.get(id).pointee(),
            _ => continue,
        };
        pairs.extend(
            (module.op(element) == Op::TypeStruct)
                .then(|| (element, decorations.digest(id) ^ u64::from(is_physical))),
        );
    }
    pairs.sort_unstable();
    pairs.dedup();
    let digest = |set: &[(Id, u64)]| {
        (
            set[0].0,
            Digest::of(0u32)
                .with_all(set.iter().map(|pair| pair.1))
                .finish(),
        )
    };
    pairs.chunk_by(|a, b| a.0 == b.0).map(digest).collect()
}

struct Comparer<'a> {
    module: &'a Module,
    decorations: &'a Decorations,
    names: &'a Map<Id, Vec<Id>>,
}

impl Comparer<'_> {
    fn names_of(&self, id: Id) -> impl Iterator<Item = Id> {
        // Once its operands have merged, a type that may not repeat must merge too, whatever its name.
        self.names
            .get(&id)
            .filter(|_| may_repeat(self.module.op(id)))
            .into_iter()
            .flatten()
            .copied()
    }

    fn digest(&self, id: Id) -> u64 {
        let inst = self.module.get(id);
        let own = Digest::of(inst.op.0)
            .with(inst.result_type().word())
            .with_all(inst.operands().iter().copied());
        let name = |id| {
            Digest::of(0u32)
                .with_all(self.module.get(id).operands_with(1, |_| 0))
                .finish()
        };
        let names = if self.names.is_empty() {
            0
        } else {
            self.names_of(id).map(name).fold(0, u64::wrapping_add)
        };
        own.with(self.decorations.digest(id)).with(names).finish()
    }

    fn are_equal(&self, left: Id, right: Id) -> bool {
        self.module.get(left).computes_like(self.module.get(right))
            && self.decorations.same(self.module, left, right)
            && contents(self.module, self.names_of(left))
                == contents(self.module, self.names_of(right))
    }
}
