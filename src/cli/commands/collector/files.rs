//! The files that an archive would be unpacked into, and whether they could all exist together.

use std::collections::BTreeSet;

use crate::cli::batch::Failures;
use crate::cli::console::{Failure, printable};
use crate::cli::fossilize;
use crate::cli::input::archive::is_fossilize_part;
use crate::pack::Reader;

/// The file that an entry is unpacked into, by name.
#[derive(Clone, Copy)]
pub enum UnpackedFile<'a> {
    /// The entry as it is.
    Plain(&'a [u8]),
    /// A Fossilize archive, of which the entry is a piece.
    Fossilize(&'a [u8]),
}

impl<'a> UnpackedFile<'a> {
    /// The file that the entry `entry_name` of `reader` is unpacked into.
    pub fn of(reader: &Reader<'_>, entry_name: &'a [u8]) -> Self {
        match fossilize::owner(reader, entry_name) {
            Some(owner) => Self::Fossilize(owner),
            None => Self::Plain(entry_name),
        }
    }

    pub fn name(self) -> &'a [u8] {
        match self {
            Self::Plain(name) | Self::Fossilize(name) => name,
        }
    }
}

/// The names of the unpacked files. The kinds are kept apart because many entries may share one
/// Fossilize archive, while a plain file of the same name would clash with it.
#[derive(Default)]
pub struct FileNames {
    plain: BTreeSet<Vec<u8>>,
    fossilize: BTreeSet<Vec<u8>>,
}

impl FileNames {
    pub fn insert(&mut self, file: UnpackedFile<'_>) {
        match file {
            UnpackedFile::Plain(name) => self.plain.insert(name.into()),
            UnpackedFile::Fossilize(name) => self.fossilize.insert(name.into()),
        };
    }

    pub fn contains(&self, name: &[u8]) -> bool {
        self.plain.contains(name) || self.fossilize.contains(name)
    }

    /// Reports each name that could not be unpacked along with the others.
    pub fn check(&self, failures: &mut Failures) {
        for name in self.plain.iter().chain(&self.fossilize) {
            if let Some(objection) = self.objection_to(name) {
                let message = format!("{}: {objection}", shown_name(name));
                failures.report(&Failure::Work(message));
            }
        }
    }

    /// Why a file of this name could not be unpacked, if there is a reason.
    fn objection_to(&self, name: &[u8]) -> Option<String> {
        let file_in_place_of_folder = parent_folders(name).find(|folder| self.contains(folder));
        if let Some(file) = file_in_place_of_folder {
            let file = shown_name(file);
            return Some(format!("it could not be unpacked beside the file {file}"));
        }
        if is_fossilize_part(name) {
            return Some("such names are kept for the parts of a Fossilize archive".into());
        }
        if self.plain.contains(name) && self.fossilize.contains(name) {
            return Some("two different files have this name".into());
        }
        None
    }
}

/// The folders on the way to an entry: `a` and `a/b` for `a/b/c`.
pub fn parent_folders(name: &[u8]) -> impl Iterator<Item = &[u8]> {
    (0..name.len())
        .filter(|&end| name[end] == b'/')
        .map(|end| &name[..end])
}

fn shown_name(name: &[u8]) -> String {
    printable(&String::from_utf8_lossy(name))
}
