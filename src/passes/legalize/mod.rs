//! Keeps the passes' output acceptable to the validator and to translators, where those are stricter than the passes.
//!
//! This is no pass: it cannot be switched off, and it runs around all the passes that change code.

mod guards;
mod out_of_scope;
mod refused_constants;

use crate::editor::Editor;
use out_of_scope::OutOfScope;
use refused_constants::RefusedConstants;

/// What was unacceptable in the input already. Mending that would only make the module larger.
pub struct Legalizer {
    refused: RefusedConstants,
    out_of_scope: OutOfScope,
}

impl Legalizer {
    pub fn before_passes(editor: &mut Editor<'_>) -> Self {
        let input = Self { refused: RefusedConstants::in_input(editor), out_of_scope: OutOfScope::in_input(editor) };
        editor.edit_module(guards::place_guards);
        input
    }

    pub fn after_passes(self, editor: &mut Editor<'_>) {
        editor.edit_module(guards::lift_guards);
        editor.edit_module(|editor| self.refused.hide_new_ones(editor));
        editor.edit_module(|editor| self.out_of_scope.copy_new_ones(editor));
    }
}
