//! A journal's records, but for the values that follow them.

use super::value::Encoding;
use crate::cache::state::{State, Time};
use crate::cache::{MAX_KEY_BYTES, MAX_VALUE_BYTES, checksum};

/// The state and the checksum, which the checksum does not cover.
const UNCHECKED_BYTES: usize = 8;
/// All that comes before the key.
const HEADER_BYTES: usize = 31;
pub const MAX_RECORD_BYTES: usize = HEADER_BYTES + MAX_KEY_BYTES;

const NOTICE: u8 = 1;
const REMOVAL: u8 = 2;
const PUT_PLAIN: u8 = 3;
const PUT_ZSTD: u8 = 4;
const PUT_SPVZ: u8 = 5;

/// Where an encoded value lies in its journal. Records with equal values share one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Payload {
    pub encoding: Encoding,
    pub offset: u32,
    pub stored_size: u32,
    pub decoded_size: u32,
    pub checksum: u32,
}

#[derive(Clone, Copy)]
pub enum Change {
    /// Changes no entry. It advances the time, and makes other processes look at the folder again.
    Notice,
    Removal,
    Put(Payload),
}

pub struct Record<'a> {
    pub state: State,
    pub time: Time,
    pub key: &'a [u8],
    pub change: Change,
}

/// Ties a record's checksum to its journal and its offset. So neither a value that holds a journal
/// nor a block of a deleted one passes for a record.
#[derive(Clone, Copy)]
pub struct Site<'a> {
    pub file_name: &'a str,
    pub offset: u32,
}

impl Site<'_> {
    fn checksum_of(self, record: &[u8]) -> u32 {
        let mut hasher = crc32fast::Hasher::new();
        hasher.update(self.file_name.as_bytes());
        hasher.update(&self.offset.to_le_bytes());
        hasher.update(&record[UNCHECKED_BYTES..]);
        hasher.finalize()
    }
}

/// The size of a record with this key, without its value.
pub fn record_size(key: &[u8]) -> u32 {
    (HEADER_BYTES + key.len()) as u32
}

impl<'a> Record<'a> {
    pub fn to_bytes(&self, site: Site<'_>) -> Vec<u8> {
        let (kind, fields) = match self.change {
            Change::Notice => (NOTICE, [0; 4]),
            Change::Removal => (REMOVAL, [0; 4]),
            Change::Put(payload) => (payload.kind(), payload.fields()),
        };
        let mut bytes = Vec::new();
        bytes.extend(self.state.word().to_le_bytes());
        bytes.resize(UNCHECKED_BYTES, 0);
        bytes.extend(self.time.0.to_le_bytes());
        bytes.extend(fields.into_iter().flat_map(u32::to_le_bytes));
        bytes.extend((self.key.len() as u16).to_le_bytes());
        bytes.push(kind);
        bytes.extend(self.key);
        let checksum = site.checksum_of(&bytes);
        bytes[4..UNCHECKED_BYTES].copy_from_slice(&checksum.to_le_bytes());
        bytes
    }

    /// The record with which `bytes` start, if there is a whole one.
    pub fn parse(bytes: &'a [u8], site: Site<'_>) -> Option<Self> {
        let (header, rest) = bytes.split_first_chunk::<HEADER_BYTES>()?;
        let &[.., low, high, kind] = header;
        let key_length = usize::from(u16::from_le_bytes([low, high]));
        if !(NOTICE..=PUT_SPVZ).contains(&kind) || key_length > MAX_KEY_BYTES {
            return None;
        }
        let key = rest.get(..key_length)?;
        let words = header.as_chunks().0;
        let [state, stored_checksum, time, fields @ ..]: [u32; 7] =
            std::array::from_fn(|index| u32::from_le_bytes(words[index]));
        let computed = site.checksum_of(&bytes[..HEADER_BYTES + key_length]);
        if !checksum::matches(stored_checksum, computed) {
            return None;
        }
        let change = match kind {
            NOTICE => Change::Notice,
            REMOVAL => Change::Removal,
            PUT_PLAIN => Change::Put(Payload::from_fields(Encoding::Plain, fields)?),
            PUT_ZSTD => Change::Put(Payload::from_fields(Encoding::Zstd, fields)?),
            _ => Change::Put(Payload::from_fields(Encoding::Spvz, fields)?),
        };
        if let Change::Put(payload) = change {
            let start = u64::from(site.offset);
            let follows_key = u64::from(payload.offset) == start + u64::from(record_size(key));
            let is_earlier = payload.end() <= start;
            if !follows_key && !is_earlier {
                return None;
            }
        }
        Some(Self {
            state: State::from_word(state),
            time: Time(time),
            key,
            change,
        })
    }

    /// The value that follows this record, unless it has none or shares an earlier one.
    pub fn own_payload(&self, offset: u32) -> Option<Payload> {
        match self.change {
            Change::Put(payload) if payload.offset > offset => Some(payload),
            _ => None,
        }
    }

    /// Where the next record starts, if this one starts at `offset`.
    pub fn end(&self, offset: u32) -> u64 {
        let value_size = self.own_payload(offset).map_or(0, |own| own.stored_size);
        u64::from(offset) + u64::from(record_size(self.key)) + u64::from(value_size)
    }
}

impl Payload {
    pub fn end(self) -> u64 {
        u64::from(self.offset) + u64::from(self.stored_size)
    }

    fn kind(self) -> u8 {
        match self.encoding {
            Encoding::Plain => PUT_PLAIN,
            Encoding::Zstd => PUT_ZSTD,
            Encoding::Spvz => PUT_SPVZ,
        }
    }

    fn fields(self) -> [u32; 4] {
        [
            self.offset,
            self.stored_size,
            self.decoded_size,
            self.checksum,
        ]
    }

    fn from_fields(encoding: Encoding, fields: [u32; 4]) -> Option<Self> {
        let [offset, stored_size, decoded_size, checksum] = fields;
        if stored_size > decoded_size || decoded_size as usize > MAX_VALUE_BYTES {
            return None;
        }
        Some(Self {
            encoding,
            offset,
            stored_size,
            decoded_size,
            checksum,
        })
    }
}
