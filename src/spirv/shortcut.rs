//! The operand walker's answers, worked out at compile time, where the opcode and the word count decide them.

use super::generated::layouts::{EXTENDED_SETS, OPCODES};
use super::grammar::{Kind, Opcode, Operand, ResultKind};
use super::slot::Slot;
use super::{Decoration, Op};

/// Vendor opcodes are rare enough to be walked.
const OPCODE_COUNT: usize = 512;

#[derive(Clone, Copy)]
#[repr(C, align(4))]
pub(super) struct Shortcut {
    /// Bit n is set if word n refers to an id.
    ids: u16,
    pub result_kind: ResultKind,
    holds: Holds,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Holds {
    Always,
    ForCommonDecorations,
    IfTextEnds,
    Never,
}

impl Shortcut {
    /// For the instruction that `words` start with.
    pub fn find(words: &[u32]) -> Option<Self> {
        let ends_text = |shortcut: &Self| {
            shortcut.holds == Holds::IfTextEnds && words[(words[0] as usize >> 16) - 1] >> 24 == 0
        };
        Self::find_without_text(words).or_else(|| Self::by_first_word(words[0]).filter(ends_text))
    }

    #[inline(always)]
    fn by_first_word(first: u32) -> Option<Self> {
        SHORTCUTS
            .get(usize::from(first as u16))?
            .get(first as usize >> 16)
            .copied()
    }

    #[inline(always)]
    pub fn find_without_text(words: &[u32]) -> Option<Self> {
        let (shortcut, op, length) = (
            Self::by_first_word(words[0])?,
            Op(words[0] as u16),
            words[0] as usize >> 16,
        );
        let decoration = || words.get(if op == Op::Decorate { 2 } else { 3 }..length);
        let is_common = || {
            shortcut.holds == Holds::ForCommonDecorations
                && decoration().is_some_and(is_common_decoration)
        };
        (shortcut.holds == Holds::Always || is_common()).then_some(shortcut)
    }

    /// For an instruction of `GLSL.std.450`, which the module imports as the number `import`.
    #[inline(always)]
    pub fn find_glsl(words: &[u32], import: Option<u32>) -> Option<Self> {
        let length = words[0] >> 16;
        let is_glsl = Op(words[0] as u16) == Op::ExtInst && Some(words[3]) == import;
        (is_glsl && GLSL_LENGTHS.get(words[4] as usize) == Some(&Some(length))).then(|| Self {
            ids: 0b1010 | ((1 << length) - (1 << GLSL_LEADING_WORDS)),
            result_kind: ResultKind::TypedResult,
            holds: Holds::Always,
        })
    }

    /// For the instruction at `start` whose first word this is.
    #[inline(always)]
    pub fn slot(self, start: usize, first: u32) -> Slot {
        Slot {
            start: start as u32,
            op: Op(first as u16),
            len: (first >> 16) as u16,
            ids: self.ids,
            result_kind: self.result_kind,
        }
    }

