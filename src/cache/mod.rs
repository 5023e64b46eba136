//! A shader cache that grows while a program runs, and that threads and processes share.
//!
//! ```
//! use spvmin::cache::{Cache, Options};
//!
//! # let folder = tempfile::tempdir()?;
//! # let path = folder.path().join("shaders.spvcache");
//! # let compile = || std::fs::read("corpus/modules/skin.vert.spv");
//! let cache = Cache::open(&path, &Options::default().with_tag("translator 7"))?;
//! if cache.get("hash of the source")?.is_none() {
//!     cache.put("hash of the source", &compile()?)?;
//! }
//! assert_eq!(cache.get("hash of the source")?, Some(compile()?));
//! cache.close()?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! A cache is a folder that works as a log-structured merge. A put appends a record to a *journal*.
//! Compaction packs journals into *segments*, where similar modules share what they have in common.
//! `docs/storing.md` is the manual, and `docs/reference/cache-format.md` specifies the files.

mod base;
mod checksum;
mod compaction;
mod damage;
mod entry_names;
mod error;
#[cfg(feature = "cli")]
mod export;
mod file_names;
mod journal;
mod location;
mod options;
mod segment;
mod state;
mod storage;
mod store;
#[cfg(test)]
mod tests;

use std::collections::HashSet;
use std::fmt;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::limits::MAX_MODULE_BYTES;
use base::Base;
use compaction::{Compactor, Goal};
pub use error::{Error, Result};
use file_names::{Listing, Verdict};
use journal::Encoded;
pub use options::Options;
use segment::Blocks;
use storage::{DiskFolder, Folder};
use store::{Setup, Store};

/// The format that this release writes, and the newest that it reads.
pub const FORMAT_VERSION: u32 = 1;
/// The longest key.
pub const MAX_KEY_BYTES: usize = 1024;
/// The largest value.
pub const MAX_VALUE_BYTES: usize = MAX_MODULE_BYTES;

/// Whether `path` is a folder that holds a cache, of whatever version.
pub fn is_cache(path: impl AsRef<Path>) -> bool {
    let listing = Listing::read(&DiskFolder::new(path.as_ref()));
    listing.is_ok_and(|listing| matches!(listing.verdict(), Verdict::Cache | Verdict::Newer(_)))
}

/// An open cache. It is `Sync`, and any number of processes may have the same one open.
///
/// Dropping it loses nothing, but only [`close`](Self::close) waits for the disk and compacts.
pub struct Cache {
    path: PathBuf,
    options: Options,
    setup: Setup,
    store: Mutex<Store>,
    blocks: Blocks,
    bases: Vec<Base>,
    has_written: AtomicBool,
    hits: AtomicU64,
    misses: AtomicU64,
    evicted: AtomicU64,
}

/// What a cache holds, leaving its bases aside, and what has happened since it was opened.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Statistics {
    /// The keys that have a value.
    pub entries: u64,
    /// The size of the files.
    pub bytes: u64,
    /// The gets that found a value, in the cache or in a base.
    pub hits: u64,
    /// The gets that found none.
    pub misses: u64,
    /// The entries that were dropped as damaged. A stretch that cannot be read at all counts as one.
    pub damaged: u64,
    /// The entries that were dropped to meet the size limit.
    pub evicted: u64,
}

impl fmt::Debug for Cache {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Cache")
            .field("path", &self.path)
            .finish_non_exhaustive()
    }
}

impl Cache {
    /// Opens the cache in the folder `path`, and creates it if that is missing or empty.
    ///
    /// A cache that cannot be written to opens for reading. If an earlier run ended without
    /// [`close`](Self::close), this does the compaction that it left.
    pub fn open(path: impl AsRef<Path>, options: &Options) -> Result<Self> {
        let path = path.as_ref();
        if path.exists() && !path.is_dir() {
            return Err(Error::NotACache { path: path.into() });
        }
        // The program may change its working folder while the cache is open.
        let absolute = std::path::absolute(path).map_err(|cause| Error::io(path, cause))?;
        let folder = DiskFolder::new(&absolute);
        if !options.is_read_only {
            folder.create().map_err(|cause| Error::io(path, cause))?;
        }
        Self::open_in(Arc::new(folder), path, options)
    }

