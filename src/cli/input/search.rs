//! Finding the files that a command works on.

use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::cli::batch::Failures;
use crate::cli::console::{Failure, shown, warn};
use crate::cli::input::file::Input;

#[derive(clap::Args)]
pub struct Search {
    /// Which files a folder search takes, by name or by path within the folder [default: *.spv]
    #[arg(long, value_name = "GLOB")]
    include: Vec<glob::Pattern>,
}

impl Search {
    /// The files named in `paths`, and the included files below the folders there, in name order. A folder `skip` within
    /// one of those is left out, so that a second run does not take the first one's output for input.
    pub fn find(&self, paths: &[PathBuf], skip: Option<&Path>, failures: &mut Failures) -> Vec<Input> {
        let skip = skip.and_then(|folder| folder.canonicalize().ok());
        let mut inputs = Vec::new();
        for root in paths {
            if !root.is_dir() {
                inputs.push(Input::file(root));
                continue;
            }
            let found_before = inputs.len();
            let is_skipped = |entry: &walkdir::DirEntry| {
                skip.is_some()
                    && entry.depth() > 0
                    && entry.file_type().is_dir()
                    && entry.path().canonicalize().ok() == skip
            };
            for entry in
                WalkDir::new(root).follow_links(true).sort_by_file_name().into_iter().filter_entry(|e| !is_skipped(e))
            {
                match entry {
                    Ok(entry) if !entry.file_type().is_dir() && self.takes(root, entry.path()) => {
                        let name = entry.path().strip_prefix(root).unwrap_or(entry.path()).to_owned();
                        inputs.push(Input { path: entry.into_path(), name });
                    }
                    Ok(_) => {}
                    Err(cause) => _ = failures.note::<()>(self.walk_failure(root, &cause).map_or(Ok(()), Err)),
                }
            }
            if inputs.len() == found_before {
                warn(format_args!("{}: holds no files that the search includes", shown(root)));
            }
        }
        inputs
    }

    fn takes(&self, root: &Path, path: &Path) -> bool {
        if self.include.is_empty() {
            return path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("spv"));
        }
        let names = [path.strip_prefix(root).unwrap_or(path).as_os_str(), path.file_name().unwrap_or_default()];
        self.include.iter().any(|pattern| names.iter().any(|name| pattern.matches(&name.to_string_lossy())))
    }

    /// None for a link that loses no module: one back to a folder being searched, or a broken one to some other file.
    fn walk_failure(&self, root: &Path, cause: &walkdir::Error) -> Option<Failure> {
        let path = cause.path().unwrap_or(root);
        let Some(cause) = cause.io_error() else {
            warn(format_args!("{}: skipped a symbolic link that loops", shown(path)));
            return None;
        };
        (self.takes(root, path) || !path.is_symlink()).then(|| Failure::of(path, cause))
    }
}
