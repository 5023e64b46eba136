//! The entropy coder: range asymmetric numeral systems (rANS), with a 64-bit state that is refilled 32 bits at a time.
//!
//! An encoder works backwards from a state that holds the checksum, so that is where a decoder ends.

/// A symbol's share of the values is given in this many bits.
pub const PRECISION: u32 = 15;
const LEAST_STATE: u64 = 1 << 31;
/// What is left of a checksum in the first state.
pub const CHECKSUM_MASK: u32 = (1 << 31) - 1;

/// The values from `start` up that stand for one symbol.
#[derive(Clone, Copy)]
pub struct Interval {
    pub start: u16,
    pub size: u16,
}

/// Appends the stream for `intervals`: the last state in five to eight bytes, and then the refills.
pub fn encode(intervals: &[Interval], checksum: u32, file: &mut Vec<u8>) {
    let (mut state, mut refills) = (
        LEAST_STATE | u64::from(checksum),
        Vec::with_capacity(intervals.len() / 8),
    );
    for &Interval { start, size } in intervals.iter().rev() {
        if state >> (63 - PRECISION) >= size.into() {
            refills.push(state as u32);
            state >>= 32;
        }
        state =
            ((state / u64::from(size)) << PRECISION) + state % u64::from(size) + u64::from(start);
    }
    file.extend(&state.to_le_bytes()[..(state.ilog2() as usize / 8 + 1).max(5)]);
    file.extend(refills.iter().rev().flat_map(|refill| refill.to_le_bytes()));
}

pub struct Decoder<'a> {
    state: u64,
    refills: &'a [[u8; 4]],
    is_overrun: bool,
}

impl<'a> Decoder<'a> {
    pub fn new(stream: &'a [u8]) -> Option<Self> {
        let (first, refills) = stream.split_at(5 + stream.len().checked_sub(5)? % 4);
        let state = first
            .iter()
            .rfold(0, |state, &byte| state << 8 | u64::from(byte));
        (LEAST_STATE..1 << 63).contains(&state).then_some(Self {
            state,
            refills: refills.as_chunks().0,
            is_overrun: false,
        })
    }

    /// The value whose interval is the next symbol's.
    #[inline(always)]
    pub fn value(&self) -> u16 {
        (self.state % (1 << PRECISION)) as u16
    }

    #[inline(always)]
    pub fn advance(&mut self, interval: Interval) {
        self.state = (self.state >> PRECISION) * u64::from(interval.size)
            + u64::from(self.value() - interval.start);
        if self.state < LEAST_STATE {
            let refill = self.refills.split_off_first();
            self.is_overrun |= refill.is_none();
            self.state =
                self.state << 32 | u64::from(refill.map_or(0, |&bytes| u32::from_le_bytes(bytes)));
        }
    }

    pub fn is_overrun(&self) -> bool {
        self.is_overrun
    }

    /// `None` unless the stream has ended.
    pub fn checksum(&self) -> Option<u32> {
        let has_ended = self.refills.is_empty() && !self.is_overrun;
        u32::try_from(self.state)
            .ok()
            .filter(|_| has_ended)
            .map(|state| state & CHECKSUM_MASK)
    }
}
