//! Changes to whole instructions and ids. Unlike changed bytes, they mostly get past the parser and reach the passes.

use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

const HEADER_WORDS: usize = 5;
const BOUND_WORD: usize = 3;
/// The header's reserved word, which the `module` target takes for its options.
pub const OPTIONS_WORD: usize = 4;

/// A libFuzzer mutator.
pub fn mutate_module(data: &mut [u8], size: usize, max_size: usize, seed: u32) -> usize {
    let mut random = SmallRng::seed_from_u64(seed.into());
    let words: Vec<u32> = data[..size]
        .as_chunks()
        .0
        .iter()
        .map(|&bytes| u32::from_le_bytes(bytes))
        .collect();
    let Some(mut module) = Module::split(&words).filter(|_| random.random_ratio(7, 8)) else {
        return libfuzzer_sys::fuzzer_mutate(data, size, max_size);
    };
    (0..random.random_range(1..4)).for_each(|_| module.change(&mut random));
    let bytes = module.join();
    let size = bytes.len().min(max_size);
    data[..size].copy_from_slice(&bytes[..size]);
    size
}

struct Module {
    header: [u32; HEADER_WORDS],
    instructions: Vec<Vec<u32>>,
}

impl Module {
    fn split(words: &[u32]) -> Option<Self> {
        let (&header, mut rest) = words.split_first_chunk()?;
        let mut instructions = Vec::new();
        while let Some(first) = rest.first() {
            instructions.push(rest.split_off(..(*first as usize >> 16).max(1))?.to_vec());
        }
        (instructions.len() > 4).then_some(Self {
            header,
            instructions,
        })
    }

    fn join(mut self) -> Vec<u8> {
        self.instructions
            .iter_mut()
            .for_each(|words| words[0] = (words.len() as u32) << 16 | words[0] & 0xFFFF);
        self.header
            .into_iter()
            .chain(self.instructions.concat())
            .flat_map(u32::to_le_bytes)
            .collect()
    }

    fn change(&mut self, random: &mut SmallRng) {
        let at = random.random_range(0..self.instructions.len());
        let reach = if random.random() { 12 } else { usize::MAX };
        let model = self.instructions[random.random_range(at.saturating_sub(reach)..=at)].clone();
        let borrowed = *model.choose(random).unwrap_or(&0) & 0xFFFF;
        let words = &mut self.instructions[at];
        let word = random.random_range(words.len().min(2) - 1..words.len());
        match random.random_range(0..16) {
            0 => self.header[OPTIONS_WORD] = random.random::<u32>() & random.random::<u32>(),
            1 => words[0] = random.random_range(0..404),
            2 => words[0] = model[0],
            3 => {
                words[word] = *[0, 1, 2, 3, 4, 8, 16, 32, 64, 255, 1 << 31, u32::MAX]
                    .choose(random)
                    .unwrap_or(&0)
            }
            4 => words.push(borrowed),
            5 => words.truncate(word.max(1)),
            6 => _ = self.instructions.remove(at),
            7 => self
                .instructions
                .swap(at, at.saturating_sub(random.random_range(1..8))),
            8 | 9 => self.insert_copy(at, model, random),
            10 => words[word] = model.get(word).copied().unwrap_or(borrowed),
            _ => words[word] = borrowed,
        }
    }

    /// A result id is the second or third word, so one of those gets a new number.
    fn insert_copy(&mut self, at: usize, mut copy: Vec<u32>, random: &mut SmallRng) {
        if let Some(result) = copy.get_mut(random.random_range(1..4)) {
            *result = self.header[BOUND_WORD];
            self.header[BOUND_WORD] = result.saturating_add(1);
        }
        self.instructions.insert(at, copy);
    }
}
