//! Adding to an archive without its tree, in time that follows the blocks that change.
//!
//! What is new goes into blocks of its own, and replaced contents stay behind without a name. A
//! block is packed again once much of it is dead, or when it is small enough to join the new ones,
//! as in a log-structured merge.

use super::{ContentKey, PackedBlock, PackedContent, Prepared, Writer};
use crate::pack::error::Result;
use crate::pack::{Entry, Reader};

/// A block is packed again when more than one part in this many of its decoded bytes is dead.
const DEAD_PARTS: u64 = 4;
/// A block joins the new contents if it is at most this many times their size. So few small blocks
/// ever pile up, and each content is packed again only a few times.
const MERGE_RATIO: u64 = 2;

impl Writer {
    /// The archive `old`, with this writer's entries added or replaced, and without those that
    /// `keeps` rejects.
    ///
    /// Blocks that need no change are copied without being decoded, so this is far quicker than
    /// packing everything. The result is somewhat larger than a fresh pack, and depends on the
    /// updates that led to it. If nothing changes, it is `old`.
    pub fn finish_update(
        mut self,
        old: &Reader<'_>,
        keeps: impl Fn(&Entry<'_>) -> bool,
    ) -> Result<Vec<u8>> {
        let kept = self.keep_unchanged_entries(old, keeps)?;
        for entry in &kept {
            self.check_fits_beside_entries(entry.name())?;
        }

        let has_changed = !self.names.is_empty() || kept.len() < old.len();
        let is_copied = if has_changed {
            self.blocks_to_copy(old, &kept)
        } else {
            vec![true; old.index.blocks.len()]
        };
        self.add_kept_entries(old, &kept, &is_copied)?;

        let copied: Vec<PackedBlock> = (0..is_copied.len())
            .filter(|&block| is_copied[block])
            .map(|block| copy_block(old, block))
            .collect::<Result<_>>()?;
        let new = self.pack_all_but(&copied.iter().collect::<Vec<_>>())?;
        self.assemble(copied.iter().chain(&new))
    }

    /// Returns the entries of `old` that stay as they are, in order of content. Those that were
    /// added again leave `self.names`, which then has only what is new.
    fn keep_unchanged_entries<'a>(
        &mut self,
        old: &'a Reader<'_>,
        keeps: impl Fn(&Entry<'_>) -> bool,
    ) -> Result<Vec<Entry<'a>>> {
        let mut kept = Vec::new();
        for entry in old.entries_as_stored() {
            let stays = match self.names.get(entry.name()) {
                Some(key) => has_content(&entry, &self.contents[key])?,
                None => keeps(&entry),
            };
            if stays {
                self.names.remove(entry.name());
                kept.push(entry);
            }
        }
        Ok(kept)
    }

    /// Adds the names of the kept entries, and the contents whose blocks are not copied.
    fn add_kept_entries(
        &mut self,
        old: &Reader<'_>,
        kept: &[Entry<'_>],
        is_copied: &[bool],
    ) -> Result<()> {
        for aliases in kept.chunk_by(share_content) {
            let first = aliases[0];
            let key = if is_copied[old.index.block_of(first.content())] {
                placeholder_key(first.content())
            } else {
                let content = Prepared::new(&first.to_vec()?)?;
                let key = content.key;
                self.contents.insert(key, content);
                key
            };
            for entry in aliases {
                self.names.insert(entry.name().to_vec(), key);
            }
        }
        Ok(())
    }

    /// Whether each block of `old` is copied. `kept` is in order of content, and `self.names` has
    /// only what is new.
    fn blocks_to_copy(&self, old: &Reader<'_>, kept: &[Entry<'_>]) -> Vec<bool> {
        let block_count = old.index.blocks.len();
        let mut live_weights = vec![0; block_count];
        for aliases in kept.chunk_by(share_content) {
            let first = aliases[0];
            live_weights[old.index.block_of(first.content())] += weight(first.size());
        }

        let new_contents = self.names.values().map(|key| &self.contents[key]);
        let mut repacked_weight: u64 = new_contents
            .map(|content| weight(content.size as usize))
            .sum();
        let mut is_copied = vec![true; block_count];
        for (block, &live_weight) in live_weights.iter().enumerate() {
            if has_too_much_dead(old, block, live_weight) {
                is_copied[block] = false;
                repacked_weight += live_weight;
            }
        }

        let mut smallest_first: Vec<usize> =
            (0..block_count).filter(|&block| is_copied[block]).collect();
        smallest_first.sort_by_key(|&block| live_weights[block]);
        for block in smallest_first {
            let largest_merged = (MERGE_RATIO * repacked_weight).min(self.block_size() / 2);
            if live_weights[block] > largest_merged {
                break;
            }
            is_copied[block] = false;
            repacked_weight += live_weights[block];
        }
        is_copied
    }
}

/// Even an empty content counts for something, so a block with one is never taken for dead.
fn weight(size: usize) -> u64 {
    size as u64 + 1
}

fn has_too_much_dead(old: &Reader<'_>, block: usize, live_weight: u64) -> bool {
    let sizes = &old.index.sizes[old.index.blocks[block].contents.clone()];
    let whole_weight: u64 = sizes.iter().map(|&size| weight(size as usize)).sum();
    (whole_weight - live_weight) * DEAD_PARTS > whole_weight
}

/// Decodes the entry only if the sizes agree.
fn has_content(entry: &Entry<'_>, content: &Prepared) -> Result<bool> {
    if entry.size() != content.size as usize {
        return Ok(false);
    }
    Ok(blake3::hash(&entry.to_vec()?) == content.key)
}

fn share_content(a: &Entry<'_>, b: &Entry<'_>) -> bool {
    a.content() == b.content()
}

/// Copies a block without decoding it.
fn copy_block(old: &Reader<'_>, block: usize) -> Result<PackedBlock> {
    let numbers = old.index.blocks[block].contents.clone();
    let contents = numbers
        .map(|content| PackedContent {
            key: placeholder_key(content),
            size: old.index.sizes[content],
        })
        .collect();
    let frame = old.frame(block)?.to_vec();
    Ok(PackedBlock { frame, contents })
}

/// Stands for a content of the old archive, which then need not be decoded to get its hash.
fn placeholder_key(content: usize) -> ContentKey {
    let mut key = ContentKey::default();
    key[..8].copy_from_slice(&(content as u64).to_le_bytes());
    key
}
