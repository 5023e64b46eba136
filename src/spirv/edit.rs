//! Changing a module. Words never move: new ones are appended, and removals and replacements are recorded and then
//! applied in one sweep by `commit`.

use super::grammar::{ExtendedSet, Yields};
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
    /// The instruction's names and decorations go with it, in `commit`.
    #[inline]
    pub fn remove(&mut self, id: Id) {
        self.slots[id.index()] = Slot::REMOVED;
        self.revision += 1;
    }

    /// Removes `old`, and has its users refer to `new` from the next `refresh` or `commit` on.
    #[inline]
    pub fn replace(&mut self, old: Id, new: Id) {
        let new = self.resolve(new);
        if new != old && old.is_some() {
            self.remove(old);
            self.replacements[old.index()] = new;
        }
    }

    /// What stands in for `id` after the replacements so far.
    #[inline]
    pub fn resolve(&self, mut id: Id) -> Id {
        while self.replacements[id.index()] != id {
            id = self.replacements[id.index()];
        }
        id
    }

    /// Points an id operand at something else.
    pub fn set_id(&mut self, id: Id, operand: usize, to: Id) {
        let slot = self.slots[id.index()];
        if self.get(id).id(operand).is_some() {
            self.revision += 1;
            self.words[slot.start as usize + slot.yields as usize + operand] = to.0;
        }
    }

    /// Has the passes take an instruction for another opcode. Its words stay as they are.
    pub fn disguise(&mut self, id: Id, op: Op) {
        self.slots[id.index()].op = op;
        self.opcodes_seen.insert(op);
    }

    /// Makes an instruction that is in no list yet. `result_type` is ignored if the opcode has none.
    pub fn create(&mut self, op: Op, result_type: Id, operands: &[u32]) -> Id {
        let id = Id(self.slots.len() as u32);
        self.slots.push(Slot::REMOVED);
        self.replacements.push(id);
        self.rewrite(id, op, result_type, operands);
        id
    }

    /// Makes a copy of an instruction, in no list yet. Its decorations are not copied.
    pub fn duplicate(&mut self, original: Id) -> Id {
        let (id, mut slot) = (self.next_id(), self.slots[original.index()]);
        let source = slot.range();
        slot.start = self.append(|words| words.extend_from_within(source.clone())) as u32;
        slot.result_word().into_iter().for_each(|word| self.words[word] = 0);
        if slot.is_long() {
            self.late_ids.resize(slot.start as usize, false);
            self.late_ids.extend_from_within(source);
        }
        self.slots.push(slot);
        self.replacements.push(id);
        id
    }

    /// Passes each id that an instruction refers to through `map`.
    pub fn map_uses(&mut self, id: Id, mut map: impl FnMut(Id) -> Id) {
        let slot = self.slots[id.index()];
        for word in slot.early_ids().chain(slot.late_ids(&self.late_ids)) {
            let used = &mut self.words[slot.start as usize + word];
            let new = map(Id(*used)).0;
            self.revision += u64::from(std::mem::replace(used, new) != new);
        }
    }

    /// Takes variables off an entry point's list.
    pub fn unlist(&mut self, entry: Id, is_unwanted: impl Fn(Id) -> bool) {
        let inst = self.get(entry);
        let first = inst.operands().len() - inst.interface().count();
        let kept = (0..inst.operands().len()).filter(|&operand| operand < first || !is_unwanted(inst.id(operand)));
        let operands: Vec<u32> = kept.map(|operand| inst.literal(operand)).collect();
        if operands.len() < inst.operands().len() {
            self.rewrite(entry, Op::EntryPoint, Id::NONE, &operands);
        }
    }

    /// Changes whenever the module is edited.
    pub fn revision(&self) -> u64 {
        self.revision
    }

    /// Makes a type or constant, after all the other declarations.
    pub fn declare(&mut self, op: Op, result_type: Id, operands: &[u32]) -> Id {
        let id = self.create(op, result_type, operands);
        self.sections.declarations.push(id);
        id
    }

    /// Gives an instruction new contents. It keeps its place, its users and its decorations.
    pub fn rewrite(&mut self, id: Id, op: Op, result_type: Id, operands: &[u32]) {
        let number = self.slots[id.index()].result_word().map_or(0, |word| self.words[word]);
        let yields = op.grammar().map_or(Yields::Nothing, |opcode| opcode.yields);
        let len = yields as usize + operands.len();
        debug_assert!(len <= usize::from(u16::MAX));
        let start = self.append(|words| {
            words.push((len as u32) << 16 | u32::from(op.0));
            words.extend(&[result_type.0, number][3 - yields as usize..]);
            words.extend_from_slice(operands);
        });
        let mut slot = Slot { start: start as u32, len: len as u16, op, yields, ids: 0 };
        if let Some(shortcut) = Shortcut::find(slot.window(&self.words)) {
            slot = shortcut.slot(start, self.words[start]);
        } else {
            // Only an ill-typed module can make this fail, and the ids found up to that point are still ids.
            let mut is_id = vec![false; len];
            let _ = locate_ids(&self.words[slot.range()], &mut is_id, self);
            self.note_ids(&mut slot, &is_id);
        }
        self.slots[id.index()] = slot;
        self.revision += 1;
        self.opcodes_seen.insert(op);
    }

    /// Has `add` put words before the padding, and gives where they start.
    fn append(&mut self, add: impl FnOnce(&mut Vec<u32>)) -> usize {
        let start = self.end();
        self.words.truncate(start);
        add(&mut self.words);
        self.words.extend([0; Slot::WINDOW]);
        start
    }

    /// Moves the non-semantic instructions and lines that no function precedes any more into the declarations, where
    /// they would be if the module were read again.
    pub fn settle_leading_notes(&mut self) {
        let sections = &mut self.sections;
        let list = sections.functions.first_mut().map_or(&mut sections.tail, |function| &mut function.prelude);
        let ops = list.iter().map(|id| self.slots[id.index()].op);
        let count = ops.take_while(|op| op.is_extended() || op.is_line()).count();
        sections.declarations.extend(list.drain(..count));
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
