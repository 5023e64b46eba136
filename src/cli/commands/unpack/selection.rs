//! Which files `unpack` is to write.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::Path;

use super::folder_is_a_file;
use crate::cli::batch::Failures;
use crate::cli::commands::collector::parent_folders;
use crate::cli::commands::entry_pattern::EntryPattern;
use crate::cli::console::Failure;
use crate::cli::fossilize;
use crate::cli::input::archive::is_fossilize_part;
use crate::cli::windows::pattern_with_slashes;
use crate::pack::{Entry, Reader};

/// The files to write, by name.
pub type Files<'a> = BTreeMap<&'a [u8], Content<'a>>;

/// What a file is made from.
#[derive(Clone, Copy)]
pub enum Content<'a> {
    Entry(Entry<'a>),
    /// The pieces of a Fossilize archive, which have to be put together.
    Fossilize,
}

impl<'a> Content<'a> {
    pub fn entry(self) -> Option<Entry<'a>> {
        match self {
            Self::Entry(entry) => Some(entry),
            Self::Fossilize => None,
        }
    }
}

/// The files that `names` ask for, or all of them if there are no names.
pub fn choose_files<'a>(
    archive: &Path,
    reader: &'a Reader<'_>,
    names: &[OsString],
    failures: &mut Failures,
) -> Files<'a> {
    let mut files = Files::new();
    if names.is_empty() {
        files.extend(reader.entries().map(|entry| file_of(reader, entry)));
    }
    for name in names {
        let matching = files_matching(reader, name);
        if matching.is_empty() {
            let cause = format!("no entry is named {}", name.display());
            failures.report(&Failure::of(archive, cause));
        }
        files.extend(matching);
    }

    drop_files_inside_files(archive, &mut files, failures);
    files
}

/// The name and the content of the file that an entry goes into.
fn file_of<'a>(reader: &Reader<'_>, entry: Entry<'a>) -> (&'a [u8], Content<'a>) {
    match fossilize::owner(reader, entry.name()) {
        Some(owner) => (owner, Content::Fossilize),
        None => (entry.name(), Content::Entry(entry)),
    }
}

/// `name` is taken for a glob only if no entry has that very name.
fn files_matching<'a>(reader: &'a Reader<'_>, name: &OsStr) -> Files<'a> {
    let as_typed = name.as_encoded_bytes();
    let with_slashes = pattern_with_slashes(&name.to_string_lossy());
    let mut files = Files::new();
    if let Some(entry) = reader.find(as_typed).or_else(|| reader.find(&with_slashes)) {
        files.insert(entry.name(), Content::Entry(entry));
        return files;
    }

    let pattern = EntryPattern::new(as_typed, &with_slashes);
    for entry in reader.entries() {
        let (file_name, content) = file_of(reader, entry);
        if pattern.matches(file_name) {
            files.insert(file_name, content);
        } else if pattern.matches(entry.name()) && !is_fossilize_part(entry.name()) {
            // A module inside a Fossilize archive can be picked by itself.
            files.insert(entry.name(), Content::Entry(entry));
        }
    }
    files
}

/// Drops each file whose folder has the name of another file. `pack` refuses such names, but
/// earlier releases and the library do not.
fn drop_files_inside_files(archive: &Path, files: &mut Files<'_>, failures: &mut Failures) {
    let blocked: Vec<&[u8]> = files
        .keys()
        .copied()
        .filter(|name| parent_folders(name).any(|folder| files.contains_key(folder)))
        .collect();
    for name in blocked {
        failures.report(&folder_is_a_file(archive, name));
        files.remove(name);
    }
}
