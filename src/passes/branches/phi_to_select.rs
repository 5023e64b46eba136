//! Rewrites a phi at the end of an `if` as an `OpSelect`.

use crate::editor::Editor;
use crate::spirv::{Id, Module, Op};

/// Where the module's header holds the version.
const VERSION_WORD: usize = 1;
/// SPIR-V 1.4. From this version on, one condition can select a whole vector.
const SELECTS_COMPOSITES: u32 = 0x0001_0400;

/// Whether a select can give this phi's value, with a condition as wide as `condition_lanes` says.
pub fn is_fit(editor: &Editor<'_>, phi: Id) -> bool {
    let inst = editor.get(phi);
    inst.incoming().count() == 2 && is_selectable_type(editor, inst.result_type())
}

pub fn is_selectable_type(editor: &Editor<'_>, ty: Id) -> bool {
    let is_scalar_or_vector = editor.is_scalar_type(ty) || editor.op(ty) == Op::TypeVector;
    is_scalar_or_vector && editor.types().is_computable(ty)
}

/// How many lanes the select's condition needs, if it has to be a vector.
pub fn condition_lanes(module: &Module, phi: Id) -> Option<u32> {
    if module.header()[VERSION_WORD] >= SELECTS_COMPOSITES {
        return None;
    }
    module.member_count(module.type_of(phi))
}

/// `is_true_source` tells the label from which the phi is reached if the condition holds.
pub fn rewrite(
    editor: &mut Editor<'_>,
    phi: Id,
    condition: Id,
    is_true_source: impl Fn(Id) -> bool,
) {
    let inst = editor.get(phi);
    let value_if = |holds: bool| {
        inst.incoming()
            .find(|&(_, label)| is_true_source(label) == holds)
            .map_or(Id::NONE, |(value, _)| value)
    };
    let true_value = value_if(true);
    let false_value = value_if(false);

    let operands = [condition.word(), true_value.word(), false_value.word()];
    editor.rewrite(phi, Op::Select, editor.type_of(phi), &operands);
}
