//! Runs that read an archive and then replace it take turns, so that none undoes another's work.

use std::fs::File;
use std::path::Path;

use crate::cli::console::{shown, warn};
#[cfg(windows)]
use crate::cli::windows::lock_folder_of;

/// A run's turn. It lasts until it is dropped, which must be after the new archive is in place.
pub struct Turn {
    _lock: Option<File>,
}

impl Turn {
    /// The archive's folder must exist.
    pub fn wait_for(archive: &Path) -> Self {
        let lock = lock_folder_of(archive);
        if lock.is_none() {
            let archive = shown(archive);
            warn(format_args!(
                "{archive}: its folder cannot be locked, so updates at the same time may lose \
                 entries"
            ));
        }
        Self { _lock: lock }
    }
}

/// The folder carries the lock, because the archive itself is replaced.
#[cfg(unix)]
fn lock_folder_of(path: &Path) -> Option<File> {
    let absolute = path
        .canonicalize()
        .or_else(|_| std::path::absolute(path))
        .ok()?;
    let folder = File::open(absolute.parent()?).ok()?;
    rustix::fs::flock(&folder, rustix::fs::FlockOperation::LockExclusive).ok()?;
    Some(folder)
}
