//! Turning the numbers in a module's operands into `Id`s, and checking that each may be used where
//! it is.

use super::encoding::RESULT_TYPE_WORD;
use super::slot::Slot;
use super::{Id, Module, Op};
use crate::error::{ErrorKind, Result};
use crate::hash::Map;

/// The instruction that defines each result number. Its size follows the module's, whatever the id
/// bound.
pub(super) struct Definitions {
    bound: u32,
    /// Indexed by number, for as many numbers as a flat table is worth.
    low: Vec<Id>,
    high: Map<u32, Id>,
}

impl Definitions {
    const MAX_LOW_NUMBERS_PER_WORD: usize = 4;

    pub fn new(bound: u32, word_count: usize) -> Self {
        let low_count = (bound as usize).min(Self::MAX_LOW_NUMBERS_PER_WORD * word_count);
        Self {
            bound,
            low: vec![Id::NONE; low_count],
            high: Map::default(),
        }
    }

    pub fn low(&mut self) -> &mut [Id] {
        &mut self.low
    }

    #[inline]
    pub fn get(&self, number: u32) -> Id {
        match self.low.get(number as usize) {
            Some(&id) => id,
            None => self.high.get(&number).copied().unwrap_or(Id::NONE),
        }
    }

    pub fn insert(&mut self, number: u32, id: Id) -> std::result::Result<(), ErrorKind> {
        if number == 0 || number >= self.bound {
            return Err(ErrorKind::IdOutOfBound {
                id: number,
                bound: self.bound,
            });
        }
        let entry = match self.low.get_mut(number as usize) {
            Some(entry) => entry,
            None => self.high.entry(number).or_default(),
        };
        if entry.is_some() {
            return Err(ErrorKind::DuplicateId(number));
        }
        *entry = id;
        Ok(())
    }
}

/// One word of an instruction, which refers to an id.
#[derive(Clone, Copy)]
pub(super) struct Use {
    pub user: Id,
    pub word: u32,
}

impl Module {
    /// Returns the unusual uses, which are those that the hot loop has left. Among them are all
    /// that refer forward or into an earlier function.
    pub(super) fn resolve_ids(
        &mut self,
        definitions: &Definitions,
        long_instructions: &[Id],
    ) -> Result<Vec<Use>> {
        for opaque in &mut self.opaque {
            for number in &mut opaque.may_use {
                *number = definitions.get(number.0);
            }
        }

        let mut unusual = self.resolve_backward_references(&definitions.low);
        for &user in long_instructions {
            for word in self.slots[user.index()].late_ids(&self.late_ids) {
                unusual.push(Use {
                    user,
                    word: word as u32,
                });
            }
        }

        if self.opaque.is_empty() {
            self.resolve_and_check(&unusual, definitions)?;
        } else {
            self.resolve_beside_unknowns(&unusual, definitions);
        }
        Ok(unusual)
    }

    /// Refuses an id that is undefined, or that is used before its definition where it may not be.
    fn resolve_and_check(&mut self, uses: &[Use], definitions: &Definitions) -> Result<()> {
        // For each pointer type, the `OpTypeForwardPointer` that first declares it.
        let mut forward_pointers: Map<Id, Id> = Map::default();
        for &Use { user, word } in uses {
            let word = word as usize;
            let slot = self.slots[user.index()];
            let number = self.words[slot.offset_of(word)];
            let used = definitions.get(number);
            if used.is_none() {
                return Err(self.error_at(user, ErrorKind::UndefinedId(number)));
            }
            self.words[slot.offset_of(word)] = used.0;
            if used < user {
                continue;
            }

            let used_op = self.op(used);
            if slot.op == Op::TypeForwardPointer && is_pointer_type(used_op) {
                forward_pointers.entry(used).or_insert(user);
            }
            if may_refer_forward(slot.op, used_op, word) {
                continue;
            }
            let is_forward_declared = forward_pointers
                .get(&used)
                .is_some_and(|&declaration| declaration < user);
            if !slot.op.is_type() || !is_forward_declared {
                return Err(self.error_at(user, ErrorKind::UsedBeforeDefinition(number)));
            }
        }
        Ok(())
    }

    /// Takes an undefined id to be the result of an unknown instruction, and keeps it like a
    /// literal.
    fn resolve_beside_unknowns(&mut self, uses: &[Use], definitions: &Definitions) {
        for &Use { user, word } in uses {
            let word = word as usize;
            let slot = &mut self.slots[user.index()];
            let offset = slot.offset_of(word);
            let used = definitions.get(self.words[offset]);
            if used.is_some() {
                self.words[offset] = used.0;
            } else if word < Slot::WINDOW {
                slot.ids &= !(1 << word);
            } else {
                self.late_ids[offset] = false;
            }
        }
    }

    /// Resolves the early ids that name, by a low number, an earlier instruction that is not in an
    /// earlier function. Returns the other early ids.
    fn resolve_backward_references(&mut self, definitions: &[Id]) -> Vec<Use> {
        let mut unusual = Vec::with_capacity(self.slots.len() / 4);

        // No function comes before the globals, nor before the first function.
        let never = |_: Id| false;
        let mut next = self.resolve_through(Id(1), Op::Function, never, definitions, &mut unusual);
        let first_function = next.0 - 1;
        next = self.resolve_through(next, Op::FunctionEnd, never, definitions, &mut unusual);

        while next < self.next_id() {
            let earlier_code_length = next.0 - first_function;
            // The subtraction wraps for a global, so one comparison tests both ends of the range.
            let is_in_earlier_function =
                move |used: Id| used.0.wrapping_sub(first_function) < earlier_code_length;
            next = self.resolve_through(
                next,
                Op::FunctionEnd,
                is_in_earlier_function,
                definitions,
                &mut unusual,
            );
        }
        unusual
    }

    /// The hot loop. It runs from `first` through the next instruction with the opcode `last`, and
    /// returns the id after that.
    #[inline(never)]
    fn resolve_through(
        &mut self,
        first: Id,
        last: Op,
        is_in_earlier_function: impl Fn(Id) -> bool,
        definitions: &[Id],
        unusual: &mut Vec<Use>,
    ) -> Id {
        let words = &mut self.words[..];
        let slots = &self.slots[first.index()..];
        for (slot, previous) in slots.iter().zip(first.0 - 1..) {
            let user = Id(previous + 1);
            // The subtraction wraps for `Id::NONE`, which therefore fails this test.
            let is_earlier = |used: Id| used.0.wrapping_sub(1) < previous;

            let window = slot.window_mut(words);
            for word in slot.early_ids() {
                match definitions.get(window[word] as usize) {
                    Some(&used) if is_earlier(used) && !is_in_earlier_function(used) => {
                        window[word] = used.0;
                    }
                    _ => unusual.push(Use {
                        user,
                        word: word as u32,
                    }),
                }
            }
            if slot.op == last {
                return Id(user.0 + 1);
            }
        }
        self.next_id()
    }
}

fn is_pointer_type(op: Op) -> bool {
    matches!(op, Op::TypePointer | Op::TypeUntypedPointerKHR)
}

fn may_refer_forward(user: Op, used: Op, word: usize) -> bool {
    match user {
        Op::Phi | Op::ExtInst | Op::ExtInstWithForwardRefsKHR => word > RESULT_TYPE_WORD,
        Op::Name | Op::MemberName | Op::Decorate | Op::MemberDecorate => true,
        Op::TypeForwardPointer => true,
        _ => {
            let names_code = matches!(used, Op::Label | Op::Function | Op::GraphARM);
            (names_code && !user.is_type()) || user.precedes_declarations()
        }
    }
}
