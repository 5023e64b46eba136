//! `spvmin shrink`.

use std::path::PathBuf;

use super::build_flags::{BuildFlags, write_depfile};
use super::debug_out::DebugOut;
use super::job::{Finished, Format, Job, Plan};
use super::layout::{Layout, has_stream};
use super::shrink_flags::{IdsFlag, ShrinkFlags};
use crate::Options;
use crate::cli::batch::{self, Failures, Progress};
use crate::cli::console::{self, Failure, Outcome, count, shown, size_change};
use crate::cli::input::kind::Kind;
use crate::cli::input::search::{Search, require_some};
use crate::cli::input::sources::Source;
use crate::cli::json;
use crate::cli::output::Emit;

const EXAMPLES: &str = "Examples:
  spvmin shrink shaders -o out                     mirror a tree
  spvmin shrink --in-place --keep reflection a.spv
  spvmin shrink a.spv --emit c-header -o a.h
  spvmin shrink --check shaders                    exit with 1 if anything would change
  spvmin shrink shaders -o out --debug-out twins   keep a way back to the source
  spvmin shrink a.spv -o b.spv --specialize 0=64 --specialize defaults
  spvmin shrink <a.spv >b.spv";

const OUTPUT_CHOICES: &str = "-o FOLDER, -o FILE, -o - or --in-place";

/// Strip modules, remove dead and needless code, and give them canonical ids
#[derive(clap::Args)]
#[command(before_help = EXAMPLES)]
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
    #[arg(
        long,
        conflicts_with_all = ["output", "in_place", "emit", "depfile", "symbol", "folder"]
    )]
    pub check: bool,
    /// What to write
    #[arg(long, value_enum, default_value = "binary")]
    emit: Emit,
    /// How to number ids
    #[arg(long, value_enum, default_value = "stable")]
    ids: IdsFlag,
    #[command(flatten)]
    search: Search,
    #[command(flatten)]
    build: BuildFlags,
    #[command(flatten)]
    flags: ShrinkFlags,
    #[command(flatten)]
    debug_out: DebugOut,
}

impl Shrink {
    pub fn run(self) -> Outcome {
        if !self.check {
            self.shrink_all()?;
            return Ok(());
        }
        // Under `--check`, status 1 means only that something would change.
        let changed_count = self.shrink_all().map_err(Failure::into_trouble)?;
        if changed_count > 0 {
            return Err(Failure::Reported);
        }
        Ok(())
    }

    /// Returns how many files differ from their input.
    fn shrink_all(&self) -> Outcome<usize> {
        let options = self.options()?;
        let mut failures = Failures::default();
        let plan = self.plan(&mut failures)?;

        let reports = batch::map(&plan.jobs, Progress::OnATerminal, |workspace, job| {
            job.shrink(workspace, &options)
        });
        let finished = Finished::collect(&plan.jobs, reports, &mut failures);

        self.print_results(&plan, &finished, &failures)?;
        failures.outcome()?;
        write_depfile(&plan, &self.inputs)?;
        Ok(changed(&finished).count())
    }

    fn options(&self) -> Outcome<Options> {
        Ok(Options {
            ids: self.ids.into(),
            debug_twin: self.debug_out.folder.is_some(),
            ..self.flags.options()?
        })
    }

    fn plan(&self, failures: &mut Failures) -> Outcome<Plan> {
        let layout = self.layout()?;
        if let Some(file) = layout.file() {
            self.emit.check_suits(file)?;
        }

        let sources = self.sources(failures)?;
        if self.check {
            let jobs = sources.into_iter().map(|source| Job::new(source, None));
            return Ok(Plan {
                jobs: jobs.collect(),
                depfile: None,
            });
        }

        let format = match self.emit {
            Emit::Binary => Format::AnyBinary,
            Emit::CHeader => Format::Header { suffix: "spv" },
        };
        let targets = layout.targets(sources, format)?;
        self.build
            .plan(&self.inputs, targets, format, &self.debug_out)
    }

    fn layout(&self) -> Outcome<Layout<'_>> {
        if self.in_place && has_stream(&self.inputs) {
            return Err(Failure::usage("--in-place needs files or folders"));
        }
        if self.in_place || self.check {
            Layout::in_place(&self.inputs)
        } else {
            Layout::new(&self.inputs, self.output.as_deref(), OUTPUT_CHOICES)
        }
    }

    fn sources(&self, failures: &mut Failures) -> Outcome<Vec<Source>> {
        let mut sources = self.search.sources(
            &self.inputs,
            self.output.as_deref(),
            &[Kind::Fossilize, Kind::Archive],
            failures,
        )?;
        self.debug_out.drop_twins(&mut sources, &self.inputs);
        sources.retain(|source| failures.note(self.check_source(source)).is_some());
        self.build.apply_name_by_array(&mut sources);
        require_some(sources, &self.inputs, failures)
    }

    fn check_source(&self, source: &Source) -> Outcome {
        let refusal = if source.kind == Kind::Archive {
            "an archive is shrunk with `spvmin pack --shrink`"
        } else if source.kind == Kind::Fossilize && self.emit == Emit::CHeader {
            "a Fossilize archive cannot be written as a C header"
        } else if self.in_place && source.is_embedded() {
            "C source is not rewritten in place, since its other contents would be lost; use -o"
        } else {
            return Ok(());
        };
        Err(Failure::of(&source.label(), refusal))
    }

    fn print_results(
        &self,
        plan: &Plan,
        finished: &[Finished<'_>],
        failures: &Failures,
    ) -> Outcome {
        let results = Finished::results(finished);
        json::set_results(&results);
        if self.check && !json::is_wanted() {
            let lines: String = changed(finished)
                .map(|source| shown(&source.label()) + "\n")
                .collect();
            console::print(lines)?;
        }

        let action = if self.check {
            format!("would change {} of", changed(finished).count())
        } else {
            "shrank".into()
        };
        let has_fossilize = plan
            .jobs
            .iter()
            .any(|job| job.source.kind == Kind::Fossilize);
        let noun = if has_fossilize { "file" } else { "module" };
        console::summary(format_args!(
            "{action} {}: {}{}",
            count(finished.len(), noun),
            size_change(results.size_before, results.size_after),
            failures.suffix()
        ));
        Ok(())
    }
}

/// The sources that shrinking has changed.
fn changed<'a>(finished: &[Finished<'a>]) -> impl Iterator<Item = &'a Source> {
    finished
        .iter()
        .filter(|file| file.report.has_changed)
        .map(|file| &file.job.source)
}
