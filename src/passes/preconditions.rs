//! Switches on the passes whose precondition the module meets. Until then only those without one
//! run, and what they remove can be what holds the others back.

use crate::editor::Editor;
use crate::options::{Passes, Precondition};
use crate::spirv::{Id, Module, Op};

pub fn holds_passes_back(editor: &Editor<'_>) -> bool {
    editor.allowed_passes() != editor.options().passes
}

pub fn allow_passes(editor: &mut Editor<'_>) {
    if editor.has_cross_function_references() {
        return;
    }
    let wants_deep = editor.options().passes.overlaps(Passes::deep());
    if wants_deep && !has_debug_info(editor) && has_ordinary_layout(editor) {
        editor.allow(const { Passes::allowed_by(Precondition::NoDebugInfo) });
    } else {
        editor.allow(const { Passes::allowed_by(Precondition::LocalReferences) });
    }
}

fn has_debug_info(module: &Module) -> bool {
    module.imports().any(|(_, set)| set.debug_info)
        || (module.may_contain_any(&[Op::Line, Op::NoLine])
            && module.sections.code().any(|id| module.op(id).is_line()))
}

/// The deep passes expect each instruction to be whole and in a block, with phis and locals first.
fn has_ordinary_layout(module: &Module) -> bool {
    !has_misplaced_non_semantic(module)
        && !module.has_continued_declarations()
        && !has_unsupported_code(module)
}

fn has_misplaced_non_semantic(module: &Module) -> bool {
    if !module.may_name_anything() {
        return false;
    }
    let is_misplaced = |pair: &[Id]| {
        let before = module.op(pair[0]);
        let after = module.op(pair[1]);
        let is_between_blocks =
            before.ends_block() || matches!(before, Op::Function | Op::FunctionParameter);
        let must_come_first = after == Op::Phi || after.is_variable();
        (is_between_blocks && after.is_extended()) || (before.is_extended() && must_come_first)
    };
    let mut functions = module.sections.functions.iter();
    functions.any(|function| function.body.windows(2).any(is_misplaced))
}

fn has_unsupported_code(module: &Module) -> bool {
    const UNSUPPORTED: [Op; 3] = [
        Op::CompositeConstructContinuedINTEL,
        Op::ConditionalCopyObjectINTEL,
        Op::LoopControlINTEL,
    ];

    let is_unsupported = |id| UNSUPPORTED.contains(&module.op(id));
    module.may_contain_any(&UNSUPPORTED) && module.sections.code().any(is_unsupported)
}
