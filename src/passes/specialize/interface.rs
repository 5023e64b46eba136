//! Takes the variables that specializing has left unused off the entry points' lists, which would
//! keep them alive.
//!
//! Since SPIR-V 1.4 those lists have every global variable. Stage inputs and outputs always stay.

use crate::analyses::Traits;
use crate::editor::Editor;
use crate::spirv::{Id, IdSet, Module, Op, StorageClass};

pub fn unlist_unused_variables(editor: &mut Editor<'_>) {
    let unused = unused_variables(editor);
    let entry_points: Vec<Id> = editor.entry_points().map(|(id, _)| id).collect();
    for entry_point in entry_points {
        editor.unlist(entry_point, |id| unused.contains(id));
    }
}

/// The variables that nothing uses, and that need not stay for another reason.
fn unused_variables(editor: &Editor<'_>) -> IdSet {
    let declarations = &editor.sections.declarations;
    let users = declarations.iter().copied().chain(editor.sections.code());
    let used: IdSet = users.flat_map(|id| editor.get(id).uses()).collect();
    let uses_workgroup_memory = declarations
        .iter()
        .any(|&id| used.contains(id) && is_workgroup_variable(editor, id));

    let mut unused = IdSet::default();
    for (id, variable) in editor.with_op(declarations, Op::Variable) {
        let may_go = match variable.storage_class() {
            StorageClass::Private => true,
            StorageClass::Workgroup => {
                !(uses_workgroup_memory && may_initialize_other_blocks(editor, id))
            }
            StorageClass::UniformConstant
            | StorageClass::Uniform
            | StorageClass::StorageBuffer
            | StorageClass::PushConstant => !editor.options().keep.bindings,
            _ => false,
        };
        if may_go && !used.contains(id) {
            unused.insert(id);
        }
    }
    unused
}

fn is_workgroup_variable(module: &Module, id: Id) -> bool {
    module.op(id).is_variable() && module.get(id).storage_class() == StorageClass::Workgroup
}

/// Workgroup blocks share their memory, so one block's initializer zeroes what the others read.
fn may_initialize_other_blocks(editor: &Editor<'_>, variable: Id) -> bool {
    let has_initializer = editor.get(variable).initializer().is_some();
    let pointee = editor.pointee_of(variable);
    let may_be_block = editor.types().traits(pointee).any(Traits::OTHER);
    has_initializer && may_be_block
}
