//! The one operand walker: it decides, from the grammar, which words of an instruction are ids.

use super::Op;
use super::encoding::{RESULT_TYPE_WORD, opcode_of};
use super::grammar::{Enumeration, ExtendedSet, Kind, Layout, Operand, ResultKind};
use super::slot::take_lowest_bit;
use crate::error::Unknown;

/// What an instruction's layout depends on beyond its own words. Both methods take an id as it
/// stands in the operands.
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

/// Sets `is_id` for each word of the instruction `words` that refers to an id. The caller passes it
/// all false.
pub fn locate_ids(words: &[u32], is_id: &mut [bool], context: &impl Context) -> Result<(), Fault> {
    let op = opcode_of(words[0]);
    let Some(opcode) = op.grammar() else {
        return Err(Fault::Unknown(Unknown::Opcode(op.0)));
    };
    let first_operand = opcode.result_kind.first_operand_word();
    if words.len() < first_operand {
        return Err(Fault::TooFewOperands);
    }
    if opcode.result_kind == ResultKind::TypedResult {
        is_id[RESULT_TYPE_WORD] = true;
    }

    let mut walker = Walker {
        words,
        is_id,
        at: first_operand,
        context,
    };
    walker.layout(opcode.layout)?;
    if walker.at < words.len() {
        return Err(Fault::Unknown(Unknown::ExtraOperands(op.0)));
    }
    Ok(())
}

/// Each method passes over the kind of operand that it is named for.
struct Walker<'a, C> {
    words: &'a [u32],
    is_id: &'a mut [bool],
    /// The next word to read.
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
                Operand::Many(kind) => self.repeated(kind)?,
            }
        }
        Ok(())
    }

    fn repeated(&mut self, kind: Kind) -> Result<(), Fault> {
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

    /// The operands that follow an enumerant whose value has been read.
    fn parameters(&mut self, enumeration: &Enumeration, value: u32) -> Result<(), Fault> {
        let Some(layout) = enumeration.layout(value) else {
            let kind = enumeration.name;
            return Err(Fault::Unknown(Unknown::Enumerant { kind, value }));
        };
        self.layout(layout)
    }

    #[inline]
    fn operand(&mut self, kind: Kind) -> Result<(), Fault> {
        match kind {
            Kind::Id => self.id()?,
            Kind::Literal => {
                self.literal()?;
            }
            Kind::Text => self.text()?,
            Kind::Number => {
                self.literal()?;
                self.at = self.words.len();
            }
            Kind::IdAndLiteral => {
                self.id()?;
                self.literal()?;
            }
            Kind::IdPair => {
                self.id()?;
                self.id()?;
            }
            Kind::SwitchCase => self.switch_case()?,
            Kind::Choice(enumeration) => {
                let value = self.literal()?;
                self.parameters(enumeration, value)?;
            }
            Kind::Mask(enumeration) => self.mask(enumeration)?,
            Kind::ExtendedInstruction => self.extended_instruction()?,
            Kind::EmbeddedOpcode => self.embedded_opcode()?,
        }
        Ok(())
    }

    fn text(&mut self) -> Result<(), Fault> {
        loop {
            let bytes = self.literal()?.to_le_bytes();
            if bytes.contains(&0) {
                return Ok(());
            }
        }
    }

    fn switch_case(&mut self) -> Result<(), Fault> {
        let selector = self.words[1];
        let Some(width) = self.context.literal_width(selector) else {
            return Err(Fault::UnsuitableId(selector));
        };
        self.at += width;
        self.id()
    }

    fn mask(&mut self, enumeration: &Enumeration) -> Result<(), Fault> {
        let mut bits = self.literal()?;
        while bits != 0 {
            let index = take_lowest_bit(&mut bits);
            self.parameters(enumeration, 1 << index)?;
        }
        Ok(())
    }

    fn extended_instruction(&mut self) -> Result<(), Fault> {
        let import = self.words[self.at - 1];
        let number = self.literal()?;
        let Some(set) = self.context.extended_set(import) else {
            return Err(Fault::UnsuitableId(import));
        };
        match set.instructions {
            Some(instructions) => self.parameters(instructions, number),
            None if set.non_semantic => self.repeated(Kind::Id),
            None => Err(Fault::Unknown(Unknown::ExtendedSet {
                import,
                instruction: number,
            })),
        }
    }

    fn embedded_opcode(&mut self) -> Result<(), Fault> {
        let op = Op(self.literal()? as u16);
        match op.grammar() {
            // Nesting is not legal, and refusing it bounds the recursion.
            Some(opcode) if op != Op::SpecConstantOp => self.layout(opcode.layout),
            _ => Err(Fault::Unknown(Unknown::Opcode(op.0))),
        }
    }
}
