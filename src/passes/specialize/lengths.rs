//! What has to follow once the lengths of arrays are known.

use super::{refusal, require_positive};
use crate::editor::Editor;
use crate::error::Result;
use crate::spirv::{Id, Inst, Module, Op};

/// This comes after the passes, since shaders give the length 0 to an array that a specialization
/// does not use.
pub fn check_lengths(editor: &mut Editor<'_>) -> Result<()> {
    let module = editor.module();
    for (_, array) in module.with_op(&module.sections.declarations, Op::TypeArray) {
        if let Some(length) = module.integer(array.array_length()) {
            require_positive("an array's length", length)?;
        }
    }
    Ok(())
}

/// Refuses an array whose length is no longer the number of elements that it is made of.
pub fn check_constituents(module: &Module) -> Result<()> {
    let declarations = module.sections.declarations.iter().copied();
    for id in declarations.chain(module.sections.code()) {
        let inst = module.get(id);
        let lists_members = matches!(
            inst.op,
            Op::ConstantComposite | Op::SpecConstantComposite | Op::CompositeConstruct
        );
        if !lists_members || module.op(inst.result_type()) != Op::TypeArray {
            continue;
        }
        let listed = inst.operands().len();
        if let Some(length) = module.member_count(inst.result_type())
            && length as usize != listed
        {
            return Err(refusal(format!(
                "an array that is made of {listed} elements would have the length {length}"
            )));
        }
    }
    Ok(())
}

/// An extract or insert beyond an array's new end cannot run with a defined result, so any value
/// will do.
pub fn drop_accesses_out_of_range(editor: &mut Editor<'_>) {
    editor.edit_functions(|editor, body| {
        for &id in body {
            let inst = editor.get(id);
            let is_access = matches!(inst.op, Op::CompositeExtract | Op::CompositeInsert);
            if !is_access || is_in_range(editor, inst) {
                continue;
            }
            if inst.op == Op::CompositeInsert {
                editor.forward(id, inst.composite());
            } else {
                replace_extract(editor, id);
            }
        }
    });
}

fn is_in_range(module: &Module, access: Inst<'_>) -> bool {
    let mut ty = module.type_of(module.replacement(access.composite()));
    for &index in access.indices() {
        if is_beyond_end(module, ty, index) {
            return false;
        }
        ty = module.member_type(ty, index);
    }
    true
}

fn is_beyond_end(module: &Module, ty: Id, index: u32) -> bool {
    module.member_count(ty).is_some_and(|count| index >= count)
}

/// Gives the extract the value zero. A type that has no null constant gets the arrays' first
/// elements instead.
fn replace_extract(editor: &mut Editor<'_>, id: Id) {
    let extract = editor.get(id);
    let result_type = extract.result_type();
    if editor.can_make_null(result_type) {
        let zero = editor.null(result_type);
        editor.forward(id, zero);
        return;
    }

    let composite = editor.replacement(extract.composite());
    let mut operands = vec![composite.word()];
    let mut ty = editor.type_of(composite);
    for &index in extract.indices() {
        let is_beyond = is_beyond_end(editor, ty, index);
        operands.push(if is_beyond { 0 } else { index });
        ty = editor.member_type(ty, index);
    }
    editor.rewrite(id, Op::CompositeExtract, result_type, &operands);
}
