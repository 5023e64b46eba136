//! What the `object` crate reads a file through. It keeps all that it reads, and a damaged header
//! can ask for any amount, so there is a limit.

use std::cell::Cell;
use std::ops::Range;

use object::ReadRef;
use object::read::{ReadCache, ReadCacheRange};

use super::cursor::Cursor;

#[derive(Clone, Copy)]
pub struct Rationed<'a, 'file> {
    data: ReadCacheRange<'a, Cursor<'file>>,
    bytes_left: &'a Cell<u64>,
}

impl<'a, 'file> Rationed<'a, 'file> {
    pub fn new(
        cache: &'a ReadCache<Cursor<'file>>,
        range: &Range<u64>,
        bytes_left: &'a Cell<u64>,
    ) -> Self {
        Self {
            data: cache.range(range.start, range.end - range.start),
            bytes_left,
        }
    }

    fn charge(self, size: u64) -> Result<(), ()> {
        let left = self.bytes_left.get().checked_sub(size).ok_or(())?;
        self.bytes_left.set(left);
        Ok(())
    }
}

impl<'a> ReadRef<'a> for Rationed<'a, '_> {
    fn len(self) -> Result<u64, ()> {
        self.data.len()
    }

    fn read_bytes_at(self, offset: u64, size: u64) -> Result<&'a [u8], ()> {
        self.charge(size)?;
        self.data.read_bytes_at(offset, size)
    }

    fn read_bytes_at_until(self, range: Range<u64>, delimiter: u8) -> Result<&'a [u8], ()> {
        /// The cache's own memory for a string.
        const ENTRY_BYTES: u64 = 256;

        self.charge(ENTRY_BYTES)?;
        let bytes = self.data.read_bytes_at_until(range, delimiter)?;
        self.charge(bytes.len() as u64)?;
        Ok(bytes)
    }
}
