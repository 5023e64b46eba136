//! Adding to an archive without its tree, in time that follows the blocks that change.
//!
//! What is new goes into blocks of its own, and replaced contents stay behind without a name. A block is packed again
//! once much of it is dead, or when it is small enough to join the new ones, as in a log-structured merge.

use super::{ContentKey, Packed, Prepared, Writer};
use crate::pack::error::Result;
use crate::pack::{Entry, Reader};

/// A block is packed again when more than one part in this many of its decoded bytes is dead.
const DEAD_PARTS: u64 = 4;
/// A block joins the new contents if it is at most this many times their size. So few small blocks ever pile up, and
/// each content is packed again only a few times.
const MERGE_RATIO: u64 = 2;

/// Stands for a content of the old archive, which need not be decoded to get its hash.
fn stand_in(content: usize) -> ContentKey {
    let mut key = ContentKey::default();
    key[..8].copy_from_slice(&(content as u64).to_le_bytes());
    key
}

impl Writer {
    /// The archive `old`, with this writer's entries added or replaced, and without those that `keeps` rejects.
    ///
    /// Blocks that need no change are copied without being decoded, so this is far quicker than packing everything. The
    /// result is somewhat larger than a fresh pack, and depends on the updates that led to it. If nothing changes, it is
    /// `old`.
    pub fn finish_update(
        mut self,
        old: &Reader<'_>,
        keeps: impl Fn(&Entry<'_>) -> bool,
    ) -> Result<Vec<u8>> {
        let mut kept = Vec::new();
        for entry in old.entries_as_stored() {
            let stays = match self.names.get(entry.name()) {
                Some(key) => {
                    self.contents[key].size as usize == entry.size()
                        && blake3::hash(&entry.to_vec()?) == *key
                }
                None => keeps(&entry),
            };
            if stays {
                self.names.remove(entry.name());
                kept.push(entry);
            }
        }
        for entry in &kept {
            self.check_fits_beside_entries(entry.name())?;
        }
        let has_changed = !self.names.is_empty() || kept.len() < old.len();
        let is_copied = if has_changed {
            self.blocks_to_copy(old, &kept)
        } else {
            vec![true; old.index.blocks.len()]
        };
        for equals in kept.chunk_by(|a, b| a.content() == b.content()) {
            let mut key = stand_in(equals[0].content());
            if !is_copied[old.index.block_of(equals[0].content())] {
                let content = Prepared::new(&equals[0].to_vec()?)?;
                key = content.key;
                self.contents.insert(key, content);
            }
            self.names
                .extend(equals.iter().map(|entry| (entry.name().into(), key)));
        }
        let copy = |number: usize| {
            let contents = old.index.blocks[number].contents.clone();
            let contents = contents
                .map(|content| (stand_in(content), old.index.sizes[content]))
                .collect();
            Ok(Packed {
                frame: old.frame(number)?.to_vec(),
                contents,
            })
        };
        let copied: Vec<Packed> = (0..is_copied.len())
            .filter(|&number| is_copied[number])
            .map(copy)
            .collect::<Result<_>>()?;
        let new = self.pack_all_but(&copied.iter().collect::<Vec<_>>())?;
        self.assemble(copied.iter().chain(&new))
    }

    /// `kept` is in order of content, and `self.names` has only what is new.
    fn blocks_to_copy(&self, old: &Reader<'_>, kept: &[Entry<'_>]) -> Vec<bool> {
        // Even an empty content counts for something, so a block with one is never taken for dead.
        let mut live_sizes = vec![0; old.index.blocks.len()];
        for equals in kept.chunk_by(|a, b| a.content() == b.content()) {
            live_sizes[old.index.block_of(equals[0].content())] += equals[0].size() as u64 + 1;
        }
        let is_sound = |(number, &live): (usize, &u64)| {
            let whole =
                (old.index.decoded_size(number) + old.index.blocks[number].contents.len()) as u64;
            (whole - live) * DEAD_PARTS <= whole
        };
        let mut is_copied: Vec<bool> = live_sizes.iter().enumerate().map(is_sound).collect();
        let (mut smallest_first, worn): (Vec<usize>, Vec<usize>) =
            (0..live_sizes.len()).partition(|&number| is_copied[number]);
        let new_sizes = self
            .names
            .values()
            .map(|key| u64::from(self.contents[key].size) + 1);
        let mut gathered: u64 = new_sizes
            .chain(worn.into_iter().map(|number| live_sizes[number]))
            .sum();
        smallest_first.sort_by_key(|&number| live_sizes[number]);
        for number in smallest_first {
            let size = live_sizes[number];
            if size > MERGE_RATIO * gathered || size > self.block_size() / 2 {
                break;
            }
            (is_copied[number], gathered) = (false, gathered + size);
        }
        is_copied
    }
}
