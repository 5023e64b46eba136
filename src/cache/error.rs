//! What can go wrong with a cache. Damage is no error: it makes entries go missing.

use std::io;
use std::path::{Path, PathBuf};

use super::{FORMAT_VERSION, MAX_KEY_BYTES, MAX_VALUE_BYTES};
use crate::pack;

/// The result of using a cache.
pub type Result<T> = std::result::Result<T, Error>;

/// Each variant's message describes it.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Error {
    #[error("{}: {cause}", path.display())]
    Io { path: PathBuf, cause: io::Error },
    #[error("{}: is neither a cache nor an empty folder, so it is left alone", path.display())]
    NotACache { path: PathBuf },
    #[error(
        "{}: the cache has format version {version}, and this release reads up to \
         {FORMAT_VERSION}: it needs a newer spvmin",
        path.display()
    )]
    NewerFormat { path: PathBuf, version: u32 },
    #[error("{}: the cache is open for reading only", path.display())]
    ReadOnly { path: PathBuf },
    #[error("{}: {cause}", path.display())]
    Base { path: PathBuf, cause: pack::Error },
    #[error("the key has {0} bytes, and the limit is {MAX_KEY_BYTES}")]
    KeyTooLong(usize),
    #[error("the value has {0} bytes, and the limit is {MAX_VALUE_BYTES}")]
    ValueTooLarge(usize),
}

impl Error {
    pub(super) fn io(path: &Path, cause: io::Error) -> Self {
        let path = path.into();
        Self::Io { path, cause }
    }
}

/// For the failures of packing, which are no fault of the cache's files.
pub(super) fn packing_failure(cause: pack::Error) -> io::Error {
    match cause {
        pack::Error::OutOfMemory => io::ErrorKind::OutOfMemory.into(),
        cause => io::Error::other(cause),
    }
}

/// Turns the failures of unpacking that mean damage into `None`.
pub(super) fn unless_damaged<T>(result: pack::Result<T>) -> io::Result<Option<T>> {
    match result {
        Ok(value) => Ok(Some(value)),
        Err(pack::Error::OutOfMemory) => Err(io::ErrorKind::OutOfMemory.into()),
        Err(_) => Ok(None),
    }
}
