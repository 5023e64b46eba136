//! Induction variables, and how often a loop goes round.

use super::shape::{Loop, Test};
use crate::passes::values::arithmetic::mask;
use crate::spirv::{Id, Module, Op};

/// How often a counter may wrap past the values that would stop it before the search gives up.
const MAX_LAPS: usize = 64;

/// In iteration n, counted from 0, the value is `start + offset + n * step`, modulo its width.
#[derive(Clone, Copy)]
pub struct Induction {
    pub phi: Id,
    pub start: Id,
    pub offset: u64,
    pub step: u64,
}

impl Induction {
    pub fn of(module: &Module, found: &Loop<'_>, value: Id) -> Option<Self> {
        let (phi, offset) = as_sum(module, value).unwrap_or((value, 0));
        let carried = found.carried(module, phi)?;
        let (base, step) = as_sum(module, carried.next)?;
        if base != phi {
            return None;
        }
        Some(Self {
            phi,
            start: carried.start,
            offset,
            step,
        })
    }
}

/// A value as another plus a constant.
fn as_sum(module: &Module, value: Id) -> Option<(Id, u64)> {
    let inst = module.get(value);
    match (inst.op, module.bits(inst.left()), module.bits(inst.right())) {
        (Op::IAdd, _, Some(constant)) => Some((inst.left(), constant)),
        (Op::IAdd, Some(constant), _) => Some((inst.right(), constant)),
        (Op::ISub, _, Some(constant)) => Some((inst.left(), constant.wrapping_neg())),
        _ => None,
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trips {
    /// The number of the iteration in which the test breaks.
    Exactly(u64),
    /// The test is sure to break, but nothing says when.
    Finite,
}

/// A comparison, as the orderings of its operands for which it holds.
#[derive(Clone, Copy, Debug)]
struct Relation {
    less: bool,
    equal: bool,
    greater: bool,
}

impl Relation {
    const LESS: Self = Self {
        less: true,
        equal: false,
        greater: false,
    };
    const EQUAL: Self = Self {
        less: false,
        equal: true,
        greater: false,
    };
    const GREATER: Self = Self::LESS.swapped();

    fn of(op: Op) -> Option<Self> {
        match op {
            Op::IEqual => Some(Self::EQUAL),
            Op::INotEqual => Some(Self::EQUAL.negated()),
            Op::ULessThan | Op::SLessThan => Some(Self::LESS),
            Op::UGreaterThanEqual | Op::SGreaterThanEqual => Some(Self::LESS.negated()),
            Op::UGreaterThan | Op::SGreaterThan => Some(Self::GREATER),
            Op::ULessThanEqual | Op::SLessThanEqual => Some(Self::GREATER.negated()),
            _ => None,
        }
    }

    fn negated(self) -> Self {
        Self {
            less: !self.less,
            equal: !self.equal,
            greater: !self.greater,
        }
    }

    /// The same comparison, with its operands the other way round.
    const fn swapped(self) -> Self {
        Self {
            less: self.greater,
            equal: self.equal,
            greater: self.less,
        }
    }
}

/// A test that keeps the loop going while `counter` stands in `relation` to `bound`.
struct Comparison {
    counter: Id,
    relation: Relation,
    /// A value from outside the loop.
    bound: Id,
    is_signed: bool,
}

impl Comparison {
    fn of(module: &Module, found: &Loop<'_>, test: Test) -> Option<Self> {
        let mut condition = module.get(module.get(test.branch).condition());
        let mut stays_if_true = test.stays_if_true;
        if condition.op == Op::LogicalNot {
            condition = module.get(condition.operand());
            stays_if_true = !stays_if_true;
        }

        let mut relation = Relation::of(condition.op)?;
        if !stays_if_true {
            relation = relation.negated();
        }
        let mut counter = condition.left();
        let mut bound = condition.right();
        if found.defines(bound) {
            std::mem::swap(&mut counter, &mut bound);
            relation = relation.swapped();
        }
        if found.defines(bound) {
            return None;
        }

        let is_signed = matches!(
            condition.op,
            Op::SLessThan | Op::SLessThanEqual | Op::SGreaterThan | Op::SGreaterThanEqual
        );
        Some(Self {
            counter,
            relation,
            bound,
            is_signed,
        })
    }
}

/// When a test breaks, if it is sure to.
pub fn trips(module: &Module, found: &Loop<'_>, test: Test) -> Option<Trips> {
    let comparison = Comparison::of(module, found, test)?;
    let induction = Induction::of(module, found, comparison.counter)?;
    let width = module.width(module.type_of(comparison.counter))?;
    let step = induction.step & mask(width);

    let (Some(start), Some(mut bound)) =
        (module.bits(induction.start), module.bits(comparison.bound))
    else {
        // An odd step visits every value, and whatever the bound is, one of them is equal to it.
        let is_finite = step % 2 == 1 && !comparison.relation.equal;
        return is_finite.then_some(Trips::Finite);
    };

    let mut first = start.wrapping_add(induction.offset) & mask(width);
    if comparison.is_signed {
        // Flipping the sign bit turns the signed order into the unsigned one.
        let sign_bit = 1 << (width - 1);
        first ^= sign_bit;
        bound ^= sign_bit;
    }
    first_break(first, step, bound, comparison.relation, width).map(Trips::Exactly)
}

/// The least n for which `first + n * step` does not stand in the relation `stays` to `bound`. All
/// are unsigned numbers of `width` bits.
fn first_break(first: u64, step: u64, bound: u64, stays: Relation, width: u32) -> Option<u64> {
    if stays.less && stays.greater {
        let distance = bound.wrapping_sub(first) & mask(width);
        return divide_modulo(distance, step, width);
    }

    let modulus = 1u128 << width;
    let bound = u128::from(bound);
    let step = u128::from(step);
    let mut staying = 0..modulus;
    if !stays.less {
        staying.start = if stays.equal { bound } else { bound + 1 };
    }
    if !stays.greater {
        staying.end = if stays.equal { bound + 1 } else { bound };
    }

    // Each lap takes the counter over one end of the range. It may wrap around and land in it
    // again.
    let counts_up = step <= modulus / 2;
    let mut value = u128::from(first);
    let mut count = 0;
    for _ in 0..MAX_LAPS {
        if !staying.contains(&value) {
            return u64::try_from(count).ok();
        }
        let steps_inside = if counts_up {
            (staying.end - 1 - value).checked_div(step)?
        } else {
            (value - staying.start) / (modulus - step)
        };
        let steps = steps_inside + 1;
        value = value.wrapping_add(steps.wrapping_mul(step)) % modulus;
        count += steps;
    }
    None
}

/// The least n with `n * step == distance`, modulo 2 to the `width`.
fn divide_modulo(distance: u64, step: u64, width: u32) -> Option<u64> {
    if distance == 0 {
        return Some(0);
    }
    let twos = step.trailing_zeros();
    if distance.trailing_zeros() < twos {
        return None;
    }
    let quotient = (distance >> twos).wrapping_mul(inverse(step >> twos));
    Some(quotient & mask(width - twos))
}

/// The multiplicative inverse of an odd number, modulo 2 to the 64.
fn inverse(odd: u64) -> u64 {
    // An odd number is its own inverse to 3 bits, and each round of Newton's method doubles those.
    const ROUNDS: usize = 5;

    let mut inverse = odd;
    for _ in 0..ROUNDS {
        let correction = 2u64.wrapping_sub(odd.wrapping_mul(inverse));
        inverse = inverse.wrapping_mul(correction);
    }
    inverse
}

#[cfg(test)]
mod tests {
    use std::cmp::Ordering;

    use super::*;

    const WIDTH: u32 = 5;
    const MODULUS: u64 = 1 << WIDTH;

    fn simulate(first: u64, step: u64, bound: u64, stays: Relation) -> Option<u64> {
        let goes_on = |value: u64| match value.cmp(&bound) {
            Ordering::Less => stays.less,
            Ordering::Equal => stays.equal,
            Ordering::Greater => stays.greater,
        };
        (0..MODULUS).find(|n| !goes_on((first + n * step) % MODULUS))
    }

    fn check_every_loop(stays: Relation) {
        for first in 0..MODULUS {
            for step in 0..MODULUS {
                for bound in 0..MODULUS {
                    assert_eq!(
                        first_break(first, step, bound, stays, WIDTH),
                        simulate(first, step, bound, stays),
                        "{stays:?} {first} {step} {bound}"
                    );
                }
            }
        }
    }

    #[test]
    fn trip_counts_equal_a_simulation() {
        for relation in [Relation::LESS, Relation::EQUAL, Relation::GREATER] {
            check_every_loop(relation);
            check_every_loop(relation.negated());
        }
    }

    #[test]
    fn a_counter_of_64_bits_wraps_until_it_meets_its_bound() {
        let until_equal = Relation::EQUAL.negated();
        let count = first_break(0, 3, 1, until_equal, 64);
        assert_eq!(count, Some(0xAAAA_AAAA_AAAA_AAAB));
    }
}
