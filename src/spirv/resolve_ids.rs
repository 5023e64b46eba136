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
        Self { bound, low: vec![Id::NONE; (bound as usize).min(4 * word_count)], high: Map::default() }
    }

    /// Indexed by number, for as many as a flat table is worth.
    pub fn low(&mut self) -> &mut [Id] {
        &mut self.low
    }

    #[inline]
    pub fn get(&self, number: u32) -> Id {
        *self.low.get(number as usize).or_else(|| self.high.get(&number)).unwrap_or(&Id::NONE)
    }

    pub fn insert(&mut self, number: u32, id: Id) -> std::result::Result<(), ErrorKind> {
        if number == 0 || number >= self.bound {
            return Err(ErrorKind::IdOutOfBound { id: number, bound: self.bound });
        }
        let entry = self.low.get_mut(number as usize).unwrap_or_else(|| self.high.entry(number).or_default());
        if std::mem::replace(entry, id).is_some() { Err(ErrorKind::DuplicateId(number)) } else { Ok(()) }
    }
}

impl Module {
    /// `long` lists the instructions that reach beyond their window.
    pub(super) fn resolve_ids(&mut self, definitions: &Definitions, long: &[Id]) -> Result<()> {
        for may_use in self.opaque.iter_mut().flat_map(|opaque| &mut opaque.may_use) {
            *may_use = definitions.get(may_use.0);
        }
        let mut forward_declared: Map<Id, Id> = Map::default();
        let mut others = self.resolve_backward_references(&definitions.low);
        for &user in long {
            others.extend(self.slots[user.index()].late_ids(&self.late_ids).map(|word| (user, word as u32)));
        }
        for (user, word) in others {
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
            if slot.op == Op::TypeForwardPointer && matches!(self.op(used), Op::TypePointer | Op::TypeUntypedPointerKHR)
            {
                forward_declared.entry(used).or_insert(user);
            }
            let is_announced = || slot.op.is_type() && forward_declared.get(&used).is_some_and(|&at| at < user);
            if !may_refer_forward(slot.op, self.op(used), word) && !is_announced() {
                return Err(self.error_at(user, ErrorKind::UsedBeforeDefinition(number)));
            }
        }
        Ok(())
    }

    /// The hot loop, for the early operands that name an earlier instruction by a low number. Gives the other operands.
    #[inline(never)]
    fn resolve_backward_references(&mut self, definitions: &[Id]) -> Vec<(Id, u32)> {
        let (words, mut others) = (&mut self.words[..], Vec::with_capacity(self.slots.len() / 4));
        for (slot, before) in self.slots[1..].iter().zip(0u32..) {
            let window = slot.window_mut(words);
            for word in slot.early_ids() {
                match definitions.get(window[word] as usize) {
                    // The subtraction wraps for `Id::NONE`, which therefore fails this test.
                    Some(used) if used.0.wrapping_sub(1) < before => window[word] = used.0,
                    _ => others.push((Id(before + 1), word as u32)),
                }
            }
        }
        others
    }
}

fn may_refer_forward(user: Op, used: Op, word: usize) -> bool {
    match user {
        Op::Phi | Op::ExtInst | Op::ExtInstWithForwardRefsKHR => word > 1,
        Op::Name | Op::MemberName | Op::Decorate | Op::MemberDecorate | Op::TypeForwardPointer => true,
        _ => {
            (matches!(used, Op::Label | Op::Function | Op::GraphARM) && !user.is_type()) || user.precedes_declarations()
        }
    }
}
