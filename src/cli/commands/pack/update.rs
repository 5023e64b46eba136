//! `spvmin pack --update` and `--remove`: which of the old archive's entries stay.

use std::path::Path;

use super::turn::Turn;
use crate::cli::batch::Failures;
use crate::cli::commands::collector::Collector;
use crate::cli::console::{About, Failure, Outcome, printable, shown, warn};
use crate::cli::fossilize;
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

impl<'a> Update<'a> {
    pub fn begin(path: &'a Path, removals: &'a [String]) -> Outcome<Self> {
        if is_stream(path) {
            return Err(Failure::usage("only a file can be updated"));
        }
        let turn = folder_of(path).is_dir().then(|| Turn::wait_for(path));
        Ok(Self {
            path,
            removals,
            turn,
        })
    }

    /// The new archive. `writer` turns the collector into one, once that knows of the entries that stay.
    pub fn apply(
        &mut self,
        collector: Collector<'_>,
        failures: &mut Failures,
        writer: impl FnOnce(Collector<'_>, &mut Failures) -> Outcome<Writer>,
    ) -> Outcome<Vec<u8>> {
        if self.turn.is_none() {
            // The folder is made no sooner, so that a run with a bad input leaves none behind.
            if failures.count() > 0 {
                return writer(collector, failures)?.finish().about(self.path);
            }
            self.wait_in_new_folder()?;
        }
        if !self.path.exists() && self.removals.is_empty() {
            warn(format_args!(
                "{} does not exist, so it is created",
                shown(self.path)
            ));
            return writer(collector, failures)?.finish().about(self.path);
        }
        let bytes = archive::load(self.path)?;
        let old = Reader::open(&bytes).map_err(|cause| self.failure(&cause, &bytes))?;
        // A Fossilize archive stays or goes whole.
        let files: Vec<(&[u8], bool)> = old
            .entries()
            .map(|entry| {
                fossilize::owner(&old, entry.name())
                    .map_or((entry.name(), false), |owner| (owner, true))
            })
            .collect();
        let mut stays: Vec<bool> = files
            .iter()
            .map(|&(name, _)| !collector.has_file(name))
            .collect();
        for removal in self.removals {
            let is_exact = files.iter().any(|&(name, _)| name == removal.as_bytes());
            let pattern = glob::Pattern::new(&pattern_with_slashes(removal))
                .ok()
                .filter(|_| !is_exact);
            let matches = |name: &[u8]| {
                name == removal.as_bytes()
                    || pattern
                        .as_ref()
                        .is_some_and(|it| it.matches(&String::from_utf8_lossy(name)))
            };
            let matched = files
                .iter()
                .zip(&mut stays)
                .filter(|((name, _), _)| matches(name));
            if matched.map(|(_, stays)| *stays = false).count() == 0 {
                warn(format_args!(
                    "{}: no entry matches {}",
                    shown(self.path),
                    printable(removal)
                ));
            }
        }
        files
            .iter()
            .zip(&stays)
            .filter(|(_, stays)| **stays)
            .for_each(|(&(name, is_fossil), _)| collector.note_file(name, is_fossil));
        let updated =
            writer(collector, failures)?.finish_update(&old, |entry| stays[entry.index()]);
        updated.map_err(|cause| self.failure(&cause, &bytes))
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

    /// If the old archive is broken, it says how to go on.
    fn failure(&self, cause: &pack::Error, old: &[u8]) -> Failure {
        if !matches!(
            cause,
            pack::Error::Truncated { .. } | pack::Error::Damaged(_) | pack::Error::NotAnArchive
        ) {
            return Failure::of(self.path, cause);
        }
        let has_index = Reader::salvage(old).is_ok();
        let rescue = if has_index {
            format!(
                "save its whole entries with `spvmin unpack {} -o FOLDER`, then ",
                shown(self.path)
            )
        } else {
            String::new()
        };
        Failure::of(
            self.path,
            format_args!("{cause}; to go on, {rescue}delete it and pack all the inputs again"),
        )
    }
}
