//! Keeps variables in values rather than in memory.
//!
//! A candidate is a local, or a Private variable that only an entry point's own function uses, so
//! every access to it is in sight. Its whole content becomes one value that flows through phis: a
//! store to a member is an insert, and a load from one is an extract, or the very value that was
//! inserted. Where it *escapes*, to a call or a dynamic index, it is stored just before unless
//! memory is up to date, and loaded afterwards if anything needs that.
//!
//! The flow is first worked out without any edit, and is applied only to the variables for which it
//! takes no more words. The phis and inserts that stand for a `RelaxedPrecision` variable are
//! relaxed too.

mod costs;
mod flow;
mod parts;
mod phis;
mod rewrite;
mod subobjects;
mod survey;
mod unread_privates;
mod variables;

use crate::editor::Editor;
use crate::spirv::Id;
use flow::Flow;
pub use unread_privates::remove_unread_privates;

/// A function that has come to own a Private variable is visited again.
pub fn find_private_owners(editor: &mut Editor<'_>) {
    editor.update_private_owners();
}

pub fn promote_variables(editor: &mut Editor<'_>, body: &[Id]) {
    let survey = editor.with_table(|editor, pointers| survey::survey(editor, body, pointers));
    let Some(mut survey) = survey else {
        return;
    };
    let blocks = editor.blocks(body);
    if !blocks.is_regular() {
        return;
    }

    parts::divide_large_arrays(editor, &mut survey);
    let flow = Flow::new(editor, &blocks, &survey);
    let is_chosen = costs::choose_variables(editor, &survey, &flow);
    if is_chosen.contains(&true) {
        rewrite::promote(editor, body, &blocks, &survey, &flow, &is_chosen);
    }
}
