//! Where a path will put its file, although that may not exist yet.

use std::ffi::{OsStr, OsString};
use std::path::{Component, Path, PathBuf};

use super::atomic::link_target;
use crate::hash::{Map, Set};

/// One form for every spelling of a path. It is a string because those hash much faster than paths.
pub struct Place {
    pub path: OsString,
    /// Nothing is there.
    pub is_vacant: bool,
}

/// Resolves each folder once.
#[derive(Default)]
pub struct Places(Map<OsString, Folder>);

struct Folder {
    resolved: PathBuf,
    /// Spares asking about each output in it.
    is_empty: bool,
}

impl Places {
    /// Follows a link, as writing does.
    pub fn resolve(&mut self, path: &Path) -> Place {
        let (Some(folder), Some(name)) = (path.parent(), path.file_name()) else {
            return Place {
                path: path.into(),
                is_vacant: false,
            };
        };
        let folder = self.0.entry(folder.into()).or_insert_with(|| {
            let resolved = resolve_folder(folder);
            let is_empty = resolved
                .read_dir()
                .map_or(!resolved.exists(), |mut files| files.next().is_none());
            Folder { resolved, is_empty }
        });
        let place = folder.resolved.join(name);
        let target = (!folder.is_empty && place.is_symlink())
            .then(|| link_target(&place).ok())
            .flatten();
        Place {
            path: target.unwrap_or(place).into(),
            is_vacant: folder.is_empty,
        }
    }

    /// Every folder that a place lies in, at any depth.
    pub fn folders(&self) -> Set<&OsStr> {
        self.0
            .values()
            .flat_map(|folder| folder.resolved.ancestors())
            .map(Path::as_os_str)
            .collect()
    }
}

/// Resolves the part that exists. The rest will be made of plain folders.
fn resolve_folder(folder: &Path) -> PathBuf {
    let folder = Path::new(".").join(folder);
    let existing = folder
        .ancestors()
        .find_map(|start| Some((start.canonicalize().ok()?, folder.strip_prefix(start).ok()?)));
    let Some((mut resolved, rest)) = existing else {
        return folder;
    };
    for part in rest.components() {
        if part == Component::ParentDir {
            _ = resolved.pop()
        } else {
            resolved.push(part)
        }
    }
    resolved
}

/// Whether the file system that will hold `place` takes names that differ only in case for one. It is asked by making
/// a file, since that can vary from folder to folder on every system.
pub fn ignores_case(place: &Path) -> bool {
    let folder = place.ancestors().skip(1).find(|folder| folder.is_dir());
    let probe = folder.and_then(|folder| {
        tempfile::Builder::new()
            .prefix(".spvmin-")
            .suffix(".tmp")
            .tempfile_in(folder)
            .ok()
    });
    probe.is_some_and(|probe| probe.path().with_extension("TMP").exists())
}
