//! What the tests share.

pub mod consumers;
pub mod corpus;
pub mod programs;
pub mod tools;
pub mod words;

use rand::SeedableRng;
use spvmin::{Ids, Options, Pass};

pub fn seeded(seed: u64) -> rand_chacha::ChaCha8Rng {
    SeedableRng::seed_from_u64(seed)
}

/// Whether `tests/renew` has asked the tests to rewrite the files that they otherwise check.
pub fn is_renewing() -> bool {
    std::env::var_os("SPVMIN_RENEW").is_some()
}

/// What `spirv-remap --do-everything` does.
pub fn remap_options() -> Options {
    use Pass::*;
    with_ids(
        Options::only([
            Strip,
            DeadFunctions,
            DeadVariables,
            DeadTypes,
            Merge,
            Forward,
            Order,
        ]),
        Ids::Stable,
    )
}

pub fn with_ids(mut options: Options, ids: Ids) -> Options {
    options.ids = ids;
    options
}

/// Shrinks a valid module that must be processed in full, and checks its invariants after every step.
#[track_caller]
pub fn shrunk(words: &[u32], options: &Options) -> Vec<u32> {
    let mut shrinker = spvmin::Shrinker::for_valid_modules();
    let shrunk = shrinker.shrink(words, options).unwrap();
    assert_eq!(shrunk.warnings, []);
    shrunk.words.clone()
}