    fn open_in(folder: Arc<dyn Folder>, path: &Path, options: &Options) -> Result<Self> {
        let failure = |cause| Error::io(path, cause);
        let listing = Listing::read(&*folder).map_err(failure)?;
        match listing.verdict() {
            Verdict::Empty | Verdict::Cache => {}
            Verdict::Foreign => return Err(Error::NotACache { path: path.into() }),
            Verdict::Newer(version) => {
                let path = path.into();
                return Err(Error::NewerFormat { path, version });
            }
        }
        let tag = options.tag_for(&listing);
        let open_base = |path: &PathBuf| Base::open(path, tag);
        let bases = options.bases.iter().map(open_base).collect::<Result<_>>()?;
        let setup = Setup::new(folder, tag, options);
        let store = Store::open_as_permitted(setup).map_err(failure)?;
        let cache = Self {
            path: path.into(),
            options: options.clone(),
            setup: store.setup.clone(),
            store: Mutex::new(store),
            blocks: Blocks::default(),
            bases,
            has_written: AtomicBool::new(false),
            hits: AtomicU64::new(0),
            misses: AtomicU64::new(0),
            evicted: AtomicU64::new(0),
        };
        // A full disk must not keep anyone from reading. `close` tries again, and reports it.
        cache.compact_automatically().ok();
        Ok(cache)
    }

    /// The bytes of the key's last [`put`](Self::put), or else what a base has for it.
    pub fn get(&self, key: impl AsRef<[u8]>) -> Result<Option<Vec<u8>>> {
        let value = self.look_up(key.as_ref())?;
        let counter = match value {
            Some(_) => &self.hits,
            None => &self.misses,
        };
        counter.fetch_add(1, Ordering::Relaxed);
        Ok(value)
    }

    fn look_up(&self, key: &[u8]) -> Result<Option<Vec<u8>>> {
        // Decoding needs no lock, so it holds up nobody.
        if let Some(location) = self.with_store(|store| store.find_and_touch(key))?
            && let Some(value) = self.checked(location.read(&self.blocks))?
        {
            return Ok(Some(value));
        }
        for base in &self.bases {
            if let Some(value) = base.get(key)? {
                return Ok(Some(value));
            }
        }
        Ok(None)
    }

