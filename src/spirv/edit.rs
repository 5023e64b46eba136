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

    /// Applies the replacements so far to one instruction's operands.
    #[inline]
    pub fn refresh(&mut self, id: Id) {
        let slot = self.slots[id.index()];
        let (window, replacements) = (slot.window_mut(&mut self.words), &mut self.replacements[..]);
        slot.early_ids().for_each(|word| _ = refresh(replacements, &mut window[word]));
        if slot.is_long() {
            self.refresh_late_words(id);
        }
    }

    #[cold]
    fn refresh_late_words(&mut self, id: Id) {
        let slot = self.slots[id.index()];
        let own = &mut self.words[slot.range()];
        slot.late_ids(&self.late_ids).for_each(|word| _ = refresh(&mut self.replacements, &mut own[word]));
    }

    /// Refreshes each instruction. Unless it is a variable, `visit` then gets its uses with false, and the
    /// instruction itself with true.
    #[inline(always)]
    pub fn refresh_and_visit(&mut self, mut list: &[Id], mut visit: impl FnMut(Id, bool)) {
        while !list.is_empty() {
            let (words, slots, replacements) = (&mut self.words[..], &self.slots[..], &mut self.replacements[..]);
            while let Some((&id, rest)) = list.split_first()
                && let slot = slots[id.index()]
                && !(slot.is_long() || slot.op.is_variable())
            {
                let window = slot.window_mut(words);
                for word in slot.early_ids() {
                    visit(refresh(replacements, &mut window[word]), false);
                }
                visit(id, true);
                list = rest;
            }
            while let Some(&id) =
                list.first().filter(|&&id| self.op(id).is_variable() || self.slots[id.index()].is_long())
            {
                self.refresh(id);
                if !self.op(id).is_variable() {
                    for used in self.get(id).uses() {
                        visit(used, false);
                    }
                    visit(id, true);
                }
                list = &list[1..];
            }
        }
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

    /// Applies the recorded edits to one list of instructions.
    pub fn commit_list(&mut self, list: &mut Vec<Id>) {
        self.drop_removed(list);
        self.refresh_and_visit(list, |_, _| {});
    }

    pub fn drop_removed(&self, list: &mut Vec<Id>) {
        // Without a branch, which would be unpredictable.
        let (ids, slots, mut kept) = (&mut list[..], &self.slots[..], 0);
        for at in 0..ids.len() {
            let id = ids[at];
            ids[kept] = id;
            kept += usize::from(slots[id.index()].len != 0);
        }
        list.truncate(kept);
    }

    /// Applies the recorded edits everywhere.
    pub fn commit(&mut self) {
        self.sweep(Self::commit_list);
    }

    /// A cheaper `commit`, for when no live instruction is waiting for a replacement.
    pub fn commit_removals(&mut self) {
        self.sweep(|module, list| module.drop_removed(list));
    }

    /// Runs one of the commits on all but the functions, for when those have no edits left to apply.
    pub fn outside_functions(&mut self, commit: fn(&mut Self)) {
        let functions = std::mem::take(&mut self.sections.functions);
        commit(self);
        self.sections.functions = functions;
    }

    fn sweep(&mut self, commit_list: impl Fn(&mut Self, &mut Vec<Id>)) {
        let mut sections = std::mem::take(&mut self.sections);
        // First, so that a decoration goes with its target rather than moving to the replacement.
        let declarations = if self.may_contain(Op::TypeForwardPointer) { &sections.declarations[..] } else { &[] };
        for list in [&sections.debug, &sections.annotations, declarations, &sections.tail] {
            self.drop_dead_references(list);
        }
        sections.lists_mut().for_each(|list| commit_list(self, list));
        self.sections = sections;
    }

    fn drop_dead_references(&mut self, list: &[Id]) {
        for &id in list {
            let inst = self.get(id);
            // Next to unknown instructions, a target may have no known definition, and so no `Id`.
            if inst.target().some().is_some_and(|target| self.is_removed(target)) && inst.op.has_target() {
                self.remove(id);
            } else if matches!(inst.op, Op::GroupDecorate | Op::GroupMemberDecorate) && self.opaque.is_empty() {
                self.drop_dead_targets(id, if inst.op == Op::GroupDecorate { 1 } else { 2 });
            }
        }
    }

    /// For the use of a group, whose targets take `stride` words each.
    #[cold]
    fn drop_dead_targets(&mut self, id: Id, stride: usize) {
        let inst = self.get(id);
        let targets = inst.operands()[1..].chunks(stride).filter(|target| !self.is_removed(Id(target[0])));
        let operands: Vec<u32> = std::iter::once(inst.literal(0)).chain(targets.flatten().copied()).collect();
        if operands.len() == 1 || self.is_removed(inst.id(0)) {
            self.remove(id);
        } else if operands.len() < inst.operands().len() {
            self.rewrite(id, inst.op, Id::NONE, &operands);
        }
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

/// Whether an operand has been replaced is unpredictable, so only a second replacement takes a branch.
#[inline(always)]
fn refresh(replacements: &mut [Id], operand: &mut u32) -> Id {
    let mut used = replacements[*operand as usize];
    if replacements[used.index()] != used {
        used = shorten(replacements, Id(*operand));
    }
    *operand = used.0;
    used
}

/// Follows a chain of replacements, and points all of it at its end so that it is followed only once.
#[cold]
fn shorten(replacements: &mut [Id], mut id: Id) -> Id {
    let mut last = id;
    while replacements[last.index()] != last {
        last = replacements[last.index()];
    }
    while id != last {
        id = std::mem::replace(&mut replacements[id.index()], last);
    }
    last
}

/// Instructions that wait to be put into a body, each before some position. Those for one position keep their order.
#[derive(Default)]
pub struct Insertions(Vec<(usize, Id)>);

impl Insertions {
    pub fn before(&mut self, position: usize, id: Id) {
        self.0.push((position, id));
    }

    /// Also commits the body's other edits.
    pub fn apply(mut self, module: &mut Module, body: &mut Vec<Id>) {
        if !self.0.is_empty() {
            self.0.sort_by_key(|insertion| insertion.0);
            let (old, mut copied) = (std::mem::take(body), 0);
            for (position, id) in self.0 {
                body.extend(&old[std::mem::replace(&mut copied, position)..position]);
                body.push(id);
            }
            body.extend(&old[copied..]);
        }
        module.commit_list(body);
    }
}

impl Op {
    /// An instruction that only says something about its first operand, and does not keep that alive.
    pub fn has_target(self) -> bool {
        matches!(
            self,
            Op::Name
                | Op::MemberName
                | Op::Decorate
                | Op::DecorateId
                | Op::DecorateString
                | Op::MemberDecorate
                | Op::MemberDecorateString
                | Op::MemberDecorateIdEXT
                | Op::TypeForwardPointer
        )
    }
}
