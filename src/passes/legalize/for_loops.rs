//! Keeps SPIRV-Cross from trying to write a callee's loop as a `for`, if its continue block stores through an access chain.
//!
//! When the loop's test turns out to need a statement, SPIRV-Cross skips the continue block for that round. It then asks
//! whether the callee is pure, meets a pointer that it has not seen, and throws. It tries only if the test ends the header,
//! or the block after an empty header, so the test is moved a block further. A second run joins them and parts them again.

use super::ReadInput;
use crate::editor::{Editor, Origin};
use crate::hash::{Map, Set};
use crate::spirv::{Id, Module, Op};

#[derive(PartialEq, Eq, Hash)]
struct ForLoop {
    header: Id,
    /// The header's terminator.
    branch: Id,
    /// The code that leads to the test. While that stays as it was in the input, so does what SPIRV-Cross makes of it.
    test_code: Vec<Id>,
    blocks_needed: usize,
}

pub fn disguise_new_ones(editor: &mut Editor<'_>, read_input: ReadInput<'_>) {
    let mut loops = for_loops(editor);
    if loops.is_empty() {
        return;
    }
    let old: Set<ForLoop> = for_loops(&read_input()).into_iter().collect();
    loops.retain(|found| !old.contains(found));
    let by_branch: Map<Id, ForLoop> = loops
        .into_iter()
        .map(|found| (found.branch, found))
        .collect();
    editor.edit_functions(|editor, body| add_blocks(editor, body, &by_branch));
}

fn add_blocks(editor: &mut Editor<'_>, body: &[Id], by_branch: &Map<Id, ForLoop>) {
    // For each header, the label of the block that has its terminator now.
    let mut last_parts: Map<Id, Id> = Map::default();
    for (position, branch) in body.iter().enumerate() {
        let Some(found) = by_branch.get(branch) else {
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
            editor.map_uses(id, |used| last_parts.get(&used).copied().unwrap_or(used));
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
        let has_loop = || {
            function
                .body
                .iter()
                .any(|&id| module.op(id) == Op::LoopMerge)
        };
        if entry_functions.contains(&function.id()) || !has_loop() {
            continue;
        }
        let blocks = function
            .body
            .chunk_by(|_, &next| module.op(next) != Op::Label)
            .map(|code| trimmed(module, code));
        let by_label: Map<Id, &[Id]> = blocks
            .clone()
            .filter_map(|code| Some((*code.first()?, code)))
            .collect();
        loops.extend(blocks.filter_map(|header| as_for_loop(module, header, &by_label)));
    }
    loops
}

/// A block's code up to its terminator, without the lines or the function's end that may follow.
fn trimmed<'a>(module: &Module, code: &'a [Id]) -> &'a [Id] {
    let length = code
        .iter()
        .rposition(|&id| module.op(id).ends_block())
        .map_or(0, |last| last + 1);
    &code[..length]
}

fn as_for_loop(module: &Module, header: &[Id], by_label: &Map<Id, &[Id]>) -> Option<ForLoop> {
    let &[label, ref header_code @ .., merge, branch] = header else {
        return None;
    };
    let merge = module.get(merge);
    if merge.op != Op::LoopMerge
        || !is_step_with_store(module, by_label.get(&merge.continue_target())?)
    {
        return None;
    }
    let is_test = |id: Id| {
        module.op(id) == Op::BranchConditional
            && module
                .get(id)
                .successors()
                .any(|to| to == merge.merge_block())
    };
    let is_empty = header_code
        .iter()
        .all(|&id| module.op(id) == Op::Phi || module.op(id).is_line());
    if is_test(branch) {
        let blocks_needed = if is_empty { 2 } else { 1 };
        return Some(ForLoop {
            header: label,
            branch,
            test_code: header_code.to_vec(),
            blocks_needed,
        });
    }
    if !is_empty || module.op(branch) != Op::Branch {
        return None;
    }
    let &[_, ref test_code @ .., test] = *by_label.get(&module.get(branch).target_label())? else {
        return None;
    };
    let opens_construct = test_code.last().is_some_and(|&id| module.op(id).is_merge());
    if !is_test(test) || opens_construct {
        return None;
    }
    Some(ForLoop {
        header: label,
        branch,
        test_code: test_code.to_vec(),
        blocks_needed: 1,
    })
}

/// Whether a continue block could be a `for`'s third clause, and stores through a pointer of its own.
fn is_step_with_store(module: &Module, code: &[Id]) -> bool {
    let is_unconditional = code.last().is_some_and(|&id| module.op(id) == Op::Branch);
    let makes_pointer = code.iter().any(|&id| module.op(id).is_access_chain());
    let stores_through_chain = |&id: &Id| {
        matches!(module.op(id), Op::Store | Op::CopyMemory)
            && module.op(module.get(id).id(0)).is_access_chain()
    };
    is_unconditional && makes_pointer && code.iter().any(stores_through_chain)
}
