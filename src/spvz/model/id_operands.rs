//! Codes an operand that is an id or a label: its token is the predicted one, or is spelled out.

use std::hint::select_unpredictable;

use super::ids::{class, list};
use super::operands::Operands;
use super::token::{Token, add_step, step_between};
use super::{CURSOR, Model};
use crate::spirv::Op;
use crate::spvz::coder::Coder;
use crate::spvz::contexts::{ID_HIT, RANK, RANK_SIZES, RARE_SOURCE, STEP, TRUST_LEVELS};
use crate::spvz::shape::{Kind, Shape};

// The sources of a token. Those below these are the lists, and their number is a rank.
/// The number is a step from the operand's base.
const FROM_STEP: u32 = list::COUNT;
/// The number is the id.
const ITSELF: u32 = list::COUNT + 1;

// The symbols for a token. Those below these count the sources from the operand's first list.
/// The top of the operand's first list.
const TOP: u32 = 13;
const PREDICTED: u32 = 14;
/// The source follows in another symbol.
const RARE: u32 = 15;

/// Among the symbols for a rare source: it comes before the lists of types, and follows in digits.
const EARLY_SOURCE: u32 = 15;

/// The list in which an operand is most likely found.
#[inline(always)]
fn first_list(kind: Kind) -> u32 {
    if kind == Kind::Label {
        list::AWAITED
    } else {
        list::UNUSED
    }
}

/// The encoder's symbol for `token`. `is_predicted` says that the prediction names the same id.
#[inline(always)]
fn symbol_for(token: Token, kind: Kind, is_predicted: bool) -> u32 {
    let first = first_list(kind);
    if token == Token::new(first, 0) {
        TOP
    } else if is_predicted && token.number > 0 {
        PREDICTED
    } else if (first..first + TOP).contains(&token.source) {
        token.source - first
    } else {
        RARE
    }
}

impl<C: Coder> Model<'_, C> {
    /// `kind` is `Id` or `Label`.
    #[inline(always)]
    pub(super) fn id_operand(
        &mut self,
        shape: Shape,
        kind: Kind,
        operands: &mut Operands,
        word: u32,
    ) -> u32 {
        let prediction = self.history.prediction();
        let site = operands.next_site(kind);
        let base = self.step_base(kind);

        let mut token = Token::unpack(prediction);
        let is_predicted = C::ENCODES && self.peek_operand(token, base) == word;
        let is_hit = self.history.is_strong() && self.id_hit(prediction, is_predicted);
        if !is_hit {
            let mut wanted = Token::default();
            let mut symbol = 0;
            if C::ENCODES {
                wanted = self.token_for(word, base);
                symbol = symbol_for(wanted, kind, is_predicted);
            }
            let context = site + usize::from(self.has_no_likely_top(kind));
            symbol = self.coder.symbol(context, symbol);
            if symbol == TOP {
                token = Token::new(first_list(kind), 0);
            } else if symbol != PREDICTED {
                token = self.spelled_token(kind, symbol, wanted);
            }
        }

        let id = match token.source {
            ..list::COUNT => self.ids.take(token.source, token.number),
            FROM_STEP => {
                let id = add_step(base, token.number);
                self.note_forward_reference(shape, kind, id);
                id
            }
            _ => token.number,
        };
        self.record_token(token, id, prediction);
        operands.push_id(id);
        id
    }

    /// Where an operand's step starts: at the latest result or, for a label in a module that is not
    /// dense, at the latest new label if that is higher.
    #[inline(always)]
    fn step_base(&self, kind: Kind) -> u32 {
        if kind == Kind::Label && !self.is_dense {
            self.cursors[CURSOR].max(self.last_label)
        } else {
            self.cursors[CURSOR]
        }
    }

    /// The id that a token stands for. No list changes.
    fn peek_operand(&self, token: Token, base: u32) -> u32 {
        match token.source {
            ..list::COUNT => self.ids.at(token.source, token.number),
            FROM_STEP => add_step(base, token.number),
            _ => token.number,
        }
    }

    #[inline(always)]
    fn token_for(&self, id: u32, base: u32) -> Token {
        match self.ids.find(id) {
            Some((list, rank)) => Token::new(list, rank),
            None => Token::new(FROM_STEP, step_between(base, id)),
        }
    }

    /// Codes whether the prediction holds. The top unused value, an id itself and all other tokens
    /// are trusted apart.
    #[inline(always)]
    fn id_hit(&mut self, prediction: u32, is_predicted: bool) -> bool {
        let names_id_itself = Token::unpack(prediction).source == ITSELF;
        let group = usize::from(prediction != 0) + usize::from(names_id_itself);
        let context = ID_HIT + TRUST_LEVELS * group + self.history.trust();
        self.coder.flag(context, is_predicted)
    }

    #[inline(always)]
    fn has_no_likely_top(&self, kind: Kind) -> bool {
        if kind == Kind::Label {
            self.ids.len(list::AWAITED) == 0
        } else {
            self.ids.top_class() == class::VOID
        }
    }

    /// Codes the rest of a token whose symbol is neither `TOP` nor `PREDICTED`.
    #[inline(always)]
    fn spelled_token(&mut self, kind: Kind, symbol: u32, wanted: Token) -> Token {
        let source = if symbol == RARE {
            self.rare_source(wanted.source)
        } else {
            (first_list(kind) + symbol).min(FROM_STEP)
        };
        let number = if source < list::COUNT {
            self.rank(source, wanted.number)
        } else {
            let context = STEP + 2 * usize::from(kind == Kind::Label) + usize::from(self.is_dense);
            self.coder.number(context, wanted.number)
        };
        Token { source, number }
    }

    /// Codes any source at all. The symbols count from the lists of types.
    #[inline(always)]
    fn rare_source(&mut self, source: u32) -> u32 {
        let context = RARE_SOURCE + usize::from(self.ids.is_in_code);
        let symbol = source.checked_sub(list::TYPES).unwrap_or(EARLY_SOURCE);
        let symbol = self.coder.symbol(context, symbol);
        if symbol == EARLY_SOURCE {
            self.coder.digits(4, source)
        } else {
            (list::TYPES + symbol).min(FROM_STEP)
        }
    }

    /// A rank's context is its list, and that list's size: 0 below 4 ids, and one more for each
    /// doubling.
    #[inline(always)]
    pub(super) fn rank(&mut self, list: u32, rank: u32) -> u32 {
        let size = (self.ids.len(list) | 3).ilog2().min(RANK_SIZES) - 1;
        self.coder
            .number(RANK + (RANK_SIZES * list + size) as usize, rank)
    }

    /// Notes an id that is in no list, most likely because it is defined further on.
    #[inline(always)]
    fn note_forward_reference(&mut self, shape: Shape, kind: Kind, id: u32) {
        if kind == Kind::Label {
            self.ids.push(list::AWAITED, id);
            self.last_label = id;
        } else if shape.op() == Op::FunctionCall {
            self.ids.push(list::FUNCTIONS, id);
        }
    }

    /// Adds the operand to the history. Where code repeats, it names the same declarations though
    /// their ranks change, and other values at the same ranks.
    #[inline(always)]
    fn record_token(&mut self, token: Token, id: u32, prediction: u32) {
        let is_declaration = (list::USED_LOCALS..list::AWAITED).contains(&token.source);
        // `&` in place of `&&` saves a branch.
        let is_kept_by_id = is_declaration & self.ids.is_in_code;
        let recorded =
            select_unpredictable(is_kept_by_id, Token::new(ITSELF, id).pack(), token.pack());
        self.history.note(recorded == prediction);
        self.history.push(recorded);
    }
}
