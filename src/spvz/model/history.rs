//! Finds an earlier instruction that the present one is likely to resemble.
//!
//! Each instruction leaves a token for its shape, for each operand, and for its result. While an
//! earlier instruction is followed, its tokens are the predictions for the present one's.

use std::hint::select_unpredictable;

use super::HASH_MULTIPLIER;

const MIN_TOKENS: usize = 1 << 8;
/// So 16 bits hold a place in the ring.
const MAX_TOKENS: usize = 1 << 16;
const PLACE_MASK: u32 = 0xFFFF;
const INDEX_BITS: u32 = 11;
const LATEST_SLOTS: usize = 1024;
const MAX_STRENGTH: u32 = 15;
/// The strength of an instruction that has the same shape, and comes after the same tokens.
const FOUND_STRENGTH: u32 = 3;

pub struct History {
    /// A ring, indexed by the low bits of a count.
    tokens: Vec<u32>,
    /// How many tokens have been pushed.
    end: u32,
    /// Where the next prediction is.
    cursor: u32,
    /// Grows with the instructions whose shapes agreed.
    strength: u32,
    /// A bit for each of the latest predictions that failed, the latest lowest.
    misses: u32,
    /// By a hash of a shape and the tokens before it: 16 more bits of that hash, and where the
    /// shape's token is.
    index: Box<[u32; 1 << INDEX_BITS]>,
    /// By shape, where its latest token is.
    latest: Box<[u16; LATEST_SLOTS]>,
    /// A hash of the present instruction's tokens.
    digest: u32,
}

impl History {
    pub fn new(word_count: usize) -> Self {
        let token_count = word_count.clamp(MIN_TOKENS, MAX_TOKENS).next_power_of_two();
        Self {
            tokens: vec![0; token_count],
            end: 0,
            cursor: 0,
            strength: 0,
            misses: 0,
            index: bytemuck::zeroed_box(),
            latest: bytemuck::zeroed_box(),
            digest: 0,
        }
    }

    #[inline(always)]
    pub fn prediction(&self) -> u32 {
        self.tokens[self.cursor as usize & (self.tokens.len() - 1)]
    }

    /// Whether a prediction is worth a flag of its own.
    #[inline(always)]
    pub fn is_strong(&self) -> bool {
        self.strength > FOUND_STRENGTH
    }

    /// How far predictions can be trusted, in 6 bits.
    #[inline(always)]
    pub fn trust(&self) -> usize {
        let last_four_misses = self.misses % 16;
        ((last_four_misses << 2) | (self.strength / 4)) as usize
    }

    /// Records whether a prediction held.
    #[inline(always)]
    pub fn note(&mut self, is_hit: bool) {
        self.misses = (self.misses << 1) | u32::from(!is_hit);
    }

    #[inline(always)]
    pub fn push(&mut self, token: u32) {
        let mask = self.tokens.len() - 1;
        self.tokens[self.end as usize & mask] = token;
        self.end = self.end.wrapping_add(1);
        self.cursor = self.cursor.wrapping_add(1);
        self.digest = (self.digest.rotate_left(13) ^ token).wrapping_mul(HASH_MULTIPLIER);
    }

    /// Starts an instruction, and settles which one it follows: the same as before if that has
    /// agreed for long, or else the latest with the same shape after the same tokens, or else the
    /// latest with the same shape.
    #[inline(always)]
    pub fn begin(&mut self, shape: u16) {
        let agrees = self.prediction() == u32::from(shape);
        let hash = (self.digest ^ u32::from(shape)).wrapping_mul(HASH_MULTIPLIER);

        // This instruction takes the place of the earlier ones in both tables.
        let index_slot = (hash >> (u32::BITS - INDEX_BITS)) as usize;
        let entry = (hash << 16) | (self.end & PLACE_MASK);
        let found = std::mem::replace(&mut self.index[index_slot], entry);
        let latest_slot = usize::from(shape) % LATEST_SLOTS;
        let latest = std::mem::replace(&mut self.latest[latest_slot], self.end as u16);

        // The processor cannot predict these choices, so none of them is a branch.
        let grown_strength = (self.strength + 1).min(MAX_STRENGTH);
        let cursor = select_unpredictable(agrees, self.cursor, latest.into());
        let strength = select_unpredictable(agrees, grown_strength, 0);
        let has_same_hash = (found ^ entry) >> 16 == 0;
        let is_found_better = (strength < FOUND_STRENGTH) & has_same_hash;
        self.cursor = select_unpredictable(is_found_better, found & PLACE_MASK, cursor);
        self.strength = select_unpredictable(is_found_better, FOUND_STRENGTH, strength);

        self.digest = 0;
        self.push(shape.into());
    }
}
