//! Moves the test of a callee's loop a block further, where SPIRV-Cross would try to write the loop
//! as a `for` and throw. A second run joins the blocks and parts them again.

use crate::editor::{Editor, Origin};
use crate::hash::{Map, Set};
use crate::spirv::{Id, Module, Op};
use crate::workarounds::spirv_cross::{self, ForLoop};

pub fn disguise_for_loops(editor: &mut Editor<'_>) {
    let loops = for_loops(editor);
    if loops.is_empty() {
        return;
    }

    let in_input = Set::from_iter(for_loops(&editor.read_input()));
    let by_branch: Map<Id, ForLoop> = loops
        .into_iter()
        .filter(|found| !in_input.contains(found))
        .map(|found| (found.branch, found))
        .collect();
    editor.edit_functions(|editor, body| split_headers(editor, body, &by_branch));
}

fn split_headers(editor: &mut Editor<'_>, body: &[Id], by_branch: &Map<Id, ForLoop>) {
    // For each header, the label of the block that has its terminator now.
    let mut last_parts: Map<Id, Id> = Map::default();
    for (position, id) in body.iter().enumerate() {
        let Some(found) = by_branch.get(id) else {
            continue;
        };
        let origin = Origin::Serves(found.branch);
        for _ in 0..found.blocks_needed {
            let label = editor.create(origin, Op::Label, Id::NONE, &[]);
            editor.insert(position, origin, Op::Branch, Id::NONE, &[label.word()]);
            editor.place(position, label);
            last_parts.insert(found.header, label);
        }
    }

    for &id in body {
        if editor.op(id) == Op::Phi {
            editor.substitute_uses(id, &last_parts);
        }
    }
}

fn for_loops(module: &Module) -> Vec<ForLoop> {
    let entry_functions: Set<Id> = module
        .entry_points()
        .map(|(_, entry)| entry.entry_function())
        .collect();

    let mut loops = Vec::new();
    for function in &module.sections.functions {
        if entry_functions.contains(&function.id()) || !has_loop(module, &function.body) {
            continue;
        }
        let by_label: Map<Id, &[Id]> = blocks(module, &function.body)
            .map(|code| (code[0], code))
            .collect();
        for header in blocks(module, &function.body) {
            loops.extend(spirv_cross::risky_for_loop(module, header, &by_label));
        }
    }
    loops
}

fn has_loop(module: &Module, body: &[Id]) -> bool {
    body.iter().any(|&id| module.op(id) == Op::LoopMerge)
}

/// Each block's code up to its terminator, without the lines or the function's end that may follow.
fn blocks<'a>(module: &Module, body: &'a [Id]) -> impl Iterator<Item = &'a [Id]> {
    body.chunk_by(|_, &next| module.op(next) != Op::Label)
        .filter_map(|code| {
            let terminator = code.iter().rposition(|&id| module.op(id).ends_block())?;
            Some(&code[..=terminator])
        })
}
