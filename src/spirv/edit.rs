//! Changing a module. Words never move: new ones are appended, and removals and replacements are
//! recorded and then applied in one sweep by `commit.rs`. Passes reach these only through the
//! editor.

use super::encoding::first_word;
use super::grammar::{ExtendedSet, ResultKind};
use super::operands::{Context, locate_ids};
use super::shortcut::Shortcut;
use super::slot::Slot;
use super::{Id, Module, Op};

impl Context for Module {
    fn extended_set(&self, import: u32) -> Option<ExtendedSet> {
        self.imported_set(Id(import))
    }

    fn literal_width(&self, value: u32) -> Option<usize> {
        self.literal_width_of(self.type_of(Id(value)))
    }
}

impl Module {
    #[inline]
    pub fn remove(&mut self, id: Id) {
        self.size -= self.word_count(id);
        self.slots[id.index()] = Slot::REMOVED;
    }

    pub fn remove_function(&mut self, index: usize) {
        for id in &self.sections.functions[index].body {
            self.size -= usize::from(self.slots[id.index()].len);
            self.slots[id.index()] = Slot::REMOVED;
        }
    }

    /// Removes `old`, and records that its users are to refer to `new`, which has to be another
    /// instruction that has not been replaced.
    #[inline]
    pub fn replace(&mut self, old: Id, new: Id) {
        self.remove(old);
        self.replacements[old.index()] = new;
    }

    /// What stands in for `id` after the replacements so far, which may be `id` itself.
    #[inline]
    pub fn replacement(&self, mut id: Id) -> Id {
        while self.replacements[id.index()] != id {
            id = self.replacements[id.index()];
        }
        id
    }

    /// Points an id operand at something else.
    pub fn set_id(&mut self, id: Id, operand: usize, to: Id) {
        if self.get(id).id(operand).is_none() {
            return;
        }
        let slot = self.slots[id.index()];
        let word = slot.result_kind.first_operand_word() + operand;
        self.words[slot.offset_of(word)] = to.0;
    }

    /// Makes an instruction that is in no list yet. `result_type` is ignored if the opcode has
    /// none.
    pub fn create(&mut self, op: Op, result_type: Id, operands: &[u32]) -> Id {
        let id = self.add_slot(Slot::REMOVED);
        self.rewrite(id, op, result_type, operands);
        id
    }

    /// Makes a copy of an instruction, in no list yet. Its decorations are not copied.
    pub fn duplicate(&mut self, original: Id) -> Id {
        let mut slot = self.slots[original.index()];
        let source = slot.range();
        let start = self.append(|words| words.extend_from_within(source.clone()));
        slot.start = start as u32;

        // A new instruction has no number from the input.
        if let Some(offset) = slot.result_offset() {
            self.words[offset] = 0;
        }
        if slot.is_long() {
            self.late_ids.resize(start, false);
            self.late_ids.extend_from_within(source);
        }
        self.add_slot(slot)
    }

    #[inline]
    fn add_slot(&mut self, slot: Slot) -> Id {
        let id = self.next_id();
        self.size += usize::from(slot.len);
        self.slots.push(slot);
        self.replacements.push(id);
        id
    }

    /// Passes each id that an instruction refers to through `map`.
    pub fn map_uses(&mut self, id: Id, map: impl Fn(Id) -> Id) {
        let slot = self.slots[id.index()];
        for word in slot.early_ids().chain(slot.late_ids(&self.late_ids)) {
            let operand = &mut self.words[slot.offset_of(word)];
            *operand = map(Id(*operand)).0;
        }
    }

    /// Gives an instruction new contents. It keeps its place, its users and its decorations.
    pub fn rewrite(&mut self, id: Id, op: Op, result_type: Id, operands: &[u32]) {
        let number = self.input_number(id).unwrap_or(0);
        let result_kind = op.result_kind();
        let len = result_kind.first_operand_word() + operands.len();
        debug_assert!(len <= usize::from(u16::MAX));

        let start = self.append(|words| {
            words.push(first_word(op, len));
            match result_kind {
                ResultKind::Nothing => {}
                ResultKind::UntypedResult => words.push(number),
                ResultKind::TypedResult => words.extend([result_type.0, number]),
            }
            words.extend_from_slice(operands);
        });

        let mut slot = Slot {
            start: start as u32,
            len: len as u16,
            op,
            result_kind,
            ids: 0,
        };
        if let Some(shortcut) = Shortcut::find(slot.window(&self.words)) {
            slot = shortcut.slot(start, self.words[start]);
        } else {
            let mut is_id = vec![false; len];
            // Only an ill-typed module can make this fail, and the ids found up to that point are
            // still ids.
            let _ = locate_ids(&self.words[slot.range()], &mut is_id, self);
            self.record_ids(&mut slot, &is_id);
        }
        self.size = self.size + len - self.word_count(id);
        self.slots[id.index()] = slot;
        self.opcodes_seen.insert(op);
    }

    /// Lets `add` push words before the padding, and returns the offset of the first.
    fn append(&mut self, add: impl FnOnce(&mut Vec<u32>)) -> usize {
        let start = self.end();
        self.words.truncate(start);
        add(&mut self.words);
        self.words.extend([0; Slot::WINDOW]);
        start
    }

    /// Runs `pass` on each function's body, which is out of the module meanwhile.
    pub fn edit_bodies(&mut self, mut pass: impl FnMut(&mut Self, &mut Vec<Id>)) {
        for index in 0..self.sections.functions.len() {
            let mut body = std::mem::take(&mut self.sections.functions[index].body);
            pass(self, &mut body);
            self.sections.functions[index].body = body;
        }
    }
}
