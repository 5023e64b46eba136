//! Codes an instruction's operands, each as its kind says.

use super::Model;
use crate::spvz::coder::Coder;
use crate::spvz::contexts::{OPEN_KIND, SHARED_SITES};
use crate::spvz::describe::Description;
use crate::spvz::shape::{Kind, Shape};
use crate::spvz::tables::NO_SITE;

/// What the operands so far say about the rest of the instruction.
pub struct Operands {
    /// The instruction's first word.
    pub start: usize,
    /// The next of the shape's own contexts, or `NO_SITE`.
    pub site: usize,
    /// The first two ids. The others all go to the third place, which saves a branch.
    pub ids: [u32; 3],
    id_count: usize,
}

impl Operands {
    #[inline(always)]
    pub fn new(start: usize, site: usize) -> Self {
        Self {
            start,
            site,
            ids: [0; 3],
            id_count: 0,
        }
    }

    /// Returns the first context of the next operand, and moves past its contexts.
    #[inline(always)]
    pub fn next_site(&mut self, kind: Kind) -> usize {
        let site = self.site;
        self.site += if site == NO_SITE { 0 } else { kind.contexts() };
        if site == NO_SITE {
            SHARED_SITES + 2 * kind as usize
        } else {
            site
        }
    }

    #[inline(always)]
    pub fn push_id(&mut self, id: u32) {
        self.ids[self.id_count.min(2)] = id;
        self.id_count += 1;
    }
}

impl<C: Coder> Model<'_, C> {
    #[inline(always)]
    pub(super) fn operands(
        &mut self,
        shape: Shape,
        description: &Description,
        operands: &mut Operands,
    ) -> Option<()> {
        let mut remaining_kinds = shape.kinds();
        // The latest is lowest.
        let mut recent_kinds = 0;
        for position in 0.. {
            if remaining_kinds == 0 {
                break;
            }
            let mut kind = Kind::from_code(remaining_kinds);
            if kind == Kind::Open {
                kind = self.open_kind(recent_kinds, description.kinds.get(position));
                operands.site = NO_SITE;
            } else {
                remaining_kinds >>= Kind::BITS;
            }
            recent_kinds = (recent_kinds << Kind::BITS) | kind as u32;

            // Ids are by far the commonest, so they are tested for ahead of the jump table.
            let at = self.at;
            let word = if kind == Kind::Id {
                self.id_operand(shape, Kind::Id, operands, *self.words.get(at)?)
            } else {
                match kind {
                    Kind::End | Kind::Open => break,
                    Kind::Label => {
                        self.id_operand(shape, Kind::Label, operands, *self.words.get(at)?)
                    }
                    Kind::Fixed => shape.fixed(),
                    Kind::Text => {
                        self.text(operands.start, shape, at)?;
                        continue;
                    }
                    _ => {
                        let site = operands.next_site(kind);
                        self.literal_operand(kind, site, position, *self.words.get(at)?)
                    }
                }
            };
            *self.words.get_mut(at)? = word;
            self.at += 1;
        }
        Some(())
    }

    /// Codes a kind that the shape does not list. The operands of phis and switches alternate, so
    /// the context is the kind before the last.
    #[inline(always)]
    fn open_kind(&mut self, recent_kinds: u32, kind: Option<&Kind>) -> Kind {
        let before_last = (recent_kinds >> Kind::BITS) & Kind::MASK;
        let kind = kind.copied().unwrap_or(Kind::End);
        let code = self
            .coder
            .symbol(OPEN_KIND + before_last as usize, kind as u32);
        Kind::from_code(code)
    }
}
