//! What can go wrong with an archive.

use std::collections::TryReserveError;

use super::FORMAT_VERSION;

/// The result of reading or writing an archive.
pub type Result<T> = std::result::Result<T, Error>;

/// Each variant's message describes it. Names in messages have their control characters escaped.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Error {
    #[error("not a spvpack archive")]
    NotAnArchive,
    #[error(
        "the archive has format version {0}, and this release reads up to {FORMAT_VERSION}: \
         it needs a newer spvmin"
    )]
    NewerFormat(u32),
    #[error("the archive is truncated: it has {found} of {expected} bytes")]
    Truncated { found: u64, expected: u64 },
    #[error("the archive is damaged: {0}")]
    Damaged(&'static str),
    #[error("the buffer has {found} bytes, and the entry needs {needed}")]
    BufferTooSmall { found: usize, needed: usize },
    #[error("{what} is over the limit of {limit}")]
    OverLimit { what: &'static str, limit: usize },
    #[error("out of memory")]
    OutOfMemory,
    #[error(
        "{0:?} cannot be an entry's name: it must be a relative path, \
         without empty, `.` or `..` parts"
    )]
    BadName(String),
    #[error("two different contents have the name {0:?}")]
    NameClash(String),
    #[error("zstd failed: {0}")]
    Compression(String),
    #[error("the temporary file for the entries failed: {0}")]
    ScratchFile(String),
    #[error("{inside:?} could not be unpacked beside the file {file:?}")]
    FileAsFolder { file: String, inside: String },
}

pub(super) fn check_limit(amount: usize, what: &'static str, limit: usize) -> Result<()> {
    if amount > limit {
        return Err(Error::OverLimit { what, limit });
    }
    Ok(())
}

pub(super) fn out_of_memory(_: TryReserveError) -> Error {
    Error::OutOfMemory
}
