//! Removes all entry points but those of one name. What only the others needed is then dead code.

use crate::editor::Editor;
use crate::error::{Error, ErrorKind, Result};
use crate::hash::Set;
use crate::spirv::{Id, Op};

pub fn keep_only(editor: &mut Editor<'_>, name: &str) -> Result<()> {
    let name_of = |entry: Id| String::from_utf8_lossy(&editor.get(entry).entry_name()).into_owned();
    let (kept, others): (Vec<Id>, Vec<Id>) = editor
        .entry_points()
        .map(|(id, _)| id)
        .partition(|&id| name_of(id) == name);
    if kept.is_empty() {
        return Err(Error::new(ErrorKind::NoSuchEntryPoint {
            wanted: name.into(),
            found: others.into_iter().map(name_of).collect(),
        }));
    }
    let functions: Set<Id> = kept
        .into_iter()
        .map(|entry| editor.get(entry).entry_function())
        .collect();
    let is_orphan = |&id: &Id| {
        matches!(editor.op(id), Op::ExecutionMode | Op::ExecutionModeId)
            && !functions.contains(&editor.get(id).target())
    };
    let modes: Vec<Id> = editor
        .sections
        .preamble
        .iter()
        .copied()
        .filter(is_orphan)
        .collect();
    // Reflection in a non-semantic set may describe an entry point, and has to go with it.
    let mut gone: Set<Id> = others
        .iter()
        .map(|&entry| editor.get(entry).entry_function())
        .filter(|id| !functions.contains(id))
        .collect();
    let mut reflection = Vec::new();
    for id in editor.sections.all() {
        let inst = editor.get(id);
        if editor
            .set_of(inst)
            .is_some_and(|set| set.non_semantic && !set.debug_info)
            && inst.uses().any(|used| gone.contains(&used))
        {
            gone.insert(id);
            reflection.push(id);
        }
    }
    others
        .into_iter()
        .chain(modes)
        .chain(reflection)
        .for_each(|id| editor.remove(id));
    Ok(())
}
