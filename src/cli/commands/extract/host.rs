//! A file that was searched for modules, and from which they are copied later.

use std::fs::File;
use std::io::{self, ErrorKind, IsTerminal, Read};

use super::cursor::Cursor;
use super::scan::{Findings, Found, scan};
use crate::cli::console::{About, Failure, Outcome, count, printable, shown, warn, warn_of_loss};
use crate::cli::input::file::{CHANGED, Input, is_stream};
use crate::cli::input::wildcards::is_pattern;

pub struct Host<'a> {
    pub input: &'a Input,
    pub findings: Findings,
    /// All that came through a pipe, which can be read only once.
    spool: Option<File>,
}

impl<'a> Host<'a> {
    pub fn search(input: &'a Input) -> Outcome<Self> {
        let mut host = Self {
            input,
            findings: Findings::default(),
            spool: spool_if_piped(input)?,
        };
        host.findings = scan(&host.open()?).map_err(|cause| host.read_failure(cause))?;
        Ok(host)
    }

    /// A file is not kept open, since a folder may hold more than can be.
    pub fn open(&self) -> Outcome<File> {
        let file = match &self.spool {
            Some(spool) => spool.try_clone(),
            None => File::open(&self.input.path),
        };
        file.about(self.input.label())
    }

    /// `file` is from `open`.
    pub fn read(&self, file: &File, module: &Found) -> Outcome<Vec<u8>> {
        let mut bytes = vec![0; module.size];
        Cursor::at(file, module.offset)
            .read_exact(&mut bytes)
            .map_err(|cause| self.read_failure(cause))?;
        if crc32fast::hash(&bytes) != module.checksum {
            return Err(Failure::of(self.input.label(), CHANGED));
        }
        Ok(bytes)
    }

    fn read_failure(&self, cause: io::Error) -> Failure {
        match cause.kind() {
            ErrorKind::UnexpectedEof => Failure::of(self.input.label(), CHANGED),
            _ => Failure::of(self.input.label(), cause),
        }
    }

    pub fn print_warnings(&self) {
        let label = shown(self.input.label());
        let findings = &self.findings;
        if let Some(cause) = findings.symbol_error {
            warn(format_args!(
                "{label}: not all symbols can be read, so modules may be named by offset: {cause}"
            ));
        }
        for symbol in &findings.broken_symbols {
            warn_of_loss(format_args!(
                "{label}: left out {} at {:#x}, which is a truncated or damaged module",
                printable(&symbol.name),
                symbol.offset
            ));
        }
        if let Some(offset) = findings.first_false_start {
            warn(format_args!(
                "{label}: passed over {} with no whole module behind, the first at {offset:#x}",
                count(findings.false_starts, "header")
            ));
        }
    }
}

fn spool_if_piped(input: &Input) -> Outcome<Option<File>> {
    let path = &input.path;
    if is_pattern(path) {
        return Err(Failure::of(path, "no file matches"));
    }
    if is_stream(path) {
        if io::stdin().is_terminal() {
            return Err(Failure::usage("no input: name files, or pipe one in"));
        }
        return spool(input, io::stdin().lock()).map(Some);
    }
    if path.is_file() {
        return Ok(None);
    }
    spool(input, File::open(path).about(path)?).map(Some)
}

fn spool(input: &Input, mut pipe: impl Read) -> Outcome<File> {
    let failure = |cause| {
        let cause = format_args!("cannot be copied to a temporary file: {cause}");
        Failure::of(input.label(), cause)
    };
    let mut file = tempfile::tempfile().map_err(failure)?;
    if io::copy(&mut pipe, &mut file).map_err(failure)? == 0 {
        return Err(Failure::of(input.label(), "the input is empty"));
    }
    Ok(file)
}
