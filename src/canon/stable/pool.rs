//! Hands out result numbers near where they are wanted.

/// Numbers stay below this until all of those are taken.
const PREFERRED_BOUND: u32 = (1 << 16) - 64;

/// How far past a wish to look, in words of 64 numbers. The limit keeps repetitive code from making probing quadratic.
const SEARCH_WORDS: usize = 3;

pub struct Pool {
    taken: Vec<u64>,
    /// Every word before this one is full.
    first_open: usize,
}

impl Pool {
    pub fn new() -> Self {
        let mut taken = vec![0; PREFERRED_BOUND as usize / 64];
        taken[0] = 1;
        Self { taken, first_open: 0 }
    }

    pub fn bound(&self) -> u32 {
        let last = self.taken.iter().rposition(|&word| word != 0).unwrap_or_default();
        (last as u32 + 1) * 64 - self.taken[last].leading_zeros()
    }

    #[inline(always)]
    pub fn take_near(&mut self, wish: u32) -> u32 {
        let word = wish as usize / 64;
        match self.taken[..PREFERRED_BOUND as usize / 64].get(word).map(|taken| !taken >> (wish % 64)) {
            Some(free @ 1..) => self.take(word, wish % 64 + free.trailing_zeros()),
            _ => self.take_from_word(word + 1),
        }
    }

    #[cold]
    fn take_from_word(&mut self, first: usize) -> u32 {
        let mut words = first..(first + SEARCH_WORDS).min(PREFERRED_BOUND as usize / 64);
        match words.find(|&word| self.taken[word] != u64::MAX) {
            Some(word) => self.take(word, self.taken[word].trailing_ones()),
            None => self.take_lowest(),
        }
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
        word as u32 * 64 + bit
    }
}
