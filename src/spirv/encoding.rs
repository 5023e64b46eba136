//! How an instruction is packed into words.

use super::Op;

/// The word that holds the result type, in an instruction that has one.
pub const RESULT_TYPE_WORD: usize = 1;

/// The first word of an instruction: its word count in the high half, and its opcode in the low.
#[inline(always)]
pub fn first_word(op: Op, word_count: usize) -> u32 {
    ((word_count as u32) << 16) | u32::from(op.0)
}

#[inline(always)]
pub fn opcode_of(first_word: u32) -> Op {
    Op(first_word as u16)
}

#[inline(always)]
pub fn word_count_of(first_word: u32) -> usize {
    first_word as usize >> 16
}

/// Whether a word's last byte is zero, as it is in the last word of every string.
#[inline(always)]
pub fn ends_in_nul(word: u32) -> bool {
    word >> 24 == 0
}
