//! Reading files and standard input, within a limit.

use std::fs::File;
use std::io::{self, IsTerminal, Read};
use std::path::{Path, PathBuf};

use super::wildcards::is_pattern;
use crate::cli::console::{About, Failure, Outcome};
use crate::cli::windows::with_slashes;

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

    /// Replaces `bytes` with the contents, unless there are more than `most`.
    pub fn read(&self, bytes: &mut Vec<u8>, most: usize) -> Outcome {
        self.read_by_start(bytes, |_| most)
    }

    /// Like `read`. For a pipe, the first `START_BYTES` decide the limit, and for a file none do.
    pub fn read_by_start(&self, bytes: &mut Vec<u8>, most: impl Fn(&[u8]) -> usize) -> Outcome {
        if is_pattern(&self.path) {
            Err(Failure::of(&self.path, "no file matches"))
        } else if !is_stream(&self.path) {
            File::open(&self.path)
                .and_then(|file| read_file(file, bytes, most))
                .about(self.label())
        } else if io::stdin().is_terminal() {
            Err(Failure::usage(
                "no input: name files or folders, or pipe a module in",
            ))
        } else {
            read_stream(io::stdin().lock(), bytes, most).about(self.label())?;
            if bytes.is_empty() {
                return Err(Failure::of(
                    self.label(),
                    "the input is empty: name a file, or pipe one in",
                ));
            }
            Ok(())
        }
    }
}

fn within_limit(size: u64, most: usize) -> io::Result<usize> {
    let fitting = usize::try_from(size).ok().filter(|&size| size <= most);
    fitting.ok_or_else(|| io::Error::other(format!("larger than the limit of {} MiB", most >> 20)))
}

fn read_file(mut file: File, bytes: &mut Vec<u8>, most: impl Fn(&[u8]) -> usize) -> io::Result<()> {
    let metadata = file.metadata()?;
    if !metadata.is_file() || metadata.len() == 0 {
        return read_stream(file, bytes, most);
    }
    // One read, where `read_to_end` would feel its way with several.
    let size = within_limit(metadata.len(), most(&[]))?;
    bytes.try_reserve(size.saturating_sub(bytes.len()))?;
    bytes.resize(size, 0);
    file.read_exact(bytes).map_err(|cause| match cause.kind() {
        io::ErrorKind::UnexpectedEof => io::Error::other(CHANGED),
        _ => cause,
    })
}

fn read_stream(
    mut stream: impl Read,
    bytes: &mut Vec<u8>,
    most: impl Fn(&[u8]) -> usize,
) -> io::Result<()> {
    bytes.clear();
    stream
        .by_ref()
        .take(START_BYTES as u64)
        .read_to_end(bytes)?;
    let most = most(bytes);
    let mut piece = [0; 1 << 16];
    // Not `read_to_end`, which would double the buffer once more for the byte that is too many.
    loop {
        let size = match stream.read(&mut piece) {
            Ok(0) => return Ok(()),
            Err(cause) if cause.kind() == io::ErrorKind::Interrupted => continue,
            read => read?,
        };
        let total = within_limit((bytes.len() + size) as u64, most)?;
        bytes.try_reserve_exact(total.next_power_of_two().min(most) - bytes.len())?;
        bytes.extend_from_slice(&piece[..size]);
    }
}
