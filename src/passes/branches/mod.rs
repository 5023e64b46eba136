//! Simplifies control flow, and keeps it structured.
//!
//! A construct loses its merge instruction only if its merge block is then reached by falling
//! through, so no break is left without its construct. A loop always keeps its back edge. Merge
//! blocks and continue targets that can no longer be reached stay as stubs. Functions whose graph
//! is irreducible are left alone.

mod arms;
mod dead_selections;
mod fold;
mod ifs;
mod join;
pub mod phi_to_select;
mod scopes;

use std::rc::Rc;

use crate::analyses::Nesting;
use crate::editor::Editor;
use crate::spirv::Id;
pub use arms::skip_empty_arms;
pub use dead_selections::remove_dead_selections;
pub use fold::{fold_branches, only_target};
pub use ifs::If;
pub use join::join_blocks;

/// The function's constructs, if it has control flow that this pass can work on.
pub fn constructs(editor: &mut Editor<'_>, body: &[Id]) -> Option<Rc<Nesting>> {
    let nesting = editor.nesting(body);
    if nesting.blocks.len() <= 1 || !nesting.blocks.is_regular() {
        return None;
    }
    Some(nesting)
}
