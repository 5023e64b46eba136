//! Applying the removals and replacements that passes have recorded.

use super::{Id, Module, Op};

impl Module {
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
            // The usual instructions get a loop of their own, which keeps the tables in registers.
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
