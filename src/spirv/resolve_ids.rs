//! Turning the numbers in a module's operands into `Id`s, and checking that each may be used where it is.

use super::slot::Slot;
use super::{Id, Module, Op};
use crate::error::{ErrorKind, Result};
use crate::hash::Map;

/// The instruction that defines each result number. Its size follows the module's, whatever the id bound.
pub(super) struct Definitions {
    bound: u32,
    low: Vec<Id>,
    high: Map<u32, Id>,
}

impl Definitions {
    pub fn new(bound: u32, word_count: usize) -> Self {
        Self {
            bound,
            low: vec![Id::NONE; (bound as usize).min(4 * word_count)],
            high: Map::default(),
        }
    }

    /// Indexed by number, for as many as a flat table is worth.
    pub fn low(&mut self) -> &mut [Id] {
        &mut self.low
    }

    #[inline]
    pub fn get(&self, number: u32) -> Id {
        *self
            .low
            .get(number as usize)
            .or_else(|| self.high.get(&number))
            .unwrap_or(&Id::NONE)
    }

    pub fn insert(&mut self, number: u32, id: Id) -> std::result::Result<(), ErrorKind> {
        if number == 0 || number >= self.bound {
            return Err(ErrorKind::IdOutOfBound {
                id: number,
                bound: self.bound,
            });
        }
        let entry = self
            .low
            .get_mut(number as usize)
            .unwrap_or_else(|| self.high.entry(number).or_default());
        if std::mem::replace(entry, id).is_some() {
            Err(ErrorKind::DuplicateId(number))
        } else {
            Ok(())
        }
    }
}

/// One word of an instruction, which refers to an id.
#[derive(Clone, Copy)]
pub(super) struct Operand {
    pub user: Id,
    pub word: u32,
}

impl Module {
    /// `long` lists the instructions that reach beyond their window. Returns the operands that the hot loop has left,
    /// among which are all that refer forward or into an earlier function.
    pub(super) fn resolve_ids(
        &mut self,
        definitions: &Definitions,
        long: &[Id],
    ) -> Result<Vec<Operand>> {
        for may_use in self
            .opaque
            .iter_mut()
            .flat_map(|opaque| &mut opaque.may_use)
        {
            *may_use = definitions.get(may_use.0);
        }
        let mut forward_declared: Map<Id, Id> = Map::default();
        let mut others = self.resolve_backward_references(&definitions.low);
        for &user in long {
            let words = self.slots[user.index()].late_ids(&self.late_ids);
            others.extend(words.map(|word| Operand {
                user,
                word: word as u32,
            }));
        }
        for &Operand { user, word } in &others {
            let (slot, word) = (self.slots[user.index()], word as usize);
            let place = slot.start as usize + word;
            let (number, used) = (self.words[place], definitions.get(self.words[place]));
            if used.is_some() {
                self.words[place] = used.0;
            } else if self.opaque.is_empty() {
                return Err(self.error_at(user, ErrorKind::UndefinedId(number)));
            } else if word < Slot::WINDOW {
                // An undefined id is taken to be the result of an unknown instruction, and is kept like a literal.
                self.slots[user.index()].ids &= !(1 << word);
            } else {
                self.late_ids[place] = false;
            }
            if used < user || !self.opaque.is_empty() {
                continue;
            }
            if slot.op == Op::TypeForwardPointer
                && matches!(self.op(used), Op::TypePointer | Op::TypeUntypedPointerKHR)
            {
                forward_declared.entry(used).or_insert(user);
            }
            let is_announced =
                || slot.op.is_type() && forward_declared.get(&used).is_some_and(|&at| at < user);
            if !may_refer_forward(slot.op, self.op(used), word) && !is_announced() {
                return Err(self.error_at(user, ErrorKind::UsedBeforeDefinition(number)));
            }
        }
        Ok(others)
    }

    /// Resolves the early operands that name, by a low number, an earlier instruction that is not in an earlier
    /// function. Gives the other operands.
    fn resolve_backward_references(&mut self, definitions: &[Id]) -> Vec<Operand> {
        let mut others = Vec::with_capacity(self.slots.len() / 4);
        let mut next =
            self.resolve_through(Op::Function, Id(1), |_| false, definitions, &mut others);
        let first_function = next.0 - 1;
        next = self.resolve_through(Op::FunctionEnd, next, |_| false, definitions, &mut others);
        while next < self.next_id() {
            let ended_length = next.0 - first_function;
            let is_in_earlier_function =
                move |used: Id| used.0.wrapping_sub(first_function) < ended_length;
            next = self.resolve_through(
                Op::FunctionEnd,
                next,
                is_in_earlier_function,
                definitions,
                &mut others,
            );
        }
        others
    }

    /// The hot loop, from `first` through the next instruction with the opcode `last`. Returns the id after that.
    #[inline(never)]
    fn resolve_through(
        &mut self,
        last: Op,
        first: Id,
        is_excluded: impl Fn(Id) -> bool,
        definitions: &[Id],
        others: &mut Vec<Operand>,
    ) -> Id {
        let words = &mut self.words[..];
        for (slot, before) in self.slots[first.index()..].iter().zip(first.0 - 1..) {
            let window = slot.window_mut(words);
            for word in slot.early_ids() {
                match definitions.get(window[word] as usize) {
                    // The subtraction wraps for `Id::NONE`, which therefore fails this test.
                    Some(&used) if used.0.wrapping_sub(1) < before && !is_excluded(used) => {
                        window[word] = used.0
                    }
                    _ => others.push(Operand {
                        user: Id(before + 1),
                        word: word as u32,
                    }),
                }
            }
            if slot.op == last {
                return Id(before + 2);
            }
        }
        self.next_id()
    }
}

fn may_refer_forward(user: Op, used: Op, word: usize) -> bool {
    match user {
        Op::Phi | Op::ExtInst | Op::ExtInstWithForwardRefsKHR => word > 1,
        Op::Name | Op::MemberName | Op::Decorate | Op::MemberDecorate | Op::TypeForwardPointer => {
            true
        }
        _ => {
            (matches!(used, Op::Label | Op::Function | Op::GraphARM) && !user.is_type())
                || user.precedes_declarations()
        }
    }
}
