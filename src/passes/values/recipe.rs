//! The ways in which a composite can be made.

use super::parts::Part;
use crate::spirv::{Id, Op};

pub enum Recipe {
    Existing(Id),
    /// The members of an `OpConstantComposite`.
    Constant(Vec<u32>),
    /// The operands of an `OpVectorShuffle`.
    Shuffle(Vec<u32>),
    /// A part without a value is extracted from its source, unless it can be null.
    Construct(Vec<Part>),
    /// The scalar instruction `model`, on vectors.
    Lanewise {
        model: Id,
        op: Op,
        /// The operands that have no lanes, which are an extended instruction's set and number.
        leading: Vec<u32>,
        operands: Vec<LanewiseOperand>,
    },
}

impl Recipe {
    /// Whether the recipe makes a value, whose type may then have to be declared.
    pub fn is_new(&self) -> bool {
        !matches!(self, Self::Existing(_))
    }
}

pub struct LanewiseOperand {
    pub recipe: Recipe,
    pub lane_type: Id,
}

pub struct Priced {
    pub recipe: Recipe,
    /// The recipe's words, less those of the extracts and scalar instructions that it makes
    /// needless.
    pub words: isize,
}
