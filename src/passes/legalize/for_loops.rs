//! Keeps SPIRV-Cross from trying to write a callee's loop as a `for`, if its continue block stores
//! through an access chain.
//!
//! When the loop's test turns out to need a statement, SPIRV-Cross skips the continue block for
//! that round. It then asks whether the callee is pure, meets a pointer that it has not seen, and
//! throws. It tries only if the test ends the header, or the block after an empty header, so the
//! test is moved a block further. A second run joins the blocks and parts them again.

use super::ReadInput;
use crate::editor::{Editor, Origin};
use crate::hash::{Map, Set};
use crate::spirv::{Id, Module, Op};

/// A loop that SPIRV-Cross would try to write as a `for`, and may then throw on.
#[derive(PartialEq, Eq, Hash)]
struct ForLoop {
    /// The header's label.
    header: Id,
    /// The header's terminator.
    branch: Id,
    /// The code that leads to the test. While that stays as it was in the input, so does what
    /// SPIRV-Cross makes of it.
    test_code: Vec<Id>,
    /// How many new blocks before `branch` take the test out of SPIRV-Cross's sight.
    blocks_needed: usize,
}

pub fn disguise_new_ones(editor: &mut Editor<'_>, read_input: ReadInput<'_>) {
    let loops = for_loops(editor);
    if loops.is_empty() {
        return;
    }

    let in_input = Set::from_iter(for_loops(&read_input()));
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
            loops.extend(as_for_loop(module, header, &by_label));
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

fn as_for_loop(module: &Module, header: &[Id], by_label: &Map<Id, &[Id]>) -> Option<ForLoop> {
    let &[label, ref header_code @ .., merge, branch] = header else {
        return None;
    };
    let merge = module.get(merge);
    if merge.op != Op::LoopMerge {
        return None;
    }
    let continue_block = by_label.get(&merge.continue_target())?;
    if !is_step_with_store(module, continue_block) {
        return None;
    }

    let exit = merge.merge_block();
    let is_header_empty = header_code
        .iter()
        .all(|&id| module.op(id) == Op::Phi || module.op(id).is_line());
    if is_test(module, branch, exit) {
        return Some(ForLoop {
            header: label,
            branch,
            test_code: header_code.to_vec(),
            blocks_needed: if is_header_empty { 2 } else { 1 },
        });
    }

    if !is_header_empty || module.op(branch) != Op::Branch {
        return None;
    }
    let next_block = by_label.get(&module.get(branch).target_label())?;
    Some(ForLoop {
        header: label,
        branch,
        test_code: code_before_test(module, next_block, exit)?.to_vec(),
        blocks_needed: 1,
    })
}

/// What stands between a block's label and its terminator, if that is a test with no construct.
fn code_before_test<'a>(module: &Module, block: &'a [Id], exit: Id) -> Option<&'a [Id]> {
    let &[_, ref code @ .., terminator] = block else {
        return None;
    };
    let opens_construct = code.last().is_some_and(|&id| module.op(id).is_merge());
    if opens_construct || !is_test(module, terminator, exit) {
        return None;
    }
    Some(code)
}

/// Whether a terminator is a conditional break to the label `exit`.
fn is_test(module: &Module, terminator: Id, exit: Id) -> bool {
    let inst = module.get(terminator);
    inst.op == Op::BranchConditional && inst.successors().any(|label| label == exit)
}

/// Whether a continue block could be a `for`'s third clause, and stores through a pointer of its
/// own.
fn is_step_with_store(module: &Module, code: &[Id]) -> bool {
    let is_unconditional = code.last().is_some_and(|&id| module.op(id) == Op::Branch);
    let makes_pointer = code.iter().any(|&id| module.op(id).is_access_chain());
    is_unconditional && makes_pointer && code.iter().any(|&id| stores_through_chain(module, id))
}

fn stores_through_chain(module: &Module, id: Id) -> bool {
    let inst = module.get(id);
    matches!(inst.op, Op::Store | Op::CopyMemory) && module.op(inst.pointer()).is_access_chain()
}
