//! Puts everything whose order has no meaning into a canonical one.
//!
//! Entry points keep their order, and so do blocks and the code in them. Where lines or
//! non-semantic instructions give the order of declarations or functions a meaning, that stays too.

mod declarations;
mod first_uses;
mod functions;
mod leading_sections;
mod sort;
mod workgroup_sizes;

use super::Digests;
use crate::analyses::{Decorations, FunctionRefs};
use crate::spirv::Module;
use first_uses::FirstUses;
use sort::sort_ids;
use workgroup_sizes::WorkgroupSizes;

/// Each step sorts by the order that the steps before it have settled.
pub fn put_in_order(
    module: &mut Module,
    decorations: &Decorations,
    refs: &FunctionRefs,
    digests: &Digests,
) {
    functions::sort_functions(module, refs, digests);
    let first_uses = FirstUses::new(module, refs, digests);
    functions::sort_locals(module, digests, &first_uses);

    let workgroup_sizes = WorkgroupSizes::new(module);
    declarations::sort_declarations(module, decorations, digests, &first_uses, &workgroup_sizes);
    leading_sections::sort_leading_sections(module, digests, &first_uses);
    workgroup_sizes.restore_order_of_decorations(&mut module.sections.annotations);
}
