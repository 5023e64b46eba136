//! A journal: a file of records that only grows, and an index of it in memory.

mod file;
mod record;
mod value;

use std::collections::HashMap;
use std::io;
use std::sync::Arc;

use super::compaction::KEY_WEIGHT;
use super::damage::Damage;
use super::file_names::{PartName, PartNumber};
use super::state::{State, Time};
use super::storage::File;
pub use file::{JournalFile, Stored};
use record::{Change, MAX_RECORD_BYTES, Payload, Record, Site, record_size};
pub use value::Encoded;

/// How much a scan reads at once.
const WINDOW_BYTES: usize = 16 << 10;
/// No journal grows to this, so offsets fit in 32 bits with room for one more value.
const MAX_JOURNAL_BYTES: u64 = 1 << 31;

/// A key's last record.
#[derive(Clone, Copy)]
pub struct Latest {
    pub offset: u32,
    /// `None` if the key was removed.
    payload: Option<Payload>,
}

impl Latest {
    pub fn stored(self) -> Option<Stored> {
        Some(Stored {
            record_offset: self.offset,
            payload: self.payload?,
        })
    }
}

pub struct Journal {
    pub file: Arc<JournalFile>,
    index: Index,
}

#[derive(Default)]
struct Index {
    /// Where the last whole record ends.
    end: u32,
    /// The file's length, if it has a torn tail that a reader has had to leave there.
    torn_end: Option<u64>,
    latest: HashMap<Box<[u8]>, Latest>,
    /// The values, by their checksums.
    payloads: HashMap<u32, Payload>,
    time: Option<Time>,
    record_count: u64,
    weight: u64,
}

impl Journal {
    /// It knows no record until `catch_up` is called.
    pub fn new(name: PartName, file: Box<dyn File>, damage: Arc<Damage>) -> Self {
        let file = JournalFile {
            number: name.number,
            name: name.to_string(),
            file,
            damage,
        };
        Self {
            file: Arc::new(file),
            index: Index::default(),
        }
    }

    pub fn number(&self) -> PartNumber {
        self.file.number
    }

    pub fn stored_bytes(&self) -> u64 {
        self.index.end.into()
    }

    pub fn weight(&self) -> u64 {
        self.index.weight
    }

    pub fn record_count(&self) -> u64 {
        self.index.record_count
    }

    /// The latest time among the records.
    pub fn time(&self) -> Option<Time> {
        self.index.time
    }

    pub fn latest(&self, key: &[u8]) -> Option<Latest> {
        self.index.latest.get(key).copied()
    }

    /// In no particular order.
    pub fn keys(&self) -> impl ExactSizeIterator<Item = (&[u8], Latest)> {
        let entries = self.index.latest.iter();
        entries.map(|(key, &latest)| (&**key, latest))
    }

    /// Whether nobody has changed the file's length. Emptying an empty one would not show.
    pub fn is_current(&self) -> io::Result<bool> {
        let size = self.file.file.size()?;
        if self.index.torn_end == Some(size) {
            // A writer may have put records of just that length in the tail's place.
            return Ok(!self.has_record_at(self.index.end, size)?);
        }
        Ok(self.index.end > 0 && size == self.stored_bytes())
    }

    fn has_record_at(&self, offset: u32, size: u64) -> io::Result<bool> {
        let site = Site {
            file_name: &self.file.name,
            offset,
        };
        let bytes = self.file.file.read_up_to(offset.into(), MAX_RECORD_BYTES)?;
        Ok(Record::parse(&bytes, site).is_some_and(|record| record.end(offset) <= size))
    }

    pub fn is_full(&self, max_weight: u64) -> bool {
        self.weight() >= max_weight || self.stored_bytes() >= MAX_JOURNAL_BYTES / 2
    }

    /// Takes in the records that others have added. Returns whether bytes that are no whole record
    /// follow the last. Unless the cache is locked, somebody may still be writing those.
    pub fn catch_up(&mut self) -> io::Result<bool> {
        let size = self.file.file.size()?.min(MAX_JOURNAL_BYTES) as u32;
        self.index.torn_end = None;
        if size < self.index.end {
            self.index = Index::default();
        }
        let mut offset = self.index.end;
        let mut window = Window::default();
        while offset < size {
            let site = Site {
                file_name: &self.file.name,
                offset,
            };
            let bytes = window.bytes_at(&*self.file.file, offset, size)?;
            let Some(record) = Record::parse(bytes, site) else {
                offset += 1;
                continue;
            };
            if record.end(offset) > size.into() {
                break;
            }
            if offset > self.index.end {
                self.file.damage.note(self.file.number, [self.index.end]);
            }
            self.index.add(&record, offset);
            offset = self.index.end;
        }
        Ok(self.index.end < size)
    }

