//! Turning a module back into words.

use super::slot::Slot;
use super::{BOUND_WORD, HEADER_WORDS, Id, IdMap, Module};

/// The number that each result gets in the binary.
pub struct Numbering {
    pub numbers: IdMap<u32>,
    pub bound: u32,
}

impl Module {
    /// The number that the result had in the input.
    pub fn input_number(&self, id: Id) -> Option<u32> {
        self.slots[id.index()]
            .result_word()
            .map(|word| self.words[word])
            .filter(|&number| number != 0)
    }

    /// Replaces `output` with the module. All edits must have been committed.
    pub fn write(&self, numbering: &Numbering, output: &mut Vec<u32>) {
        // No two instructions share words, so this is room enough, padding included.
        output.resize(self.words.len(), 0);
        output[..HEADER_WORDS].copy_from_slice(&self.header);
        output[BOUND_WORD] = numbering.bound;
        let end = self.sections.lists().fold(HEADER_WORDS, |at, list| {
            self.write_list(list, numbering, output, at)
        });
        output.truncate(end);
    }

    /// Gives where the list ends.
    #[inline(never)]
    fn write_list(
        &self,
        list: &[Id],
        numbering: &Numbering,
        output: &mut [u32],
        mut at: usize,
    ) -> usize {
        let (words, slots, numbers) = (
            &self.words[..],
            &self.slots[..],
            numbering.numbers.as_slice(),
        );
        for &id in list {
            let slot = slots[id.index()];
            // Copying a whole window, and overwriting the excess, beats an exact copy.
            let window = &mut output[at..at + Slot::WINDOW];
            window.copy_from_slice(slot.window(words));
            // Without a result, the number lands on the opcode, which is then put back.
            window[slot.result_kind as usize - 1] = numbers[id.index()];
            window[0] = slot.window(words)[0];
            slot.early_ids()
                .for_each(|word| window[word] = numbers[window[word] as usize]);
            if slot.is_long() {
                self.write_late_words(id, numbers, &mut output[at..]);
            }
            at += usize::from(slot.len);
        }
        at
    }

    #[cold]
    fn write_late_words(&self, id: Id, numbers: &[u32], output: &mut [u32]) {
        let slot = self.slots[id.index()];
        output[Slot::WINDOW..slot.len.into()]
            .copy_from_slice(&self.words[slot.range()][Slot::WINDOW..]);
        slot.late_ids(&self.late_ids)
            .for_each(|word| output[word] = numbers[output[word] as usize]);
    }
}
