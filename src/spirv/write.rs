//! Turning a module back into words.

use super::grammar::Yields;
use super::{BOUND_WORD, HEADER_WORDS, Id, IdMap, Module};

/// The number that each result gets in the binary.
pub struct Numbering {
    pub numbers: IdMap<u32>,
    pub bound: u32,
}

impl Module {
    /// The number that the result had in the input.
    pub fn input_number(&self, id: Id) -> Option<u32> {
        self.slots[id.index()].result_word().map(|word| self.words[word]).filter(|&number| number != 0)
    }

    /// Replaces `output` with the module. All edits must have been committed.
    pub fn write(&self, numbering: &Numbering, output: &mut Vec<u32>) {
        /// Copying this many words whatever the length, and overwriting the excess, beats an exact copy.
        const STRIDE: usize = 8;
        let (words, slots, numbers) = (&self.words[..], &self.slots[..], &numbering.numbers);
        let length_of = |list: &Vec<Id>| list.iter().map(|id| usize::from(slots[id.index()].len)).sum::<usize>();
        let length = HEADER_WORDS + self.sections.lists().map(length_of).sum::<usize>();
        output.resize(length + STRIDE, 0);
        output[..HEADER_WORDS].copy_from_slice(&self.header);
        output[BOUND_WORD] = numbering.bound;
        let mut rest = &mut output[HEADER_WORDS..];
        for list in self.sections.lists() {
            for &id in list {
                let slot = slots[id.index()];
                let (source, len) = (&words[slot.start as usize..], usize::from(slot.len));
                match source.get(..STRIDE) {
                    Some(stride) if len <= STRIDE => rest[..STRIDE].copy_from_slice(stride),
                    _ => rest[..len].copy_from_slice(&source[..len]),
                }
                slot.for_each_id(&self.late_ids, |word| rest[word] = numbers[Id(source[word])]);
                let result = &mut rest[slot.yields as usize - 1];
                *result = if slot.yields == Yields::Nothing { *result } else { numbers[id] };
                rest = &mut rest[len..];
            }
        }
        output.truncate(length);
    }
}
