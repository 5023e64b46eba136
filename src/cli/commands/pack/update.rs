//! `spvmin pack --update` and `--remove`: which of the old archive's entries stay.

use std::fs::File;
use std::path::Path;

use crate::cli::batch::Failures;
use crate::cli::commands::collector::Collector;
use crate::cli::console::{About, Failure, Outcome, printable, shown, warn};
use crate::cli::fossilize;
use crate::cli::input::archive;
use crate::cli::input::file::is_stream;
#[cfg(windows)]
use crate::cli::windows::lock_folder_of;
use crate::cli::windows::pattern_with_slashes;
use crate::pack::{Reader, Writer};

pub struct Update<'a> {
    path: &'a Path,
    removals: &'a [String],
    /// Held until the new archive is in place, so that updates take turns and none is lost.
    _lock: Option<File>,
}

impl<'a> Update<'a> {
    pub fn begin(path: &'a Path, removals: &'a [String]) -> Outcome<Self> {
        if is_stream(path) {
            return Err(Failure::usage("only a file can be updated"));
        }
        Ok(Self { path, removals, _lock: lock_folder_of(path) })
    }

    /// The new archive. `writer` turns the collector into one, once that knows of the entries that stay.
    pub fn apply(
        &self,
        collector: Collector,
        failures: &mut Failures,
        writer: impl FnOnce(Collector, &mut Failures) -> Outcome<Writer>,
    ) -> Outcome<Vec<u8>> {
        if !self.path.exists() && self.removals.is_empty() {
            warn(format_args!("{} does not exist, so it is created", shown(self.path)));
            return writer(collector, failures)?.finish().about(self.path);
        }
        let bytes = archive::load(self.path)?;
        let old = Reader::open(&bytes).about(self.path)?;
        // A Fossilize archive stays or goes whole.
        let files: Vec<(&[u8], bool)> = old
            .entries()
            .map(|entry| fossilize::owner(&old, entry.name()).map_or((entry.name(), false), |owner| (owner, true)))
            .collect();
        let mut stays: Vec<bool> = files.iter().map(|&(name, _)| !collector.has_file(name)).collect();
        for removal in self.removals {
            let is_exact = files.iter().any(|&(name, _)| name == removal.as_bytes());
            let pattern = glob::Pattern::new(&pattern_with_slashes(removal)).ok().filter(|_| !is_exact);
            let matches = |name: &[u8]| {
                name == removal.as_bytes()
                    || pattern.as_ref().is_some_and(|it| it.matches(&String::from_utf8_lossy(name)))
            };
            let matched = files.iter().zip(&mut stays).filter(|((name, _), _)| matches(name));
            if matched.map(|(_, stays)| *stays = false).count() == 0 {
                warn(format_args!("{}: no entry matches {}", shown(self.path), printable(removal)));
            }
        }
        files
            .iter()
            .zip(&stays)
            .filter(|(_, stays)| **stays)
            .for_each(|(&(name, is_fossil), _)| collector.note_file(name, is_fossil));
        writer(collector, failures)?.finish_update(&old, |entry| stays[entry.index()]).about(self.path)
    }
}

/// The archive itself is replaced, so it cannot carry the lock. Where a folder cannot be locked, there is none.
#[cfg(unix)]
fn lock_folder_of(path: &Path) -> Option<File> {
    let whole = path.canonicalize().or_else(|_| std::path::absolute(path)).ok()?;
    let folder = File::open(whole.parent()?).ok()?;
    rustix::fs::flock(&folder, rustix::fs::FlockOperation::LockExclusive).ok().map(|()| folder)
}
