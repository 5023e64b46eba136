//! What has to follow once the lengths of arrays and the size of the workgroup are known.
//!
//! The validator passes over these while they can be specialized, and checks them once they cannot.

use super::refusal;
use crate::editor::Editor;
use crate::error::Result;
use crate::spirv::{BuiltIn, Decoration, ExecutionMode, Id, IdMap, IdSet, Inst, Op, StorageClass};

pub fn apply_lengths(editor: &mut Editor<'_>) -> Result<()> {
    check_constituents(editor)?;
    check_layouts(editor)?;
    state_workgroup_size(editor)?;
    editor.edit_functions(|editor, body| body.iter().for_each(|&id| drop_if_out_of_range(editor, id)));
    Ok(())
}

/// Takes the workgroup variables that nothing uses any longer off the entry points' lists, which would keep them alive.
pub fn unlist_unused_workgroup_variables(editor: &mut Editor<'_>) {
    let users = editor.sections.declarations.iter().copied().chain(editor.sections.code());
    let used: IdSet = users.flat_map(|id| editor.get(id).uses()).collect();
    let variables = editor.with_op(&editor.sections.declarations, Op::Variable);
    let is_unused =
        |&(id, variable): &(Id, Inst<'_>)| variable.storage_class() == StorageClass::Workgroup && !used.contains(id);
    let unused: IdSet = variables.filter(is_unused).map(|(id, _)| id).collect();
    for entry in Vec::from_iter(editor.entry_points().map(|(id, _)| id)) {
        editor.unlist(entry, |id| unused.contains(id));
    }
}

/// This comes after the passes, since shaders give the length 0 to an array that a specialization does not use.
pub fn check_lengths(editor: &Editor<'_>) -> Result<()> {
    let arrays = editor.with_op(&editor.sections.declarations, Op::TypeArray);
    let mut lengths = arrays.filter_map(|(_, array)| editor.integer(array.array_length()));
    lengths.try_for_each(|length| positive("an array's length", length).map(drop))
}

fn check_constituents(editor: &Editor<'_>) -> Result<()> {
    for inst in editor.sections.declarations.iter().copied().chain(editor.sections.code()).map(|id| editor.get(id)) {
        if matches!(inst.op, Op::ConstantComposite | Op::SpecConstantComposite | Op::CompositeConstruct)
            && editor.op(inst.result_type()) == Op::TypeArray
            && let Some(length) = editor.member_count(inst.result_type())
            && length as usize != inst.operands().len()
        {
            let listed = inst.operands().len();
            return Err(refusal(format!("an array that is made of {listed} elements would have the length {length}")));
        }
    }
    Ok(())
}

fn positive(what: &str, size: i128) -> Result<u32> {
    if size > 0 { Ok(size as u32) } else { Err(refusal(format!("{what} would be {size}"))) }
}

/// Offsets and strides were fixed for an array's default length, so a longer one can run into what follows it.
fn check_layouts(editor: &Editor<'_>) -> Result<()> {
    let parameters = |id: Id, wanted: Decoration| {
        editor.decorations().of(id).map(|decoration| editor.get(decoration)).filter_map(move |inst| {
            match inst.decoration() {
                Some((decoration, &[parameter])) if decoration == wanted => Some((inst.member(), u64::from(parameter))),
                _ => None,
            }
        })
    };
    // For each type, the offset at which its last scalar, vector or matrix starts.
    let mut reach: IdMap<u64> = IdMap::default();
    let overlap = || Err(refusal("an array in a block would overlap what follows it".into()));
    for &id in &editor.sections.declarations {
        if editor.op(id) == Op::TypeStruct {
            let mut members: Vec<(u64, Id)> = parameters(id, Decoration::Offset)
                .filter_map(|(member, offset)| Some((offset, editor.member_type(id, member?))))
                .collect();
            members.sort_unstable();
            if members
                .windows(2)
                .any(|pair| reach[pair[0].1] > 0 && pair[0].0.saturating_add(reach[pair[0].1]) >= pair[1].0)
            {
                return overlap();
            }
            reach[id] = members.last().map_or(0, |&(offset, ty)| offset.saturating_add(reach[ty]));
        } else if let Some((_, stride)) =
            parameters(id, Decoration::ArrayStride).next().filter(|_| editor.op(id) != Op::TypePointer)
        {
            let element = reach[editor.get(id).element_type()];
            if element > 0 && element >= stride {
                return overlap();
            }
            reach[id] =
                (u64::from(editor.member_count(id).unwrap_or(1).saturating_sub(1)) * stride).saturating_add(element);
        }
    }
    Ok(())
}

/// The built-in constant overrides the execution modes, but naga reads only `LocalSize`. So that gets the frozen size.
fn state_workgroup_size(editor: &mut Editor<'_>) -> Result<()> {
    let says_so =
        |decoration| editor.get(decoration).decoration() == Some((Decoration::BuiltIn, &[BuiltIn::WorkgroupSize.0]));
    let built_in = editor.sections.declarations.iter().copied().find(|&id| editor.decorations().of(id).any(says_so));
    let mut modes = Vec::new();
    for id in editor
        .sections
        .preamble
        .iter()
        .copied()
        .filter(|&id| matches!(editor.op(id), Op::ExecutionMode | Op::ExecutionModeId))
    {
        let mode = editor.get(id);
        let sizes = match (mode.execution_mode(), built_in) {
            (ExecutionMode::LocalSize | ExecutionMode::LocalSizeId, Some(constant)) => editor.get(constant).ids_from(0),
            (ExecutionMode::LocalSizeId, None) => mode.ids_from(1),
            _ => continue,
        };
        let known = sizes.filter_map(|size| editor.integer(size)).map(|size| positive("the workgroup's size", size));
        if let [x, y, z] = known.collect::<Result<Vec<u32>>>()?[..] {
            modes.push((id, [mode.target().word(), ExecutionMode::LocalSize.0, x, y, z]));
        }
    }
    modes.into_iter().for_each(|(id, operands)| editor.rewrite(id, Op::ExecutionMode, Id::NONE, &operands));
    Ok(())
}

/// An extract or insert beyond an array's new end cannot run with a defined result, so any value will do.
fn drop_if_out_of_range(editor: &mut Editor<'_>, id: Id) {
    let inst = editor.get(id);
    if !matches!(inst.op, Op::CompositeExtract | Op::CompositeInsert) {
        return;
    }
    let step = |ty: Id, &index: &u32| {
        editor.member_count(ty).is_none_or(|count| index < count).then(|| editor.member_type(ty, index))
    };
    if inst.indices().iter().try_fold(editor.type_of(editor.replacement(inst.composite())), step).is_none() {
        let value = if inst.op == Op::CompositeInsert { inst.composite() } else { editor.undef(inst.result_type()) };
        editor.forward(id, value);
    }
}
