//! Turning a module back into words.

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
                let words = self.words[slot.range()].iter().zip(&self.is_id[slot.range()]);
                output.extend(words.map(|(&word, &is_id)| if is_id { numbering.numbers[Id(word)] } else { word }));
                if slot.result_word().is_some() {
                    output[start + slot.yields as usize - 1] = numbering.numbers[id];
                }
            }
        }
    }
}
