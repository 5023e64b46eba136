//! Works out what a loop leaves behind, and removes the loop if that is all it does.

use std::ops::Range;

use super::Scope;
use super::count::{Induction, Trips, trips};
use super::shape::{DefiningBlocks, Loop};
use crate::analyses::{Traits, UseCounts};
use crate::editor::{Editor, Origin};
use crate::hash::{Map, Set};
use crate::passes::values::lanes::{LANES, first_lane_operand};
use crate::passes::values::recipe::VECTOR_TYPE_WORDS;
use crate::spirv::{Id, Op};

const MAX_DEPTH: usize = 32;

/// Outside the blocks at `places`, `value` is `last`.
pub struct ExitValue {
    value: Id,
    last: Id,
    places: Range<usize>,
}

enum Last {
    Known(Id),
    Constant(u64),
    Sum(Id, u64),
    /// A vector whose lanes the loop computes one by one, with this instruction.
    Lanes(Id),
}

/// Returns `Some` if it has removed the loop, or found an exit value for `substitute`.
pub fn evaluate_loop(
    editor: &mut Editor<'_>,
    found: &Loop<'_>,
    scope: Scope,
    uses: &mut UseCounts,
    exit_values: &mut Vec<ExitValue>,
) -> Option<()> {
    let trips = found
        .tests
        .iter()
        .find_map(|&test| trips(editor, found, test))?;
    let code = found.code();
    code.iter().for_each(|&id| uses.drop_uses_by(editor, id));
    let escaping: Vec<Id> = code
        .iter()
        .copied()
        .filter(|&id| editor.op(id) != Op::Label && uses.of(id) > 0)
        .collect();
    code.iter().for_each(|&id| uses.add_uses_by(editor, id));

    let count = if let (Trips::Exactly(count), true) = (trips, found.has_one_exit) {
        Some(count)
    } else {
        None
    };
    let mut lanes = Lanes {
        found,
        count: count.unwrap_or(0),
        priced: Set::default(),
        made: Map::default(),
        words: 0,
    };
    let lasts: Vec<Option<Last>> = escaping
        .iter()
        .map(|&value| lanes.last_value(editor, value, count?, scope))
        .collect();
    let is_inert = |&id: &Id| {
        editor.op(id).is_plain_control_flow()
            || id == found.merge_instruction
            || editor.is_removable(id)
    };
    let can_go = (scope.loops
        || lasts
            .iter()
            .any(|last| matches!(last, Some(Last::Lanes(_)))))
        && lasts.iter().all(Option::is_some)
        && (found.has_one_exit
            || found
                .nesting
                .blocks
                .phis(editor, found.body, found.merge)
                .is_empty())
        && code.iter().all(is_inert)
        && lanes.words < code.iter().map(|&id| editor.word_count(id) as isize).sum();

    let (position, known_before) = (
        found.nesting.blocks.span(found.header).start + 1,
        exit_values.len(),
    );
    for (value, last) in escaping.into_iter().zip(lasts) {
        let ty = editor.type_of(value);
        let last = match last {
            Some(Last::Known(last)) if can_go || scope.loops => last,
            Some(Last::Constant(bits)) if can_go || scope.loops => editor.scalar(ty, bits),
            Some(Last::Sum(start, bits)) if can_go => {
                let operands = [start, editor.scalar(ty, bits)].map(Id::word);
                editor.insert(position, Origin::Serves(value), Op::IAdd, ty, &operands)
            }
            Some(Last::Lanes(lane)) if can_go => lanes.make(editor, lane, position),
            _ => continue,
        };
        if can_go {
            editor.replace(value, last)
        } else {
            exit_values.push(ExitValue {
                value,
                last,
                places: found.places.clone(),
            })
        }
    }
    if can_go {
        let merge = found.nesting.blocks.label(found.body, found.merge);
        editor.insert(
            position,
            Origin::Serves(found.merge_instruction),
            Op::Branch,
            Id::NONE,
            &[merge.word()],
        );
        for &id in &code[1..] {
            if editor.op(id) == Op::Label {
                editor.replace(id, code[0])
            } else {
                editor.remove(id)
            }
        }
    }
    (can_go || exit_values.len() > known_before).then_some(())
}

pub fn substitute(
    editor: &mut Editor<'_>,
    body: &[Id],
    defining_blocks: &DefiningBlocks,
    exit_values: &[ExitValue],
) {
    let exit_values: Map<Id, &ExitValue> = exit_values
        .iter()
        .map(|known| (known.value, known))
        .collect();
    for &user in body.iter().filter(|_| !exit_values.is_empty()) {
        let is_outside = |known: &&&ExitValue| !defining_blocks.is_within(user, &known.places);
        editor.map_uses(user, |used| {
            exit_values
                .get(&used)
                .filter(is_outside)
                .map_or(used, |known| known.last)
        });
    }
}

/// Turns what iteration n computes into lane n of a vector.
struct Lanes<'a> {
    found: &'a Loop<'a>,
    count: u64,
    priced: Set<Id>,
    made: Map<Id, Id>,
    /// What the last values would take.
    words: isize,
}

/// Where a scalar's lanes come from.
enum Source {
    Vector(Id),
    SameAs(Id),
    Splat,
    Counter,
    /// Its own instruction, whose operands have lanes from this one on.
    Operands(usize),
}

