//! Freezes specialization constants, and folds the constants that depend only on frozen ones.
//!
//! This changes what a module accepts, so it is no pass: it runs only if the options ask for it. An `OpSpecConstantOp`
//! whose result is undefined, or that rounds a float, stays for the driver to work out.

mod fold;
mod lengths;
mod values;

use crate::analyses::Traits;
use crate::editor::Editor;
use crate::error::{Error, ErrorKind, Result};
use crate::spirv::{Decoration, Id, Op};
pub use lengths::{apply_lengths, check_lengths, unlist_unused_workgroup_variables};

/// Returns the ids of the constants that it has frozen, sorted.
pub fn specialize(editor: &mut Editor<'_>) -> Result<Vec<u32>> {
    let mut frozen = Vec::new();
    for id in editor.sections.declarations.clone() {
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
