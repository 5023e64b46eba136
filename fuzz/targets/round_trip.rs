//! Whatever is packed comes back exactly.

#![no_main]

use spvmin::pack::{Reader, Writer};
use spvmin_fuzz::in_proportion;
use spvmin_fuzz::mutate::mutate_module;

/// Shares the block, and so its tags and shapes.
const NEIGHBOUR: &[u8] = include_bytes!("../../corpus/modules/sky.rmiss.spv");

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let swapped: Vec<u8> = bytes
        .chunks(4)
        .flat_map(|word| word.iter().rev())
        .copied()
        .collect();
    let files = [("a", bytes), ("b", NEIGHBOUR), ("c", &swapped)];
    in_proportion(bytes.len(), || {
        let mut writer = Writer::new();
        files
            .iter()
            .for_each(|(name, bytes)| writer.add(name, bytes).unwrap());
        let archive = writer.finish().unwrap();
        let reader = Reader::open(&archive).unwrap();
        files.iter().for_each(|(name, bytes)| {
            assert!(reader.find(name).unwrap().to_vec().unwrap() == *bytes)
        });
    });
});

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    mutate_module(data, size, max_size, seed)
});
