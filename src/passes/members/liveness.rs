//! Finds the live members of each struct.

use super::indexing::{Indexing, IndexingKind};
use super::rewrite::Plan;
use crate::analyses::Traits;
use crate::editor::Editor;
use crate::hash::Map;
use crate::spirv::sizes::CONSTANT_WORDS;
use crate::spirv::{Id, IdSet, Inst, Module, Op, StorageClass};
use crate::workarounds::{drivers, naga};

/// Which structs may lose members.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    /// Those that nothing outside the shader can see.
    Hidden,
    /// Uniform and push-constant blocks too.
    Blocks,
    /// Even where that changes what the shader does.
    Any,
}

#[derive(Default)]
struct LiveMember {
    /// An access chain picks it, so the module has a constant for its index.
    is_chained: bool,
}

/// A member is known by its struct and its index.
#[derive(Default)]
pub struct Liveness {
    /// The types that are, hold or point at a struct.
    with_struct: IdSet,
    /// Types that are live with all that they hold or point at.
    whole: IdSet,
    /// The live members of the other structs.
    live_members: Map<(Id, u32), LiveMember>,
    /// The words that each member takes outside the struct's own declaration.
    member_words: Map<(Id, u32), usize>,
    /// How many constructs and constants there are of each type.
    composite_counts: Map<Id, usize>,
    /// The types of the inserts that reach into a member.
    nested_inserts: IdSet,
    /// A struct may then be moved to memory that is read as another type.
    has_untyped_pointers: bool,
}

impl Liveness {
    pub fn find(editor: &Editor<'_>, reach: Reach) -> Self {
        let module = editor.module();
        let mut liveness = Self {
            with_struct: IdSet::new(module.id_count()),
            has_untyped_pointers: module.declares(Op::TypeUntypedPointerKHR),
            ..Self::default()
        };
        for &id in &module.sections.declarations {
            if module.op(id).is_type() {
                liveness.visit_type(editor, id, reach);
            }
        }

        // Usually every struct is part of the interface, and then the code cannot matter.
        if liveness.candidates(module).next().is_none() {
            return liveness;
        }
        for list in module.sections.lists() {
            for &id in list {
                liveness.visit(editor, id);
            }
        }
        liveness
    }

