//! Hands out result numbers near where they are wanted.

/// Numbers stay below this many words of 64 until all of those are taken.
const PREFERRED_WORDS: usize = (1 << 10) - 1;

/// How far past a preferred to look, in words of 64 numbers. The limit keeps repetitive code from making probing quadratic.
const SEARCH_WORDS: usize = 3;

pub struct Pool {
    taken: [u64; PREFERRED_WORDS],
    /// Every word before this one is full.
    first_open: usize,
    /// How many numbers beyond the preferred ones are taken.
    overflow: u32,
}

impl Pool {
    pub fn new() -> Self {
        let mut pool = Self {
            taken: [0; PREFERRED_WORDS],
            first_open: 0,
            overflow: 0,
        };
        pool.taken[0] = 1;
        pool
    }

    pub fn bound(&self) -> u32 {
        let last = self
            .taken
            .iter()
            .rposition(|&word| word != 0)
            .unwrap_or_default();
        (last as u32 + 1) * 64 - self.taken[last].leading_zeros() + self.overflow
    }

    #[inline(always)]
    pub fn take_near(&mut self, preferred: u32) -> u32 {
        let word = preferred as usize / 64;
        match self.taken.get(word).map(|taken| !taken >> (preferred % 64)) {
            Some(free @ 1..) => self.take(word, preferred % 64 + free.trailing_zeros()),
            _ => self.take_from_word(word + 1),
        }
    }

    #[cold]
    fn take_from_word(&mut self, first: usize) -> u32 {
        match (first..(first + SEARCH_WORDS).min(PREFERRED_WORDS))
            .find(|&word| self.taken[word] != u64::MAX)
        {
            Some(word) => self.take(word, self.taken[word].trailing_ones()),
            None => self.take_lowest(),
        }
    }

    pub fn take_lowest(&mut self) -> u32 {
        self.first_open += self.taken[self.first_open..]
            .iter()
            .take_while(|&&word| word == u64::MAX)
            .count();
        if let Some(word) = self.taken.get(self.first_open) {
            return self.take(self.first_open, word.trailing_ones());
        }
        self.overflow += 1;
        PREFERRED_WORDS as u32 * 64 + self.overflow - 1
    }

    fn take(&mut self, word: usize, bit: u32) -> u32 {
        self.taken[word] |= 1 << bit;
        word as u32 * 64 + bit
    }
}
