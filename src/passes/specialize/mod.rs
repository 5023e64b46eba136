//! Freezes specialization constants, and folds the constants that depend only on frozen ones.
//!
//! This changes what a module accepts, so it is no pass: it runs only if the options ask for it. An
//! `OpSpecConstantOp` whose result is undefined, or that rounds a float, stays for the driver to
//! work out.

mod fold;
mod interface;
mod layout;
mod lengths;
mod values;
mod workgroup_size;

use super::merge::merge_duplicates;
use crate::analyses::Traits;
use crate::editor::Editor;
use crate::error::{Error, ErrorKind, Result};
use crate::spirv::{Decoration, Id, Module, Op};
use fold::Folder;
pub use interface::unlist_unused_variables;
pub use lengths::check_lengths;

/// A constant's `SpecId`, and the instruction that gives it.
#[derive(Clone, Copy)]
struct SpecId {
    decoration: Id,
    number: u32,
}

/// The `SpecId`s of the constants that have been frozen, sorted.
#[derive(Default)]
struct Frozen(Vec<u32>);

pub fn take_frozen(editor: &mut Editor<'_>) -> Vec<u32> {
    editor.with_table(|_, frozen: &mut Frozen| std::mem::take(&mut frozen.0))
}

pub fn specialize(editor: &mut Editor<'_>) -> Result<()> {
    let was_size_open = workgroup_size::is_open(editor);
    let numbers = editor.try_edit_module(freeze_and_fold)?;
    editor.with_table(|_, frozen: &mut Frozen| frozen.0 = numbers);

    // The validator passes over lengths and sizes while they can be specialized, and checks them
    // once they cannot.
    lengths::check_constituents(editor)?;
    layout::check_layouts(editor)?;
    editor.try_edit_module(|editor| workgroup_size::state_as_local_size(editor, was_size_open))?;
    editor.edit_module(lengths::drop_accesses_out_of_range);

    // Types that have become equal may not be declared twice.
    merge_duplicates(editor);
    Ok(())
}

fn freeze_and_fold(editor: &mut Editor<'_>) -> Result<Vec<u32>> {
    let mut frozen = Vec::new();
    let mut folder = Folder::new(editor);
    for id in editor.sections.declarations.clone() {
        editor.refresh(id);
        match editor.op(id) {
            Op::SpecConstant | Op::SpecConstantTrue | Op::SpecConstantFalse => {
                if let Some(number) = freeze(editor, id)? {
                    frozen.push(number);
                }
            }
            Op::SpecConstantComposite | Op::SpecConstantOp => folder.fold(editor, id),
            _ => {}
        }
    }
    folder.finish(editor);

    frozen.sort_unstable();
    frozen.dedup();
    Ok(frozen)
}

/// Returns the constant's `SpecId`, if it has one and is now frozen.
fn freeze(editor: &mut Editor<'_>, id: Id) -> Result<Option<u32>> {
    if editor.decorations().traits(id).any(Traits::GROUPED) {
        return Err(refusal(
            "a specialization constant is in a decoration group, which is not supported".into(),
        ));
    }
    let Some(SpecId { decoration, number }) = spec_id(editor, id) else {
        // Nobody can set a constant that has no id.
        fold::make_scalar(editor, id, default_bits(editor, id));
        return Ok(None);
    };

    let wanted = &editor.options().specialization;
    let bits = match wanted.values.get(&number) {
        Some(value) => {
            let ty = editor.get(editor.type_of(id));
            values::bits_of(ty, value)
                .map_err(|cause| refusal(format!("constant {number} {cause}")))?
        }
        None if wanted.uses_defaults => default_bits(editor, id),
        None => return Ok(None),
    };
    fold::make_scalar(editor, id, bits);
    editor.remove(decoration);
    Ok(Some(number))
}

fn spec_id(editor: &Editor<'_>, constant: Id) -> Option<SpecId> {
    for decoration in editor.decorations().of(constant) {
        if let Some((Decoration::SpecId, &[number])) = editor.get(decoration).decoration() {
            return Some(SpecId { decoration, number });
        }
    }
    None
}

fn default_bits(module: &Module, constant: Id) -> u64 {
    match module.op(constant) {
        Op::SpecConstantTrue => 1,
        _ => module.get(constant).value(),
    }
}

/// Refuses a size below 1. `what` names it in the error.
fn require_positive(what: &str, size: i128) -> Result<u32> {
    if size < 1 {
        return Err(refusal(format!("{what} would be {size}")));
    }
    Ok(size as u32)
}

fn refusal(cause: String) -> Error {
    Error::new(ErrorKind::Specialization(cause))
}
