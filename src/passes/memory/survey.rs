//! Finds a function's candidate variables, and every access to them.

use std::num::NonZeroU32;

use super::subobjects::Subobject;
use super::variables::{Access, AccessKind, Survey, Variable, VariableId};
use crate::analyses::{PrivateOwners, Traits};
use crate::editor::Editor;
use crate::spirv::sizes::RELAXED_WORDS;
use crate::spirv::{Id, IdMap, Inst, Module, Op, StorageClass};

/// A candidate variable, or an access chain into one.
#[derive(Clone, Copy)]
struct Pointer {
    id: Id,
    variable: VariableId,
    target: Subobject,
    /// An escape uses the pointer, so it survives the promotion.
    is_needed: bool,
}

/// What is known of each pointer. It is left empty after each function.
#[derive(Default)]
pub struct Pointers {
    /// An access chain comes after its base.
    list: Vec<Pointer>,
    /// Each pointer's index in `list`, counted from 1.
    numbers: IdMap<Option<NonZeroU32>>,
}

impl Pointers {
    #[inline]
    fn get(&mut self, id: Id) -> Option<&mut Pointer> {
        let number = self.numbers[id]?;
        Some(&mut self.list[number.get() as usize - 1])
    }

    fn push(&mut self, pointer: Pointer) {
        self.list.push(pointer);
        self.numbers[pointer.id] = NonZeroU32::new(self.list.len() as u32);
    }

    fn pop(&mut self) -> Option<Pointer> {
        let pointer = self.list.pop()?;
        self.numbers[pointer.id] = None;
        Some(pointer)
    }
}

/// Returns `None` if no variable can be promoted.
pub fn survey(editor: &Editor<'_>, body: &[Id], pointers: &mut Pointers) -> Option<Survey> {
    let function = body[0];
    let owners = &*editor.private_owners();
    let opening = &body[..editor.opening_length(body)];
    let has_locals = opening.iter().any(|&id| editor.op(id) == Op::Variable);
    if !has_locals && !owners.owns_any(function) {
        return None;
    }

    pointers.numbers.make_room(editor.id_count());
    let mut surveyor = Surveyor {
        editor,
        function,
        owners,
        pointers,
        survey: Survey::default(),
    };
    surveyor.visit_body(body);
    surveyor.find_removable();

    let mut survey = surveyor.survey;
    survey
        .accesses
        .retain(|access| survey.variables[access.variable].is_promotable);
    if survey.accesses.iter().all(|access| access.kind.is_escape()) {
        return None;
    }
    Some(survey)
}

struct Surveyor<'a, 'm> {
    editor: &'a Editor<'m>,
    function: Id,
    owners: &'a PrivateOwners,
    pointers: &'a mut Pointers,
    survey: Survey,
}

impl Surveyor<'_, '_> {
    fn visit_body(&mut self, body: &[Id]) {
        // These may name a pointer that is defined further on.
        let mut late = Vec::new();
        for (position, &id) in body.iter().enumerate() {
            let op = self.editor.op(id);
            if op.takes_no_pointer() || !names_a_pointer(self.editor, id) {
                continue;
            }
            match op {
                Op::Phi | Op::Variable | Op::ExtInstWithForwardRefsKHR => late.push(position),
                _ => self.visit(id, position),
            }
        }
        for position in late {
            self.visit(body[position], position);
        }
    }

    fn visit(&mut self, id: Id, position: usize) {
        let editor = self.editor;
        let inst = editor.get(id);
        for (nth, operand) in inst.ids_from(0).enumerate() {
            let Some(pointer) = self.pointer(operand) else {
                continue;
            };
            if nth == 0 && inst.op.is_access_chain() && !has_trait(editor, id, Traits::VOLATILE) {
                self.add_chain(id, pointer);
                continue;
            }

            let variable = pointer.variable;
            let Some(kind) = classify(editor, inst, nth, pointer.target) else {
                self.survey.variables[variable].is_promotable = false;
                continue;
            };
            if kind.is_escape() {
                self.mark_needed(operand);
            }
            self.add_access(Access {
                id,
                position,
                variable,
                kind,
                target: pointer.target,
            });
        }
    }

    /// Looks up a pointer into a candidate. A candidate itself is added on its first use.
    fn pointer(&mut self, id: Id) -> Option<Pointer> {
        let op = self.editor.op(id);
        if op != Op::Variable && !op.is_access_chain() {
            return None;
        }
        if op == Op::Variable && self.pointers.get(id).is_none() && self.is_candidate(id) {
            self.add_variable(id);
        }
        self.pointers.get(id).copied()
    }

