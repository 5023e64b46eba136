//! Copies the values that the passes have carried out of a construct, where a translator would not follow them.
//!
//! - naga gives a value a variable when it is used outside the construct that defines it. It forgets to for an atomic's
//!   operand and for a sample index, and panics on a subgroup operation's.
//! - SPIRV-Cross's GLSL mirrors a value in a second variable for arithmetic of the other precision. It declares a phi's
//!   mirror inside the construct, and a parameter's nowhere.
//!
//! Both follow a copy. A second run removes the copy and makes it again.

use std::ops::Range;

use super::{ReadInput, Use};
use crate::analyses::{Block, Blocks, Decorations};
use crate::editor::{Editor, Origin};
use crate::hash::Set;
use crate::spirv::{Decoration, Id, IdMap, Inst, Module, Op};

pub fn copy_new_ones(editor: &mut Editor<'_>, read_input: ReadInput<'_>) {
    let mut uses = Finder::new(editor, editor.decorations()).uses_out_of_scope();
    if uses.is_empty() {
        return;
    }
    let input = read_input();
    let old: Set<Use> = Finder::new(&input, &Decorations::new(&input))
        .uses_out_of_scope()
        .into_iter()
        .collect();
    uses.retain(|found| !old.contains(found));
    let mut uses = uses.into_iter().peekable();
    editor.edit_functions(|editor, body| {
        for (position, &user) in body.iter().enumerate() {
            while let Some((_, operand)) = uses.next_if(|found| found.0 == user) {
                let value = editor.get(user).id(operand);
                let ty = editor.type_of(value);
                let copy = editor.insert(
                    position,
                    Origin::Serves(user),
                    Op::CopyObject,
                    ty,
                    &[value.word()],
                );
                editor.set_operand(user, operand, copy);
            }
        }
    });
}

struct Finder<'a> {
    module: &'a Module,
    decorations: &'a Decorations,
    has_relaxed_precision: bool,
}

impl<'a> Finder<'a> {
    fn new(module: &'a Module, decorations: &'a Decorations) -> Self {
        let relaxes = |&id: &Id| {
            matches!(
                module.get(id).decoration(),
                Some((Decoration::RelaxedPrecision, _))
            )
        };
        Self {
            module,
            decorations,
            has_relaxed_precision: module.sections.annotations.iter().any(relaxes),
        }
    }

    /// Lists them in the order of the code.
    fn uses_out_of_scope(&self) -> Vec<Use> {
        let module = self.module;
        let mut uses = Vec::new();
        let mut blocks = Blocks::structural();
        let mut defined_in = IdMap::<Block>::default();
        for body in module
            .sections
            .functions
            .iter()
            .map(|function| &function.body)
        {
            let candidates = self.unfollowed_uses(body);
            if candidates.is_empty() {
                continue;
            }
            blocks.analyse(module, body);
            for block in blocks.all() {
                body[blocks.span(block)]
                    .iter()
                    .for_each(|&id| defined_in[id] = block);
            }
            for (user, operand) in candidates {
                let value = module.get(user).id(operand);
                // A global or a parameter has the entry block, whose values are in scope everywhere.
                let source = defined_in[value];
                let block = defined_in[user];
                let is_known = source.index() < blocks.len() && block.index() < blocks.len();
                let has_left_scope =
                    is_known && blocks.is_reachable(block) && !blocks.is_in_scope(source, block);
                let has_no_mirror =
                    module.op(value) == Op::FunctionParameter && is_arithmetic(module.op(user));
                if has_left_scope || has_no_mirror {
                    uses.push((user, operand));
                }
            }
        }
        uses
    }

    /// The uses that would need a copy if they were out of scope. Most functions have none, and are spared their graph.
    fn unfollowed_uses(&self, body: &[Id]) -> Vec<Use> {
        let mut uses = Vec::new();
        for (position, &user) in body.iter().enumerate() {
            let op = self.module.op(user);
            if self.has_relaxed_precision && is_arithmetic(op) {
                uses.extend(self.mirrored_operands(user));
            } else if may_be_unfollowed_by_naga(op) {
                let inst = self.module.get(user);
                for operand in operands_unfollowed_by_naga(inst) {
                    if self.may_be_from_another_block(inst.id(operand), &body[..position]) {
                        uses.push((user, operand));
                    }
                }
            }
        }
        uses
    }

    /// The phis and parameters whose precision is not their user's.
    fn mirrored_operands(&self, user: Id) -> impl Iterator<Item = Use> {
        let inst = self.module.get(user);
        let is_mirrored = move |&operand: &usize| {
            let value = inst.id(operand);
            matches!(self.module.op(value), Op::Phi | Op::FunctionParameter)
                && self.module.op(self.module.type_of(value)) != Op::TypePointer
                && self.decorations.is_relaxed(value) != self.decorations.is_relaxed(user)
        };
        (0..inst.operands().len())
            .filter(is_mirrored)
            .map(move |operand| (user, operand))
    }

    fn may_be_from_another_block(&self, value: Id, code_before: &[Id]) -> bool {
        const MAX_LOOK_BACK: usize = 64;
        if !value.is_some() || self.module.is_fixed_constant(value) {
            return false;
        }
        let nearby = code_before.iter().rev().take(MAX_LOOK_BACK);
        !nearby
            .take_while(|&&id| self.module.op(id) != Op::Label)
            .any(|&id| id == value)
    }
}

/// Whether GLSL would take the operation's precision from its operands.
fn is_arithmetic(op: Op) -> bool {
    (Op::ConvertFToU..=Op::FConvert).contains(&op)
        || (Op::SNegate..=Op::OuterProduct).contains(&op)
        || (Op::ShiftRightLogical..=Op::FwidthCoarse).contains(&op)
        || op == Op::ExtInst
}

fn may_be_unfollowed_by_naga(op: Op) -> bool {
    matches!(op, Op::ImageFetch | Op::ImageRead)
        || is_atomic_with_one_value(op)
        || is_subgroup_operation(op)
}

fn is_atomic_with_one_value(op: Op) -> bool {
    (Op::AtomicIAdd..=Op::AtomicXor).contains(&op)
        || matches!(
            op,
            Op::AtomicExchange | Op::AtomicFAddEXT | Op::AtomicFMinEXT | Op::AtomicFMaxEXT
        )
}

/// Those that naga knows.
fn is_subgroup_operation(op: Op) -> bool {
    (Op::GroupNonUniformAll..=Op::GroupNonUniformBallot).contains(&op)
        || (Op::GroupNonUniformShuffle..=Op::GroupNonUniformQuadSwap).contains(&op)
}

fn operands_unfollowed_by_naga(inst: Inst<'_>) -> Range<usize> {
    const SAMPLE: u32 = 0x40;
    const AFTER_SCOPE: usize = 1;
    let count = inst.operands().len();
    if is_subgroup_operation(inst.op) {
        return AFTER_SCOPE..count;
    }
    let ends_in_sample_index = || inst.image_operands().checked_ilog2() == Some(SAMPLE.ilog2());
    if is_atomic_with_one_value(inst.op) || ends_in_sample_index() {
        return count.saturating_sub(1)..count;
    }
    0..0
}
