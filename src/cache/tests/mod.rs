//! Tests that need to get between a cache and its files. `tests/suite/cache.rs` uses real ones.

mod concurrency;
mod crashes;
mod damage;
mod memory;
mod model;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::{Cache, Options, Result};
use memory::Disk;

type Contents = BTreeMap<Vec<u8>, Vec<u8>>;

/// Lets a few dozen entries fill several journals and segments.
fn small_parts() -> Options {
    let mut options = Options::default();
    options.max_segment_weight = 48 << 10;
    options
}

fn open(disk: &Disk, options: &Options) -> Result<Cache> {
    Cache::open_in(Arc::new(disk.clone()), Path::new("memory"), options)
}

fn seeded(seed: u64) -> ChaCha8Rng {
    ChaCha8Rng::seed_from_u64(seed)
}

fn key(number: usize) -> Vec<u8> {
    format!("key {number}").into()
}

fn noise(random: &mut ChaCha8Rng, length: usize) -> Vec<u8> {
    (0..length).map(|_| random.random()).collect()
}

/// A module, text, noise or nothing, so that every encoding turns up. Some values repeat.
fn any_value(random: &mut ChaCha8Rng) -> Vec<u8> {
    match random.random_range(0..8) {
        0 => Vec::new(),
        1 => b"the same state again ".repeat(9),
        2 | 3 => {
            let length = random.random_range(1..300);
            noise(random, length)
        }
        _ => module(random.random()),
    }
}

/// A module that declares twenty constants.
fn module(first_value: u32) -> Vec<u8> {
    const OP_TYPE_INT: u32 = 4 << 16 | 21;
    const OP_CONSTANT: u32 = 4 << 16 | 43;
    const OP_CAPABILITY: u32 = 2 << 16 | 17;
    const OP_MEMORY_MODEL: u32 = 3 << 16 | 14;
    let mut words = vec![crate::spirv::MAGIC, 0x0001_0000, 0, 22, 0];
    words.extend([
        OP_CAPABILITY,
        1,
        OP_MEMORY_MODEL,
        0,
        1,
        OP_TYPE_INT,
        1,
        32,
        0,
    ]);
    for id in 2..22 {
        words.extend([OP_CONSTANT, 1, id, if id == 2 { first_value } else { id }]);
    }
    words.into_iter().flat_map(u32::to_le_bytes).collect()
}

/// All that a cache holds, by its own list of keys.
fn contents(cache: &Cache) -> Contents {
    let mut contents = Contents::new();
    for key in cache.keys().unwrap() {
        if let Some(value) = cache.get(&key).unwrap() {
            assert!(
                contents.insert(key, value).is_none(),
                "a key is listed twice"
            );
        }
    }
    contents
}
