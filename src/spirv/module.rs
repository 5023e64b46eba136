//! The checked module: one buffer of words, a table of where each instruction lies, and their order.

use super::grammar::{ExtendedSet, ResultKind};
use super::slot::Slot;
use super::{Capability, HEADER_WORDS, Id, IdMap, Inst, Op, Sections};
use crate::error::Warning;

/// The opcodes that a module has or had. Each opcode of the grammar has an entry of its own.
#[derive(Clone)]
pub(super) struct OpFilter([bool; Self::SIZE]);

impl OpFilter {
    const SIZE: usize = 8192;

    #[inline]
    fn entry(op: Op) -> usize {
        usize::from(op.0) % Self::SIZE
    }

    #[inline]
    pub fn insert(&mut self, op: Op) {
        self.0[Self::entry(op)] = true;
    }
}

impl Default for OpFilter {
    fn default() -> Self {
        Self([false; Self::SIZE])
    }
}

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
/// Operand words that refer to ids hold `Id`s. A result word keeps its number from the input, or 0 if the
/// instruction is new. Only phis, labels, functions, annotations, forward pointers and debug info refer forward, so
/// following any other operand comes to an end.
#[derive(Clone, Default)]
pub struct Module {
    pub(super) header: [u32; HEADER_WORDS],
    /// Ends in `Slot::WINDOW` words of padding.
    pub(super) words: Vec<u32>,
    /// Parallel to `words`, as far as the last instruction that is too long for its `Slot::ids`.
    pub(super) late_ids: Vec<bool>,
    /// Indexed by `Id`.
    pub(super) slots: Vec<Slot>,
    /// Indexed by `Id`: what stands in for the instruction, or itself.
    pub(super) replacements: Vec<Id>,
    pub(super) opcodes_seen: OpFilter,
    /// Whether the input uses a local outside its function, in an ordinary instruction that never runs.
    pub(super) has_idle_foreign_uses: bool,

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

    /// The size to start a table with that is mostly about globals.
    pub fn global_id_count(&self) -> usize {
        self.sections
            .functions
            .first()
            .map_or(self.id_count(), |function| function.id().index())
    }

    /// The id that the next new instruction gets.
    pub fn next_id(&self) -> Id {
        Id(self.slots.len() as u32)
    }

    /// Where the padding starts.
    pub(super) fn end(&self) -> usize {
        self.words.len() - Slot::WINDOW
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
        self.slots[id.index()].len == 0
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
        self.opcodes_seen.0[OpFilter::entry(op)]
    }

    /// Unlike `may_contain`, this forgets what has been removed, so a pass may decline on it and still settle in one run.
    pub fn declares(&self, op: Op) -> bool {
        self.may_contain(op)
            && self
                .sections
                .declarations
                .iter()
                .any(|&id| self.op(id) == op)
    }

    pub fn has_vendor_opcodes(&self) -> bool {
        // A fold has no early exit, so it compiles to vector instructions.
        self.opcodes_seen.0[Op::FIRST_VENDOR.into()..]
            .iter()
            .fold(false, |any, &seen| any | seen)
    }

    pub fn may_contain_any(&self, ops: &[Op]) -> bool {
        ops.iter().any(|&op| self.may_contain(op))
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

    /// How many instructions of a body come before its code proper. The locals are among them.
    pub fn opening_length(&self, body: &[Id]) -> usize {
        let opens = |op: Op| {
            op.is_variable()
                || matches!(op, Op::Function | Op::FunctionParameter | Op::Label)
                || op.is_line()
                || op.is_extended()
        };
        body.iter().take_while(|&&id| opens(self.op(id))).count()
    }

    pub fn parameters<'a>(&self, body: &'a [Id]) -> &'a [Id] {
        &body[1..][..body[1..]
            .iter()
            .take_while(|&&id| self.op(id) == Op::FunctionParameter)
            .count()]
    }

    /// The position in a body that follows the entry block's label and the locals.
    pub fn first_code_position(&self, body: &[Id]) -> usize {
        let opening = &body[..self.opening_length(body)];
        let last_local = opening.iter().rposition(|&id| self.op(id).is_variable());
        last_local
            .or(opening.iter().position(|&id| self.op(id) == Op::Label))
            .map_or(0, |before| before + 1)
    }

    /// Whether some instructions are free of the rules of scope: those of a non-semantic or debug-info set, and
    /// unreachable ones that name another function's locals.
    pub fn may_name_anything(&self) -> bool {
        self.has_idle_foreign_uses
            || self
                .imports()
                .any(|(_, set)| set.non_semantic || set.debug_info)
    }

    /// Whether a non-semantic or unreachable instruction names a value of a function that it is not in. No pass would
    /// look there.
    pub fn has_cross_function_references(&self) -> bool {
        if !self.may_name_anything() {
            return false;
        }
        let mut owners: IdMap<Id> = IdMap::new(self.id_count());
        for function in &self.sections.functions {
            function
                .body
                .iter()
                .for_each(|&id| owners[id] = function.id());
        }
        let is_foreign = |user: Id, used: Id| {
            owners[used].is_some() && owners[used] != used && owners[used] != owners[user]
        };
        let may_be_foreign = |id: Id| {
            let is_annotation = !owners[id].is_some() && self.op(id).precedes_declarations();
            self.op(id).is_extended() || (self.has_idle_foreign_uses && !is_annotation)
        };
        self.sections
            .all()
            .any(|id| may_be_foreign(id) && self.get(id).uses().any(|used| is_foreign(id, used)))
    }

    pub fn imported_set(&self, import: Id) -> Option<ExtendedSet> {
        self.imports
            .binary_search_by_key(&import, |entry| entry.0)
            .ok()
            .map(|at| self.imports[at].1)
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
        self.may_contain_any(&Op::CONTINUATIONS)
            && self
                .sections
                .declarations
                .iter()
                .any(|&id| self.op(id).is_continuation())
    }
}

#[cfg(test)]
mod tests {
    use super::OpFilter;
    use crate::spirv::generated::layouts::OPCODES;

    /// A module that seems to have a vendor's instruction can lose whole passes.
    #[test]
    fn no_two_opcodes_share_an_entry() {
        let entries: std::collections::HashSet<usize> =
            OPCODES.iter().map(|row| OpFilter::entry(row.op)).collect();
        assert_eq!(entries.len(), OPCODES.len());
    }
}
