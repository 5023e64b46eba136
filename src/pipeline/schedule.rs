//! Every step, with the edits that wake it and the passes that it belongs to.
//!
//! A table's order is its priority. An edit sends the scheduler back to the first row that it
//! wakes, so a step that is costly or seldom finds anything stands low. Some steps have a second row
//! higher up, because one early run leaves less for the rows in between. The order was chosen by
//! counting machine instructions on the benchmark corpora.

use super::step::Work::{EachFunction, Fallible, Function, Module};
use super::step::{Step, group, step};
use crate::editor::{Changes, Editor};
use crate::options::Pass::*;
use crate::passes::*;
use crate::spirv::Op;

/// No edit wakes the step, so it runs only at the start.
const ONCE: Changes = Changes::NONE;
const CALLS: Changes = Changes::CALLS;
const CODE: Changes = Changes::CODE;
const CONTROL_FLOW: Changes = Changes::CONTROL_FLOW;
const MEMORY: Changes = Changes::MEMORY;
const VALUES: Changes = Changes::VALUES;
const DECLARATIONS: Changes = Changes::DECLARATIONS;
const TYPES: Changes = Changes::TYPES;
const ANY: Changes = Changes::ANY;

const CALL: &[Op] = &[Op::FunctionCall];
const BRANCH: &[Op] = &[Op::Branch, Op::BranchConditional, Op::Switch];
const SELECTION: &[Op] = &[Op::SelectionMerge];

/// These run first, and even on a module with unknown instructions.
pub const STRIP: &[Step] = &[step("strip", Module(strip::strip), ONCE).of(&[Strip])];

/// This is all that can follow on a module with unknown instructions.
pub const LEFTOVERS: &[Step] =
    &[step("strip/leftovers", Module(strip::strip_leftovers), ONCE).of(&[Strip])];

#[rustfmt::skip]
pub const OPTIMISE: &[Step] = &[
    step("entry", Fallible(entry_point::keep_only_chosen), ONCE).only_if(chooses_entry_point),
    step("dead-functions", Module(dead_code::remove_uncalled_functions), ONCE).of(&[DeadFunctions]),
    step("merge", Module(merge::merge_duplicates), TYPES).of(&[Merge]),
    step("preconditions", Module(preconditions::allow_passes), CALLS.and(DECLARATIONS))
        .only_if(preconditions::holds_passes_back),
    step("legalize/guards", Module(legalize::place_guards), ONCE).only_if(edits_code),
    step("specialize", Fallible(specialize::specialize), ONCE).only_if(specializes),
    group(FLATTEN_CALLS, ONCE).of(&[Inline, Parameters]).needs(CALL),
    step("memory/owners", Module(memory::find_private_owners), ANY).of(&[Memory]).idempotent(),
    step("commit", EachFunction(SIMPLIFY_FUNCTION), ANY),
    step("memory/unread", Module(memory::remove_unread_privates), ANY).of(&[Memory]),
    step("specialize/unlist", Module(specialize::unlist_unused_variables), ANY)
        .of(&[DeadVariables]).only_if(specializes),
    step("dead-code", Module(dead_code::remove_dead_code), ANY)
        .of(&[DeadFunctions, DeadVariables, DeadTypes]).idempotent(),
    step("dead-members", Module(members::remove_dead_members), ANY)
        .of(&[DeadMembers]).needs(&[Op::TypeStruct]),
    inline_calls(ANY),
    simplify_parameters(ANY),
    step("merge-functions", Module(merge_functions::merge_equal_functions), ANY)
        .of(&[MergeFunctions]).needs(CALL),
    step("merge", Module(merge::retry), ANY).of(&[Merge]),
    step("capabilities", Module(capabilities::remove_unused_capabilities), ANY)
        .of(&[Capabilities]),
    step("capabilities/optional", Module(capabilities::remove_freed_capabilities), ANY)
        .only_if(frees_capabilities),
    step("strip/names", Module(strip::strip_stale_names), DECLARATIONS).of(&[Strip]),
];

/// These come before the steps on functions, which would otherwise work on a callee twice.
#[rustfmt::skip]
const FLATTEN_CALLS: &[Step] = &[
    step("forward", Function(forward::forward_loads_and_stores), ONCE).of(&[Forward]),
    inline_calls(ONCE),
    simplify_parameters(ONCE),
];

