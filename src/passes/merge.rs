//! Merges duplicate constants and types.
//!
//! Two declarations are duplicates if their words, decorations and names are equal. Those with an
//! identity of their own stay apart: specializable constants, built-ins, forward-declared pointers,
//! and the result type of an `OpCopyLogical` or of an `OpBitcast` between pointers, which has to
//! differ from its operand's. So do structs that SPIRV-Cross would declare differently.

use crate::analyses::{Decorations, Traits, sorted_annotations};
use crate::editor::Editor;
use crate::hash::{Digest, Map};
use crate::spirv::{Capability, Id, IdSet, Module, Op};
use crate::workarounds::{drivers, spirv_cross};

/// Whether the last run may have kept duplicates apart for their names, or the way they are used.
#[derive(Default)]
struct KeptApart(bool);

pub fn merge_duplicates(editor: &mut Editor<'_>) {
    editor.with_table(|editor, kept_apart: &mut KeptApart| kept_apart.0 = merge(editor));
}

/// The names or uses that kept two types apart may have gone with the dead code.
pub fn retry(editor: &mut Editor<'_>) {
    if editor.with_table(|_, kept_apart: &mut KeptApart| kept_apart.0) {
        merge_duplicates(editor);
    }
}

/// Returns whether it may have kept duplicates apart.
fn merge(editor: &mut Editor<'_>) -> bool {
    if has_decorated_unique_type(editor, editor.decorations()) {
        return true;
    }
    if editor.has_continued_declarations() {
        return false;
    }

    let mut merger = Merger::new(editor, editor.decorations());
    for id in editor.sections.declarations.clone() {
        editor.refresh(id);
        if let Some(first) = merger.earlier_equal(editor, editor.decorations(), id) {
            editor.replace(id, first);
        }
    }
    merger.kept_apart
}

/// A decorated type that may not repeat cannot merge, yet merging its operands could make it equal
/// to another.
fn has_decorated_unique_type(module: &Module, decorations: &Decorations) -> bool {
    let mut declarations = module.sections.declarations.iter();
    declarations.any(|&id| decorations.traits(id) != Traits::NONE && !may_repeat(module.op(id)))
}

/// Takes the declarations in their order, and remembers the first of each content.
struct Merger {
    distinct: IdSet,
    /// See `strides_of_structs`.
    strides: Map<Id, u64>,
    names: Map<Id, Vec<Id>>,
    /// Keyed by a digest. If two digests clash, the later one takes the next free key.
    firsts: Map<u64, Id>,
    /// For the digest of a struct, the strides of the first that has it.
    first_strides: Map<u64, u64>,
    kept_apart: bool,
}

impl Merger {
    fn new(module: &Module, decorations: &Decorations) -> Self {
        let declaration_count = module.sections.declarations.len();
        let names = names_by_target(module);
        Self {
            kept_apart: !names.is_empty(),
            distinct: types_kept_distinct(module),
            strides: strides_of_structs(module, decorations),
            names,
            firsts: Map::with_capacity_and_hasher(declaration_count, Default::default()),
            first_strides: Map::default(),
        }
    }

    /// The earlier declaration that can stand in for `id`. If there is none, `id` may stand in for
    /// later ones.
    fn earlier_equal(&mut self, module: &Module, decorations: &Decorations, id: Id) -> Option<Id> {
        if self.distinct.contains(id) {
            self.kept_apart = true;
            return None;
        }
        let identity = Traits::EXPOSED | Traits::IMPORTED | Traits::BUILT_IN | Traits::GROUPED;
        if !is_mergeable(module.op(id)) || decorations.traits(id).any(identity) {
            return None;
        }

        let comparer = Comparer {
            module,
            decorations,
            names: &self.names,
        };
        let mut key = comparer.digest(id);
        if module.op(id) == Op::TypeStruct {
            let strides = self.strides.get(&id).copied().unwrap_or(0);
            let first_strides = *self.first_strides.entry(key).or_insert(strides);
            self.kept_apart |= strides != first_strides;
            key ^= strides;
        }

        loop {
            let first = *self.firsts.entry(key).or_insert(id);
            if first == id {
                return None;
            }
            if comparer.are_equal(first, id) && self.strides.get(&first) == self.strides.get(&id) {
                return Some(first);
            }
            key = key.wrapping_add(1);
        }
    }
}

fn names_by_target(module: &Module) -> Map<Id, Vec<Id>> {
    let mut names: Map<Id, Vec<Id>> = Map::default();
    for &id in &module.sections.debug {
        if module.op(id).has_target() {
            names.entry(module.get(id).target()).or_default().push(id);
        }
    }
    names
}

fn is_mergeable(op: Op) -> bool {
    match op {
        Op::ConstantTrue
        | Op::ConstantFalse
        | Op::Constant
        | Op::ConstantNull
        | Op::ConstantSampler
        | Op::ConstantComposite
        | Op::ConstantCompositeReplicateEXT
        | Op::ConstantSizeOfEXT
        | Op::Undef => true,
        // These depend only on other constants, so two equal ones are specialized alike.
        Op::SpecConstantComposite | Op::SpecConstantCompositeReplicateEXT | Op::SpecConstantOp => {
            true
        }
        _ => op.is_type() && op != Op::TypeForwardPointer,
    }
}