    /// Whether the key has a value. This reads no value, so it finds no damage and is no use of it.
    pub fn contains(&self, key: impl AsRef<[u8]>) -> Result<bool> {
        let key = key.as_ref();
        if self.with_store(|store| store.find(key))?.is_some() {
            return Ok(true);
        }
        for base in &self.bases {
            if base.contains(key)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Stores a value, which need not be SPIR-V. Once this returns, it survives a kill.
    pub fn put(&self, key: impl AsRef<[u8]>, value: &[u8]) -> Result<()> {
        let key = key.as_ref();
        if key.len() > MAX_KEY_BYTES {
            return Err(Error::KeyTooLong(key.len()));
        }
        if value.len() > MAX_VALUE_BYTES {
            return Err(Error::ValueTooLarge(value.len()));
        }
        self.check_writable()?;
        let encoded = self.checked(Encoded::new(value))?;
        self.has_written.store(true, Ordering::Relaxed);
        self.with_store(|store| store.put(key, &encoded))
    }

    /// Returns whether the key had a value. What a base has for it stays.
    pub fn remove(&self, key: impl AsRef<[u8]>) -> Result<bool> {
        self.check_writable()?;
        self.has_written.store(true, Ordering::Relaxed);
        self.with_store(|store| store.remove(key.as_ref()))
    }

    /// Every key that has a value, here or in a base, in the order that is quickest to get.
    pub fn keys(&self) -> Result<Vec<Vec<u8>>> {
        let mut keys: Vec<Vec<u8>> = self.own_keys()?;
        if self.bases.is_empty() {
            return Ok(keys);
        }
        for base in &self.bases {
            keys.extend(base.keys()?);
        }
        let mut seen = HashSet::new();
        keys.retain(|key| seen.insert(key.clone()));
        Ok(keys)
    }

    fn own_keys(&self) -> Result<Vec<Vec<u8>>> {
        let snapshot = self.with_store(|store| store.snapshot())?;
        self.checked(snapshot.keys())
    }

    pub(crate) fn stored_bytes(&self) -> Result<u64> {
        self.with_store(|store| Ok(store.stored_bytes()))
    }

    /// Counting the entries reads every key.
    pub fn statistics(&self) -> Result<Statistics> {
        Ok(Statistics {
            entries: self.own_keys()?.len() as u64,
            bytes: self.stored_bytes()?,
            hits: self.hits.load(Ordering::Relaxed),
            misses: self.misses.load(Ordering::Relaxed),
            damaged: self.damaged(),
            evicted: self.evicted.load(Ordering::Relaxed),
        })
    }

    /// [`Statistics::damaged`] alone, which takes no time.
    pub fn damaged(&self) -> u64 {
        let in_bases: u64 = self.bases.iter().map(Base::damaged).sum();
        self.setup.damage.lost_entries() + in_bases
    }

    /// Whether it was opened for reading alone, on request or because it cannot be written to.
    pub fn is_read_only(&self) -> bool {
        !self.setup.is_writable
    }

    /// Once this returns, all that was put or removed before survives a loss of power.
    pub fn flush(&self) -> Result<()> {
        if !self.has_written.load(Ordering::Relaxed) {
            return Ok(());
        }
        for journal in self.with_store(|store| Ok(store.journal_files()))? {
            self.checked(journal.sync())?;
        }
        self.checked(self.setup.folder.sync())
    }

    /// Does the compaction that is due, if any, and meets the size limit. Its work follows what
    /// was added. It returns at once if another thread or process is compacting.
    ///
    /// Others can get and put meanwhile, so a program that runs for long calls this now and then,
    /// on a thread of its own.
    pub fn maintain(&self) -> Result<()> {
        self.check_writable()?;
        let limit = self.options.size_limit;
        if self.with_store(|store| Ok(compaction::is_due(store, limit)))? {
            self.run_compactor(Goal::Maintain)?;
        }
        Ok(())
    }

    /// Makes the cache as small as it can be, which takes about as long as `spvmin pack` would.
    /// Others can get and put meanwhile.
    pub fn compact(&self) -> Result<()> {
        self.check_writable()?;
        self.run_compactor(Goal::Smallest)
    }

    /// Does [`flush`](Self::flush) and then, unless the options forbid it,
    /// [`maintain`](Self::maintain).
    pub fn close(self) -> Result<()> {
        self.flush()?;
        self.compact_automatically()
    }

    fn compact_automatically(&self) -> Result<()> {
        if self.is_read_only() || !self.options.compacts_automatically {
            return Ok(());
        }
        self.maintain()
    }

    fn run_compactor(&self, goal: Goal) -> Result<()> {
        let evicted = Compactor::run(&self.setup, goal, self.options.size_limit);
        self.evicted
            .fetch_add(self.checked(evicted)?, Ordering::Relaxed);
        // Catching up closes the files that have been replaced, which frees their room.
        self.with_store(|_| Ok(()))
    }

    fn check_writable(&self) -> Result<()> {
        if self.is_read_only() {
            let path = self.path.clone();
            return Err(Error::ReadOnly { path });
        }
        Ok(())
    }

    /// Runs `work` with the cache locked against other threads and other processes.
    fn with_store<T>(
        &self,
        work: impl FnOnce(&mut store::Locked<'_>) -> io::Result<T>,
    ) -> Result<T> {
        let mut store = self.store();
        let mut locked = self.checked(store.lock())?;
        self.checked(work(&mut locked))
    }

    fn store(&self) -> MutexGuard<'_, Store> {
        self.store.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn checked<T>(&self, result: io::Result<T>) -> Result<T> {
        result.map_err(|cause| Error::io(&self.path, cause))
    }
}
