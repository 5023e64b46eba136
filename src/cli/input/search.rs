//! Finding the files that a command works on.

use std::path::{Path, PathBuf};

use glob::{Pattern, PatternError};
use walkdir::{DirEntry, WalkDir};

use super::file::Input;
use super::identity::FileId;
use super::kind::Kind;
use super::passed_over::warn_of_shaders_among;
use super::sources::{self, Source};
use crate::cache::is_cache;
use crate::cli::batch::Failures;
use crate::cli::console::{Failure, Outcome, shown, warn};
use crate::cli::windows::{pattern_with_slashes, with_slashes};
use crate::hash::Set;

#[derive(clap::Args)]
pub struct Search {
    /// Which files a folder search takes, by name or by path within the folder [default: *.spv]
    #[arg(long, value_name = "GLOB", value_parser = parse_glob)]
    include: Vec<Pattern>,
}

fn parse_glob(text: &str) -> Result<Pattern, PatternError> {
    Pattern::new(&pattern_with_slashes(text))
}

impl Search {
    /// A search that takes every file.
    pub fn everything() -> Self {
        Self {
            include: Pattern::new("*").into_iter().collect(),
        }
    }

    /// The modules in `paths`, or the containers of a kind in `whole`. Finding none is an error.
    pub fn sources(
        &self,
        paths: &[PathBuf],
        output: Option<&Path>,
        whole: &[Kind],
        failures: &mut Failures,
    ) -> Outcome<Vec<Source>> {
        let files = self.files(paths, output, failures);
        let found = sources::expand(&files, whole, failures);
        require_some(found, paths, failures)
    }

    /// The files named in `paths`, and the included files below the folders there, in name order.
    /// A search leaves out `output`, a file or a folder, so that a second run does not take the
    /// first one's output for input.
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
        let mut walk = Walk {
            include: &self.include,
            sought,
            inputs: Vec::new(),
            passed_over: Vec::new(),
        };
        let output = output.and_then(ExistingOutput::at);

        for root in paths {
            if !root.is_dir() || is_cache(root) {
                walk.inputs.push(Input::file(root));
                continue;
            }
            let found_before = walk.inputs.len();
            walk.search_folder(root, output.as_ref(), failures);
            if walk.inputs.len() == found_before && paths.len() > 1 {
                let root = shown(root);
                warn(format_args!(
                    "{root}: holds no files that the search includes"
                ));
            }
        }

        remove_named(&mut walk.passed_over, paths);
        warn_of_shaders_among(&walk.passed_over, sought);
        walk.inputs
    }
}

/// The file or folder that a search leaves out.
struct ExistingOutput {
    is_folder: bool,
    id: FileId,
}

impl ExistingOutput {
    fn at(path: &Path) -> Option<Self> {
        Some(Self {
            is_folder: path.is_dir(),
            id: FileId::of(path)?,
        })
    }

    /// A folder that the user has named is searched, even if it is the output too.
    fn hides(&self, entry: &DirEntry) -> bool {
        let is_named = entry.depth() == 0;
        if is_named || entry.file_type().is_dir() != self.is_folder {
            return false;
        }
        FileId::of(entry.path()).is_some_and(|id| id == self.id)
    }
}

/// A search in progress.
struct Walk<'a> {
    include: &'a [Pattern],
    sought: Kind,
    inputs: Vec<Input>,
    /// The files that the default search has left out.
    passed_over: Vec<PathBuf>,
}

impl Walk<'_> {
    fn search_folder(
        &mut self,
        root: &Path,
        output: Option<&ExistingOutput>,
        failures: &mut Failures,
    ) {
        let entries = WalkDir::new(root)
            .follow_links(true)
            .sort_by_file_name()
            .into_iter()
            .filter_entry(|entry| !output.is_some_and(|output| output.hides(entry)));
        for entry in entries {
            match entry {
                Ok(entry) => self.visit(root, &entry),
                Err(cause) => self.report(root, &cause, failures),
            }
        }
    }

    fn visit(&mut self, root: &Path, entry: &DirEntry) {
        if entry.file_type().is_dir() {
            return;
        }
        let path = entry.path();
        if self.takes(root, path) {
            self.inputs.push(Input {
                path: with_slashes(path),
                name: with_slashes(relative_to(root, path)),
            });
        } else if entry.file_type().is_file() && self.include.is_empty() {
            self.passed_over.push(with_slashes(path));
        }
    }

    fn takes(&self, root: &Path, path: &Path) -> bool {
        if self.include.is_empty() {
            return self.sought.suits_name(path);
        }
        let relative = relative_to(root, path).to_string_lossy();
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        self.include
            .iter()
            .any(|pattern| pattern.matches(&relative) || pattern.matches(&name))
    }

    /// A link that loses no module is no failure: one back to a folder being searched, or a broken
    /// one to some other file.
    fn report(&self, root: &Path, cause: &walkdir::Error, failures: &mut Failures) {
        let path = cause.path().unwrap_or(root);
        let Some(cause) = cause.io_error() else {
            let path = shown(path);
            warn(format_args!("{path}: skipped a symbolic link that loops"));
            return;
        };
        if self.takes(root, path) || !path.is_symlink() {
            failures.report(&Failure::of(path, cause));
        }
    }
}

fn relative_to<'a>(root: &Path, path: &'a Path) -> &'a Path {
    path.strip_prefix(root).unwrap_or(path)
}

/// A file that is named as well as passed over is not lost.
fn remove_named(passed_over: &mut Vec<PathBuf>, named: &[PathBuf]) {
    if passed_over.is_empty() || named.len() == 1 {
        return;
    }
    let named: Set<FileId> = named.iter().filter_map(|path| FileId::of(path)).collect();
    passed_over.retain(|path| FileId::of(path).is_none_or(|id| !named.contains(&id)));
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
