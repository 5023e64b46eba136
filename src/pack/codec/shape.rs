//! A shape is an opcode, and how each word of the instruction is coded. All numbers here are frozen
//! with the format.

use crate::pack::wire::Cursor;

/// The one opcode that the decoder knows.
pub const OP_LABEL: u16 = 248;
pub const MAX_TAG: u32 = 1 << 16;
/// A result type can be derived from one of this many first operands.
pub const TYPE_SOURCES: usize = 4;

// A shape's second number holds its yield, its result type and its type source, from the lowest
// bit.
const YIELD_MASK: u8 = 0b11;
const RESULT_TYPE_SHIFT: u32 = 2;
const RESULT_TYPE_MASK: u8 = 0b111;
const TYPE_SOURCE_SHIFT: u32 = 5;

/// Declares an enum, and a `from_code` that is the inverse of `as u8`.
macro_rules! coded_enum {
    ($(#[$meta:meta])* $name:ident { $($(#[$doc:meta])* $variant:ident = $code:literal,)* }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum $name {
            $($(#[$doc])* $variant = $code,)*
        }

        impl $name {
            fn from_code(code: u8) -> Option<Self> {
                match code {
                    $($code => Some(Self::$variant),)*
                    _ => None,
                }
            }
        }
    };
}

coded_enum! {
    /// All but `Text` and `Previous` take one number from the instruction's stream.
    Operand {
        Literal = 0,
        Text = 1,
        /// This many results before the latest.
        Back = 2,
        /// The latest result.
        Previous = 3,
        Tag = 4,
        /// A tag that a later instruction defines.
        LaterTag = 5,
        /// A step in the list of labels, from the latest one.
        Label = 6,
        /// A step in the list of results, from the previous operand of this kind.
        Step = 7,
        /// This many results after the next.
        Ahead = 8,
    }
}

coded_enum! {
    /// Whether an instruction has a result, and which tag that gets.
    Yield {
        Nothing = 0,
        Untagged = 1,
        /// Takes the tag after the last one defined.
        NextTag = 2,
        /// Takes a step from the last tag defined.
        SteppedTag = 3,
    }
}

coded_enum! {
    /// Where a result's type comes from.
    ///
    /// A result's link is its type or, if it has none, the operand that its shape gives as the
    /// source.
    ResultType {
        None = 0,
        Tag = 1,
        Back = 2,
        /// The link of an operand: its type.
        Link = 3,
        /// The link of that: what the operand's type points at or is made of.
        LinkOfLink = 4,
    }
}

/// All of a shape but its operands.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Head {
    pub opcode: u16,
    pub result_kind: Yield,
    pub result_type: ResultType,
    /// Which operand `result_type` starts from.
    pub type_source: u8,
}

impl Head {
    fn read(table: &mut Cursor<'_>) -> Option<Self> {
        let opcode = u16::try_from(table.number()?).ok()?;
        let bits = u8::try_from(table.number()?).ok()?;
        let result_kind = Yield::from_code(bits & YIELD_MASK)?;
        let result_type = ResultType::from_code((bits >> RESULT_TYPE_SHIFT) & RESULT_TYPE_MASK)?;
        let type_source = bits >> TYPE_SOURCE_SHIFT;

        let has_type_without_result =
            result_kind == Yield::Nothing && result_type != ResultType::None;
        if has_type_without_result || usize::from(type_source) >= TYPE_SOURCES {
            return None;
        }
        Some(Self {
            opcode,
            result_kind,
            result_type,
            type_source,
        })
    }

    /// Writes the shape that has this head and these operands.
    #[cfg(feature = "writer")]
    pub fn write(self, operands: &[Operand], table: &mut Vec<u8>) {
        use crate::pack::wire::Sink;

        let bits = self.result_kind as u32
            | ((self.result_type as u32) << RESULT_TYPE_SHIFT)
            | (u32::from(self.type_source) << TYPE_SOURCE_SHIFT);
        let codes: Vec<u8> = operands.iter().map(|&operand| operand as u8).collect();
        table.number(self.opcode.into());
        table.number(bits);
        table.bytes(&codes);
    }
}

pub struct Shape {
    pub head: Head,
    /// The words before the operands.
    pub leading_words: u8,
    pub has_text: bool,
    pub operands: Box<[Operand]>,
}

impl Shape {
    fn read(table: &mut Cursor<'_>) -> Option<Self> {
        let head = Head::read(table)?;
        let codes = table.bytes()?;
        let operands: Box<[Operand]> = codes
            .iter()
            .map(|&code| Operand::from_code(code))
            .collect::<Option<_>>()?;

        let has_type = head.result_type != ResultType::None;
        let has_result = head.result_kind != Yield::Nothing;
        Some(Self {
            head,
            leading_words: 1 + u8::from(has_type) + u8::from(has_result),
            has_text: operands.contains(&Operand::Text),
            operands,
        })
    }
}

/// The shapes of one block.
pub struct Shapes {
    shapes: Vec<Shape>,
    memory: usize,
}

impl Shapes {
    /// Far more than a block of real modules has, yet little memory.
    const MAX_COUNT: usize = 1 << 20;

    pub fn read(mut table: Cursor<'_>) -> Option<Self> {
        let mut shapes = Vec::new();
        let mut memory = 0;
        while !table.is_empty() {
            if shapes.len() == Self::MAX_COUNT {
                return None;
            }
            let shape = Shape::read(&mut table)?;
            memory += size_of::<Shape>() + shape.operands.len();
            shapes.push(shape);
        }
        Some(Self { shapes, memory })
    }

    /// Indexed by number.
    pub fn all(&self) -> &[Shape] {
        &self.shapes
    }

    pub fn memory(&self) -> usize {
        self.memory
    }
}
