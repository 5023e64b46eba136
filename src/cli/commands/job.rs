//! Shrinking one input into one output, for every command that does so.

use std::path::PathBuf;

use crate::cli::batch::Workspace;
use crate::cli::console::{self, Failure, Outcome};
use crate::cli::fossilize;
use crate::cli::input::sources::{Kind, Source};
use crate::cli::output;
use crate::cli::output::atomic;
use crate::formats::c_array::word_header;
use crate::{Options, Warning};

pub struct Job {
    pub source: Source,
    pub output: PathBuf,
    /// The output was found not to exist.
    pub is_new: bool,
    /// The array's name, if the output is a C header.
    pub identifier: Option<String>,
}

impl Job {
    pub fn new(source: Source, output: PathBuf) -> Self {
        Self { source, output, is_new: false, identifier: None }
    }
}

#[derive(Default)]
pub struct Report {
    pub size_before: u64,
    pub size_after: u64,
    pub has_changed: bool,
    warnings: Vec<Warning>,
}

/// Shrinks one module, or one whole Fossilize archive.
pub fn shrink_file(workspace: &mut Workspace, job: &Job, options: &Options, writes: bool) -> Outcome<Report> {
    if job.source.kind == Kind::Fossilize && !job.source.is_embedded() {
        let (size_before, size_after, has_changed) =
            fossilize::shrink(&job.source, writes.then_some(&job.output), options)?;
        return Ok(Report { size_before, size_after, has_changed, warnings: Vec::new() });
    }
    job.source.read(&mut workspace.bytes)?;
    let shrunk = workspace
        .repeats
        .shrink(&mut workspace.shrinker, &workspace.bytes, options)
        .map_err(|cause| Failure::of(&job.source.label(), cause))?;
    let bytes = shrunk.bytes();
    match &job.identifier {
        Some(identifier) => output::write_text(&job.output, &word_header(identifier, &shrunk.words))?,
        None if writes && job.is_new && atomic::create(&job.output, &bytes) => {}
        None if writes => output::write(&job.output, &bytes)?,
        None => {}
    }
    let (size_before, size_after) = (workspace.bytes.len() as u64, bytes.len() as u64);
    Ok(Report { size_before, size_after, has_changed: *bytes != workspace.bytes, warnings: shrunk.warnings.clone() })
}

impl Report {
    pub fn unchanged(size: u64) -> Self {
        Self { size_before: size, size_after: size, ..Self::default() }
    }

    pub fn warn(&self, job: &Job) {
        if !self.warnings.is_empty() {
            console::warn_about(&job.source.label(), &self.warnings);
        }
    }
}
