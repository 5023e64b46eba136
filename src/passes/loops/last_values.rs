//! Works out what a loop leaves behind, and removes the loop if that is all it does.

use std::ops::Range;

use super::count::{Induction, Trips, trips};
use super::shape::Loop;
use super::{Homes, Scope};
use crate::hash::{Map, Set};
use crate::maps::Traits;
use crate::passes::context::Context;
use crate::passes::values::lanes::{LANES, VECTOR_TYPE_WORDS, first_lane_operand};
use crate::spirv::{Id, Insertions, Op};

const MAX_DEPTH: usize = 32;

/// Outside the blocks at `places`, `value` is `last`.
pub struct Final {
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

/// `Some` if it changed anything.
pub fn settle(
    cx: &mut Context<'_>,
    found: &Loop<'_>,
    scope: Scope,
    insertions: &mut Insertions,
    finals: &mut Vec<Final>,
) -> Option<()> {
    let trips = found.tests.iter().find_map(|&test| trips(cx.module, found, test))?;
    let code = found.code(cx);
    code.iter().for_each(|&id| cx.uses.drop_uses_by(cx.module, id));
    let escaping: Vec<Id> =
        code.iter().copied().filter(|&id| cx.module.op(id) != Op::Label && cx.uses.of(id) > 0).collect();
    code.iter().for_each(|&id| cx.uses.add_uses_by(cx.module, id));

    let count = if let (Trips::Exactly(count), true) = (trips, found.has_one_exit) { Some(count) } else { None };
    let mut lanes = Lanes { found, count: count.unwrap_or(0), priced: Set::default(), made: Map::default(), words: 0 };
    let lasts: Vec<Option<Last>> = escaping.iter().map(|&value| lanes.last_value(cx, value, count?, scope)).collect();
    let is_inert = |&id: &Id| cx.module.op(id).only_steers() || id == found.merge_instruction || cx.is_removable(id);
    let can_go = (scope.loops || lasts.iter().any(|last| matches!(last, Some(Last::Lanes(_)))))
        && lasts.iter().all(Option::is_some)
        && (found.has_one_exit || cx.nesting.blocks.phis(cx.module, found.body, found.merge).is_empty())
        && code.iter().all(is_inert)
        && lanes.words < code.iter().map(|&id| cx.module.word_count(id) as isize).sum();

    let (position, known_before) = (cx.nesting.blocks.span(found.header).start + 1, finals.len());
    for (value, last) in escaping.into_iter().zip(lasts) {
        let ty = cx.module.type_of(value);
        let last = match last {
            Some(Last::Known(last)) if can_go || scope.loops => last,
            Some(Last::Constant(bits)) if can_go || scope.loops => cx.constants.scalar(cx.module, ty, bits),
            Some(Last::Sum(start, bits)) if can_go => {
                let operands = [start, cx.constants.scalar(cx.module, ty, bits)].map(Id::word);
                let sum = cx.module.create(Op::IAdd, ty, &operands);
                insertions.before(position, sum);
                sum
            }
            Some(Last::Lanes(lane)) if can_go => lanes.make(cx, lane, &mut |id| insertions.before(position, id)),
            _ => continue,
        };
        if can_go {
            cx.module.replace(value, last)
        } else {
            finals.push(Final { value, last, places: found.places.clone() })
        }
    }
    if can_go {
        let merge = cx.nesting.blocks.label(found.body, found.merge);
        insertions.before(position, cx.module.create(Op::Branch, Id::NONE, &[merge.word()]));
        for &id in &code[1..] {
            if cx.module.op(id) == Op::Label { cx.module.replace(id, code[0]) } else { cx.module.remove(id) }
        }
    }
    (can_go || finals.len() > known_before).then_some(())
}

pub fn substitute(cx: &mut Context<'_>, body: &[Id], homes: &Homes, finals: &[Final]) {
    let finals: Map<Id, &Final> = finals.iter().map(|known| (known.value, known)).collect();
    for &user in body.iter().filter(|_| !finals.is_empty()) {
        let is_outside = |known: &&&Final| !known.places.contains(&(homes.0[user] as usize).wrapping_sub(1));
        cx.module.map_uses(user, |used| finals.get(&used).filter(is_outside).map_or(used, |known| known.last));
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
    fn last_value(&mut self, cx: &Context<'_>, value: Id, count: u64, scope: Scope) -> Option<Last> {
        let (module, found) = (&*cx.module, self.found);
        if !cx.decorations.allow_replacing(value) || !cx.types.is_computable(module.type_of(value)) {
            return None;
        } else if let Some(induction) = Induction::of(module, found, value) {
            let travelled = induction.step.wrapping_mul(count).wrapping_add(induction.offset);
            self.words += 9;
            return Some(
                module.bits(induction.start).map_or(Last::Sum(induction.start, travelled), |start| {
                    Last::Constant(start.wrapping_add(travelled))
                }),
            );
        }
        let (start, next) = found.carried(module, value)?;
        if count == 0 || !found.defines(next) {
            return Some(Last::Known(if count == 0 { start } else { next }));
        }
        let (_, lane) = self.filled(cx, value).filter(|_| scope.vectors)?;
        self.price(cx, lane, 0).map(|()| Last::Lanes(lane))
    }

    fn is_counter(&self, cx: &Context<'_>, value: Id) -> bool {
        Induction::of(cx.module, self.found, value)
            .is_some_and(|i| i.phi == value && i.step == 1 && cx.module.bits(i.start) == Some(0))
    }

    fn has_our_lanes(&self, cx: &Context<'_>, vector: Id) -> bool {
        let ty = cx.module.type_of(vector);
        cx.module.op(ty) == Op::TypeVector
            && cx.module.member_count(ty).map(u64::from) == Some(self.count)
            && LANES.contains(&(self.count as usize))
    }

    /// For a phi that gets lane n in iteration n: its first value, and the scalar that is put in.
    fn filled(&self, cx: &Context<'_>, phi: Id) -> Option<(Id, Id)> {
        let (start, next) = self.found.carried(cx.module, phi)?;
        let insert = cx.module.get(next);
        let fits = insert.op == Op::VectorInsertDynamic && insert.id(0) == phi && self.is_counter(cx, insert.id(2));
        (fits && self.has_our_lanes(cx, phi) && cx.decorations.allow_replacing(next)).then(|| (start, insert.id(1)))
    }

    fn source(&self, cx: &Context<'_>, scalar: Id) -> Option<Source> {
        let inst = cx.module.get(scalar);
        if !cx.types.is_computable(inst.result_type()) || cx.decorations.traits(scalar).any(Traits::GROUPED) {
            None
        } else if !self.found.defines(scalar) {
            Some(Source::Splat)
        } else if self.is_counter(cx, scalar) {
            Some(Source::Counter)
        } else if inst.op != Op::VectorExtractDynamic {
            first_lane_operand(cx.module, scalar).map(Source::Operands)
        } else if !self.is_counter(cx, inst.id(1))
            || !self.has_our_lanes(cx, inst.id(0))
            || !cx.decorations.allow_replacing(scalar)
        {
            None
        } else if !self.found.defines(inst.id(0)) {
            Some(Source::Vector(inst.id(0)))
        } else if cx.module.op(inst.id(0)) == Op::VectorInsertDynamic {
            let insert = cx.module.get(inst.id(0));
            self.is_counter(cx, insert.id(2)).then(|| Source::SameAs(insert.id(1)))
        } else {
            // This iteration's lane has not been written yet.
            self.filled(cx, inst.id(0)).map(|(start, _)| Source::Vector(start))
        }
    }

    fn price(&mut self, cx: &Context<'_>, scalar: Id, depth: usize) -> Option<()> {
        if self.priced.contains(&scalar) {
            return Some(());
        }
        let (inst, lanes) = (cx.module.get(scalar), self.count as isize);
        self.words += match self.source(cx, scalar).filter(|_| depth < MAX_DEPTH)? {
            Source::Vector(_) => 0,
            Source::SameAs(other) => self.price(cx, other, depth + 1).map(|()| 0)?,
            Source::Splat => 3 + lanes,
            Source::Counter => 3 + 5 * lanes + VECTOR_TYPE_WORDS,
            Source::Operands(first) => {
                inst.ids_from(first).try_for_each(|operand| self.price(cx, operand, depth + 1))?;
                let changes_type = inst.ids_from(first).any(|operand| cx.module.type_of(operand) != inst.result_type());
                cx.module.word_count(scalar) as isize + if changes_type { VECTOR_TYPE_WORDS } else { 0 }
            }
        };
        self.priced.insert(scalar);
        Some(())
    }

    /// Only for what `price` has accepted.
    fn make(&mut self, cx: &mut Context<'_>, scalar: Id, place: &mut dyn FnMut(Id)) -> Id {
        if let Some(&vector) = self.made.get(&scalar) {
            return vector;
        }
        let (lane_type, lanes) = (cx.module.type_of(scalar), self.count as usize);
        let (model, op, operands) = match self.source(cx, scalar) {
            Some(Source::Vector(vector)) => return vector,
            Some(Source::SameAs(other)) => return self.make(cx, other, place),
            Some(Source::Counter) => (
                Id::NONE,
                Op::CompositeConstruct,
                (0..self.count).map(|n| cx.constants.scalar(cx.module, lane_type, n).word()).collect(),
            ),
            Some(Source::Operands(first)) => {
                let inst = cx.module.get(scalar);
                let (op, mut words, inputs) =
                    (inst.op, inst.operands()[..first].to_vec(), Vec::from_iter(inst.ids_from(first)));
                words.extend(inputs.into_iter().map(|input| self.make(cx, input, place).word()));
                (scalar, op, words)
            }
            Some(Source::Splat) | None => (Id::NONE, Op::CompositeConstruct, vec![scalar.word(); lanes]),
        };
        let ty = cx.constants.vector_type(cx.module, lane_type, lanes);
        let vector = cx.create_like(model, op, ty, &operands);
        place(vector);
        self.made.insert(scalar, vector);
        vector
    }
}
