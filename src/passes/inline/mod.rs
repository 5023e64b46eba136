//! Inlines the functions that are called once, and those that take fewer words than their calls.
//!
//! Only a function that nothing but calls name is inlined, and always at every call, so that it
//! goes. A callee's locals join the caller's, and an initializer becomes a store, so that it takes
//! effect each time. Early returns meet through the callee's own selections. Where they cannot, and
//! `inline-switch` is on, they become breaks from a switch that has only a default case.
//!
//! The pass leaves a function alone if it is marked `DontInline`, returns from within a loop, or
//! has decorations other than `RelaxedPrecision` on itself or its parameters. A callee with control
//! flow is not inlined into a loop header or a continue construct, where most control flow is
//! forbidden, and one with a dead end is not inlined into a loop. Kernels are left alone.

mod callees;
mod costs;
mod exits;
mod handles;
mod shape;
mod sites;
mod splice;

use crate::analyses::Calls;
use crate::editor::Editor;
use callees::Callees;
use splice::Inlined;

pub fn inline_functions(editor: &mut Editor<'_>) {
    if editor.sections.functions.len() < 2 || editor.is_kernel() {
        return;
    }
    let calls = Calls::new(editor);
    let Some(mut callees) = Callees::find(editor, &calls) else {
        return;
    };

    // Taking callers first moves each instruction once, however long a chain of calls is.
    for caller in calls.callees_first().into_iter().rev() {
        let is_gone = editor.is_removed(editor.sections.functions[caller].id());
        let has_work = calls
            .callees(caller)
            .iter()
            .any(|&callee| callees.is_candidate(callee));
        if is_gone || !has_work {
            continue;
        }

        callees.withdraw(caller);
        let mut inlined = Inlined::Nothing;
        editor.edit_function(caller, |editor, body| {
            inlined = splice::inline_calls(editor, body, &calls, &mut callees);
        });
        if inlined == Inlined::ControlFlow {
            editor.edit_function(caller, handles::reload_handles);
        }
    }

    for index in callees.copied() {
        editor.remove_function(index);
    }
}
