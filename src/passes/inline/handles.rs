//! An image or a sampler has to be used in the block that loads it. Inlining can split that block, and then the later
//! part loads it again.

use crate::editor::Editor;
use crate::hash::Map;
use crate::spirv::{Id, Inst, Module, Op, StorageClass};

fn is_handle(module: &Module, ty: Id) -> bool {
    matches!(
        module.op(ty),
        Op::TypeImage | Op::TypeSampler | Op::TypeSampledImage
    )
}

/// Whether every handle is loaded from memory that cannot change, so that loading it later gives the same.
pub fn has_only_reloadable_handles(module: &Module) -> bool {
    let is_fit = |(_, pointer): (Id, Inst<'_>)| {
        pointer.storage_class() == StorageClass::UniformConstant
            || !is_handle(module, pointer.pointee())
    };
    !module.declares(Op::TypeUntypedPointerKHR)
        && module
            .with_op(&module.sections.declarations, Op::TypePointer)
            .all(is_fit)
}

/// A handle that an instruction of the function defines.
#[derive(Clone, Copy)]
struct Handle {
    position: usize,
    /// The last block that has had it, and what stands for it there.
    label: Id,
    copy: Id,
}

pub fn reload_handles(editor: &mut Editor<'_>, body: &[Id]) {
    let (mut handles, mut label): (Map<Id, Handle>, _) = (Map::default(), Id::NONE);
    // Operands change only at the end, so that a later block can still trace a handle to those that it is made from.
    let mut changes = Vec::new();
    for (position, &id) in body.iter().enumerate() {
        let op = editor.op(id);
        if op == Op::Label {
            label = id;
        } else if op != Op::Phi
            && !op.takes_no_pointer()
            && editor
                .get(id)
                .ids_from(0)
                .any(|used| is_handle(editor, editor.type_of(used)))
        {
            for original in missing_handles(editor, id, label, &mut handles) {
                let copy = editor.duplicate(original);
                editor.map_uses(copy, |used| {
                    handles.get(&used).map_or(used, |handle| handle.copy)
                });
                editor.place(position, copy);
                handles
                    .entry(original)
                    .and_modify(|handle| handle.copy = copy);
            }
            let operands = (0..editor.get(id).operands().len())
                .map(|operand| (operand, editor.get(id).id(operand)));
            changes.extend(
                operands
                    .filter_map(|(operand, used)| Some((id, operand, handles.get(&used)?.copy))),
            );
        }
        if matches!(op, Op::Load | Op::SampledImage | Op::Image | Op::CopyObject)
            && is_handle(editor, editor.type_of(id))
        {
            handles.insert(
                id,
                Handle {
                    position,
                    label,
                    copy: id,
                },
            );
        }
    }
    changes
        .into_iter()
        .for_each(|(user, operand, copy)| editor.set_operand(user, operand, copy));
}

/// The handles that `user` needs, directly or not, and that its block lacks. They are in the order of their definitions.
fn missing_handles(module: &Module, user: Id, label: Id, handles: &mut Map<Id, Handle>) -> Vec<Id> {
    let (mut pending, mut missing) = (Vec::from_iter(module.get(user).uses()), Vec::new());
    while let Some(id) = pending.pop() {
        if let Some(handle) = handles.get_mut(&id).filter(|handle| handle.label != label) {
            handle.label = label;
            missing.push((handle.position, id));
            pending.extend(module.get(id).uses());
        }
    }
    missing.sort_unstable();
    missing.into_iter().map(|(_, id)| id).collect()
}
