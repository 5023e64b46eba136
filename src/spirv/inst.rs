//! A borrowed view of one instruction's words. `accessors.rs` names the operands.

use std::ops::Range;

use super::encoding::RESULT_TYPE_WORD;
use super::grammar::ResultKind;
use super::slot::{Slot, Window, late_mask, take_lowest_bit};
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
    /// The offsets from the start of the current window to the end of the instruction.
    rest: Range<usize>,
    /// A bit for each id that is left in the current window.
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
        let offset = self.rest.start + take_lowest_bit(&mut self.mask);
        Some(Id(self.module.words[offset]))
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
            self.id_at(RESULT_TYPE_WORD)
        } else {
            Id::NONE
        }
    }

    #[inline]
    pub fn operands(self) -> &'a [u32] {
        let Range { start, end } = self.slot.range();
        let operands = start + self.word_of(0)..end;
        // The range is backwards for a removed instruction.
        self.module.words.get(operands).unwrap_or_default()
    }

    /// The words between the opcode and the operands.
    #[cfg(feature = "writer")]
    pub fn leading_words(self) -> &'a [u32] {
        let words = &self.module.words[self.slot.range()];
        &words[1..self.word_of(0)]
    }

    /// The operand as a literal, or 0 if there is none.
    #[inline]
    pub fn literal(self, operand: usize) -> u32 {
        let word = self.word_of(operand);
        if word < self.word_count() {
            self.word(word)
        } else {
            0
        }
    }

    /// The operand as an id, or `Id::NONE` if it is a literal or there is none.
    #[inline]
    pub fn id(self, operand: usize) -> Id {
        self.id_at(self.word_of(operand))
    }

    #[inline(always)]
    fn word_count(self) -> usize {
        self.slot.len.into()
    }

    /// Which word of the instruction holds this operand.
    #[inline(always)]
    fn word_of(self, operand: usize) -> usize {
        self.slot.result_kind.first_operand_word() + operand
    }

    #[inline]
    fn word(self, word: usize) -> u32 {
        match self.window.get(word) {
            Some(&value) => value,
            None => self.module.words[self.slot.offset_of(word)],
        }
    }

    #[inline]
    fn is_id(self, word: usize) -> bool {
        if word < Slot::WINDOW {
            (self.slot.ids >> word) & 1 == 1
        } else {
            word < self.word_count() && self.module.late_ids[self.slot.offset_of(word)]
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
        self.ids_from_word(0)
    }

    /// Like `uses`, for the loops over all code: it is quicker, since the rare long instruction has
    /// its own loop.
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
        self.ids_from_word(self.word_of(first))
    }

    #[inline(always)]
    fn ids_from_word(self, first_word: usize) -> Uses<'a> {
        let Range { start, end } = self.slot.range();
        // To start beyond the first window, `Uses` gets an empty one that ends just before that
        // word.
        let window_start = first_word.saturating_sub(Slot::WINDOW);
        let skipped_bits = first_word.min(Slot::WINDOW);
        Uses {
            module: self.module,
            rest: start + window_start..end,
            mask: (u32::from(self.slot.ids) >> skipped_bits) << skipped_bits,
        }
    }

    /// The operands from `first` on, with each id turned into a number by `value_of`.
    #[inline]
    pub fn operands_with(
        self,
        first: usize,
        mut value_of: impl FnMut(Id) -> u64,
    ) -> impl Iterator<Item = u64> {
        (self.word_of(first)..self.word_count()).map(move |word| {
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
        self.op == other.op
            && self.result_type() == other.result_type()
            && self.operands().iter().eq(other.operands())
    }

    /// The string that starts at an operand. It need not be UTF-8.
    pub fn text(self, operand: usize) -> Vec<u8> {
        let words = self.operands().iter().skip(operand);
        let bytes = words.flat_map(|word| word.to_le_bytes());
        bytes.take_while(|&byte| byte != 0).collect()
    }
}
