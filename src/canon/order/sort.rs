//! A stable sort that works out each key once and compares plain numbers, which needs no branches.

use std::cmp::Ordering;

use crate::spirv::Id;

/// A module has fewer instructions than this many bits can count.
const INDEX_BITS: u32 = 28;

/// Keys have up to 100 bits. `tie` orders the ids with equal keys.
pub fn sort_ids(list: &mut [Id], key: impl Fn(Id) -> u128, tie: impl Fn(Id, Id) -> Ordering) {
    if list.len() < 2 {
        return;
    }
    let mut keyed: Vec<u128> = list
        .iter()
        .enumerate()
        .map(|(index, &id)| key(id) << INDEX_BITS | index as u128)
        .collect();
    keyed.sort_unstable();
    let (unsorted, mut rest) = (list.to_vec(), list);
    for equals in keyed.chunk_by(|a, b| a >> INDEX_BITS == b >> INDEX_BITS) {
        let part = rest.split_off_mut(..equals.len()).unwrap_or_default();
        part.iter_mut()
            .zip(equals)
            .for_each(|(id, &entry)| *id = unsorted[entry as usize % (1 << INDEX_BITS)]);
        if part.len() > 1 {
            part.sort_by(|&a, &b| tie(a, b));
        }
    }
}
