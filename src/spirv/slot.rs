//! Where an instruction's words lie, and which of them are ids.

use std::ops::Range;

use super::Op;
use super::grammar::ResultKind;

/// An instruction's first words, and whatever follows a short one. Its fixed size spares a bounds check for each word.
pub(super) type Window = [u32; Slot::WINDOW];

/// A removed instruction is an `OpNop` without words. `op` and `len` lie as in its first word, to be copied as one.
#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct Slot {
    pub start: u32,
    pub op: Op,
    pub len: u16,
    /// Bit n is set if word n refers to an id. `Module::late_ids` covers the words beyond the window.
    pub ids: u16,
    pub result_kind: ResultKind,
}

impl Slot {
    pub const REMOVED: Self = Self {
        start: 0,
        len: 0,
        op: Op::Nop,
        result_kind: ResultKind::Nothing,
        ids: 0,
    };
    pub const WINDOW: usize = u16::BITS as usize;

    /// A window's worth of flags, as bits.
    pub fn mask(is_id: &[bool]) -> u16 {
        is_id
            .iter()
            .take(Self::WINDOW)
            .rfold(0, |mask, &is_id| mask << 1 | u16::from(is_id))
    }

    #[inline]
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.start as usize + usize::from(self.len)
    }

    #[inline]
    pub fn window(self, words: &[u32]) -> &Window {
        &words[self.start as usize..self.start as usize + Self::WINDOW]
            .as_chunks()
            .0[0]
    }

    #[inline]
    pub fn window_mut(self, words: &mut [u32]) -> &mut Window {
        &mut words[self.start as usize..self.start as usize + Self::WINDOW]
            .as_chunks_mut()
            .0[0]
    }

    /// Whether it reaches beyond its window. The hot loops leave that to a function of their own.
    #[inline]
    pub fn is_long(self) -> bool {
        usize::from(self.len) > Self::WINDOW
    }

    /// The same instruction, as if its result type were no id.
    #[inline(always)]
    pub fn without_result_type(self) -> Self {
        Self {
            ids: self.ids & u16::MAX << self.result_kind as u32,
            ..self
        }
    }

    /// The words in the window that refer to ids.
    #[inline(always)]
    pub fn early_ids(self) -> impl Iterator<Item = usize> {
        let mut mask = u32::from(self.ids);
        std::iter::from_fn(move || {
            let word = (mask != 0).then(|| mask.trailing_zeros() as usize % Self::WINDOW)?;
            mask &= mask - 1;
            Some(word)
        })
    }

    /// Those beyond it.
    pub fn late_ids(self, late_ids: &[bool]) -> impl Iterator<Item = usize> {
        (Self::WINDOW..self.len.into()).filter(move |word| late_ids[self.start as usize + word])
    }

    /// Where the result's number is kept.
    pub fn result_word(self) -> Option<usize> {
        (self.result_kind != ResultKind::Nothing)
            .then(|| self.start as usize + self.result_kind as usize - 1)
    }
}

/// The mask for a later window of an instruction.
#[cold]
#[inline(never)]
pub(super) fn late_mask(late_ids: &[bool], start: usize, end: usize) -> u32 {
    late_ids.get(start..end).map_or(0, Slot::mask).into()
}
