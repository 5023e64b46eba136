//! Codes operands: each is the predicted token, or else is spelled out.

use super::ids::{class, list};
use super::{Model, unzigzag, zigzag};
use crate::spirv::Op;
use crate::spvz::coder::Coder;
use crate::spvz::contexts::{
    ID_HIT, KIND, LITERAL_DIGITS, LITERAL_HIT, NIBBLE, RANK, RARE_SOURCE, ROUND, SHARED_SITES, STEP,
};
use crate::spvz::describe::Description;
use crate::spvz::shape::{Kind, Shape};

/// A token for an id has its source in this many low bits, and a number above them. The first sources are the lists,
/// with a rank.
const SOURCE_BITS: u32 = 5;
/// A step from the latest result. For a label in a module that is not dense, from the latest new label if that is higher.
pub const FROM_STEP: u32 = list::COUNT;
/// The id itself.
const ITSELF: u32 = list::COUNT + 1;

/// The symbols for a value's source. Below these, the symbol is the list.
const TOP: u32 = 13;
const PREDICTED: u32 = 14;
const RARE: u32 = 15;

/// What the operands so far say about the rest of the instruction.
#[derive(Default)]
pub struct Operands {
    /// The instruction's first word.
    pub start: usize,
    /// The next of the shape's own contexts, or 0.
    pub site: usize,
    /// The first two ids, a place for the others, and how many there are.
    pub ids: [u32; 3],
    pub id_count: usize,
}

impl Operands {
    /// The first context of the next operand.
    #[inline(always)]
    fn next_site(&mut self, kind: Kind) -> usize {
        let own = self.site;
        self.site += if own == 0 { 0 } else { kind.contexts() };
        if own == 0 {
            SHARED_SITES + 2 * kind as usize
        } else {
            own
        }
    }
}

#[inline(always)]
pub fn token(source: u32, number: u32) -> u32 {
    number << SOURCE_BITS | source
}

#[inline(always)]
pub fn split(token: u32) -> (u32, u32) {
    (token % (1 << SOURCE_BITS), token >> SOURCE_BITS)
}