    /// The structs that are not live as a whole.
    fn candidates<'a>(&'a self, module: &'a Module) -> impl Iterator<Item = Id> {
        module
            .with_op(&module.sections.declarations, Op::TypeStruct)
            .map(|(ty, _)| ty)
            .filter(|&ty| !self.whole.contains(ty))
    }

    fn visit_type(&mut self, editor: &Editor<'_>, ty: Id, reach: Reach) {
        let inst = editor.get(ty);
        if inst.op == Op::TypeStruct || inst.uses().any(|part| self.with_struct.contains(part)) {
            self.with_struct.insert(ty);
        }
        if !is_in_reach(editor, ty, reach) {
            self.keep_whole(editor, ty);
        }
    }

    fn keep_whole(&mut self, module: &Module, ty: Id) {
        let mut pending = vec![ty];
        while let Some(ty) = pending.pop() {
            if module.op(ty).is_type() && self.whole.insert(ty) {
                pending.extend(module.get(ty).uses());
            }
        }
    }

    fn visit(&mut self, editor: &Editor<'_>, id: Id) {
        let inst = editor.get(id);
        if self.is_unrelated_to_structs(editor, inst) {
            return;
        }
        if let Some(member) = inst.member() {
            self.add_words(inst.target(), member, editor.word_count(id));
        } else if let Some(indexing) = Indexing::of(editor, id) {
            self.visit_indexing(editor, indexing);
        } else if self.may_read_members(editor, id) {
            self.keep_operands_whole(editor, inst);
        } else if lists_members(inst.op) && editor.op(inst.result_type()) == Op::TypeStruct {
            *self.composite_counts.entry(inst.result_type()).or_default() += 1;
        }
    }

    /// Arithmetic and loads have nothing to do with a struct unless their first operand or their
    /// result does.
    fn is_unrelated_to_structs(&self, module: &Module, inst: Inst<'_>) -> bool {
        (inst.op.takes_no_pointer() || inst.op == Op::Load)
            && !self.with_struct.contains(inst.result_type())
            && !self.with_struct.contains(module.type_of(inst.operand()))
    }

    /// Records an instruction that would go with this member.
    fn add_words(&mut self, ty: Id, member: u32, words: usize) {
        if !self.whole.contains(ty) {
            *self.member_words.entry((ty, member)).or_default() += words;
        }
    }

    fn visit_indexing(&mut self, module: &Module, indexing: Indexing) {
        let inst = module.get(indexing.id);
        if inst.op == Op::CompositeInsert && inst.indices().len() > 1 {
            self.nested_inserts.insert(inst.result_type());
        }

        indexing.for_each_step(module, |step| {
            if indexing.kind == IndexingKind::Insert {
                let words = module.word_count(indexing.id);
                self.add_words(step.struct_type, step.member, words);
            } else if !self.whole.contains(step.struct_type) {
                let key = (step.struct_type, step.member);
                let member = self.live_members.entry(key).or_default();
                let index_type = module.type_of(inst.id(step.operand));
                member.is_chained |= index_type.is_some();
            }
        });
    }

    /// False for the instructions that only make, move or describe whole structs.
    fn may_read_members(&self, editor: &Editor<'_>, id: Id) -> bool {
        let inst = editor.get(id);
        let traits = editor.decorations().traits(id);
        let is_observed = traits.any(Traits::EXPOSED | Traits::IMPORTED | Traits::VOLATILE);
        match inst.op {
            op if lists_members(op) => is_observed,
            Op::Variable | Op::Function | Op::FunctionParameter | Op::Undef | Op::ConstantNull => {
                is_observed
            }
            // A volatile access to a whole struct has to touch every member.
            Op::Load | Op::Store if inst.is_special_access() => true,
            Op::CopyMemory if inst.operands().len() != 2 => true,
            Op::Load
            | Op::Store
            | Op::CopyMemory
            | Op::CopyObject
            | Op::Phi
            | Op::Select
            | Op::FunctionCall
            | Op::ReturnValue => self.has_untyped_pointers,
            Op::EntryPoint
            | Op::Name
            | Op::Decorate
            | Op::DecorateString
            | Op::GroupDecorate
            | Op::GroupMemberDecorate => false,
            op => !op.is_type(),
        }
    }

    fn keep_operands_whole(&mut self, module: &Module, inst: Inst<'_>) {
        for used in inst.uses() {
            let ty = match module.op(used) {
                // A function that is named by anything but a call has a signature that others rely
                // on.
                Op::Function => module.get(used).function_type(),
                op if op.is_type() => used,
                _ => module.type_of(used),
            };
            if self.with_struct.contains(ty) {
                self.keep_whole(module, ty);
            }
        }
    }

    /// For each member of a struct, whether it stays.
    fn kept_members(&self, module: &Module, ty: Id) -> Vec<bool> {
        let member_count = module.get(ty).operands().len() as u32;
        let mut is_kept: Vec<bool> = (0..member_count)
            .map(|member| self.live_members.contains_key(&(ty, member)))
            .collect();

        // If too few members are live, the first dead ones stay as well.
        let live_count = is_kept.iter().filter(|&&is_kept| is_kept).count();
        let lacking = self.min_members(ty).saturating_sub(live_count);
        let dead = is_kept.iter_mut().filter(|is_kept| !**is_kept);
        for is_kept in dead.take(lacking) {
            *is_kept = true;
        }
        is_kept
    }

    fn min_members(&self, ty: Id) -> usize {
        if self.nested_inserts.contains(ty) {
            naga::MIN_MEMBERS_WITH_NESTED_INSERT
        } else {
            drivers::MIN_MEMBERS
        }
    }

    #[cfg(feature = "reduce")]
    pub fn dead_members(&self, module: &Module) -> Vec<(Id, u32)> {
        let mut dead = Vec::new();
        for ty in self.candidates(module) {
            for (member, is_kept) in (0..).zip(self.kept_members(module, ty)) {
                if !is_kept {
                    dead.push((ty, member));
                }
            }
        }
        dead
    }

    /// The structs that lose members, where that saves more than the new indices could cost.
    pub fn plan(&self, editor: &Editor<'_>) -> Plan {
        let mut plan = Plan::default();
        for ty in self.candidates(editor) {
            let is_kept = self.kept_members(editor, ty);
            let saved_words = self.saved_words(ty, &is_kept);
            let added_words = CONSTANT_WORDS * self.new_index_count(ty, &is_kept);
            if saved_words > 0 && saved_words >= added_words {
                plan.insert(ty, &is_kept);
            }
        }
        plan
    }

    fn saved_words(&self, ty: Id, is_kept: &[bool]) -> usize {
        // A member has an operand in the struct's declaration, and one in each composite.
        let operand_words = 1 + self.composite_counts.get(&ty).copied().unwrap_or(0);
        let mut saved = 0;
        for (member, &is_kept) in (0..).zip(is_kept) {
            if !is_kept {
                let other_words = self.member_words.get(&(ty, member)).copied().unwrap_or(0);
                saved += operand_words + other_words;
            }
        }
        saved
    }

    /// How many members move to an index for which the chains may have no constant yet.
    fn new_index_count(&self, ty: Id, is_kept: &[bool]) -> usize {
        let is_chained = |member: u32| {
            let live = self.live_members.get(&(ty, member));
            live.is_some_and(|live| live.is_chained)
        };
        let old_indices = (0..is_kept.len() as u32).filter(|&member| is_kept[member as usize]);
        old_indices
            .zip(0..)
            .filter(|&(old, new)| is_chained(old) && !is_chained(new))
            .count()
    }
}

fn lists_members(op: Op) -> bool {
    matches!(
        op,
        Op::CompositeConstruct | Op::ConstantComposite | Op::SpecConstantComposite
    )
}

/// Whether a type lets the structs that it is, holds or points at lose members.
fn is_in_reach(editor: &Editor<'_>, ty: Id, reach: Reach) -> bool {
    if reach == Reach::Any {
        return true;
    }
    let traits = editor.decorations().traits(ty);
    if traits.any(Traits::BUILT_IN | Traits::VOLATILE) {
        return false;
    }
    match editor.op(ty) {
        Op::TypeStruct | Op::TypeArray | Op::TypeFunction => true,
        Op::TypePointer => is_memory_in_reach(editor, editor.get(ty), reach),
        _ => false,
    }
}

fn is_memory_in_reach(editor: &Editor<'_>, pointer: Inst<'_>, reach: Reach) -> bool {
    let pointee_has = |traits| editor.types().traits(pointer.pointee()).any(traits);
    match pointer.storage_class() {
        StorageClass::Function | StorageClass::Private => true,
        // Blocks in workgroup memory alias each other.
        StorageClass::Workgroup => !pointee_has(Traits::OTHER),
        StorageClass::Uniform | StorageClass::PushConstant => {
            reach >= Reach::Blocks && !pointee_has(Traits::BUFFER_BLOCK)
        }
        _ => false,
    }
}