#[rustfmt::skip]
const SIMPLIFY_FUNCTION: &[Step] = &[
    // `memory` must not count on savings that this gets for nothing.
    step("forward", Function(forward::forward_loads_and_stores), ONCE)
        .of(&[Forward]).only_if(|editor| editor.runs(Memory)),
    group(SIMPLIFY_BRANCHES, CODE).needs(BRANCH),
    step("memory", Function(memory::promote_variables), CALLS).of(&[Memory]),
    step("inputs", Function(inputs::load_inputs_whole), CODE).of(&[Inputs]).idempotent(),
    group(SIMPLIFY_VALUES, CODE).of(&[Values, Vectorise]),
    step("memory", Function(memory::promote_variables), CODE).of(&[Memory]),
    step("forward", Function(forward::forward_loads_and_stores), CODE).of(&[Forward]).idempotent(),
    // The steps from here on judge code by its size, so they wait for the others.
    step("loops", Function(loops::simplify_loops), CODE)
        .of(&[Loops, Vectorise]).needs(&[Op::LoopMerge]).then(&[Branches, Values]),
    step("split", Function(split::split_variables), MEMORY.and(CALLS).and(VALUES)).of(&[Split]),
    step("dead-stores", Function(dead_stores::remove_dead_stores), CODE).of(&[DeadStores]),
];

#[rustfmt::skip]
const SIMPLIFY_BRANCHES: &[Step] = &[
    step("branches/fold", Function(branches::fold_branches), CONTROL_FLOW.and(VALUES))
        .of(&[Branches]),
    step("branches/arms", Function(branches::skip_empty_arms), CODE)
        .of(&[Branches]).needs(SELECTION),
    step("selects", Function(selects::convert_ifs), CODE)
        .of(&[Selects]).needs(SELECTION).then(&[Branches]),
    step("branches/join", Function(branches::join_blocks), CODE).of(&[Branches]),
    step("branches/dead", Function(branches::remove_dead_selections), CODE)
        .of(&[Branches]).needs(SELECTION),
];

#[rustfmt::skip]
const SIMPLIFY_VALUES: &[Step] = &[
    step("values/dead", Function(values::remove_dead_values), CODE).idempotent(),
    step("values", Function(values::simplify_values), CODE),
];

/// These run last, since the other steps would undo what `legalize` does.
#[rustfmt::skip]
pub const FINISH: &[Step] = &[
    step("specialize/lengths", Fallible(specialize::check_lengths), ONCE).only_if(specializes),
    step("legalize/guards", Module(legalize::lift_guards), ONCE).only_if(edits_code),
    step("legalize/constants", Module(legalize::hide_constants), ONCE).only_if(edits_code),
    step("legalize/scopes", Module(legalize::copy_into_scope), ONCE).only_if(edits_code),
    step("legalize/loops", Module(legalize::disguise_for_loops), ONCE)
        .needs(&[Op::LoopMerge]).only_if(edits_code),
    group(LEFTOVERS, ONCE),
];

const fn inline_calls(woken_by: Changes) -> Step {
    step("inline", Module(inline::inline_functions), woken_by)
        .of(&[Inline])
        .needs(CALL)
        .then(&[Branches, Memory, Values])
}

const fn simplify_parameters(woken_by: Changes) -> Step {
    let work = Module(parameters::simplify_parameters);
    step("parameters", work, woken_by)
        .of(&[Parameters])
        .needs(CALL)
        .then(&[Memory])
}

fn chooses_entry_point(editor: &Editor<'_>) -> bool {
    editor.options().entry_point.is_some()
}

fn specializes(editor: &Editor<'_>) -> bool {
    !editor.options().specialization.is_empty()
}

fn edits_code(editor: &Editor<'_>) -> bool {
    specializes(editor) || editor.runs_any(crate::Passes::on_code())
}

fn frees_capabilities(editor: &Editor<'_>) -> bool {
    let is_wanted = editor.options().passes.contains(Capabilities);
    is_wanted && (chooses_entry_point(editor) || specializes(editor))
}
