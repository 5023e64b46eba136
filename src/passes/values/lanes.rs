//! Turns the same operation on each lane into one vector instruction. Each lane computes exactly
//! what it did.

use std::ops::RangeInclusive;

use super::Folder;
use super::parts::Part;
use super::pricing::Wanted;
use super::recipe::{LanewiseOperand, Priced, Recipe};
use crate::analyses::Traits;
use crate::editor::Editor;
use crate::spirv::sizes::VECTOR_TYPE_WORDS;
use crate::spirv::{Glsl, Id, Inst, Module, Op};
use crate::workarounds::{naga, spirv_cross};

/// Wider vectors need a capability.
pub const LANES: RangeInclusive<usize> = 2..=4;
/// How many levels of an expression are vectorised at once.
const MAX_DEPTH: usize = 12;
/// An extended instruction's arguments follow its set and its number.
const FIRST_ARGUMENT: usize = 2;

/// For a scalar instruction that also works lane by lane on vectors: the first of the operands
/// that have lanes.
pub fn first_lane_operand(module: &Module, id: Id) -> Option<usize> {
    let inst = module.get(id);
    let is_glsl = module.set_of(inst).is_some_and(|set| set.glsl);
    let first = if is_glsl && is_lanewise_glsl(Glsl(inst.instruction_number())) {
        FIRST_ARGUMENT
    } else if is_lanewise_op(inst.op) && !naga::refuses_on_vectors(inst.op) {
        0
    } else {
        return None;
    };

    let is_scalar = |value: Id| module.is_scalar_type(module.type_of(value));
    (inst.ids_from(first).all(is_scalar) && is_scalar(id)).then_some(first)
}

fn is_lanewise_glsl(instruction: Glsl) -> bool {
    (Glsl::Round..=Glsl::InverseSqrt).contains(&instruction)
        || (Glsl::FMin..=Glsl::FMix).contains(&instruction)
        || (Glsl::Step..=Glsl::Fma).contains(&instruction)
}

fn is_lanewise_op(op: Op) -> bool {
    (Op::ConvertFToU..=Op::QuantizeToF16).contains(&op)
        || (Op::Bitcast..=Op::FMod).contains(&op)
        || (Op::IsNan..=Op::FUnordGreaterThanEqual).contains(&op)
        || (Op::ShiftRightLogical..=Op::Not).contains(&op)
}

/// For a product with a splat: the other factor, and the scalar in the splat's lanes.
pub fn vector_and_scalar(editor: &Editor<'_>, product: Id) -> Option<(Id, Id)> {
    let inst = editor.get(product);
    if let Some(scalar) = splat_scalar(editor, inst.right()) {
        return Some((inst.left(), scalar));
    }
    let scalar = splat_scalar(editor, inst.left())?;
    Some((inst.right(), scalar))
}

/// The scalar that a vector has in all its lanes.
fn splat_scalar(editor: &Editor<'_>, vector: Id) -> Option<Id> {
    let inst = editor.get(vector);
    let lists_members = matches!(inst.op, Op::CompositeConstruct | Op::ConstantComposite);
    if !lists_members || editor.op(inst.result_type()) != Op::TypeVector {
        return None;
    }

    let scalar = inst.operand();
    let is_splat = editor.is_scalar_type(editor.type_of(scalar))
        && inst.ids_from(1).all(|lane| lane == scalar);
    (is_splat && editor.decorations().allow_replacing(vector)).then_some(scalar)
}

/// Whether two instructions differ only in the values of their operands from `first` on.
fn is_same_operation(module: &Module, one: Inst<'_>, other: Inst<'_>, first: usize) -> bool {
    let types_of_one = one.ids_from(first).map(|id| module.type_of(id));
    let types_of_other = other.ids_from(first).map(|id| module.type_of(id));
    one.op == other.op
        && one.operands().get(..first) == other.operands().get(..first)
        && types_of_one.eq(types_of_other)
}

