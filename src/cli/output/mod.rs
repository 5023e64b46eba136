//! Writing to files and to standard output.

pub mod atomic;
pub mod collisions;

use std::io::{self, IsTerminal, Write};
use std::path::Path;

use crate::cli::console::{self, About, Failure, Outcome};
use crate::cli::input::file::is_stream;

const NOT_TO_A_TERMINAL: &str = "refusing to write binary data to a terminal: redirect it, or use -o";

/// Replaces the file at `path` in one step, creating its folder if need be. `-` is standard output.
pub fn write(path: &Path, bytes: &[u8]) -> Outcome {
    let label = if is_stream(path) { Path::new("standard output") } else { path };
    write_with(path, |output| output.write_all(bytes).about(label))
}

/// Text may go to a terminal.
pub fn write_text(path: &Path, text: &str) -> Outcome {
    if is_stream(path) { console::print(text) } else { write(path, text.as_bytes()) }
}

/// Like `write`, for what is made as it goes. If `fill` fails, the old file stays.
pub fn write_with(path: &Path, fill: impl FnOnce(&mut dyn Write) -> Outcome) -> Outcome {
    if is_stream(path) {
        refuse_terminal()?;
        return fill(&mut console::Stdout);
    }
    let mut filled = Ok(());
    let replaced = atomic::replace(path, |file, is_device| {
        if is_device && file.is_terminal() {
            return Err(io::Error::other(NOT_TO_A_TERMINAL));
        }
        filled = fill(file);
        if filled.is_ok() { Ok(()) } else { Err(io::ErrorKind::Other.into()) }
    });
    filled.and(replaced.about(path))
}

pub fn refuse_terminal() -> Outcome {
    if io::stdout().is_terminal() {
        return Err(Failure::usage(NOT_TO_A_TERMINAL));
    }
    Ok(())
}

/// Makes the limit on file sizes an error to report, like a full disk, where it would end the process.
pub fn survive_size_limit() {
    #[cfg(unix)]
    let _ = signal_hook::flag::register(signal_hook::consts::SIGXFSZ, Default::default());
}

/// Whether a path can only mean a folder.
pub fn names_a_folder(path: &Path) -> bool {
    path.as_os_str().to_string_lossy().ends_with(std::path::is_separator) || path.is_dir()
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Emit {
    Binary,
    /// An array that compiles as C and as C++
    CHeader,
}
