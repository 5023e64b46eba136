//! Puts composites together again in the way that takes the fewest words.

use super::Folder;
use super::parts::{Decomposition, Part};
use super::pricing::{OUTERMOST, Wanted};
use super::recipe::{Priced, Recipe};
use crate::spirv::{Id, Op};

/// A recipe whose operands have been made.
enum Prepared {
    Value(Id),
    /// The instruction that is still to be made. It does the work of `model`, if any.
    Instruction {
        model: Option<Id>,
        op: Op,
        operands: Vec<u32>,
    },
}

impl Folder<'_, '_> {
    /// Makes a construct, an insert or a shuffle anew, if there is a shorter way.
    pub(super) fn rebuild(&mut self, id: Id) {
        let mut decomposition = Decomposition::new(self.editor);
        let Some(parts) = decomposition.take_apart(id) else {
            return;
        };
        let old_words = decomposition.words as isize;

        let ty = self.editor.type_of(id);
        let Priced { recipe, words } = self.cheapest(&parts, Wanted::Type(ty), OUTERMOST);
        let pays = match recipe {
            // Even a constant that is no smaller can be shared and folded.
            Recipe::Constant(_) => words <= old_words,
            _ => words < old_words,
        };
        let is_enabled = self.scope.values || matches!(recipe, Recipe::Lanewise { .. });
        if !pays || !is_enabled {
            return;
        }

        // An instruction that is rewritten in place keeps its decorations.
        let is_in_place = matches!(recipe, Recipe::Shuffle(_) | Recipe::Construct(_));
        if !is_in_place && !self.editor.decorations().allow_replacing(id) {
            return;
        }
        match self.prepare(recipe, ty) {
            Prepared::Instruction { op, operands, .. } if is_in_place => {
                self.rewrite(id, op, &operands);
            }
            prepared => {
                let value = self.finish(prepared, ty);
                self.replace(id, value);
            }
        }
    }

    pub(super) fn make_vector(&mut self, recipe: Recipe, lane_type: Id, lanes: usize) -> Id {
        if let Recipe::Existing(value) = recipe {
            return value;
        }
        let ty = self.editor.vector_type(lane_type, lanes);
        let prepared = self.prepare(recipe, ty);
        self.finish(prepared, ty)
    }

    /// Makes the operands of a recipe for a composite of type `ty`.
    fn prepare(&mut self, recipe: Recipe, ty: Id) -> Prepared {
        match recipe {
            Recipe::Existing(value) => Prepared::Value(value),
            Recipe::Constant(members) => {
                Prepared::Value(self.editor.declaration(Op::ConstantComposite, ty, &members))
            }
            Recipe::Shuffle(operands) => Prepared::Instruction {
                model: None,
                op: Op::VectorShuffle,
                operands,
            },
            Recipe::Construct(parts) => Prepared::Instruction {
                model: None,
                op: Op::CompositeConstruct,
                operands: self.make_members(&parts, ty),
            },
            Recipe::Lanewise {
                model,
                op,
                leading,
                operands: vectors,
            } => {
                let lanes = self.editor.member_count(ty).unwrap_or(0) as usize;
                let mut operands = leading;
                for vector in vectors {
                    let value = self.make_vector(vector.recipe, vector.lane_type, lanes);
                    operands.push(value.word());
                }
                Prepared::Instruction {
                    model: Some(model),
                    op,
                    operands,
                }
            }
        }
    }

    fn finish(&mut self, prepared: Prepared, ty: Id) -> Id {
        match prepared {
            Prepared::Value(value) => value,
            Prepared::Instruction {
                model,
                op,
                operands,
            } => self.emit(model, op, ty, &operands),
        }
    }

    /// Makes the operands of a construct of type `ty`.
    fn make_members(&mut self, parts: &[Part], ty: Id) -> Vec<u32> {
        let mut members = Vec::with_capacity(parts.len());
        for (&part, index) in parts.iter().zip(0..) {
            let member_type = self.editor.member_type(ty, index);
            let member = if part.value.is_some() {
                part.value
            } else if self.can_be_null(part) {
                self.editor.null(member_type)
            } else {
                let operands = [part.source.word(), part.index];
                self.emit(None, Op::CompositeExtract, member_type, &operands)
            };
            members.push(member.word());
        }
        members
    }
}
