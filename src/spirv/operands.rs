//! The one operand walker: it decides, from the grammar, which words of an instruction are ids.

use super::generated::layouts::OPCODES;
use super::grammar::{Enumeration, ExtendedSet, Kind, Layout, Opcode, Operand, Yields};
use super::slot::{Slot, Window};
use super::{Decoration, Op};
use crate::error::Unknown;

/// What an instruction's layout depends on beyond its own words. Both take an id as it stands in the operands.
pub trait Context {
    fn extended_set(&self, import: u32) -> Option<ExtendedSet>;
    /// How many words a literal of this value's type takes.
    fn literal_width(&self, value: u32) -> Option<usize>;
}

pub enum Fault {
    TooFewOperands,
    /// The `Context` could not describe the id in this operand.
    UnsuitableId(u32),
    Unknown(Unknown),
}

/// Sets `is_id` for each word of the instruction `words` that refers to an id. It starts out all false.
pub fn locate_ids(words: &[u32], is_id: &mut [bool], context: &impl Context) -> Result<(), Fault> {
    let op = Op(words[0] as u16);
    let opcode = op.grammar().ok_or(Fault::Unknown(Unknown::Opcode(op.0)))?;
    if words.len() < opcode.yields as usize {
        return Err(Fault::TooFewOperands);
    }
    if opcode.yields == Yields::TypedResult {
        is_id[1] = true;
    }
    let mut walker = Walker { words, is_id, at: opcode.yields as usize, context };
    walker.layout(opcode.layout)?;
    if walker.at < words.len() {
        return Err(Fault::Unknown(Unknown::ExtraOperands(op.0)));
    }
    Ok(())
}

struct Walker<'a, C> {
    words: &'a [u32],
    is_id: &'a mut [bool],
    at: usize,
    context: &'a C,
}

impl<C: Context> Walker<'_, C> {
    fn layout(&mut self, layout: Layout) -> Result<(), Fault> {
        for &operand in layout {
            match operand {
                Operand::One(kind) => self.operand(kind)?,
                Operand::Optional(kind) if self.at < self.words.len() => self.operand(kind)?,
                Operand::Optional(_) => {}
                Operand::Many(kind) => self.rest(kind)?,
            }
        }
        Ok(())
    }

    fn rest(&mut self, kind: Kind) -> Result<(), Fault> {
        while self.at < self.words.len() {
            self.operand(kind)?;
        }
        Ok(())
    }

    fn literal(&mut self) -> Result<u32, Fault> {
        let word = *self.words.get(self.at).ok_or(Fault::TooFewOperands)?;
        self.at += 1;
        Ok(word)
    }

    fn id(&mut self) -> Result<(), Fault> {
        self.literal()?;
        self.is_id[self.at - 1] = true;
        Ok(())
    }

    fn enumerant(&mut self, kind: &Enumeration, value: u32) -> Result<(), Fault> {
        self.layout(kind.layout(value).ok_or(Fault::Unknown(Unknown::Enumerant { kind: kind.name, value }))?)
    }

    #[inline]
    fn operand(&mut self, kind: Kind) -> Result<(), Fault> {
        match kind {
            Kind::Id => self.id()?,
            Kind::Literal => _ = self.literal()?,
            Kind::Text => while !self.literal()?.to_le_bytes().contains(&0) {},
            Kind::Number => {
                self.literal()?;
                self.at = self.words.len();
            }
            Kind::IdAndLiteral => _ = self.id().and_then(|()| self.literal())?,
            Kind::IdPair => self.id().and_then(|()| self.id())?,
            Kind::SwitchCase => {
                let selector = self.words[1];
                self.at += self.context.literal_width(selector).ok_or(Fault::UnsuitableId(selector))?;
                self.id()?;
            }
            Kind::Choice(kind) => self.literal().and_then(|value| self.enumerant(kind, value))?,
            Kind::Mask(kind) => {
                let mut bits = self.literal()?;
                while bits != 0 {
                    self.enumerant(kind, 1 << bits.trailing_zeros())?;
                    bits &= bits - 1;
                }
            }
            Kind::ExtendedInstruction => self.extended_instruction()?,
            Kind::EmbeddedOpcode => self.embedded_opcode()?,
        }
        Ok(())
    }

    fn extended_instruction(&mut self) -> Result<(), Fault> {
        let import = self.words[self.at - 1];
        let number = self.literal()?;
        let set = self.context.extended_set(import).ok_or(Fault::UnsuitableId(import))?;
        match set.instructions {
            Some(instructions) => self.enumerant(instructions, number),
            None if set.non_semantic => self.rest(Kind::Id),
            None => Err(Fault::Unknown(Unknown::ExtendedSet { import, instruction: number })),
        }
    }

    fn embedded_opcode(&mut self) -> Result<(), Fault> {
        let op = Op(self.literal()? as u16);
        // Nesting is not legal, and refusing it bounds the recursion.
        let opcode = op.grammar().filter(|_| op != Op::SpecConstantOp);
        self.layout(opcode.ok_or(Fault::Unknown(Unknown::Opcode(op.0)))?.layout)
    }
}

