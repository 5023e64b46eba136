//! Works out what a loop leaves behind, and removes the loop if that is all it does.

use std::ops::Range;

use super::Enabled;
use super::count::{Induction, Trips, trips};
use super::shape::{DefiningBlocks, Loop};
use super::vectorise::Vectoriser;
use crate::editor::{Editor, Origin};
use crate::hash::Map;
use crate::spirv::sizes::{BINARY_OP_WORDS, CONSTANT_WORDS};
use crate::spirv::{Id, Op};

/// The most that an induction variable's last value takes: an addition and a constant.
const INDUCTION_WORDS: usize = BINARY_OP_WORDS + CONSTANT_WORDS;

/// What a value is when its loop ends.
#[derive(Clone, Copy)]
enum Last {
    /// A value from outside the loop.
    Invariant(Id),
    Constant(u64),
    /// A value from outside the loop, plus a constant.
    Sum(Id, u64),
    /// A vector whose lanes the loop computes one by one, with this instruction.
    Lanes(Id),
}

/// A value that the code after its loop uses.
struct Escaping {
    value: Id,
    last: Last,
}

/// Returns whether it has removed the loop, or added to `exit_values`.
pub fn evaluate(
    editor: &mut Editor<'_>,
    found: &Loop<'_>,
    enabled: Enabled,
    exit_values: &mut ExitValues,
) -> bool {
    let trips_of = |&test| trips(editor, found, test);
    let Some(trips) = found.tests.iter().find_map(trips_of) else {
        return false;
    };
    let code = found.code();
    let mut used_outside = editor.used_outside(&code);
    used_outside.retain(|&id| editor.op(id) != Op::Label);

    let count = match trips {
        Trips::Exactly(count) if found.has_one_exit => count,
        // The loop ends, but not at a known point, so no last value is known.
        _ => {
            let can_go = enabled.loops && used_outside.is_empty() && is_idle(editor, found, &code);
            if can_go {
                remove_loop(editor, found, &code);
            }
            return can_go;
        }
    };

    let mut vectoriser = Vectoriser::new(found, count);
    let mut known = Vec::new();
    for &value in &used_outside {
        if let Some(last) = last_value(editor, found, count, enabled, &mut vectoriser, value) {
            known.push(Escaping { value, last });
        }
    }

    let makes_vector = known.iter().any(|one| matches!(one.last, Last::Lanes(_)));
    let can_go = (enabled.loops || makes_vector)
        && known.len() == used_outside.len()
        && is_idle(editor, found, &code)
        && saves_words(editor, &code, &known, &vectoriser);
    if can_go {
        replace_values(editor, found, &known, &mut vectoriser);
        remove_loop(editor, found, &code);
        return true;
    }
    enabled.loops && exit_values.add(editor, found, &known)
}

/// What `value` is when the loop's only test breaks, in iteration `count`.
fn last_value(
    editor: &Editor<'_>,
    found: &Loop<'_>,
    count: u64,
    enabled: Enabled,
    vectoriser: &mut Vectoriser<'_>,
    value: Id,
) -> Option<Last> {
    let ty = editor.type_of(value);
    if !editor.decorations().allow_replacing(value) || !editor.types().is_computable(ty) {
        return None;
    }
    if let Some(induction) = Induction::of(editor, found, value) {
        let steps = induction.step.wrapping_mul(count);
        let distance = steps.wrapping_add(induction.offset);
        return match editor.bits(induction.start) {
            Some(start) => Some(Last::Constant(start.wrapping_add(distance))),
            None => Some(Last::Sum(induction.start, distance)),
        };
    }

    let carried = found.carried(editor, value)?;
    if count == 0 {
        Some(Last::Invariant(carried.start))
    } else if !found.defines(carried.next) {
        Some(Last::Invariant(carried.next))
    } else if enabled.vectors {
        vectoriser.accept(editor, value).map(Last::Lanes)
    } else {
        None
    }
}

