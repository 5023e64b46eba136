//! Keeps the passes' output acceptable to the validator and to translators, where those are
//! stricter than the passes.
//!
//! This is no pass: it cannot be switched off, and it runs around all the passes that change code.

mod for_loops;
mod guards;
mod out_of_scope;
mod refused_constants;
mod uses;

use crate::editor::Editor;
use crate::spirv::Module;

/// Reads the input again, with the same ids. What was unacceptable there is left so, since mending
/// it would only make the module larger. The input is seldom needed, so reading it again is cheaper
/// than searching every one.
pub type ReadInput<'a> = &'a dyn Fn() -> Module;

pub fn before_passes(editor: &mut Editor<'_>) {
    editor.edit_module(guards::place_guards);
}

pub fn after_passes(editor: &mut Editor<'_>, read_input: ReadInput<'_>) {
    editor.edit_module(guards::lift_guards);
    editor.edit_module(|editor| refused_constants::hide_new_ones(editor, read_input));
    editor.edit_module(|editor| out_of_scope::copy_new_ones(editor, read_input));
    editor.edit_module(|editor| for_loops::disguise_new_ones(editor, read_input));
}
