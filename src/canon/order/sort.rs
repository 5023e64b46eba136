//! A stable sort that works out each key once and compares plain numbers, which needs no branches.

use std::cmp::Ordering;

use crate::spirv::Id;

/// A module has fewer instructions than this many bits can count.
const INDEX_BITS: u32 = 28;
const INDEX_MASK: usize = (1 << INDEX_BITS) - 1;

/// Keys have up to 100 bits. `tie` orders the ids with equal keys.
pub fn sort_ids(list: &mut [Id], key: impl Fn(Id) -> u128, tie: impl Fn(Id, Id) -> Ordering) {
    if list.len() < 2 {
        return;
    }

    // Each entry is a key above an index, which keeps equal keys in their order.
    let mut entries: Vec<u128> = list
        .iter()
        .enumerate()
        .map(|(index, &id)| (key(id) << INDEX_BITS) | index as u128)
        .collect();
    entries.sort_unstable();

    let unsorted = list.to_vec();
    for (id, &entry) in list.iter_mut().zip(&entries) {
        *id = unsorted[entry as usize & INDEX_MASK];
    }

    let mut start = 0;
    for equal_keys in entries.chunk_by(|a, b| a >> INDEX_BITS == b >> INDEX_BITS) {
        let end = start + equal_keys.len();
        if equal_keys.len() > 1 {
            list[start..end].sort_by(|&a, &b| tie(a, b));
        }
        start = end;
    }
}
