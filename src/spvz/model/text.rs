//! Codes a string as characters, and as copies of earlier bytes of the module.

use super::{HASH_MULTIPLIER, Model};
use crate::spvz::coder::Coder;
use crate::spvz::contexts::{CHARACTER, COPY, RARE_CHARACTER};
use crate::spvz::shape::Shape;

/// In place of a character: a copy follows.
const COPIED: u16 = 256;
const SHORTEST_COPY: u32 = 4;
const WINDOW: usize = 1 << 16;
/// The encoder remembers this many places for each hash.
const WAYS: usize = 4;
const INDEX_BITS: u32 = 10;

// The symbols for a rare character. Those below these are the high half of an ASCII character.
const BEYOND_ASCII: u32 = 8;
const RARE_COPY: u32 = 9;

/// Letters have a context each, and the other characters share some.
const CONTEXT_AFTER: [u8; 256] = {
    let mut contexts = [0; 256];
    let mut character = 0;
    while character < 256 {
        contexts[character] = match character as u8 {
            letter @ 0x40..0x80 => letter - 0x40,
            0 => 64,
            b'0'..=b'9' => 65,
            b' ' => 66,
            b'.' => 67,
            b'(' => 68,
            b';' => 69,
            b'\n' => 70,
            _ => 71,
        };
        character += 1;
    }
    contexts
};

/// A run of bytes that repeats earlier ones.
#[derive(Clone, Copy, Default)]
struct BackReference {
    distance: u32,
    length: u32,
}

/// Codes a character that is no follower, or `COPIED`.
fn rare_character(coder: &mut impl Coder, character: u16) -> u16 {
    let bits = u32::from(character);
    let symbol = if character == COPIED {
        RARE_COPY
    } else {
        (bits >> 4).min(BEYOND_ASCII)
    };
    match coder.symbol(RARE_CHARACTER, symbol) {
        high @ ..BEYOND_ASCII => {
            let low = coder.symbol(RARE_CHARACTER + 1 + high as usize, bits & 0xF);
            ((high << 4) | low) as u16
        }
        BEYOND_ASCII => 0x80 | coder.digits(7, bits) as u16,
        _ => COPIED,
    }
}

impl<C: Coder> Model<'_, C> {
    /// A byte of the module, or 0 beyond its end. Each word counts from its lowest byte.
    #[inline(always)]
    fn byte(&self, at: usize) -> u8 {
        self.words
            .get(at / 4)
            .map_or(0, |word| (word >> (at % 4 * 8)) as u8)
    }

    /// Codes the string from word `first` on, in the instruction at `start`. It ends with its first
    /// zero, whether that is a character or copied.
    #[inline(never)]
    pub(super) fn text(&mut self, start: usize, shape: Shape, first: usize) -> Option<()> {
        if !C::ENCODES {
            // A copy may reach the words that are written last.
            self.words[start..start + shape.form().leading_words()].fill(0);
        }

        let mut at = 4 * first;
        let mut word = 0;
        let mut last_byte = 0u8;
        while !self.coder.is_overrun() {
            let found_copy = if C::ENCODES { self.find_copy(at) } else { None };
            let character = match found_copy {
                Some(_) => COPIED,
                None => self.byte(at).into(),
            };
            let character = self.character(last_byte, character);

            // A character goes through the same loop as a copy of one byte.
            let mut source = 0;
            let mut length = 1;
            if character == COPIED {
                let copy = self.copy(found_copy.unwrap_or_default());
                source = at.checked_sub(copy.distance as usize)?;
                length = copy.length as usize;
            }
            for from in (source..).take(length) {
                last_byte = if character == COPIED {
                    self.byte(from)
                } else {
                    character as u8
                };
                let earlier_bytes = if at.is_multiple_of(4) { 0 } else { word };
                word = earlier_bytes | (u32::from(last_byte) << (at % 4 * 8));
                if C::ENCODES {
                    self.remember(at);
                } else {
                    *self.words.get_mut(at / 4)? = word;
                }
                at += 1;
                if last_byte == 0 {
                    self.at = at.div_ceil(4);
                    return Some(());
                }
            }
        }
        None
    }

    /// Codes a character, or `COPIED`.
    #[inline(always)]
    fn character(&mut self, previous: u8, character: u16) -> u16 {
        let context = CHARACTER + usize::from(CONTEXT_AFTER[usize::from(previous)]);
        let escape = |coder: &mut C| rare_character(coder, character);
        self.coder.follower(context, character, escape)
    }

    /// Codes how many digits follow the distance's leading 1, then those digits, then the length.
    #[inline(always)]
    fn copy(&mut self, copy: BackReference) -> BackReference {
        let digit_count = self.coder.symbol(COPY, (copy.distance | 1).ilog2());
        let digits = self.coder.digits(digit_count, copy.distance);
        let extra_length = copy.length.wrapping_sub(SHORTEST_COPY);
        let extra_length = self.coder.number(COPY + 1, extra_length);
        BackReference {
            distance: (1 << digit_count) | digits,
            length: extra_length.saturating_add(SHORTEST_COPY),
        }
    }

    /// Where `texts` has the places of the four bytes from `at` on.
    fn text_slot(&self, at: usize) -> usize {
        let bytes = u32::from_le_bytes(std::array::from_fn(|offset| self.byte(at + offset)));
        let hash = bytes.wrapping_mul(HASH_MULTIPLIER) >> (u32::BITS - INDEX_BITS);
        WAYS * hash as usize
    }

    fn remember(&mut self, at: usize) {
        let slot = self.text_slot(at);
        self.texts.resize(WAYS << INDEX_BITS, 0);
        self.texts.copy_within(slot..slot + WAYS - 1, slot + 1);
        self.texts[slot] = at as u32;
    }

    /// The longest copy for the bytes from `at` on. Of several that are as long, the nearest.
    fn find_copy(&self, at: usize) -> Option<BackReference> {
        let mut best = BackReference::default();
        for &place in self.texts.iter().skip(self.text_slot(at)).take(WAYS) {
            let from = place as usize;
            if from == 0 || at - from >= WINDOW {
                continue;
            }
            let length = self.common_length(from, at) as u32;
            if length > best.length {
                let distance = (at - from) as u32;
                best = BackReference { distance, length };
            }
        }
        (best.length >= SHORTEST_COPY).then_some(best)
    }

    /// How many bytes agree from the two places on, up to and with a string's terminator.
    fn common_length(&self, from: usize, at: usize) -> usize {
        let mut length = 0;
        loop {
            let byte = self.byte(at + length);
            if self.byte(from + length) != byte {
                return length;
            }
            length += 1;
            if byte == 0 {
                return length;
            }
        }
    }
}
