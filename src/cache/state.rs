//! The one word of each entry that changes in place.

/// A logical time. It advances with each record in a journal, so it owes nothing to the wall clock.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Time(pub u32);

impl Time {
    pub const FIRST: Self = Self(1);

    pub fn next(self) -> Self {
        Self(self.0.saturating_add(1))
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum State {
    /// The entry has been replaced, removed or evicted. Its successor says so too, so that damage
    /// to one of the two cannot bring an old value back.
    Retired,
    LastUsed(Time),
}

impl State {
    pub fn from_word(word: u32) -> Self {
        match word {
            0 => Self::Retired,
            time => Self::LastUsed(Time(time)),
        }
    }

    pub fn word(self) -> u32 {
        match self {
            Self::Retired => 0,
            Self::LastUsed(time) => time.0,
        }
    }
}
