//! A borrowed view of one instruction's words. `accessors.rs` names the operands.

use std::ops::Range;

use super::grammar::ResultKind;
use super::slot::{Slot, Window, late_mask};
use super::{Id, Module, Op};

/// Operands are counted from 0, after the result type and the result id.
#[derive(Clone, Copy)]
pub struct Inst<'a> {
    pub op: Op,
    pub(super) slot: Slot,
    pub(super) window: &'a Window,
    pub(super) module: &'a Module,
}

/// The ids that an instruction refers to.
#[derive(Clone)]
pub struct Uses<'a> {
    module: &'a Module,
    /// The words from the window at hand on.
    rest: Range<usize>,
    /// The ids that are left in that window.
    mask: u32,
}

impl Iterator for Uses<'_> {
    type Item = Id;

    #[inline(always)]
    fn next(&mut self) -> Option<Id> {
        while self.mask == 0 {
            self.rest.start += Slot::WINDOW;
            if self.rest.is_empty() {
                return None;
            }
            self.mask = late_mask(&self.module.late_ids, self.rest.start, self.rest.end);
        }
        let place = self.rest.start + self.mask.trailing_zeros() as usize;
        self.mask &= self.mask - 1;
        Some(Id(self.module.words[place]))
    }
}

impl<'a> Inst<'a> {
    #[inline]
    pub fn has_result(self) -> bool {
        self.slot.result_kind != ResultKind::Nothing
    }

    #[inline]
    pub fn result_type(self) -> Id {
        if self.slot.result_kind == ResultKind::TypedResult {
            self.id_at(1)
        } else {
            Id::NONE
        }
    }

    #[inline]
    pub fn operands(self) -> &'a [u32] {
        let words = self.slot.range();
        self.module
            .words
            .get(words.start + self.slot.result_kind as usize..words.end)
            .unwrap_or_default()
    }

    /// The words between the opcode and the operands.
    #[cfg(feature = "writer")]
    pub fn leading_words(self) -> &'a [u32] {
        &self.module.words[self.slot.range()][1..self.slot.result_kind as usize]
    }

    /// The operand as a literal, or 0 if there is none.
    #[inline]
    pub fn literal(self, operand: usize) -> u32 {
        let word = self.slot.result_kind as usize + operand;
        if word < self.slot.len.into() {
            self.word(word)
        } else {
            0
        }
    }

    /// The operand as an id, or `Id::NONE` if it is a literal or there is none.
    #[inline]
    pub fn id(self, operand: usize) -> Id {
        self.id_at(self.slot.result_kind as usize + operand)
    }

    #[inline]
    fn word(self, word: usize) -> u32 {
        self.window
            .get(word)
            .copied()
            .unwrap_or_else(|| self.module.words[self.slot.start as usize + word])
    }

    #[inline]
    fn is_id(self, word: usize) -> bool {
        if word < Slot::WINDOW {
            self.slot.ids >> word & 1 == 1
        } else {
            word < self.slot.len.into() && self.module.late_ids[self.slot.start as usize + word]
        }
    }

    #[inline]
    fn id_at(self, word: usize) -> Id {
        if self.is_id(word) {
            Id(self.word(word))
        } else {
            Id::NONE
        }
    }

    /// Every id that the instruction refers to, its result type first.
    #[inline]
    pub fn uses(self) -> Uses<'a> {
        self.ids_in(0)
    }

    /// Like `uses`, for the loops over all code: it is quicker, since the rare long instruction has its own loop.
    #[inline(always)]
    pub fn for_each_use(self, mut visit: impl FnMut(Id)) {
        self.slot
            .early_ids()
            .for_each(|word| visit(Id(self.window[word])));
        if self.slot.is_long() {
            self.slot
                .late_ids(&self.module.late_ids)
                .for_each(|word| visit(Id(self.word(word))));
        }
    }

    /// Like `for_each_use`, without the result type.
    #[inline(always)]
    pub fn for_each_operand_id(mut self, visit: impl FnMut(Id)) {
        self.slot = self.slot.without_result_type();
        self.for_each_use(visit);
    }

    /// The ids among the operands from `first` on.
    #[inline]
    pub fn ids_from(self, first: usize) -> Uses<'a> {
        self.ids_in(self.slot.result_kind as usize + first)
    }

    #[inline(always)]
    fn ids_in(self, first_word: usize) -> Uses<'a> {
        let Range { start, end } = self.slot.range();
        // Past the window, an empty one is made to end just before the first word.
        let (passed, skipped) = (
            first_word.saturating_sub(Slot::WINDOW),
            first_word.min(Slot::WINDOW),
        );
        Uses {
            module: self.module,
            rest: start + passed..end,
            mask: u32::from(self.slot.ids) >> skipped << skipped,
        }
    }

    /// The operands from `first` on, with each id turned into a number by `value_of`.
    #[inline]
    pub fn operands_with(
        self,
        first: usize,
        mut value_of: impl FnMut(Id) -> u64,
    ) -> impl Iterator<Item = u64> {
        (self.slot.result_kind as usize + first..self.slot.len.into()).map(move |word| {
            if self.is_id(word) {
                value_of(Id(self.word(word)))
            } else {
                self.word(word).into()
            }
        })
    }

    /// Whether the two differ in nothing but their result.
    #[inline]
    pub fn computes_like(self, other: Self) -> bool {
        (self.op, self.result_type()) == (other.op, other.result_type())
            && self.operands().iter().eq(other.operands())
    }

    /// The string that starts at an operand. It need not be UTF-8.
    pub fn text(self, operand: usize) -> Vec<u8> {
        let words = self.operands().iter().skip(operand);
        words
            .flat_map(|word| word.to_le_bytes())
            .take_while(|&byte| byte != 0)
            .collect()
    }
}
