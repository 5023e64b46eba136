//! Picks the folds that apply to an instruction, and folds arithmetic, phis and branches.

use super::identities::{self, Simpler};
use super::lanes::vector_and_scalar;
use super::{Folder, constants};
use crate::spirv::{Id, Op};
use crate::workarounds::spirv_cross;

impl Folder<'_, '_> {
    pub(super) fn fold(&mut self, id: Id) {
        let op = self.editor.op(id);
        match op {
            Op::CompositeConstruct | Op::CompositeInsert | Op::VectorShuffle => {
                self.rebuild(id);
                return;
            }
            Op::LogicalOr | Op::LogicalAnd | Op::IAdd if self.scope.vectors => {
                if let Some(reduction) = self.find_reduction(id) {
                    self.reduce(id, reduction);
                    return;
                }
            }
            _ => {}
        }
        if !self.scope.values {
            return;
        }

        match op {
            Op::CompositeExtract => self.fold_extract(id),
            Op::VectorExtractDynamic | Op::VectorInsertDynamic => self.fold_dynamic_lane(id),
            Op::FMul if spirv_cross::allows_scalar_product(self.editor.decorations(), id) => {
                self.fold_product(id)
            }
            Op::Load | Op::ExtInst => {}
            _ if !self.editor.decorations().allow_replacing(id) => {}
            Op::Undef => {
                let global = self.editor.undef(self.editor.type_of(id));
                self.replace(id, global);
            }
            Op::Phi => {
                if let Some(value) = self.only_input(id) {
                    self.replace(id, value);
                }
            }
            _ => self.fold_arithmetic(id),
        }
    }

    /// Turns a product with a vector whose lanes are all one value into `OpVectorTimesScalar`.
    fn fold_product(&mut self, id: Id) {
        match vector_and_scalar(self.editor, id) {
            Some((vector, scalar)) => {
                self.rewrite(id, Op::VectorTimesScalar, &[vector.word(), scalar.word()]);
            }
            None => self.fold_arithmetic(id),
        }
    }

    fn fold_arithmetic(&mut self, id: Id) {
        let ty = self.editor.type_of(id);
        match identities::simplify(self.editor, self.editor.decorations(), id) {
            Some(Simpler::Value(value)) if self.editor.type_of(value) == ty => {
                self.replace(id, value);
            }
            Some(Simpler::Splat(bits)) => {
                if let Some(count) = constants::lane_count(self.editor, ty) {
                    self.replace_with_constant(id, &vec![bits; count]);
                }
            }
            Some(Simpler::Not(operand)) => self.rewrite(id, Op::LogicalNot, &[operand.word()]),
            // A comparison is longer than the negation that it replaces, so the old one has to go.
            Some(Simpler::Comparison { op, left, right }) if self.is_only_user_of_operand(id) => {
                self.rewrite(id, op, &[left.word(), right.word()]);
            }
            Some(Simpler::Select {
                condition,
                on_true,
                on_false,
            }) => {
                let operands = [condition.word(), on_true.word(), on_false.word()];
                self.rewrite(id, Op::Select, &operands);
            }
            _ => self.fold_constant_operands(id),
        }
    }

    fn is_only_user_of_operand(&self, id: Id) -> bool {
        self.editor.uses().of(self.editor.get(id).operand()) == 1
    }

    #[inline]
    fn fold_constant_operands(&mut self, id: Id) {
        let mut operands = self.editor.get(id).ids_from(0);
        if operands.all(|operand| self.editor.is_fixed_constant(operand))
            && let Some(lanes) = constants::evaluate_lanes(self.editor, id)
        {
            self.replace_with_constant(id, &lanes);
        }
    }

    fn replace_with_constant(&mut self, id: Id, lanes: &[u64]) {
        let ty = self.editor.type_of(id);
        if self.editor.is_scalar_type(self.editor.lane_type(ty)) {
            let constant = constants::declare_lanes(self.editor, ty, lanes);
            self.replace(id, constant);
        }
    }

    /// Branches on a condition itself, the other way round, rather than on its negation.
    pub(super) fn fold_negated_branch(&mut self, id: Id) {
        let branch = self.editor.get(id);
        let negation = branch.condition();
        let has_weights = branch.operands().len() > 3;
        if self.editor.op(negation) != Op::LogicalNot
            || !self.editor.decorations().allow_replacing(negation)
            || has_weights
        {
            return;
        }

        let condition = self.editor.get(negation).operand();
        let operands = [condition, branch.false_label(), branch.true_label()];
        self.rewrite(id, Op::BranchConditional, &operands.map(Id::word));
    }

    /// The one value that a phi can be taken to have.
    fn only_input(&self, phi: Id) -> Option<Id> {
        let module = self.editor.module();
        let is_undefined = |input: Id| module.op(input) == Op::Undef;
        let mut inputs = module
            .get(phi)
            .incoming()
            .filter(|&(_, label)| self.can_come_from(self.blocks.of_label(label)))
            .map(|(input, _)| input)
            .filter(|&input| input != phi);
        let value = match inputs.clone().find(|&input| !is_undefined(input)) {
            Some(defined) => defined,
            None => inputs.clone().next()?,
        };

        // Undefined inputs and dead edges are ignored, so the value need not dominate the phi.
        if !self.is_defined_above(value) {
            return None;
        }

        // Only a constant may stand for an undefined input. Anything else may be poison on that
        // path, which is worse.
        let agrees =
            |input: Id| input == value || (is_undefined(input) && module.is_fixed_constant(value));
        inputs.all(agrees).then_some(value)
    }

    /// Whether the definition of `value` strictly dominates the block at hand.
    fn is_defined_above(&self, value: Id) -> bool {
        let Some(definition) = self.tables.definitions[value] else {
            return self.editor.is_global(value);
        };
        definition.block != self.here.block
            && self.blocks.dominates(definition.block, self.here.block)
    }
}
