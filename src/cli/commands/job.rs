//! Shrinking one input into one output, for every command that does so.

use std::path::{Path, PathBuf};

use super::debug_out::{DebugOut, Successor, twin_name};
use crate::cli::batch::Workspace;
use crate::cli::console::{self, About, Failure, Outcome, shown};
use crate::cli::fossilize;
use crate::cli::input::file::is_stream;
use crate::cli::input::kind::Kind;
use crate::cli::input::sources::Source;
use crate::cli::output::{Durability, Group, Output, Product, Request, plan};
use crate::cli::specialization;
use crate::formats::c_array::{Identifier, word_header};
use crate::hash::Map;
use crate::{Options, Warning, spvz};

pub struct Job {
    pub source: Source,
    /// `None` for a run that only checks.
    pub output: Option<Output>,
    /// Where its debug twin goes.
    pub twin: Option<Output>,
    /// The array's name, if the output is a C header.
    pub identifier: Option<Identifier>,
    /// The output is a `.spvz` file.
    compresses: bool,
}

/// Pairs each source with its checked output, and drops those that are listed twice. `suffix` ends an array's name.
pub fn plan_jobs(
    wanted: Vec<(Source, PathBuf)>,
    suffix: &str,
    product: impl Fn(&Source, &Path) -> Product<'static>,
) -> Outcome<Vec<Job>> {
    plan_jobs_and(wanted, suffix, product, None, &DebugOut { folder: None }).map(|(jobs, _)| jobs)
}

/// Like `plan_jobs`, with twins, and with one more output that is made from all of them.
pub fn plan_jobs_and(
    wanted: Vec<(Source, PathBuf)>,
    suffix: &str,
    product: impl Fn(&Source, &Path) -> Product<'static>,
    other: Option<Request<'static>>,
    debug_out: &DebugOut,
) -> Outcome<(Vec<Job>, Option<Output>)> {
    let inputs: Vec<&Path> = wanted
        .iter()
        .map(|(source, _)| &*source.input.path)
        .collect();
    let names = wanted
        .iter()
        .map(|(source, path)| (source, twin_name(source, path, product(source, path))));
    let twins = debug_out.requests(names)?;
    let twin_count = twins.len();
    let requests: Vec<Request<'_>> = wanted
        .iter()
        .map(|(source, path)| Request {
            path: path.clone(),
            product: product(source, path),
            source: Some(source),
        })
        .chain(twins)
        .chain(other)
        .collect();
    let mut outputs = plan(&inputs, &requests)?;
    let other = outputs.split_off(wanted.len() + twin_count).pop().flatten();
    let mut twins = outputs.split_off(wanted.len()).into_iter();
    let job = |((source, path), output): ((Source, PathBuf), Option<Output>)| {
        let product = product(&source, &path);
        let mut twin = twins.next().flatten();
        let output = output?;
        // Once the input is replaced, the twin has the only copy of its debug info.
        if let Some(twin) = &mut twin
            && output.is_synced()
        {
            twin.require(Durability::Lasting);
        }
        let identifier = matches!(product, Product::Header)
            .then(|| Identifier::new(&source.name().with_extension("").to_string_lossy(), suffix));
        let compresses = matches!(product, Product::Of(Kind::Compressed));
        Some(Job {
            output: Some(output),
            twin,
            identifier,
            compresses,
            source,
        })
    };
    let jobs: Vec<Job> = wanted.into_iter().zip(outputs).filter_map(job).collect();
    check_identifiers(&jobs).map(|()| (jobs, other))
}

/// Numbering them would let one shader's name pass to another when a file is added.
fn check_identifiers(jobs: &[Job]) -> Outcome {
    let mut owners: Map<&str, &Source> = Map::default();
    for (job, identifier) in jobs
        .iter()
        .filter_map(|job| Some((job, job.identifier.as_ref()?.as_str())))
    {
        if let Some(first) = owners.insert(identifier, &job.source) {
            let (first, second) = (shown(&first.label()), shown(&job.source.label()));
            return Err(Failure::Usage(format!(
                "{first} and {second} would both declare {identifier}: rename one"
            )));
        }
    }
    Ok(())
}

