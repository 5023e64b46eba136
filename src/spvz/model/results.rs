//! Codes an instruction's result type and result id, once its operands are known.

use super::ids::{Facts, list};
use super::operands::{FROM_STEP, Operands, split, token};
use super::{Model, unzigzag, zigzag};
use crate::spirv::Op;
use crate::spvz::coder::Coder;
use crate::spvz::contexts::{IS_NEXT_FREE, RESULT, RESULT_NUMBER, SHARED_SITES, STEP};
use crate::spvz::shape::{Form, Shape};

/// The symbols for a type. Below these are the four lists of types for rank 0, and then for any rank.
const SAME_AS_LAST: u32 = 8;
const TYPE_BY_STEP: u32 = 9;

/// How many ids a search for a free one or for a target passes at most.
const MAX_SKIP: u32 = 64;
/// A longer step is a jump, after which the numbering may come back.
const LONGEST_STEP: u32 = 128;

/// The sources of a result's token, which are also the first symbols. The first three come with a number.
const FROM_CURSOR: u32 = 0;
const FROM_OTHER_CURSOR: u32 = 1;
const AWAITED: u32 = 2;
const NEXT_TARGET: u32 = 3;
const PREDICTED: u32 = 4;
/// From this symbol on: the next free id, the one after that, and so on.
const NEXT_FREE: u32 = 5;

