//! Removes the stores to Private variables that nothing reads, and takes those off the entry
//! points' lists.
//!
//! Specializing can remove all that read a Workgroup variable, so then those count too. Only this
//! module's code can read them, unless they are blocks, which share their memory.

use crate::analyses::{Traits, is_plain_private, named_outside_code};
use crate::editor::Editor;
use crate::spirv::{Id, IdMap, Op, StorageClass};

pub fn remove_unread_privates(editor: &mut Editor<'_>) {
    let Some(roots) = find_roots(editor) else {
        return;
    };

    let mut read = named_outside_code(editor);
    let mut writers = Vec::new();
    for id in editor.sections.code() {
        let inst = editor.get(id);
        let root = roots[inst.pointer()];
        let only_writes = root.is_some() && only_writes_through_pointer(editor, id, root);
        if only_writes {
            writers.push((id, root));
        }
        let first_read_operand = if only_writes { 1 } else { 0 };
        for used in inst.ids_from(first_read_operand) {
            read.insert(roots[used]);
        }
    }

    let is_unread = |id: Id| roots[id].is_some() && !read.contains(id);
    for (writer, root) in writers {
        if is_unread(root) {
            editor.remove(writer);
        }
    }
    let entry_points: Vec<Id> = editor.entry_points().map(|(id, _)| id).collect();
    for entry_point in entry_points {
        editor.unlist(entry_point, is_unread);
    }
}

/// For each pointer into a candidate, that variable. Returns `None` if there is no candidate.
fn find_roots(editor: &Editor<'_>) -> Option<IdMap<Id>> {
    let mut roots: IdMap<Id> = IdMap::default();
    let mut has_candidates = false;
    for &id in &editor.sections.declarations {
        if is_candidate(editor, id) {
            roots[id] = id;
            has_candidates = true;
        }
    }
    if !has_candidates {
        return None;
    }

    for id in editor.sections.code() {
        if editor.op(id).is_access_chain() {
            roots[id] = roots[editor.get(id).pointer()];
        }
    }
    Some(roots)
}

fn is_candidate(editor: &Editor<'_>, id: Id) -> bool {
    if editor.op(id) != Op::Variable {
        return false;
    }
    let contents = || editor.types().traits(editor.pointee_of(id));
    if is_plain_private(editor, editor.decorations(), id) {
        // A store to a volatile member has to stay, though nothing reads it.
        return !contents().any(Traits::VOLATILE);
    }
    let is_specializing = !editor.options().specialization.is_empty();
    is_specializing
        && is_in_workgroup(editor, id)
        && editor.decorations().allow_replacing(id)
        && !contents().any(Traits::OTHER)
}

fn is_in_workgroup(editor: &Editor<'_>, variable: Id) -> bool {
    editor.get(variable).storage_class() == StorageClass::Workgroup
}

fn only_writes_through_pointer(editor: &Editor<'_>, id: Id, root: Id) -> bool {
    let inst = editor.get(id);
    match inst.op {
        // The memory model's operands only make the value available to readers.
        Op::Store if is_in_workgroup(editor, root) => !inst.is_volatile_store(),
        Op::Store => !inst.is_special_access(),
        op => op.is_access_chain() && editor.decorations().allow_replacing(id),
    }
}
