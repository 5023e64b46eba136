//! `spvmin pack --update` and `--remove`: which of the old archive's entries stay.

use std::path::Path;

use super::turn::Turn;
use crate::cli::batch::Failures;
use crate::cli::commands::collector::{Collector, UnpackedFile};
use crate::cli::commands::entry_pattern::EntryPattern;
use crate::cli::console::{About, Failure, Outcome, printable, shown, warn};
use crate::cli::input::archive;
use crate::cli::input::file::is_stream;
use crate::cli::output::folder_of;
use crate::cli::windows::pattern_with_slashes;
use crate::pack::{self, Reader, Writer};

pub struct Update<'a> {
    path: &'a Path,
    removals: &'a [String],
    /// `None` while the archive's folder is missing, since the folder carries the lock.
    turn: Option<Turn>,
}

/// An entry of the old archive.
struct OldEntry<'a> {
    /// The file's name decides, so that a Fossilize archive stays or goes whole.
    file: UnpackedFile<'a>,
    stays: bool,
}

impl<'a> Update<'a> {
    pub fn begin(path: &'a Path, removals: &'a [String]) -> Outcome<Self> {
        if is_stream(path) {
            return Err(Failure::usage("only a file can be updated"));
        }
        let turn = if folder_of(path).is_dir() {
            Some(Turn::wait_for(path))
        } else {
            None
        };
        Ok(Self {
            path,
            removals,
            turn,
        })
    }

    /// Makes the new archive's bytes. `checked_writer` turns the collector into a writer, once the
    /// collector knows of the old entries that stay.
    pub fn apply(
        &mut self,
        collector: Collector<'_>,
        failures: &mut Failures,
        checked_writer: impl FnOnce(Collector<'_>, &mut Failures) -> Outcome<Writer>,
    ) -> Outcome<Vec<u8>> {
        if self.turn.is_none() {
            // The folder is made only now, so that a run with a bad input leaves none behind.
            if failures.count() > 0 {
                return checked_writer(collector, failures)?
                    .finish()
                    .about(self.path);
            }
            self.wait_in_new_folder()?;
        }
        if !self.path.exists() && self.removals.is_empty() {
            let path = shown(self.path);
            warn(format_args!("{path} does not exist, so it is created"));
            return checked_writer(collector, failures)?
                .finish()
                .about(self.path);
        }

        let bytes = archive::load(self.path)?;
        let old = Reader::open(&bytes).map_err(|cause| self.explain(&cause, &bytes))?;
        let entries = self.choose_entries(&old, &collector);
        for entry in &entries {
            if entry.stays {
                collector.note_file(entry.file);
            }
        }
        checked_writer(collector, failures)?
            .finish_update(&old, |entry| entries[entry.index()].stays)
            .map_err(|cause| self.explain(&cause, &bytes))
    }

    /// Decides for each old entry, in order of index, whether it stays.
    fn choose_entries<'r>(
        &self,
        old: &'r Reader<'_>,
        collector: &Collector<'_>,
    ) -> Vec<OldEntry<'r>> {
        let mut entries = Vec::new();
        for entry in old.entries() {
            let file = UnpackedFile::of(old, entry.name());
            let is_replaced = collector.has_file(file.name());
            entries.push(OldEntry {
                file,
                stays: !is_replaced,
            });
        }
        for removal in self.removals {
            self.remove_matches(removal, &mut entries);
        }
        entries
    }

    /// `removal` is taken for a glob only if no file has that very name.
    fn remove_matches(&self, removal: &str, entries: &mut [OldEntry<'_>]) {
        let name = removal.as_bytes();
        let pattern = if entries.iter().any(|entry| entry.file.name() == name) {
            EntryPattern::exact(name)
        } else {
            EntryPattern::new(name, &pattern_with_slashes(removal))
        };

        let mut has_matched = false;
        for entry in entries {
            if pattern.matches(entry.file.name()) {
                entry.stays = false;
                has_matched = true;
            }
        }
        if !has_matched {
            warn(format_args!(
                "{}: no entry matches {}",
                shown(self.path),
                printable(removal)
            ));
        }
    }

    fn wait_in_new_folder(&mut self) -> Outcome {
        let folder = folder_of(self.path);
        if self.removals.is_empty() {
            std::fs::create_dir_all(folder).about(self.path)?;
        } else {
            // There is nothing to remove from, unless another run has made the archive meanwhile.
            self.path.metadata().about(self.path)?;
        }
        self.turn = Some(Turn::wait_for(self.path));
        Ok(())
    }

    /// The failure for `cause`. If the `old` archive is broken, it also says how to go on.
    fn explain(&self, cause: &pack::Error, old: &[u8]) -> Failure {
        let is_broken = matches!(
            cause,
            pack::Error::Truncated { .. } | pack::Error::Damaged(_) | pack::Error::NotAnArchive
        );
        if !is_broken {
            return Failure::of(self.path, cause);
        }

        let has_index = Reader::salvage(old).is_ok();
        let rescue = if has_index {
            let path = shown(self.path);
            format!("save its whole entries with `spvmin unpack {path} -o FOLDER`, then ")
        } else {
            String::new()
        };
        Failure::of(
            self.path,
            format_args!("{cause}; to go on, {rescue}delete it and pack all the inputs again"),
        )
    }
}
