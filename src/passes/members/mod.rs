//! Removes the struct members that nothing reads.
//!
//! A member is live if an access chain or an extract passes through it. Moving a whole struct about
//! reads nothing, since its type stays the same. Any other use of a struct makes all of it live,
//! and so does being volatile, or visible outside the shader. Kernels are left alone, since their
//! pointers can be cast.

mod indexing;
mod liveness;
mod rewrite;

use crate::editor::Editor;
use crate::spirv::Op;
pub use liveness::{Liveness, Reach};
#[cfg(feature = "reduce")]
pub use rewrite::Plan;
pub use rewrite::remove_members;

pub fn remove_dead_members(editor: &mut Editor<'_>) {
    let options = editor.options();
    if !editor.may_contain(Op::TypeStruct) || editor.is_kernel() || options.keep.members {
        return;
    }
    let reach = if options.dead_block_members {
        Reach::Blocks
    } else {
        Reach::Hidden
    };
    let plan = Liveness::find(editor, reach).plan(editor);
    remove_members(editor, &plan);
}
