//! Where an instruction's words lie, and which of them are ids.

use std::ops::Range;

use super::Op;
use super::grammar::Yields;

/// An instruction's first words, and whatever follows a short one. Its fixed size spares a bounds check for each word.
pub(super) type Window = [u32; Slot::WINDOW];

/// A removed instruction is an `OpNop` without words.
#[derive(Clone, Copy)]
pub(super) struct Slot {
    pub start: u32,
    pub op: Op,
    pub len: u16,
    /// Bit n is set if word n refers to an id. `Module::late_ids` covers the words beyond the window.
    pub ids: u16,
    pub yields: Yields,
}

impl Slot {
    pub const REMOVED: Self = Self { start: 0, len: 0, op: Op::Nop, yields: Yields::Nothing, ids: 0 };
    pub const WINDOW: usize = u16::BITS as usize;

    /// A window's worth of flags, as bits.
    pub fn mask(is_id: &[bool]) -> u16 {
        is_id.iter().take(Self::WINDOW).rfold(0, |mask, &is_id| mask << 1 | u16::from(is_id))
    }

    #[inline]
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.start as usize + usize::from(self.len)
    }

    #[inline]
    pub fn window(self, words: &[u32]) -> &Window {
        &words[self.start as usize..self.start as usize + Self::WINDOW].as_chunks().0[0]
    }

    /// Calls `visit` with each word that refers to an id, and its index. The instruction starts at `at` in `words`,
    /// which may be a copy, and padding follows it.
    #[inline(always)]
    pub fn for_each_id(self, words: &mut [u32], at: usize, late_ids: &[bool], mut visit: impl FnMut(&mut u32, usize)) {
        let (mut mask, mut done) = (u32::from(self.ids), 0);
        loop {
            let window = &mut words[at + done..at + done + Self::WINDOW];
            while mask != 0 {
                let word = mask.trailing_zeros() as usize % Self::WINDOW;
                visit(&mut window[word], done + word);
                mask &= mask - 1;
            }
            done += Self::WINDOW;
            if done >= self.len.into() {
                return;
            }
            mask = late_mask(late_ids, self.start as usize + done, self.range().end);
        }
    }

    /// Where the result's number is kept.
    pub fn result_word(self) -> Option<usize> {
        (self.yields != Yields::Nothing).then(|| self.start as usize + self.yields as usize - 1)
    }
}

/// The mask for a later window of an instruction.
#[cold]
#[inline(never)]
pub(super) fn late_mask(late_ids: &[bool], start: usize, end: usize) -> u32 {
    late_ids.get(start..end).map_or(0, Slot::mask).into()
}
