//! One value, compressed alone.

use std::borrow::Cow;
use std::io;

use crate::cache::error::{packing_failure, unless_damaged};
use crate::pack::wire;
use crate::spvz;

const ZSTD_LEVEL: i32 = 1;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Encoding {
    Plain,
    Zstd,
    Spvz,
}

pub struct Encoded<'a> {
    pub encoding: Encoding,
    pub bytes: Cow<'a, [u8]>,
    pub decoded_size: u32,
    pub checksum: u32,
}

impl<'a> Encoded<'a> {
    pub fn new(value: &'a [u8]) -> io::Result<Self> {
        let (encoding, bytes) = match spvz::encode(value) {
            Ok(file) => (Encoding::Spvz, file),
            Err(_) => {
                let frame = wire::compress(value, ZSTD_LEVEL).map_err(packing_failure)?;
                (Encoding::Zstd, frame)
            }
        };
        if bytes.len() >= value.len() {
            return Ok(Self::of(value, Encoding::Plain, value.into()));
        }
        Ok(Self::of(value, encoding, bytes.into()))
    }

    fn of(value: &[u8], encoding: Encoding, bytes: Cow<'a, [u8]>) -> Self {
        Self {
            encoding,
            decoded_size: value.len() as u32,
            checksum: crc32fast::hash(&bytes),
            bytes,
        }
    }
}

/// Returns `None` if the bytes are damaged.
pub fn decode(encoding: Encoding, bytes: Vec<u8>, size: usize) -> io::Result<Option<Vec<u8>>> {
    let value = match encoding {
        Encoding::Plain => Some(bytes),
        Encoding::Zstd => unless_damaged(wire::decompress(&bytes, size))?,
        Encoding::Spvz if spvz::decoded_size(&bytes) != Ok(size) => None,
        Encoding::Spvz => match spvz::to_vec(&bytes) {
            Err(spvz::Error::OutOfMemory) => return Err(io::ErrorKind::OutOfMemory.into()),
            decoded => decoded.ok(),
        },
    };
    Ok(value.filter(|value| value.len() == size))
}
