//! Turns `||`, `&&` or an integer sum of products over a few lanes into `OpAny`, `OpAll` or
//! `OpSDot`, where that takes fewer words.
//!
//! `a.x * b.x + a.y * b.y` is a tree whose root is the sum and whose leaves are the two products.
//! It becomes `OpSDot a b`. Regrouping is exact, since logic and wrapping integer addition are
//! associative. Floats are left alone.

use super::Folder;
use super::lanes::LANES;
use super::parts::Part;
use super::pricing::{OUTERMOST, Wanted};
use super::recipe::Recipe;
use crate::spirv::sizes::{BASE_WORDS, BINARY_OP_WORDS, VECTOR_TYPE_WORDS};
use crate::spirv::{Id, Op};

/// One instruction on vectors that can stand for a tree of scalar ones.
pub struct Reduction {
    op: Op,
    lane_count: usize,
    /// How to make each vector: one for `OpAny` and `OpAll`, two for `OpSDot`.
    operands: Vec<Recipe>,
}

impl Folder<'_, '_> {
    /// The reduction that computes `root`, if there is one and it saves words.
    pub(super) fn find_reduction(&self, root: Id) -> Option<Reduction> {
        let module = self.editor.module();
        if !module.is_scalar_type(module.type_of(root))
            || !self.editor.decorations().allow_replacing(root)
        {
            return None;
        }
        let op = match module.op(root) {
            Op::LogicalOr => Op::Any,
            Op::LogicalAnd => Op::All,
            Op::IAdd if self.editor.types().has_dot_product() => Op::SDot,
            _ => return None,
        };

        let leaves = self.leaves(root)?;
        let operator_count = leaves.len() - 1;
        let tree_words = BINARY_OP_WORDS * operator_count;
        if op == Op::SDot {
            return self.plan_dot_product(root, &leaves, tree_words);
        }
        self.plan_if_smaller(root, op, &[leaves], tree_words)
    }

    /// Plans an `OpSDot` for the sum of `leaves`, if they are all products.
    fn plan_dot_product(&self, root: Id, leaves: &[Id], sum_words: usize) -> Option<Reduction> {
        let module = self.editor.module();
        let is_product = |&leaf: &Id| self.can_join(root, leaf, Op::IMul);
        if !leaves.iter().all(is_product) {
            return None;
        }
        let product_words = BINARY_OP_WORDS * leaves.len();
        let lefts = leaves.iter().map(|&leaf| module.get(leaf).left());
        let rights = leaves.iter().map(|&leaf| module.get(leaf).right());
        let factors = [lefts.collect(), rights.collect()];
        self.plan_if_smaller(root, Op::SDot, &factors, sum_words + product_words)
    }

    /// Makes the vectors, and rewrites `root` as the reduction of them.
    pub(super) fn reduce(&mut self, root: Id, reduction: Reduction) {
        let lane_type = self.editor.type_of(root);
        let mut operands = Vec::with_capacity(reduction.operands.len());
        for recipe in reduction.operands {
            let vector = self.make_vector(recipe, lane_type, reduction.lane_count);
            operands.push(vector.word());
        }
        self.rewrite(root, reduction.op, &operands);
    }

    /// The operands of the tree of instructions that have the opcode of `root`, from left to right.
    /// Returns `None` if they are more than a vector holds.
    fn leaves(&self, root: Id) -> Option<Vec<Id>> {
        let op = self.editor.op(root);
        let mut leaves = Vec::new();
        let mut pending = vec![root];
        while let Some(value) = pending.pop() {
            if value == root || self.can_join(root, value, op) {
                let inst = self.editor.get(value);
                pending.extend([inst.right(), inst.left()]);
            } else {
                leaves.push(value);
            }
            if leaves.len() + pending.len() > *LANES.end() {
                return None;
            }
        }
        Some(leaves)
    }

    /// Whether `value` has the opcode `op`, and can become a part of the reduction at `root`.
    fn can_join(&self, root: Id, value: Id, op: Op) -> bool {
        let decorations = self.editor.decorations();
        self.editor.op(value) == op
            && self.is_absorbable(value)
            && decorations.allow_replacing(value)
            && !decorations.is_more_precise(value, root)
    }

    /// Plans `op` on vectors that have the given lanes, if that takes fewer than `old_words`.
    fn plan_if_smaller(
        &self,
        root: Id,
        op: Op,
        vectors: &[Vec<Id>],
        old_words: usize,
    ) -> Option<Reduction> {
        let ty = self.editor.type_of(root);
        // A vector's price is negative where using it frees extracts.
        let mut words = (BASE_WORDS + vectors.len()) as isize;
        let mut operands = Vec::new();
        for lanes in vectors {
            if lanes.iter().any(|&lane| self.editor.type_of(lane) != ty) {
                return None;
            }
            let parts: Vec<Part> = lanes
                .iter()
                .map(|&lane| Part::of_value(self.editor, lane))
                .collect();
            let vector = self.cheapest(&parts, Wanted::VectorOf(ty), OUTERMOST);
            words += vector.words;
            if vector.recipe.is_new() {
                words += VECTOR_TYPE_WORDS as isize;
            }
            operands.push(vector.recipe);
        }

        if words >= old_words as isize {
            return None;
        }
        Some(Reduction {
            op,
            lane_count: vectors[0].len(),
            operands,
        })
    }
}
