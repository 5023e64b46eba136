//! Modules as plain words, read without the library's help.

use rand::seq::SliceRandom;
use regex::{Captures, Regex};

use super::corpus::Sample;
use super::tools::{disassemble, try_assemble};

pub const HEADER: usize = 5;
pub const BOUND: usize = 3;

pub fn from_bytes(bytes: impl AsRef<[u8]>) -> Vec<u32> {
    bytes
        .as_ref()
        .chunks_exact(4)
        .map(|word| u32::from_le_bytes(word.try_into().unwrap()))
        .collect()
}

pub fn to_bytes(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

pub fn instructions(words: &[u32]) -> impl Iterator<Item = &[u32]> {
    let mut rest = &words[HEADER..];
    std::iter::from_fn(move || rest.split_off(..(*rest.first()? >> 16) as usize))
}

pub fn contains(haystack: &[u8], needle: &str) -> bool {
    haystack
        .windows(needle.len())
        .any(|window| window == needle.as_bytes())
}

/// Assembles `text` under the sample's header.
pub fn reassembled(sample: &Sample, text: &str) -> Vec<u32> {
    let mut words = try_assemble(text, &sample.env).unwrap();
    words[..BOUND].copy_from_slice(&sample.words[..BOUND]);
    words
}

/// The same module with its ids shuffled and spread out.
pub fn renumbered(sample: &Sample, seed: u64) -> Vec<u32> {
    let mut free: Vec<u32> = (1..20_000).collect();
    free.shuffle(&mut super::seeded(seed));
    let mut numbers = std::collections::HashMap::new();
    let text = disassemble(&sample.words);
    let text = Regex::new(r#"(?s)"(?:[^"\\]|\\.)*"|%(\d+)"#)
        .unwrap()
        .replace_all(&text, |token: &Captures| {
            let renumber = |id: regex::Match| {
                format!(
                    "%{}",
                    numbers
                        .entry(id.as_str().to_owned())
                        .or_insert_with(|| free.pop().unwrap())
                )
            };
            token
                .get(1)
                .map(renumber)
                .unwrap_or_else(|| token[0].to_owned())
        });
    reassembled(sample, &text)
}
