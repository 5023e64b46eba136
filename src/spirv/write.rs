//! Turning a module back into words.

use super::inst::IdPlaces;
use super::{BOUND_WORD, Id, IdMap, Module};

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

    pub fn input_bound(&self) -> u32 {
        self.header[BOUND_WORD]
    }

    /// Replaces `output` with the module. All edits must have been committed.
    pub fn write(&self, numbering: &Numbering, output: &mut Vec<u32>) {
        output.clear();
        output.extend(self.header);
        output[BOUND_WORD] = numbering.bound;
        for list in self.sections.lists() {
            for &id in list {
                let (slot, start) = (self.slots[id.index()], output.len());
                // Copying a fixed size and cutting it back is quicker than copying an exact one.
                match self.words[slot.start as usize..].first_chunk::<8>().filter(|_| slot.len <= 8) {
                    Some(words) => output.extend_from_slice(words),
                    None => output.extend_from_slice(&self.words[slot.range()]),
                }
                output.truncate(start + usize::from(slot.len));
                let (written, mut places) = (&mut output[start..], IdPlaces::new(slot, 0));
                while let Some(place) = places.next(&self.late_ids) {
                    let word = &mut written[place - slot.start as usize];
                    *word = numbering.numbers[Id(*word)];
                }
                if slot.result_word().is_some() {
                    written[slot.yields as usize - 1] = numbering.numbers[id];
                }
            }
        }
    }
}
