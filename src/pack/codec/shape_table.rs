//! Collects the shapes of a block, and numbers them.

use std::cmp::Reverse;

use super::shape::{Head, Operand};
use crate::hash::Map;
use crate::pack::wire::ONE_BYTE_NUMBERS;

/// A shape, without what the decoder works out from it.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ShapeKey {
    pub head: Head,
    pub operands: Vec<Operand>,
}

#[derive(Default)]
pub struct ShapeTable {
    /// Provisional numbers, in order of appearance.
    numbers: Map<ShapeKey, usize>,
    /// By provisional number.
    use_counts: Vec<usize>,
}

impl ShapeTable {
    /// Counts a use of the shape, and returns its provisional number.
    pub fn add_use(&mut self, shape: &ShapeKey) -> usize {
        if let Some(&number) = self.numbers.get(shape) {
            self.use_counts[number] += 1;
            return number;
        }
        let number = self.use_counts.len();
        self.numbers.insert(shape.clone(), number);
        self.use_counts.push(1);
        number
    }

    /// Returns the table's bytes, and the final number for each provisional one. The commonest
    /// shapes get numbers of one byte. The rest are sorted, so that the table compresses.
    pub fn finish(self) -> (Vec<u8>, Vec<u32>) {
        let mut shapes: Vec<(ShapeKey, usize)> = self.numbers.into_iter().collect();
        shapes.sort_by_key(|&(_, number)| (Reverse(self.use_counts[number]), number));
        if let Some(rare_shapes) = shapes.get_mut(ONE_BYTE_NUMBERS..) {
            rare_shapes.sort();
        }

        let mut table = Vec::new();
        let mut final_numbers = vec![0; shapes.len()];
        for (position, (shape, number)) in shapes.into_iter().enumerate() {
            shape.head.write(&shape.operands, &mut table);
            final_numbers[number] = position as u32;
        }
        (table, final_numbers)
    }
}
