//! Copies the values that the passes have carried out of a construct, where a translator would not
//! follow them.
//!
//! - naga gives a value a variable when it is used outside the construct that defines it. It
//!   forgets to for an atomic's operand and for a sample index, and panics on a subgroup
//!   operation's.
//! - SPIRV-Cross's GLSL mirrors a value in a second variable for arithmetic of the other precision.
//!   It declares a phi's mirror inside the construct, and a parameter's nowhere.
//!
//! Both follow a copy. A second run removes the copy and makes it again.

use std::ops::Range;

use super::ReadInput;
use super::uses::{self, Use};
use crate::analyses::{Block, Blocks, Decorations};
use crate::editor::{Editor, Origin};
use crate::hash::Set;
use crate::spirv::{Decoration, Id, IdMap, Inst, Module, Op};

/// How many instructions are searched for a definition in its user's own block.
const MAX_LOOK_BACK: usize = 64;

pub fn copy_new_ones(editor: &mut Editor<'_>, read_input: ReadInput<'_>) {
    let mut found = uses_out_of_scope(editor, editor.decorations());
    if found.is_empty() {
        return;
    }

    let input = read_input();
    let in_input = Set::from_iter(uses_out_of_scope(&input, &Decorations::new(&input)));
    found.retain(|one| !in_input.contains(one));
    uses::redirect(editor, found, insert_copy);
}

fn insert_copy(editor: &mut Editor<'_>, position: usize, origin: Origin, value: Id) -> Id {
    let ty = editor.type_of(value);
    editor.insert(position, origin, Op::CopyObject, ty, &[value.word()])
}

/// The uses that a translator would not follow, in the order of the code.
fn uses_out_of_scope(module: &Module, decorations: &Decorations) -> Vec<Use> {
    let finder = Finder {
        module,
        decorations,
        has_relaxed_precision: has_relaxed_precision(module),
    };
    let mut scopes = Scopes::new();
    let mut found = Vec::new();
    for function in &module.sections.functions {
        let candidates = finder.candidates(&function.body);
        // Most functions have none, and are spared their graph.
        if candidates.is_empty() {
            continue;
        }

        scopes.analyse(module, &function.body);
        for candidate in candidates {
            let value = candidate.value(module);
            if scopes.is_outside(candidate.user, value) || has_no_mirror(module, candidate) {
                found.push(candidate);
            }
        }
    }
    found
}

fn has_relaxed_precision(module: &Module) -> bool {
    module.sections.annotations.iter().any(|&id| {
        let decoration = module.get(id).decoration();
        matches!(decoration, Some((Decoration::RelaxedPrecision, _)))
    })
}

/// Where the values of one function are in scope. Its tables serve one function after another.
struct Scopes {
    blocks: Blocks,
    /// A global or a parameter has the entry block, whose values are in scope everywhere.
    defined_in: IdMap<Block>,
}

impl Scopes {
    fn new() -> Self {
        Self {
            blocks: Blocks::structural(),
            defined_in: IdMap::default(),
        }
    }

    fn analyse(&mut self, module: &Module, body: &[Id]) {
        self.blocks.analyse(module, body);
        for block in self.blocks.all() {
            for &id in &body[self.blocks.span(block)] {
                self.defined_in[id] = block;
            }
        }
    }

    /// Whether `user` can run, and stands outside the scope of `value`.
    fn is_outside(&self, user: Id, value: Id) -> bool {
        let defining = self.defined_in[value];
        let using = self.defined_in[user];
        // Code that never runs may name a value of another function, with a block of that one.
        if defining.index() >= self.blocks.len() || using.index() >= self.blocks.len() {
            return false;
        }
        self.blocks.is_reachable(using) && !self.blocks.is_in_scope(defining, using)
    }
}

struct Finder<'a> {
    module: &'a Module,
    decorations: &'a Decorations,
    has_relaxed_precision: bool,
}

