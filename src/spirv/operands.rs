//! The one operand walker: it decides, from the grammar, which words of an instruction are ids.

use super::Op;
use super::grammar::{Enumeration, ExtendedSet, Kind, Layout, Operand, ResultKind};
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
    if words.len() < opcode.result_kind as usize {
        return Err(Fault::TooFewOperands);
    }
    if opcode.result_kind == ResultKind::TypedResult {
        is_id[1] = true;
    }
    let mut walker = Walker {
        words,
        is_id,
        at: opcode.result_kind as usize,
        context,
    };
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
        self.layout(
            kind.layout(value)
                .ok_or(Fault::Unknown(Unknown::Enumerant {
                    kind: kind.name,
                    value,
                }))?,
        )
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
                self.at += self
                    .context
                    .literal_width(selector)
                    .ok_or(Fault::UnsuitableId(selector))?;
                self.id()?;
            }
            Kind::Choice(kind) => self
                .literal()
                .and_then(|value| self.enumerant(kind, value))?,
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
        let set = self
            .context
            .extended_set(import)
            .ok_or(Fault::UnsuitableId(import))?;
        match set.instructions {
            Some(instructions) => self.enumerant(instructions, number),
            None if set.non_semantic => self.rest(Kind::Id),
            None => Err(Fault::Unknown(Unknown::ExtendedSet {
                import,
                instruction: number,
            })),
        }
    }

    fn embedded_opcode(&mut self) -> Result<(), Fault> {
        let op = Op(self.literal()? as u16);
        // Nesting is not legal, and refusing it bounds the recursion.
        let opcode = op.grammar().filter(|_| op != Op::SpecConstantOp);
        self.layout(opcode.ok_or(Fault::Unknown(Unknown::Opcode(op.0)))?.layout)
    }
}
