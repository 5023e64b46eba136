//! Inlines the functions that are called once, and those that take fewer words than their calls.
//!
//! Only a function that nothing but calls name is inlined, and always at every call, so that it goes. A callee's locals
//! join the caller's, and an initializer becomes a store, so that it takes effect each time. Early returns meet
//! through the callee's own selections. Where they cannot, and `inline-switch` is on, they become breaks from a switch that
//! has only a default case.
//!
//! The pass leaves a function alone if it is marked `DontInline`, returns from within a loop, or has
//! decorations other than `RelaxedPrecision` on itself or its parameters. A callee with control flow is not inlined into
//! a loop header or a continue construct, where most control flow is forbidden, and one with a dead end is not inlined
//! into a loop, where drivers have hung on `OpUnreachable`. Kernels are left alone.

mod callees;
mod exits;
mod handles;
mod splice;

use crate::analyses::Calls;
use crate::editor::Editor;
use crate::spirv::Op;
use callees::Callees;

pub fn inline_functions(editor: &mut Editor<'_>) {
    if editor.sections.functions.len() < 2 || editor.is_kernel() {
        return;
    }
    let calls = Calls::new(editor);
    let Some(mut callees) = Callees::find(editor, &calls) else {
        return;
    };
    // Taking callers first moves each instruction once, however long a chain of calls is.
    for index in calls.callees_first().into_iter().rev() {
        let has_work = calls
            .callees(index)
            .iter()
            .any(|&callee| callees.is_candidate(callee));
        if !has_work || editor.op(editor.sections.functions[index].id()) != Op::Function {
            continue;
        }
        let mut splits_blocks = false;
        editor.edit_function(index, |editor, body| {
            splits_blocks = splice::inline_calls(editor, body, index, &calls, &mut callees);
        });
        if splits_blocks {
            editor.edit_function(index, handles::reload_handles);
        }
    }
    callees
        .copied()
        .for_each(|index| editor.remove_function(index));
}
