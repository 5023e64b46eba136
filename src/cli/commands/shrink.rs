//! `spvmin shrink`.

use std::path::{Path, PathBuf};

use crate::cli::batch::{self, Failures, Progress};
use crate::cli::commands::job::{Job, shrink_file};
use crate::cli::commands::shrink_flags::ShrinkFlags;
use crate::cli::console::{self, About, Failure, Outcome, count, shown, size_change};
use crate::cli::input::file::is_stream;
use crate::cli::input::search::Search;
use crate::cli::input::sources::{self, Kind, Source};
use crate::cli::output::collisions::check_collisions;
use crate::cli::output::{self, Emit};
use crate::formats::c_array::Identifiers;
use crate::{Ids, Options};

const EXAMPLES: &str = "Examples:
  spvmin shrink shaders -o out                     mirror a tree
  spvmin shrink --in-place --keep reflection a.spv
  spvmin shrink a.spv --emit c-header -o a.h
  spvmin shrink --check shaders                    exit with 1 if anything would change
  spvmin shrink <a.spv >b.spv";

/// Strip modules, remove dead and needless code, and give them canonical ids
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Shrink {
    /// Modules, C headers, .foz files or folders; standard input if there are none, or for -
    #[arg(value_name = "INPUT", default_value = "-", hide_default_value = true)]
    inputs: Vec<PathBuf>,
    /// The folder to write to, or the file for a single module; - for standard output
    #[arg(short, long)]
    output: Option<PathBuf>,
    /// Replace each input
    #[arg(long, conflicts_with_all = ["output", "emit"])]
    in_place: bool,
    /// Write nothing, list what would change, and exit with 1 if anything would (2 on an error)
    #[arg(long, conflicts_with_all = ["output", "in_place", "emit"])]
    check: bool,
    /// What to write
    #[arg(long, value_enum, default_value = "binary")]
    emit: Emit,
    /// How to number ids
    #[arg(long, value_enum, default_value = "stable")]
    ids: IdsFlag,
    #[command(flatten)]
    search: Search,
    #[command(flatten)]
    flags: ShrinkFlags,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum IdsFlag {
    /// Like code gets like ids: best when modules are compressed together
    Stable,
    /// 1 to n: best when each is compressed alone
    Dense,
    /// As in the input
    Keep,
}

impl Shrink {
    pub fn run(self) -> Outcome {
        match self.shrink_all() {
            Ok(changed) if self.check && changed > 0 => Err(Failure::Reported),
            Err(failure) if self.check => Err(failure.into_trouble()),
            outcome => outcome.map(drop),
        }
    }

    /// Gives how many files differ from their input.
    fn shrink_all(&self) -> Outcome<usize> {
        let ids = match self.ids {
            IdsFlag::Stable => Ids::Stable,
            IdsFlag::Dense => Ids::Dense,
            IdsFlag::Keep => Ids::Keep,
        };
        let options = Options { ids, ..self.flags.options() };
        let mut failures = Failures::default();
        let jobs = self.jobs(&mut failures)?;
        let mut jobs = if self.check { jobs } else { check_collisions(jobs)? };
        let mut identifiers = Identifiers::default();
        for job in jobs.iter_mut().filter(|_| self.emit == Emit::CHeader) {
            job.identifier = Some(identifiers.make(&job.source.name().with_extension("").to_string_lossy(), "spv"));
        }
        let reports = batch::map(&jobs, Progress::OnATerminal, |workspace, job| {
            shrink_file(workspace, job, &options, !self.check)
        });
        let (mut done, mut changed, mut before, mut after) = (0, 0, 0, 0);
        for (job, report) in jobs.iter().zip(reports) {
            let Some(report) = failures.note(report) else { continue };
            report.warn(job);
            if self.check && report.has_changed {
                console::print(format!("{}\n", shown(&job.source.label())))?;
            }
            (done, changed) = (done + 1, changed + usize::from(report.has_changed));
            (before, after) = (before + report.size_before, after + report.size_after);
        }
        let what = if self.check { format!("would change {changed} of") } else { "shrank".into() };
        let noun = if jobs.iter().any(|job| job.source.kind == Kind::Fossilize) { "file" } else { "module" };
        console::summary(format_args!(
            "{what} {}: {}{}",
            count(done, noun),
            size_change(before, after),
            failures.suffix()
        ));
        failures.outcome().map(|()| changed)
    }

    fn jobs(&self, failures: &mut Failures) -> Outcome<Vec<Job>> {
        let reads_stream = self.inputs.iter().any(|path| is_stream(path));
        let is_one_file = matches!(&self.inputs[..], [only] if !only.is_dir());
        let output = match self.output.as_deref() {
            _ if reads_stream && !is_one_file => {
                Err(Failure::usage("standard input cannot be combined with other inputs"))
            }
            None if self.in_place && reads_stream => Err(Failure::usage("--in-place needs files or folders")),
            None if self.in_place || self.check => Ok(None),
            None if reads_stream => Ok(Some(Path::new("-"))),
            None => Err(Failure::usage("say where the output goes: -o FOLDER, -o FILE, -o - or --in-place")),
            output => Ok(output),
        }?;
        if output.is_some_and(is_stream) && self.emit == Emit::Binary {
            output::refuse_terminal()?;
        }
        let found = sources::expand(
            &self.search.find(&self.inputs, output, failures),
            &[Kind::Fossilize, Kind::Archive],
            failures,
        );
        let found: Vec<Source> = found.into_iter().filter_map(|source| failures.note(self.accept(source))).collect();
        let Some(output) = output else {
            return Ok(found
                .into_iter()
                .map(|source| (source.label(), source))
                .map(|(output, source)| Job::new(source, output))
                .collect());
        };
        if is_one_file && found.len() < 2 && (reads_stream || !output::names_a_folder(output)) {
            return Ok(found.into_iter().map(|source| Job::new(source, output.to_owned())).collect());
        } else if is_stream(output) || output.is_file() {
            return Err(Failure::Usage(format!(
                "several modules need a folder as their output, and {} is not one",
                shown(output)
            )));
        }
        std::fs::create_dir_all(output).about(output)?;
        let name = |source: &Source| {
            if self.emit == Emit::CHeader { source.name().with_extension("h") } else { source.name() }
        };
        Ok(found
            .into_iter()
            .map(|source| (output.join(name(&source)), source))
            .map(|(output, source)| Job::new(source, output))
            .collect())
    }

    fn accept(&self, source: Source) -> Outcome<Source> {
        let refusal = match source.kind {
            Kind::Archive => "an archive is shrunk with `spvmin pack --shrink`",
            Kind::Fossilize if self.emit == Emit::CHeader => "a Fossilize archive cannot be written as a C header",
            _ if self.in_place && source.is_embedded() => {
                "C source is not rewritten in place, since its other contents would be lost; use -o"
            }
            _ => return Ok(source),
        };
        Err(Failure::of(&source.label(), refusal))
    }
}
