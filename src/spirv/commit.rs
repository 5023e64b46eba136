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

    /// Applies the replacements so far to a list of instructions. Returns whether any operand
    /// changed.
    pub fn refresh_all(&mut self, list: &[Id]) -> bool {
        self.refresh_words(list, |slot| slot)
    }

    /// Like `refresh_all`, for when no type has been replaced.
    pub fn refresh_code(&mut self, list: &[Id]) {
        self.refresh_words(list, Slot::without_result_type);
    }

    /// Like `refresh_all`, for when only labels have been replaced.
    pub fn refresh_labels(&mut self, list: &[Id]) {
        for &id in list {
            if self.op(id).may_name_a_label() {
                self.refresh(id);
            }
        }
    }

    /// The hot loop. `select_ids` may hide some of an instruction's ids from it.
    #[inline(always)]
    fn refresh_words(&mut self, list: &[Id], select_ids: impl Fn(Slot) -> Slot) -> bool {
        let words = &mut self.words[..];
        let slots = &self.slots[..];
        let replacements = &mut self.replacements[..];

        let mut changed_bits = 0;
        for &id in list {
            let slot = select_ids(slots[id.index()]);
            let window = slot.window_mut(words);
            for word in slot.early_ids() {
                changed_bits |= refresh_operand(replacements, &mut window[word]);
            }
            if slot.is_long() {
                changed_bits |= refresh_late_words(slot, words, &self.late_ids, replacements);
            }
        }
        changed_bits != 0
    }

    /// Takes the removed instructions out of a list. Returns whether there were any.
    pub fn drop_removed(&self, list: &mut Vec<Id>) -> bool {
        let Some(first_removed) = list.iter().position(|&id| self.is_removed(id)) else {
            return false;
        };

        // Unlike `retain`, this loop has no branch on removal, which would be unpredictable.
        let ids = &mut list[..];
        let slots = &self.slots[..];
        let mut kept = first_removed;
        for position in first_removed..ids.len() {
            let id = ids[position];
            ids[kept] = id;
            kept += usize::from(!slots[id.index()].is_removed());
        }
        list.truncate(kept);
        true
    }

    /// Takes the removed functions out of the module. The non-semantic instructions that preceded
    /// one go where they would be if the result were read again.
    pub fn drop_removed_functions(&mut self) {
        let functions = std::mem::take(&mut self.sections.functions);
        let mut orphans = Vec::new();
        for Function { mut prelude, body } in functions {
            if self.is_removed(body[0]) {
                orphans.extend(prelude.into_iter().filter(|&id| !self.op(id).is_line()));
            } else {
                prelude.splice(..0, orphans.drain(..));
                self.sections.functions.push(Function { prelude, body });
            }
        }
        self.sections.tail.splice(..0, orphans);

        // Whatever no function precedes any more would be read as a declaration.
        let after_declarations = match self.sections.functions.first_mut() {
            Some(function) => &mut function.prelude,
            None => &mut self.sections.tail,
        };
        let count = after_declarations
            .iter()
            .map(|id| self.slots[id.index()].op)
            .take_while(|op| op.is_extended() || op.is_line())
            .count();
        let moved = after_declarations.drain(..count);
        self.sections.declarations.extend(moved);
    }

    /// Applies the recorded edits to all but the functions' bodies. Names and decorations go with
    /// their targets.
    pub fn commit_globals(&mut self, has_replacements: bool) -> Removed {
        let mut sections = std::mem::take(&mut self.sections);
        let declaration_count = sections.declarations.len();
        let had_removed_annotations = self.drop_removed(&mut sections.annotations);

        // This comes before the replacements, so that a decoration does not move to its target's
        // replacement.
        self.remove_orphans(&sections.debug);
        self.remove_orphans(&sections.annotations);
        if self.may_contain(Op::TypeForwardPointer) {
            self.remove_orphans(&sections.declarations);
        }
        self.remove_orphans(&sections.tail);

        for list in sections.lists_outside_bodies() {
            self.drop_removed(list);
            if has_replacements {
                self.refresh_all(list);
            }
        }
        self.sections = sections;

        Removed {
            annotations: had_removed_annotations,
            declarations: self.sections.declarations.len() < declaration_count,
        }
    }

    /// Removes the names, decorations and forward pointers whose targets have been removed.
    fn remove_orphans(&mut self, list: &[Id]) {
        for &id in list {
            let inst = self.get(id);
            let target = inst.target();
            // Next to unknown instructions, a target may have no known definition, and so no `Id`.
            let is_orphan = target.is_some() && self.is_removed(target) && inst.op.has_target();
            let applies_group = matches!(inst.op, Op::GroupDecorate | Op::GroupMemberDecorate);
            if is_orphan {
                self.remove(id);
            } else if applies_group && self.opaque.is_empty() {
                self.drop_removed_targets(id);
            }
        }
    }

    /// Shortens or removes an `OpGroupDecorate` or `OpGroupMemberDecorate`.
    #[cold]
    fn drop_removed_targets(&mut self, id: Id) {
        let inst = self.get(id);
        let words_per_target = if inst.op == Op::GroupDecorate { 1 } else { 2 };
        let mut operands = vec![inst.group().word()];
        for target in inst.operands()[1..].chunks(words_per_target) {
            if !self.is_removed(Id(target[0])) {
                operands.extend(target);
            }
        }

        let has_targets = operands.len() > 1;
        if !has_targets || self.is_removed(inst.group()) {
            self.remove(id);
        } else if operands.len() < inst.operands().len() {
            self.rewrite(id, inst.op, Id::NONE, &operands);
        }
    }
}

/// Returns the bits of the operand that changed. Whether it has been replaced is unpredictable, so
/// only a second replacement takes a branch.
#[inline(always)]
fn refresh_operand(replacements: &mut [Id], operand: &mut u32) -> u32 {
    let old = Id(*operand);
    let mut new = replacements[old.index()];
    if replacements[new.index()] != new {
        new = compress_path(replacements, old);
    }
    *operand = new.0;
    old.0 ^ new.0
}

/// Returns the bits that changed in any operand beyond the window.
#[cold]
fn refresh_late_words(
    slot: Slot,
    words: &mut [u32],
    late_ids: &[bool],
    replacements: &mut [Id],
) -> u32 {
    let words = &mut words[slot.range()];
    let mut changed_bits = 0;
    for word in slot.late_ids(late_ids) {
        changed_bits |= refresh_operand(replacements, &mut words[word]);
    }
    changed_bits
}

/// Follows a chain of replacements, and points all of it at its end so that it is followed only
/// once.
#[cold]
fn compress_path(replacements: &mut [Id], mut id: Id) -> Id {
    let mut last = id;
    while replacements[last.index()] != last {
        last = replacements[last.index()];
    }
    while id != last {
        let next = replacements[id.index()];
        replacements[id.index()] = last;
        id = next;
    }
    last
}
