//! Codes which shape an instruction has, and spells out those that are not built in.

use std::hint::select_unpredictable;

use super::ids::list;
use super::{CURSOR, Model};
use crate::spvz::coder::Coder;
use crate::spvz::contexts::{
    DIGIT_CONTEXTS, KIND, NEW_SHAPE, RARE_SHAPE, RARE_SHAPE_DIGITS, SHAPE, SHAPE_CLASSES,
    SHAPE_CONTEXTS, SHAPE_HIT, SPLIT_SHAPES,
};
use crate::spvz::describe::Description;
use crate::spvz::shape::{Form, Kind, Shape};
use crate::spvz::tables::{BUILT_IN_SHAPES, NO_SITE};

/// When this many of the module's own shapes are remembered, all are forgotten.
const OWN_SHAPES: usize = 256;
/// Stands in for the class of the latest unused value when the next id is an awaited label.
const BLOCK_ENDS: usize = 7;

impl<C: Coder> Model<'_, C> {
    /// Returns the shape and its site.
    #[inline(always)]
    pub(super) fn shape(&mut self, description: &Description) -> (Shape, usize) {
        let mut wanted = Shape::default();
        let mut number = 0;
        if C::ENCODES {
            wanted = self.cheapest_shape(description);
            number = self.number_of(wanted);
        }
        number = self.shape_number(number);
        self.last_shape = number;
        self.history.begin(number);

        let number = usize::from(number);
        match self.tables.shapes.get(number) {
            Some(built_in) => (built_in.shape, built_in.site.into()),
            None => (self.own_shape(number - BUILT_IN_SHAPES, wanted), NO_SITE),
        }
    }

    /// Codes the number as the prediction, as a follower of the last shape, or in full.
    #[inline(always)]
    fn shape_number(&mut self, number: u16) -> u16 {
        let prediction = self.history.prediction();
        if self.history.is_strong() {
            let context = SHAPE_HIT + self.history.trust();
            let is_hit = self.coder.flag(context, u32::from(number) == prediction);
            self.history.note(is_hit);
            if is_hit {
                return prediction as u16;
            }
        }

        let section = usize::from(self.ids.is_in_code);
        let escape = |coder: &mut C| {
            let digit_contexts = RARE_SHAPE_DIGITS + DIGIT_CONTEXTS * section;
            coder.exact_number(RARE_SHAPE + section, digit_contexts, number.into()) as u16
        };
        self.coder.follower(self.shape_context(), number, escape)
    }

    /// After the commonest shapes there is a context for each class. The next have one each, and
    /// the rarest share two: one in declarations, and one in code.
    #[inline(always)]
    fn shape_context(&self) -> usize {
        let next_id = self.cursors[CURSOR].wrapping_add(1);
        let block_ends = self.ids.facts(next_id).has_home(list::AWAITED);
        let class = if block_ends && self.is_dense {
            BLOCK_ENDS
        } else {
            self.ids.top_class().into()
        };

        let last = usize::from(self.last_shape);
        let by_class = SHAPE_CLASSES * last + class;
        let shared = SHAPE_CONTEXTS - 1 - usize::from(self.ids.is_in_code);
        let by_shape = (last + (SHAPE_CLASSES - 1) * SPLIT_SHAPES).min(shared);
        SHAPE + select_unpredictable(last < SPLIT_SHAPES, by_class, by_shape)
    }

    /// The described shape, with a form that derives the result type if there is one that holds.
    #[inline]
    fn cheapest_shape(&self, description: &Description) -> Shape {
        let shape = description.shape;
        if shape.form() != Form::CodedType {
            return shape;
        }
        let ty = self.words[self.at + 1];
        let form = [Form::FirstType, Form::SecondType, Form::FirstPart]
            .into_iter()
            .find(|&form| self.derived_type(form, &description.ids) == ty)
            .unwrap_or(Form::CodedType);
        Shape::new(shape.op().0, form as u32, shape.fixed(), shape.kinds())
    }

    /// A shape that is new has the first free number.
    #[inline]
    fn number_of(&mut self, shape: Shape) -> u16 {
        if let Some(number) = self.coder.built_in_number(self.tables, shape) {
            return number;
        }
        let position = self.own_shapes.iter().position(|&own| own == shape);
        (BUILT_IN_SHAPES + position.unwrap_or(self.own_shapes.len())) as u16
    }

    /// A number beyond those that are remembered stands for a new shape, which is spelled out.
    #[inline(never)]
    fn own_shape(&mut self, number: usize, shape: Shape) -> Shape {
        if let Some(&known) = self.own_shapes.get(number) {
            return known;
        }
        let shape = self.new_shape(shape);
        if self.own_shapes.len() == OWN_SHAPES {
            self.own_shapes.clear();
        }
        self.own_shapes.push(shape);
        shape
    }

    #[inline(always)]
    fn new_shape(&mut self, shape: Shape) -> Shape {
        let opcode = self.coder.number(NEW_SHAPE, shape.op().0.into()) as u16;
        let form = self.coder.symbol(NEW_SHAPE + 1, shape.form() as u32);

        let mut kinds = 0;
        let mut fixed = 0;
        let mut previous = Kind::End;
        for shift in (0..u32::BITS).step_by(Kind::BITS as usize) {
            let code = (shape.kinds() >> shift) & Kind::MASK;
            let kind = Kind::from_code(self.coder.symbol(KIND + previous as usize, code));
            kinds |= (kind as u32) << shift;
            if matches!(kind, Kind::End | Kind::Open) {
                break;
            }
            if kind == Kind::Fixed {
                fixed = self.coder.number(NEW_SHAPE + 2, shape.fixed()) & Shape::MAX_FIXED;
            }
            previous = kind;
        }
        Shape::new(opcode, form, fixed, kinds)
    }
}
