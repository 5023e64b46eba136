//! Codes a string as characters, and as copies of earlier bytes of the module.

use super::Model;
use crate::spvz::coder::Coder;
use crate::spvz::contexts::{CHARACTER, COPY, RARE_CHARACTER};
use crate::spvz::shape::{Form, Shape};

/// In place of a character.
const COPIED: u16 = 256;
const SHORTEST_COPY: usize = 4;
const WINDOW: usize = 1 << 16;
/// The encoder remembers this many places for each hash.
const WAYS: usize = 4;
const INDEX_BITS: u32 = 10;

/// Letters have a context each, and the other characters share some.
const CONTEXT_AFTER: [u8; 256] = {
    let (mut contexts, mut character) = ([0; 256], 0);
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

/// ASCII as its two halves. A high half of 8 is followed by seven digits beyond ASCII, and a higher one means a copy.
fn rare_character(coder: &mut impl Coder, character: u16) -> u16 {
    let character = u32::from(character);
    match coder.symbol(RARE_CHARACTER, (character >> 4).min(8) + (character >> 8)) {
        high @ ..8 => {
            (high << 4 | coder.symbol(RARE_CHARACTER + 1 + high as usize, character & 0xF)) as u16
        }
        8 => 0x80 | coder.digits(7, character) as u16,
        _ => COPIED,
    }
}

impl<C: Coder> Model<'_, C> {
    /// Counting through the words, each from its lowest byte.
    #[inline(always)]
    fn byte(&self, at: usize) -> u8 {
        self.words
            .get(at / 4)
            .map_or(0, |word| (word >> (at % 4 * 8)) as u8)
    }

    /// Codes the string from word `first` on, in the instruction at `start`. It ends with its first zero, whether that is
    /// a character or copied.
    #[inline(never)]
    pub(super) fn text(&mut self, start: usize, shape: Shape, first: usize) -> Option<()> {
        if !C::ENCODES {
            // A copy may reach the words that are written last.
            self.words[start..start + shape.form().min(Form::CodedType) as usize].fill(0);
        }
        let (mut at, mut word, mut last) = (4 * first, 0, 0u8);
        while !self.coder.is_overrun() {
            let (distance, length) = if C::ENCODES {
                self.find_copy(at)
            } else {
                (0, 0)
            };
            let wanted = if length > 0 {
                COPIED
            } else {
                self.byte(at).into()
            };
            let symbol = self.coder.follower(
                CHARACTER + usize::from(CONTEXT_AFTER[usize::from(last)]),
                wanted,
                |coder| rare_character(coder, wanted),
            );
            let (from, length) = if symbol == COPIED {
                let (distance, length) = self.copy(distance as u32, length as u32);
                (at.checked_sub(distance as usize)?, length)
            } else {
                (0, 1)
            };
            for from in (from..).take(length as usize) {
                last = if symbol == COPIED {
                    self.byte(from)
                } else {
                    symbol as u8
                };
                word = u32::from(last) << (at % 4 * 8) | if at % 4 == 0 { 0 } else { word };
                if C::ENCODES {
                    self.remember(at);
                } else {
                    *self.words.get_mut(at / 4)? = word;
                }
                at += 1;
                if last == 0 {
                    self.at = at.div_ceil(4);
                    return Some(());
                }
            }
        }
        None
    }

    /// The distance as its number of digits after the leading 1, and those; then the length.
    #[inline(always)]
    fn copy(&mut self, distance: u32, length: u32) -> (u32, u32) {
        let count = self.coder.symbol(COPY, (distance | 1).ilog2());
        let distance = 1 << count | self.coder.digits(count, distance);
        let extra = self
            .coder
            .number(COPY + 1, length.wrapping_sub(SHORTEST_COPY as u32));
        (distance, extra.saturating_add(SHORTEST_COPY as u32))
    }

    fn slot(&self, at: usize) -> usize {
        let bytes = u32::from_le_bytes(std::array::from_fn(|nth| self.byte(at + nth)));
        WAYS * (bytes.wrapping_mul(0x9E37_79B1) >> (32 - INDEX_BITS)) as usize
    }

    fn remember(&mut self, at: usize) {
        let slot = self.slot(at);
        self.texts.resize(WAYS << INDEX_BITS, 0);
        self.texts.copy_within(slot..slot + WAYS - 1, slot + 1);
        self.texts[slot] = at as u32;
    }

    /// The distance and length of the longest copy, or zeros. It never reaches past a string's end.
    fn find_copy(&self, at: usize) -> (usize, usize) {
        let length_from = |from: usize| {
            let agreeing = (0..)
                .take_while(|&nth| {
                    self.byte(from + nth) == self.byte(at + nth) && self.byte(at + nth) != 0
                })
                .count();
            agreeing + usize::from(self.byte(from + agreeing) == self.byte(at + agreeing))
        };
        let sources = self
            .texts
            .iter()
            .skip(self.slot(at))
            .take(WAYS)
            .map(|&from| from as usize);
        let copies = sources
            .filter(|&from| from != 0 && at - from < WINDOW)
            .map(|from| (at - from, length_from(from)));
        copies
            .filter(|copy| copy.1 >= SHORTEST_COPY)
            .min_by_key(|copy| std::cmp::Reverse(copy.1))
            .unwrap_or_default()
    }
}
