//! Removes all entry points but those of one name. What only the others needed is then dead code.

use crate::editor::Editor;
use crate::error::{Error, ErrorKind, Result};
use crate::hash::Set;
use crate::spirv::{Id, Module, Op};

pub fn keep_only_chosen(editor: &mut Editor<'_>) -> Result<()> {
    let Some(name) = editor.options().entry_point.as_deref() else {
        return Ok(());
    };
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

    let function_of = |&entry: &Id| editor.get(entry).entry_function();
    let kept_functions: Set<Id> = kept.iter().map(function_of).collect();
    let other_functions: Set<Id> = others
        .iter()
        .map(function_of)
        .filter(|function| !kept_functions.contains(function))
        .collect();
    let modes = modes_of_others(editor, &kept_functions);
    let reflection = reflection_of(editor, other_functions);

    for id in others.into_iter().chain(modes).chain(reflection) {
        editor.remove(id);
    }
    Ok(())
}

/// The execution modes of all functions but the kept ones.
fn modes_of_others(module: &Module, kept_functions: &Set<Id>) -> Vec<Id> {
    let mut modes = Vec::new();
    for &id in &module.sections.preamble {
        let inst = module.get(id);
        let is_mode = matches!(inst.op, Op::ExecutionMode | Op::ExecutionModeId);
        if is_mode && !kept_functions.contains(&inst.target()) {
            modes.push(id);
        }
    }
    modes
}

/// Reflection in a non-semantic set may describe an entry point, and has to go with it. Returns
/// the instructions that name what is `gone`, directly or through each other.
fn reflection_of(module: &Module, mut gone: Set<Id>) -> Vec<Id> {
    let mut reflection = Vec::new();
    for id in module.sections.all() {
        let inst = module.get(id);
        let is_reflection = module
            .set_of(inst)
            .is_some_and(|set| set.non_semantic && !set.debug_info);
        if is_reflection && inst.uses().any(|used| gone.contains(&used)) {
            gone.insert(id);
            reflection.push(id);
        }
    }
    reflection
}
