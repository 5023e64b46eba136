//! The bytes before the coded stream, and the checksum.

use super::ans::CHECKSUM_MASK;
use super::{Error, FORMAT_VERSION, Result};
use crate::limits::MAX_MODULE_BYTES;
use crate::spirv::HEADER_WORDS;

const MAGIC: &[u8; 3] = b"\x89SZ";
pub const LEAST_ID_BITS: u32 = 9;
pub const MOST_ID_BITS: u32 = 16;
const ID_BITS_MASK: u8 = 0x07;
const DENSE: u8 = 0x08;
const BIG_ENDIAN: u8 = 0x10;

/// Whether `bytes` start like a `.spvz` file, of whatever version.
pub fn is_spvz(bytes: &[u8]) -> bool {
    bytes.starts_with(MAGIC)
}

pub struct Header {
    /// How many of an id's low bits index the model's table.
    pub id_bits: u32,
    /// The results are numbered 1, 2, 3 and so on.
    pub is_dense: bool,
    pub is_big_endian: bool,
    pub word_count: usize,
}

impl Header {
    /// Also gives the stream that follows it.
    pub fn read(file: &[u8]) -> Result<(Self, &[u8])> {
        if file.is_empty() || !MAGIC.starts_with(&file[..file.len().min(MAGIC.len())]) {
            return Err(Error::NotSpvz);
        }
        let mut rest = file.get(MAGIC.len()..).unwrap_or_default();
        let mut next = || {
            rest.split_off_first()
                .copied()
                .ok_or(Error::Damaged("the header is cut short"))
        };
        let (version, flags) = (next()?, next()?);
        if u32::from(version) > FORMAT_VERSION {
            return Err(Error::NewerFormat(version.into()));
        }
        let (mut word_count, mut byte, mut shift) = (0, 0x80, 0);
        while byte >= 0x80 && shift < 28 {
            byte = next()?;
            (word_count, shift) = (word_count | usize::from(byte & 0x7F) << shift, shift + 7);
        }
        let is_shortest = (1..0x80).contains(&byte);
        let is_possible = (HEADER_WORDS..=MAX_MODULE_BYTES / 4).contains(&word_count);
        if version == 0 || flags > ID_BITS_MASK | DENSE | BIG_ENDIAN || !is_shortest || !is_possible
        {
            return Err(Error::Damaged("the header is malformed"));
        }
        let id_bits = LEAST_ID_BITS + u32::from(flags & ID_BITS_MASK);
        Ok((
            Self {
                id_bits,
                is_dense: flags & DENSE != 0,
                is_big_endian: flags & BIG_ENDIAN != 0,
                word_count,
            },
            rest,
        ))
    }

    fn flags(&self) -> u8 {
        (self.id_bits - LEAST_ID_BITS) as u8
            | if self.is_dense { DENSE } else { 0 }
            | if self.is_big_endian { BIG_ENDIAN } else { 0 }
    }

    pub fn write(&self, file: &mut Vec<u8>) {
        file.extend(MAGIC.iter().chain(&[FORMAT_VERSION as u8, self.flags()]));
        let mut rest = self.word_count;
        while rest >= 0x80 {
            file.push(rest as u8 | 0x80);
            rest >>= 7;
        }
        file.push(rest as u8);
    }

    /// Of the decoded words, so it also vouches for the decoder.
    pub fn checksum_of(&self, words: &[u32]) -> u32 {
        let step = |sum: u32, word: u32| (sum ^ word).wrapping_mul(0x9E37_79B1).rotate_left(15);
        // Four sums do not wait for each other.
        let (rows, rest) = words.as_chunks::<4>();
        let sums = rows.iter().fold([1; 4], |sums, row| {
            std::array::from_fn(|lane| step(sums[lane], row[lane]))
        });
        sums.iter()
            .chain(rest)
            .copied()
            .fold(self.flags().into(), step)
            & CHECKSUM_MASK
    }
}
