//! A shape is an opcode, and how each word of the instruction is coded. All numbers here are frozen with the format.

use crate::pack::wire::Cursor;

/// The one opcode that the decoder knows.
pub const OP_LABEL: u16 = 248;
pub const MAX_TAG: u32 = 1 << 16;
/// A result type can be derived from one of this many first operands.
pub const TYPE_SOURCES: usize = 4;

macro_rules! coded_enum {
    ($(#[$meta:meta])* $name:ident { $($(#[$doc:meta])* $variant:ident = $code:literal,)* }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum $name { $($(#[$doc])* $variant = $code,)* }

        impl $name {
            fn from_code(code: u8) -> Option<Self> {
                match code { $($code => Some(Self::$variant),)* _ => None }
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
    /// A result's link is its type or, if it has none, the operand that its shape gives as the source.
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

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Head {
    pub opcode: u16,
    pub result_kind: Yield,
    pub result_type: ResultType,
    /// Which operand `result_type` starts from.
    pub type_source: u8,
}

impl Head {
    #[cfg(feature = "writer")]
    pub fn write(self, operands: &[Operand], table: &mut Vec<u8>) {
        use crate::pack::wire::Sink;
        table.number(self.opcode.into());
        table.number(
            self.result_kind as u32
                | (self.result_type as u32) << 2
                | u32::from(self.type_source) << 5,
        );
        table.bytes(
            &operands
                .iter()
                .map(|&operand| operand as u8)
                .collect::<Vec<u8>>(),
        );
    }
}

pub struct Shape {
    pub head: Head,
    /// The words before the operands.
    pub leading_words: u8,
    pub has_text: bool,
    pub operands: Box<[Operand]>,
}

#[derive(Default)]
pub struct Shapes {
    shapes: Vec<Shape>,
    memory: usize,
}

impl Shapes {
    /// Far more than a block of real modules has, yet little memory.
    pub const MAX_COUNT: usize = 1 << 20;

    pub fn read(mut table: Cursor<'_>) -> Option<Self> {
        let mut shapes = Self::default();
        while !table.0.is_empty() && shapes.shapes.len() < Self::MAX_COUNT {
            let (opcode, bits) = (
                table.number()?.try_into().ok()?,
                u8::try_from(table.number()?).ok()?,
            );
            let (result_kind, result_type) = (
                Yield::from_code(bits & 3)?,
                ResultType::from_code(bits >> 2 & 7)?,
            );
            let head = Head {
                opcode,
                result_kind,
                result_type,
                type_source: bits >> 5,
            };
            if usize::from(head.type_source) >= TYPE_SOURCES
                || (result_kind == Yield::Nothing && result_type != ResultType::None)
            {
                return None;
            }
            let operands: Box<[Operand]> = table
                .bytes()?
                .iter()
                .map(|&code| Operand::from_code(code))
                .collect::<Option<_>>()?;
            let leading_words = 1
                + u8::from(result_type != ResultType::None)
                + u8::from(result_kind != Yield::Nothing);
            shapes.memory += size_of::<Shape>() + operands.len();
            shapes.shapes.push(Shape {
                head,
                leading_words,
                has_text: operands.contains(&Operand::Text),
                operands,
            });
        }
        table.0.is_empty().then_some(shapes)
    }

    /// Indexed by number.
    pub fn all(&self) -> &[Shape] {
        &self.shapes
    }

    pub fn memory(&self) -> usize {
        self.memory
    }
}
