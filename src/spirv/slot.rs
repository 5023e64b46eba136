//! Where an instruction's words lie, and which of them are ids.
//!
//! Nearly every instruction fits in a *window*: the 16 words from its first one on. The ids in the
//! window are its *early* ids, and a bit mask locates them. Those beyond it are its *late* ids.

use std::ops::Range;

use super::Op;
use super::grammar::ResultKind;

/// An instruction's first words, and whatever follows a short one. The fixed size spares a bounds
/// check for each word.
pub(super) type Window = [u32; Slot::WINDOW];

/// `op` and `len` are laid out as in the instruction's first word, so that they are copied as one.
#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct Slot {
    /// The offset of the first word in `Module::words`.
    pub start: u32,
    pub op: Op,
    pub len: u16,
    /// Bit n is set if word n refers to an id. `Module::late_ids` covers the words beyond the
    /// window.
    pub ids: u16,
    pub result_kind: ResultKind,
}

impl Slot {
    /// A removed instruction is an `OpNop` without words.
    pub const REMOVED: Self = Self {
        start: 0,
        len: 0,
        op: Op::Nop,
        result_kind: ResultKind::Nothing,
        ids: 0,
    };
    pub const WINDOW: usize = u16::BITS as usize;

    /// Packs a window's worth of flags into bits, with the first flag in the lowest.
    pub fn mask(is_id: &[bool]) -> u16 {
        let flags = is_id.iter().take(Self::WINDOW);
        flags.rfold(0, |mask, &flag| (mask << 1) | u16::from(flag))
    }

    #[inline(always)]
    pub fn is_removed(self) -> bool {
        self.len == 0
    }

    /// The offset in `Module::words` of the instruction's word number `word`.
    #[inline(always)]
    pub fn offset_of(self, word: usize) -> usize {
        self.start as usize + word
    }

    /// The offset in `Module::words` of the result's number.
    pub fn result_offset(self) -> Option<usize> {
        if self.result_kind == ResultKind::Nothing {
            return None;
        }
        Some(self.offset_of(self.result_kind.result_word()))
    }

    #[inline]
    pub fn range(self) -> Range<usize> {
        let start = self.start as usize;
        start..start + usize::from(self.len)
    }

    #[inline]
    pub fn window(self, words: &[u32]) -> &Window {
        let start = self.start as usize;
        let (windows, _) = words[start..start + Self::WINDOW].as_chunks();
        &windows[0]
    }

    #[inline]
    pub fn window_mut(self, words: &mut [u32]) -> &mut Window {
        let start = self.start as usize;
        let (windows, _) = words[start..start + Self::WINDOW].as_chunks_mut();
        &mut windows[0]
    }

    /// Whether the instruction reaches beyond its window. The hot loops leave the words there to a
    /// separate function.
    #[inline]
    pub fn is_long(self) -> bool {
        usize::from(self.len) > Self::WINDOW
    }

    /// The same instruction, as if its result type were no id.
    #[inline(always)]
    pub fn without_result_type(self) -> Self {
        let operand_bits = u16::MAX << self.result_kind.first_operand_word();
        Self {
            ids: self.ids & operand_bits,
            ..self
        }
    }

    /// The words in the window that refer to ids.
    #[inline(always)]
    pub fn early_ids(self) -> impl Iterator<Item = usize> {
        let mut mask = u32::from(self.ids);
        std::iter::from_fn(move || {
            if mask == 0 {
                return None;
            }
            // The remainder changes nothing, but spares the caller a bounds check.
            Some(take_lowest_bit(&mut mask) % Self::WINDOW)
        })
    }

    /// The words beyond the window that refer to ids.
    pub fn late_ids(self, late_ids: &[bool]) -> impl Iterator<Item = usize> {
        let late_words = Self::WINDOW..usize::from(self.len);
        late_words.filter(move |&word| late_ids[self.offset_of(word)])
    }
}

/// Clears the lowest set bit of a mask that has one, and returns the bit's index.
#[inline(always)]
pub(super) fn take_lowest_bit(mask: &mut u32) -> usize {
    let index = mask.trailing_zeros() as usize;
    *mask &= *mask - 1;
    index
}

/// The mask of the ids in a later window of an instruction. That window starts at `start`, and the
/// instruction ends at `end`.
#[cold]
#[inline(never)]
pub(super) fn late_mask(late_ids: &[bool], start: usize, end: usize) -> u32 {
    late_ids.get(start..end).map_or(0, Slot::mask).into()
}
