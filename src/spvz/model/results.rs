//! Codes an instruction's result id. An id is free if it has no home among the lists.

use super::ids::{Facts, list};
use super::token::{Token, add_step, step_between};
use super::{CURSOR, Model, OTHER_CURSOR};
use crate::spirv::Op;
use crate::spvz::coder::Coder;
use crate::spvz::contexts::{IS_NEXT_FREE, RESULT, RESULT_HISTORIES, RESULT_NUMBER};
use crate::spvz::shape::Shape;

/// How many ids a search for a free one or for a target passes at most.
const MAX_SKIP: u32 = 64;
/// From this number on, a step is a jump, after which the numbering may come back.
const SHORTEST_JUMP: u32 = 128;

// The sources of a result's token, which are also the first symbols.
/// The number is a step from the first free id after the cursor.
const FROM_CURSOR: u32 = CURSOR as u32;
const FROM_OTHER_CURSOR: u32 = OTHER_CURSOR as u32;
/// The number is a rank among the awaited labels.
const AWAITED: u32 = 2;
/// The first free target after the cursor. There is no number.
const NEXT_TARGET: u32 = 3;

// The other symbols.
const PREDICTED: u32 = 4;
/// From this symbol on: the next free id, the id after that, and so on.
const NEXT_FREE: u32 = 5;
const LAST_SYMBOL: u32 = 15;

#[inline(always)]
fn is_backward(step: u32) -> bool {
    step % 2 == 1
}

/// Whether the numbering leaves the cursor's place, to which it may later return.
#[inline(always)]
fn is_jump(token: Token) -> bool {
    match token.source {
        FROM_OTHER_CURSOR => true,
        FROM_CURSOR => token.number >= SHORTEST_JUMP || is_backward(token.number),
        _ => false,
    }
}

impl<C: Coder> Model<'_, C> {
    /// Codes the word at `at`.
    #[inline(always)]
    pub(super) fn result(&mut self, shape: Shape, at: usize) -> u32 {
        let id = if self.is_dense {
            self.cursors[CURSOR] = self.cursors[CURSOR].wrapping_add(1);
            self.cursors[CURSOR]
        } else {
            self.sparse_result(shape, self.words[at])
        };
        self.words[at] = id;
        self.highest_id = self.highest_id.max(id);
        id
    }

    #[inline(always)]
    fn sparse_result(&mut self, shape: Shape, word: u32) -> u32 {
        let token = self.result_token(shape, word);
        let id = self.peek_result(token);
        self.history.push(token.pack());
        if is_jump(token) {
            self.cursors[OTHER_CURSOR] = self.cursors[CURSOR];
        }
        if token.source != AWAITED {
            self.cursors[CURSOR] = id;
        }
        id
    }

    #[inline(always)]
    fn result_token(&mut self, shape: Shape, word: u32) -> Token {
        let prediction = self.history.prediction();
        let (symbol, number) = if C::ENCODES {
            self.result_symbol(word)
        } else {
            (0, 0)
        };

        let context = RESULT_HISTORIES * self.role(shape, prediction) + self.recent_results;
        let is_next_free = self.coder.flag(IS_NEXT_FREE + context, symbol == NEXT_FREE);
        let symbol = if is_next_free {
            NEXT_FREE
        } else {
            self.coder.symbol(RESULT + context, symbol)
        };
        let token = match symbol {
            NEXT_FREE.. => Token::new(FROM_CURSOR, 2 * (symbol - NEXT_FREE)),
            PREDICTED => Token::unpack(prediction),
            NEXT_TARGET => Token::new(NEXT_TARGET, 0),
            source => {
                let number = self.coder.number(RESULT_NUMBER + source as usize, number);
                Token { source, number }
            }
        };

        let recent_results = (self.recent_results << 1) | usize::from(symbol != NEXT_FREE);
        self.recent_results = recent_results % RESULT_HISTORIES;
        token
    }

    /// Sorts instructions into eight groups, which compilers number in different ways.
    #[inline(always)]
    fn role(&self, shape: Shape, prediction: u32) -> usize {
        if !self.ids.is_in_code {
            return 0;
        }
        match shape.op() {
            Op::Label => 1,
            Op::Variable => 2,
            Op::Function | Op::FunctionParameter | Op::Phi => 3,
            _ => 4 + 2 * usize::from(self.history.is_strong()) + usize::from(prediction != 0),
        }
    }

    /// The encoder's symbol for a result, and the number that goes with it.
    fn result_symbol(&self, id: u32) -> (u32, u32) {
        let step_from = |source| step_between(self.peek_result(Token::new(source, 0)), id);
        let step = step_from(FROM_CURSOR);
        if step == 0 {
            return (NEXT_FREE, 0);
        }
        if let Some((list::AWAITED, rank)) = self.ids.find(id) {
            return (AWAITED, rank);
        }
        if self.peek_result(Token::new(NEXT_TARGET, 0)) == id {
            return (NEXT_TARGET, 0);
        }
        if self.peek_result(Token::unpack(self.history.prediction())) == id {
            return (PREDICTED, 0);
        }

        let skipped_ids = step / 2;
        if !is_backward(step) && skipped_ids <= LAST_SYMBOL - NEXT_FREE {
            return (NEXT_FREE + skipped_ids, 0);
        }
        let other_step = step_from(FROM_OTHER_CURSOR);
        let is_other_much_nearer = other_step < step / 4;
        if is_other_much_nearer {
            (FROM_OTHER_CURSOR, other_step)
        } else {
            (FROM_CURSOR, step)
        }
    }

    /// The id that a token stands for. No list or cursor changes.
    #[inline(always)]
    fn peek_result(&self, token: Token) -> u32 {
        match token.source {
            AWAITED => self.ids.at(list::AWAITED, token.number),
            NEXT_TARGET => {
                let is_free_target = |facts: Facts| facts.is_free() && facts.is_target;
                self.next_id(self.cursors[CURSOR], is_free_target)
            }
            // A predicted token may have any source.
            source => {
                let cursor = self.cursors[source as usize % 2];
                add_step(self.next_id(cursor, Facts::is_free), token.number)
            }
        }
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
}
