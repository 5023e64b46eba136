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

impl Operand {
    pub const fn kind(self) -> Kind {
        match self {
            Self::One(kind) | Self::Optional(kind) | Self::Many(kind) => kind,
        }
    }
}

#[derive(Clone, Copy)]
pub enum Kind {
    Id,
    /// One word, which includes enumerations that have no parameters.
    Literal,
    Text,
    /// A constant's value: the rest of the instruction.
    Number,
    /// An instruction number in the set named by the word before, and then that instruction's
    /// operands.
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
        // Most tables count up from 0 or 1, at least at first, so a guess often spares the search.
        let &(lowest, _) = self.values.first()?;
        let guess = value.wrapping_sub(lowest) as usize;
        if let Some(&(number, layout)) = self.values.get(guess)
            && number == value
        {
            return Some(layout);
        }

        let row = self
            .values
            .binary_search_by_key(&value, |&(number, _)| number)
            .ok()?;
        let (_, layout) = self.values[row];
        Some(layout)
    }
}

/// Each value is the number of words before an instruction's operands.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ResultKind {
    Nothing = 1,
    UntypedResult = 2,
    TypedResult = 3,
}

impl ResultKind {
    #[inline(always)]
    pub const fn first_operand_word(self) -> usize {
        self as usize
    }

    /// The word that holds the result's number, or 0 if there is no result.
    #[inline(always)]
    pub const fn result_word(self) -> usize {
        self.first_operand_word() - 1
    }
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

const HIGHEST_OPCODE: usize = OPCODES[OPCODES.len() - 1].op.0 as usize;

/// Each opcode's row in `OPCODES`. An unknown opcode has a row past its end.
static ROWS: [u16; HIGHEST_OPCODE + 1] = {
    let mut rows = [u16::MAX; HIGHEST_OPCODE + 1];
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
        let &row = ROWS.get(usize::from(self.0))?;
        OPCODES.get(usize::from(row))
    }

    pub fn name(self) -> &'static str {
        self.grammar()
            .map_or("an unknown instruction", |opcode| opcode.name)
    }

    pub fn class(self) -> Class {
        self.grammar().map_or(Class::Other, |opcode| opcode.class)
    }

    #[inline]
    pub(super) fn result_kind(self) -> ResultKind {
        self.grammar()
            .map_or(ResultKind::Nothing, |opcode| opcode.result_kind)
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
    /// Whether the set's instructions may name the locals of any function.
    pub fn ignores_scope(self) -> bool {
        self.non_semantic || self.debug_info
    }

    pub fn named(name: &[u8]) -> Self {
        Self {
            instructions: EXTENDED_SETS.iter().find(|set| set.name.as_bytes() == name),
            non_semantic: name.starts_with(b"NonSemantic."),
            debug_info: is_debug_info_set(name),
            glsl: name == b"GLSL.std.450",
        }
    }
}

fn is_debug_info_set(name: &[u8]) -> bool {
    matches!(name, b"DebugInfo" | b"OpenCL.DebugInfo.100")
        || name.starts_with(b"NonSemantic.Shader.DebugInfo.")
        || name.starts_with(b"NonSemantic.Graph.DebugInfo.")
}
