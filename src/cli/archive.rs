//! What the commands that read archives share.

use std::fs::File;
use std::io::Read;
use std::ops::Deref;
use std::path::{Component, Path, PathBuf};

use super::batch::{self, Failures, Progress};
use super::console::{About, Failure, Outcome, printable, shown};
use super::inputs::is_stream;
use crate::pack::{self, Entry};

/// A file's bytes, mapped if it can be, so that one entry can be read without the rest.
pub fn load(path: &Path) -> Outcome<Box<dyn Deref<Target = [u8]> + Sync>> {
    let mut bytes = Vec::new();
    if is_stream(path) {
        std::io::stdin().lock().read_to_end(&mut bytes).about(path)?;
        return Ok(Box::new(bytes));
    }
    let mut file = File::open(path).about(path)?;
    // SAFETY: the mapping is only read. Archives are replaced by renaming, which leaves a mapped file as it is; only
    // another program that writes into the file meanwhile could change these bytes.
    #[allow(unsafe_code)]
    if let Ok(mapping) = unsafe { memmap2::Mmap::map(&file) } {
        return Ok(Box::new(mapping));
    }
    file.read_to_end(&mut bytes).about(path)?;
    Ok(Box::new(bytes))
}

pub fn is_archive_file(path: &Path) -> bool {
    let mut start = [0; 8];
    path.is_file()
        && File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && pack::is_archive(&start)
}

pub fn shown_name(entry: &Entry<'_>) -> String {
    printable(&String::from_utf8_lossy(entry.name()))
}

pub fn entry_failure(archive: &Path, entry: &Entry<'_>, cause: impl std::fmt::Display) -> Failure {
    Failure::Work(format!("{}: {}: {cause}", shown(archive), shown_name(entry)))
}

/// Hands each entry's bytes to `take`, on all threads. Returns how many entries and bytes went well.
pub fn decode_each(
    archive: &Path,
    entries: &[Entry<'_>],
    failures: &mut Failures,
    take: impl Fn(&Entry<'_>, &[u8]) -> Outcome + Sync,
) -> (usize, u64) {
    let outcomes = batch::map(entries, Progress::OnATerminal, |_, entry| {
        let bytes = entry.to_vec().map_err(|cause| entry_failure(archive, entry, cause))?;
        take(entry, &bytes).map(|()| bytes.len() as u64)
    });
    outcomes
        .into_iter()
        .filter_map(|outcome| failures.note(outcome))
        .fold((0, 0), |(count, sum), size| (count + 1, sum + size))
}

/// A relative path as an entry's name.
pub fn name_of(path: &Path) -> Vec<u8> {
    path.components().map(|part| part.as_os_str().as_encoded_bytes()).collect::<Vec<_>>().join(&b'/')
}

/// An entry's name as a relative path, unless that could lead out of the folder that it is joined to.
pub fn path_of(name: &[u8]) -> Option<PathBuf> {
    let part_of = |bytes| {
        #[cfg(unix)]
        let part = Path::new(<std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(bytes));
        #[cfg(not(unix))]
        let part = Path::new(std::str::from_utf8(bytes).ok().filter(|text| !text.contains(':'))?);
        // The host decides what is a root, a drive or a separator.
        matches!(part.components().collect::<Vec<_>>()[..], [Component::Normal(only)] if only == part).then_some(part)
    };
    name.split(|&byte| byte == b'/').map(part_of).collect()
}
