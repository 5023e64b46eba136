//! `spvmin shrink`.

use std::path::PathBuf;

use super::job::{Job, binary_of, plan_jobs};
use super::layout::Layout;
use super::shrink_flags::ShrinkFlags;
use crate::cli::batch::{self, Failures, Progress};
use crate::cli::console::{self, Failure, Outcome, count, shown, size_change};
use crate::cli::input::file::is_stream;
use crate::cli::input::kind::Kind;
use crate::cli::input::search::{Search, require_some};
use crate::cli::input::sources::Source;
use crate::cli::output::{Emit, Product};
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
        let reports = batch::map(&jobs, Progress::OnATerminal, |workspace, job| job.shrink(workspace, &options));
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
        let layout = match self.output.as_deref() {
            None if self.in_place && self.inputs.iter().any(|path| is_stream(path)) => {
                return Err(Failure::usage("--in-place needs files or folders"));
            }
            None if self.in_place || self.check => Layout::in_place(&self.inputs),
            output => Layout::new(&self.inputs, output, "-o FOLDER, -o FILE, -o - or --in-place"),
        }?;
        layout.file().into_iter().try_for_each(|file| self.emit.check_suits(file))?;
        let found =
            self.search.sources(&self.inputs, self.output.as_deref(), &[Kind::Fossilize, Kind::Archive], failures)?;
        let found = found.into_iter().filter_map(|source| failures.note(self.accept(source))).collect();
        let found: Vec<Source> = require_some(found, &self.inputs, failures)?;
        match self.emit {
            _ if self.check => Ok(found.into_iter().map(|source| Job::new(source, None)).collect()),
            Emit::Binary => plan_jobs(layout.pair(found, Source::name)?, "", binary_of),
            Emit::CHeader => {
                plan_jobs(layout.pair(found, |source| source.name().with_extension("h"))?, "spv", |_, _| {
                    Product::Header
                })
            }
        }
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
