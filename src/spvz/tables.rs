//! The built-in statistics, which are frozen with the format's version. `training` makes them.

use std::array;
use std::sync::LazyLock;

use super::contexts::{DISTRIBUTIONS, FLAGS, FOLLOWERS};
use super::shape::Shape;
use crate::hash::Map;

pub const BUILT_IN_SHAPES: usize = 384;
/// How many followers a context has.
pub const FOLLOWER_COUNT: usize = 15;
/// The followers from this one on make room for newcomers, in turn.
const FIRST_REPLACEABLE: usize = 11;
/// The site of a shape that shares its contexts with other shapes.
pub const NO_SITE: usize = 0;

pub static VERSION_1: LazyLock<Tables> =
    LazyLock::new(|| Tables::read(include_bytes!("tables-v1.bin")));

pub struct Tables {
    pub shapes: [BuiltInShape; BUILT_IN_SHAPES],
    pub statistics: Box<Statistics>,
    /// For encoding: each shape's place in `shapes`.
    pub numbers: Map<Shape, u16>,
}

#[derive(Clone, Copy)]
pub struct BuiltInShape {
    pub shape: Shape,
    /// The first of the shape's own contexts, or `NO_SITE`.
    pub site: u16,
}

/// All that adapts to a module.
#[derive(Clone)]
pub struct Statistics {
    pub distributions: [Distribution; DISTRIBUTIONS],
    /// Only the first contexts have followers.
    pub followers: [Followers; FOLLOWERS],
    /// The chance that each flag is set.
    pub flags: [u16; FLAGS],
}

#[derive(Clone, Copy)]
#[repr(align(32))]
pub struct Distribution {
    /// Where each symbol's interval starts. The first starts at 0, and the last ends at 2^15.
    pub starts: [u16; 16],
}

/// The value that each symbol stands for in one context. The entry after those values counts the
/// newcomers, and so tells which follower is replaced next.
#[derive(Clone, Copy)]
pub struct Followers([u16; FOLLOWER_COUNT + 1]);

impl Followers {
    #[inline(always)]
    pub fn get(&self, symbol: u32) -> u16 {
        self.0[symbol as usize % self.0.len()]
    }

    #[inline(always)]
    pub fn symbol_for(&self, value: u16) -> Option<u32> {
        let values = &self.0[..FOLLOWER_COUNT];
        let position = values.iter().position(|&follower| follower == value)?;
        Some(position as u32)
    }

    #[inline(always)]
    pub fn admit(&mut self, newcomer: u16) {
        const REPLACEABLE: u16 = (FOLLOWER_COUNT - FIRST_REPLACEABLE) as u16;

        let turn = self.0[FOLLOWER_COUNT];
        self.0[FIRST_REPLACEABLE + usize::from(turn)] = newcomer;
        self.0[FOLLOWER_COUNT] = (turn + 1) % REPLACEABLE;
    }
}

impl Tables {
    /// The file is little-endian 16-bit numbers: five for each shape, and then the statistics in
    /// order.
    pub fn read(file: &[u8]) -> Self {
        let (pairs, _) = file.as_chunks();
        let mut numbers = pairs.iter().map(|&bytes| u16::from_le_bytes(bytes));
        let mut next = || numbers.next().unwrap_or(0);

        let shapes = array::from_fn(|_| BuiltInShape::read(&mut next));
        let statistics = Box::new(Statistics {
            distributions: array::from_fn(|_| Distribution {
                starts: array::from_fn(|_| next()),
            }),
            followers: array::from_fn(|_| Followers(array::from_fn(|_| next()))),
            flags: array::from_fn(|_| next()),
        });
        Self {
            shapes,
            statistics,
            numbers: shapes.iter().map(|entry| entry.shape).zip(0..).collect(),
        }
    }
}

impl BuiltInShape {
    fn read(mut next: impl FnMut() -> u16) -> Self {
        let mut bits = 0;
        for shift in [0, 16, 32, 48] {
            bits |= u64::from(next()) << shift;
        }
        Self {
            shape: Shape(bits),
            site: next(),
        }
    }
}
