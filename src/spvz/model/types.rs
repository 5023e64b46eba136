//! Codes an instruction's result type, once its operands are known.

use std::hint::select_unpredictable;

use super::ids::list;
use super::operands::Operands;
use super::token::{add_step, step_between};
use super::{CURSOR, HASH_MULTIPLIER, Model, TYPE_SLOT_BITS};
use crate::spirv::Op;
use crate::spvz::coder::Coder;
use crate::spvz::contexts::{SHARED_SITES, STEP};
use crate::spvz::shape::{Form, Shape};
use crate::spvz::tables::NO_SITE;

/// Types lie in this many lists, from `list::TYPES` on.
const TYPE_LISTS: u32 = 4;

// The symbols for a type. Those below these stand for the top of each list.
/// From this symbol on: each list, with a rank.
const BY_RANK: u32 = TYPE_LISTS;
/// The type that such an instruction had last.
const SAME_AS_LAST: u32 = 8;
const BY_STEP: u32 = 9;

impl<C: Coder> Model<'_, C> {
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

    /// The type that `form` derives from an instruction's first id operands.
    #[inline(always)]
    pub(super) fn derived_type(&self, form: Form, ids: &[u32]) -> u32 {
        let operand = ids[usize::from(form == Form::SecondType)];
        let ty = self.ids.facts(operand).link;
        let part = self.ids.facts(ty).link;
        select_unpredictable(form == Form::FirstPart, part, ty)
    }

    #[inline(always)]
    fn coded_type(&mut self, shape: Shape, operands: &Operands, word: u32) -> u32 {
        let slot = self.type_slot(shape, operands);
        let last_type = self.types[slot];
        let base = self.cursors[CURSOR];
        let (symbol, number) = if C::ENCODES {
            self.type_symbol(word, last_type)
        } else {
            (0, 0)
        };

        let site = if operands.site == NO_SITE {
            SHARED_SITES
        } else {
            operands.site
        };
        let context = site + usize::from(last_type == 0);
        let ty = match self.coder.symbol(context, symbol) {
            SAME_AS_LAST => last_type,
            symbol @ ..SAME_AS_LAST => {
                let list = list::TYPES + symbol % TYPE_LISTS;
                let rank = if symbol < BY_RANK {
                    0
                } else {
                    self.rank(list, number)
                };
                self.ids.take(list, rank)
            }
            _ => add_step(base, self.coder.number(STEP, number)),
        };
        self.types[slot] = ty;
        ty
    }

    /// Where `types` has the type of instructions like this one. The first operand's type tells
    /// most, and a member's index or the function that is called tells the rest.
    #[inline(always)]
    fn type_slot(&self, shape: Shape, operands: &Operands) -> usize {
        let first_type = self.ids.facts(operands.ids[0]).link;
        let detail = match shape.op() {
            Op::AccessChain => self.last_operand_if_integer(operands),
            Op::FunctionCall => operands.ids[0],
            _ => 0,
        };
        let key = (first_type << 10) ^ (detail << 20) ^ u32::from(self.last_shape);
        (key.wrapping_mul(HASH_MULTIPLIER) >> (u32::BITS - TYPE_SLOT_BITS)) as usize
    }

    /// The last operand if it is an integer constant, or else 0.
    #[inline(always)]
    fn last_operand_if_integer(&self, operands: &Operands) -> u32 {
        let last = self.words[self.at - 1];
        let has_operands = self.at > operands.start + Form::CodedType.leading_words();
        if self.ids.facts(last).has_home(list::USED_INTEGERS) && has_operands {
            last
        } else {
            0
        }
    }

    /// The encoder's symbol for a type, and the rank or the step that goes with it.
    #[inline(always)]
    fn type_symbol(&self, ty: u32, last_type: u32) -> (u32, u32) {
        if ty == last_type {
            return (SAME_AS_LAST, 0);
        }
        if let Some((list, rank)) = self.ids.find(ty)
            && (list::TYPES..list::TYPES + TYPE_LISTS).contains(&list)
        {
            let first_symbol = if rank == 0 { 0 } else { BY_RANK };
            return (first_symbol + list - list::TYPES, rank);
        }
        (BY_STEP, step_between(self.cursors[CURSOR], ty))
    }
}
