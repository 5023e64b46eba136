//! Freezes specialization constants, and folds the constants that depend only on frozen ones.
//!
//! This changes what a module accepts, so it is no pass: it runs only if the options ask for it. An `OpSpecConstantOp`
//! whose result is undefined, or that rounds a float, stays for the driver to work out.

mod fold;
mod values;

use crate::analyses::Traits;
use crate::editor::Editor;
use crate::error::{Error, ErrorKind, Result};
use crate::spirv::{BuiltIn, Decoration, ExecutionMode, Id, Op};

/// Returns the ids of the constants that it has frozen, sorted.
pub fn specialize(editor: &mut Editor<'_>) -> Result<Vec<u32>> {
    let mut frozen = Vec::new();
    for id in editor.sections.declarations.clone() {
        editor.refresh(id);
        match editor.op(id) {
            Op::SpecConstant | Op::SpecConstantTrue | Op::SpecConstantFalse => frozen.extend(freeze(editor, id)?),
            Op::SpecConstantComposite if editor.get(id).ids_from(0).all(|member| editor.is_fixed_constant(member)) => {
                let members = editor.get(id).operands().to_vec();
                editor.rewrite(id, Op::ConstantComposite, editor.type_of(id), &members);
            }
            Op::SpecConstantOp => _ = fold::fold_operation(editor, id),
            _ => {}
        }
    }
    check_sizes(editor)?;
    frozen.sort_unstable();
    frozen.dedup();
    Ok(frozen)
}

/// Returns the constant's id, if it has one and is now frozen.
fn freeze(editor: &mut Editor<'_>, id: Id) -> Result<Option<u32>> {
    let spec_id = |decoration: Id| match editor.get(decoration).decoration() {
        Some((Decoration::SpecId, &[number])) => Some((decoration, number)),
        _ => None,
    };
    let (wanted, found) = (&editor.options().specialization, editor.decorations().of(id).find_map(spec_id));
    let (inst, ty) = (editor.get(id), editor.type_of(id));
    if editor.decorations().traits(id).any(Traits::GROUPED) {
        return Err(refusal("a specialization constant is in a decoration group, which is not supported".into()));
    }
    let bits = match found.and_then(|(_, number)| Some((number, wanted.values.get(&number)?))) {
        Some((number, value)) => {
            values::bits_of(editor.get(ty), value).map_err(|cause| refusal(format!("constant {number} {cause}")))?
        }
        // Nobody can set a constant that has no id.
        None if wanted.uses_defaults || found.is_none() => inst.value() | u64::from(inst.op == Op::SpecConstantTrue),
        None => return Ok(None),
    };
    fold::make_scalar(editor, id, bits);
    Ok(found.map(|(decoration, number)| {
        editor.remove(decoration);
        number
    }))
}

fn refusal(cause: String) -> Error {
    Error::new(ErrorKind::Specialization(cause))
}

/// A driver would refuse these too, but only once the shader is used.
fn check_sizes(editor: &Editor<'_>) -> Result<()> {
    let sections = &editor.sections;
    let is_workgroup_size = |id: &Id| {
        let says_so = |decoration| {
            editor.get(decoration).decoration() == Some((Decoration::BuiltIn, &[BuiltIn::WorkgroupSize.0]))
        };
        editor.decorations().of(*id).any(says_so)
    };
    let lengths = editor
        .with_op(&sections.declarations, Op::TypeArray)
        .map(|(_, array)| ("an array's length", array.array_length()));
    let modes = editor
        .with_op(&sections.preamble, Op::ExecutionModeId)
        .filter(|(_, mode)| mode.execution_mode() == ExecutionMode::LocalSizeId);
    let built_ins =
        sections.declarations.iter().copied().filter(is_workgroup_size).flat_map(|id| editor.get(id).ids_from(0));
    let sizes =
        modes.flat_map(|(_, mode)| mode.ids_from(1)).chain(built_ins).map(|size| ("the workgroup's size", size));
    for (what, size) in lengths.chain(sizes) {
        if let Some(size) = editor.integer(editor.replacement(size)).filter(|&size| size < 1) {
            return Err(refusal(format!("{what} would be {size}")));
        }
    }
    Ok(())
}
