//! The ids that a module's results really have. Compilers count upward and leave gaps for what they
//! emit elsewhere, so each id is coded against the first free one after a cursor.

use crate::pack::wire::{Cursor, unzigzag};

/// Only the ids below this are remembered as taken, so that the table stays small.
const REMEMBERED: usize = 1 << 16;
/// How many taken ids a guess skips at most, so that the work stays linear.
const MAX_SKIP: u32 = 64;

/// The low bit of a code marks a detour: an id that does not move the cursor. The other bits are
/// the step from the guess.
const DETOUR: u32 = 1;

struct Guesser {
    cursor: u32,
    /// Grows with the ids. With bytes rather than bits, the processor can make the next guess
    /// without waiting for the last store.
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
    fn is_taken(&self, id: u32) -> bool {
        self.taken.get(id as usize) == Some(&true)
    }

    #[inline(always)]
    fn guess(&self) -> u32 {
        let mut guess = self.cursor.wrapping_add(1);
        while self.is_taken(guess) && guess.wrapping_sub(self.cursor) <= MAX_SKIP {
            guess += 1;
        }
        guess
    }

    #[inline(always)]
    fn take(&mut self, id: u32, is_detour: bool) {
        if let Some(is_taken) = self.taken.get_mut(id as usize) {
            *is_taken = true;
        } else if (id as usize) < REMEMBERED {
            let taken = std::mem::take(&mut self.taken);
            self.taken = grow_and_take(taken, id);
        }
        self.cursor = if is_detour { self.cursor } else { id };
    }
}

/// The table is passed by value, so that the guesser can stay in registers.
#[cold]
fn grow_and_take(mut taken: Vec<bool>, id: u32) -> Vec<bool> {
    taken.resize((id as usize + 1).next_power_of_two(), false);
    taken[id as usize] = true;
    taken
}

/// The ids in `stream` after a 0 for "no result", unless there are more than `limit`.
#[inline(never)]
pub fn decode(mut stream: Cursor<'_>, limit: usize) -> Option<Vec<u32>> {
    let mut ids = vec![0; 1 + stream.rest().len().min(limit)];
    let mut guesser = Guesser::new(ids.len());
    let mut count = 1;
    while !stream.is_empty() {
        let code = stream.number()?;
        let id = guesser.guess().wrapping_add(unzigzag(code >> 1));
        guesser.take(id, code & DETOUR != 0);
        *ids.get_mut(count)? = id;
        count += 1;
    }
    ids.truncate(count);
    Some(ids)
}

/// Steps of 2^30 or more do not fit. The writer's check then stores the module plain.
#[cfg(feature = "writer")]
pub fn encode(ids: &[u32], stream: &mut Vec<u8>) {
    use crate::pack::wire::{Sink, zigzag};

    let mut guesser = Guesser::new(ids.len());
    for (at, &id) in ids.iter().enumerate() {
        let guess = guesser.guess();
        let is_detour = id != guess && returns_to_guess(&ids[at + 1..], guess, id);
        stream.number((zigzag(guess, id) << 1) | u32::from(is_detour));
        guesser.take(id, is_detour);
    }
}

/// Whether one of the next two ids goes on from `guess` rather than from `id`.
#[cfg(feature = "writer")]
fn returns_to_guess(later_ids: &[u32], guess: u32, id: u32) -> bool {
    later_ids
        .iter()
        .take(2)
        .any(|&next| next.abs_diff(guess) < next.abs_diff(id) && next >= guess)
}
