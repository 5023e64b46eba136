//! Reading files and standard input, within a limit.

use std::fs::File;
use std::io::{self, IsTerminal, Read};
use std::path::{Path, PathBuf};

use super::wildcards::is_pattern;
use crate::cli::console::{About, Failure, Outcome};
use crate::cli::windows::with_slashes;
use crate::error::TRY_EXTRACT;

/// Enough to tell a file's kind.
pub const START_BYTES: usize = 16;
pub const CHANGED: &str = "the file changed while it was being read";

#[derive(Clone)]
pub struct Input {
    pub path: PathBuf,
    /// Its path within the folder where it was found, or else its file name.
    pub name: PathBuf,
}

/// `-` stands for standard input or output.
pub fn is_stream(path: &Path) -> bool {
    path == Path::new("-")
}

impl Input {
    pub fn file(path: &Path) -> Self {
        Self {
            path: with_slashes(path),
            name: path.file_name().map_or(path, Path::new).to_owned(),
        }
    }

    /// How messages refer to it.
    pub fn label(&self) -> &Path {
        if is_stream(&self.path) {
            Path::new("standard input")
        } else {
            &self.path
        }
    }

    /// Replaces `bytes` with the contents, unless there are more than `limit`.
    pub fn read(&self, bytes: &mut Vec<u8>, limit: usize) -> Outcome {
        self.read_by_start(bytes, |_| limit)
    }

    /// Like `read`, with a limit that depends on the contents. `limit_for` is given the first
    /// `START_BYTES` of a pipe, and nothing of a regular file.
    pub fn read_by_start(
        &self,
        bytes: &mut Vec<u8>,
        limit_for: impl Fn(&[u8]) -> usize,
    ) -> Outcome {
        if is_pattern(&self.path) {
            return Err(Failure::of(&self.path, "no file matches"));
        }
        if !is_stream(&self.path) {
            return read_file(&self.path, bytes, limit_for).about(self.label());
        }

        if io::stdin().is_terminal() {
            return Err(Failure::usage(
                "no input: name files or folders, or pipe a module in",
            ));
        }
        read_stream(io::stdin().lock(), bytes, limit_for).about(self.label())?;
        if bytes.is_empty() {
            return Err(Failure::of(
                self.label(),
                "the input is empty: name a file, or pipe one in",
            ));
        }
        Ok(())
    }
}

fn within_limit(size: u64, limit: usize) -> io::Result<usize> {
    match usize::try_from(size) {
        Ok(size) if size <= limit => Ok(size),
        _ => {
            let mebibytes = limit >> 20;
            let message = format!("larger than the limit of {mebibytes} MiB; {TRY_EXTRACT}");
            Err(io::Error::other(message))
        }
    }
}

fn read_file(
    path: &Path,
    bytes: &mut Vec<u8>,
    limit_for: impl Fn(&[u8]) -> usize,
) -> io::Result<()> {
    let mut file = File::open(path)?;
    let metadata = file.metadata()?;
    if !metadata.is_file() || metadata.len() == 0 {
        return read_stream(file, bytes, limit_for);
    }

    let size = within_limit(metadata.len(), limit_for(&[]))?;
    bytes.try_reserve(size.saturating_sub(bytes.len()))?;
    bytes.resize(size, 0);
    // One read, where `read_to_end` would need several to find the end.
    file.read_exact(bytes).map_err(|cause| match cause.kind() {
        io::ErrorKind::UnexpectedEof => io::Error::other(CHANGED),
        _ => cause,
    })
}

fn read_stream(
    mut stream: impl Read,
    bytes: &mut Vec<u8>,
    limit_for: impl Fn(&[u8]) -> usize,
) -> io::Result<()> {
    const PIECE_BYTES: usize = 64 << 10;

    bytes.clear();
    let mut start = stream.by_ref().take(START_BYTES as u64);
    start.read_to_end(bytes)?;
    let limit = limit_for(bytes);

    // Not `read_to_end`, which would double the buffer once more for the byte that is too many.
    let mut piece = [0; PIECE_BYTES];
    loop {
        let size = match stream.read(&mut piece) {
            Ok(0) => return Ok(()),
            Ok(size) => size,
            Err(cause) if cause.kind() == io::ErrorKind::Interrupted => continue,
            Err(cause) => return Err(cause),
        };
        let total = within_limit((bytes.len() + size) as u64, limit)?;
        let capacity = total.next_power_of_two().min(limit);
        bytes.try_reserve_exact(capacity - bytes.len())?;
        bytes.extend_from_slice(&piece[..size]);
    }
}
