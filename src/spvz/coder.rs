//! What the model codes with: symbols of 16 values, flags and binary digits, and the numbers and
//! followers that are made of those.

use super::ans::PRECISION;
use super::contexts::{LONG_NUMBER, SHORT_DIGITS};
use super::shape::Shape;
use super::tables::{FOLLOWER_COUNT, Followers, Tables};

/// The symbol for what is not among a context's followers.
const ESCAPE: u32 = FOLLOWER_COUNT as u32;

/// The numbers that share a symbol. Digits tell them apart.
#[derive(Clone, Copy)]
struct Bucket {
    least: u32,
    digit_count: u32,
}

impl Bucket {
    const fn new(least: u32, digit_count: u32) -> Self {
        Self { least, digit_count }
    }
}

const BUCKETS: [Bucket; 16] = [
    Bucket::new(0, 0),
    Bucket::new(1, 0),
    Bucket::new(2, 0),
    Bucket::new(3, 0),
    Bucket::new(4, 1),
    Bucket::new(6, 1),
    Bucket::new(8, 2),
    Bucket::new(12, 2),
    Bucket::new(16, 3),
    Bucket::new(24, 3),
    Bucket::new(32, 4),
    Bucket::new(48, 4),
    Bucket::new(64, 6),
    Bucket::new(128, 7),
    Bucket::new(256, 10),
    Bucket::new(1280, 0),
];
/// In this bucket, the count of digits is coded too.
const LONG_BUCKET: u32 = 15;

fn bucket_of(value: u32) -> u32 {
    let reached = BUCKETS.iter().filter(|bucket| bucket.least <= value);
    reached.count() as u32 - 1
}

/// Codes values in either direction. An encoder returns the value that it is given. A decoder
/// ignores that, and returns what it reads.
pub trait Coder {
    const ENCODES: bool;

    fn symbol(&mut self, context: usize, symbol: u32) -> u32;

    fn flag(&mut self, context: usize, flag: bool) -> bool;

    /// The low `count` bits of `value`, up to 15, all equally likely.
    fn digits(&mut self, count: u32, value: u32) -> u32;

    fn followers(&mut self, context: usize) -> &mut Followers;

    /// Whether a decoder has read past the end of its stream.
    fn is_overrun(&self) -> bool {
        false
    }

    /// A shape's number, if it is built in. Training counts the shapes here.
    #[inline(always)]
    fn built_in_number(&mut self, tables: &Tables, shape: Shape) -> Option<u16> {
        tables.numbers.get(&shape).copied()
    }

    /// Training counts the followers here.
    fn note_follower(&mut self, _context: usize, _value: u16) {}

    /// A bucket, and the digits within it.
    #[inline(always)]
    fn number(&mut self, context: usize, value: u32) -> u32 {
        let bucket = self.bucket(context, value);
        self.number_in_bucket(bucket, value)
    }

    /// Like `number`, but up to four digits are a symbol too. Each bucket has a context for that,
    /// from `digit_contexts` on.
    #[inline(always)]
    fn exact_number(&mut self, context: usize, digit_contexts: usize, value: u32) -> u32 {
        let bucket = self.bucket(context, value);
        if bucket < SHORT_DIGITS.start {
            return bucket;
        }
        if !SHORT_DIGITS.contains(&bucket) {
            return self.number_in_bucket(bucket, value);
        }
        let least = BUCKETS[bucket as usize].least;
        let digit_context = digit_contexts + (bucket - SHORT_DIGITS.start) as usize;
        least + self.symbol(digit_context, value.wrapping_sub(least))
    }

    #[inline(always)]
    fn bucket(&mut self, context: usize, value: u32) -> u32 {
        let bucket = if Self::ENCODES { bucket_of(value) } else { 0 };
        self.symbol(context, bucket)
    }

    #[inline(always)]
    fn number_in_bucket(&mut self, bucket: u32, value: u32) -> u32 {
        let Bucket { least, digit_count } = BUCKETS[bucket as usize % BUCKETS.len()];
        let excess = value.wrapping_sub(least);
        let excess = if bucket == LONG_BUCKET {
            self.long_digits(excess)
        } else {
            self.digits(digit_count, excess)
        };
        least.wrapping_add(excess)
    }

    /// How many pairs of digits there are, and then those, the highest first.
    #[inline(always)]
    fn long_digits(&mut self, value: u32) -> u32 {
        let further_pairs = self.symbol(LONG_NUMBER, (value | 1).ilog2() / 2);
        let mut remaining = 2 * (1 + further_pairs);
        let mut number = 0;
        while remaining > 0 {
            let count = remaining.min(PRECISION);
            remaining -= count;
            number = (number << count) | self.digits(count, value >> remaining);
        }
        number
    }

    /// One of the values that usually follow in this context, or else the value that `escape`
    /// codes. That one then takes a follower's place.
    #[inline(always)]
    fn follower(
        &mut self,
        context: usize,
        value: u16,
        escape: impl FnOnce(&mut Self) -> u16,
    ) -> u16 {
        self.note_follower(context, value);
        let symbol = if Self::ENCODES {
            self.followers(context).symbol_for(value).unwrap_or(ESCAPE)
        } else {
            ESCAPE
        };
        let symbol = self.symbol(context, symbol);
        if symbol != ESCAPE {
            return self.followers(context).get(symbol);
        }

        let value = escape(self);
        self.followers(context).admit(value);
        value
    }
}