/// The walker's answer, worked out at compile time, for the word counts at which the opcode alone decides it.
#[derive(Clone, Copy)]
pub struct Shortcut {
    pub yields: Yields,
    /// Bit n is set if word n, where there is one, refers to an id.
    ids: u16,
    /// Bit n is set if the shortcut holds for an instruction of n words.
    lengths: u16,
    ending: Ending,
}

/// What the last words have to be.
#[derive(Clone, Copy)]
enum Ending {
    Any,
    Text,
    /// From this word on, one of the commonest decorations.
    Decoration(u8),
}

impl Shortcut {
    const MAX_WORDS: usize = 15;

    #[inline(always)]
    pub(super) fn find(window: &Window) -> Option<Self> {
        let (shortcut, length) = (*SHORTCUTS.get(usize::from(window[0] as u16))?, window[0] as usize >> 16);
        let fits = length <= Self::MAX_WORDS && shortcut.lengths >> length & 1 == 1;
        let ends_well = || match shortcut.ending {
            Ending::Any => true,
            Ending::Text => window[length - 1] >> 24 == 0,
            Ending::Decoration(at) => is_common_decoration(&window[at.into()..length]),
        };
        (fits && ends_well()).then_some(shortcut)
    }

    pub fn ends_in_text(self) -> bool {
        matches!(self.ending, Ending::Text)
    }

    /// For the instruction at `start` whose first word this is.
    #[inline(always)]
    pub(super) fn slot(self, start: usize, first: u32) -> Slot {
        let (op, len) = (Op(first as u16), (first >> 16) as u16);
        Slot { start: start as u32, op, len, yields: self.yields, ids: self.ids & !(u16::MAX << len) }
    }

    const fn of(opcode: &Opcode) -> Self {
        let ids = if matches!(opcode.yields, Yields::TypedResult) { 1 << 1 } else { 0 };
        let mut shortcut = Self { yields: opcode.yields, ids, lengths: 0, ending: Ending::Any };
        let (mut length, mut next) = (opcode.yields as usize, 0);
        loop {
            if next == opcode.layout.len() || !matches!(opcode.layout[next], Operand::One(_)) {
                shortcut.lengths |= 1 << length;
            }
            if next == opcode.layout.len() || length == Self::MAX_WORDS {
                return shortcut;
            }
            let (Operand::One(kind) | Operand::Optional(kind) | Operand::Many(kind)) = opcode.layout[next];
            match kind {
                Kind::Id => shortcut.ids |= 1 << length,
                Kind::Literal | Kind::Number => {}
                Kind::Text if next + 1 == opcode.layout.len() && shortcut.lengths == 0 => {
                    return Self { lengths: u16::MAX << (length + 1), ending: Ending::Text, ..shortcut };
                }
                Kind::Choice(_) if matches!(opcode.op, Op::Decorate | Op::MemberDecorate) => {
                    return Self { lengths: 0b110 << length, ending: Ending::Decoration(length as u8), ..shortcut };
                }
                _ => return shortcut,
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
            matches!(Decoration(decoration), Decoration::RelaxedPrecision | Decoration::Block | Decoration::ColMajor)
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

/// Indexed by opcode. Vendor opcodes are rare enough to be walked, and so is an import, whose name is needed.
static SHORTCUTS: [Shortcut; 512] = {
    let mut shortcuts = [Shortcut { yields: Yields::Nothing, ids: 0, lengths: 0, ending: Ending::Any }; 512];
    let mut row = 0;
    while (OPCODES[row].op.0 as usize) < shortcuts.len() {
        if OPCODES[row].op.0 != Op::ExtInstImport.0 {
            shortcuts[OPCODES[row].op.0 as usize] = Shortcut::of(&OPCODES[row]);
        }
        row += 1;
    }
    shortcuts
};

#[cfg(test)]
mod tests {
    use super::*;

    struct NoContext;

    impl Context for NoContext {
        fn extended_set(&self, _: u32) -> Option<ExtendedSet> {
            None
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
            let is_plain = locate_ids(&words, &mut is_id, &NoContext).is_ok() && !is_id[2..].contains(&true);
            assert!(is_plain || !is_common_decoration(&parameters), "{parameters:?}");
        }
    }

    #[test]
    fn every_shortcut_agrees_with_the_walker() {
        let mut compared = 0;
        for (opcode, length) in OPCODES.iter().flat_map(|opcode| (1..20).map(move |length| (opcode, length))) {
            let mut words = vec![u32::from_le_bytes(*b"text"); length];
            words[length - 1] = 0;
            words[0] = (length as u32) << 16 | u32::from(opcode.op.0);
            if let Some(shortcut) = Shortcut::find(&std::array::from_fn(|word| words.get(word).copied().unwrap_or(0))) {
                let mut is_id = vec![false; length];
                assert!(locate_ids(&words, &mut is_id, &NoContext).is_ok(), "{}", opcode.name);
                assert!((0..length).all(|word| is_id[word] == (shortcut.ids >> word & 1 == 1)), "{}", opcode.name);
                compared += 1;
            }
        }
        assert!(compared > 300);
    }
}
