//! Sharing out each block's stored bytes among its contents.
//!
//! zstd stores a sequence of bytes once, however many contents of the block have it. So each
//! distinct *shingle*, a run of 8 bytes in a content's streams, costs the same, and the contents
//! that have it share that cost equally. One of a hundred permutations then costs little, and a
//! module that is like no other costs much, whatever their sizes.

use super::block::Block;
use super::error::Result;
use super::reader::Reader;
use crate::hash::{Digest, Map};

type Shingle = u64;

/// One shingle in this many is counted. Its hash decides, so all its holders agree.
const SAMPLING: u64 = 4;

impl Reader<'_> {
    /// About how many stored bytes each entry accounts for, by index. Entries with equal bytes
    /// share one cost. The header, the index and the dead bytes are nobody's.
    pub(crate) fn entry_costs(&self) -> Result<Vec<f64>> {
        let mut content_costs = Vec::new();
        for info in &self.index.blocks {
            if info.contents.is_empty() {
                continue;
            }
            let (block, _) = self.locate(info.contents.start)?;
            let weights = weights(&block);
            let bytes_per_weight = f64::from(info.stored_size) / weights.iter().sum::<f64>();
            content_costs.extend(weights.iter().map(|weight| weight * bytes_per_weight));
        }

        let mut name_counts = vec![0.0; content_costs.len()];
        for entry in self.entries() {
            name_counts[entry.content()] += 1.0;
        }
        let contents = self.entries().map(|entry| entry.content());
        Ok(contents
            .map(|content| content_costs[content] / name_counts[content])
            .collect())
    }
}

/// How many shingles each content pays for.
fn weights(block: &Block) -> Vec<f64> {
    /// Even a content without a shingle has its separators.
    const LEAST_WEIGHT: f64 = 1.0;

    let contents = 0..block.content_count();
    let shingles: Vec<Vec<Shingle>> = contents.map(|content| shingles(block, content)).collect();
    let mut holder_counts: Map<Shingle, u32> = Map::default();
    for &shingle in shingles.iter().flatten() {
        *holder_counts.entry(shingle).or_default() += 1;
    }

    let share = |shingle: &Shingle| 1.0 / f64::from(holder_counts[shingle]);
    let weight = |own: &Vec<Shingle>| LEAST_WEIGHT + own.iter().map(share).sum::<f64>();
    shingles.iter().map(weight).collect()
}

/// The sampled ones, each once.
fn shingles(block: &Block, content: usize) -> Vec<Shingle> {
    let mut shingles = Vec::new();
    for part in block.parts_of(content) {
        let windows = part.windows(size_of::<Shingle>());
        let all = windows.map(|run| Shingle::from_le(bytemuck::pod_read_unaligned(run)));
        shingles
            .extend(all.filter(|&shingle| Digest::of(shingle).finish().is_multiple_of(SAMPLING)));
    }
    shingles.sort_unstable();
    shingles.dedup();
    shingles
}
