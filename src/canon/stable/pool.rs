//! Hands out result numbers near where they are wanted.

const WORD_BITS: u32 = u64::BITS;
const FULL_WORD: u64 = u64::MAX;

/// The length of the bitmap. Numbers beyond it are used only once all of those in it are taken.
const BITMAP_WORDS: usize = (1 << 10) - 1;

/// How many words of the bitmap to search after that of a preferred number. The limit keeps
/// repetitive code from making probing quadratic.
const SEARCH_WORDS: usize = 3;

pub struct Pool {
    /// A bit for each number.
    taken: [u64; BITMAP_WORDS],
    /// Every word before this one is full.
    first_open: usize,
    /// How many numbers beyond the bitmap are taken.
    overflow: u32,
}

impl Pool {
    pub fn new() -> Self {
        let mut pool = Self {
            taken: [0; BITMAP_WORDS],
            first_open: 0,
            overflow: 0,
        };
        // No id may have the number 0.
        pool.take(0, 0);
        pool
    }

    /// One more than the highest number that is taken.
    pub fn bound(&self) -> u32 {
        let last_word = self.taken.iter().rposition(|&word| word != 0).unwrap_or(0);
        let bits_in_last = WORD_BITS - self.taken[last_word].leading_zeros();
        last_word as u32 * WORD_BITS + bits_in_last + self.overflow
    }

    /// Takes `preferred`, or a free number soon after it, or else the lowest.
    #[inline(always)]
    pub fn take_near(&mut self, preferred: u32) -> u32 {
        let word = (preferred / WORD_BITS) as usize;
        let bit = preferred % WORD_BITS;
        if let Some(&taken) = self.taken.get(word) {
            let free_from_bit = !taken >> bit;
            if free_from_bit != 0 {
                return self.take(word, bit + free_from_bit.trailing_zeros());
            }
        }
        self.take_from_word(word + 1)
    }

    #[cold]
    fn take_from_word(&mut self, first: usize) -> u32 {
        let end = (first + SEARCH_WORDS).min(BITMAP_WORDS);
        match (first..end).find(|&word| self.taken[word] != FULL_WORD) {
            Some(word) => self.take(word, self.taken[word].trailing_ones()),
            None => self.take_lowest(),
        }
    }

    pub fn take_lowest(&mut self) -> u32 {
        while let Some(&word) = self.taken.get(self.first_open) {
            if word != FULL_WORD {
                return self.take(self.first_open, word.trailing_ones());
            }
            self.first_open += 1;
        }

        let number = BITMAP_WORDS as u32 * WORD_BITS + self.overflow;
        self.overflow += 1;
        number
    }

    fn take(&mut self, word: usize, bit: u32) -> u32 {
        self.taken[word] |= 1 << bit;
        word as u32 * WORD_BITS + bit
    }
}