/// What shrinking a source into `output` gives, as a binary. A `.spvz` file stays one if it is replaced.
pub fn binary_of(source: &Source, output: &Path) -> Product<'static> {
    Product::Of(match source.kind {
        Kind::Fossilize if !source.is_embedded() => Kind::Fossilize,
        Kind::Compressed if output == source.input.path && !is_stream(output) => Kind::Compressed,
        _ if Kind::Compressed.suits_name(output) => Kind::Compressed,
        _ => Kind::Module,
    })
}

#[derive(Default)]
pub struct Report {
    pub size_before: u64,
    pub size_after: u64,
    pub has_changed: bool,
    pub warnings: Vec<Warning>,
}

impl Job {
    /// One whose output, if it has any, is a plain module.
    pub fn new(source: Source, output: Option<Output>) -> Self {
        Self {
            source,
            output,
            twin: None,
            identifier: None,
            compresses: false,
        }
    }

    /// Shrinks one module, or one whole Fossilize archive.
    pub fn shrink(&self, workspace: &mut Workspace, options: &Options) -> Outcome<Report> {
        if self.source.is_whole(Kind::Fossilize) {
            let (size_before, size_after, has_changed) =
                fossilize::shrink(&self.source, self.output.as_ref(), options)?;
            return Ok(Report {
                size_before,
                size_after,
                has_changed,
                warnings: Vec::new(),
            });
        }
        self.source.read(&mut workspace.bytes)?;
        let shrunk = workspace
            .repeats
            .shrink(&mut workspace.shrinker, &workspace.bytes, options)
            .map_err(|cause| Failure::of(&self.source.label(), cause))?;
        specialization::note(shrunk);
        let bytes = shrunk.bytes();
        let has_changed = *bytes != workspace.bytes;
        let mut group = Group::default();
        if let Some(output) = self.output_to_write(has_changed) {
            match &self.identifier {
                Some(identifier) => {
                    group.add_text(output, &word_header(identifier, &shrunk.words))?
                }
                None if self.compresses => group.add(output, &self.compressed(&bytes)?)?,
                None => group.add(output, &bytes)?,
            }
        }
        if let Some(output) = &self.twin
            && let Some(twin) = Successor::choose(output.path(), &workspace.bytes, shrunk, options)?
        {
            twin.add_to(&mut group, output)?;
        }
        group.publish()?;
        let (size_before, size_after) = (workspace.bytes.len() as u64, bytes.len() as u64);
        Ok(Report {
            size_before,
            size_after,
            has_changed,
            warnings: shrunk.warnings.clone(),
        })
    }

    /// `module` as a `.spvz` file, which has been decoded again to be sure of it.
    pub fn compressed(&self, module: &[u8]) -> Outcome<Vec<u8>> {
        let small = spvz::encode(module).about(&self.source.label())?;
        if spvz::to_vec(&small).is_ok_and(|decoded| decoded == module) {
            return Ok(small);
        }
        Err(Failure::of(
            &self.source.label(),
            "a bug in spvmin: the compressed module does not decode to itself",
        ))
    }

    pub fn write(&self, bytes: &[u8], has_changed: bool) -> Outcome {
        self.output_to_write(has_changed)
            .map_or(Ok(()), |output| output.write(bytes))
    }

    /// An input that would not change is left alone, so that its time and its hard links stay.
    fn output_to_write(&self, has_changed: bool) -> Option<&Output> {
        self.output
            .as_ref()
            .filter(|output| has_changed || !output.is_own_input())
    }
}

impl Report {
    pub fn unchanged(size: u64) -> Self {
        Self {
            size_before: size,
            size_after: size,
            ..Self::default()
        }
    }

    pub fn warn(&self, job: &Job) {
        if !self.warnings.is_empty() {
            console::warn_about(&job.source.label(), &self.warnings);
        }
    }
}
