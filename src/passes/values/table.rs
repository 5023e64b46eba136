//! The hash table of value numbering: for each digest, the latest instruction that has it.

use crate::spirv::Id;

/// Open addressing with linear probing. The digests are mixed already, so a general map would only
/// hash them again, and this is the hottest look-up of all the passes.
#[derive(Default)]
pub struct ValueTable {
    /// Its length is a power of two, and at least half of it is vacant.
    buckets: Vec<Bucket>,
}

#[derive(Clone, Copy, Default)]
struct Bucket {
    /// The digest's high half. Its low half gives the position.
    tag: u32,
    /// `Id::NONE` if the bucket is vacant.
    latest: Id,
}

impl ValueTable {
    /// Empties the table, which may then take up to `count` instructions.
    pub fn reset(&mut self, count: usize) {
        self.buckets.clear();
        let length = (2 * count).next_power_of_two();
        self.buckets.resize(length, Bucket::default());
    }

    /// The latest instruction with this digest, or `Id::NONE` for the caller to overwrite.
    #[inline]
    pub fn entry(&mut self, digest: u64) -> &mut Id {
        let mask = self.buckets.len() - 1;
        let tag = (digest >> u32::BITS) as u32;
        let mut index = digest as usize & mask;
        while self.buckets[index].latest.is_some() && self.buckets[index].tag != tag {
            index = (index + 1) & mask;
        }
        let bucket = &mut self.buckets[index];
        bucket.tag = tag;
        &mut bucket.latest
    }
}
