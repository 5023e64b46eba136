//! Reading a cache as if it were an archive.

use std::path::Path;

use crate::cache::{self, Cache, Options};
use crate::cli::console::{About, Failure, Outcome, count, printable, shown};

/// A cache's entries, as an archive.
pub struct Exported {
    pub archive: Vec<u8>,
    /// The size of the cache's own files.
    pub stored_bytes: u64,
    /// The entries that are missing from `archive`.
    damaged: u64,
}

impl From<cache::Error> for Failure {
    /// The error names its path itself.
    fn from(error: cache::Error) -> Self {
        Self::Work(printable(&error.to_string()))
    }
}

pub fn open_for_reading(path: &Path, options: Options) -> Outcome<Cache> {
    path.metadata().about(path)?;
    if !cache::is_cache(path) {
        return Err(Failure::of(path, "not a cache"));
    }
    Ok(Cache::open(path, &options.with_read_only(true))?)
}

impl Exported {
    pub fn load(path: &Path) -> Outcome<Self> {
        let cache = open_for_reading(path, Options::default().with_stored_tag())?;
        Ok(Self {
            archive: cache.to_archive()?,
            stored_bytes: cache.stored_bytes()?,
            damaged: cache.damaged(),
        })
    }

    pub fn check_whole(&self, path: &Path) -> Outcome {
        if self.damaged == 0 {
            return Ok(());
        }
        let keys = count(self.damaged as usize, "key");
        let advice = format!("`spvmin cache compact {}` keeps the rest", shown(path));
        Err(Failure::of(
            path,
            format_args!("damage has cost at least {keys}; {advice}"),
        ))
    }
}
