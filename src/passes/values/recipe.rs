//! The ways in which a composite can be made, which `composites` and `lanes` both price.

use super::parts::Part;
use crate::spirv::{Id, Op};

pub const EXTRACT_WORDS: isize = 5;
pub const VECTOR_TYPE_WORDS: isize = 4;

pub enum Recipe {
    Existing(Id),
    Constant(Vec<u32>),
    Shuffle(Vec<u32>),
    /// A part without a value is extracted from its source, unless it can be null.
    Construct(Vec<Part>),
    /// The instruction `model`, on vectors. Each operand comes with the type of its lanes.
    Lanewise {
        model: Id,
        op: Op,
        /// The operands that have no lanes, which are an extended instruction's set and number.
        leading: Vec<u32>,
        operands: Vec<(Recipe, Id)>,
    },
}

/// A recipe, and its words less those of the extracts and scalar instructions that it makes needless.
pub type Priced = (Recipe, isize);
