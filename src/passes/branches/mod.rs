//! Simplifies control flow, and keeps it structured.
//!
//! A construct loses its merge instruction only if its merge block is then reached by falling through, so no break is
//! left without its construct. A loop always keeps its back edge. Merge blocks and continue targets that can no longer
//! be reached stay as stubs. Functions whose graph is irreducible are left alone.

mod arms;
mod fold;
mod idle;
mod join;
mod scopes;

use super::context::Context;
use crate::spirv::Id;
pub use fold::only_target;

pub fn simplify_branches(cx: &mut Context<'_>, body: &mut Vec<Id>) {
    let steps: [fn(&mut Context<'_>, &mut Vec<Id>); 4] =
        [fold::fold_branches, idle::remove_idle_selections, arms::skip_empty_arms, join::join_blocks];
    let mut analysed = None;
    for step in steps {
        let revision = cx.module.revision();
        if analysed.replace(revision) != Some(revision) {
            cx.nesting.analyse(cx.module, body);
        }
        if cx.nesting.blocks.len() < 2 || !cx.nesting.blocks.is_regular() {
            return;
        }
        step(cx, body);
        if cx.module.revision() != revision {
            cx.module.commit_list(body);
        }
    }
}