    /// Fills in the word counts that an opcode can have while its operands take one word each.
    const fn fill(opcode: &Opcode, by_length: &mut [Self; Slot::WINDOW]) {
        let ids = if matches!(opcode.result_kind, ResultKind::TypedResult) {
            1 << 1
        } else {
            0
        };
        let mut shortcut = Self {
            ids,
            result_kind: opcode.result_kind,
            holds: Holds::Always,
        };
        let (mut length, mut next) = (opcode.result_kind as usize, 0);
        while length < Slot::WINDOW {
            if next == opcode.layout.len() || !matches!(opcode.layout[next], Operand::One(_)) {
                by_length[length] = shortcut;
            }
            if next == opcode.layout.len() {
                return;
            }
            let (Operand::One(kind) | Operand::Optional(kind) | Operand::Many(kind)) =
                opcode.layout[next];
            match kind {
                Kind::Id => shortcut.ids |= 1 << length,
                Kind::Literal | Kind::Number => {}
                Kind::Choice(_) if matches!(opcode.op, Op::Decorate | Op::MemberDecorate) => {
                    shortcut.holds = Holds::ForCommonDecorations;
                    return (by_length[length + 1], by_length[length + 2]) = (shortcut, shortcut);
                }
                Kind::Text
                    if next + 1 == opcode.layout.len()
                        && matches!(opcode.layout[next], Operand::One(_)) =>
                {
                    while length + 1 < Slot::WINDOW {
                        length += 1;
                        by_length[length] = Self {
                            holds: Holds::IfTextEnds,
                            ..shortcut
                        };
                    }
                    return;
                }
                _ => return,
            }
            length += 1;
            if !matches!(opcode.layout[next], Operand::Many(_)) {
                next += 1;
            }
        }
    }
}

fn is_common_decoration(words: &[u32]) -> bool {
    match *words {
        [decoration] => {
            matches!(
                Decoration(decoration),
                Decoration::RelaxedPrecision | Decoration::Block | Decoration::ColMajor
            )
        }
        [decoration, _] => {
            (Decoration::Stream.0..=Decoration::XfbStride.0).contains(&decoration)
                || matches!(
                    Decoration(decoration),
                    Decoration::ArrayStride | Decoration::MatrixStride | Decoration::BuiltIn
                )
        }
        _ => false,
    }
}

/// The opcode, the result's type and id, the import and the instruction's number.
const GLSL_LEADING_WORDS: u32 = 5;

/// The word count of each instruction of `GLSL.std.450`. Their operands are all ids.
static GLSL_LENGTHS: [Option<u32>; 128] = {
    let (mut lengths, mut row) = ([None; 128], 0);
    while row < EXTENDED_SETS[0].values.len() {
        let (number, layout) = EXTENDED_SETS[0].values[row];
        lengths[number as usize] = Some(GLSL_LEADING_WORDS + layout.len() as u32);
        row += 1;
    }
    lengths
};

/// By opcode and word count.
static SHORTCUTS: [[Shortcut; Slot::WINDOW]; OPCODE_COUNT] = {
    let mut shortcuts = [[Shortcut {
        ids: 0,
        result_kind: ResultKind::Nothing,
        holds: Holds::Never,
    }; Slot::WINDOW]; OPCODE_COUNT];
    let mut row = 0;
    while (OPCODES[row].op.0 as usize) < OPCODE_COUNT {
        // An import's name decides how other instructions are read, so nothing may hide behind it.
        if OPCODES[row].op.0 != Op::ExtInstImport.0 {
            Shortcut::fill(&OPCODES[row], &mut shortcuts[OPCODES[row].op.0 as usize]);
        }
        row += 1;
    }
    shortcuts
};

#[cfg(test)]
mod tests {
    use super::*;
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

    #[test]
    fn the_common_decorations_have_only_literal_parameters() {
        for parameters in (0..100).flat_map(|decoration| [vec![decoration], vec![decoration, 7]]) {
            let words = [&[Op::Decorate.0.into(), 1], &parameters[..]].concat();
            let mut is_id = vec![false; words.len()];
            let is_plain =
                locate_ids(&words, &mut is_id, &GlslOnly).is_ok() && !is_id[2..].contains(&true);
            assert!(
                is_plain || !is_common_decoration(&parameters),
                "{parameters:?}"
            );
        }
    }

    #[test]
    fn the_glsl_shortcut_agrees_with_the_walker() {
        let mut compared = 0;
        for (number, length) in
            (0..200).flat_map(|number| (3..Slot::WINDOW).map(move |length| (number, length)))
        {
            let mut words = [9; Slot::WINDOW];
            (words[0], words[4]) = ((length as u32) << 16 | u32::from(Op::ExtInst.0), number);
            if let Some(shortcut) = Shortcut::find_glsl(&words, Some(9)) {
                let mut is_id = vec![false; length];
                assert!(
                    locate_ids(&words[..length], &mut is_id, &GlslOnly).is_ok(),
                    "{number}"
                );
                assert_eq!(shortcut.ids, Slot::mask(&is_id), "{number}");
                compared += 1;
            }
            assert!(Shortcut::find_glsl(&words, Some(8)).is_none());
        }
        assert_eq!(compared, EXTENDED_SETS[0].values.len());
    }

    #[test]
    fn every_shortcut_agrees_with_the_walker() {
        let mut compared = 0;
        for (opcode, length) in OPCODES
            .iter()
            .flat_map(|opcode| (1..20).map(move |length| (opcode, length)))
        {
            let mut words = vec![u32::from_le_bytes(*b"text"); length];
            words[length - 1] = 0;
            words[0] = (length as u32) << 16 | u32::from(opcode.op.0);
            if let Some(shortcut) = Shortcut::find(&words) {
                let mut is_id = vec![false; length];
                assert!(
                    locate_ids(&words, &mut is_id, &GlslOnly).is_ok(),
                    "{}",
                    opcode.name
                );
                assert!(
                    (0..length).all(|word| is_id[word] == (shortcut.ids >> word & 1 == 1)),
                    "{}",
                    opcode.name
                );
                compared += 1;
            }
        }
        assert!(compared > 300);
    }
}
