//! Whether inlining a function saves words.

use super::exits::ExitPlan;
use crate::editor::Editor;
use crate::spirv::Id;
use crate::spirv::sizes::{
    BRANCH_WORDS, CALL_WORDS, CONSTANT_WORDS, FUNCTION_END_WORDS, FUNCTION_TYPE_WORDS,
    FUNCTION_WORDS, LABEL_WORDS, PARAMETER_WORDS, PHI_INPUT_WORDS, PHI_WORDS, RETURN_WORDS,
    SELECTION_MERGE_WORDS, SWITCH_WORDS,
};

/// Whether a copy of `code` at each call takes no more words than the function and its calls.
pub fn copies_pay(editor: &Editor<'_>, body: &[Id], code: &[Id], call_count: usize) -> bool {
    let words =
        |list: &[Id]| -> usize { list.iter().map(|&id| editor.decorated_word_count(id)).sum() };
    let call_words = CALL_WORDS + editor.parameters(body).len();
    call_count * words(code) <= words(body) + call_count * call_words
}

/// What inlining a function at its only call removes. The function's type often goes too.
pub fn saved_words(parameter_count: usize) -> usize {
    let parameters = PARAMETER_WORDS * parameter_count;
    let function = FUNCTION_WORDS + parameters + LABEL_WORDS + FUNCTION_END_WORDS;
    let call = CALL_WORDS + parameter_count;
    let function_type = FUNCTION_TYPE_WORDS + parameter_count;
    function + call + function_type
}

/// What a switch around the callee adds, with its selector and the phi after it.
pub fn switch_words(return_count: usize) -> usize {
    let construct = SELECTION_MERGE_WORDS + SWITCH_WORDS + 2 * LABEL_WORDS;
    let phi = PHI_WORDS + PHI_INPUT_WORDS * return_count;
    construct + CONSTANT_WORDS + phi
}

/// What the exits of the callee's selections add.
pub fn exit_words(plan: &ExitPlan, has_result: bool) -> usize {
    let selection_exits = &plan.exits[1..];
    // The outermost one is joined to the last exit, and so needs no branch.
    let branches = selection_exits.len().saturating_sub(1);
    let new_labels = selection_exits
        .iter()
        .filter(|exit| exit.replaced.is_empty())
        .count();
    let control_flow = LABEL_WORDS * new_labels + BRANCH_WORDS * branches;

    if has_result {
        let phi_inputs = plan.leaves.len() + branches;
        control_flow + PHI_WORDS * selection_exits.len() + PHI_INPUT_WORDS * phi_inputs
    } else {
        control_flow + (BRANCH_WORDS - RETURN_WORDS) * plan.leaves.len()
    }
}
