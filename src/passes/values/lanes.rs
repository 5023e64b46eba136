//! Turns the same operation on each lane into one vector instruction. Each lane computes exactly what it did.

use super::Folder;
use super::parts::Part;
use super::recipe::{Priced, Recipe, VECTOR_TYPE_WORDS};
use crate::analyses::Traits;
use crate::spirv::{Glsl, Id, Module, Op};

/// Wider vectors need a capability.
pub const LANES: std::ops::RangeInclusive<usize> = 2..=4;
const MAX_DEPTH: usize = 12;
/// The places of a multiplication's operands.
const LEFT: usize = 0;
const RIGHT: usize = 1;

/// For a scalar instruction that also works lane by lane on vectors: the first of the operands that have lanes.
pub fn first_lane_operand(module: &Module, id: Id) -> Option<usize> {
    let inst = module.get(id);
    let within = |first: Op, last: Op| (first..=last).contains(&inst.op);
    let first = if module.set_of(inst).is_some_and(|set| set.glsl) {
        let within =
            |first: Glsl, last: Glsl| (first..=last).contains(&Glsl(inst.instruction_number()));
        let is_lanewise = within(Glsl::Round, Glsl::InverseSqrt)
            || within(Glsl::FMin, Glsl::FMix)
            || within(Glsl::Step, Glsl::Fma);
        is_lanewise.then_some(2)
    } else {
        let is_lanewise = within(Op::ConvertFToU, Op::QuantizeToF16)
            || within(Op::Bitcast, Op::FMod)
            || within(Op::IsNan, Op::FUnordGreaterThanEqual)
            || within(Op::ShiftRightLogical, Op::Not);
        // naga refuses these two on vectors.
        (is_lanewise && !matches!(inst.op, Op::LogicalAnd | Op::LogicalOr)).then_some(0)
    }?;
    inst.ids_from(first)
        .chain([id])
        .all(|value| module.is_scalar_type(module.type_of(value)))
        .then_some(first)
}

impl Folder<'_, '_> {
    /// Whether `value` can be folded into the instruction at hand, which is all that uses it, `uses` times.
    fn is_absorbable(&self, value: Id, uses: usize) -> bool {
        self.is_in_this_block(value)
            && self.tables.uses.of(value) == uses
            && !self.editor.decorations().traits(value).any(Traits::GROUPED)
    }

    pub(super) fn lanewise(
        &self,
        parts: &[Part],
        lane_type: Id,
        uses: usize,
        depth: usize,
    ) -> Option<Priced> {
        let (editor, module, model) = (&*self.editor, self.editor.module(), parts.first()?.value);
        let is_in_range = self.scope.vectors && LANES.contains(&parts.len()) && depth < MAX_DEPTH;
        let (first, inst) = (
            first_lane_operand(module, model).filter(|_| is_in_range)?,
            module.get(model),
        );
        let is_alike = |part: &Part| {
            let other = module.get(part.value);
            (other.op, other.result_type(), other.operands().get(..first))
                == (inst.op, lane_type, inst.operands().get(..first))
                && other
                    .ids_from(first)
                    .map(|id| module.type_of(id))
                    .eq(inst.ids_from(first).map(|id| module.type_of(id)))
                && self.is_absorbable(part.value, uses)
                && editor.decorations().same(module, model, part.value)
        };
        if !parts.iter().all(is_alike) || parts[1..].iter().any(|part| part.value == model) {
            return None;
        }
        let column = |operand: usize| {
            parts
                .iter()
                .map(move |part| module.get(part.value).id(operand))
        };
        let is_splat = |operand: usize| column(operand).all(|value| value == inst.id(operand));
        let mut words = (1 - parts.len() as isize) * module.word_count(model) as isize;
        let mut vector = |operand: usize| {
            let operand_type = module.type_of(inst.id(operand));
            let parts: Vec<Part> = column(operand)
                .map(|value| Part::of_value(editor, value))
                .collect();
            let (recipe, cost) = self.cheapest(&parts, None, Some(operand_type), 1, depth + 1);
            let may_be_new = operand_type != lane_type && !matches!(recipe, Recipe::Existing(_));
            words += cost + if may_be_new { VECTOR_TYPE_WORDS } else { 0 };
            editor
                .types()
                .is_computable(operand_type)
                .then_some((recipe, operand_type))
        };
        let (op, operands) = if inst.op == Op::FMul
            && is_splat(RIGHT)
            && editor.decorations().allow_replacing(model)
        {
            (
                Op::VectorTimesScalar,
                vec![vector(LEFT)?, (Recipe::Existing(inst.right()), lane_type)],
            )
        } else {
            (
                inst.op,
                (first..inst.operands().len())
                    .map(vector)
                    .collect::<Option<_>>()?,
            )
        };
        Some((
            Recipe::Lanewise {
                model,
                op,
                leading: inst.operands()[..first].to_vec(),
                operands,
            },
            words,
        ))
    }