impl Folder<'_, '_> {
    /// Whether `value` can be folded into its user, which has to be its only one.
    pub(super) fn is_absorbable(&self, value: Id) -> bool {
        self.is_in_this_block(value)
            && self.editor.uses().of(value) == 1
            && !self.editor.decorations().traits(value).any(Traits::GROUPED)
    }

    /// Prices one vector instruction in place of the scalar ones that compute `parts`.
    pub(super) fn price_lanewise(
        &self,
        parts: &[Part],
        lane_type: Id,
        depth: usize,
    ) -> Option<Priced> {
        if !self.scope.vectors || !LANES.contains(&parts.len()) || depth >= MAX_DEPTH {
            return None;
        }
        let model = parts[0].value;
        let first = first_lane_operand(self.editor, model)?;
        if !self.are_isomorphic(parts, lane_type, first) {
            return None;
        }

        // The vector instruction is as long as one of the scalar ones, so the others are saved.
        let saved = (parts.len() - 1) * self.editor.word_count(model);
        let mut words = -(saved as isize);

        let inst = self.editor.get(model);
        let by_scalar = self.is_product_with_one_scalar(parts);
        let mut vector_operands = first..inst.operands().len();
        if by_scalar {
            // The right factor stays a scalar.
            vector_operands.end -= 1;
        }
        let mut operands = Vec::new();
        for index in vector_operands {
            let (operand, operand_words) = self.price_operand(parts, index, depth)?;
            operands.push(operand);
            words += operand_words;
        }

        let mut op = inst.op;
        if by_scalar {
            op = Op::VectorTimesScalar;
            operands.push(LanewiseOperand {
                recipe: Recipe::Existing(inst.right()),
                lane_type,
            });
        }

        let recipe = Recipe::Lanewise {
            model,
            op,
            leading: inst.operands()[..first].to_vec(),
            operands,
        };
        Some(Priced { recipe, words })
    }

    /// Whether each lane has an instruction of its own that does what the first lane's does, and
    /// that nothing else needs.
    fn are_isomorphic(&self, parts: &[Part], lane_type: Id, first_operand: usize) -> bool {
        let module = self.editor.module();
        let model = parts[0].value;
        let is_like_model = |value: Id| {
            module.type_of(value) == lane_type
                && is_same_operation(module, module.get(value), module.get(model), first_operand)
                && self.is_absorbable(value)
                && self.editor.decorations().same(module, model, value)
        };
        parts.iter().all(|part| is_like_model(part.value))
            && parts[1..].iter().all(|part| part.value != model)
    }

    /// Whether isomorphic lanes are float products that all have the same right factor.
    fn is_product_with_one_scalar(&self, parts: &[Part]) -> bool {
        let model = parts[0].value;
        let factor = |value: Id| self.editor.get(value).right();
        self.editor.op(model) == Op::FMul
            && parts.iter().all(|part| factor(part.value) == factor(model))
            && spirv_cross::allows_scalar_product(self.editor.decorations(), model)
    }

    /// The cheapest vector of the operands that isomorphic lanes have at `index`, and its words.
    fn price_operand(
        &self,
        parts: &[Part],
        index: usize,
        depth: usize,
    ) -> Option<(LanewiseOperand, isize)> {
        let module = self.editor.module();
        let model = module.get(parts[0].value);
        let lane_type = module.type_of(model.id(index));
        if !self.editor.types().is_computable(lane_type) {
            return None;
        }

        let lanes: Vec<Part> = parts
            .iter()
            .map(|part| Part::of_value(self.editor, module.get(part.value).id(index)))
            .collect();
        let Priced { recipe, mut words } =
            self.cheapest(&lanes, Wanted::VectorOf(lane_type), depth + 1);
        if recipe.is_new() && lane_type != model.result_type() {
            words += VECTOR_TYPE_WORDS as isize;
        }
        Some((LanewiseOperand { recipe, lane_type }, words))
    }
}
