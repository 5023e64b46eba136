//! Valve's Fossilize stream archive (`.foz`): a header, and then entries back to back.
//!
//! ```
//! let file = std::fs::File::open("tests/fossilize/plain.foz")?;
//! let (_header, entries) = spvmin::fossilize::Entries::open(file)?;
//! let mut modules = Vec::new();
//! for entry in entries {
//!     if let Some(payload) = entry?.module()? {
//!         modules.push(payload.module);
//!     }
//! }
//! assert!(!modules.is_empty());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod payload;

use std::io::{self, Read, Write};
use std::ops::Range;

pub use payload::ModulePayload;

use crate::limits::MAX_FOSSILIZE_PAYLOAD_BYTES;

const MAGIC: &[u8; 15] = b"\x81FOSSILIZEDB\0\0\0";
/// The length of the magic number without its padding.
const SIGNATURE_BYTES: usize = 12;

const NAME_BYTES: usize = 40;
const TAG_DIGITS: Range<usize> = 8..24;
const KEY_DIGITS: Range<usize> = 24..NAME_BYTES;
const MODULE_TAG: u32 = 4;

/// The name, and a word each for the stored size, the encoding, the checksum and the decoded size.
const ENTRY_HEADER_BYTES: usize = NAME_BYTES + 16;

/// The encoding of an entry that is stored as it is.
pub const VERBATIM: u32 = 1;
/// The encoding of an entry that is compressed with zlib.
pub const ZLIB: u32 = 2;

/// The magic number and the version that open an archive.
pub type Header = [u8; 16];

/// Whether a file starts like a Fossilize archive, of whatever version.
pub fn is_fossilize(start: &[u8]) -> bool {
    start.starts_with(&MAGIC[..SIGNATURE_BYTES])
}

/// What is wrong with an archive, and at which byte.
#[derive(Debug, thiserror::Error)]
#[error("at byte {offset}: {problem}")]
pub struct Damage {
    offset: u64,
    problem: String,
}

impl Damage {
    fn new(offset: u64, problem: impl Into<String>) -> Self {
        Self {
            offset,
            problem: problem.into(),
        }
    }
}

fn too_large() -> String {
    format!(
        "an entry is larger than the limit of {} MiB",
        MAX_FOSSILIZE_PAYLOAD_BYTES >> 20
    )
}

/// One entry, as it is stored.
#[derive(Clone, Debug)]
pub struct Entry {
    /// The tag and the key, in hexadecimal.
    pub name: [u8; NAME_BYTES],
    /// [`VERBATIM`] or [`ZLIB`].
    pub encoding: u32,
    /// The CRC-32 of the stored bytes. A checksum of 0 is not checked.
    pub checksum: u32,
    /// The payload's size in bytes.
    pub decoded_size: u32,
    /// The payload, encoded.
    pub stored: Vec<u8>,
    /// Where the entry starts in the archive.
    pub offset: u64,
}

impl Entry {
    fn number_in_name(&self, digits: Range<usize>) -> Option<u64> {
        let digits = std::str::from_utf8(&self.name[digits]).ok()?;
        u64::from_str_radix(digits, 16).ok()
    }

    /// Its key, if it has the tag of a shader module.
    pub fn module_key(&self) -> Option<u64> {
        let tag = self.number_in_name(TAG_DIGITS)? as u32;
        if tag != MODULE_TAG {
            return None;
        }
        self.number_in_name(KEY_DIGITS)
    }

    /// How many bytes it takes in the archive.
    pub fn size(&self) -> u64 {
        (ENTRY_HEADER_BYTES + self.stored.len()) as u64
    }

    fn damage(&self, problem: impl Into<String>) -> Damage {
        Damage::new(self.offset, problem)
    }

    fn has_checksum(&self) -> bool {
        self.checksum != 0
    }

    /// Checks and decodes the stored bytes.
    pub fn payload(&self) -> Result<Vec<u8>, Damage> {
        if self.has_checksum() && self.checksum != crc32fast::hash(&self.stored) {
            return Err(self.damage("an entry fails its checksum"));
        }
        let size = self.decoded_size as usize;
        if size > MAX_FOSSILIZE_PAYLOAD_BYTES {
            return Err(self.damage(too_large()));
        }

        let payload = match self.encoding {
            VERBATIM => self.stored.clone(),
            ZLIB => miniz_oxide::inflate::decompress_to_vec_zlib_with_limit(&self.stored, size)
                .map_err(|_| self.damage("an entry does not decompress"))?,
            _ => return Err(self.damage("an entry has an unknown encoding")),
        };
        if payload.len() != size {
            return Err(self.damage("an entry has the wrong size"));
        }
        Ok(payload)
    }

    /// The module that it holds. Gives `None` for other tags, and for the side databases that keep
    /// something else under this one.
    pub fn module(&self) -> Result<Option<ModulePayload>, Damage> {
        if self.module_key().is_none() {
            return Ok(None);
        }
        let payload = self.payload()?;
        ModulePayload::parse(&payload).map_err(|problem| self.damage(problem))
    }

