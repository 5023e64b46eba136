//! A content that is ready to be added to a writer.

use std::fmt;

use super::grouping::Features;
use super::store::Held;
use crate::limits::MAX_MODULE_BYTES;
use crate::pack::error::{Result, check_limit};
use crate::pack::wire::compress;

/// The zstd level at which a writer holds its contents.
const HOLDING_LEVEL: i32 = 1;

/// The hash of a content's bytes.
pub type ContentKey = [u8; blake3::OUT_LEN];

/// The part of [`Writer::add`](super::Writer::add) that needs no writer, so that many threads can
/// do it.
pub struct Prepared {
    pub(crate) key: ContentKey,
    pub(super) size: u32,
    /// Lightly compressed, since a writer holds every content until the end.
    pub(super) held: Held,
    pub(super) features: Features,
}

impl fmt::Debug for Prepared {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Prepared")
            .field("size", &self.size)
            .finish_non_exhaustive()
    }
}

impl Prepared {
    /// `bytes` need not be a module.
    pub fn new(bytes: &[u8]) -> Result<Self> {
        Self::at_level(bytes, HOLDING_LEVEL)
    }

    /// Like [`new`](Self::new), in less time and about three times the memory.
    pub fn fast(bytes: &[u8]) -> Result<Self> {
        Self::at_level(bytes, zstd::zstd_safe::min_c_level())
    }

    fn at_level(bytes: &[u8], level: i32) -> Result<Self> {
        check_limit(bytes.len(), "an entry's size in bytes", MAX_MODULE_BYTES)?;
        Ok(Self {
            key: blake3::hash(bytes).into(),
            size: bytes.len() as u32,
            held: Held::InMemory(compress(bytes, level)?.into()),
            features: Features::of(bytes),
        })
    }
}
