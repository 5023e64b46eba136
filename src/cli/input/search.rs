//! Finding the files that a command works on.

use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use super::file::Input;
use super::identity::FileId;
use super::kind::Kind;
use super::passed_over::warn_of_shaders_among;
use super::sources::{self, Source};
use crate::cli::batch::Failures;
use crate::cli::console::{Failure, Outcome, shown, warn};
use crate::cli::windows::{pattern_with_slashes, with_slashes};
use crate::hash::Set;

#[derive(clap::Args)]
pub struct Search {
    /// Which files a folder search takes, by name or by path within the folder [default: *.spv]
    #[arg(long, value_name = "GLOB", value_parser = |text: &str| glob::Pattern::new(&pattern_with_slashes(text)))]
    include: Vec<glob::Pattern>,
}

impl Search {
    /// The modules in `paths`, or the containers of a kind in `whole`. Finding none is an error.
    pub fn sources(
        &self,
        paths: &[PathBuf],
        output: Option<&Path>,
        whole: &[Kind],
        failures: &mut Failures,
    ) -> Outcome<Vec<Source>> {
        let found = sources::expand(&self.files(paths, output, failures), whole, failures);
        require_some(found, paths, failures)
    }

    /// The files named in `paths`, and the included files below the folders there, in name order. A search leaves out
    /// `output`, a file or a folder, so that a second run does not take the first one's output for input.
    pub fn files(
        &self,
        paths: &[PathBuf],
        output: Option<&Path>,
        failures: &mut Failures,
    ) -> Vec<Input> {
        self.files_of(Kind::Module, paths, output, failures)
    }

    /// Like `files`, where the default search goes by the extension of `sought`.
    pub fn files_of(
        &self,
        sought: Kind,
        paths: &[PathBuf],
        output: Option<&Path>,
        failures: &mut Failures,
    ) -> Vec<Input> {
        let output = output.and_then(|path| Some((path.is_dir(), FileId::of(path)?)));
        let (mut inputs, mut passed_over) = (Vec::new(), Vec::new());
        for root in paths {
            if !root.is_dir() {
                inputs.push(Input::file(root));
                continue;
            }
            let found_before = inputs.len();
            let is_output = |entry: &DirEntry| {
                output.as_ref().is_some_and(|(is_folder, id)| {
                    entry.depth() > 0
                        && entry.file_type().is_dir() == *is_folder
                        && FileId::of(entry.path()).as_ref() == Some(id)
                })
            };
            let walk = WalkDir::new(root).follow_links(true).sort_by_file_name();
            for entry in walk.into_iter().filter_entry(|entry| !is_output(entry)) {
                match entry {
                    Ok(entry)
                        if !entry.file_type().is_dir()
                            && self.takes(sought, root, entry.path()) =>
                    {
                        let name =
                            with_slashes(entry.path().strip_prefix(root).unwrap_or(entry.path()));
                        inputs.push(Input {
                            path: with_slashes(entry.path()),
                            name,
                        });
                    }
                    Ok(entry) if entry.file_type().is_file() && self.include.is_empty() => {
                        passed_over.push(with_slashes(entry.path()));
                    }
                    Ok(_) => {}
                    Err(cause) => {
                        _ = failures
                            .note::<()>(self.walk_failure(sought, root, &cause).map_or(Ok(()), Err))
                    }
                }
            }
            if inputs.len() == found_before && paths.len() > 1 {
                warn(format_args!(
                    "{}: holds no files that the search includes",
                    shown(root)
                ));
            }
        }
        // A file that is named as well as passed over is not lost.
        let named: Set<FileId> = paths
            .iter()
            .filter(|_| !passed_over.is_empty())
            .filter_map(|path| FileId::of(path))
            .collect();
        passed_over.retain(|path| {
            paths.len() == 1 || FileId::of(path).is_none_or(|id| !named.contains(&id))
        });
        warn_of_shaders_among(&passed_over, sought);
        inputs
    }

    fn takes(&self, sought: Kind, root: &Path, path: &Path) -> bool {
        if self.include.is_empty() {
            return sought.suits_name(path);
        }
        let names = [
            path.strip_prefix(root).unwrap_or(path).as_os_str(),
            path.file_name().unwrap_or_default(),
        ];
        self.include.iter().any(|pattern| {
            names
                .iter()
                .any(|name| pattern.matches(&name.to_string_lossy()))
        })
    }

    /// None for a link that loses no module: one back to a folder being searched, or a broken one to some other file.
    fn walk_failure(&self, sought: Kind, root: &Path, cause: &walkdir::Error) -> Option<Failure> {
        let path = cause.path().unwrap_or(root);
        let Some(cause) = cause.io_error() else {
            warn(format_args!(
                "{}: skipped a symbolic link that loops",
                shown(path)
            ));
            return None;
        };
        (self.takes(sought, root, path) || !path.is_symlink()).then(|| Failure::of(path, cause))
    }
}

/// A run with nothing to work on is more likely a wrong path than a wish for an empty output.
pub fn require_some<T>(found: Vec<T>, paths: &[PathBuf], failures: &Failures) -> Outcome<Vec<T>> {
    if !found.is_empty() {
        return Ok(found);
    }
    failures.outcome()?;
    Err(no_input(paths))
}

pub fn no_input(paths: &[PathBuf]) -> Failure {
    match paths {
        [only] if only.is_dir() => {
            Failure::of(only, "no input: it holds no files that the search includes")
        }
        [only] => Failure::of(only, "no input: it holds no modules"),
        _ => Failure::Work("no input: none of these files and folders holds a module".into()),
    }
}
