//! Packing over a base: decides which of its blocks are copied.
//!
//! A copied block wastes room on contents that are gone, and on what it would have shared with other blocks. Neither can
//! be told from its sizes, so an update is measured against a fresh pack.

use std::collections::HashMap;

use super::{ContentKey, Packed, Writer};
use crate::limits::MAX_ENTRIES;
use crate::pack::Reader;
use crate::pack::error::Result;

/// An update may exceed a fresh pack by one part in this many.
const SLACK: u64 = 4;
/// The parts of the archive that are packed again, one attempt after another: an eighth, a quarter, a half.
const MERGED_PARTS: [u64; 3] = [8, 4, 2];

impl Writer {
    /// The archive, with blocks of `base` copied as they are, so that a binary diff between the two is small. It does
    /// not need `base` to be read. Replaced modules may linger in those blocks.
    ///
    /// It is never more than 1.25 times the size that [`finish`](Self::finish) gives, however many updates led to
    /// `base`. When it would be, the most wasteful blocks are merged, or else all is packed afresh, and that one diff is
    /// large. If `base` is within the bound and has the same entries, the result is `base`.
    ///
    /// This takes longer than `finish`, since it makes a fresh pack to measure against.
    pub fn finish_with_base(self, base: &Reader<'_>) -> Result<Vec<u8>> {
        let old = self.blocks_in_use(base)?;
        let fresh_blocks = self.pack_all_but(&[])?;
        let fresh = self.assemble(&fresh_blocks)?;
        let fresh_size = fresh.len() as u64;

        let mut first_written = None;
        for copied in attempts(&old, &fresh_blocks) {
            let new = self.pack_all_but(&copied)?;
            let blocks = || copied.iter().copied().chain(&new);
            let archive = self.assemble(blocks())?;
            // A merge must win room at no worse a rate than a fresh pack does, which wins all the slack for all its
            // bytes. Otherwise a chain would stay at the bound, and merge at every update.
            let written = stored_size(&new);
            let merged = written.saturating_sub(*first_written.get_or_insert(written));
            let is_small = archive.len() as u64 + merged / SLACK <= fresh_size + fresh_size / SLACK;
            // The reader refuses more contents than this, named or not.
            if is_small
                && blocks().map(|block| block.contents.len()).sum::<usize>() <= 2 * MAX_ENTRIES
            {
                return Ok(archive);
            }
        }
        Ok(fresh)
    }

    /// The blocks of `base` that hold anything still wanted.
    fn blocks_in_use(&self, base: &Reader<'_>) -> Result<Vec<Packed>> {
        let numbers: Vec<usize> = (0..base.index.blocks.len()).collect();
        let mut blocks = self.on_threads(&numbers, |&number| {
            let identify = |content| {
                base.content_to_vec(content)
                    .map(|bytes| (blake3::hash(&bytes).into(), bytes.len() as u32))
            };
            let contents = base.index.blocks[number]
                .contents
                .clone()
                .map(identify)
                .collect::<Result<_>>()?;
            Ok(Packed {
                frame: base.frame(number)?.to_vec(),
                contents,
            })
        })?;
        blocks.retain(|block| {
            block
                .contents
                .iter()
                .any(|(key, _)| self.contents.contains_key(key))
        });
        Ok(blocks)
    }
}

/// The sets of blocks to try copying: all of `old`, and then ever fewer, without the most wasteful.
fn attempts<'a>(old: &'a [Packed], fresh: &[Packed]) -> Vec<Vec<&'a Packed>> {
    let worths = worths(old, fresh);
    let mut worst_first: Vec<usize> = (0..old.len()).collect();
    worst_first
        .sort_by_key(|&number| (worths[number] << 16) / old[number].frame.len().max(1) as u64);
    let blocks_within = |part: u64| {
        let take = |room: &mut u64, &number: &usize| {
            room.checked_sub(worths[number])
                .inspect(|&left| *room = left)
        };
        worst_first
            .iter()
            .scan(stored_size(fresh) / part, take)
            .count()
    };
    let mut merged_counts: Vec<usize> = [0]
        .into_iter()
        .chain(MERGED_PARTS.map(blocks_within))
        .collect();
    merged_counts.dedup();
    let copied = |merged: usize| {
        let mut numbers = worst_first[merged..].to_vec();
        numbers.sort_unstable();
        numbers.into_iter().map(|number| &old[number]).collect()
    };
    merged_counts
        .into_iter()
        .filter(|&merged| merged < old.len())
        .map(copied)
        .collect()
}

/// For each old block, about how many bytes of the fresh pack hold its contents. Those that are gone count for nothing.
fn worths(old: &[Packed], fresh: &[Packed]) -> Vec<u64> {
    // In 256ths of a byte, since a content may take less than one.
    let mut shares: HashMap<&ContentKey, u64> = HashMap::new();
    for block in fresh {
        let decoded: u64 = block
            .contents
            .iter()
            .map(|&(_, size)| u64::from(size))
            .sum();
        let share = |size: u32| {
            (block.frame.len() as u128 * u128::from(size) * 256 / u128::from(decoded.max(1))) as u64
        };
        shares.extend(block.contents.iter().map(|(key, size)| (key, share(*size))));
    }
    old.iter()
        .map(|block| {
            block
                .contents
                .iter()
                .filter_map(|(key, _)| shares.get(key))
                .sum::<u64>()
                / 256
        })
        .collect()
}

fn stored_size(blocks: &[Packed]) -> u64 {
    blocks.iter().map(|block| block.frame.len() as u64).sum()
}
