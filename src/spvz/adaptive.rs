//! The encoder and the decoder. Their distributions start from the tables, and adapt to the module.

use super::ans::{self, Interval, PRECISION};
use super::coder::Coder;
use super::tables::{Distribution, Followers, Statistics};

/// Where the last interval ends.
const TOTAL: u16 = 1 << PRECISION;
/// A distribution forgets one part in 2^n with each symbol.
const SYMBOL_RATE: u32 = 5;
const FLAG_RATE: u32 = 4;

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
        let distribution = &mut self.statistics.distributions[context];
        let interval = symbol_interval(distribution, symbol);
        adapt(distribution, interval.start);
        self.intervals.push(interval);
        symbol
    }

    #[inline(always)]
    fn flag(&mut self, context: usize, flag: bool) -> bool {
        let interval = adapt_flag(&mut self.statistics.flags[context], flag);
        self.intervals.push(interval);
        flag
    }

    #[inline(always)]
    fn digits(&mut self, count: u32, value: u32) -> u32 {
        if count > 0 {
            self.intervals.push(digits_interval(count, value));
        }
        value % (1 << count)
    }

    #[inline(always)]
    fn followers(&mut self, context: usize) -> &mut Followers {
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
        let distribution = &mut self.statistics.distributions[context];
        let value = self.stream.value();
        let symbol = symbol_at(distribution, value);
        let interval = symbol_interval(distribution, symbol);
        adapt(distribution, value);
        self.stream.advance(interval);
        symbol
    }

    #[inline(always)]
    fn flag(&mut self, context: usize, _: bool) -> bool {
        let chance = &mut self.statistics.flags[context];
        let flag = self.stream.value() < *chance;
        let interval = adapt_flag(chance, flag);
        self.stream.advance(interval);
        flag
    }

    #[inline(always)]
    fn digits(&mut self, count: u32, _: u32) -> u32 {
        let value = u32::from(self.stream.value()) >> (PRECISION - count);
        self.stream.advance(digits_interval(count, value));
        value
    }

    #[inline(always)]
    fn followers(&mut self, context: usize) -> &mut Followers {
        &mut self.statistics.followers[context]
    }

    fn is_overrun(&self) -> bool {
        self.stream.is_overrun()
    }
}

/// The symbol whose interval holds `value`.
///
/// A start is above the value if their difference has its sign bit set. Summing those bits, rather
/// than searching, compiles to vector instructions.
#[inline(always)]
fn symbol_at(distribution: &Distribution, value: u16) -> u32 {
    let starts_above: u16 = distribution
        .starts
        .iter()
        .map(|&start| value.wrapping_sub(start) >> 15)
        .sum();
    u32::from(15 - starts_above)
}

#[inline(always)]
fn symbol_interval(distribution: &Distribution, symbol: u32) -> Interval {
    // The last symbol ends at the first one's start, which is `TOTAL` modulo `TOTAL`.
    let start = distribution.starts[symbol as usize % 16];
    let end = distribution.starts[(symbol as usize + 1) % 16];
    Interval {
        start,
        size: end.wrapping_sub(start) % TOTAL,
    }
}

/// Moves a distribution towards the symbol whose interval holds `value`. No interval ever becomes
/// empty.
///
/// Each lane is treated alike, without a branch, so that this compiles to vector instructions.
#[inline(always)]
fn adapt(distribution: &mut Distribution, value: u16) {
    const GAIN: u16 = (TOTAL >> SYMBOL_RATE) - 16;

    for (symbol, start) in distribution.starts.iter_mut().enumerate() {
        let ones_if_above = (value.wrapping_sub(*start) as i16 >> 15) as u16;
        *start = start
            .wrapping_sub(*start >> SYMBOL_RATE)
            .wrapping_add(ones_if_above & GAIN)
            .wrapping_add(symbol as u16);
    }
}

/// Moves `chance` towards `flag`, and returns the interval that the flag had before. `chance` is
/// that of a set flag, whose interval comes first.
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
    let digits = (value % (1 << count)) as u16;
    Interval {
        start: digits * size,
        size,
    }
}
