//! The operand walker's answers, worked out at compile time, where the opcode and the word count
//! decide them.

use super::encoding::{RESULT_TYPE_WORD, ends_in_nul, opcode_of, word_count_of};
use super::generated::layouts::{EXTENDED_SETS, OPCODES};
use super::grammar::{Kind, Opcode, Operand, ResultKind};
use super::slot::Slot;
use super::{Decoration, Op};

/// Only the opcodes below this have shortcuts. Vendor opcodes are rare enough to be walked.
const OPCODE_COUNT: usize = 512;

// The words of an `OpExtInst`.
const IMPORT_WORD: usize = 3;
const INSTRUCTION_WORD: usize = 4;
const FIRST_ARGUMENT_WORD: usize = 5;

#[derive(Clone, Copy)]
#[repr(C, align(4))]
pub(super) struct Shortcut {
    /// Bit n is set if word n refers to an id.
    ids: u16,
    pub result_kind: ResultKind,
    holds: Holds,
}

/// When a shortcut agrees with the walker.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Holds {
    Always,
    ForCommonDecorations,
    /// The last operand is a string, which has to end within the instruction.
    IfTextEnds,
    Never,
}

impl Shortcut {
    const NONE: Self = Self {
        ids: 0,
        result_kind: ResultKind::Nothing,
        holds: Holds::Never,
    };

    /// The shortcut for the instruction that `words` start with.
    pub fn find(words: &[u32]) -> Option<Self> {
        if let Some(shortcut) = Self::find_without_text(words) {
            return Some(shortcut);
        }
        let shortcut = Self::by_first_word(words[0])?;
        if shortcut.holds != Holds::IfTextEnds {
            return None;
        }
        let last_word = words[word_count_of(words[0]) - 1];
        ends_in_nul(last_word).then_some(shortcut)
    }

    /// Like `find`, for the hot loop. It gives `None` for an instruction with a string.
    #[inline(always)]
    pub fn find_without_text(words: &[u32]) -> Option<Self> {
        let shortcut = Self::by_first_word(words[0])?;
        if shortcut.holds == Holds::Always {
            return Some(shortcut);
        }
        if shortcut.holds != Holds::ForCommonDecorations {
            return None;
        }

        let decoration_word = match opcode_of(words[0]) {
            Op::Decorate => 2,
            _ => 3,
        };
        let decoration = words.get(decoration_word..word_count_of(words[0]))?;
        is_common_decoration(decoration).then_some(shortcut)
    }

    /// The shortcut for an instruction of `GLSL.std.450`, which the module imports as the number
    /// `import`.
    #[inline(always)]
    pub fn find_glsl(words: &[u32], import: Option<u32>) -> Option<Self> {
        if opcode_of(words[0]) != Op::ExtInst || Some(words[IMPORT_WORD]) != import {
            return None;
        }
        let length = word_count_of(words[0]) as u32;
        let &expected_length = GLSL_LENGTHS.get(words[INSTRUCTION_WORD] as usize)?;
        if expected_length != Some(length) {
            return None;
        }

        let argument_bits = (1 << length) - (1 << FIRST_ARGUMENT_WORD);
        Some(Self {
            ids: (1 << RESULT_TYPE_WORD) | (1 << IMPORT_WORD) | argument_bits,
            result_kind: ResultKind::TypedResult,
            holds: Holds::Always,
        })
    }

    #[inline(always)]
    fn by_first_word(first_word: u32) -> Option<Self> {
        let by_length = SHORTCUTS.get(usize::from(opcode_of(first_word).0))?;
        by_length.get(word_count_of(first_word)).copied()
    }

    /// The slot for the instruction at the offset `start`.
    #[inline(always)]
    pub fn slot(self, start: usize, first_word: u32) -> Slot {
        Slot {
            start: start as u32,
            op: opcode_of(first_word),
            len: word_count_of(first_word) as u16,
            ids: self.ids,
            result_kind: self.result_kind,
        }
    }
}

/// Whether `words` are a frequent decoration and just its parameters, none of which is an id.
fn is_common_decoration(words: &[u32]) -> bool {
    match *words {
        [decoration] => matches!(
            Decoration(decoration),
            Decoration::RelaxedPrecision | Decoration::Block | Decoration::ColMajor
        ),
        [decoration, _] => {
            // This range has `Location`, `Binding`, `DescriptorSet` and `Offset`.
            (Decoration::Stream.0..=Decoration::XfbStride.0).contains(&decoration)
                || matches!(
                    Decoration(decoration),
                    Decoration::ArrayStride | Decoration::MatrixStride | Decoration::BuiltIn
                )
        }
        _ => false,
    }
}

/// The word count of each instruction of `GLSL.std.450`. Their operands are all ids.
static GLSL_LENGTHS: [Option<u32>; 128] = {
    let instructions = EXTENDED_SETS[0].values;
    let mut lengths = [None; 128];
    let mut row = 0;
    while row < instructions.len() {
        let (number, layout) = instructions[row];
        lengths[number as usize] = Some((FIRST_ARGUMENT_WORD + layout.len()) as u32);
        row += 1;
    }
    lengths
};