impl<C: Coder> Model<'_, C> {
    #[inline(always)]
    pub(super) fn derived_type(&self, form: Form, ids: &[u32]) -> u32 {
        let ty = self
            .ids
            .facts(ids[usize::from(form == Form::SecondType)])
            .link;
        std::hint::select_unpredictable(form == Form::FirstPart, self.ids.facts(ty).link, ty)
    }

    #[inline(always)]
    pub(super) fn result_type(&mut self, shape: Shape, operands: &Operands) -> u32 {
        let at = operands.start + 1;
        let ty = if shape.form() == Form::CodedType {
            self.coded_type(shape, operands, self.words[at])
        } else {
            self.derived_type(shape.form(), &operands.ids)
        };
        self.words[at] = ty;
        ty
    }

    #[inline(always)]
    fn coded_type(&mut self, shape: Shape, operands: &Operands, word: u32) -> u32 {
        // The first operand's type tells most, and a member's index or the function that is called tells the rest.
        let (first, last) = (
            self.ids.facts(operands.ids[0]).link,
            self.words[self.at - 1],
        );
        let detail = match shape.op() {
            Op::AccessChain
                if u32::from(self.ids.facts(last).home) == list::INTEGERS + 2
                    && self.at > operands.start + 3 =>
            {
                last
            }
            Op::FunctionCall => operands.ids[0],
            _ => 0,
        };
        let key =
            (first << 10 ^ detail << 20 ^ u32::from(self.last_shape)).wrapping_mul(0x9E37_79B1);
        let (slot, base) = ((key >> 23) as usize, self.cursors[0]);
        let (known, mut own, mut symbol) = (self.types[slot], (0, 0), 0);
        if C::ENCODES {
            let found = self
                .ids
                .find(word)
                .filter(|(list, _)| (list::TYPES..list::FUNCTIONS).contains(list));
            own = found.unwrap_or((FROM_STEP, zigzag(word.wrapping_sub(base))));
            symbol = match found {
                _ if word == known => SAME_AS_LAST,
                Some((list, rank)) => list - list::TYPES + 4 * rank.min(1),
                None => TYPE_BY_STEP,
            };
        }
        let site = if operands.site == 0 {
            SHARED_SITES
        } else {
            operands.site
        };
        let ty = match self.coder.symbol(site + usize::from(known == 0), symbol) {
            SAME_AS_LAST => known,
            symbol @ ..SAME_AS_LAST => {
                let list = list::TYPES + symbol % 4;
                let rank = if symbol < 4 {
                    0
                } else {
                    self.rank(list, own.1)
                };
                self.ids.take(list, rank)
            }
            _ => base.wrapping_add(unzigzag(self.coder.number(STEP, own.1))),
        };
        self.types[slot] = ty;
        ty
    }

    /// The first id after `cursor` that passes `is_wanted`, or the last one tried.
    #[inline(always)]
    fn next_id(&self, cursor: u32, is_wanted: impl Fn(Facts) -> bool) -> u32 {
        let mut id = cursor.wrapping_add(1);
        while !is_wanted(self.ids.facts(id)) && id.wrapping_sub(cursor) < MAX_SKIP {
            id = id.wrapping_add(1);
        }
        id
    }

    /// The id that a token stands for. Nothing moves.
    #[inline(always)]
    fn peek_result(&self, (source, number): (u32, u32)) -> u32 {
        match source {
            AWAITED => self.ids.at(list::AWAITED, number),
            NEXT_TARGET => {
                self.next_id(self.cursors[0], |facts| facts.home == 0 && facts.is_target)
            }
            _ => self
                .next_id(self.cursors[source as usize % 2], |facts| facts.home == 0)
                .wrapping_add(unzigzag(number)),
        }
    }

    /// The symbol for a result, and the number that goes with it.
    fn result_symbol(&self, word: u32) -> (u32, u32) {
        let step = |cursor| {
            (
                cursor,
                zigzag(word.wrapping_sub(self.peek_result((cursor, 0)))),
            )
        };
        let own = step(FROM_CURSOR);
        if own.1 == 0 {
            return (NEXT_FREE, 0);
        }
        let (other, prediction) = (step(FROM_OTHER_CURSOR), split(self.history.prediction()));
        match self
            .ids
            .find(word)
            .filter(|&(list, _)| list == list::AWAITED)
        {
            Some((_, rank)) => (AWAITED, rank),
            None if self.peek_result((NEXT_TARGET, 0)) == word => (NEXT_TARGET, 0),
            None if self.peek_result(prediction) == word => (PREDICTED, 0),
            None if own.1 % 2 == 0 && own.1 / 2 < 16 - NEXT_FREE => (NEXT_FREE + own.1 / 2, 0),
            None if other.1 < own.1 / 4 => other,
            None => own,
        }
    }

    /// Codes the word at `at`.
    #[inline(always)]
    pub(super) fn result(&mut self, shape: Shape, at: usize) -> u32 {
        let id = if self.is_dense {
            self.cursors[0] = self.cursors[0].wrapping_add(1);
            self.cursors[0]
        } else {
            self.sparse_result(shape, self.words[at])
        };
        (self.words[at], self.highest_id) = (id, self.highest_id.max(id));
        id
    }

    #[inline(always)]
    fn sparse_result(&mut self, shape: Shape, word: u32) -> u32 {
        let (prediction, (symbol, own)) = (
            self.history.prediction(),
            if C::ENCODES {
                self.result_symbol(word)
            } else {
                (0, 0)
            },
        );
        let role = match shape.op() {
            _ if !self.ids.is_in_code => 0,
            Op::Label => 1,
            Op::Variable => 2,
            Op::Function | Op::FunctionParameter | Op::Phi => 3,
            _ => 4 + 2 * usize::from(self.history.is_strong()) + usize::from(prediction != 0),
        };
        let context = 4 * role + self.last_result;
        let is_next_free = self.coder.flag(IS_NEXT_FREE + context, symbol == NEXT_FREE);
        let symbol = if is_next_free {
            NEXT_FREE
        } else {
            self.coder.symbol(RESULT + context, symbol)
        };
        let (source, number) = match symbol {
            NEXT_FREE.. => (FROM_CURSOR, 2 * (symbol - NEXT_FREE)),
            PREDICTED => split(prediction),
            NEXT_TARGET => (NEXT_TARGET, 0),
            _ => (
                symbol,
                self.coder.number(RESULT_NUMBER + symbol as usize, own),
            ),
        };
        self.last_result = (self.last_result << 1 | usize::from(symbol != NEXT_FREE)) % 4;
        let id = self.peek_result((source, number));
        self.history.push(token(source, number));
        if source == FROM_OTHER_CURSOR
            || (source == FROM_CURSOR && (number >= LONGEST_STEP || number % 2 == 1))
        {
            self.cursors[1] = self.cursors[0];
        }
        if source != AWAITED {
            self.cursors[0] = id;
        }
        id
    }
}
