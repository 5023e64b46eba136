//! Applying the removals and replacements that have been recorded. Only the editor calls these.

use super::slot::Slot;
use super::{Function, Id, Module, Op};

/// The sections from which instructions had been removed.
pub struct Removed {
    /// Decorations whose targets stay.
    pub annotations: bool,
    pub declarations: bool,
}

impl Module {
    /// Applies the replacements so far to one instruction's operands.
    #[inline(always)]
    pub fn refresh(&mut self, id: Id) {
        self.refresh_words(&[id], |slot| slot);
    }

    /// Applies the replacements so far to a list of instructions. Returns whether any operand changed.
    pub fn refresh_all(&mut self, list: &[Id]) -> bool {
        self.refresh_words(list, |slot| slot)
    }

    /// Like `refresh_all`, for when no type has been replaced.
    pub fn refresh_code(&mut self, list: &[Id]) {
        self.refresh_words(list, Slot::without_result_type);
    }

    #[inline(always)]
    fn refresh_words(&mut self, list: &[Id], select: impl Fn(Slot) -> Slot) -> bool {
        let (words, slots, replacements) = (
            &mut self.words[..],
            &self.slots[..],
            &mut self.replacements[..],
        );
        let mut changed_bits = 0;
        for &id in list {
            let slot = select(slots[id.index()]);
            let window = slot.window_mut(words);
            slot.early_ids()
                .for_each(|word| changed_bits |= refresh(replacements, &mut window[word]));
            if slot.is_long() {
                changed_bits |= refresh_late_words(slot, words, &self.late_ids, replacements);
            }
        }
        changed_bits != 0
    }

    /// Takes the removed instructions out of a list. Returns whether there were any.
    pub fn drop_removed(&self, list: &mut Vec<Id>) -> bool {
        let Some(first) = list.iter().position(|&id| self.is_removed(id)) else {
            return false;
        };
        // This loop has no branch on removal, which would be unpredictable.
        let (ids, slots, mut kept) = (&mut list[..], &self.slots[..], first);
        for at in first..ids.len() {
            let id = ids[at];
            ids[kept] = id;
            kept += usize::from(slots[id.index()].len != 0);
        }
        list.truncate(kept);
        true
    }

    /// Takes the removed functions out of the module. The non-semantic instructions that preceded one go where they
    /// would be if the result were read again.
    pub fn drop_removed_functions(&mut self) {
        let mut orphans = Vec::new();
        for Function { mut prelude, body } in std::mem::take(&mut self.sections.functions) {
            if self.is_removed(body[0]) {
                orphans.extend(prelude.into_iter().filter(|&id| !self.op(id).is_line()));
            } else {
                prelude.splice(..0, orphans.drain(..));
                self.sections.functions.push(Function { prelude, body });
            }
        }
        let sections = &mut self.sections;
        sections.tail.splice(..0, orphans);
        // Whatever no function precedes any more would be read as a declaration.
        let list = sections
            .functions
            .first_mut()
            .map_or(&mut sections.tail, |function| &mut function.prelude);
        let ops = list.iter().map(|id| self.slots[id.index()].op);
        let count = ops
            .take_while(|op| op.is_extended() || op.is_line())
            .count();
        sections.declarations.extend(list.drain(..count));
    }

    /// Applies the recorded edits to all but the functions' bodies. Names and decorations go with their targets.
    pub fn commit_globals(&mut self, replaces: bool) -> Removed {
        let mut sections = std::mem::take(&mut self.sections);
        let annotations = self.drop_removed(&mut sections.annotations);
        // This comes before the replacements, so that a decoration does not move to its target's replacement.
        let declarations = if self.may_contain(Op::TypeForwardPointer) {
            &sections.declarations[..]
        } else {
            &[]
        };
        for list in [
            &sections.debug,
            &sections.annotations,
            declarations,
            &sections.tail,
        ] {
            self.remove_orphans(list);
        }
        let declared = sections.declarations.len();
        for list in sections.lists_outside_bodies() {
            self.drop_removed(list);
            if replaces {
                self.refresh_all(list);
            }
        }
        self.sections = sections;
        Removed {
            annotations,
            declarations: self.sections.declarations.len() < declared,
        }
    }

    /// Removes the names, decorations and forward pointers whose targets have been removed.
    fn remove_orphans(&mut self, list: &[Id]) {
        for &id in list {
            let inst = self.get(id);
            // Next to unknown instructions, a target may have no known definition, and so no `Id`.
            if inst
                .target()
                .some()
                .is_some_and(|target| self.is_removed(target))
                && inst.op.has_target()
            {
                self.remove(id);
            } else if matches!(inst.op, Op::GroupDecorate | Op::GroupMemberDecorate)
                && self.opaque.is_empty()
            {
                self.drop_removed_targets(id, if inst.op == Op::GroupDecorate { 1 } else { 2 });
            }
        }
    }

    /// Shortens the use of a decoration group, in which each target takes `stride` words.
    #[cold]
    fn drop_removed_targets(&mut self, id: Id, stride: usize) {
        let inst = self.get(id);
        let targets = inst.operands()[1..]
            .chunks(stride)
            .filter(|target| !self.is_removed(Id(target[0])));
        let operands: Vec<u32> = std::iter::once(inst.group().word())
            .chain(targets.flatten().copied())
            .collect();
        if operands.len() == 1 || self.is_removed(inst.group()) {
            self.remove(id);
        } else if operands.len() < inst.operands().len() {
            self.rewrite(id, inst.op, Id::NONE, &operands);
        }
    }
}

/// Returns the bits of the operand that changed. Whether it has been replaced is unpredictable, so only a second
/// replacement takes a branch.
#[inline(always)]
fn refresh(replacements: &mut [Id], operand: &mut u32) -> u32 {
    let mut used = replacements[*operand as usize];
    if replacements[used.index()] != used {
        used = compress_path(replacements, Id(*operand));
    }
    std::mem::replace(operand, used.0) ^ used.0
}

#[cold]
fn refresh_late_words(
    slot: Slot,
    words: &mut [u32],
    late_ids: &[bool],
    replacements: &mut [Id],
) -> u32 {
    slot.late_ids(late_ids).fold(0, |bits, word| {
        bits | refresh(replacements, &mut words[slot.range()][word])
    })
}

/// Follows a chain of replacements, and points all of it at its end so that it is followed only once.
#[cold]
fn compress_path(replacements: &mut [Id], mut id: Id) -> Id {
    let mut last = id;
    while replacements[last.index()] != last {
        last = replacements[last.index()];
    }
    while id != last {
        id = std::mem::replace(&mut replacements[id.index()], last);
    }
    last
}
