//! Unrolls a loop in full, where that makes it smaller.

use super::shape::{Loop, Test};
use crate::analyses::Traits;
use crate::analyses::effects::{Effect, effect};
use crate::editor::{Editor, Origin};
use crate::hash::{Map, Set};
use crate::passes::values::arithmetic::evaluate;
use crate::spirv::{Id, Op};

const MAX_ITERATIONS: usize = 64;
const DONT_UNROLL: u32 = 0x2;
const CONSTANT_WORDS: usize = 4;

pub fn unroll(editor: &mut Editor<'_>, found: &Loop<'_>) -> Option<()> {
    let test = *found
        .tests
        .first()
        .filter(|_| found.has_one_exit && !found.has_continues)?;
    let condition = editor.get(editor.get(test.branch).condition());
    // Most loops have a bound that is not constant, and this spares them the simulation.
    let can_be_known = |value: Id| found.defines(value) || editor.is_fixed_constant(value);
    if !condition.ids_from(0).all(can_be_known) && condition.op != Op::Phi {
        return None;
    }
    let code = found.code();
    let count = simulate(editor, found, test, &code)?;
    let is_forbidden =
        editor.get(found.merge_instruction).loop_control() & DONT_UNROLL != 0 && count > 0;
    let is_awkward = |&id: &Id| {
        editor.decorations().traits(id).any(Traits::GROUPED)
            || (found.carried(editor, id).is_some()
                && !(editor.decorations().allow_replacing(id)
                    && editor.types().is_plain(editor.type_of(id))))
    };
    (!is_forbidden && !code.iter().any(is_awkward))
        .then(|| copy_out(editor, found, test, &code, count))
}

/// Runs the loop on what is constant. Gives the iteration in which the test breaks, if the code up to there would take
/// fewer words than the loop.
fn simulate(editor: &Editor<'_>, found: &Loop<'_>, test: Test, code: &[Id]) -> Option<usize> {
    let (module, blocks) = (editor.module(), &found.nesting.blocks);
    let size = |id: Id| {
        module.word_count(id)
            + editor
                .decorations()
                .of(id)
                .map(|decoration| module.word_count(decoration))
                .sum::<usize>()
    };
    let mut budget: usize = code.iter().map(|&id| size(id)).sum();
    let (mut known, mut before, mut declared) = (Map::default(), Map::default(), Set::default());
    // The last iteration is priced up to the test, so nothing that runs before it may stand after it.
    let runs_before = |&id: &Id| {
        module.op(id) == Op::Label && blocks.place(blocks.of_label(id)) <= blocks.place(test.block)
    };
    if code
        .iter()
        .skip_while(|&&id| id != test.branch)
        .any(runs_before)
    {
        return None;
    }
    for iteration in 0..MAX_ITERATIONS {
        let mut is_straight = true;
        for &id in code {
            let inst = module.get(id);
            let bits_in = |values: &Map<Id, u64>, value: Id| {
                module.bits(value).or_else(|| values.get(&value).copied())
            };
            let bits = match found.carried(module, id) {
                Some((start, next)) => {
                    if iteration == 0 {
                        module.bits(start)
                    } else {
                        bits_in(&before, next)
                    }
                }
                None if editor.decorations().allow_replacing(id)
                    && editor.types().is_computable(inst.result_type()) =>
                {
                    evaluate(module, id, |value| bits_in(&known, value))
                }
                None => None,
            };
            if let Some(bits) = bits {
                known.insert(id, bits);
            } else if id == test.branch {
                if (bits_in(&known, inst.condition())? == 1) != test.stays_if_true {
                    return Some(iteration);
                }
            } else {
                if inst.op == Op::Label {
                    let block = blocks.of_label(id);
                    is_straight = found.nesting.is_directly_in(block, found.header);
                    let is_plain = !found.nesting.is_merge(block)
                        && (block == found.header
                            || blocks
                                .predecessors(block)
                                .iter()
                                .all(|&source| source < block));
                    budget = budget.checked_sub(if is_straight && is_plain { 0 } else { 4 })?;
                    continue;
                }
                let is_repeat = iteration > 0
                    && effect(module, inst) == Effect::Pure
                    && is_straight
                    && !inst.ids_from(0).any(|used| found.defines(used));
                let vanishes = id == found.merge_instruction
                    || found.carried(module, id).is_some()
                    || inst.op == Op::Branch
                    || is_repeat;
                let constants = inst
                    .ids_from(0)
                    .filter_map(|used| Some((module.type_of(used), *known.get(&used)?)));
                let is_lane = matches!(inst.op, Op::VectorExtractDynamic | Op::VectorInsertDynamic);
                let new_constants = constants
                    .filter(|&constant| !is_lane && declared.insert(constant))
                    .count();
                budget = budget.checked_sub(
                    CONSTANT_WORDS * new_constants + if vanishes { 0 } else { size(id) },
                )?;
            }
        }
        before = std::mem::take(&mut known);
    }
    None
}

/// The header's label stays, and leads to the first copy. The last copy is whole, with its tail out of reach.
fn copy_out(editor: &mut Editor<'_>, found: &Loop<'_>, test: Test, code: &[Id], count: usize) {
    let (header, merge) = (code[0], found.nesting.blocks.label(found.body, found.merge));
    let position = found.nesting.blocks.span(found.header).start + 1;
    let (branch, origin) = (
        editor.get(test.branch),
        Origin::Serves(found.merge_instruction),
    );
    let stay = if test.stays_if_true {
        branch.true_label()
    } else {
        branch.false_label()
    };
    let mut next_header = editor.create(origin, Op::Label, Id::NONE, &[]);
    editor.insert(
        position,
        origin,
        Op::Branch,
        Id::NONE,
        &[next_header.word()],
    );
    let mut copies: Map<Id, Id> = Map::default();
    for iteration in 0..=count {
        let before = std::mem::take(&mut copies);
        let own_header = std::mem::replace(
            &mut next_header,
            editor.create(origin, Op::Label, Id::NONE, &[]),
        );
        copies.insert(header, own_header);
        editor.place(position, own_header);
        let mut made = Vec::new();
        for &id in code[1..]
            .iter()
            .filter(|&&id| id != found.merge_instruction)
        {
            let copy = match found.carried(editor, id) {
                Some((start, next)) => {
                    if iteration == 0 {
                        start
                    } else {
                        before.get(&next).copied().unwrap_or(next)
                    }
                }
                None => {
                    let copy = if id == test.branch {
                        editor.create(
                            Origin::Serves(id),
                            Op::Branch,
                            Id::NONE,
                            &[if iteration < count { stay } else { merge }.word()],
                        )
                    } else {
                        editor.duplicate(id)
                    };

                    editor.place(position, copy);
                    made.push(copy);
                    copy
                }
            };
            copies.insert(id, copy);
        }
        for copy in made {
            let is_branch = editor.op(copy).ends_block();
            editor.map_uses(copy, |used| {
                if used == header && is_branch {
                    next_header
                } else {
                    copies.get(&used).copied().unwrap_or(used)
                }
            });
        }
    }
    editor.place(position, next_header);
    editor.insert(position, origin, Op::Unreachable, Id::NONE, &[]);
    // The header's label is not replaced, so the merge block's phis have to be told where the way out now is.
    for &phi in found.nesting.blocks.phis(editor, found.body, found.merge) {
        editor.map_uses(phi, |used| {
            if used == header {
                copies[&header]
            } else {
                used
            }
        });
    }
    for &id in &code[1..] {
        match copies.get(&id) {
            Some(&copy) if editor.has_result(id) => editor.replace(id, copy),
            _ => editor.remove(id),
        }
    }
}
