//! The checked module: one buffer of words, a table of where each instruction lies, and their
//! order.

use super::grammar::{ExtendedSet, ResultKind};
use super::op_set::OpSet;
use super::slot::Slot;
use super::{Capability, HEADER_WORDS, Id, Inst, Op, Sections};
use crate::error::Warning;

/// An instruction whose ids could not all be located.
#[derive(Clone)]
pub struct Opaque {
    pub id: Id,
    pub warning: Warning,
    /// The instructions whose result number equals one of its words.
    pub may_use: Vec<Id>,
}

/// A module whose structure has been checked.
///
/// Operand words that refer to ids hold `Id`s. A result word keeps its number from the input, or 0
/// if the instruction is new. Only phis, labels, functions, annotations, forward pointers and debug
/// info refer forward, so following any other operand comes to an end.
#[derive(Clone, Default)]
pub struct Module {
    pub(super) header: [u32; HEADER_WORDS],
    /// Ends in `Slot::WINDOW` words of padding, so that every instruction has a whole window.
    pub(super) words: Vec<u32>,
    /// The words of the header and of the instructions that have not been removed.
    pub(super) size: usize,
    /// Whether each of `words` refers to an id. It is only filled in for the instructions that are
    /// too long for their `Slot::ids`.
    pub(super) late_ids: Vec<bool>,
    /// Indexed by `Id`.
    pub(super) slots: Vec<Slot>,
    /// Indexed by `Id`: what stands in for the instruction, or itself.
    pub(super) replacements: Vec<Id>,
    /// The opcodes that the module has or had.
    pub(super) opcodes_seen: OpSet,
    /// Whether the input uses a local outside its function, in an ordinary instruction that never
    /// runs.
    pub(super) has_unreachable_foreign_uses: bool,
    /// Sorted by id.
    pub(super) imports: Vec<(Id, ExtendedSet)>,
    /// If there are any, nothing but debug info may be touched and the numbering must stay.
    pub opaque: Vec<Opaque>,
    pub sections: Sections,
}

impl Module {
    /// The size that a table needs to hold every id.
    pub fn id_count(&self) -> usize {
        self.slots.len()
    }

    /// The initial size for a table that is mostly about globals.
    pub fn global_id_count(&self) -> usize {
        match self.sections.functions.first() {
            Some(function) => function.id().index(),
            None => self.id_count(),
        }
    }

    /// The id that the next new instruction gets.
    pub fn next_id(&self) -> Id {
        Id(self.slots.len() as u32)
    }

    /// The offset in `words` at which the padding starts.
    pub(super) fn end(&self) -> usize {
        self.words.len() - Slot::WINDOW
    }

    /// How many words the module has, once its edits are committed.
    pub fn size(&self) -> usize {
        self.size
    }

    pub fn header(&self) -> [u32; HEADER_WORDS] {
        self.header
    }

    /// Every id so far. Those from the input come first, in its order.
    pub fn ids(&self) -> impl DoubleEndedIterator<Item = Id> + use<> {
        (1..self.slots.len() as u32).map(Id)
    }

    #[inline]
    pub fn get(&self, id: Id) -> Inst<'_> {
        self.view(self.slots[id.index()])
    }

    #[inline]
    pub(super) fn view(&self, slot: Slot) -> Inst<'_> {
        Inst {
            op: slot.op,
            slot,
            window: slot.window(&self.words),
            module: self,
        }
    }

    #[inline]
    pub fn op(&self, id: Id) -> Op {
        self.slots[id.index()].op
    }

    #[inline]
    pub fn is_removed(&self, id: Id) -> bool {
        self.slots[id.index()].is_removed()
    }

    #[inline]
    pub fn has_result(&self, id: Id) -> bool {
        self.slots[id.index()].result_kind != ResultKind::Nothing
    }

    #[cfg(feature = "writer")]
    pub fn has_type(&self, id: Id) -> bool {
        self.slots[id.index()].result_kind == ResultKind::TypedResult
    }

    #[inline]
    pub fn type_of(&self, value: Id) -> Id {
        self.get(value).result_type()
    }

    /// Returns false only if no instruction has this opcode, which spares a search.
    pub fn may_contain(&self, op: Op) -> bool {
        self.opcodes_seen.contains(op)
    }

    pub fn may_contain_any(&self, ops: &[Op]) -> bool {
        ops.iter().any(|&op| self.may_contain(op))
    }

    /// Whether some declaration has this opcode. Unlike `may_contain`, this forgets what has been
    /// removed, so a pass may decline on it and still settle in one run.
    pub fn declares(&self, op: Op) -> bool {
        let declarations = &self.sections.declarations;
        self.may_contain(op) && declarations.iter().any(|&id| self.op(id) == op)
    }

    pub fn has_vendor_opcodes(&self) -> bool {
        self.opcodes_seen.has_vendor_opcodes()
    }

    /// Records which words of an instruction refer to ids, as the walker found.
    pub(super) fn record_ids(&mut self, slot: &mut Slot, is_id: &[bool]) {
        slot.ids = Slot::mask(is_id);
        if is_id.len() > Slot::WINDOW {
            self.late_ids.resize(slot.start as usize, false);
            self.late_ids.extend_from_slice(is_id);
        }
    }

    #[inline]
    pub fn word_count(&self, id: Id) -> usize {
        self.slots[id.index()].len.into()
    }

    /// The type that a typed pointer points at.
    pub fn pointee_of(&self, pointer: Id) -> Id {
        self.get(self.type_of(pointer)).pointee()
    }

    /// The instructions of `list` that have this opcode.
    pub fn with_op<'a>(&'a self, list: &'a [Id], op: Op) -> impl Iterator<Item = (Id, Inst<'a>)> {
        list.iter()
            .filter(move |&&id| self.op(id) == op)
            .map(|&id| (id, self.get(id)))
    }

    pub fn entry_points(&self) -> impl Iterator<Item = (Id, Inst<'_>)> {
        self.with_op(&self.sections.preamble, Op::EntryPoint)
    }

    pub fn has_capability(&self, capability: Capability) -> bool {
        self.with_op(&self.sections.preamble, Op::Capability)
            .any(|(_, inst)| inst.capability() == capability)
    }

    pub fn imports(&self) -> impl Iterator<Item = (Id, ExtendedSet)> {
        self.imports
            .iter()
            .copied()
            .filter(|&(id, _)| !self.is_removed(id))
    }

    pub fn imported_set(&self, import: Id) -> Option<ExtendedSet> {
        let index = self
            .imports
            .binary_search_by_key(&import, |&(id, _)| id)
            .ok()?;
        let (_, set) = self.imports[index];
        Some(set)
    }

    /// The set that an extended instruction belongs to.
    pub fn set_of(&self, inst: Inst<'_>) -> Option<ExtendedSet> {
        if inst.op.is_extended() {
            self.imported_set(inst.import())
        } else {
            None
        }
    }

    /// Whether some declaration is spread over several instructions, which must then stay together.
    pub fn has_continued_declarations(&self) -> bool {
        let declarations = &self.sections.declarations;
        self.may_contain_any(&Op::CONTINUATIONS)
            && declarations.iter().any(|&id| self.op(id).is_continuation())
    }
}