    /// For when `catch_up` has found stray bytes, and the cache is locked.
    pub fn give_up_torn_tail(&mut self, is_writable: bool) -> io::Result<()> {
        // No record starts here, so the one that takes the tail's place does not count as lost.
        let within_tail = self.index.end + 1;
        self.file.damage.note(self.number(), [within_tail]);
        if is_writable {
            return self.file.file.truncate(self.stored_bytes());
        }
        self.index.torn_end = Some(self.file.file.size()?);
        Ok(())
    }

    pub fn put(&mut self, key: &[u8], value: &Encoded<'_>, time: Time) -> io::Result<()> {
        if let Some(payload) = self.equal_payload(value)? {
            return self.append(key, Change::Put(payload), &[], time);
        }
        let payload = Payload {
            encoding: value.encoding,
            offset: self.index.end + record_size(key),
            stored_size: value.bytes.len() as u32,
            decoded_size: value.decoded_size,
            checksum: value.checksum,
        };
        self.append(key, Change::Put(payload), &value.bytes, time)
    }

    pub fn remove(&mut self, key: &[u8], time: Time) -> io::Result<()> {
        self.append(key, Change::Removal, &[], time)
    }

    pub fn give_notice(&mut self, time: Time) -> io::Result<()> {
        self.append(&[], Change::Notice, &[], time)
    }

    /// Comparing the stored bytes also shows that they are still whole.
    fn equal_payload(&self, value: &Encoded<'_>) -> io::Result<Option<Payload>> {
        let Some(&payload) = self.index.payloads.get(&value.checksum) else {
            return Ok(None);
        };
        let is_equal = payload.encoding == value.encoding
            && payload.decoded_size == value.decoded_size
            && payload.stored_size as usize == value.bytes.len()
            && self.file.encoded_bytes(payload)? == *value.bytes;
        Ok(is_equal.then_some(payload))
    }

    fn append(&mut self, key: &[u8], change: Change, value: &[u8], time: Time) -> io::Result<()> {
        let offset = self.index.end;
        let record = Record {
            state: State::LastUsed(time),
            time,
            key,
            change,
        };
        let mut bytes = record.to_bytes(Site {
            file_name: &self.file.name,
            offset,
        });
        bytes.extend(value);
        if let Err(error) = self.file.file.write(&bytes, offset.into()) {
            // If this fails too, the next to lock the cache finds a torn tail.
            self.file.file.truncate(offset.into()).ok();
            return Err(error);
        }
        self.index.add(&record, offset);
        Ok(())
    }
}

impl Index {
    fn add(&mut self, record: &Record<'_>, offset: u32) {
        self.end = record.end(offset) as u32;
        self.time = self.time.max(Some(record.time));
        self.record_count += 1;
        if let Some(payload) = record.own_payload(offset) {
            self.payloads.insert(payload.checksum, payload);
            self.weight += u64::from(payload.decoded_size);
        }
        let payload = match record.change {
            Change::Notice => return,
            Change::Removal => None,
            Change::Put(payload) => Some(payload),
        };
        self.latest
            .insert(record.key.into(), Latest { offset, payload });
        self.weight += KEY_WEIGHT;
    }
}

/// The part of a file that a scan has in memory.
#[derive(Default)]
struct Window {
    start: u32,
    bytes: Vec<u8>,
}

impl Window {
    /// Gives enough bytes for any record, unless the file ends first. Offsets must not go back.
    fn bytes_at(
        &mut self,
        file: &(dyn File + 'static),
        offset: u32,
        size: u32,
    ) -> io::Result<&[u8]> {
        let wanted_end = (offset as usize + MAX_RECORD_BYTES).min(size as usize);
        if wanted_end > self.start as usize + self.bytes.len() {
            self.bytes = file.read_up_to(offset.into(), WINDOW_BYTES)?;
            self.start = offset;
        }
        Ok(&self.bytes[(offset - self.start) as usize..])
    }
}
