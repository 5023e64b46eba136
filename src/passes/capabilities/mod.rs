//! Removes the capabilities and extensions that nothing in the module needs any longer.

mod families;
mod optional;

use crate::editor::Editor;
pub use families::remove_unused_capabilities;

/// After specializing or choosing an entry point. This runs even where debug info holds the deep
/// passes back, since a device can refuse a module for a capability.
pub fn remove_freed_capabilities(editor: &mut Editor<'_>) {
    editor.edit_module(optional::remove_optional_capabilities);
    remove_unused_capabilities(editor);
}
