//! Symbols of 16 values, flags and numbers, with distributions that start from the tables and adapt to the module.

use super::ans::{self, Interval, PRECISION};
use super::contexts::{LONG_NUMBER, SHORT_DIGITS};
use super::shape::Shape;
use super::tables::{Distribution, Statistics, Tables};

const TOTAL: u16 = 1 << PRECISION;
/// A distribution forgets one part in 2^n with each symbol.
const SYMBOL_RATE: u32 = 5;
const FLAG_RATE: u32 = 4;
/// The symbol for what is not among a context's followers.
pub const ESCAPE: u32 = 15;
/// The first of the followers that make room for newcomers, in turn.
const FIRST_GUEST: usize = 11;

/// For each symbol of a number: the least number that has it, and how many digits follow. The last has a count of its own.
pub const BUCKETS: [(u32, u32); 16] = [
    (0, 0),
    (1, 0),
    (2, 0),
    (3, 0),
    (4, 1),
    (6, 1),
    (8, 2),
    (12, 2),
    (16, 3),
    (24, 3),
    (32, 4),
    (48, 4),
    (64, 6),
    (128, 7),
    (256, 10),
    (1280, 0),
];

/// Codes values in either direction. An encoder gives back what it is given, and a decoder ignores that.
pub trait Coder {
    const ENCODES: bool;

    fn symbol(&mut self, context: usize, symbol: u32) -> u32;
    fn flag(&mut self, context: usize, flag: bool) -> bool;
    /// The low `count` bits of `value`, up to 15, all equally likely.
    fn digits(&mut self, count: u32, value: u32) -> u32;
    fn followers(&mut self, context: usize) -> &mut [u16; 16];

    fn is_overrun(&self) -> bool {
        false
    }

    /// A shape's number, if it is built in.
    #[inline(always)]
    fn number_of(&mut self, tables: &Tables, shape: Shape) -> Option<u16> {
        tables.numbers.get(&shape).copied()
    }

    /// For training.
    fn note_follower(&mut self, _context: usize, _value: u16) {}

    /// A bucket, and the digits within it.
    #[inline(always)]
    fn number(&mut self, context: usize, value: u32) -> u32 {
        let bucket = self.symbol(context, if Self::ENCODES { bucket_of(value) } else { 0 });
        self.within(bucket, value)
    }

    #[inline(always)]
    fn within(&mut self, bucket: u32, value: u32) -> u32 {
        let (least, count) = BUCKETS[bucket as usize % 16];
        let excess = value.wrapping_sub(least);
        least.wrapping_add(if bucket == 15 {
            self.long_digits(excess)
        } else {
            self.digits(count, excess)
        })
    }

    /// Like `number`, but up to four digits have a distribution too, one for each bucket from `digits` on.
    #[inline(always)]
    fn exact_number(&mut self, context: usize, digits: usize, value: u32) -> u32 {
        let bucket = self.symbol(context, if Self::ENCODES { bucket_of(value) } else { 0 });
        if bucket < 4 {
            return bucket;
        } else if !SHORT_DIGITS.contains(&bucket) {
            return self.within(bucket, value);
        }
        let least = BUCKETS[bucket as usize].0;
        least
            + self.symbol(
                digits + (bucket - SHORT_DIGITS.start) as usize,
                value.wrapping_sub(least),
            )
    }

    /// How many pairs of digits there are, and then those.
    #[inline(always)]
    fn long_digits(&mut self, value: u32) -> u32 {
        let mut count = 2 * (1 + self.symbol(LONG_NUMBER, (value | 1).ilog2() / 2));
        let mut number = 0;
        while count > 0 {
            let part = count.min(PRECISION);
            count -= part;
            number = number << part | self.digits(part, value >> count);
        }
        number
    }

    /// One of the 15 values that usually follow in this context, or else the value that `escape` codes. That one then
    /// takes a follower's place. The 16th entry counts the newcomers.
    #[inline(always)]
    fn follower(
        &mut self,
        context: usize,
        value: u16,
        escape: impl FnOnce(&mut Self) -> u16,
    ) -> u16 {
        self.note_follower(context, value);
        let place = || {
            self.followers(context)[..ESCAPE as usize]
                .iter()
                .position(|&follower| follower == value)
        };
        let symbol = Self::ENCODES
            .then(place)
            .flatten()
            .map_or(ESCAPE, |place| place as u32);
        let symbol = self.symbol(context, symbol);
        if symbol != ESCAPE {
            return self.followers(context)[symbol as usize % 16];
        }
        let value = escape(self);
        let followers = self.followers(context);
        followers[FIRST_GUEST + usize::from(followers[15])] = value;
        followers[15] = (followers[15] + 1) % (ESCAPE as usize - FIRST_GUEST) as u16;
        value
    }
}

