//! An image or a sampler has to be used in the block that loads it. Inlining can split that block,
//! and then the later part loads it again.

use crate::editor::Editor;
use crate::hash::Map;
use crate::spirv::{Id, Module, Op, StorageClass};

/// Whether every handle is loaded from memory that cannot change, so that a later load is as good.
pub fn has_only_reloadable_handles(module: &Module) -> bool {
    if module.declares(Op::TypeUntypedPointerKHR) {
        return false;
    }
    module
        .with_op(&module.sections.declarations, Op::TypePointer)
        .filter(|(_, pointer)| is_handle_type(module, pointer.pointee()))
        .all(|(_, pointer)| pointer.storage_class() == StorageClass::UniformConstant)
}

/// A handle that an instruction of the function defines.
#[derive(Clone, Copy)]
struct Handle {
    position: usize,
    /// The label of the last block that has had it.
    label: Id,
    /// What stands for it in that block.
    copy: Id,
}

/// An operand that is to name a handle's copy.
struct Change {
    user: Id,
    operand: usize,
    copy: Id,
}

pub fn reload_handles(editor: &mut Editor<'_>, body: &[Id]) {
    let mut handles: Map<Id, Handle> = Map::default();
    let mut changes = Vec::new();
    let mut label = Id::NONE;
    for (position, &id) in body.iter().enumerate() {
        if editor.op(id) == Op::Label {
            label = id;
            continue;
        }
        if uses_handle(editor, id) {
            let missing = claim_missing(editor, id, label, &mut handles);
            insert_copies(editor, position, &missing, &mut handles);
            note_changes(editor, id, &handles, &mut changes);
        }
        if defines_handle(editor, id) {
            let handle = Handle {
                position,
                label,
                copy: id,
            };
            handles.insert(id, handle);
        }
    }

    // Operands change only now, so that later blocks could trace each handle to its original parts.
    for change in changes {
        editor.set_operand(change.user, change.operand, change.copy);
    }
}

/// The handles that `user` needs, directly or not, and that its block lacks, in the order of their
/// definitions. From now on they count as being in that block.
fn claim_missing(module: &Module, user: Id, label: Id, handles: &mut Map<Id, Handle>) -> Vec<Id> {
    let mut missing = Vec::new();
    let mut pending: Vec<Id> = module.get(user).uses().collect();
    while let Some(id) = pending.pop() {
        let Some(handle) = handles.get_mut(&id) else {
            continue;
        };
        if handle.label != label {
            handle.label = label;
            missing.push(id);
            pending.extend(module.get(id).uses());
        }
    }
    missing.sort_unstable_by_key(|id| handles[id].position);
    missing
}

fn insert_copies(
    editor: &mut Editor<'_>,
    position: usize,
    originals: &[Id],
    handles: &mut Map<Id, Handle>,
) {
    for &original in originals {
        let copy = editor.duplicate(original);
        editor.map_uses(copy, |used| {
            handles.get(&used).map_or(used, |handle| handle.copy)
        });
        editor.place(position, copy);
        if let Some(handle) = handles.get_mut(&original) {
            handle.copy = copy;
        }
    }
}

fn note_changes(module: &Module, user: Id, handles: &Map<Id, Handle>, changes: &mut Vec<Change>) {
    let inst = module.get(user);
    for operand in 0..inst.operands().len() {
        if let Some(handle) = handles.get(&inst.id(operand)) {
            changes.push(Change {
                user,
                operand,
                copy: handle.copy,
            });
        }
    }
}

fn uses_handle(module: &Module, id: Id) -> bool {
    let op = module.op(id);
    if op == Op::Phi || op.takes_no_pointer() {
        return false;
    }
    module
        .get(id)
        .ids_from(0)
        .any(|used| is_handle_type(module, module.type_of(used)))
}

fn defines_handle(module: &Module, id: Id) -> bool {
    let can_repeat = matches!(
        module.op(id),
        Op::Load | Op::SampledImage | Op::Image | Op::CopyObject
    );
    can_repeat && is_handle_type(module, module.type_of(id))
}

fn is_handle_type(module: &Module, ty: Id) -> bool {
    matches!(
        module.op(ty),
        Op::TypeImage | Op::TypeSampler | Op::TypeSampledImage
    )
}
