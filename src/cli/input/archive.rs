//! What the commands that read archives share.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::ops::Deref;
use std::path::{Path, PathBuf};

use crate::cache::is_cache;
use crate::cli::batch::{self, Failures, Progress};
use crate::cli::console::{About, Failure, Outcome, printable};
use crate::cli::input::cache::Exported;
use crate::cli::input::file::{Input, is_stream};
use crate::cli::input::kind::Kind;
use crate::cli::windows::objection_to_name;
use crate::error::TRY_EXTRACT;
use crate::limits::MAX_MODULE_BYTES;
use crate::pack::{self, Entry, is_archive};

/// Smaller files are read, which is quick and safe from other programs.
const MIN_MAPPED_BYTES: u64 = 16 << 20;

/// A file's bytes, read or mapped, or a cache's entries as an archive.
pub enum Loaded {
    Read(Vec<u8>),
    Mapped(memmap2::Mmap),
    Cache(Exported),
}

impl Loaded {
    pub fn stored_size(&self) -> u64 {
        match self {
            Self::Cache(cache) => cache.stored_bytes,
            _ => self.len() as u64,
        }
    }

    /// Fails if damage to a cache has kept entries out of its archive.
    pub fn check_whole(&self, path: &Path) -> Outcome {
        match self {
            Self::Cache(cache) => cache.check_whole(path),
            _ => Ok(()),
        }
    }
}

impl Deref for Loaded {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match self {
            Self::Read(bytes) => bytes,
            Self::Mapped(mapping) => mapping,
            Self::Cache(cache) => &cache.archive,
        }
    }
}

impl AsRef<[u8]> for Loaded {
    fn as_ref(&self) -> &[u8] {
        self
    }
}

/// What the entries that hold the rest of a packed Fossilize archive are called, before their
/// numbers.
pub const FOSSILIZE_PART_PREFIX: &str = ".foz-part-";

pub fn is_fossilize_part(name: &[u8]) -> bool {
    let file_name = name.rsplit(|&byte| byte == b'/').next().unwrap_or_default();
    file_name.starts_with(FOSSILIZE_PART_PREFIX.as_bytes())
}

/// A large file is mapped, so that one entry can be read without the rest.
pub fn load(path: &Path) -> Outcome<Loaded> {
    if is_cache(path) {
        return Exported::load(path).map(Loaded::Cache);
    }
    if is_worth_mapping(path) {
        let file = File::open(path).about(path)?;
        // SAFETY: the mapping is only read. Archives are replaced by renaming, which leaves a
        // mapped file as it is; only another program that writes into the file meanwhile could
        // change these bytes.
        #[allow(unsafe_code)]
        if let Ok(mapping) = unsafe { memmap2::Mmap::map(&file) } {
            return Ok(Loaded::Mapped(mapping));
        }
    }

    let mut bytes = Vec::new();
    Input::file(path).read_by_start(&mut bytes, size_limit)?;
    Ok(Loaded::Read(bytes))
}

fn is_worth_mapping(path: &Path) -> bool {
    !is_stream(path)
        && path
            .metadata()
            .is_ok_and(|file| file.len() >= MIN_MAPPED_BYTES)
}

/// An archive may be of any size, so only a pipe that starts like something else has a limit.
fn size_limit(start: &[u8]) -> usize {
    if start.is_empty() || is_archive(start) {
        usize::MAX
    } else {
        MAX_MODULE_BYTES
    }
}

pub fn shown_name(entry: &Entry<'_>) -> String {
    printable(&String::from_utf8_lossy(entry.name()))
}

/// Why the file that a command was given cannot be opened as an archive.
pub fn open_failure(path: &Path, bytes: &[u8], cause: pack::Error) -> Failure {
    if cause == pack::Error::NotAnArchive && !Kind::of(bytes).has_magic() {
        return Failure::of(path, format_args!("{cause}; {TRY_EXTRACT}"));
    }
    Failure::of(path, cause)
}

pub fn entry_failure(archive: &Path, name: &[u8], cause: impl std::fmt::Display) -> Failure {
    let name = String::from_utf8_lossy(name);
    Failure::of(archive, format_args!("{name}: {cause}"))
}

/// Hands each entry's bytes to `take`, on all threads; equal neighbours are decoded once. Returns
/// the entries that went well.
pub fn decode_each<'a>(
    archive: &Path,
    entries: &[Entry<'a>],
    failures: &mut Failures,
    take: impl Fn(&Entry<'_>, &[u8]) -> Outcome + Sync,
) -> Vec<Entry<'a>> {
    let runs: Vec<&[Entry<'_>]> = entries
        .chunk_by(|a, b| a.content() == b.content())
        .collect();
    let outcomes: Vec<Vec<Outcome>> = batch::map(&runs, Progress::OnATerminal, |_, run| {
        let decoded = run[0].to_vec();
        run.iter()
            .map(|entry| match &decoded {
                Ok(bytes) => take(entry, bytes),
                Err(cause) => Err(entry_failure(archive, entry.name(), cause)),
            })
            .collect()
    });

    let mut successes = Vec::new();
    for (&entry, outcome) in entries.iter().zip(outcomes.into_iter().flatten()) {
        if failures.note(outcome).is_some() {
            successes.push(entry);
        }
    }
    successes
}

/// A relative path as an entry's name.
pub fn name_of(path: &Path) -> Vec<u8> {
    let parts: Vec<&[u8]> = path.iter().map(OsStr::as_encoded_bytes).collect();
    parts.join(&b'/')
}

/// Whether an entry's name is a relative path that stays in the folder that it is joined to.
pub fn stays_inside(name: &[u8]) -> bool {
    name.split(|&byte| byte == b'/')
        .all(|part| !matches!(part, b"" | b"." | b".."))
}

/// An entry's name as a relative path, or why no file can safely have it on this system.
pub fn path_of(name: &[u8]) -> Result<PathBuf, &'static str> {
    if !stays_inside(name) {
        return Err("it would lie outside the output folder");
    }

    let mut path = PathBuf::new();
    for part in name.split(|&byte| byte == b'/') {
        if let Some(objection) = objection_to_name(part) {
            return Err(objection);
        }
        path.push(os_string(part));
    }
    Ok(path)
}

/// Keeps the bytes exactly.
#[cfg(unix)]
pub fn os_string(bytes: &[u8]) -> OsString {
    use std::os::unix::ffi::OsStringExt;
    OsString::from_vec(bytes.to_vec())
}

/// Names are Unicode on this system, so other bytes are replaced.
#[cfg(not(unix))]
pub fn os_string(bytes: &[u8]) -> OsString {
    String::from_utf8_lossy(bytes).into_owned().into()
}
