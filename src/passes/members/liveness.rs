//! Finds the live members of each struct.

use super::rewrite::{Plan, for_each_step, indexing};
use crate::analyses::Traits;
use crate::editor::Editor;
use crate::hash::Map;
use crate::spirv::{Id, IdSet, Module, Op, StorageClass};

const CONSTANT_WORDS: usize = 4;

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
pub struct Liveness {
    /// Types that are live with all that they hold or point at.
    whole: IdSet,
    /// The live members of the other structs, and the type of a constant by which a chain picks each.
    members: Map<(Id, u32), Id>,
    /// The words that each member takes outside the struct's own declaration.
    words: Map<(Id, u32), usize>,
    /// How many constructs and constants there are of each type.
    composites: Map<Id, usize>,
    /// The types of the inserts that reach into a member.
    nested_inserts: IdSet,
    /// A struct may then be moved to memory that is read as another type.
    has_untyped_pointers: bool,
}

impl Liveness {
    pub fn find(editor: &Editor<'_>, reach: Reach) -> Self {
        let module = editor.module();
        let mut liveness = Self {
            has_untyped_pointers: module.declares(Op::TypeUntypedPointerKHR),
            ..Self::default()
        };
        let mut holds_struct = IdSet::new(module.id_count());
        for &id in module
            .sections
            .declarations
            .iter()
            .filter(|&&id| module.op(id).is_type())
        {
            let inst = module.get(id);
            if inst.op == Op::TypeStruct || inst.uses().any(|part| holds_struct.contains(part)) {
                holds_struct.insert(id);
            }
            let traits = || editor.types().traits(inst.pointee());
            let is_hidden = match inst.storage_class() {
                _ if inst.op != Op::TypePointer => {
                    matches!(inst.op, Op::TypeStruct | Op::TypeArray | Op::TypeFunction)
                }
                StorageClass::Function | StorageClass::Private => true,
                // Blocks in workgroup memory alias each other.
                StorageClass::Workgroup => !traits().any(Traits::OTHER),
                StorageClass::Uniform | StorageClass::PushConstant => {
                    reach >= Reach::Blocks && !traits().any(Traits::BUFFER_BLOCK)
                }
                _ => false,
            };
            if (!is_hidden
                || editor
                    .decorations()
                    .traits(id)
                    .any(Traits::BUILT_IN | Traits::VOLATILE))
                && reach != Reach::Any
            {
                liveness.keep_whole(module, id);
            }
        }
        // Usually every struct is part of the interface, and then the code cannot matter.
        if module
            .with_op(&module.sections.declarations, Op::TypeStruct)
            .any(|(ty, _)| !liveness.whole.contains(ty))
        {
            module
                .sections
                .all()
                .for_each(|id| liveness.visit(editor, id, &holds_struct));
        }
        liveness
    }

    fn keep_whole(&mut self, module: &Module, ty: Id) {
        let mut pending = vec![ty];
        while let Some(ty) = pending.pop() {
            if module.op(ty).is_type() && self.whole.insert(ty) {
                pending.extend(module.get(ty).uses());
            }
        }
    }

