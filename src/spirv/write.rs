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
        let offset = self.slots[id.index()].result_offset()?;
        match self.words[offset] {
            0 => None,
            number => Some(number),
        }
    }

    /// Replaces `output` with the module. All edits must have been committed.
    pub fn write(&self, numbering: &Numbering, output: &mut Vec<u32>) {
        // No two instructions share words, so this is room enough, padding included.
        output.resize(self.words.len(), 0);
        output[..HEADER_WORDS].copy_from_slice(&self.header);
        output[BOUND_WORD] = numbering.bound;

        let mut end = HEADER_WORDS;
        for list in self.sections.lists() {
            end = self.write_list(list, numbering, output, end);
        }
        output.truncate(end);
    }

    /// The hot loop. It writes from the offset `at` on, and returns the offset after the list.
    #[inline(never)]
    fn write_list(
        &self,
        list: &[Id],
        numbering: &Numbering,
        output: &mut [u32],
        mut at: usize,
    ) -> usize {
        let words = &self.words[..];
        let slots = &self.slots[..];
        let numbers = numbering.numbers.as_slice();

        for &id in list {
            let slot = slots[id.index()];

            // Copying a whole window beats an exact copy. The next instruction overwrites the
            // excess.
            let window = &mut output[at..at + Slot::WINDOW];
            window.copy_from_slice(slot.window(words));

            // This avoids a branch: without a result, the number lands on the first word, which is
            // then put back.
            window[slot.result_kind.result_word()] = numbers[id.index()];
            window[0] = slot.window(words)[0];

            for word in slot.early_ids() {
                window[word] = numbers[window[word] as usize];
            }
            if slot.is_long() {
                self.write_late_words(id, numbers, &mut output[at..]);
            }
            at += usize::from(slot.len);
        }
        at
    }

    /// Writes the words beyond the window. `output` starts at the instruction's first word.
    #[cold]
    fn write_late_words(&self, id: Id, numbers: &[u32], output: &mut [u32]) {
        let slot = self.slots[id.index()];
        let words = &self.words[slot.range()];
        output[Slot::WINDOW..words.len()].copy_from_slice(&words[Slot::WINDOW..]);
        for word in slot.late_ids(&self.late_ids) {
            output[word] = numbers[output[word] as usize];
        }
    }
}
