//! Removes the struct members that nothing reads.
//!
//! A member is live if an access chain or an extract passes through it. Moving a whole struct about reads nothing,
//! since its type stays the same. Any other use of a struct makes all of it live, and so does being volatile, or
//! visible outside the shader. Kernels are left alone, since their pointers can be cast.

mod liveness;
mod rewrite;

use super::context::Context;
use crate::spirv::Op;
pub use liveness::{Liveness, Reach};
#[cfg(feature = "cli")]
pub use rewrite::Plan;
pub use rewrite::remove_members;

pub fn remove_dead_members(cx: &mut Context<'_>, blocks_too: bool) {
    if cx.module.may_contain(Op::TypeStruct) && !cx.is_kernel {
        let plan = Liveness::find(cx, if blocks_too { Reach::Blocks } else { Reach::Hidden }).plan(cx);
        remove_members(cx, &plan);
    }
}
