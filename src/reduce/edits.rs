//! The edits that take the chosen opportunities.

use super::opportunities::Opportunity;
use crate::analyses::{Block, Blocks};
use crate::editor::{Editor, Origin};
use crate::passes::members::{Plan, remove_members};
use crate::spirv::{Id, IdSet, Module, Op};

/// Where `OpBranchConditional` has its condition, and `OpSwitch` its selector.
const CONDITION_OPERAND: usize = 0;
const NO_LOOP_CONTROL: u32 = 0;

pub fn remove_instructions(editor: &mut Editor<'_>, chosen: &[Opportunity]) {
    for opportunity in chosen {
        editor.remove(opportunity.id);
    }
}

pub fn make_undefined(editor: &mut Editor<'_>, chosen: &[Opportunity]) {
    for &Opportunity { id, .. } in chosen {
        let undefined = editor.undef(editor.type_of(id));
        editor.replace(id, undefined);
    }
}

pub fn fix_conditions(editor: &mut Editor<'_>, chosen: &[Opportunity], condition: bool) {
    for &Opportunity { id, .. } in chosen {
        let ty = editor.type_of(editor.get(id).condition());
        let constant = editor.scalar(ty, condition.into());
        editor.set_operand(id, CONDITION_OPERAND, constant);
    }
}

pub fn remove_dead_members(editor: &mut Editor<'_>, chosen: &[Opportunity]) {
    let mut plan = Plan::default();
    for dead_members in chosen.chunk_by(|a, b| a.id == b.id) {
        let struct_type = dead_members[0].id;
        let mut is_kept = vec![true; editor.get(struct_type).operands().len()];
        for member in dead_members {
            is_kept[member.index] = false;
        }
        plan.insert(struct_type, &is_kept);
    }
    remove_members(editor, &plan);
}

pub fn remove_globals(editor: &mut Editor<'_>, chosen: &[Opportunity]) {
    let chosen = id_set(chosen);

    for index in 0..editor.sections.functions.len() {
        let function = &editor.sections.functions[index];
        if chosen.contains(function.id()) && function.prelude.is_empty() {
            editor.remove_function(index);
        }
    }

    let globals = editor.sections.globals();
    let chosen_globals: Vec<Id> = globals.filter(|&id| chosen.contains(id)).collect();
    for id in chosen_globals {
        editor.remove(id);
    }

    // Execution modes and interfaces must not name what is gone.
    for id in editor.sections.preamble.clone() {
        let inst = editor.get(id);
        match inst.op {
            Op::ExecutionMode | Op::ExecutionModeId if !is_entry_point(editor, inst.target()) => {
                editor.remove(id);
            }
            Op::EntryPoint => editor.unlist(id, |variable| chosen.contains(variable)),
            _ => {}
        }
    }
}

fn is_entry_point(module: &Module, function: Id) -> bool {
    let mut entry_points = module.entry_points();
    entry_points.any(|(_, entry_point)| entry_point.entry_function() == function)
}

struct Loop {
    header: Block,
    merge_instruction: Id,
    merge_label: Id,
}

pub fn run_loops_once(editor: &mut Editor<'_>, chosen: &[Opportunity]) {
    let chosen = id_set(chosen);
    editor.edit_functions(|editor, body| run_loops_once_in(editor, body, &chosen));
}

fn run_loops_once_in(editor: &mut Editor<'_>, body: &[Id], chosen: &IdSet) {
    let nesting = editor.nesting(body);
    let blocks = &nesting.blocks;
    for header in blocks.all() {
        let Some(merge_instruction) = blocks.merge_instruction(editor, body, header) else {
            continue;
        };
        if !chosen.contains(merge_instruction) {
            continue;
        }
        let merge_label = editor.get(merge_instruction).merge_block();
        clear_loop_control(editor, merge_instruction);

        let the_loop = Loop {
            header,
            merge_instruction,
            merge_label,
        };
        for exit in nesting.sources(editor, body, blocks.of_label(merge_label)) {
            let branch = blocks.terminator(body, exit);
            if editor.op(branch) == Op::BranchConditional {
                break_in_second_iteration(editor, body, blocks, &the_loop, branch);
            }
        }
    }
}

fn clear_loop_control(editor: &mut Editor<'_>, merge_instruction: Id) {
    let inst = editor.get(merge_instruction);
    let operands = [
        inst.merge_block().word(),
        inst.continue_target().word(),
        NO_LOOP_CONTROL,
    ];
    editor.rewrite(merge_instruction, Op::LoopMerge, Id::NONE, &operands);
}

/// Replaces the condition of a break by a phi that tells the loop's entry from its back edge.
fn break_in_second_iteration(
    editor: &mut Editor<'_>,
    body: &[Id],
    blocks: &Blocks,
    the_loop: &Loop,
    branch: Id,
) {
    let bool_type = editor.type_of(editor.get(branch).condition());
    let breaks_if = editor.get(branch).true_label() == the_loop.merge_label;

    let mut operands = Vec::new();
    for &predecessor in blocks.predecessors(the_loop.header) {
        let is_back_edge = blocks.dominates(the_loop.header, predecessor);
        let value = if is_back_edge { breaks_if } else { !breaks_if };
        operands.push(editor.scalar(bool_type, value.into()).word());
        operands.push(blocks.label(body, predecessor).word());
    }

    let after_label = blocks.span(the_loop.header).start + 1;
    let origin = Origin::Serves(the_loop.merge_instruction);
    let condition = editor.insert(after_label, origin, Op::Phi, bool_type, &operands);
    editor.set_operand(branch, CONDITION_OPERAND, condition);
}

fn id_set(chosen: &[Opportunity]) -> IdSet {
    let mut ids = IdSet::default();
    for opportunity in chosen {
        ids.insert(opportunity.id);
    }
    ids
}
