//! The bytes before the coded stream, and the checksum.

use super::ans::CHECKSUM_MASK;
use super::model::HASH_MULTIPLIER;
use super::{Error, FORMAT_VERSION, Result};
use crate::limits::MAX_MODULE_BYTES;
use crate::spirv::HEADER_WORDS;

const MAGIC: &[u8; 3] = b"\x89SZ";
pub const LEAST_ID_BITS: u32 = 9;
pub const MOST_ID_BITS: u32 = 16;

// The byte of flags.
const ID_BITS_MASK: u8 = 0x07;
const DENSE: u8 = 0x08;
const BIG_ENDIAN: u8 = 0x10;
const KNOWN_FLAGS: u8 = ID_BITS_MASK | DENSE | BIG_ENDIAN;

// The word count takes seven bits to a byte, the lowest first.
const COUNT_BITS_PER_BYTE: usize = 7;
const MAX_COUNT_BYTES: usize = 4;
/// Set in all of the count's bytes but the last.
const CONTINUES: u8 = 0x80;

const MALFORMED: Error = Error::Damaged("the header is malformed");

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
    /// Also returns the stream that follows the header.
    pub fn read(file: &[u8]) -> Result<(Self, &[u8])> {
        // A file that ends within the magic number counts as a truncated one.
        let (magic, mut rest) = file.split_at(file.len().min(MAGIC.len()));
        if magic.is_empty() || !MAGIC.starts_with(magic) {
            return Err(Error::NotSpvz);
        }
        let version = u32::from(read_byte(&mut rest)?);
        let flags = read_byte(&mut rest)?;
        if version > FORMAT_VERSION {
            return Err(Error::NewerFormat(version));
        }

        let word_count = read_word_count(&mut rest)?;
        let is_possible_size = (HEADER_WORDS..=MAX_MODULE_BYTES / 4).contains(&word_count);
        if version == 0 || flags & !KNOWN_FLAGS != 0 || !is_possible_size {
            return Err(MALFORMED);
        }

        let header = Self {
            id_bits: LEAST_ID_BITS + u32::from(flags & ID_BITS_MASK),
            is_dense: flags & DENSE != 0,
            is_big_endian: flags & BIG_ENDIAN != 0,
            word_count,
        };
        Ok((header, rest))
    }

    pub fn write(&self, file: &mut Vec<u8>) {
        file.extend_from_slice(MAGIC);
        file.push(FORMAT_VERSION as u8);
        file.push(self.flags());

        let mut count = self.word_count;
        while count >= usize::from(CONTINUES) {
            file.push(count as u8 | CONTINUES);
            count >>= COUNT_BITS_PER_BYTE;
        }
        file.push(count as u8);
    }

    fn flags(&self) -> u8 {
        let mut flags = (self.id_bits - LEAST_ID_BITS) as u8;
        if self.is_dense {
            flags |= DENSE;
        }
        if self.is_big_endian {
            flags |= BIG_ENDIAN;
        }
        flags
    }

    /// The checksum covers the decoded words, so it also vouches for the decoder.
    pub fn checksum_of(&self, words: &[u32]) -> u32 {
        let add = |sum: u32, word: u32| (sum ^ word).wrapping_mul(HASH_MULTIPLIER).rotate_left(15);

        // Four sums do not wait for each other.
        let (rows, rest) = words.as_chunks::<4>();
        let mut sums = [1; 4];
        for row in rows {
            sums = std::array::from_fn(|lane| add(sums[lane], row[lane]));
        }

        let total = sums
            .iter()
            .chain(rest)
            .copied()
            .fold(self.flags().into(), add);
        total & CHECKSUM_MASK
    }
}

fn read_byte(rest: &mut &[u8]) -> Result<u8> {
    let byte = rest.split_off_first().copied();
    byte.ok_or(Error::Damaged("the header is cut short"))
}

/// Refuses a count that is not in its shortest form.
fn read_word_count(rest: &mut &[u8]) -> Result<usize> {
    let mut count = 0;
    for index in 0..MAX_COUNT_BYTES {
        let byte = read_byte(rest)?;
        if byte == 0 {
            return Err(MALFORMED);
        }
        count |= usize::from(byte & !CONTINUES) << (COUNT_BITS_PER_BYTE * index);
        if byte & CONTINUES == 0 {
            return Ok(count);
        }
    }
    Err(MALFORMED)
}