/// Whether the loop has no effect and no inner loop, and no phi tells its exits apart.
fn is_idle(editor: &Editor<'_>, found: &Loop<'_>, code: &[Id]) -> bool {
    if !found.has_one_exit && !found.merge_phis(editor).is_empty() {
        return false;
    }
    code.iter().all(|&id| {
        editor.op(id).is_plain_control_flow()
            || id == found.merge_instruction
            || editor.is_removable(id)
    })
}

/// Whether the last values take fewer words than the loop.
fn saves_words(
    editor: &Editor<'_>,
    code: &[Id],
    known: &[Escaping],
    vectoriser: &Vectoriser<'_>,
) -> bool {
    let inductions = known
        .iter()
        .filter(|one| matches!(one.last, Last::Constant(_) | Last::Sum(..)))
        .count();
    let added = vectoriser.words() + (INDUCTION_WORDS * inductions) as isize;
    let removed: usize = code.iter().map(|&id| editor.word_count(id)).sum();
    added < removed as isize
}

/// Replaces each value by its last one, which is computed where the loop starts.
fn replace_values(
    editor: &mut Editor<'_>,
    found: &Loop<'_>,
    known: &[Escaping],
    vectoriser: &mut Vectoriser<'_>,
) {
    // The vectoriser reads the loop's phis, so none may go until all replacements are made.
    let mut replacements = Vec::with_capacity(known.len());
    for &Escaping { value, last } in known {
        let ty = editor.type_of(value);
        let replacement = match last {
            Last::Invariant(invariant) => invariant,
            Last::Constant(bits) => editor.scalar(ty, bits),
            Last::Sum(start, bits) => {
                let distance = editor.scalar(ty, bits);
                let operands = [start.word(), distance.word()];
                let position = found.start_position();
                editor.insert(position, Origin::Serves(value), Op::IAdd, ty, &operands)
            }
            Last::Lanes(scalar) => vectoriser.build(editor, scalar),
        };
        replacements.push((value, replacement));
    }
    for (value, replacement) in replacements {
        editor.replace(value, replacement);
    }
}

/// Leaves only the header's label, and a branch to the merge block.
fn remove_loop(editor: &mut Editor<'_>, found: &Loop<'_>, code: &[Id]) {
    let position = found.start_position();
    let origin = Origin::Serves(found.merge_instruction);
    let merge = found.merge_label();
    editor.insert(position, origin, Op::Branch, Id::NONE, &[merge.word()]);

    let header = code[0];
    for &id in &code[1..] {
        if editor.op(id) == Op::Label {
            editor.replace(id, header);
        } else {
            editor.remove(id);
        }
    }
}

/// The last values of the loops that stay, by the values that they stand for.
#[derive(Default)]
pub struct ExitValues(Map<Id, ExitValue>);

struct ExitValue {
    last: Id,
    /// The indices in preorder of the loop's blocks, in which the value itself is still needed.
    preorder_range: Range<usize>,
}

impl ExitValues {
    /// Notes the last values that need no new code. Returns whether there were any.
    fn add(&mut self, editor: &mut Editor<'_>, found: &Loop<'_>, known: &[Escaping]) -> bool {
        let mut has_added = false;
        for &Escaping { value, last } in known {
            let last = match last {
                Last::Invariant(invariant) => invariant,
                Last::Constant(bits) => editor.scalar(editor.type_of(value), bits),
                Last::Sum(..) | Last::Lanes(_) => continue,
            };
            let exit_value = ExitValue {
                last,
                preorder_range: found.preorder_range.clone(),
            };
            self.0.insert(value, exit_value);
            has_added = true;
        }
        has_added
    }

    /// Has the code outside each loop use the last values.
    pub fn substitute(&self, editor: &mut Editor<'_>, body: &[Id], blocks: &DefiningBlocks) {
        if self.0.is_empty() {
            return;
        }
        for &user in body {
            editor.map_uses(user, |used| match self.0.get(&used) {
                Some(exit_value) if !blocks.is_within(user, &exit_value.preorder_range) => {
                    exit_value.last
                }
                _ => used,
            });
        }
    }
}
