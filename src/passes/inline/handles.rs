//! An image or a sampler has to be used in the block that loads it. Inlining can split that block, and then the later
//! part loads it again.

use crate::editor::Editor;
use crate::hash::Map;
use crate::spirv::{Id, Module, Op, StorageClass};

/// A sampled image is made from an image, which may be taken from another one. No real shader goes further.
const MAX_DEPTH: usize = 8;

fn is_handle(module: &Module, ty: Id) -> bool {
    matches!(module.op(ty), Op::TypeImage | Op::TypeSampler | Op::TypeSampledImage)
}

/// Whether every handle is loaded from memory that cannot change, so that loading it later gives the same.
pub fn has_only_reloadable_handles(module: &Module) -> bool {
    let is_fit = |(_, pointer): (Id, crate::spirv::Inst<'_>)| {
        pointer.storage_class() == StorageClass::UniformConstant || !is_handle(module, pointer.pointee())
    };
    !module.may_contain(Op::TypeUntypedPointerKHR)
        && module.with_op(&module.sections.declarations, Op::TypePointer).all(is_fit)
}

#[derive(Default)]
struct Handles {
    /// For each handle: the block that last had it, and what stands for it there.
    latest: Map<Id, (Id, Id)>,
    label: Id,
}

pub fn reload_handles(editor: &mut Editor<'_>, body: &[Id]) {
    let mut handles = Handles::default();
    for (position, &id) in body.iter().enumerate() {
        match editor.op(id) {
            Op::Label => handles.label = id,
            op if op == Op::Phi || op.takes_no_pointer() => {}
            op => {
                handles.localise_operands(editor, id, position, MAX_DEPTH);
                if matches!(op, Op::Load | Op::SampledImage | Op::Image | Op::CopyObject)
                    && is_handle(editor, editor.type_of(id))
                {
                    handles.latest.insert(id, (handles.label, id));
                }
            }
        }
    }
}

impl Handles {
    fn localise_operands(&mut self, editor: &mut Editor<'_>, user: Id, position: usize, depth: usize) {
        if self.latest.is_empty() || depth == 0 {
            return;
        }
        for operand in 0..editor.get(user).operands().len() {
            let handle = editor.get(user).id(operand);
            let Some(&(label, mut local)) = self.latest.get(&handle) else { continue };
            if label != self.label {
                local = editor.duplicate(handle);
                self.localise_operands(editor, local, position, depth - 1);
                editor.place(position, local);
                self.latest.extend([handle, local].map(|known| (known, (self.label, local))));
            }
            if local != handle {
                editor.set_operand(user, operand, local);
            }
        }
    }
}
