//! Removes the stores to Private variables that nothing reads, and takes those off the entry points' lists.

use crate::analyses::{Traits, is_plain_private, named_outside_code};
use crate::editor::Editor;
use crate::spirv::{Id, IdMap, Op};

pub fn remove_unread_privates(editor: &mut Editor<'_>) {
    let (module, decorations) = (editor.module(), editor.decorations());
    // A store to a volatile member has to stay, though nothing reads it.
    let is_candidate = |&id: &Id| {
        is_plain_private(module, decorations, id) && !editor.types().traits(module.pointee_of(id)).any(Traits::VOLATILE)
    };
    let privates: Vec<Id> = module.sections.declarations.iter().copied().filter(is_candidate).collect();
    let mut roots: IdMap<Id> = IdMap::default();
    if privates.is_empty() {
        return;
    }
    privates.iter().for_each(|&id| roots[id] = id);
    let (mut is_read, mut writers) = (named_outside_code(module), Vec::new());
    for id in module.sections.code().filter(|&id| module.op(id).is_access_chain()) {
        roots[id] = roots[module.get(id).pointer()];
    }
    for id in module.sections.code() {
        let inst = module.get(id);
        let only_writes = (inst.op.is_access_chain() && decorations.allow_replacing(id))
            || (inst.op == Op::Store && !inst.is_special_access());
        writers.extend((only_writes && roots[inst.pointer()].is_some()).then_some((id, roots[inst.pointer()])));
        inst.ids_from(only_writes.into()).for_each(|used| _ = is_read.insert(roots[used]));
    }
    let is_unread = |id: Id| roots[id].is_some() && !is_read.contains(id);
    writers.into_iter().filter(|&(_, root)| is_unread(root)).for_each(|(id, _)| editor.remove(id));
    for entry in editor.entry_points().map(|(id, _)| id).collect::<Vec<Id>>() {
        editor.unlist(entry, is_unread);
    }
}
