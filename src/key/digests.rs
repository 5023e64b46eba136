//! Digests for the items without a number, which no code refers to. They may form cycles, through pointers.
//!
//! This is partition refinement: each round's digests see one reference further. Once a round tells no more items
//! apart, no later one would, and the digests determine each item to any depth.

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
    let (mut digests, mut classes) = (IdMap::default(), unnumbered.len().min(1));
    for _ in 0..MAX_KEY_ROUNDS {
        let digest_of = |&item: &Id| {
            digest(&record(items, item, &|used| {
                Reference::to(used, numbers, &digests)
            }))
        };
        let round: Vec<Digest> = unnumbered.iter().map(digest_of).collect();
        unnumbered
            .iter()
            .zip(&round)
            .for_each(|(&item, &digest)| digests[item] = digest);
        let distinct = round.into_iter().collect::<HashSet<_>>().len();
        if distinct == classes {
            return Ok(digests);
        }
        classes = distinct;
    }
    Err(Error::new(ErrorKind::UnusedChainTooLong))
}

fn digest(words: &[u32]) -> Digest {
    bytemuck::cast::<[u8; 32], Digest>(blake3::hash(&little_endian(words)).into()).map(u32::from_le)
}