fn bucket_of(value: u32) -> u32 {
    BUCKETS.iter().filter(|bucket| bucket.0 <= value).count() as u32 - 1
}

#[inline(always)]
fn interval_of(starts: &Distribution, symbol: u32) -> Interval {
    let (start, end) = (
        starts.0[symbol as usize % 16],
        starts.0[(symbol as usize + 1) % 16],
    );
    Interval {
        start,
        size: end.wrapping_sub(start) % TOTAL,
    }
}

/// Moves a distribution towards the symbol whose interval holds `value`. No interval ever becomes empty.
///
/// Each lane is treated alike, without a branch, so that this compiles to vector instructions.
#[inline(always)]
fn adapt(starts: &mut Distribution, value: u16) {
    const GAIN: u16 = (TOTAL >> SYMBOL_RATE) - 16;
    for (at, start) in starts.0.iter_mut().enumerate() {
        let is_above = (value.wrapping_sub(*start) as i16 >> 15) as u16;
        *start = start
            .wrapping_sub(*start >> SYMBOL_RATE)
            .wrapping_add(is_above & GAIN)
            .wrapping_add(at as u16);
    }
}

/// `chance` is that of a set flag, whose interval comes first.
#[inline(always)]
fn adapt_flag(chance: &mut u16, flag: bool) -> Interval {
    let old = *chance;
    if flag {
        *chance += (TOTAL - old) >> FLAG_RATE;
        Interval {
            start: 0,
            size: old,
        }
    } else {
        *chance -= old >> FLAG_RATE;
        Interval {
            start: old,
            size: TOTAL - old,
        }
    }
}

#[inline(always)]
fn digits_interval(count: u32, value: u32) -> Interval {
    let size = TOTAL >> count;
    Interval {
        start: (value % (1 << count)) as u16 * size,
        size,
    }
}

pub struct Encoder {
    statistics: Box<Statistics>,
    pub intervals: Vec<Interval>,
}

impl Encoder {
    pub fn new(statistics: Box<Statistics>, word_count: usize) -> Self {
        Self {
            statistics,
            intervals: Vec::with_capacity(2 * word_count),
        }
    }
}

impl Coder for Encoder {
    const ENCODES: bool = true;

    #[inline(always)]
    fn symbol(&mut self, context: usize, symbol: u32) -> u32 {
        let starts = &mut self.statistics.distributions[context];
        let interval = interval_of(starts, symbol);
        adapt(starts, interval.start);
        self.intervals.push(interval);
        symbol
    }

    #[inline(always)]
    fn flag(&mut self, context: usize, flag: bool) -> bool {
        self.intervals
            .push(adapt_flag(&mut self.statistics.flags[context], flag));
        flag
    }

    #[inline(always)]
    fn digits(&mut self, count: u32, value: u32) -> u32 {
        self.intervals
            .extend((count > 0).then(|| digits_interval(count, value)));
        value % (1 << count)
    }

    #[inline(always)]
    fn followers(&mut self, context: usize) -> &mut [u16; 16] {
        &mut self.statistics.followers[context]
    }
}

pub struct Decoder<'a> {
    pub statistics: Box<Statistics>,
    pub stream: ans::Decoder<'a>,
}

impl Coder for Decoder<'_> {
    const ENCODES: bool = false;

    #[inline(always)]
    fn symbol(&mut self, context: usize, _: u32) -> u32 {
        let (starts, value) = (
            &mut self.statistics.distributions[context],
            self.stream.value(),
        );
        // Written so that it compiles to vector instructions.
        let symbol = 15
            - starts
                .0
                .iter()
                .map(|&start| value.wrapping_sub(start) >> 15)
                .sum::<u16>();
        let interval = interval_of(starts, symbol.into());
        adapt(starts, value);
        self.stream.advance(interval);
        symbol.into()
    }

    #[inline(always)]
    fn flag(&mut self, context: usize, _: bool) -> bool {
        let chance = &mut self.statistics.flags[context];
        let flag = self.stream.value() < *chance;
        self.stream.advance(adapt_flag(chance, flag));
        flag
    }

    #[inline(always)]
    fn digits(&mut self, count: u32, _: u32) -> u32 {
        let value = u32::from(self.stream.value()) >> (PRECISION - count);
        self.stream.advance(digits_interval(count, value));
        value
    }

    #[inline(always)]
    fn followers(&mut self, context: usize) -> &mut [u16; 16] {
        &mut self.statistics.followers[context]
    }

    fn is_overrun(&self) -> bool {
        self.stream.is_overrun()
    }
}
