//! `spvmin reduce`.

mod test_command;

use std::ffi::OsString;
use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::time::Duration;

use indicatif::ProgressBar;

use crate::cli::batch::{self, Failures, Progress};
use crate::cli::console::{self, About, Failure, Outcome, count, grouped, shown, size_change};
use crate::cli::input::file::{Input, is_stream};
use crate::cli::input::kind::Kind;
use crate::cli::input::sources::{self, Source};
use crate::cli::json::{self, Reduction};
use crate::cli::output::{Output, Product, plan_one, refuse_misleading_name};
use crate::cli::trial::parse_seconds;
use crate::formats::bytes;
use crate::reduce::{Judge, reduce};
use crate::{Options, shrink_bytes};
use test_command::TestCommand;

const EXAMPLES: &str = "Examples:
  spvmin reduce big.spv -o small.spv -- ./still-crashes.sh
  spvmin reduce big.spv -o small.spv -- sh -c '! my-compiler \"$0\"' {}";

/// Cut a module down to the part for which a command still exits with 0
#[derive(clap::Args)]
#[command(before_help = EXAMPLES)]
pub struct Reduce {
    /// The module
    pub input: PathBuf,
    /// Always holds the best module so far
    #[arg(short, long)]
    output: PathBuf,
    /// Seconds after which a run is ended, with all that it started, and counts as not interesting
    #[arg(long, value_name = "SECONDS", default_value = "60", value_parser = parse_seconds)]
    timeout: Duration,
    /// The test. A candidate's path replaces {}, or is appended. No shell is involved
    #[arg(last = true, required = true, value_name = "COMMAND")]
    command: Vec<OsString>,
}

impl Reduce {
    pub fn run(self) -> Outcome {
        let output = self.plan_output()?;
        let source = self.only_module()?;
        let mut input = Vec::new();
        source.read(&mut input)?;
        let original = shrink_bytes(&input, &Options::only([])).about(&source.label())?;
        console::warn_about(&source.label(), &original.warnings);

        let mut tester = Tester {
            progress: spinner(),
            command: TestCommand::new(&self.command, self.timeout)?,
            output,
            output_path: &self.output,
            runs: 0,
            best_size: 0,
        };
        if tester.are_interesting(&[&original.words])? != [true] {
            return Err(Failure::of(
                &source.label(),
                "not interesting to begin with: the command must exit with 0 on it, within the \
                 timeout",
            ));
        }
        tester.improved(&original.words)?;

        // A reduction that is cut short has a result too, so the summary comes before its failure.
        let outcome = reduce(original.words, &mut tester);
        tester.progress.finish_and_clear();
        json::set_results(&Reduction {
            runs: tester.runs,
            size_before: input.len() as u64,
            size_after: tester.best_size,
        });
        console::summary(format_args!(
            "reduced in {}: {}",
            count(tester.runs, "run"),
            size_change(input.len() as u64, tester.best_size)
        ));
        outcome?;
        Ok(())
    }

    fn plan_output(&self) -> Outcome<Output> {
        if is_stream(&self.output) {
            return Err(Failure::usage("reduce needs a file to write to"));
        }
        let output = plan_one(&[&self.input], &self.output, Product::Of(Kind::Module))?;
        refuse_misleading_name(&self.output, Kind::Module, Kind::Compressed)?;
        Ok(output)
    }

    fn only_module(&self) -> Outcome<Source> {
        let mut failures = Failures::default();
        let mut modules = sources::expand(&[Input::file(&self.input)], &[], &mut failures);
        failures.outcome()?;
        if modules.len() != 1 {
            return Err(Failure::of(&self.input, "it must hold exactly one module"));
        }
        Ok(modules.remove(0))
    }
}

fn spinner() -> ProgressBar {
    if std::io::stderr().is_terminal() && !console::is_quiet() {
        ProgressBar::new_spinner()
    } else {
        ProgressBar::hidden()
    }
}

/// Runs the user's command on the reducer's candidates, and writes each improvement.
struct Tester<'a> {
    command: TestCommand<'a>,
    output: Output,
    /// The output as the user spelled it.
    output_path: &'a Path,
    runs: usize,
    best_size: u64,
    progress: ProgressBar,
}

impl Judge for Tester<'_> {
    type Error = Failure;

    fn batch_size(&self) -> usize {
        batch::threads().get()
    }

    fn are_interesting(&mut self, candidates: &[&[u32]]) -> Outcome<Vec<bool>> {
        let verdicts = batch::map(candidates, Progress::Hidden, |_, candidate| {
            self.command.succeeds_on(candidate)
        });
        if self.command.is_interrupted() {
            return Err(Failure::Work(format!(
                "interrupted; the best so far is in {}",
                shown(self.output_path)
            )));
        }

        self.runs += candidates.len();
        self.progress.set_message(format!(
            "{} bytes after {}",
            grouped(self.best_size),
            count(self.runs, "run")
        ));
        verdicts.into_iter().collect()
    }

    fn improved(&mut self, best: &[u32]) -> Outcome {
        self.best_size = size_of_val(best) as u64;
        self.output.write(&bytes::little_endian(best))
    }
}
