//! `spvmin shrink`.

use std::path::{Path, PathBuf};

use super::batch::{self, Failures, Progress, Workspace};
use super::console::{self, About, Failure, Outcome, count, shown, size_change};
use super::inputs::{self, Input, is_stream};
use super::output::{self, Job};
use super::shrink_flags::ShrinkFlags;
use crate::{Ids, Options, Warning};

const EXAMPLES: &str = "Examples:
  spvmin shrink shaders -o out        mirror a tree
  spvmin shrink --in-place a.spv      replace a file
  spvmin shrink --skip strip <a.spv >b.spv";

/// Strip modules, remove dead and needless code, and give them canonical ids
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Shrink {
    /// Files, or folders to search for *.spv; standard input if there are none, or for -
    #[arg(value_name = "INPUT", default_value = "-", hide_default_value = true)]
    inputs: Vec<PathBuf>,
    /// The folder to write to, or the file for a single input; - for standard output
    #[arg(short, long)]
    output: Option<PathBuf>,
    /// Replace each input
    #[arg(long, conflicts_with = "output")]
    in_place: bool,
    /// How to number ids
    #[arg(long, value_enum, default_value = "stable")]
    ids: IdsFlag,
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

pub struct Report {
    pub size_before: u64,
    pub size_after: u64,
    warnings: Vec<Warning>,
}

impl Shrink {
    pub fn run(self) -> Outcome {
        let ids = match self.ids {
            IdsFlag::Stable => Ids::Stable,
            IdsFlag::Dense => Ids::Dense,
            IdsFlag::Keep => Ids::Keep,
        };
        let options = Options { ids, ..self.flags.options() };
        let mut failures = Failures::default();
        let jobs = output::check_collisions(self.jobs(&mut failures)?)?;
        let reports = batch::map(&jobs, Progress::OnATerminal, |workspace, job| shrink_file(workspace, job, &options));
        let (mut done, mut before, mut after) = (0, 0, 0);
        for (job, report) in jobs.iter().zip(reports) {
            if let Some(report) = failures.note(report) {
                report.warn(job);
                (done, before, after) = (done + 1, before + report.size_before, after + report.size_after);
            }
        }
        console::note(format_args!(
            "shrank {}: {}{}",
            count(done, "module"),
            size_change(before, after),
            failures.suffix()
        ));
        failures.outcome()
    }

    fn jobs(&self, failures: &mut Failures) -> Outcome<Vec<Job>> {
        let paths = &self.inputs[..];
        let reads_stream = paths.iter().any(|path| is_stream(path));
        let single_file = matches!(paths, [only] if !only.is_dir());
        let single_job = |output: &Path| Ok(vec![Job { input: Input::file(&paths[0]), output: output.to_owned() }]);
        match self.output.as_deref() {
            _ if reads_stream && !single_file => {
                Err(Failure::usage("standard input cannot be combined with other inputs"))
            }
            None if self.in_place && reads_stream => Err(Failure::usage("--in-place needs files or folders")),
            None if self.in_place => Ok(inputs::find(paths, None, failures)
                .into_iter()
                .map(|input| Job { output: input.path.clone(), input })
                .collect()),
            None if reads_stream => output::refuse_terminal().and_then(|()| single_job(Path::new("-"))),
            None => Err(Failure::usage("say where the output goes: -o FOLDER, -o FILE, -o - or --in-place")),
            Some(output) if single_file && (reads_stream || !output::names_a_folder(output)) => single_job(output),
            Some(output) if is_stream(output) || output.is_file() => Err(Failure::Usage(format!(
                "several modules need a folder as their output, and {} is not one",
                shown(output)
            ))),
            Some(folder) => {
                let found = inputs::find(paths, Some(folder), failures);
                std::fs::create_dir_all(folder).about(folder)?;
                Ok(found.into_iter().map(|input| Job { output: folder.join(&input.name), input }).collect())
            }
        }
    }
}

pub fn shrink_file(workspace: &mut Workspace, job: &Job, options: &Options) -> Outcome<Report> {
    job.input.read(&mut workspace.bytes)?;
    let shrunk = workspace.shrinker.shrink_bytes(&workspace.bytes, options).about(job.input.label())?;
    let bytes = shrunk.bytes();
    output::write(&job.output, &bytes)?;
    Ok(Report {
        size_before: workspace.bytes.len() as u64,
        size_after: bytes.len() as u64,
        warnings: shrunk.warnings.clone(),
    })
}

impl Report {
    pub fn unchanged(size: u64) -> Self {
        Self { size_before: size, size_after: size, warnings: Vec::new() }
    }

    pub fn warn(&self, job: &Job) {
        console::warn_about(job.input.label(), &self.warnings);
    }
}