    fn visit(&mut self, editor: &Editor<'_>, id: Id, holds_struct: &IdSet) {
        let (module, inst) = (editor.module(), editor.get(id));
        // Arithmetic and loads have nothing to do with a struct unless their first operand or their result does.
        if (inst.op.takes_no_pointer() || inst.op == Op::Load)
            && !holds_struct.contains(inst.result_type())
            && !holds_struct.contains(module.type_of(inst.operand()))
        {
            return;
        } else if let Some(member) = inst.member() {
            if !self.whole.contains(inst.target()) {
                *self.words.entry((inst.target(), member)).or_default() += module.word_count(id);
            }
            return;
        } else if let Some(indexing) = indexing(module, id) {
            if inst.op == Op::CompositeInsert && inst.indices().len() > 1 {
                self.nested_inserts.insert(inst.result_type());
            }
            return for_each_step(module, id, indexing, |ty, member, operand| {
                if self.whole.contains(ty) {
                    return;
                }
                if indexing.is_insert {
                    *self.words.entry((ty, member)).or_default() += module.word_count(id);
                } else {
                    let index_type = self.members.entry((ty, member)).or_default();
                    *index_type = (*index_type).max(module.type_of(inst.id(operand)));
                }
            });
        }
        let is_observed = editor
            .decorations()
            .traits(id)
            .any(Traits::EXPOSED | Traits::IMPORTED | Traits::VOLATILE);
        // A volatile access to a whole struct has to touch every member.
        let is_plain_move = match inst.op {
            Op::Load | Op::Store => !inst.is_special_access(),
            Op::CopyMemory => inst.operands().len() == 2,
            _ => true,
        };
        match inst.op {
            Op::CompositeConstruct | Op::ConstantComposite | Op::SpecConstantComposite
                if !is_observed =>
            {
                if module.op(inst.result_type()) == Op::TypeStruct {
                    *self.composites.entry(inst.result_type()).or_default() += 1;
                }
            }
            Op::Variable | Op::Function | Op::FunctionParameter | Op::Undef | Op::ConstantNull
                if !is_observed => {}
            Op::Load
            | Op::Store
            | Op::CopyMemory
            | Op::CopyObject
            | Op::Phi
            | Op::Select
            | Op::FunctionCall
            | Op::ReturnValue
                if is_plain_move && !self.has_untyped_pointers => {}
            Op::EntryPoint
            | Op::Name
            | Op::Decorate
            | Op::DecorateString
            | Op::GroupDecorate
            | Op::GroupMemberDecorate => {}
            op if op.is_type() => {}
            _ => {
                for used in inst.uses() {
                    // A function that is named by anything but a call has a signature that others rely on.
                    let ty = match module.op(used) {
                        Op::Function => module.get(used).function_type(),
                        op => {
                            if op.is_type() {
                                used
                            } else {
                                module.type_of(used)
                            }
                        }
                    };
                    if holds_struct.contains(ty) {
                        self.keep_whole(module, ty);
                    }
                }
            }
        }
    }

    /// Which members of each struct stay.
    fn verdicts<'a>(&'a self, module: &'a Module) -> impl Iterator<Item = (Id, Vec<bool>)> {
        let structs = module
            .with_op(&module.sections.declarations, Op::TypeStruct)
            .filter(|&(ty, _)| !self.whole.contains(ty));
        structs.map(|(ty, inst)| {
            let mut is_kept: Vec<bool> = (0..inst.operands().len() as u32)
                .map(|member| self.members.contains_key(&(ty, member)))
                .collect();
            // Drivers and blocks do not take well to empty structs, nor naga to inserts through a sole member.
            let fewest = 1 + usize::from(self.nested_inserts.contains(ty));
            let lacking = fewest.saturating_sub(is_kept.iter().filter(|&&is_kept| is_kept).count());
            is_kept
                .iter_mut()
                .filter(|is_kept| !**is_kept)
                .take(lacking)
                .for_each(|is_kept| *is_kept = true);
            (ty, is_kept)
        })
    }

    #[cfg(feature = "reduce")]
    pub fn dead_members(&self, module: &Module) -> Vec<(Id, u32)> {
        let dead = |(ty, is_kept): (Id, Vec<bool>)| {
            (0..)
                .zip(is_kept)
                .filter(|(_, is_kept)| !is_kept)
                .map(move |(member, _)| (ty, member))
        };
        self.verdicts(module).flat_map(dead).collect()
    }

    /// The structs that lose members, where that saves more than the new indices could cost.
    pub fn plan(&self, editor: &Editor<'_>) -> Plan {
        let (module, mut plan) = (editor.module(), Plan::default());
        for (ty, is_kept) in self.verdicts(module) {
            let members = 0..is_kept.len() as u32;
            let each = 1 + self.composites.get(&ty).copied().unwrap_or(0);
            let dead = members.clone().filter(|&member| !is_kept[member as usize]);
            let saved: usize = dead
                .map(|member| each + self.words.get(&(ty, member)).copied().unwrap_or(0))
                .sum();
            let is_chained = |member: u32| {
                self.members
                    .get(&(ty, member))
                    .is_some_and(|index_type| index_type.is_some())
            };
            let moves = members.filter(|&member| is_kept[member as usize]).zip(0..);
            let new_indices = moves
                .filter(|&(old, new)| is_chained(old) && !is_chained(new))
                .count();
            if saved > 0 && saved >= CONSTANT_WORDS * new_indices {
                plan.insert(ty, &is_kept);
            }
        }
        plan
    }
}