impl Finder<'_> {
    /// The uses that would need a copy if they were out of scope.
    fn candidates(&self, body: &[Id]) -> Vec<Use> {
        let mut candidates = Vec::new();
        for (position, &user) in body.iter().enumerate() {
            let op = self.module.op(user);
            if self.has_relaxed_precision && takes_precision_from_operands(op) {
                let inst = self.module.get(user);
                for operand in 0..inst.operands().len() {
                    if self.is_mirrored(inst.id(operand), user) {
                        candidates.push(Use { user, operand });
                    }
                }
            } else if may_be_unfollowed_by_naga(op) {
                let inst = self.module.get(user);
                for operand in operands_unfollowed_by_naga(inst) {
                    if self.may_be_from_another_block(inst.id(operand), &body[..position]) {
                        candidates.push(Use { user, operand });
                    }
                }
            }
        }
        candidates
    }

    /// SPIRV-Cross mirrors a phi or a parameter whose precision is not its user's.
    fn is_mirrored(&self, value: Id, user: Id) -> bool {
        let module = self.module;
        matches!(module.op(value), Op::Phi | Op::FunctionParameter)
            && module.op(module.type_of(value)) != Op::TypePointer
            && self.decorations.is_relaxed(value) != self.decorations.is_relaxed(user)
    }

    fn may_be_from_another_block(&self, value: Id, code_before: &[Id]) -> bool {
        if !value.is_some() || self.module.is_fixed_constant(value) {
            return false;
        }
        for &id in code_before.iter().rev().take(MAX_LOOK_BACK) {
            if self.module.op(id) == Op::Label {
                break;
            }
            if id == value {
                return false;
            }
        }
        true
    }
}

/// SPIRV-Cross never declares the mirror of a parameter, so that is in scope nowhere.
fn has_no_mirror(module: &Module, candidate: Use) -> bool {
    module.op(candidate.value(module)) == Op::FunctionParameter
        && takes_precision_from_operands(module.op(candidate.user))
}

/// The arithmetic whose precision GLSL infers, and for which SPIRV-Cross therefore makes mirrors.
fn takes_precision_from_operands(op: Op) -> bool {
    (Op::ConvertFToU..=Op::FConvert).contains(&op)
        || (Op::SNegate..=Op::OuterProduct).contains(&op)
        || (Op::ShiftRightLogical..=Op::FwidthCoarse).contains(&op)
        || op == Op::ExtInst
}

/// The opcodes that can have an operand which naga does not follow out of a construct.
fn may_be_unfollowed_by_naga(op: Op) -> bool {
    matches!(op, Op::ImageFetch | Op::ImageRead)
        || is_atomic_with_one_value(op)
        || is_subgroup_operation(op)
}

/// The operands that naga does not follow out of a construct.
fn operands_unfollowed_by_naga(inst: Inst<'_>) -> Range<usize> {
    const AFTER_EXECUTION_SCOPE: usize = 1;

    let count = inst.operands().len();
    if is_subgroup_operation(inst.op) {
        AFTER_EXECUTION_SCOPE..count
    } else if is_atomic_with_one_value(inst.op) || ends_in_sample_index(inst) {
        count.saturating_sub(1)..count
    } else {
        0..0
    }
}

/// Image operands follow the order of their bits, so the highest bit stands for the last one.
fn ends_in_sample_index(inst: Inst<'_>) -> bool {
    const SAMPLE: u32 = 0x40;

    let highest_bit = inst.image_operands().checked_ilog2();
    highest_bit == Some(SAMPLE.ilog2())
}

fn is_atomic_with_one_value(op: Op) -> bool {
    (Op::AtomicIAdd..=Op::AtomicXor).contains(&op)
        || matches!(
            op,
            Op::AtomicExchange | Op::AtomicFAddEXT | Op::AtomicFMinEXT | Op::AtomicFMaxEXT
        )
}

/// The subgroup operations that naga knows.
fn is_subgroup_operation(op: Op) -> bool {
    (Op::GroupNonUniformAll..=Op::GroupNonUniformBallot).contains(&op)
        || (Op::GroupNonUniformShuffle..=Op::GroupNonUniformQuadSwap).contains(&op)
}
