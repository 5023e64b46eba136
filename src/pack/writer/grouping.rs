//! Decides which contents share a block, so that what they have in common is stored once.
//!
//! The contents are halved again and again, each time moving them to the side that holds more of
//! their features (recursive graph bisection, after Dhulipala and others, 2016).

use super::Prepared;
use crate::hash::Digest;
use crate::spirv::HEADER_WORDS;

/// Features are hashes of this many bits.
const FEATURE_BITS: u32 = 18;
/// One run in this many is a feature.
const SAMPLING: u64 = 8;
/// How often the members are sorted before each cut.
const ROUNDS: usize = 6;
/// What a content weighs beyond its bytes, since even an empty one takes some room.
const OVERHEAD: u64 = 64;

/// A sample of the runs of opcodes in a module.
pub struct Features(Box<[u32]>);

impl Features {
    pub fn of(bytes: &[u8]) -> Self {
        let (words, _) = bytes.as_chunks();
        let mut features = Vec::new();
        // A rolling hash of the latest instructions' first words. Older ones are shifted out.
        let mut run = 0u64;
        let mut at = HEADER_WORDS;
        while let Some(&word) = words.get(at) {
            let first_word = u32::from_le_bytes(word);
            run = (run << 8) ^ (Digest::of(first_word).finish() >> 48);
            let hash = Digest::of(run).finish();
            if hash.is_multiple_of(SAMPLING) {
                features.push((hash >> (u64::BITS - FEATURE_BITS)) as u32);
            }
            let word_count = first_word as usize >> 16;
            at += word_count.max(1);
        }

        features.sort_unstable();
        features.dedup();
        Self(features[..].into())
    }
}

#[derive(Clone, Copy)]
struct Member<'a> {
    /// Its place in order of name, which is also a good order within a block.
    rank: usize,
    content: &'a Prepared,
}

impl<'a> Member<'a> {
    fn weight(self) -> u64 {
        u64::from(self.content.size) + OVERHEAD
    }

    fn features(self) -> impl Iterator<Item = usize> + use<'a> {
        let Features(features) = &self.content.features;
        features.iter().map(|&feature| feature as usize)
    }
}

/// How many members on the left side have a feature, and how many on the right.
type SideCounts = [u32; 2];

/// The contents of each block. `contents` come in order of name.
pub fn group<'a>(contents: &[&'a Prepared], block_size: u64) -> Vec<Vec<&'a Prepared>> {
    let members: Vec<Member<'_>> = contents
        .iter()
        .enumerate()
        .map(|(rank, &content)| Member { rank, content })
        .collect();

    let mut groups = Vec::new();
    let mut counts = vec![SideCounts::default(); 1 << FEATURE_BITS];
    let mut pending = vec![members];
    while let Some(mut part) = pending.pop() {
        let weight: u64 = part.iter().map(|member| member.weight()).sum();
        let blocks = weight.div_ceil(block_size);
        if blocks > 1 && part.len() > 1 {
            let left_weight = weight / blocks * (blocks / 2);
            for _ in 0..ROUNDS {
                sort_by_attraction(&mut part, left_weight, &mut counts);
            }
            let right = part.split_off(cut_position(&part, left_weight));
            pending.push(right);
            pending.push(part);
        } else if !part.is_empty() {
            part.sort_by_key(|member| member.rank);
            groups.push(part.into_iter().map(|member| member.content).collect());
        }
    }
    groups
}

/// Where the right side starts. Neither side is empty.
fn cut_position(part: &[Member<'_>], left_weight: u64) -> usize {
    let weights = part.iter().map(|member| member.weight());
    count_that_fit(weights, left_weight).clamp(1, part.len() - 1)
}

/// How many of the first `sizes` fit in `room` together.
pub fn count_that_fit(sizes: impl Iterator<Item = u64>, mut room: u64) -> usize {
    let mut count = 0;
    for size in sizes {
        if size > room {
            break;
        }
        room -= size;
        count += 1;
    }
    count
}

/// Sorts the members by how strongly the right side draws them. `counts` is indexed by feature, and
/// is all zeros before and after.
fn sort_by_attraction(part: &mut [Member<'_>], left_weight: u64, counts: &mut [SideCounts]) {
    let cut = cut_position(part, left_weight);
    for (at, member) in part.iter().enumerate() {
        let side = usize::from(at >= cut);
        for feature in member.features() {
            counts[feature][side] += 1;
        }
    }

    let mut sorted = Vec::with_capacity(part.len());
    for (at, &member) in part.iter().enumerate() {
        let is_on_right = at >= cut;
        sorted.push((attraction(member, is_on_right, counts), member));
    }
    sorted.sort_by_key(|&(attraction, _)| attraction);

    for (place, (_, member)) in part.iter_mut().zip(sorted) {
        for feature in member.features() {
            counts[feature] = SideCounts::default();
        }
        *place = member;
    }
}

/// How much more the member shares with the others on the right than with those on the left, for
/// its weight.
fn attraction(member: Member<'_>, is_on_right: bool, counts: &[SideCounts]) -> i64 {
    let mut total = 0;
    for feature in member.features() {
        let [left, right] = counts[feature];
        let others_on_left = left - u32::from(!is_on_right);
        let others_on_right = right - u32::from(is_on_right);
        total += rough_log(others_on_right) - rough_log(others_on_left);
    }
    total / member.weight() as i64
}

/// A float's bits are close to its logarithm and, unlike `ln`, the same on every host.
fn rough_log(count: u32) -> i64 {
    i64::from((count as f32 + 0.5).to_bits())
}
