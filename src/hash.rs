//! Hashing. Nothing else names fxhash.

use std::hash::{BuildHasherDefault, Hash, Hasher};

use fxhash::FxHasher64;

/// A map for look-ups only: its order must never reach the output.
pub type Map<K, V> = std::collections::HashMap<K, V, BuildHasherDefault<MapHasher>>;

/// A set for look-ups only: its order must never reach the output.
pub type Set<K> = std::collections::HashSet<K, BuildHasherDefault<MapHasher>>;

/// Empties a map for about `size` entries. Clearing takes time for its whole capacity, which every
/// small function after a huge one would pay again.
pub fn reset<K: Eq + Hash, V>(map: &mut Map<K, V>, size: usize) {
    const MIN_CAPACITY: usize = 1024;
    map.clear();
    map.shrink_to(size.max(MIN_CAPACITY));
}

/// fxhash, with its strong high bits rotated into the weak low ones, by which tables index.
#[derive(Default)]
pub struct MapHasher(FxHasher64);

impl Hasher for MapHasher {
    fn write(&mut self, bytes: &[u8]) {
        self.0.write(bytes);
    }

    fn write_u8(&mut self, value: u8) {
        self.0.write_u8(value);
    }

    fn write_u16(&mut self, value: u16) {
        self.0.write_u16(value);
    }

    fn write_usize(&mut self, value: usize) {
        self.0.write_usize(value);
    }

    fn write_u32(&mut self, value: u32) {
        self.0.write_u32(value);
    }

    fn write_u64(&mut self, value: u64) {
        self.0.write_u64(value);
    }

    fn finish(&self) -> u64 {
        self.0.finish().rotate_left(26)
    }
}

/// A content hash that is the same on every host, because fxhash is fed whole 64-bit values only.
///
/// It guides order and numbering, and finds candidates to compare. It is never proof that two
/// things are equal.
#[derive(Clone)]
pub struct Digest(FxHasher64);

impl Digest {
    /// Without a seed, zero words would leave a fresh state at zero.
    const SEED: u64 = 0x9E37_79B9_7F4A_7C15;
    const MIX_MULTIPLIER: u64 = 0xD6E8_FEB8_6659_FD93;

    #[inline]
    pub fn of(first: impl Into<u64>) -> Self {
        Self(FxHasher64::default()).with(Self::SEED ^ first.into())
    }

    #[inline]
    pub fn with(mut self, value: impl Into<u64>) -> Self {
        self.0.write_u64(value.into());
        self
    }

    #[inline]
    pub fn with_all<T: Into<u64>>(self, values: impl IntoIterator<Item = T>) -> Self {
        values.into_iter().fold(self, Self::with)
    }

    /// Folds the strong high bits into the weak low ones.
    #[inline]
    pub fn finish(self) -> u64 {
        let state = self.0.finish();
        let mixed = (state ^ (state >> 32)).wrapping_mul(Self::MIX_MULTIPLIER);
        mixed ^ (mixed >> 32)
    }
}

#[cfg(test)]
mod tests {
    use super::Digest;

    #[test]
    fn digests_are_pinned() {
        assert_eq!(Digest::of(0u32).finish(), 0x7f9fcd6d6a73dbe8);
        assert_eq!(
            Digest::of(43u32).with_all([0u32, 1, u32::MAX]).finish(),
            0xe914c06cea2972bc
        );
    }
}