    /// The same entry with another payload, stored the same way.
    pub fn with_payload(&self, payload: Vec<u8>) -> Self {
        const ZLIB_LEVEL: u8 = 6;

        let decoded_size = payload.len() as u32;
        let stored = if self.encoding == ZLIB {
            miniz_oxide::deflate::compress_to_vec_zlib(&payload, ZLIB_LEVEL)
        } else {
            payload
        };
        let checksum = if self.has_checksum() {
            crc32fast::hash(&stored)
        } else {
            0
        };
        Self {
            checksum,
            decoded_size,
            stored,
            ..*self
        }
    }

    /// Appends it to an archive.
    pub fn write(&self, output: &mut impl Write) -> io::Result<()> {
        let stored_size = self.stored.len() as u32;
        let mut header = Vec::with_capacity(ENTRY_HEADER_BYTES);
        header.extend(self.name);
        for field in [stored_size, self.encoding, self.checksum, self.decoded_size] {
            header.extend(field.to_le_bytes());
        }

        output.write_all(&header)?;
        output.write_all(&self.stored)
    }
}

/// What precedes an entry's stored bytes.
struct EntryHeader {
    name: [u8; NAME_BYTES],
    stored_size: u32,
    encoding: u32,
    checksum: u32,
    decoded_size: u32,
}

impl EntryHeader {
    /// Gives `None` if the header is cut short.
    fn parse(bytes: &[u8]) -> Option<Self> {
        let (&name, fields) = bytes.split_first_chunk()?;
        let (&[stored_size, encoding, checksum, decoded_size], _) = fields.as_chunks() else {
            return None;
        };
        Some(Self {
            name,
            stored_size: u32::from_le_bytes(stored_size),
            encoding: u32::from_le_bytes(encoding),
            checksum: u32::from_le_bytes(checksum),
            decoded_size: u32::from_le_bytes(decoded_size),
        })
    }
}

/// Reads entries one at a time.
#[derive(Debug)]
pub struct Entries<R> {
    source: R,
    offset: u64,
    /// After the last entry: the bytes of one that was cut off.
    pub tail: Vec<u8>,
}

impl<R: Read> Entries<R> {
    /// Checks the header.
    pub fn open(mut source: R) -> Result<(Header, Self), Damage> {
        let mut header = Header::default();
        if let Err(cause) = source.read_exact(&mut header) {
            let problem = format!("the Fossilize header is cut short: {cause}");
            return Err(Damage::new(0, problem));
        }

        let Some(&[version]) = header.strip_prefix(MAGIC) else {
            return Err(Damage::new(0, "not a Fossilize header"));
        };
        if !matches!(version, 5 | 6) {
            let problem = format!("unsupported Fossilize version {version}");
            return Err(Damage::new(MAGIC.len() as u64, problem));
        }
        Ok((header, Self::resume(source, header.len() as u64)))
    }

    /// `source` stands at `offset`, where an entry starts.
    pub fn resume(source: R, offset: u64) -> Self {
        Self {
            source,
            offset,
            tail: Vec::new(),
        }
    }

    /// A warning, if the last entry was cut off.
    pub fn cut_off(&self) -> Option<Damage> {
        if self.tail.is_empty() {
            return None;
        }
        let problem = format!(
            "the last {} bytes are a cut-off entry; those before it are whole",
            self.tail.len()
        );
        Some(Damage::new(self.offset, problem))
    }

    /// Memory grows with the bytes that are really there, not with the size that is claimed.
    fn read_up_to(&mut self, size: usize) -> io::Result<Vec<u8>> {
        const MAX_RESERVED_BYTES: usize = 64 << 10;

        let mut bytes = Vec::with_capacity(size.min(MAX_RESERVED_BYTES));
        let mut limited = self.source.by_ref().take(size as u64);
        limited.read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    fn read_entry(&mut self) -> io::Result<Option<Entry>> {
        let header_bytes = self.read_up_to(ENTRY_HEADER_BYTES)?;
        let Some(header) = EntryHeader::parse(&header_bytes) else {
            self.tail.extend(header_bytes);
            return Ok(None);
        };

        let size = header.stored_size as usize;
        let stored = self.read_up_to(size.min(MAX_FOSSILIZE_PAYLOAD_BYTES))?;
        if stored.len() < size {
            if stored.len() == MAX_FOSSILIZE_PAYLOAD_BYTES {
                return Err(io::Error::other(too_large()));
            }
            self.tail = [header_bytes, stored].concat();
            return Ok(None);
        }

        let entry = Entry {
            name: header.name,
            encoding: header.encoding,
            checksum: header.checksum,
            decoded_size: header.decoded_size,
            stored,
            offset: self.offset,
        };
        self.offset += entry.size();
        Ok(Some(entry))
    }
}

impl<R: Read> Iterator for Entries<R> {
    type Item = Result<Entry, Damage>;

    fn next(&mut self) -> Option<Self::Item> {
        self.read_entry()
            .map_err(|cause| Damage::new(self.offset, cause.to_string()))
            .transpose()
    }
}
