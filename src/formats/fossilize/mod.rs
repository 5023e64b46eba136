//! Valve's Fossilize stream archive (`.foz`): a header, and then entries back to back.
//!
//! ```
//! let (_header, entries) = spvmin::fossilize::Entries::open(std::fs::File::open("tests/fossilize/plain.foz")?)?;
//! let mut modules = Vec::new();
//! for entry in entries {
//!     modules.extend(entry?.module()?.map(|payload| payload.module));
//! }
//! assert!(!modules.is_empty());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod payload;

use std::io::{self, Read, Write};

pub use payload::ModulePayload;

use crate::limits::MAX_FOSSILIZE_PAYLOAD_BYTES;

const MAGIC: &[u8; 15] = b"\x81FOSSILIZEDB\0\0\0";
const NAME_BYTES: usize = 40;
const ENTRY_HEADER_BYTES: usize = NAME_BYTES + 16;
const MODULE_TAG: u32 = 4;
/// The encoding of an entry that is stored as it is.
pub const VERBATIM: u32 = 1;
/// The encoding of an entry that is compressed with zlib.
pub const ZLIB: u32 = 2;

/// The magic number and the version that open an archive.
pub type Header = [u8; 16];

/// Whether a file starts like a Fossilize archive, of whatever version.
pub fn is_fossilize(start: &[u8]) -> bool {
    start.starts_with(&MAGIC[..12])
}

/// What is wrong with an archive, and at which byte.
#[derive(Debug, thiserror::Error)]
#[error("at byte {offset}: {problem}")]
pub struct Damage {
    offset: u64,
    problem: String,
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
    fn hex(&self, digits: std::ops::Range<usize>) -> Option<u64> {
        u64::from_str_radix(std::str::from_utf8(&self.name[digits]).ok()?, 16).ok()
    }

    /// Its key, if it has the tag of a shader module.
    pub fn module_key(&self) -> Option<u64> {
        self.hex(24..NAME_BYTES)
            .filter(|_| self.hex(8..24).map(|tag| tag as u32) == Some(MODULE_TAG))
    }

    /// How many bytes it takes in the archive.
    pub fn size(&self) -> u64 {
        (ENTRY_HEADER_BYTES + self.stored.len()) as u64
    }

    fn damage(&self, problem: impl ToString) -> Damage {
        Damage {
            offset: self.offset,
            problem: problem.to_string(),
        }
    }

    /// Checks and decodes the stored bytes.
    pub fn payload(&self) -> Result<Vec<u8>, Damage> {
        let size = self.decoded_size as usize;
        let payload = match self.encoding {
            _ if self.checksum != 0 && self.checksum != crc32fast::hash(&self.stored) => {
                Err("an entry fails its checksum")
            }
            _ if size > MAX_FOSSILIZE_PAYLOAD_BYTES => return Err(self.damage(too_large())),
            VERBATIM => Ok(self.stored.clone()),
            ZLIB => miniz_oxide::inflate::decompress_to_vec_zlib_with_limit(&self.stored, size)
                .or(Err("an entry does not decompress")),
            _ => Err("an entry has an unknown encoding"),
        };
        payload
            .and_then(|payload| {
                if payload.len() == size {
                    Ok(payload)
                } else {
                    Err("an entry has the wrong size")
                }
            })
            .map_err(|problem| self.damage(problem))
    }

    /// The module that it holds. Gives `None` for other tags, and for the side databases that keep something else under this one.
    pub fn module(&self) -> Result<Option<ModulePayload>, Damage> {
        match self.module_key() {
            Some(_) => {
                ModulePayload::parse(&self.payload()?).map_err(|problem| self.damage(problem))
            }
            None => Ok(None),
        }
    }

    /// The same entry with another payload, stored the same way.
    pub fn with_payload(&self, payload: Vec<u8>) -> Self {
        const LEVEL: u8 = 6;
        let decoded_size = payload.len() as u32;
        let stored = if self.encoding == ZLIB {
            miniz_oxide::deflate::compress_to_vec_zlib(&payload, LEVEL)
        } else {
            payload
        };
        let checksum = if self.checksum == 0 {
            0
        } else {
            crc32fast::hash(&stored)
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
        let fields = [
            self.stored.len() as u32,
            self.encoding,
            self.checksum,
            self.decoded_size,
        ];
        output
            .write_all(&[&self.name[..], fields.map(u32::to_le_bytes).as_flattened()].concat())?;
        output.write_all(&self.stored)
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
        let (mut header, damage) = (Header::default(), |offset, problem| Damage {
            offset,
            problem,
        });
        source
            .read_exact(&mut header)
            .map_err(|cause| damage(0, format!("the Fossilize header is cut short: {cause}")))?;
        match header.strip_prefix(MAGIC) {
            Some([5 | 6]) => Ok((header, Self::resume(source, header.len() as u64))),
            Some([version]) => Err(damage(
                15,
                format!("unsupported Fossilize version {version}"),
            )),
            _ => Err(damage(0, "not a Fossilize header".into())),
        }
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
        let problem = format!(
            "the last {} bytes are a cut-off entry; those before it are whole",
            self.tail.len()
        );
        (!self.tail.is_empty()).then_some(Damage {
            offset: self.offset,
            problem,
        })
    }

    /// Memory grows with the bytes that are really there, not with the size that is claimed.
    fn read_up_to(&mut self, size: u64) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::with_capacity(size.min(1 << 16) as usize);
        self.source
            .by_ref()
            .take(size)
            .read_to_end(&mut bytes)
            .map(|_| bytes)
    }

    fn read_entry(&mut self) -> io::Result<Option<Entry>> {
        let header = self.read_up_to(ENTRY_HEADER_BYTES as u64)?;
        let Some((&name, &[size, encoding, checksum, decoded_size])) = header
            .split_first_chunk()
            .map(|(name, rest)| (name, rest.as_chunks().0))
        else {
            self.tail.extend(header);
            return Ok(None);
        };
        let [size, encoding, checksum, decoded_size] =
            [size, encoding, checksum, decoded_size].map(u32::from_le_bytes);
        let (stored, offset) = (
            self.read_up_to(u64::from(size).min(MAX_FOSSILIZE_PAYLOAD_BYTES as u64))?,
            self.offset,
        );
        if stored.len() == MAX_FOSSILIZE_PAYLOAD_BYTES && size as usize > stored.len() {
            return Err(io::Error::other(too_large()));
        } else if stored.len() < size as usize {
            self.tail = [header, stored].concat();
            return Ok(None);
        }
        self.offset += ENTRY_HEADER_BYTES as u64 + u64::from(size);
        Ok(Some(Entry {
            name,
            encoding,
            checksum,
            decoded_size,
            stored,
            offset,
        }))
    }
}

impl<R: Read> Iterator for Entries<R> {
    type Item = Result<Entry, Damage>;

    fn next(&mut self) -> Option<Self::Item> {
        self.read_entry()
            .map_err(|cause| Damage {
                offset: self.offset,
                problem: cause.to_string(),
            })
            .transpose()
    }
}
