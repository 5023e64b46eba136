//! Reading one entry of a journal, which needs no index.

use std::io;
use std::sync::Arc;

use super::record::Payload;
use super::value;
use crate::cache::checksum;
use crate::cache::damage::Damage;
use crate::cache::file_names::PartNumber;
use crate::cache::state::State;
use crate::cache::storage::File;

/// A record that put a value.
#[derive(Clone, Copy)]
pub struct Stored {
    pub record_offset: u32,
    pub payload: Payload,
}

pub struct JournalFile {
    pub number: PartNumber,
    pub(super) name: String,
    pub(super) file: Box<dyn File>,
    pub(super) damage: Arc<Damage>,
}

impl JournalFile {
    pub fn state(&self, stored: &Stored) -> io::Result<State> {
        if self.damage.has_lost(self.number, stored.record_offset) {
            return Ok(State::Retired);
        }
        let bytes = self.file.read_up_to(stored.record_offset.into(), 4)?;
        let word = bytes.try_into().map_or(0, u32::from_le_bytes);
        Ok(State::from_word(word))
    }

    pub fn set_state(&self, stored: &Stored, state: State) -> io::Result<()> {
        let offset = stored.record_offset.into();
        self.file.write(&state.word().to_le_bytes(), offset)
    }

    /// Returns `None` if the value is damaged.
    pub fn read(&self, stored: &Stored) -> io::Result<Option<Vec<u8>>> {
        let payload = stored.payload;
        let bytes = self.encoded_bytes(payload)?;
        let mut value = None;
        if checksum::matches(payload.checksum, crc32fast::hash(&bytes)) {
            value = value::decode(payload.encoding, bytes, payload.decoded_size as usize)?;
        }
        if value.is_none() {
            self.damage.note(self.number, [stored.record_offset]);
        }
        Ok(value)
    }

    /// Decodes each value once, and visits it with the records that share it. Passes over those
    /// that are damaged.
    pub fn for_each_value<T>(
        &self,
        mut records: Vec<(Stored, T)>,
        mut visit: impl FnMut(&[u8], &[(Stored, T)]) -> io::Result<()>,
    ) -> io::Result<()> {
        records.sort_by_key(|(stored, _)| (stored.payload.offset, stored.record_offset));
        let mut previous_end = 0;
        for sharers in records.chunk_by(|(a, _), (b, _)| a.payload == b.payload) {
            let (first, _) = sharers[0];
            // Values that overlap would let a small file stand for any amount of work.
            let mut value = None;
            if u64::from(first.payload.offset) >= previous_end {
                previous_end = first.payload.end();
                value = self.read(&first)?;
            }
            match value {
                Some(value) => visit(&value, sharers)?,
                None => {
                    let offsets = sharers.iter().map(|(stored, _)| stored.record_offset);
                    self.damage.note(self.number, offsets);
                }
            }
        }
        Ok(())
    }

    pub(super) fn encoded_bytes(&self, payload: Payload) -> io::Result<Vec<u8>> {
        self.file
            .read_up_to(payload.offset.into(), payload.stored_size as usize)
    }

    pub fn sync(&self) -> io::Result<()> {
        self.file.sync()
    }
}