    /// Turns a product with a vector whose lanes are all one value into `OpVectorTimesScalar`.
    pub(super) fn multiply_by_scalar(&mut self, id: Id) -> Option<()> {
        let (editor, product) = (&*self.editor, self.editor.get(id));
        let scalar_in = |vector: Id| {
            let inst = editor.get(vector);
            let is_splat = matches!(inst.op, Op::CompositeConstruct | Op::ConstantComposite)
                && editor.op(inst.result_type()) == Op::TypeVector
                && editor.is_scalar_type(editor.type_of(inst.operand()))
                && inst.ids_from(1).all(|lane| lane == inst.operand());
            (is_splat && editor.decorations().allow_replacing(vector)).then(|| inst.operand())
        };
        let by_right = scalar_in(product.right()).map(|scalar| [product.left(), scalar]);
        let operands = by_right
            .or_else(|| scalar_in(product.left()).map(|scalar| [product.right(), scalar]))?;
        self.rewrite(id, Op::VectorTimesScalar, &operands.map(Id::word));
        Some(())
    }

    /// Turns `||`, `&&` or an integer sum of products over a few lanes into `OpAny`, `OpAll` or `OpSDot`.
    pub(super) fn reduce_lanes(&mut self, id: Id) -> Option<()> {
        let (editor, module) = (&*self.editor, self.editor.module());
        let (op, ty) = (module.op(id), module.type_of(id));
        if !module.is_scalar_type(ty)
            || !editor.decorations().allow_replacing(id)
            || (op == Op::IAdd && !editor.types().has_dot_product())
        {
            return None;
        }
        let is_inner = |value: Id, op: Op| {
            module.op(value) == op
                && self.is_absorbable(value, 1)
                && editor.decorations().allow_replacing(value)
                && !editor.decorations().is_more_precise(value, id)
        };
        let (mut leaves, mut pending, mut gain) = (Vec::new(), vec![id], 0);
        while let Some(value) = pending
            .pop()
            .filter(|_| leaves.len() + pending.len() < *LANES.end())
        {
            if value == id || is_inner(value, op) {
                gain += module.word_count(value) as isize;
                pending.extend([module.get(value).right(), module.get(value).left()]);
            } else {
                leaves.push(value);
            }
        }
        if gain != 5 * (leaves.len() as isize - 1) || !LANES.contains(&leaves.len()) {
            return None;
        }
        let (op, columns) = match op {
            Op::IAdd if leaves.iter().all(|&leaf| is_inner(leaf, Op::IMul)) => {
                gain += 5 * leaves.len() as isize;
                (
                    Op::SDot,
                    [LEFT, RIGHT]
                        .map(|operand| {
                            leaves
                                .iter()
                                .map(|&leaf| module.get(leaf).id(operand))
                                .collect()
                        })
                        .to_vec(),
                )
            }
            Op::IAdd => return None,
            _ => (
                if op == Op::LogicalOr {
                    Op::Any
                } else {
                    Op::All
                },
                vec![leaves],
            ),
        };
        let (lanes, mut recipes) = (columns[0].len(), Vec::new());
        for column in &columns {
            let parts: Vec<Part> = column
                .iter()
                .map(|&value| Part::of_value(editor, value))
                .collect();
            let (recipe, words) = column
                .iter()
                .all(|&value| module.type_of(value) == ty)
                .then(|| self.cheapest(&parts, None, Some(ty), 1, 0))?;
            gain -= 1
                + words
                + if matches!(recipe, Recipe::Existing(_)) {
                    0
                } else {
                    VECTOR_TYPE_WORDS
                };
            recipes.push(recipe);
        }
        (gain > 3).then(|| {
            let operands: Vec<u32> = recipes
                .into_iter()
                .map(|recipe| self.make_vector(recipe, ty, lanes).word())
                .collect();
            self.rewrite(id, op, &operands);
        })
    }
}
