//! Codes which shape an instruction has, and spells out those that are not built in.

use super::Model;
use super::ids::list;
use crate::spvz::coder::Coder;
use crate::spvz::contexts::{
    KIND, NEW_SHAPE, RARE_SHAPE, RARE_SHAPE_DIGITS, SHAPE, SHAPE_CONTEXTS, SHAPE_HIT, SPLIT_SHAPES,
};
use crate::spvz::describe::Description;
use crate::spvz::shape::{Form, Kind, Shape};
use crate::spvz::tables::BUILT_IN_SHAPES;

/// When this many of the module's own shapes are remembered, all are forgotten.
const OWN_SHAPES: usize = 256;
/// Among the classes of the latest unused value: whatever that is, the next id is a label that has been named.
const BLOCK_ENDS: usize = 7;

impl<C: Coder> Model<'_, C> {
    /// Gives the shape, and the context of its first operand if it has contexts of its own.
    #[inline(always)]
    pub(super) fn shape(&mut self, description: &Description) -> (Shape, usize) {
        let (wanted, mut number) = if C::ENCODES {
            self.number_of(description)
        } else {
            Default::default()
        };
        let predicted = self.history.prediction();
        let is_hit = self.history.is_strong() && {
            let is_hit = self.coder.flag(
                SHAPE_HIT + self.history.trust(),
                u32::from(number) == predicted,
            );
            self.history.note(is_hit);
            is_hit
        };
        if is_hit {
            number = predicted as u16;
        } else {
            let section = usize::from(self.ids.is_in_code);
            let escape = |coder: &mut C| {
                coder.exact_number(
                    RARE_SHAPE + section,
                    RARE_SHAPE_DIGITS + 8 * section,
                    number.into(),
                ) as u16
            };
            number = self.coder.follower(self.shape_context(), number, escape);
        }
        self.last_shape = number;
        self.history.begin(number);
        match self.tables.shapes.get(usize::from(number)) {
            Some(&(shape, site)) => (shape, site.into()),
            None => (
                self.own_shape(usize::from(number) - BUILT_IN_SHAPES, wanted),
                0,
            ),
        }
    }

    #[inline(always)]
    fn shape_context(&self) -> usize {
        let block_ends =
            u32::from(self.ids.facts(self.cursors[0].wrapping_add(1)).home) == list::AWAITED + 1;
        let (last, class) = (
            usize::from(self.last_shape),
            if block_ends && self.is_dense {
                BLOCK_ENDS
            } else {
                self.ids.top_class().into()
            },
        );
        let whole =
            (last + 7 * SPLIT_SHAPES).min(SHAPE_CONTEXTS - 1 - usize::from(self.ids.is_in_code));
        SHAPE + std::hint::select_unpredictable(last < SPLIT_SHAPES, 8 * last + class, whole)
    }

    /// The shape with the cheapest form that holds, and its number. One that is new has the first free number.
    fn number_of(&mut self, description: &Description) -> (Shape, u16) {
        let mut shape = description.shape;
        if shape.form() == Form::CodedType {
            let holds =
                |&form: &Form| self.derived_type(form, &description.ids) == self.words[self.at + 1];
            let form = [Form::FirstType, Form::SecondType, Form::FirstPart]
                .into_iter()
                .find(holds)
                .unwrap_or(Form::CodedType);
            shape = Shape::new(shape.op().0, form as u32, shape.fixed(), shape.kinds());
        }
        let own = || {
            BUILT_IN_SHAPES
                + self
                    .own_shapes
                    .iter()
                    .position(|&own| own == shape)
                    .unwrap_or(self.own_shapes.len())
        };
        (
            shape,
            self.coder
                .number_of(self.tables, shape)
                .unwrap_or_else(|| own() as u16),
        )
    }

    /// A number beyond those that are remembered stands for a new shape, which is spelled out.
    #[inline(never)]
    fn own_shape(&mut self, number: usize, shape: Shape) -> Shape {
        if let Some(&known) = self.own_shapes.get(number) {
            return known;
        }
        let opcode = self.coder.number(NEW_SHAPE, shape.op().0.into()) as u16;
        let form = self.coder.symbol(NEW_SHAPE + 1, shape.form() as u32);
        let (mut kinds, mut fixed, mut kind) = (0, 0, Kind::End);
        for shift in (0..u32::BITS).step_by(Kind::BITS as usize) {
            kind = Kind::from_code(
                self.coder
                    .symbol(KIND + kind as usize, shape.kinds() >> shift & 0xF),
            );
            kinds |= (kind as u32) << shift;
            match kind {
                Kind::End | Kind::Open => break,
                Kind::Fixed => {
                    fixed = self.coder.number(NEW_SHAPE + 2, shape.fixed()) & Shape::MAX_FIXED
                }
                _ => {}
            }
        }
        if self.own_shapes.len() == OWN_SHAPES {
            self.own_shapes.clear();
        }
        let shape = Shape::new(opcode, form, fixed, kinds);
        self.own_shapes.push(shape);
        shape
    }
}
