//! `spvmin shrink`.

use std::path::PathBuf;

use super::build_flags::{BuildFlags, write_depfile};
use super::debug_out::DebugOut;
use super::job::{Job, Report, binary_of};
use super::layout::Layout;
use super::shrink_flags::ShrinkFlags;
use crate::cli::batch::{self, Failures, Progress};
use crate::cli::console::{self, Failure, Outcome, count, shown, size_change};
use crate::cli::input::file::is_stream;
use crate::cli::input::kind::Kind;
use crate::cli::input::search::{Search, require_some};
use crate::cli::input::sources::Source;
use crate::cli::json;
use crate::cli::output::{Emit, Output, Product};
use crate::{Ids, Options};

const EXAMPLES: &str = "Examples:
  spvmin shrink shaders -o out                     mirror a tree
  spvmin shrink --in-place --keep reflection a.spv
  spvmin shrink a.spv --emit c-header -o a.h
  spvmin shrink --check shaders                    exit with 1 if anything would change
  spvmin shrink shaders -o out --debug-out twins   keep a way back to the source
  spvmin shrink a.spv -o b.spv --specialize 0=64 --specialize defaults
  spvmin shrink <a.spv >b.spv";

/// Strip modules, remove dead and needless code, and give them canonical ids
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Shrink {
    /// Modules, C headers, .foz files or folders; standard input if there are none, or for -
    #[arg(value_name = "INPUT", default_value = "-", hide_default_value = true)]
    pub inputs: Vec<PathBuf>,
    /// The folder to write to, or the file for a single module; - for standard output
    #[arg(short, long)]
    output: Option<PathBuf>,
    /// Replace each input
    #[arg(long, conflicts_with_all = ["output", "emit", "depfile"])]
    in_place: bool,
    /// Write nothing, list what would change, and exit with 1 if anything would (2 on an error)
    #[arg(long, conflicts_with_all = ["output", "in_place", "emit", "depfile", "symbol", "folder"])]
    check: bool,
    /// What to write
    #[arg(long, value_enum, default_value = "binary")]
    emit: Emit,
    /// How to number ids
    #[arg(long, value_enum, default_value = "stable")]
    ids: IdsFlag,
    /// Print each file's sizes and warnings as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    search: Search,
    #[command(flatten)]
    build: BuildFlags,
    #[command(flatten)]
    flags: ShrinkFlags,
    #[command(flatten)]
    debug_out: DebugOut,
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
        let options = Options {
            ids,
            debug_twin: self.debug_out.folder.is_some(),
            ..self.flags.options()?
        };
        let mut failures = Failures::default();
        let (jobs, depfile) = self.jobs(&mut failures)?;
        let reports = batch::map(&jobs, Progress::OnATerminal, |workspace, job| {
            job.shrink(workspace, &options)
        });
        let done = jobs
            .iter()
            .zip(reports)
            .filter_map(|(job, report)| Some((job, failures.note(report)?)));
        let done: Vec<(&Job, Report)> = done.inspect(|(job, report)| report.warn(job)).collect();
        let changed: Vec<&Job> = done
            .iter()
            .filter(|(_, report)| report.has_changed)
            .map(|&(job, _)| job)
            .collect();
        let size_before = done.iter().map(|(_, report)| report.size_before).sum();
        let size_after = done.iter().map(|(_, report)| report.size_after).sum();
        if self.json {
            let files = done
                .iter()
                .map(|(job, report)| describe(job, report))
                .collect();
            console::print_json(&json::Shrinking {
                size_before,
                size_after,
                files,
                failed: failures.count(),
            })?;
        } else if self.check {
            console::print(
                changed
                    .iter()
                    .map(|job| shown(&job.source.label()) + "\n")
                    .collect::<String>(),
            )?;
        }
        let what = if self.check {
            format!("would change {} of", changed.len())
        } else {
            "shrank".into()
        };
        let noun = if jobs.iter().any(|job| job.source.kind == Kind::Fossilize) {
            "file"
        } else {
            "module"
        };
        let (files, sizes) = (
            count(done.len(), noun),
            size_change(size_before, size_after),
        );
        console::summary(format_args!("{what} {files}: {sizes}{}", failures.suffix()));
        failures.outcome()?;
        write_depfile(depfile.as_ref(), &self.inputs, &jobs).map(|()| changed.len())
    }

    fn jobs(&self, failures: &mut Failures) -> Outcome<(Vec<Job>, Option<Output>)> {
        let layout = match self.output.as_deref() {
            None if self.in_place && self.inputs.iter().any(|path| is_stream(path)) => {
                return Err(Failure::usage("--in-place needs files or folders"));
            }
            None if self.in_place || self.check => Layout::in_place(&self.inputs),
            output => Layout::new(
                &self.inputs,
                output,
                "-o FOLDER, -o FILE, -o - or --in-place",
            ),
        }?;
        if self.json && layout.file().is_some_and(is_stream) {
            return Err(Failure::usage(
                "--json needs standard output to itself: name an output with -o",
            ));
        }
        layout
            .file()
            .into_iter()
            .try_for_each(|file| self.emit.check_suits(file))?;
        let mut found = self.search.sources(
            &self.inputs,
            self.output.as_deref(),
            &[Kind::Fossilize, Kind::Archive],
            failures,
        )?;
        self.debug_out.drop_twins(&mut found, &self.inputs);
        let found = found
            .into_iter()
            .filter_map(|source| failures.note(self.accept(source)))
            .collect();
        let found = self
            .build
            .rename(require_some(found, &self.inputs, failures)?);
        match self.emit {
            _ if self.check => Ok((
                found
                    .into_iter()
                    .map(|source| Job::new(source, None))
                    .collect(),
                None,
            )),
            Emit::Binary => self.build.plan(
                &self.inputs,
                layout.pair(found, Source::name)?,
                "",
                binary_of,
                &self.debug_out,
            ),
            Emit::CHeader => {
                let wanted = layout.pair(found, |source| source.name().with_extension("h"))?;
                self.build.plan(
                    &self.inputs,
                    wanted,
                    "spv",
                    |_, _| Product::Header,
                    &self.debug_out,
                )
            }
        }
    }

    fn accept(&self, source: Source) -> Outcome<Source> {
        let refusal = match source.kind {
            Kind::Archive => "an archive is shrunk with `spvmin pack --shrink`",
            Kind::Fossilize if self.emit == Emit::CHeader => {
                "a Fossilize archive cannot be written as a C header"
            }
            _ if self.in_place && source.is_embedded() => {
                "C source is not rewritten in place, since its other contents would be lost; use -o"
            }
            _ => return Ok(source),
        };
        Err(Failure::of(&source.label(), refusal))
    }
}

fn describe(job: &Job, report: &Report) -> json::ShrunkFile {
    json::ShrunkFile {
        input: job.source.address().to_string_lossy().into(),
        output: job
            .output
            .as_ref()
            .map(|output| output.path().to_string_lossy().into()),
        size_before: report.size_before,
        size_after: report.size_after,
        changed: report.has_changed,
        warnings: report.warnings.iter().map(ToString::to_string).collect(),
    }
}
