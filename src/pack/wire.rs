//! The archive's smallest parts: numbers, byte strings and zstd frames.

use super::error::{Error, Result, out_of_memory};

// A number's first byte tells how it is stored.
/// A first byte below this is the number itself. From here on, it holds the high bits of two bytes.
const TWO_BYTES: u8 = 0xE0;
const THREE_BYTES: u8 = 0xFD;
/// The number's low half is zero, as in most floats that people write.
const HIGH_HALF: u8 = 0xFE;
const FIVE_BYTES: u8 = 0xFF;

/// Reads from a slice. `None` means that the data is malformed.
#[derive(Clone, Copy, Default)]
pub struct Cursor<'a> {
    rest: &'a [u8],
}

impl<'a> Cursor<'a> {
    #[inline(always)]
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { rest: bytes }
    }

    /// The bytes that have not been read.
    #[inline(always)]
    pub fn rest(&self) -> &'a [u8] {
        self.rest
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.rest.is_empty()
    }

    #[inline(always)]
    fn array<const N: usize>(&mut self) -> Option<[u8; N]> {
        let (first, rest) = self.rest.split_first_chunk()?;
        self.rest = rest;
        Some(*first)
    }

    #[inline(always)]
    pub fn number(&mut self) -> Option<u32> {
        let [first] = self.array()?;
        if first < TWO_BYTES {
            return Some(first.into());
        }
        Some(match first {
            ..THREE_BYTES => {
                let [low] = self.array()?;
                (u32::from(first - TWO_BYTES) << 8) | u32::from(low)
            }
            THREE_BYTES => u16::from_be_bytes(self.array()?).into(),
            HIGH_HALF => u32::from(u16::from_be_bytes(self.array()?)) << 16,
            FIVE_BYTES => u32::from_be_bytes(self.array()?),
        })
    }

    pub fn size(&mut self) -> Option<usize> {
        self.number().map(|number| number as usize)
    }

    pub fn word(&mut self) -> Option<u32> {
        self.array().map(u32::from_le_bytes)
    }

    /// A size, and that many bytes.
    pub fn bytes(&mut self) -> Option<&'a [u8]> {
        let size = self.size()?;
        self.rest.split_off(..size)
    }

    /// The bytes up to a zero, which is skipped.
    pub fn text(&mut self) -> Option<&'a [u8]> {
        let length = memchr::memchr(0, self.rest)?;
        let (text, rest) = self.rest.split_at(length);
        self.rest = &rest[1..];
        Some(text)
    }
}

/// Turns 0, 1, 2, 3 into 0, -1, 1, -2, to be added with wrap-around.
#[inline(always)]
pub fn unzigzag(code: u32) -> u32 {
    (code >> 1) ^ (code & 1).wrapping_neg()
}

/// The frame must state its size, which is checked against `limit` before anything is allocated.
pub fn decompress(frame: &[u8], limit: usize) -> Result<Vec<u8>> {
    /// No zstd frame expands more: a block of 128 KiB takes at least four bytes.
    const MAX_RATIO: u64 = 1 << 15;

    let largest_size = (limit as u64).min(frame.len() as u64 * MAX_RATIO);
    let size = match zstd::zstd_safe::get_frame_content_size(frame) {
        Ok(Some(size)) if size <= largest_size => size as usize,
        _ => return Err(Error::Damaged("a frame's size is impossible")),
    };

    let mut contents = Vec::new();
    contents.try_reserve_exact(size).map_err(out_of_memory)?;
    zstd::zstd_safe::decompress(&mut contents, frame)
        .map_err(|_| Error::Damaged("a frame does not decompress"))?;
    Ok(contents)
}

#[cfg(feature = "writer")]
pub use writing::*;

#[cfg(feature = "writer")]
mod writing {
    use super::*;

    pub const ONE_BYTE_NUMBERS: usize = TWO_BYTES as usize;

    /// Writes what a `Cursor` reads.
    pub trait Sink {
        fn number(&mut self, number: u32);
        fn bytes(&mut self, bytes: &[u8]);
    }

    impl Sink for Vec<u8> {
        fn number(&mut self, number: u32) {
            match number.to_be_bytes() {
                [0, 0, 0, low @ ..TWO_BYTES] => self.push(low),
                [0, 0, high, low] if high < THREE_BYTES - TWO_BYTES => {
                    self.extend([TWO_BYTES + high, low])
                }
                [0, 0, high, low] => self.extend([THREE_BYTES, high, low]),
                [high, low, 0, 0] => self.extend([HIGH_HALF, high, low]),
                bytes => {
                    self.push(FIVE_BYTES);
                    self.extend(bytes);
                }
            }
        }

        fn bytes(&mut self, bytes: &[u8]) {
            self.number(bytes.len() as u32);
            self.extend_from_slice(bytes);
        }
    }

    /// The code for the step from `from` to `to`.
    pub fn zigzag(from: u32, to: u32) -> u32 {
        let step = to.wrapping_sub(from) as i32;
        ((step << 1) ^ (step >> 31)) as u32
    }

    pub fn compress(bytes: &[u8], level: i32) -> Result<Vec<u8>> {
        let buffer = zstd::bulk::compress(bytes, level)
            .map_err(|cause| Error::Compression(cause.to_string()))?;
        // Frames are held for long, so they are copied out of their far larger buffer.
        Ok(buffer.to_vec())
    }
}

#[cfg(all(test, feature = "writer"))]
mod tests {
    use super::*;

    #[test]
    fn numbers_and_steps_come_back() {
        let edges = (0..32).flat_map(|bit| [1u32 << bit, (1 << bit) - 1, !(1 << bit)]);
        for number in edges.chain(0..9000) {
            let mut bytes = Vec::new();
            bytes.number(number);
            assert_eq!(Cursor::new(&bytes).number(), Some(number));
            assert_eq!(Cursor::new(&bytes[..bytes.len() - 1]).number(), None);
            assert_eq!(unzigzag(zigzag(77, number)).wrapping_add(77), number);
        }
    }
}
