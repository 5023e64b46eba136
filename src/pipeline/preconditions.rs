//! Which passes may run on a module.

use crate::options::{Passes, Precondition};
use crate::spirv::{Id, Module, Op};

/// The passes among `requested` whose precondition holds.
pub fn allowed(module: &Module, requested: Passes) -> Passes {
    let met = if module.has_cross_function_references() {
        Precondition::Nothing
    } else if requested.overlaps(Passes::deep())
        && !has_debug_info(module)
        && has_ordinary_layout(module)
    {
        Precondition::NoDebugInfo
    } else {
        Precondition::LocalReferences
    };
    requested
        .iter()
        .filter(|pass| pass.precondition() <= met)
        .collect()
}

fn has_debug_info(module: &Module) -> bool {
    module.imports().any(|(_, set)| set.debug_info)
        || (module.may_contain_any(&[Op::Line, Op::NoLine])
            && module.sections.code().any(|id| module.op(id).is_line()))
}

/// The deep passes expect each instruction to be whole and in a block, with phis and locals first.
fn has_ordinary_layout(module: &Module) -> bool {
    let has_misplaced_non_semantic = |pair: &[Id]| {
        let (before, after) = (module.op(pair[0]), module.op(pair[1]));
        let is_between_blocks =
            before.ends_block() || matches!(before, Op::Function | Op::FunctionParameter);
        (is_between_blocks && after.is_extended())
            || (before.is_extended() && (after == Op::Phi || after.is_variable()))
    };
    let mut pairs = module
        .sections
        .functions
        .iter()
        .flat_map(|function| function.body.windows(2));
    let unsupported = [
        Op::CompositeConstructContinuedINTEL,
        Op::ConditionalCopyObjectINTEL,
        Op::LoopControlINTEL,
    ];
    let has_unsupported = module.may_contain_any(&unsupported)
        && module
            .sections
            .code()
            .any(|id| unsupported.contains(&module.op(id)));
    !((module.may_name_anything() && pairs.any(has_misplaced_non_semantic))
        || module.has_continued_declarations()
        || has_unsupported)
}
