//! The module parser, the key and every pass, under options that the input chooses.

#![no_main]

use spvmin::{Ids, Keep, Options, Pass, Specialization};
use spvmin_fuzz::in_proportion;
use spvmin_fuzz::mutate::{OPTIONS_WORD, mutate_module};

/// No bits give the default.
fn options(bits: u32) -> Options {
    let (mut options, is_set) = (Options::default(), |bit: u32| bits >> bit & 1 == 1);
    options.passes = Pass::ALL
        .iter()
        .zip(0..)
        .filter(|&(_, bit)| !is_set(bit))
        .map(|(&pass, _)| pass)
        .collect();
    options.ids = [Ids::Stable, Ids::Dense, Ids::Keep][(bits >> 30) as usize % 3];
    options.keep = if is_set(29) {
        Keep::reflection()
    } else {
        Keep::default()
    };
    options
        .keep_names_matching
        .extend(is_set(28).then(|| "*a*".into()));
    [
        options.dead_block_members,
        options.strip_non_semantic,
        options.strip_hlsl_reflection,
    ] = [27, 26, 25].map(is_set);
    [
        options.stable_ids.declarations,
        options.stable_ids.functions,
    ] = [24, 23].map(|bit| !is_set(bit));
    options.debug_twin = is_set(22);
    if is_set(22) && is_set(28) {
        options.specialization = Specialization::default().with_text(0, "2").with_defaults();
    }
    options.entry_point = (is_set(22) && is_set(27)).then(|| "main".into());
    options
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let bits = bytes
        .as_chunks()
        .0
        .get(OPTIONS_WORD)
        .map_or(0, |&word| u32::from_le_bytes(word));
    let _ = in_proportion(bytes.len(), || spvmin::key_bytes(bytes));
    if let Ok(shrunk) = in_proportion(bytes.len(), || spvmin::shrink_bytes(bytes, &options(bits))) {
        // What an invalid module turns into is input like any other.
        let _ = in_proportion(bytes.len(), || {
            spvmin::shrink(&shrunk.words, &Options::default())
        });
    }
});

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    mutate_module(data, size, max_size, seed)
});
