//! What the commands that read archives share.

use std::ffi::OsString;
use std::fs::File;
use std::ops::Deref;
use std::path::{Path, PathBuf};

use crate::cli::batch::{self, Failures, Progress};
use crate::cli::console::{About, Failure, Outcome, printable};
use crate::cli::input::file::{Input, is_stream};
use crate::cli::windows::objection_to_name;
use crate::limits::MAX_MODULE_BYTES;
use crate::pack::{Entry, is_archive};

/// A file's bytes, read or mapped.
pub enum Loaded {
    Read(Vec<u8>),
    Mapped(memmap2::Mmap),
}

impl Deref for Loaded {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match self {
            Self::Read(bytes) => bytes,
            Self::Mapped(mapping) => mapping,
        }
    }
}

impl AsRef<[u8]> for Loaded {
    fn as_ref(&self) -> &[u8] {
        self
    }
}

/// What the entries that hold the rest of a packed Fossilize archive are called, before their numbers.
pub const FOSSILIZE_PART_PREFIX: &str = ".foz-part-";

pub fn is_fossilize_part(name: &[u8]) -> bool {
    name.rsplit(|&byte| byte == b'/')
        .next()
        .is_some_and(|last| last.starts_with(FOSSILIZE_PART_PREFIX.as_bytes()))
}

/// A large file is mapped, so that one entry can be read without the rest.
pub fn load(path: &Path) -> Outcome<Loaded> {
    /// Smaller files are read, which is quick and safe from other programs.
    const MAPPED_FROM: u64 = 16 << 20;
    if !is_stream(path)
        && path
            .metadata()
            .is_ok_and(|metadata| metadata.len() >= MAPPED_FROM)
    {
        // SAFETY: the mapping is only read. Archives are replaced by renaming, which leaves a mapped file as it is;
        // only another program that writes into the file meanwhile could change these bytes.
        #[allow(unsafe_code)]
        if let Ok(mapping) = unsafe { memmap2::Mmap::map(&File::open(path).about(path)?) } {
            return Ok(Loaded::Mapped(mapping));
        }
    }
    let (mut bytes, may_be_one) = (Vec::new(), |start: &[u8]| {
        start.is_empty() || is_archive(start)
    });
    Input::file(path).read_by_start(&mut bytes, |start| {
        if may_be_one(start) {
            usize::MAX
        } else {
            MAX_MODULE_BYTES
        }
    })?;
    Ok(Loaded::Read(bytes))
}

pub fn shown_name(entry: &Entry<'_>) -> String {
    printable(&String::from_utf8_lossy(entry.name()))
}

pub fn entry_failure(archive: &Path, name: &[u8], cause: impl std::fmt::Display) -> Failure {
    Failure::of(
        archive,
        format_args!("{}: {cause}", String::from_utf8_lossy(name)),
    )
}

/// Hands each entry's bytes to `take`, on all threads; equal neighbours are decoded once. Returns how many went well.
pub fn decode_each(
    archive: &Path,
    entries: &[Entry<'_>],
    failures: &mut Failures,
    take: impl Fn(&Entry<'_>, &[u8]) -> Outcome + Sync,
) -> usize {
    let equals: Vec<&[Entry<'_>]> = entries
        .chunk_by(|a, b| a.content() == b.content())
        .collect();
    let outcomes = batch::map(&equals, Progress::OnATerminal, |_, equals| {
        let bytes = equals[0].to_vec();
        let take = |entry| {
            take(
                entry,
                bytes
                    .as_ref()
                    .map_err(|cause| entry_failure(archive, entry.name(), cause))?,
            )
        };
        equals.iter().map(take).collect::<Vec<Outcome>>()
    });
    outcomes
        .into_iter()
        .flatten()
        .filter_map(|outcome| failures.note(outcome))
        .count()
}

/// A relative path as an entry's name.
pub fn name_of(path: &Path) -> Vec<u8> {
    path.components()
        .map(|part| part.as_os_str().as_encoded_bytes())
        .collect::<Vec<_>>()
        .join(&b'/')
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
    name.split(|&byte| byte == b'/')
        .map(|part| objection_to_name(part).map_or_else(|| Ok(os_string(part)), Err))
        .collect()
}

/// Exact on Unix. Elsewhere names are Unicode, and other bytes are replaced.
pub fn os_string(bytes: &[u8]) -> OsString {
    #[cfg(unix)]
    return std::os::unix::ffi::OsStringExt::from_vec(bytes.to_vec());
    #[cfg(not(unix))]
    String::from_utf8_lossy(bytes).into_owned().into()
}
