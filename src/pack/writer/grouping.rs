//! Decides which contents share a block, so that what they have in common is stored once.
//!
//! The contents are halved again and again, each time moving them to the side that holds more of their features
//! (recursive graph bisection, after Dhulipala and others, 2016).

use super::Prepared;
use crate::hash::Digest;
use crate::spirv::HEADER_WORDS;

/// Features are hashes of this many bits.
const FEATURE_BITS: u32 = 18;
/// One run in this many is a feature.
const SAMPLING: u64 = 8;
const ROUNDS: usize = 6;

/// A sample of the runs of opcodes in a module.
pub struct Features(Box<[u32]>);

impl Features {
    pub fn of(bytes: &[u8]) -> Self {
        let words = bytes.as_chunks().0.get(HEADER_WORDS..).unwrap_or_default();
        let (mut features, mut recent, mut at) = (Vec::new(), 0u64, 0);
        while let Some(first) = words.get(at).map(|&word| u32::from_le_bytes(word)) {
            recent = recent << 8 ^ Digest::of(first).finish() >> 48;
            let hash = Digest::of(recent).finish();
            if hash.is_multiple_of(SAMPLING) {
                features.push((hash >> (64 - FEATURE_BITS)) as u32);
            }
            at += (first as usize >> 16).max(1);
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
    /// Even an empty content takes some room.
    fn weight(self) -> u64 {
        u64::from(self.content.size) + 64
    }

    fn features(self) -> impl Iterator<Item = usize> + use<'a> {
        self.content
            .features
            .0
            .iter()
            .map(|&feature| feature as usize)
    }
}

pub fn group<'a>(contents: &[&'a Prepared], block_size: u64) -> Vec<Vec<&'a Prepared>> {
    let (mut groups, mut counts) = (Vec::new(), vec![[0; 2]; 1 << FEATURE_BITS]);
    let mut pending: Vec<Vec<Member<'_>>> = vec![
        (0..)
            .zip(contents)
            .map(|(rank, &content)| Member { rank, content })
            .collect(),
    ];
    while let Some(mut part) = pending.pop() {
        let weight: u64 = part.iter().map(|member| member.weight()).sum();
        let blocks = weight.div_ceil(block_size);
        if blocks > 1 && part.len() > 1 {
            let left_weight = weight / blocks * (blocks / 2);
            (0..ROUNDS).for_each(|_| pull_apart(&mut part, left_weight, &mut counts));
            let right = part.split_off(middle(&part, left_weight));
            pending.extend([right, part]);
        } else if !part.is_empty() {
            part.sort_by_key(|member| member.rank);
            groups.push(part.into_iter().map(|member| member.content).collect());
        }
    }
    groups
}

fn middle(part: &[Member<'_>], left_weight: u64) -> usize {
    let room = part.iter().scan(left_weight, |room, member| {
        room.checked_sub(member.weight())
            .inspect(|&left| *room = left)
    });
    room.count().clamp(1, part.len() - 1)
}

/// Sorts the members by how strongly the right side draws them. `counts` is all zeros before and after.
fn pull_apart(part: &mut [Member<'_>], left_weight: u64, counts: &mut [[u32; 2]]) {
    let middle = middle(part, left_weight);
    for (at, member) in part.iter().enumerate() {
        member
            .features()
            .for_each(|feature| counts[feature][usize::from(at >= middle)] += 1);
    }
    // A float's bits are close to its logarithm and, unlike `ln`, the same on every host.
    let log = |count: u32| i64::from((count as f32 + 0.5).to_bits());
    let pull = |(at, &member): (usize, &Member<'_>)| {
        let of_feature = |feature: usize| {
            let [left, right] = counts[feature];
            log(right - u32::from(at >= middle)) - log(left - u32::from(at < middle))
        };
        member.features().map(of_feature).sum::<i64>() / member.weight() as i64
    };
    let mut pulled: Vec<(i64, Member<'_>)> = part
        .iter()
        .enumerate()
        .map(pull)
        .zip(part.iter().copied())
        .collect();
    pulled.sort_by_key(|entry| entry.0);
    for (place, (_, member)) in part.iter_mut().zip(pulled) {
        member
            .features()
            .for_each(|feature| counts[feature] = [0; 2]);
        *place = member;
    }
}
