//! A coder that counts, and writes nothing.

use crate::hash::{Map, Set};
use crate::spvz::coder::Coder;
use crate::spvz::contexts::{DISTRIBUTIONS, FLAGS, FOLLOWERS};
use crate::spvz::shape::Shape;
use crate::spvz::tables::{Followers, Tables};

/// A module soon outweighs the tables, so each symbol counts for less than the one before it in its
/// context. It has half the weight of the first after this many.
const HALF_LIFE: f64 = 24.0;
/// What a shape's first use in a module counts for. Rare shapes need to be built in, since a module
/// spells each out once. Later uses count too, since the commonest shapes need the best contexts.
const FIRST_USE_WEIGHT: f64 = 4.0;

pub struct Counts {
    pub shapes: Map<Shape, f64>,
    pub followers: Vec<Map<u16, f64>>,
    pub symbols: Vec<[f64; 16]>,
    /// How often each flag was clear, and how often set.
    pub flags: Vec<[f64; 2]>,
}

impl Default for Counts {
    fn default() -> Self {
        Self {
            shapes: Map::default(),
            followers: vec![Map::default(); FOLLOWERS],
            symbols: vec![[0.0; 16]; DISTRIBUTIONS],
            flags: vec![[0.0; 2]; FLAGS],
        }
    }
}

/// Counts one module.
pub struct Counter<'a> {
    counts: &'a mut Counts,
    /// What one occurrence in this module adds to a count.
    share: f64,
    followers: [Followers; FOLLOWERS],
    /// How often this module has used each context.
    uses: Vec<f64>,
    seen_shapes: Set<Shape>,
}

impl<'a> Counter<'a> {
    pub fn new(tables: &Tables, counts: &'a mut Counts, share: f64) -> Self {
        Self {
            counts,
            share,
            followers: tables.statistics.followers,
            uses: vec![0.0; DISTRIBUTIONS],
            seen_shapes: Set::default(),
        }
    }
}

impl Coder for Counter<'_> {
    const ENCODES: bool = true;

    fn symbol(&mut self, context: usize, symbol: u32) -> u32 {
        self.counts.symbols[context][symbol as usize] +=
            self.share * HALF_LIFE / (HALF_LIFE + self.uses[context]);
        self.uses[context] += 1.0;
        symbol
    }

    fn flag(&mut self, context: usize, flag: bool) -> bool {
        self.counts.flags[context][usize::from(flag)] += self.share;
        flag
    }

    fn digits(&mut self, count: u32, value: u32) -> u32 {
        value % (1 << count)
    }

    fn followers(&mut self, context: usize) -> &mut Followers {
        &mut self.followers[context]
    }

    fn built_in_number(&mut self, tables: &Tables, shape: Shape) -> Option<u16> {
        let is_first_use = self.seen_shapes.insert(shape);
        let weight = if is_first_use { FIRST_USE_WEIGHT } else { 1.0 };
        *self.counts.shapes.entry(shape).or_default() += self.share * weight;
        tables.numbers.get(&shape).copied()
    }

    fn note_follower(&mut self, context: usize, value: u16) {
        *self.counts.followers[context].entry(value).or_default() += self.share;
    }
}