/// Indexed by opcode, and then by word count.
static SHORTCUTS: [[Shortcut; Slot::WINDOW]; OPCODE_COUNT] = {
    let mut shortcuts = [[Shortcut::NONE; Slot::WINDOW]; OPCODE_COUNT];
    let mut row = 0;
    while (OPCODES[row].op.0 as usize) < OPCODE_COUNT {
        let opcode = &OPCODES[row];
        // An import's name decides how other instructions are read, so the walker has to check
        // that no operand follows it.
        if !matches!(opcode.op, Op::ExtInstImport) {
            shortcuts[opcode.op.0 as usize] = shortcuts_by_length(opcode);
        }
        row += 1;
    }
    shortcuts
};

/// An opcode's shortcut for each word count that it can have while its operands take one word each.
const fn shortcuts_by_length(opcode: &Opcode) -> [Shortcut; Slot::WINDOW] {
    let mut by_length = [Shortcut::NONE; Slot::WINDOW];
    let mut shortcut = Shortcut {
        ids: 0,
        result_kind: opcode.result_kind,
        holds: Holds::Always,
    };
    if matches!(opcode.result_kind, ResultKind::TypedResult) {
        shortcut.ids |= 1 << RESULT_TYPE_WORD;
    }

    let mut layout = opcode.layout;
    let mut length = opcode.result_kind.first_operand_word();
    while length < Slot::WINDOW {
        let [operand, later_operands @ ..] = layout else {
            by_length[length] = shortcut;
            break;
        };
        let is_required = matches!(operand, Operand::One(_));
        if !is_required {
            by_length[length] = shortcut;
        }

        match operand.kind() {
            Kind::Id => shortcut.ids |= 1 << length,
            Kind::Literal | Kind::Number => {}
            Kind::Choice(_) if matches!(opcode.op, Op::Decorate | Op::MemberDecorate) => {
                // A common decoration has one parameter or none.
                shortcut.holds = Holds::ForCommonDecorations;
                by_length[length + 1] = shortcut;
                by_length[length + 2] = shortcut;
                break;
            }
            Kind::Text if is_required && later_operands.is_empty() => {
                shortcut.holds = Holds::IfTextEnds;
                while length + 1 < Slot::WINDOW {
                    length += 1;
                    by_length[length] = shortcut;
                }
                break;
            }
            _ => break,
        }

        length += 1;
        if !matches!(operand, Operand::Many(_)) {
            layout = later_operands;
        }
    }
    by_length
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::spirv::encoding::first_word;
    use crate::spirv::grammar::ExtendedSet;
    use crate::spirv::operands::{Context, locate_ids};

    struct GlslOnly;

    impl Context for GlslOnly {
        fn extended_set(&self, _: u32) -> Option<ExtendedSet> {
            Some(ExtendedSet::named(b"GLSL.std.450"))
        }

        fn literal_width(&self, _: u32) -> Option<usize> {
            None
        }
    }

    /// The walker's mask of the ids in an instruction, or `None` if it finds a fault.
    fn walked_ids(words: &[u32]) -> Option<u16> {
        let mut is_id = vec![false; words.len()];
        locate_ids(words, &mut is_id, &GlslOnly).ok()?;
        Some(Slot::mask(&is_id))
    }

    #[test]
    fn the_common_decorations_have_only_literal_parameters() {
        const TARGET_BIT: u16 = 1 << 1;
        for number in 0..100 {
            for decoration in [vec![number], vec![number, 7]] {
                if !is_common_decoration(&decoration) {
                    continue;
                }
                let mut words = vec![first_word(Op::Decorate, 2 + decoration.len()), 1];
                words.extend(&decoration);
                assert_eq!(walked_ids(&words), Some(TARGET_BIT), "{decoration:?}");
            }
        }
    }

    #[test]
    fn the_glsl_shortcut_agrees_with_the_walker() {
        const IMPORT: u32 = 9;
        let mut compared = 0;
        for number in 0..200 {
            for length in 3..Slot::WINDOW {
                let mut words = [IMPORT; Slot::WINDOW];
                words[0] = first_word(Op::ExtInst, length);
                words[INSTRUCTION_WORD] = number;

                if let Some(shortcut) = Shortcut::find_glsl(&words, Some(IMPORT)) {
                    assert_eq!(walked_ids(&words[..length]), Some(shortcut.ids), "{number}");
                    compared += 1;
                }
                assert!(Shortcut::find_glsl(&words, Some(IMPORT + 1)).is_none());
            }
        }
        assert_eq!(compared, EXTENDED_SETS[0].values.len());
    }

    #[test]
    fn every_shortcut_agrees_with_the_walker() {
        let mut compared = 0;
        for opcode in &OPCODES {
            for length in 1..20 {
                let mut words = vec![u32::from_le_bytes(*b"text"); length];
                words[length - 1] = 0;
                words[0] = first_word(opcode.op, length);

                if let Some(shortcut) = Shortcut::find(&words) {
                    assert_eq!(walked_ids(&words), Some(shortcut.ids), "{}", opcode.name);
                    compared += 1;
                }
            }
        }
        assert!(compared > 300);
    }
}