impl<C: Coder> Model<'_, C> {
    #[inline(always)]
    pub(super) fn operands(
        &mut self,
        shape: Shape,
        description: &Description,
        operands: &mut Operands,
    ) -> Option<()> {
        let (mut listed, mut recent) = (shape.kinds(), 0);
        for position in 0.. {
            if listed == 0 {
                break;
            }
            let mut kind = Kind::from_code(listed);
            if kind == Kind::Open {
                (kind, operands.site) =
                    (self.open_kind(recent, description.kinds.get(position)), 0);
            } else {
                listed >>= Kind::BITS;
            }
            recent = recent << Kind::BITS | kind as u32;
            let at = self.at;
            let word = if kind == Kind::Id {
                self.id_operand(shape, Kind::Id, operands, *self.words.get(at)?)
            } else {
                match kind {
                    Kind::End | Kind::Open => break,
                    Kind::Label => {
                        self.id_operand(shape, Kind::Label, operands, *self.words.get(at)?)
                    }
                    Kind::Fixed => shape.fixed(),
                    Kind::Text => {
                        self.text(operands.start, shape, at)?;
                        continue;
                    }
                    _ => self.literal_operand(
                        kind,
                        operands.next_site(kind),
                        position,
                        *self.words.get(at)?,
                    ),
                }
            };
            *self.words.get_mut(at)? = word;
            self.at += 1;
        }
        Some(())
    }

    /// Phis and switches alternate, so the context is the kind before the last.
    #[inline(always)]
    fn open_kind(&mut self, recent: u32, kind: Option<&Kind>) -> Kind {
        let context = KIND + 10 + (recent >> Kind::BITS) as usize % 16;
        Kind::from_code(
            self.coder
                .symbol(context, kind.map_or(0, |&kind| kind as u32)),
        )
    }

    /// The id that a token stands for. Nothing moves.
    fn peek(&self, (source, number): (u32, u32), base: u32) -> u32 {
        match source {
            ..list::COUNT => self.ids.at(source, number),
            FROM_STEP => base.wrapping_add(unzigzag(number)),
            _ => number,
        }
    }

    /// A rank's context is its list, and how long that is.
    #[inline(always)]
    pub(super) fn rank(&mut self, list: u32, rank: u32) -> u32 {
        let size = (self.ids.len(list) | 3).ilog2().min(6) - 1;
        self.coder.number(RANK + (6 * list + size) as usize, rank)
    }

    #[inline(always)]
    fn id_operand(&mut self, shape: Shape, kind: Kind, operands: &mut Operands, word: u32) -> u32 {
        let (prediction, is_label, site) = (
            self.history.prediction(),
            kind == Kind::Label,
            operands.next_site(kind),
        );
        let base = if is_label && !self.is_dense {
            self.cursors[0].max(self.last_label)
        } else {
            self.cursors[0]
        };
        let (mut source, mut number) = split(prediction);
        let (is_strong, is_right) = (
            self.history.is_strong(),
            C::ENCODES && self.peek((source, number), base) == word,
        );
        let is_hit = is_strong && {
            let class = usize::from(prediction != 0) + usize::from(source == ITSELF);
            self.coder
                .flag(ID_HIT + 64 * class + self.history.trust(), is_right)
        };
        if !is_hit {
            let (mut own, mut symbol) = ((0, 0), 0);
            if C::ENCODES {
                own = self
                    .ids
                    .find(word)
                    .unwrap_or((FROM_STEP, zigzag(word.wrapping_sub(base))));
                symbol = match own {
                    (list::AWAITED, 0) if is_label => TOP,
                    (list::UNUSED, 0) if !is_label => TOP,
                    _ if is_right && own.1 > 0 => PREDICTED,
                    (list::AWAITED.., _) if is_label => own.0 - list::AWAITED,
                    (..TOP, _) if !is_label => own.0,
                    _ => RARE,
                };
            }
            let is_bare = if is_label {
                self.ids.len(list::AWAITED) == 0
            } else {
                self.ids.top_class() == class::VOID
            };
            symbol = self.coder.symbol(site + usize::from(is_bare), symbol);
            if symbol == TOP {
                (source, number) = (
                    if is_label {
                        list::AWAITED
                    } else {
                        list::UNUSED
                    },
                    0,
                );
            } else if symbol != PREDICTED {
                source = if symbol == RARE {
                    self.rare_source(own.0)
                } else {
                    (symbol + if is_label { list::AWAITED } else { 0 }).min(FROM_STEP)
                };
                number = if source < list::COUNT {
                    self.rank(source, own.1)
                } else {
                    self.coder.number(
                        STEP + 2 * usize::from(is_label) + usize::from(self.is_dense),
                        own.1,
                    )
                };
            }
        }
        let id = match source {
            ..list::COUNT => self.ids.take(source, number),
            FROM_STEP => self.forward(shape, is_label, base.wrapping_add(unzigzag(number))),
            _ => number,
        };
        // What is declared once keeps its id while its rank changes, and with values it is the other way round.
        let is_declared = (list::LOCALS + 1..list::AWAITED).contains(&source) & self.ids.is_in_code;
        let token =
            std::hint::select_unpredictable(is_declared, token(ITSELF, id), token(source, number));
        self.history.note(token == prediction);
        self.history.push(token);
        operands.ids[operands.id_count.min(2)] = id;
        operands.id_count += 1;
        id
    }

    /// Any source at all. The symbols start at the lists of types, and the last one leads to the others.
    #[inline(always)]
    fn rare_source(&mut self, source: u32) -> u32 {
        let symbol = self.coder.symbol(
            RARE_SOURCE + usize::from(self.ids.is_in_code),
            source.checked_sub(list::TYPES).unwrap_or(15),
        );
        if symbol == 15 {
            self.coder.digits(4, source)
        } else {
            (symbol + list::TYPES).min(FROM_STEP)
        }
    }

    /// Notes an id that is in no list, most likely because it is defined further on.
    #[inline(always)]
    fn forward(&mut self, shape: Shape, is_label: bool, id: u32) -> u32 {
        if is_label {
            self.ids.push(list::AWAITED, id);
            self.last_label = id;
        } else if shape.op() == Op::FunctionCall {
            self.ids.push(list::FUNCTIONS, id);
        }
        id
    }

    #[inline(always)]
    fn literal_operand(&mut self, kind: Kind, site: usize, position: usize, word: u32) -> u32 {
        let (prediction, slot) = (
            self.history.prediction(),
            (usize::from(self.last_shape) * 3 + position) % 256,
        );
        let (base, digits) = match kind {
            Kind::Target => (Some(self.last_target), LITERAL_DIGITS + 16),
            Kind::Step => (Some(self.steps[slot]), LITERAL_DIGITS + 8),
            _ => (None, LITERAL_DIGITS),
        };
        let mut number = base.map_or(word, |base| zigzag(word.wrapping_sub(base)));
        if self.history.is_strong()
            && self
                .coder
                .flag(LITERAL_HIT + self.history.trust(), number == prediction)
        {
            number = prediction;
        } else if kind == Kind::Nibbles {
            number = self.nibbles(number);
        } else {
            number = self.coder.exact_number(site, digits, number);
        }
        self.history.note(number == prediction);
        self.history.push(number);
        let word = base.map_or(number, |base| base.wrapping_add(unzigzag(number)));
        match kind {
            Kind::Target => (self.last_target, self.ids.facts_mut(word).is_target) = (word, true),
            Kind::Step => self.steps[slot] = word,
            _ => {}
        }
        word
    }

    /// The high half four bits at a time, each group in the context of the one before; then the low half, unless it is 0.
    #[inline(never)]
    fn nibbles(&mut self, word: u32) -> u32 {
        let mut high = self.coder.symbol(NIBBLE, word >> 28);
        for place in 0..3 {
            high = high << 4
                | self.coder.symbol(
                    NIBBLE + 1 + 16 * place + high as usize % 16,
                    word >> (24 - 4 * place) & 0xF,
                );
        }
        let is_round = self.coder.flag(ROUND, word & 0xFFFF == 0);
        high << 16
            | if is_round {
                0
            } else {
                self.coder.digits(8, word >> 8) << 8 | self.coder.digits(8, word)
            }
    }
}
