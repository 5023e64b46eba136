//! States a frozen workgroup size in the execution mode that naga reads.

use super::require_positive;
use crate::editor::Editor;
use crate::error::Result;
use crate::spirv::{ExecutionMode, Id, Module, Op};
use crate::workarounds::{drivers, naga};

type Size = [u32; 3];

fn built_ins(module: &Module) -> Vec<Id> {
    module
        .workgroup_size_decorations()
        .into_iter()
        .map(|decoration| module.get(decoration).target())
        .collect()
}

/// Whether a built-in constant can still be specialized.
pub fn is_open(module: &Module) -> bool {
    built_ins(module)
        .into_iter()
        .any(|constant| !module.is_fixed_constant(constant))
}

/// Checks each size that is known, and writes it as a `LocalSize`. One that is there changes only
/// if the built-in `was_open`, since it then holds the default size.
pub fn state_as_local_size(editor: &mut Editor<'_>, was_open: bool) -> Result<()> {
    let built_in = agreed_built_in(editor)?;
    for id in editor.sections.preamble.clone() {
        let mode = editor.get(id);
        if !matches!(mode.op, Op::ExecutionMode | Op::ExecutionModeId) {
            continue;
        }
        let size = match mode.execution_mode() {
            ExecutionMode::LocalSize if was_open => built_in,
            ExecutionMode::LocalSizeId if built_in.is_some() => built_in,
            ExecutionMode::LocalSizeId => known_size(editor, mode.ids_from(1))?,
            _ => None,
        };
        if let Some([x, y, z]) = size {
            let operands = [mode.target().word(), naga::WORKGROUP_SIZE_MODE.0, x, y, z];
            editor.rewrite(id, Op::ExecutionMode, Id::NONE, &operands);
        }
    }
    Ok(())
}

/// The built-in's size. If there are several built-ins, it is known only if they all agree.
fn agreed_built_in(module: &Module) -> Result<Option<Size>> {
    let mut sizes = Vec::new();
    for constant in built_ins(module) {
        let size = match module.op(constant) {
            Op::ConstantComposite | Op::SpecConstantComposite => {
                known_size(module, module.get(constant).ids_from(0))?
            }
            Op::ConstantNull => Some([extent(0)?; 3]),
            _ => None,
        };
        sizes.push(size);
    }
    sizes.dedup();
    if drivers::differ_on_workgroup_size(sizes.len()) {
        return Ok(None);
    }
    Ok(sizes.first().copied().flatten())
}

/// Returns `None` while one of the three can be specialized.
fn known_size(module: &Module, constants: impl Iterator<Item = Id>) -> Result<Option<Size>> {
    let known = constants.filter_map(|constant| module.integer(constant));
    let extents = known.map(extent).collect::<Result<Vec<u32>>>()?;
    Ok(extents.try_into().ok())
}

fn extent(value: i128) -> Result<u32> {
    require_positive("the workgroup's size", value)
}
