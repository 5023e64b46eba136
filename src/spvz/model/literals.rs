//! Codes an operand of the kinds `Literal`, `Step`, `Target` and `Nibbles`.

use super::token::{add_step, step_between};
use super::{Model, STEP_SLOTS};
use crate::spvz::coder::Coder;
use crate::spvz::contexts::{
    LITERAL_DIGITS, LITERAL_HIT, NIBBLE, ROUND, STEP_DIGITS, TARGET_DIGITS,
};
use crate::spvz::shape::Kind;

impl<C: Coder> Model<'_, C> {
    #[inline(always)]
    pub(super) fn literal_operand(
        &mut self,
        kind: Kind,
        site: usize,
        position: usize,
        word: u32,
    ) -> u32 {
        let slot = (usize::from(self.last_shape) * 3 + position) % STEP_SLOTS;
        let base = match kind {
            Kind::Target => Some(self.last_target),
            Kind::Step => Some(self.steps[slot]),
            _ => None,
        };

        let number = base.map_or(word, |base| step_between(base, word));
        let number = self.literal_number(kind, site, number);
        let word = base.map_or(number, |base| add_step(base, number));

        match kind {
            Kind::Target => {
                self.last_target = word;
                self.ids.facts_mut(word).is_target = true;
            }
            Kind::Step => self.steps[slot] = word,
            _ => {}
        }
        word
    }

    /// Codes the literal or its step, and adds that to the history.
    #[inline(always)]
    fn literal_number(&mut self, kind: Kind, site: usize, number: u32) -> u32 {
        let prediction = self.history.prediction();
        let digit_contexts = match kind {
            Kind::Target => TARGET_DIGITS,
            Kind::Step => STEP_DIGITS,
            _ => LITERAL_DIGITS,
        };
        let number = if self.history.is_strong() && self.literal_hit(number == prediction) {
            prediction
        } else if kind == Kind::Nibbles {
            self.nibbles(number)
        } else {
            self.coder.exact_number(site, digit_contexts, number)
        };
        self.history.note(number == prediction);
        self.history.push(number);
        number
    }

    /// Codes whether the prediction holds.
    #[inline(always)]
    fn literal_hit(&mut self, is_predicted: bool) -> bool {
        self.coder
            .flag(LITERAL_HIT + self.history.trust(), is_predicted)
    }

    /// Codes the high half four bits at a time, each nibble in the context of the one before. The
    /// low half follows, unless it is 0.
    #[inline(never)]
    fn nibbles(&mut self, word: u32) -> u32 {
        let mut high_half = self.coder.symbol(NIBBLE, word >> 28);
        for place in 0..3 {
            let previous = high_half as usize % 16;
            let context = NIBBLE + 1 + 16 * place + previous;
            let nibble = (word >> (24 - 4 * place)) & 0xF;
            high_half = (high_half << 4) | self.coder.symbol(context, nibble);
        }

        let is_round = self.coder.flag(ROUND, word & 0xFFFF == 0);
        if is_round {
            return high_half << 16;
        }
        let second_byte = self.coder.digits(8, word >> 8);
        let first_byte = self.coder.digits(8, word);
        (high_half << 16) | (second_byte << 8) | first_byte
    }
}