/// Most types may not be declared twice.
fn may_repeat(op: Op) -> bool {
    match op {
        Op::TypeStruct
        | Op::TypeArray
        | Op::TypeRuntimeArray
        | Op::TypeNodePayloadArrayAMDX
        | Op::TypePointer
        | Op::TypeUntypedPointerKHR => true,
        _ => !op.is_type(),
    }
}

/// The types that are used in a way that sets them apart from equal ones.
fn types_kept_distinct(module: &Module) -> IdSet {
    let mut distinct = IdSet::default();
    if !module.may_contain_any(&[Op::TypeForwardPointer, Op::CopyLogical])
        && !may_cast_pointers(module)
    {
        return distinct;
    }

    let mut cast_to = IdSet::default();
    let declarations = module.sections.declarations.iter().copied();
    for id in declarations.chain(module.sections.code()) {
        let inst = module.get(id);
        let (op, first_operand) = inst.operation();
        match op {
            Op::TypeForwardPointer => {
                distinct.insert(inst.target());
            }
            Op::CopyLogical => {
                distinct.insert(inst.result_type());
            }
            Op::Bitcast if is_pointer_type(module, module.type_of(inst.id(first_operand))) => {
                keep_cast_distinct(module, inst.result_type(), &mut cast_to, &mut distinct);
            }
            _ => {}
        }
    }
    distinct
}

/// Keeps a cast's type apart, and the pointees by which readers compare it. `visited` ends cycles
/// of pointers.
fn keep_cast_distinct(module: &Module, mut ty: Id, visited: &mut IdSet, distinct: &mut IdSet) {
    while module.op(ty).is_type() && may_repeat(module.op(ty)) && visited.insert(ty) {
        distinct.insert(ty);
        if !drivers::compare_by_pointee(module.op(ty)) {
            return;
        }
        ty = module.get(ty).pointee();
    }
}

fn may_cast_pointers(module: &Module) -> bool {
    module.has_capability(Capability::Addresses)
        || module.has_capability(Capability::PhysicalStorageBufferAddresses)
        || module.has_capability(Capability::UntypedPointersKHR)
}

fn is_pointer_type(module: &Module, ty: Id) -> bool {
    matches!(module.op(ty), Op::TypePointer | Op::TypeUntypedPointerKHR)
}

/// One way in which an array or a pointer lays out a struct.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Stride {
    struct_type: Id,
    digest: u64,
}

/// For each struct, a digest of the set of strides that arrays of it and pointers to it have.
///
/// Structs merge only if these are equal, since SPIRV-Cross declares a struct by them. A buffer
/// reference counts as a stride.
fn strides_of_structs(module: &Module, decorations: &Decorations) -> Map<Id, u64> {
    let declarations = module.sections.declarations.iter();
    let mut strides: Vec<Stride> = declarations
        .filter_map(|&id| stride_given_by(module, decorations, id))
        .collect();
    strides.sort_unstable();
    strides.dedup();

    let mut by_struct = Map::default();
    for set in strides.chunk_by(|a, b| a.struct_type == b.struct_type) {
        let digest = Digest::of(0u32).with_all(set.iter().map(|stride| stride.digest));
        by_struct.insert(set[0].struct_type, digest.finish());
    }
    by_struct
}

fn stride_given_by(module: &Module, decorations: &Decorations, ty: Id) -> Option<Stride> {
    let is_reference = spirv_cross::declares_pointee_as_reference(module, ty);
    if decorations.traits(ty) == Traits::NONE && !is_reference {
        return None;
    }
    Some(Stride {
        struct_type: spirv_cross::struct_padded_by(module, ty)?,
        digest: decorations.digest(ty) ^ u64::from(is_reference),
    })
}

/// Compares declarations by their words, decorations and names.
struct Comparer<'a> {
    module: &'a Module,
    decorations: &'a Decorations,
    names: &'a Map<Id, Vec<Id>>,
}

impl Comparer<'_> {
    fn names_of(&self, id: Id) -> &[Id] {
        match self.names.get(&id) {
            // Once its operands have merged, a type that may not repeat must merge too, whatever
            // its name.
            Some(names) if may_repeat(self.module.op(id)) => names,
            _ => &[],
        }
    }

    fn digest(&self, id: Id) -> u64 {
        let inst = self.module.get(id);
        Digest::of(inst.op.0)
            .with(inst.result_type().word())
            .with_all(inst.operands().iter().copied())
            .with(self.decorations.digest(id))
            .with(self.digest_of_names(id))
            .finish()
    }

    /// A sum, so that the order of the names does not count.
    fn digest_of_names(&self, id: Id) -> u64 {
        let mut sum: u64 = 0;
        for &name in self.names_of(id) {
            let after_target = self.module.get(name).operands_with(1, |_| 0);
            sum = sum.wrapping_add(Digest::of(0u32).with_all(after_target).finish());
        }
        sum
    }

    fn are_equal(&self, left: Id, right: Id) -> bool {
        let module = self.module;
        let names = |id| sorted_annotations(module, self.names_of(id).iter().copied());
        module.get(left).computes_like(module.get(right))
            && self.decorations.same(module, left, right)
            && names(left) == names(right)
    }
}
