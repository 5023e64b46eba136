//! A shape is an opcode, and how each word of the instruction is coded. The decoder needs no other
//! grammar.

use crate::spirv::Op;

/// How an operand is coded.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Kind {
    /// There are no more operands.
    End,
    Id,
    Label,
    /// An id that is named before its definition, as by a decoration.
    Target,
    Literal,
    /// A literal, as a step from the last one in the same place of the same shape.
    Step,
    Text,
    /// The literal that is part of the shape.
    Fixed,
    /// A word whose high bits say the most, such as a float.
    Nibbles,
    /// The kinds from here on are coded along with their operands.
    Open,
}

impl Kind {
    pub const BITS: u32 = 4;
    pub const MASK: u32 = (1 << Self::BITS) - 1;

    /// How many contexts an operand of this kind takes up among its shape's own.
    #[inline(always)]
    pub fn contexts(self) -> usize {
        match self {
            Self::Id | Self::Label => 2,
            Self::Target | Self::Literal | Self::Step => 1,
            _ => 0,
        }
    }

    /// Reads the lowest `BITS` of `code`.
    #[inline(always)]
    pub fn from_code(code: u32) -> Self {
        match code & Self::MASK {
            1 => Self::Id,
            2 => Self::Label,
            3 => Self::Target,
            4 => Self::Literal,
            5 => Self::Step,
            6 => Self::Text,
            7 => Self::Fixed,
            8 => Self::Nibbles,
            9 => Self::Open,
            _ => Self::End,
        }
    }
}

/// Whether an instruction has a result, and where its type comes from.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Form {
    /// No instruction: the rest of the module is zero.
    Padding,
    NoResult,
    Untyped,
    CodedType,
    /// The type of the first id operand, or of the second.
    FirstType,
    SecondType,
    /// What the first one's type points at or is made of.
    FirstPart,
}

impl Form {
    #[inline(always)]
    pub fn has_type(self) -> bool {
        self > Self::Untyped
    }

    /// How many words come before the operands. Up to `CodedType`, that is the form's own code.
    #[inline(always)]
    pub fn leading_words(self) -> usize {
        self.min(Self::CodedType) as usize
    }
}

/// From the lowest bit: the opcode (16 bits), the form (3), the fixed literal (13), and eight
/// kinds.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Shape(pub u64);

impl Shape {
    pub const KINDS: usize = 8;
    pub const MAX_FIXED: u32 = (1 << 13) - 1;
    pub const PADDING: Self = Self(0);

    const FORM_SHIFT: u32 = 16;
    const FORM_MASK: u32 = 0b111;
    const FIXED_SHIFT: u32 = 19;
    const KINDS_SHIFT: u32 = 32;

    pub fn new(opcode: u16, form: u32, fixed: u32, kinds: u32) -> Self {
        let form = form & Self::FORM_MASK;
        let low_half =
            (fixed << Self::FIXED_SHIFT) | (form << Self::FORM_SHIFT) | u32::from(opcode);
        Self((u64::from(kinds) << Self::KINDS_SHIFT) | u64::from(low_half))
    }

    pub fn op(self) -> Op {
        Op(self.0 as u16)
    }

    #[inline(always)]
    pub fn form(self) -> Form {
        match (self.0 >> Self::FORM_SHIFT) & u64::from(Self::FORM_MASK) {
            0 => Form::Padding,
            1 => Form::NoResult,
            2 => Form::Untyped,
            3 => Form::CodedType,
            4 => Form::FirstType,
            5 => Form::SecondType,
            _ => Form::FirstPart,
        }
    }

    pub fn fixed(self) -> u32 {
        self.0 as u32 >> Self::FIXED_SHIFT
    }

    /// The first operand's kind is in the lowest bits.
    pub fn kinds(self) -> u32 {
        (self.0 >> Self::KINDS_SHIFT) as u32
    }
}
