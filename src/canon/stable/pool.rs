//! Hands out result numbers near where they are wanted.

/// Numbers stay below this until all of those are taken.
const PREFERRED_BOUND: u32 = 1 << 16;

/// How far past a wish to look, in words of 64 numbers. The limit keeps repetitive code from making probing quadratic.
const SEARCH_WORDS: usize = 4;

pub struct Pool {
    taken: Vec<u64>,
    /// Every word before this one is full.
    first_open: usize,
    pub bound: u32,
}

impl Pool {
    pub fn new() -> Self {
        let mut taken = vec![0; PREFERRED_BOUND as usize / 64];
        taken[0] = 1;
        Self { taken, first_open: 0, bound: 1 }
    }

    #[inline]
    pub fn take_near(&mut self, wish: u32) -> u32 {
        let first = wish as usize / 64;
        let mut ruled_out = (1 << (wish % 64)) - 1;
        for word in first..(first + SEARCH_WORDS).min(PREFERRED_BOUND as usize / 64) {
            let unavailable = self.taken[word] | std::mem::take(&mut ruled_out);
            if unavailable != u64::MAX {
                return self.take(word, unavailable.trailing_ones());
            }
        }
        self.take_lowest()
    }

    pub fn take_lowest(&mut self) -> u32 {
        while self.taken[self.first_open] == u64::MAX {
            self.first_open += 1;
            if self.first_open == self.taken.len() {
                self.taken.push(0);
            }
        }
        self.take(self.first_open, self.taken[self.first_open].trailing_ones())
    }

    fn take(&mut self, word: usize, bit: u32) -> u32 {
        self.taken[word] |= 1 << bit;
        let number = word as u32 * 64 + bit;
        self.bound = self.bound.max(number + 1);
        number
    }
}