impl Lanes<'_> {
    fn last_value(
        &mut self,
        editor: &Editor<'_>,
        value: Id,
        count: u64,
        scope: Scope,
    ) -> Option<Last> {
        let (module, found) = (editor.module(), self.found);
        if !editor.decorations().allow_replacing(value)
            || !editor.types().is_computable(module.type_of(value))
        {
            return None;
        } else if let Some(induction) = Induction::of(module, found, value) {
            let travelled = induction
                .step
                .wrapping_mul(count)
                .wrapping_add(induction.offset);
            self.words += 9;
            return Some(
                module
                    .bits(induction.start)
                    .map_or(Last::Sum(induction.start, travelled), |start| {
                        Last::Constant(start.wrapping_add(travelled))
                    }),
            );
        }
        let (start, next) = found.carried(module, value)?;
        if count == 0 || !found.defines(next) {
            return Some(Last::Known(if count == 0 { start } else { next }));
        }
        let (_, lane) = self.filled(editor, value).filter(|_| scope.vectors)?;
        self.price(editor, lane, 0).map(|()| Last::Lanes(lane))
    }

    fn is_counter(&self, editor: &Editor<'_>, value: Id) -> bool {
        Induction::of(editor, self.found, value)
            .is_some_and(|i| i.phi == value && i.step == 1 && editor.bits(i.start) == Some(0))
    }

    fn has_our_lanes(&self, editor: &Editor<'_>, vector: Id) -> bool {
        let ty = editor.type_of(vector);
        editor.op(ty) == Op::TypeVector
            && editor.member_count(ty).map(u64::from) == Some(self.count)
            && LANES.contains(&(self.count as usize))
    }

    /// For a phi that gets lane n in iteration n: its first value, and the scalar that is put in.
    fn filled(&self, editor: &Editor<'_>, phi: Id) -> Option<(Id, Id)> {
        let (start, next) = self.found.carried(editor, phi)?;
        let insert = editor.get(next);
        let fits = insert.op == Op::VectorInsertDynamic
            && insert.composite() == phi
            && self.is_counter(editor, insert.dynamic_index());
        (fits && self.has_our_lanes(editor, phi) && editor.decorations().allow_replacing(next))
            .then(|| (start, insert.object()))
    }

    fn source(&self, editor: &Editor<'_>, scalar: Id) -> Option<Source> {
        let inst = editor.get(scalar);
        if !editor.types().is_computable(inst.result_type())
            || editor.decorations().traits(scalar).any(Traits::GROUPED)
        {
            None
        } else if !self.found.defines(scalar) {
            Some(Source::Splat)
        } else if self.is_counter(editor, scalar) {
            Some(Source::Counter)
        } else if inst.op != Op::VectorExtractDynamic {
            first_lane_operand(editor, scalar).map(Source::Operands)
        } else if !self.is_counter(editor, inst.dynamic_index())
            || !self.has_our_lanes(editor, inst.composite())
            || !editor.decorations().allow_replacing(scalar)
        {
            None
        } else if !self.found.defines(inst.composite()) {
            Some(Source::Vector(inst.composite()))
        } else if editor.op(inst.composite()) == Op::VectorInsertDynamic {
            let insert = editor.get(inst.composite());
            self.is_counter(editor, insert.dynamic_index())
                .then(|| Source::SameAs(insert.object()))
        } else {
            // This iteration's lane has not been written yet.
            self.filled(editor, inst.composite())
                .map(|(start, _)| Source::Vector(start))
        }
    }

    fn price(&mut self, editor: &Editor<'_>, scalar: Id, depth: usize) -> Option<()> {
        if self.priced.contains(&scalar) {
            return Some(());
        }
        let (inst, lanes) = (editor.get(scalar), self.count as isize);
        self.words += match self.source(editor, scalar).filter(|_| depth < MAX_DEPTH)? {
            Source::Vector(_) => 0,
            Source::SameAs(other) => self.price(editor, other, depth + 1).map(|()| 0)?,
            Source::Splat => 3 + lanes,
            Source::Counter => 3 + 5 * lanes + VECTOR_TYPE_WORDS,
            Source::Operands(first) => {
                inst.ids_from(first)
                    .try_for_each(|operand| self.price(editor, operand, depth + 1))?;
                let changes_type = inst
                    .ids_from(first)
                    .any(|operand| editor.type_of(operand) != inst.result_type());
                editor.word_count(scalar) as isize
                    + if changes_type { VECTOR_TYPE_WORDS } else { 0 }
            }
        };
        self.priced.insert(scalar);
        Some(())
    }

    /// Makes the vector for a scalar that `price` has accepted.
    fn make(&mut self, editor: &mut Editor<'_>, scalar: Id, position: usize) -> Id {
        if let Some(&vector) = self.made.get(&scalar) {
            return vector;
        }
        let (lane_type, lanes) = (editor.type_of(scalar), self.count as usize);
        let (origin, op, operands) = match self.source(editor, scalar) {
            Some(Source::Vector(vector)) => return vector,
            Some(Source::SameAs(other)) => return self.make(editor, other, position),
            Some(Source::Counter) => (
                Origin::Serves(scalar),
                Op::CompositeConstruct,
                (0..self.count)
                    .map(|n| editor.scalar(lane_type, n).word())
                    .collect(),
            ),
            Some(Source::Operands(first)) => {
                let inst = editor.get(scalar);
                let (op, mut words, inputs) = (
                    inst.op,
                    inst.operands()[..first].to_vec(),
                    Vec::from_iter(inst.ids_from(first)),
                );
                words.extend(
                    inputs
                        .into_iter()
                        .map(|input| self.make(editor, input, position).word()),
                );
                (Origin::Computes(scalar), op, words)
            }
            Some(Source::Splat) | None => (
                Origin::Serves(scalar),
                Op::CompositeConstruct,
                vec![scalar.word(); lanes],
            ),
        };
        let ty = editor.vector_type(lane_type, lanes);
        let vector = editor.insert(position, origin, op, ty, &operands);
        self.made.insert(scalar, vector);
        vector
    }
}
