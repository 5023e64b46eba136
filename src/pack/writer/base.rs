//! Packing over a base: decides which of its blocks are copied.
//!
//! A copied block wastes room on contents that are gone, and on what it would have shared with
//! other blocks. Neither can be told from its sizes, so an update is measured against a fresh pack.

use std::collections::HashMap;

use super::grouping::count_that_fit;
use super::{ContentKey, PackedBlock, PackedContent, Writer};
use crate::pack::Reader;
use crate::pack::error::Result;
use crate::pack::index::MAX_CONTENTS;

/// An update may exceed a fresh pack by one part in this many.
const SLACK: u64 = 4;
/// The parts of the archive that are packed again, one attempt after another: an eighth, a quarter,
/// a half.
const MERGED_PARTS: [u64; 3] = [8, 4, 2];
/// A content's share of a block is counted in these parts of a byte, since it may be less than one.
const SHARES_PER_BYTE: u64 = 256;

impl Writer {
    /// The archive, with blocks of `base` copied as they are, so that a binary diff between the two
    /// is small. It does not need `base` to be read. Replaced modules may linger in those blocks.
    ///
    /// It is never more than 1.25 times the size that [`finish`](Self::finish) gives, however many
    /// updates led to `base`. When it would be, the most wasteful blocks are merged, or else all is
    /// packed afresh, and that one diff is large. If `base` is within the bound and has the same
    /// entries, the result is `base`.
    ///
    /// This takes longer than `finish`, since it makes a fresh pack to measure against.
    pub fn finish_with_base(self, base: &Reader<'_>) -> Result<Vec<u8>> {
        let old = self.blocks_in_use(base)?;
        let fresh_blocks = self.pack_all_but(&[])?;
        let fresh = self.assemble(&fresh_blocks)?;
        let size_limit = fresh.len() as u64 + fresh.len() as u64 / SLACK;

        let mut written_without_merging = None;
        for copied in attempts(&old, &fresh_blocks) {
            let new = self.pack_all_but(&copied)?;
            let blocks = copied.iter().copied().chain(&new);
            let archive = self.assemble(blocks.clone())?;

            // A merge must win room at no worse a rate than a fresh pack does, which wins all the
            // slack for all its bytes. Otherwise a chain of updates would stay at the bound, and
            // merge every time.
            let written = stored_size(&new);
            let unavoidable = *written_without_merging.get_or_insert(written);
            let merge_penalty = written.saturating_sub(unavoidable) / SLACK;
            let is_small = archive.len() as u64 + merge_penalty <= size_limit;

            // The reader limits the contents, named or not.
            let content_count: usize = blocks.map(|block| block.contents.len()).sum();
            if is_small && content_count <= MAX_CONTENTS {
                return Ok(archive);
            }
        }
        Ok(fresh)
    }

    /// The blocks of `base` that hold anything still wanted.
    fn blocks_in_use(&self, base: &Reader<'_>) -> Result<Vec<PackedBlock>> {
        let numbers: Vec<usize> = (0..base.index.blocks.len()).collect();
        let mut blocks = self.make_blocks(&numbers, |&number| copy_and_hash(base, number))?;
        let is_wanted = |content: &PackedContent| self.contents.contains_key(&content.key);
        blocks.retain(|block| block.contents.iter().any(is_wanted));
        Ok(blocks)
    }
}

/// Copies a block of `base`, and decodes its contents to learn their keys.
fn copy_and_hash(base: &Reader<'_>, block: usize) -> Result<PackedBlock> {
    let mut contents = Vec::new();
    for content in base.index.blocks[block].contents.clone() {
        let bytes = base.content_to_vec(content)?;
        contents.push(PackedContent {
            key: blake3::hash(&bytes).into(),
            size: bytes.len() as u32,
        });
    }
    let frame = base.frame(block)?.to_vec();
    Ok(PackedBlock { frame, contents })
}

/// The sets of blocks to try copying: all of `old`, and then ever fewer, without the most wasteful.
fn attempts<'a>(old: &'a [PackedBlock], fresh: &[PackedBlock]) -> Vec<Vec<&'a PackedBlock>> {
    let worths = worths(old, fresh);
    // Worth per stored byte, with 16 bits of fraction.
    let efficiency = |number: usize| (worths[number] << 16) / old[number].frame.len().max(1) as u64;
    let mut worst_first: Vec<usize> = (0..old.len()).collect();
    worst_first.sort_by_key(|&number| efficiency(number));

    let mut merged_counts = vec![0];
    for part in MERGED_PARTS {
        let sizes = worst_first.iter().map(|&number| worths[number]);
        merged_counts.push(count_that_fit(sizes, stored_size(fresh) / part));
    }
    merged_counts.dedup();
    merged_counts.retain(|&count| count < old.len());

    let mut attempts = Vec::new();
    for merged_count in merged_counts {
        let mut copied = worst_first[merged_count..].to_vec();
        copied.sort_unstable();
        attempts.push(copied.into_iter().map(|number| &old[number]).collect());
    }
    attempts
}

/// For each old block, about how many bytes of the fresh pack hold its contents. Those that are
/// gone count for nothing.
fn worths(old: &[PackedBlock], fresh: &[PackedBlock]) -> Vec<u64> {
    let shares = shares(fresh);
    let mut worths = Vec::with_capacity(old.len());
    for block in old {
        let contents = block.contents.iter();
        let total: u64 = contents
            .filter_map(|content| shares.get(&content.key))
            .sum();
        worths.push(total / SHARES_PER_BYTE);
    }
    worths
}

/// Shares out each block's stored size among its contents, by their decoded sizes.
fn shares(blocks: &[PackedBlock]) -> HashMap<&ContentKey, u64> {
    let mut shares = HashMap::new();
    for block in blocks {
        let sizes = block
            .contents
            .iter()
            .map(|content| u128::from(content.size));
        let decoded_size = sizes.sum::<u128>().max(1);
        let all_shares = block.frame.len() as u128 * u128::from(SHARES_PER_BYTE);
        for content in &block.contents {
            let share = all_shares * u128::from(content.size) / decoded_size;
            shares.insert(&content.key, share as u64);
        }
    }
    shares
}

fn stored_size(blocks: &[PackedBlock]) -> u64 {
    blocks.iter().map(|block| block.frame.len() as u64).sum()
}
