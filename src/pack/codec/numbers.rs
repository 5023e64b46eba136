//! The ids that a module's results really have. Compilers count upward and leave gaps for what they emit elsewhere,
//! so each id is coded against the first free one after a cursor.

use crate::pack::wire::{Cursor, unzigzag};

/// Remembers only the ids below this, so that the table stays small.
const REMEMBERED: usize = 1 << 16;
/// How many taken ids a guess skips at most, so that the work stays linear.
const MAX_SKIP: u32 = 64;

struct Guesser {
    cursor: u32,
    /// Grows with the ids. Unlike bits, flags let the processor guess on without waiting for the last one to be stored.
    taken: Vec<bool>,
}

impl Guesser {
    fn new(count: usize) -> Self {
        Self {
            cursor: 0,
            taken: vec![false; (4 * count).min(REMEMBERED)],
        }
    }

    #[inline(always)]
    fn guess(&self) -> u32 {
        let mut guess = self.cursor.wrapping_add(1);
        while self.taken.get(guess as usize) == Some(&true)
            && guess.wrapping_sub(self.cursor) <= MAX_SKIP
        {
            guess += 1;
        }
        guess
    }

    #[inline(always)]
    fn take(&mut self, number: u32, is_detour: bool) {
        match self.taken.get_mut(number as usize) {
            Some(flag) => *flag = true,
            None if (number as usize) < REMEMBERED => {
                self.taken = with_room_for(std::mem::take(&mut self.taken), number)
            }
            None => {}
        }
        self.cursor = if is_detour { self.cursor } else { number };
    }
}

#[cold]
fn with_room_for(mut taken: Vec<bool>, number: u32) -> Vec<bool> {
    taken.resize((number as usize + 1).next_power_of_two(), false);
    taken[number as usize] = true;
    taken
}

/// The ids in `stream` after a 0 for "no result", unless there are more than `limit`.
#[inline(never)]
pub fn decode(mut stream: Cursor<'_>, limit: usize) -> Option<Vec<u32>> {
    let mut numbers = vec![0; 1 + stream.0.len().min(limit)];
    let (mut guesser, mut count) = (Guesser::new(numbers.len()), 1);
    while !stream.0.is_empty() {
        let code = stream.number()?;
        let number = guesser.guess().wrapping_add(unzigzag(code >> 1));
        guesser.take(number, code & 1 == 1);
        *numbers.get_mut(count)? = number;
        count += 1;
    }
    numbers.truncate(count);
    Some(numbers)
}

/// Steps of 2^30 or more do not fit. The writer's check then stores the module plain.
#[cfg(feature = "writer")]
pub fn encode(numbers: &[u32], stream: &mut Vec<u8>) {
    use crate::pack::wire::{Sink, zigzag};
    let mut guesser = Guesser::new(numbers.len());
    for (at, &number) in numbers.iter().enumerate() {
        let guess = guesser.guess();
        let returns = |&next: &u32| next.abs_diff(guess) < next.abs_diff(number) && next >= guess;
        let is_detour = number != guess && numbers[at + 1..].iter().take(2).any(returns);
        stream.number(zigzag(guess, number) << 1 | u32::from(is_detour));
        guesser.take(number, is_detour);
    }
}
