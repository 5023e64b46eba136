//! Telling whether two paths lead to one file, however they are spelled or linked.

use std::collections::hash_map::Entry;
use std::hash::{Hash, Hasher};
use std::path::{Path, PathBuf};

use same_file::Handle;

use super::file::Input;
use crate::cli::batch::{self, Progress};
use crate::hash::Map;

/// What a `same_file::Handle` compares, without the open file: a batch may have more files than can
/// be open at once.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct FileId(Vec<u8>);

impl FileId {
    /// `None` for what cannot be opened, and for pipes and devices, which opening could block or
    /// disturb.
    pub fn of(path: &Path) -> Option<Self> {
        let metadata = path.metadata().ok()?;
        if !metadata.is_file() && !metadata.is_dir() {
            return None;
        }
        Handle::from_path(path).ok().map(Self::of_handle)
    }

    pub fn of_standard_input() -> Option<Self> {
        Handle::stdin().ok().map(Self::of_handle)
    }

    fn of_handle(handle: Handle) -> Self {
        let mut recorder = Recorder(Vec::new());
        handle.hash(&mut recorder);
        Self(recorder.0)
    }
}

/// For a file's first path, the others that lead to it.
pub type Aliases = Map<PathBuf, Vec<PathBuf>>;

/// Keeps the first of the inputs that are one file.
pub fn without_aliases(inputs: Vec<Input>) -> (Vec<Input>, Aliases) {
    let ids = batch::map(&inputs, Progress::Hidden, |_, input| {
        FileId::of(&input.path)
    });

    let mut kept: Vec<Input> = Vec::new();
    let mut index_in_kept: Map<FileId, usize> = Map::default();
    let mut aliases = Aliases::default();
    for (input, id) in inputs.into_iter().zip(ids) {
        let Some(id) = id else {
            kept.push(input);
            continue;
        };
        match index_in_kept.entry(id) {
            Entry::Occupied(index) => {
                let first = kept[*index.get()].path.clone();
                aliases.entry(first).or_default().push(input.path);
            }
            Entry::Vacant(index) => {
                index.insert(kept.len());
                kept.push(input);
            }
        }
    }
    (kept, aliases)
}

/// A hasher that keeps all that it is given, so nothing collides.
struct Recorder(Vec<u8>);

impl Hasher for Recorder {
    fn write(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
    }

    fn finish(&self) -> u64 {
        self.0.len() as u64
    }
}
