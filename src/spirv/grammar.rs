//! The shape of the generated tables, and look-ups in them.

use super::Op;
use super::generated::layouts::{EXTENDED_SETS, OPCODES};

/// The operands of an instruction or enumerant, without result type and result id.
pub type Layout = &'static [Operand];

#[derive(Clone, Copy)]
pub enum Operand {
    One(Kind),
    Optional(Kind),
    Many(Kind),
}

#[derive(Clone, Copy)]
pub enum Kind {
    Id,
    /// One word, which includes enumerations that have no parameters.
    Literal,
    Text,
    /// A constant's value: the rest of the instruction.
    Number,
    /// An instruction number in the set named by the word before, and then that instruction's operands.
    ExtendedInstruction,
    /// An opcode, and then its operands.
    EmbeddedOpcode,
    /// A literal as wide as the selector, and a label.
    SwitchCase,
    IdAndLiteral,
    IdPair,
    /// An enumerant, and then its parameters.
    Choice(&'static Enumeration),
    /// A mask, and then the parameters of its bits, lowest first.
    Mask(&'static Enumeration),
}

/// Numbers and the operands that follow each, sorted by number.
pub struct Enumeration {
    pub name: &'static str,
    pub values: &'static [(u32, Layout)],
}

impl Enumeration {
    pub fn layout(&self, value: u32) -> Option<Layout> {
        // Most tables count up from 0 or 1, at least at first.
        let guess = value.wrapping_sub(self.values.first()?.0) as usize;
        let guessed = self.values.get(guess).filter(|entry| entry.0 == value);
        guessed
            .or_else(|| {
                self.values.get(
                    self.values
                        .binary_search_by_key(&value, |entry| entry.0)
                        .ok()?,
                )
            })
            .map(|entry| entry.1)
    }
}

/// Each value is the number of words before an instruction's operands.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ResultKind {
    Nothing = 1,
    UntypedResult = 2,
    TypedResult = 3,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Class {
    Type,
    Constant,
    Annotation,
    Other,
}

pub struct Opcode {
    pub op: Op,
    pub name: &'static str,
    pub class: Class,
    pub result_kind: ResultKind,
    pub layout: Layout,
}

pub const fn opcode(
    number: u16,
    name: &'static str,
    class: Class,
    result_kind: ResultKind,
    layout: Layout,
) -> Opcode {
    Opcode {
        op: Op(number),
        name,
        class,
        result_kind,
        layout,
    }
}

/// An opcode's row in `OPCODES`, or a row past its end.
static ROWS: [u16; OPCODES[OPCODES.len() - 1].op.0 as usize + 1] = {
    let mut rows = [u16::MAX; OPCODES[OPCODES.len() - 1].op.0 as usize + 1];
    let mut row = 0;
    while row < OPCODES.len() {
        rows[OPCODES[row].op.0 as usize] = row as u16;
        row += 1;
    }
    rows
};

impl Op {
    #[inline]
    pub fn grammar(self) -> Option<&'static Opcode> {
        OPCODES.get(usize::from(*ROWS.get(usize::from(self.0))?))
    }

    pub fn name(self) -> &'static str {
        self.grammar()
            .map_or("an unknown instruction", |opcode| opcode.name)
    }

    pub fn class(self) -> Class {
        self.grammar().map_or(Class::Other, |opcode| opcode.class)
    }
}

/// An extended instruction set, as far as its name tells.
#[derive(Clone, Copy)]
pub struct ExtendedSet {
    pub instructions: Option<&'static Enumeration>,
    /// Every operand is an id, whether or not the set is known.
    pub non_semantic: bool,
    pub debug_info: bool,
    pub glsl: bool,
}

impl ExtendedSet {
    pub fn named(name: &[u8]) -> Self {
        let debug_prefixes: [&[u8]; 2] = [
            b"NonSemantic.Shader.DebugInfo.",
            b"NonSemantic.Graph.DebugInfo.",
        ];
        Self {
            instructions: EXTENDED_SETS.iter().find(|set| set.name.as_bytes() == name),
            non_semantic: name.starts_with(b"NonSemantic."),
            debug_info: matches!(name, b"DebugInfo" | b"OpenCL.DebugInfo.100")
                || debug_prefixes.iter().any(|prefix| name.starts_with(prefix)),
            glsl: name == b"GLSL.std.450",
        }
    }
}
