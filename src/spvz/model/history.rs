//! Finds an earlier instruction that the present one is likely to resemble.
//!
//! Each instruction leaves a token for its shape, for each operand, and for its result. While an earlier instruction is
//! followed, its tokens are the predictions for the present one's.

const INDEX_BITS: u32 = 11;
const MAX_STRENGTH: u32 = 15;
/// The strength of an instruction that has the same shape, and comes after the same tokens.
const FOUND_STRENGTH: u32 = 3;

pub struct History {
    /// A ring, indexed by the low bits of a count.
    tokens: Vec<u32>,
    end: u32,
    /// Where the next prediction is.
    cursor: u32,
    /// It grows with the instructions whose shapes agreed.
    strength: u32,
    /// A bit for each of the latest predictions that failed, the latest lowest.
    misses: u32,
    /// By a hash of a shape and the tokens before it: 16 more bits of that hash, and where the shape's token is.
    index: Box<[u32; 1 << INDEX_BITS]>,
    /// By shape, where its latest token is.
    latest: Box<[u16; 1024]>,
    /// A hash of the present instruction's tokens.
    digest: u32,
}

impl History {
    pub fn new(word_count: usize) -> Self {
        let tokens = vec![0; word_count.clamp(1 << 8, 1 << 16).next_power_of_two()];
        Self {
            tokens,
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
        ((self.strength / 4) | (self.misses % 16) << 2) as usize
    }

    #[inline(always)]
    pub fn note(&mut self, is_hit: bool) {
        self.misses = self.misses << 1 | u32::from(!is_hit);
    }

    #[inline(always)]
    pub fn push(&mut self, token: u32) {
        let mask = self.tokens.len() - 1;
        self.tokens[self.end as usize & mask] = token;
        (self.end, self.cursor) = (self.end.wrapping_add(1), self.cursor.wrapping_add(1));
        self.digest = (self.digest.rotate_left(13) ^ token).wrapping_mul(0x9E37_79B1);
    }

    /// Starts an instruction, and settles which one it follows: the same as before if that has agreed for long, or else
    /// the latest with the same shape after the same tokens, or else the latest with the same shape.
    #[inline(always)]
    pub fn begin(&mut self, shape: u16) {
        use std::hint::select_unpredictable as select;
        let agrees = self.prediction() == u32::from(shape);
        let hash = (self.digest ^ u32::from(shape)).wrapping_mul(0x9E37_79B1);
        let own = hash << 16 | self.end & 0xFFFF;
        let found = std::mem::replace(&mut self.index[(hash >> (32 - INDEX_BITS)) as usize], own);
        let latest =
            std::mem::replace(&mut self.latest[usize::from(shape) % 1024], self.end as u16);
        let (cursor, strength) = select(
            agrees,
            (self.cursor, (self.strength + 1).min(MAX_STRENGTH)),
            (latest.into(), 0),
        );
        let is_better = (strength < FOUND_STRENGTH) & ((found ^ own) >> 16 == 0);
        (self.cursor, self.strength) = select(
            is_better,
            (found & 0xFFFF, FOUND_STRENGTH),
            (cursor, strength),
        );
        self.digest = 0;
        self.push(shape.into());
    }
}
