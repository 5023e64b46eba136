//! `spvmin reduce`.

use std::ffi::OsString;
use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use indicatif::ProgressBar;

use crate::cli::batch::{self, Failures, Progress};
use crate::cli::console::{self, About, Failure, Outcome, count, grouped, shown, size_change};
use crate::cli::input::file::{Input, is_stream};
use crate::cli::input::kind::Kind;
use crate::cli::input::sources;
use crate::cli::output::{Output, Product, interrupts, plan_one, refuse_misleading_name};
use crate::formats::bytes;
use crate::reduce::{Judge, reduce};
use crate::{Options, shrink_bytes};

const EXAMPLES: &str = "Examples:
  spvmin reduce big.spv -o small.spv -- ./still-crashes.sh
  spvmin reduce big.spv -o small.spv -- sh -c '! my-compiler \"$0\"' {}";

/// Cut a module down to the part for which a command still exits with 0
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Reduce {
    pub input: PathBuf,
    /// Always holds the best module so far
    #[arg(short, long)]
    output: PathBuf,
    /// Seconds after which a run is ended, with all that it started, and counts as not interesting
    #[arg(long, value_name = "SECONDS", default_value = "60", value_parser = seconds)]
    timeout: Duration,
    /// The test. A candidate's path replaces {}, or is appended. No shell is involved
    #[arg(last = true, required = true, value_name = "COMMAND")]
    command: Vec<OsString>,
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    text.parse()
        .ok()
        .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok())
        .filter(|time| !time.is_zero())
        .ok_or("not a positive number")
}

struct Tester<'a> {
    arguments: &'a Reduce,
    output: Output,
    is_interrupted: Arc<AtomicBool>,
    runs: usize,
    best_size: usize,
    progress: ProgressBar,
}

impl Reduce {
    pub fn run(self) -> Outcome {
        let (input, mut failures, mut file) =
            ([Input::file(&self.input)], Failures::default(), Vec::new());
        if is_stream(&self.output) {
            return Err(Failure::usage("reduce needs a file to write to"));
        }
        let output = plan_one(&[&self.input], &self.output, Product::Of(Kind::Module))?;
        refuse_misleading_name(&self.output, Kind::Module, Kind::Compressed)?;
        let found = sources::expand(&input, &[], &mut failures);
        failures.outcome()?;
        let [source] = &found[..] else {
            return Err(Failure::of(&self.input, "it must hold exactly one module"));
        };
        source.read(&mut file)?;
        let original = shrink_bytes(&file, &Options::only([])).about(&source.label())?;
        console::warn_about(&source.label(), &original.warnings);

        let is_shown = std::io::stderr().is_terminal() && !console::is_quiet();
        let progress = if is_shown {
            ProgressBar::new_spinner()
        } else {
            ProgressBar::hidden()
        };
        // Runs have process groups of their own, which the terminal's signals do not reach.
        let is_interrupted = interrupts::as_flag().about(Path::new("a signal handler"))?;
        let mut tester = Tester {
            arguments: &self,
            output,
            is_interrupted,
            runs: 0,
            best_size: 0,
            progress,
        };
        if tester.are_interesting(&[&original.words])? != [true] {
            return Err(Failure::of(
                &source.label(),
                "not interesting to begin with: the command must exit with 0 on it, within the timeout",
            ));
        }
        tester.improved(&original.words)?;
        let outcome = reduce(original.words, &mut tester);
        tester.progress.finish_and_clear();
        console::summary(format_args!(
            "reduced in {}: {}",
            count(tester.runs, "run"),
            size_change(file.len() as u64, tester.best_size as u64)
        ));
        outcome.map(drop)
    }
}

impl Tester<'_> {
    fn test(&self, candidate: &[u32]) -> Outcome<bool> {
        let folder = tempfile::tempdir().about(&std::env::temp_dir())?;
        let path = folder.path().join("candidate.spv");
        std::fs::write(&path, bytes::little_endian(candidate)).about(&path)?;
        let (program, mut names_it) = (Path::new(&self.arguments.command[0]), false);
        let mut command = Command::new(program);
        for argument in &self.arguments.command[1..] {
            let pieces = argument
                .to_str()
                .filter(|text| text.contains("{}"))
                .map(|text| text.split("{}").map(OsString::from));
            names_it |= pieces.is_some();
            command.arg(pieces.map_or_else(
                || argument.clone(),
                |pieces| pieces.collect::<Vec<_>>().join(path.as_os_str()),
            ));
        }
        command
            .args((!names_it).then_some(&path))
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        let mut child = command
            .spawn()
            .map_err(|cause| Failure::Work(format!("cannot start {}: {cause}", shown(program))))?;
        let start = Instant::now();
        while start.elapsed() < self.arguments.timeout
            && !self.is_interrupted.load(Ordering::Relaxed)
        {
            if let Some(status) = child.try_wait().about(program)? {
                return Ok(status.success());
            }
            std::thread::sleep(
                (start.elapsed() / 16).clamp(Duration::from_micros(200), Duration::from_millis(50)),
            );
        }
        end_with_children(&mut child);
        Ok(false)
    }
}

/// Failures mean that the processes have ended already.
fn end_with_children(child: &mut Child) {
    #[cfg(unix)]
    let _ = rustix::process::kill_process_group(
        rustix::process::Pid::from_child(child),
        rustix::process::Signal::KILL,
    );
    #[cfg(windows)]
    let _ = Command::new("taskkill")
        .args(["/T", "/F", "/PID", &child.id().to_string()])
        .output();
    let _ = child.kill().and_then(|()| child.wait());
}

impl Judge for Tester<'_> {
    type Error = Failure;

    fn batch_size(&self) -> usize {
        batch::threads().get()
    }

    fn are_interesting(&mut self, candidates: &[&[u32]]) -> Outcome<Vec<bool>> {
        let verdicts = batch::map(candidates, Progress::Hidden, |_, candidate| {
            self.test(candidate)
        });
        if self.is_interrupted.load(Ordering::Relaxed) {
            return Err(Failure::Work(format!(
                "interrupted; the best so far is in {}",
                shown(&self.arguments.output)
            )));
        }
        self.runs += candidates.len();
        self.progress.set_message(format!(
            "{} bytes after {}",
            grouped(self.best_size as u64),
            count(self.runs, "run")
        ));
        verdicts.into_iter().collect()
    }

    fn improved(&mut self, best: &[u32]) -> Outcome {
        self.best_size = 4 * best.len();
        self.output.write(&bytes::little_endian(best))
    }
}
