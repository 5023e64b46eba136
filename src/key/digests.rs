//! Digests for the items without a number, which no code refers to. They may form cycles, through
//! pointers.
//!
//! This is partition refinement: each round's digests see one reference further. Once a round tells
//! no more items apart, no later one would, and the digests determine each item to any depth.

use std::collections::HashSet;

use super::items::Items;
use super::record::{Digest, Reference, record};
use crate::error::{Error, ErrorKind, Result};
use crate::formats::bytes::little_endian;
use crate::limits::MAX_KEY_ROUNDS;
use crate::spirv::{Id, IdMap};

pub fn refine(
    items: &Items<'_>,
    unnumbered: &[Id],
    numbers: &IdMap<Option<u32>>,
) -> Result<IdMap<Digest>> {
    let mut digests = IdMap::default();
    // The digests all start as zeros, so the items are in one class, if there are any.
    let mut class_count = unnumbered.len().min(1);

    for _ in 0..MAX_KEY_ROUNDS {
        let refer = |used| Reference::to(used, numbers, &digests);
        let new_digests: Vec<Digest> = unnumbered
            .iter()
            .map(|&item| digest(&record(items, item, &refer)))
            .collect();
        for (&item, &digest) in unnumbered.iter().zip(&new_digests) {
            digests[item] = digest;
        }

        let classes: HashSet<Digest> = new_digests.into_iter().collect();
        if classes.len() == class_count {
            return Ok(digests);
        }
        class_count = classes.len();
    }
    Err(Error::new(ErrorKind::UnusedChainTooLong))
}

/// The hash of `words`, read as little-endian words.
fn digest(words: &[u32]) -> Digest {
    let hash = blake3::hash(&little_endian(words));
    let digest: Digest = bytemuck::cast(*hash.as_bytes());
    digest.map(u32::from_le)
}