    fn is_candidate(&self, variable: Id) -> bool {
        self.editor.get(variable).storage_class() == StorageClass::Function
            || self.owners.owner(variable) == self.function
    }

    fn add_variable(&mut self, id: Id) {
        let editor = self.editor;
        let ty = editor.pointee_of(id);
        let is_promotable = editor.types().is_computable(ty)
            && editor.decorations().allow_replacing(id)
            && !editor.types().traits(ty).any(Traits::VOLATILE);
        let index = self.survey.variables.len();
        self.survey.variables.push(Variable {
            id,
            whole: index,
            ty,
            initializer: editor.get(id).initializer(),
            is_relaxed: editor.decorations().is_relaxed(id),
            is_promotable,
            escapes: false,
            words_saved: 0,
            last_user: Id::NONE,
        });
        self.add_pointer(id, index, Subobject::whole(ty));
    }

    fn add_chain(&mut self, chain: Id, base: Pointer) {
        let variable_type = self.survey.variables[base.variable].ty;
        let paths = &mut self.survey.paths;
        let target = base.target.follow(self.editor, chain, variable_type, paths);
        self.add_pointer(chain, base.variable, target);
    }

    fn add_pointer(&mut self, id: Id, variable: VariableId, target: Subobject) {
        self.pointers.push(Pointer {
            id,
            variable,
            target,
            is_needed: false,
        });
    }

    fn add_access(&mut self, access: Access) {
        let variable = &mut self.survey.variables[access.variable];
        if access.kind.is_escape() {
            variable.escapes = true;
        } else {
            variable.words_saved += decorated_words(self.editor, access.id);
        }
        if variable.last_user != access.id {
            variable.last_user = access.id;
            self.survey.accesses.push(access);
        }
    }

    fn mark_needed(&mut self, id: Id) {
        if let Some(pointer) = self.pointers.get(id) {
            pointer.is_needed = true;
        }
    }

    /// Finds the pointers that no escape needs, and empties the table.
    fn find_removable(&mut self) {
        while let Some(pointer) = self.pointers.pop() {
            let id = pointer.id;
            if pointer.is_needed {
                if self.editor.op(id).is_access_chain() {
                    self.mark_needed(self.editor.get(id).pointer());
                }
                continue;
            }

            let variable = pointer.variable;
            self.survey.variables[variable].words_saved += decorated_words(self.editor, id);
            // A Private variable may be on an entry point's list, so it is left for later.
            if self.owners.owner(id) != self.function {
                self.survey.removable.push((variable, id));
            }
        }
    }
}

/// What an instruction does with `target`, which its `nth` id points at. Returns `None` for a use
/// that rules out promotion.
fn classify(
    editor: &Editor<'_>,
    inst: Inst<'_>,
    nth: usize,
    target: Subobject,
) -> Option<AccessKind> {
    match inst.op {
        Op::Load | Op::Store if nth > 0 || inst.is_special_access() => None,
        Op::Load if target.is_opaque => Some(AccessKind::ReadingEscape),
        Op::Load => Some(AccessKind::Load),
        Op::Store if has_trait(editor, inst.stored_value(), Traits::ROUNDED) => None,
        Op::Store if target.is_opaque || target.avoids_inserts => Some(AccessKind::WritingEscape),
        Op::Store => Some(AccessKind::Store),
        Op::FunctionCall | Op::CopyMemory | Op::ExtInst | Op::CooperativeMatrixLoadKHR
            if only_borrows_pointers(editor, inst) =>
        {
            Some(AccessKind::WritingEscape)
        }
        _ => None,
    }
}

/// With logical addressing, a pointer to the invocation's own memory can outlive a semantic
/// instruction only as its result.
fn only_borrows_pointers(editor: &Editor<'_>, inst: Inst<'_>) -> bool {
    let returns_pointer = editor.op(inst.result_type()) == Op::TypePointer;
    let is_non_semantic = editor.set_of(inst).is_some_and(|set| set.non_semantic);
    !editor.is_kernel() && !returns_pointer && !is_non_semantic
}

fn has_trait(editor: &Editor<'_>, id: Id, traits: Traits) -> bool {
    editor.decorations().traits(id).any(traits)
}

/// The words of an instruction, and of its `RelaxedPrecision` decoration.
fn decorated_words(editor: &Editor<'_>, id: Id) -> usize {
    let mut words = editor.word_count(id);
    if editor.decorations().is_relaxed(id) {
        words += RELAXED_WORDS;
    }
    words
}

#[inline(always)]
fn names_a_pointer(module: &Module, id: Id) -> bool {
    let mut found = false;
    module.get(id).for_each_operand_id(|used| {
        found |= module.op(used) == Op::Variable || module.op(used).is_access_chain();
    });
    found
}
