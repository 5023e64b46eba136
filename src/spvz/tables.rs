//! The built-in statistics, which are frozen with the format's version. `training` makes them.

use std::sync::LazyLock;

use super::contexts::{DISTRIBUTIONS, FLAGS, FOLLOWERS};
use super::shape::Shape;
use crate::hash::Map;

pub const BUILT_IN_SHAPES: usize = 384;

/// Where each symbol's interval starts. The first starts at 0, and the last ends at 2^15.
#[derive(Clone, Copy)]
#[repr(align(32))]
pub struct Distribution(pub [u16; 16]);

/// All that adapts to a module.
#[derive(Clone)]
pub struct Statistics {
    pub distributions: [Distribution; DISTRIBUTIONS],
    /// The value that each symbol stands for, in the first contexts.
    pub followers: [[u16; 16]; FOLLOWERS],
    pub flags: [u16; FLAGS],
}

pub struct Tables {
    /// Each with the context of its first operand, or 0 if it shares its contexts with other shapes.
    pub shapes: [(Shape, u16); BUILT_IN_SHAPES],
    pub statistics: Box<Statistics>,
    /// For encoding.
    pub numbers: Map<Shape, u16>,
}

pub static VERSION_1: LazyLock<Tables> =
    LazyLock::new(|| Tables::read(include_bytes!("tables-v1.bin")));

impl Tables {
    /// The file is little-endian 16-bit numbers: five for each shape, and then the statistics in order.
    pub fn read(file: &[u8]) -> Self {
        let mut numbers = file
            .as_chunks()
            .0
            .iter()
            .map(|&bytes| u16::from_le_bytes(bytes));
        let mut next = || numbers.next().unwrap_or(0);
        let shapes: [(Shape, u16); BUILT_IN_SHAPES] = std::array::from_fn(|_| {
            (
                Shape((0..4).fold(0, |shape, at| shape | u64::from(next()) << (16 * at))),
                next(),
            )
        });
        let statistics = Box::new(Statistics {
            distributions: std::array::from_fn(|_| Distribution(std::array::from_fn(|_| next()))),
            followers: std::array::from_fn(|_| std::array::from_fn(|_| next())),
            flags: std::array::from_fn(|_| next()),
        });
        Self {
            shapes,
            statistics,
            numbers: shapes.iter().map(|entry| entry.0).zip(0..).collect(),
        }
    }
}
