//! Where a path will put its file, although that may not exist yet.

use std::ffi::{OsStr, OsString};
use std::path::{Component, Path, PathBuf};

use super::atomic::{link_target, temporary_files};
use crate::hash::{Map, Set};

pub struct ResolvedPath {
    /// One form for every spelling of a path. It is a string because those hash much faster than
    /// paths.
    pub path: OsString,
    /// It is known that nothing is there.
    pub is_vacant: bool,
}

/// Finds places, and resolves each folder only once.
#[derive(Default)]
pub struct Resolver {
    folders: Map<OsString, Folder>,
}

impl Resolver {
    /// Follows a link, as writing does.
    pub fn resolve(&mut self, path: &Path) -> ResolvedPath {
        let Some((parent, name)) = path.parent().zip(path.file_name()) else {
            return ResolvedPath {
                path: path.into(),
                is_vacant: false,
            };
        };
        let folder = self
            .folders
            .entry(parent.into())
            .or_insert_with(|| Folder::at(parent));

        let mut resolved = folder.resolved.join(name);
        if !folder.is_empty
            && resolved.is_symlink()
            && let Ok(target) = link_target(&resolved)
        {
            resolved = target;
        }
        ResolvedPath {
            path: resolved.into(),
            is_vacant: folder.is_empty,
        }
    }

    /// Every folder that a place lies in, at any depth.
    pub fn folders(&self) -> Set<&OsStr> {
        self.folders
            .values()
            .flat_map(|folder| folder.resolved.ancestors())
            .map(Path::as_os_str)
            .collect()
    }
}

struct Folder {
    resolved: PathBuf,
    /// It is empty or missing, which spares asking about each output in it.
    is_empty: bool,
}

impl Folder {
    fn at(path: &Path) -> Self {
        let resolved = resolve_folder(path);
        let is_empty = match resolved.read_dir() {
            Ok(mut entries) => entries.next().is_none(),
            Err(_) => !resolved.exists(),
        };
        Self { resolved, is_empty }
    }
}

/// Resolves the part that exists. The rest will be made of plain folders.
fn resolve_folder(folder: &Path) -> PathBuf {
    let folder = Path::new(".").join(folder);
    for ancestor in folder.ancestors() {
        if let Ok(existing) = ancestor.canonicalize()
            && let Ok(rest) = folder.strip_prefix(ancestor)
        {
            return join_lexically(existing, rest);
        }
    }
    folder
}

/// Cancels each `..` against the name before it.
fn join_lexically(mut path: PathBuf, rest: &Path) -> PathBuf {
    for part in rest.components() {
        if part == Component::ParentDir {
            path.pop();
        } else {
            path.push(part);
        }
    }
    path
}

/// Whether the file system that will hold `place` takes names that differ only in case for one. It
/// is asked by making a file, since that can vary from folder to folder on every system.
pub fn ignores_case(place: &Path) -> bool {
    let Some(folder) = place.ancestors().skip(1).find(|folder| folder.is_dir()) else {
        return false;
    };
    let Ok(probe) = temporary_files().tempfile_in(folder) else {
        return false;
    };
    probe.path().with_extension("TMP").exists()
}
