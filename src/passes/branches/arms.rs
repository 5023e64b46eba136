//! Removes the arms of an `if` that only branch, to its merge block or out of the loop around it.

use super::scopes::SharedPointers;
use super::{If, phi_to_select};
use crate::analyses::{Block, Nesting};
use crate::editor::Editor;
use crate::spirv::{Id, Module, Op};
use crate::workarounds::naga;

/// The operands of an `OpBranchConditional` that hold its labels.
const TRUE_LABEL: usize = 1;
const FALSE_LABEL: usize = 2;

/// An arm that holds nothing but its label and an `OpBranch`.
struct EmptyArm {
    label: Id,
    /// Whether it runs when the condition holds.
    is_true_arm: bool,
    /// The label that it branches to.
    target: Id,
    /// The label that the header branches to otherwise.
    other: Id,
}

pub fn skip_empty_arms(editor: &mut Editor<'_>, body: &[Id]) {
    let Some(nesting) = &super::constructs(editor, body) else {
        return;
    };
    let pointers = SharedPointers::new(nesting, body);
    for header in nesting.blocks.all() {
        let Some(construct) = If::at(editor, &nesting.blocks, body, header) else {
            continue;
        };
        let Some(arm) = find_empty_arm(editor, nesting, body, &construct) else {
            continue;
        };

        let merge = nesting.blocks.of_label(construct.merge_label);
        let is_break = arm.target != construct.merge_label;
        if is_break {
            if !can_break_without_construct(editor, nesting, &pointers, header, merge) {
                continue;
            }
            editor.remove(construct.selection);
        } else if arm.other == construct.merge_label {
            // Both edges will come from the header, so a phi could not tell them apart.
            let phis = nesting.blocks.phis(editor, body, merge);
            if !phis.iter().all(|&phi| has_scalar_select(editor, phi)) {
                continue;
            }
            select_values(editor, phis, &construct, &arm);
        }
        bypass(editor, nesting, body, &construct, &arm);
    }
}

/// Finds an empty arm that leads to the merge block, or that breaks while the other leads there.
fn find_empty_arm(
    module: &Module,
    nesting: &Nesting,
    body: &[Id],
    construct: &If,
) -> Option<EmptyArm> {
    let loop_exit = loop_exit(module, nesting, body, construct.header);
    for (label, other) in [
        (construct.true_label, construct.false_label),
        (construct.false_label, construct.true_label),
    ] {
        let block = nesting.blocks.of_label(label);
        let is_empty = nesting.blocks.span(block).len() == 2;
        if !is_empty {
            continue;
        }
        let Some(target) = construct.arm_target(module, nesting, body, block) else {
            continue;
        };

        let is_conditional_break = Some(target) == loop_exit && other == construct.merge_label;
        if target == construct.merge_label || is_conditional_break {
            return Some(EmptyArm {
                label,
                is_true_arm: label == construct.true_label,
                target,
                other,
            });
        }
    }
    None
}

/// The label of the merge block of the innermost loop around `block`.
fn loop_exit(module: &Module, nesting: &Nesting, body: &[Id], block: Block) -> Option<Id> {
    let header = nesting.innermost_loop(block)?;
    let loop_merge = nesting.blocks.merge_instruction(module, body, header)?;
    Some(module.get(loop_merge).merge_block())
}

/// Whether the `if` around a break can become a conditional branch with no merge instruction.
fn can_break_without_construct(
    module: &Module,
    nesting: &Nesting,
    pointers: &SharedPointers<'_>,
    header: Block,
    merge: Block,
) -> bool {
    nesting.blocks.predecessors(merge) == [header]
        && !naga::misreads_bare_break(nesting, header)
        && !pointers.would_break_hide_one(module, header)
}

/// Whether the phi can become a select on the branch's own, scalar condition.
fn has_scalar_select(editor: &Editor<'_>, phi: Id) -> bool {
    phi_to_select::is_fit(editor, phi) && phi_to_select::condition_lanes(editor, phi).is_none()
}

fn select_values(editor: &mut Editor<'_>, phis: &[Id], construct: &If, arm: &EmptyArm) {
    let is_true_source = |label| {
        if arm.is_true_arm {
            label == arm.label
        } else {
            label != arm.label
        }
    };
    for &phi in phis {
        phi_to_select::rewrite(editor, phi, construct.condition, is_true_source);
    }
}

/// Has the header branch straight to the arm's target, and removes the arm.
fn bypass(editor: &mut Editor<'_>, nesting: &Nesting, body: &[Id], construct: &If, arm: &EmptyArm) {
    if arm.target == arm.other {
        editor.remove(construct.selection);
        editor.rewrite(construct.branch, Op::Branch, Id::NONE, &[arm.target.word()]);
    } else if arm.is_true_arm {
        editor.set_operand(construct.branch, TRUE_LABEL, arm.target);
    } else {
        editor.set_operand(construct.branch, FALSE_LABEL, arm.target);
    }

    let blocks = &nesting.blocks;
    editor.remove(blocks.terminator(body, blocks.of_label(arm.label)));
    editor.replace(arm.label, blocks.label(body, construct.header));
}
