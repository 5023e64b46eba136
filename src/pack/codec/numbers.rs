//! The ids that a module's results really have. Compilers count upward and leave gaps for what they emit elsewhere,
//! so each id is coded against the first free one after a cursor.

use crate::pack::wire::{Cursor, unzigzag};

/// Remembers only the ids below this, so that the table stays small.
const REMEMBERED: usize = 1 << 16;
/// How many taken ids a guess skips at most, so that the work stays linear.
const MAX_SKIP: u32 = 64;

struct Guesser {
    cursor: u32,
    taken: [u64; REMEMBERED / 64],
}

impl Guesser {
    fn new() -> Self {
        Self { cursor: 0, taken: [0; REMEMBERED / 64] }
    }

    #[inline(always)]
    fn guess(&self) -> u32 {
        let next = self.cursor.wrapping_add(1);
        let word = |at: u32| self.taken.get(at as usize / 64).copied().unwrap_or(0);
        let window = (u128::from(word(next.saturating_add(MAX_SKIP))) << 64 | u128::from(word(next))) >> (next % 64);
        next.wrapping_add((window as u64).trailing_ones())
    }

    #[inline(always)]
    fn take(&mut self, number: u32, is_detour: bool) {
        if let Some(word) = self.taken.get_mut(number as usize / 64) {
            *word |= 1 << (number % 64);
        }
        self.cursor = if is_detour { self.cursor } else { number };
    }
}

/// Appends the ids in `stream`, unless there are more than `limit`.
pub fn decode(mut stream: Cursor<'_>, limit: usize, numbers: &mut Vec<u32>) -> Option<()> {
    let mut guesser = Guesser::new();
    numbers.reserve(stream.0.len().min(limit));
    while !stream.0.is_empty() && numbers.len() <= limit {
        let code = stream.number()?;
        let number = guesser.guess().wrapping_add(unzigzag(code >> 1));
        guesser.take(number, code & 1 == 1);
        numbers.push(number);
    }
    stream.0.is_empty().then_some(())
}

/// Steps of 2^30 or more do not fit. The writer's check then stores the module plain.
#[cfg(feature = "writer")]
pub fn encode(numbers: &[u32], stream: &mut Vec<u8>) {
    use crate::pack::wire::{Sink, zigzag};
    let mut guesser = Guesser::new();
    for (at, &number) in numbers.iter().enumerate() {
        let guess = guesser.guess();
        let returns = |&next: &u32| next.abs_diff(guess) < next.abs_diff(number) && next >= guess;
        let is_detour = number != guess && numbers[at + 1..].iter().take(2).any(returns);
        stream.number(zigzag(guess, number) << 1 | u32::from(is_detour));
        guesser.take(number, is_detour);
    }
}
