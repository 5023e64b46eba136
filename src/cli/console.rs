//! What the programs say, and how they fail.

use std::fmt::Display;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use crate::cli::ending::Ending;
use crate::cli::json;
use crate::cli::windows::is_disconnected;

pub type Outcome<T = ()> = Result<T, Failure>;

#[derive(Debug)]
pub enum Failure {
    /// The command line makes no sense.
    Usage(String),
    Work(String),
    File {
        path: PathBuf,
        cause: String,
    },
    /// Any failure of a command whose status 1 has another meaning.
    Trouble(Box<Failure>),
    /// Everything has been said already.
    Reported,
    /// spvmin is to end as the program that it has run did, which may be well.
    Ended(Ending),
}

impl Failure {
    pub fn of(path: &Path, cause: impl Display) -> Self {
        Self::File {
            path: path.into(),
            cause: cause.to_string(),
        }
    }

    /// One failure that reports them all, if there are any.
    pub fn all(failures: Vec<Self>) -> Outcome {
        if failures.is_empty() {
            return Ok(());
        }
        for failure in &failures {
            error(failure);
        }
        Err(Self::Reported)
    }

    /// Makes it exit with status 2, for a command whose status 1 has another meaning.
    pub fn into_trouble(self) -> Self {
        match self {
            Self::Usage(_) => self,
            _ => Self::Trouble(Box::new(self)),
        }
    }

    pub fn usage(message: impl Into<String>) -> Self {
        Self::Usage(message.into())
    }
}

pub trait About<T> {
    /// Names the file that an error is about.
    fn about(self, path: &Path) -> Outcome<T>;
}

impl<T, E: Display> About<T> for Result<T, E> {
    fn about(self, path: &Path) -> Outcome<T> {
        self.map_err(|cause| Failure::of(path, cause))
    }
}

/// Escapes control characters, which a terminal would obey.
pub fn printable(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        if c.is_control() {
            escaped.extend(c.escape_default());
        } else {
            escaped.push(c);
        }
    }
    escaped
}

pub fn shown(path: &Path) -> String {
    printable(&path.to_string_lossy())
}

static QUIET: AtomicBool = AtomicBool::new(false);
static MUTED: AtomicBool = AtomicBool::new(false);

/// Silences all but errors, losses and results.
pub fn set_quiet(is_quiet: bool) {
    QUIET.store(is_quiet, Ordering::Relaxed);
}

pub fn is_quiet() -> bool {
    QUIET.load(Ordering::Relaxed)
}

/// Runs `work` with standard error silenced, for when all that it could say has been said.
pub fn muted<T>(work: impl FnOnce() -> T) -> T {
    MUTED.store(true, Ordering::Relaxed);
    let result = work();
    MUTED.store(false, Ordering::Relaxed);
    result
}

/// Writes a line to standard error. If that is closed there is nobody left to tell.
pub fn note(line: impl Display) {
    if !MUTED.load(Ordering::Relaxed) {
        let _ = writeln!(io::stderr().lock(), "{line}");
    }
}

pub fn summary(line: impl Display) {
    if !is_quiet() {
        note(line);
    }
}

pub fn warn(line: impl Display) {
    summary(format_args!("warning: {line}"));
}

/// Says that some of the input is left out, even under `--quiet`.
pub fn warn_of_loss(line: impl Display) {
    note(format_args!("warning: {line}"));
}

pub fn warn_about(path: &Path, warnings: &[crate::Warning]) {
    for warning in warnings {
        warn(format_args!("{}: {warning}", shown(path)));
    }
}

/// Prints a failure, and lists it for `--json`.
pub fn error(failure: &Failure) {
    if MUTED.load(Ordering::Relaxed) {
        return;
    }
    match failure {
        Failure::Usage(message) | Failure::Work(message) => {
            note(format_args!("error: {message}"));
            json::add_failure(None, message);
        }
        Failure::File { path, cause } => {
            note(format_args!("error: {}: {}", shown(path), printable(cause)));
            json::add_failure(Some(path), cause);
        }
        Failure::Trouble(inner) => match **inner {
            Failure::Reported => note("error: not everything could be checked"),
            _ => error(inner),
        },
        Failure::Reported | Failure::Ended(_) => {}
    }
}

/// Standard output, for which a reader that has left, like `head`, is no error.
pub struct Stdout;

impl Write for Stdout {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut stdout = io::stdout().lock();
        match stdout.write_all(bytes).and_then(|()| stdout.flush()) {
            Err(cause) if !has_reader_left(&cause) => Err(cause),
            _ => Ok(bytes.len()),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn has_reader_left(cause: &io::Error) -> bool {
    cause.kind() == ErrorKind::BrokenPipe || is_disconnected(cause)
}

pub fn print(bytes: impl AsRef<[u8]>) -> Outcome {
    Stdout
        .write_all(bytes.as_ref())
        .about(Path::new("standard output"))
}

/// A number of things, as `1 file` or `1,000 files`.
pub fn count(number: usize, noun: &str) -> String {
    let plural = if number == 1 { "" } else { "s" };
    format!("{} {noun}{plural}", grouped(number as u64))
}

/// 1234567 as `1,234,567`.
pub fn grouped(number: u64) -> String {
    match number {
        0..1000 => number.to_string(),
        _ => format!("{},{:03}", grouped(number / 1000), number % 1000),
    }
}

/// `+1,000`, `-1,000` or `0`.
pub fn signed(number: i64) -> String {
    let sign = match number {
        ..0 => "-",
        0 => "",
        1.. => "+",
    };
    format!("{sign}{}", grouped(number.unsigned_abs()))
}

/// A change in size, as `1,000 -> 250 bytes (25.0%)`.
pub fn size_change(before: u64, after: u64) -> String {
    let percent = 100.0 * after as f64 / before.max(1) as f64;
    let before = grouped(before);
    let after = grouped(after);
    format!("{before} -> {after} bytes ({percent:.1}%)")
}
