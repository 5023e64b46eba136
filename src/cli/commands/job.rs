//! Shrinking one input into one output, for every command that does so.

use std::path::{Path, PathBuf};

use crate::cli::batch::Workspace;
use crate::cli::console::{self, Failure, Outcome, shown};
use crate::cli::fossilize;
use crate::cli::input::kind::Kind;
use crate::cli::input::sources::Source;
use crate::cli::output::{Output, Product, Request, plan};
use crate::formats::c_array::{Identifier, word_header};
use crate::hash::Map;
use crate::{Options, Warning};

pub struct Job {
    pub source: Source,
    /// `None` for a run that only checks.
    pub output: Option<Output>,
    /// The array's name, if the output is a C header.
    pub identifier: Option<Identifier>,
}

/// Pairs each source with its checked output, and drops those that are listed twice.
pub fn plan_jobs(wanted: Vec<(Source, PathBuf)>, product: impl Fn(&Source) -> Product<'static>) -> Outcome<Vec<Job>> {
    let inputs: Vec<&Path> = wanted.iter().map(|(source, _)| &*source.input.path).collect();
    let requests: Vec<Request<'_>> = wanted
        .iter()
        .map(|(source, path)| Request { path: path.clone(), product: product(source), source: Some(source) })
        .collect();
    let outputs = plan(&inputs, &requests)?;
    let job = |((source, _), output): ((Source, _), Option<Output>)| {
        let identifier = matches!(product(&source), Product::Header)
            .then(|| Identifier::new(&source.name().with_extension("").to_string_lossy(), "spv"));
        Some(Job { source, output: Some(output?), identifier })
    };
    let jobs: Vec<Job> = wanted.into_iter().zip(outputs).filter_map(job).collect();
    check_identifiers(&jobs).map(|()| jobs)
}

/// Numbering them would let one shader's name pass to another when a file is added.
fn check_identifiers(jobs: &[Job]) -> Outcome {
    let mut owners: Map<&str, &Source> = Map::default();
    for (job, identifier) in jobs.iter().filter_map(|job| Some((job, job.identifier.as_ref()?.as_str()))) {
        if let Some(first) = owners.insert(identifier, &job.source) {
            let (first, second) = (shown(&first.label()), shown(&job.source.label()));
            return Err(Failure::Usage(format!("{first} and {second} would both declare {identifier}: rename one")));
        }
    }
    Ok(())
}

/// What shrinking a source gives, as a binary.
pub fn binary_of(source: &Source) -> Product<'static> {
    Product::Of(if source.is_whole(Kind::Fossilize) { Kind::Fossilize } else { Kind::Module })
}

#[derive(Default)]
pub struct Report {
    pub size_before: u64,
    pub size_after: u64,
    pub has_changed: bool,
    pub warnings: Vec<Warning>,
}

impl Job {
    /// Shrinks one module, or one whole Fossilize archive.
    pub fn shrink(&self, workspace: &mut Workspace, options: &Options) -> Outcome<Report> {
        if self.source.is_whole(Kind::Fossilize) {
            let (size_before, size_after, has_changed) =
                fossilize::shrink(&self.source, self.output.as_ref(), options)?;
            return Ok(Report { size_before, size_after, has_changed, warnings: Vec::new() });
        }
        self.source.read(&mut workspace.bytes)?;
        let shrunk = workspace
            .repeats
            .shrink(&mut workspace.shrinker, &workspace.bytes, options)
            .map_err(|cause| Failure::of(&self.source.label(), cause))?;
        let bytes = shrunk.bytes();
        let has_changed = *bytes != workspace.bytes;
        match (&self.output, &self.identifier) {
            (Some(output), Some(identifier)) => output.write_text(&word_header(identifier, &shrunk.words))?,
            _ => self.write(&bytes, has_changed)?,
        }
        let (size_before, size_after) = (workspace.bytes.len() as u64, bytes.len() as u64);
        Ok(Report { size_before, size_after, has_changed, warnings: shrunk.warnings.clone() })
    }

    /// An input that would not change is left alone, so that its time and its hard links stay.
    pub fn write(&self, bytes: &[u8], has_changed: bool) -> Outcome {
        let output = self.output.as_ref().filter(|output| has_changed || !output.is_own_input());
        output.map_or(Ok(()), |output| output.write(bytes))
    }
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
