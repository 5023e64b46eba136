//! Induction variables, and how often a loop goes round.

use super::shape::{Loop, Test};
use crate::passes::values::arithmetic::mask;
use crate::spirv::{Id, Module, Op};

/// How often a counter may wrap past the values that would stop it before we give up.
const MAX_LAPS: usize = 64;

/// In iteration n, counted from 0, the value is `start + offset + n * step`, modulo its width.
#[derive(Clone, Copy)]
pub struct Induction {
    pub phi: Id,
    pub start: Id,
    pub offset: u64,
    pub step: u64,
}

/// A value as another plus a constant.
fn as_sum(module: &Module, value: Id) -> Option<(Id, u64)> {
    let inst = module.get(value);
    let (a, b) = (inst.left(), inst.right());
    match (inst.op, module.bits(a), module.bits(b)) {
        (Op::IAdd, _, Some(constant)) => Some((a, constant)),
        (Op::IAdd, Some(constant), _) => Some((b, constant)),
        (Op::ISub, _, Some(constant)) => Some((a, constant.wrapping_neg())),
        _ => None,
    }
}

impl Induction {
    pub fn of(module: &Module, found: &Loop<'_>, value: Id) -> Option<Self> {
        let (phi, offset) = as_sum(module, value).unwrap_or((value, 0));
        let (start, next) = found.carried(module, phi)?;
        as_sum(module, next)
            .filter(|&(base, _)| base == phi)
            .map(|(_, step)| Self {
                phi,
                start,
                offset,
                step,
            })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trips {
    /// The number of the iteration in which the test breaks.
    Exactly(u64),
    Finite,
}

/// A comparison, as which of less, equal and greater keep the loop going.
#[derive(Clone, Copy)]
struct Stays {
    less: bool,
    equal: bool,
    greater: bool,
}

pub fn trips(module: &Module, found: &Loop<'_>, test: Test) -> Option<Trips> {
    let (mut condition, mut stays_if_true) = (
        module.get(module.get(test.branch).condition()),
        test.stays_if_true,
    );
    if condition.op == Op::LogicalNot {
        (condition, stays_if_true) = (module.get(condition.operand()), !stays_if_true);
    }
    let (is_signed, [less, equal, greater]) = match condition.op {
        Op::IEqual | Op::INotEqual => (
            false,
            [false, true, false].map(|holds| holds == (condition.op == Op::IEqual)),
        ),
        Op::ULessThan | Op::SLessThan => (condition.op == Op::SLessThan, [true, false, false]),
        Op::ULessThanEqual | Op::SLessThanEqual => {
            (condition.op == Op::SLessThanEqual, [true, true, false])
        }
        Op::UGreaterThan | Op::SGreaterThan => {
            (condition.op == Op::SGreaterThan, [false, false, true])
        }
        Op::UGreaterThanEqual | Op::SGreaterThanEqual => {
            (condition.op == Op::SGreaterThanEqual, [false, true, true])
        }
        _ => return None,
    };
    let [less, equal, greater] = [less, equal, greater].map(|holds| holds == stays_if_true);
    let (counter, bound, stays) = match (condition.left(), condition.right()) {
        (counter, bound) if !found.defines(bound) => (
            counter,
            bound,
            Stays {
                less,
                equal,
                greater,
            },
        ),
        (bound, counter) if !found.defines(bound) => (
            counter,
            bound,
            Stays {
                less: greater,
                equal,
                greater: less,
            },
        ),
        _ => return None,
    };
    let (induction, width) = (
        Induction::of(module, found, counter)?,
        module.width(module.type_of(counter))?,
    );
    let step = induction.step & mask(width);
    let (Some(start), Some(bound)) = (module.bits(induction.start), module.bits(bound)) else {
        // An odd step visits every value, and whatever the bound is, one of them is equal to it.
        return (step % 2 == 1 && !stays.equal).then_some(Trips::Finite);
    };
    // Flipping the sign bit turns the signed order into the unsigned one.
    let flip = u64::from(is_signed) << (width - 1);
    first_break(
        (start.wrapping_add(induction.offset) & mask(width)) ^ flip,
        step,
        bound ^ flip,
        stays,
        width,
    )
    .map(Trips::Exactly)
}

/// The least n for which `first + n * step`, compared with `bound` as unsigned numbers of `width` bits, does not stay.
fn first_break(first: u64, step: u64, bound: u64, stays: Stays, width: u32) -> Option<u64> {
    let (modulus, bound) = (1u128 << width, u128::from(bound));
    if stays.less && stays.greater {
        return solve(
            step,
            (bound as u64).wrapping_sub(first) & mask(width),
            width,
        );
    }
    let low = if stays.less {
        0
    } else {
        bound + u128::from(!stays.equal)
    };
    let end = if stays.greater {
        modulus
    } else {
        bound + u128::from(stays.equal)
    };
    let (mut value, mut count, is_upward) = (u128::from(first), 0, u128::from(step) <= modulus / 2);
    for _ in 0..MAX_LAPS {
        if !(low..end).contains(&value) {
            return count.try_into().ok();
        }
        let (room, stride) = if is_upward {
            (end - 1 - value, step.into())
        } else {
            (value - low, modulus - u128::from(step))
        };
        let steps = room.checked_div(stride)? + 1;
        value = value.wrapping_add(steps.wrapping_mul(step.into())) % modulus;
        count += steps;
    }
    None
}

/// The least n with `n * step == distance`, modulo 2 to the `width`.
fn solve(step: u64, distance: u64, width: u32) -> Option<u64> {
    let twos = step.trailing_zeros();
    if distance == 0 || distance.trailing_zeros() < twos {
        return (distance == 0).then_some(0);
    }
    // Each round of Newton's method doubles the inverse's correct bits.
    let odd = step >> twos;
    let inverse = (0..5).fold(odd, |inverse, _| {
        inverse.wrapping_mul(2u64.wrapping_sub(odd.wrapping_mul(inverse)))
    });
    Some((distance >> twos).wrapping_mul(inverse) & mask(width - twos))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn trip_counts_equal_a_simulation() {
        for (code, first, step, bound) in
            (0..6 * 32 * 32 * 32u64).map(|n| (n / 32768 + 1, n / 1024 % 32, n / 32 % 32, n % 32))
        {
            let stays = Stays {
                less: code & 1 != 0,
                equal: code & 2 != 0,
                greater: code & 4 != 0,
            };
            let goes_on = |value: u64| {
                [stays.less, stays.equal, stays.greater][(value.cmp(&bound) as i8 + 1) as usize]
            };
            let simulated = (0..32).find(|n| !goes_on((first + n * step) % 32));
            assert_eq!(
                first_break(first, step, bound, stays, 5),
                simulated,
                "{code} {first} {step} {bound}"
            );
        }
        let until_equal = Stays {
            less: true,
            equal: false,
            greater: true,
        };
        assert_eq!(
            first_break(0, 3, 1, until_equal, 64),
            Some(0xAAAA_AAAA_AAAA_AAAB)
        );
    }
}
