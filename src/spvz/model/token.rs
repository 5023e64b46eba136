//! How an id is named, and how steps become numbers.

/// A packed token has its source in this many low bits, and its number above them.
const SOURCE_BITS: u32 = 5;

/// Names an id by a source, such as a list, and by a number, such as a rank in that list. Operands
/// and results each have their own set of sources.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Token {
    pub source: u32,
    pub number: u32,
}

impl Token {
    #[inline(always)]
    pub fn new(source: u32, number: u32) -> Self {
        Self { source, number }
    }

    /// The form that the history holds. It loses the number's highest bits.
    #[inline(always)]
    pub fn pack(self) -> u32 {
        (self.number << SOURCE_BITS) | self.source
    }

    #[inline(always)]
    pub fn unpack(packed: u32) -> Self {
        Self {
            source: packed % (1 << SOURCE_BITS),
            number: packed >> SOURCE_BITS,
        }
    }
}

/// The number for the step from `from` to `to`. Steps of 0, -1, 1, -2 give 0, 1, 2, 3.
#[inline(always)]
pub fn step_between(from: u32, to: u32) -> u32 {
    let difference = to.wrapping_sub(from) as i32;
    ((difference << 1) ^ (difference >> 31)) as u32
}

/// The inverse of `step_between`.
#[inline(always)]
pub fn add_step(from: u32, step: u32) -> u32 {
    let difference = (step >> 1) ^ (step & 1).wrapping_neg();
    from.wrapping_add(difference)
}
