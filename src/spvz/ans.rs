//! The entropy coder: range asymmetric numeral systems (rANS), with a 64-bit state that is refilled
//! 32 bits at a time.
//!
//! An encoder works backwards from a state that holds the checksum, so that is where a decoder
//! ends.

/// A symbol's share of the values is given in this many bits.
pub const PRECISION: u32 = 15;
const LEAST_STATE: u64 = 1 << 31;
/// Every state is below 2 to this power.
const STATE_BITS: u32 = 63;
/// A stream starts with a state of five to eight bytes, so its length tells how many.
const LEAST_STATE_BYTES: usize = 5;
/// The bits of a checksum that fit in the encoder's first state.
pub const CHECKSUM_MASK: u32 = (1 << 31) - 1;

/// The values from `start` up that stand for one symbol.
#[derive(Clone, Copy)]
pub struct Interval {
    pub start: u16,
    pub size: u16,
}

/// Appends the stream for `intervals`: the encoder's last state, and then the refills.
pub fn encode(intervals: &[Interval], checksum: u32, file: &mut Vec<u8>) {
    let mut state = LEAST_STATE | u64::from(checksum);
    let mut refills = Vec::with_capacity(intervals.len() / 8);
    for interval in intervals.iter().rev() {
        let size = u64::from(interval.size);
        let would_overflow = state >> (STATE_BITS - PRECISION) >= size;
        if would_overflow {
            refills.push(state as u32);
            state >>= 32;
        }
        state = ((state / size) << PRECISION) + state % size + u64::from(interval.start);
    }

    let state_bytes = (state.ilog2() as usize / 8 + 1).max(LEAST_STATE_BYTES);
    file.extend(&state.to_le_bytes()[..state_bytes]);
    file.extend(refills.iter().rev().flat_map(|refill| refill.to_le_bytes()));
}

pub struct Decoder<'a> {
    state: u64,
    refills: &'a [[u8; 4]],
    is_overrun: bool,
}

impl<'a> Decoder<'a> {
    pub fn new(stream: &'a [u8]) -> Option<Self> {
        let state_bytes = LEAST_STATE_BYTES + stream.len().checked_sub(LEAST_STATE_BYTES)? % 4;
        let (state, rest) = stream.split_at(state_bytes);
        let state = state
            .iter()
            .rfold(0, |state, &byte| (state << 8) | u64::from(byte));
        if !(LEAST_STATE..1 << STATE_BITS).contains(&state) {
            return None;
        }

        let (refills, _) = rest.as_chunks();
        Some(Self {
            state,
            refills,
            is_overrun: false,
        })
    }

    /// The value whose interval is the next symbol's.
    #[inline(always)]
    pub fn value(&self) -> u16 {
        (self.state % (1 << PRECISION)) as u16
    }

    /// Consumes the symbol that has this interval. Past the end of the stream, refills are zero.
    #[inline(always)]
    pub fn advance(&mut self, interval: Interval) {
        let offset = self.value() - interval.start;
        self.state = (self.state >> PRECISION) * u64::from(interval.size) + u64::from(offset);
        if self.state < LEAST_STATE {
            let refill = self.refills.split_off_first();
            self.is_overrun |= refill.is_none();
            let refill = refill.map_or(0, |&bytes| u32::from_le_bytes(bytes));
            self.state = (self.state << 32) | u64::from(refill);
        }
    }

    pub fn is_overrun(&self) -> bool {
        self.is_overrun
    }

    /// `None` unless the stream has ended.
    pub fn checksum(&self) -> Option<u32> {
        if !self.refills.is_empty() || self.is_overrun {
            return None;
        }
        let state = u32::try_from(self.state).ok()?;
        Some(state & CHECKSUM_MASK)
    }
}
