//! `spvmin decompress`.

use std::path::PathBuf;

use super::{OUTPUT_CHOICES, refuse_misleading_names, run_jobs};
use crate::cli::batch::{Failures, Workspace};
use crate::cli::commands::job::{Format, Job, Report, plan_jobs};
use crate::cli::commands::layout::Layout;
use crate::cli::console::{Failure, Outcome};
use crate::cli::input::file::Input;
use crate::cli::input::kind::Kind;
use crate::cli::input::search::{Search, require_some};
use crate::cli::input::sources::{Source, look_at};
use crate::error::TRY_EXTRACT;
use crate::formats::bytes::{SMOL_V, is_smol_v};

const EXAMPLES: &str = "Examples:
  spvmin decompress small -o shaders
  spvmin decompress <a.spvz | spirv-dis";

const INCLUDE_HELP: &str = "Which files a folder search takes [default: *.spvz]";

/// Turn .spvz files back into modules
#[derive(clap::Args)]
#[command(before_help = EXAMPLES)]
#[command(mut_arg("include", |include| include.help(INCLUDE_HELP)))]
pub struct Decompress {
    /// .spvz files or folders; standard input if there are none, or for -
    #[arg(value_name = "INPUT", default_value = "-", hide_default_value = true)]
    pub inputs: Vec<PathBuf>,
    /// The folder to write to, or the file for a single module; - for standard output
    #[arg(short, long)]
    output: Option<PathBuf>,
    #[command(flatten)]
    search: Search,
}

impl Decompress {
    pub fn run(self) -> Outcome {
        let layout = Layout::new(&self.inputs, self.output.as_deref(), OUTPUT_CHOICES)?;
        let mut failures = Failures::default();
        let sources = self.sources(&mut failures)?;

        let targets = layout.targets(sources, Format::Module)?;
        let jobs = plan_jobs(targets, Format::Module)?;
        refuse_misleading_names(&jobs, Kind::Module, Kind::Compressed)?;
        run_jobs("decompressed", &jobs, failures, decompress)
    }

    fn sources(&self, failures: &mut Failures) -> Outcome<Vec<Source>> {
        let files = self.search.files_of(
            Kind::Compressed,
            &self.inputs,
            self.output.as_deref(),
            failures,
        );
        let sources = files
            .iter()
            .filter_map(|file| failures.note(compressed_source(file)))
            .collect();
        require_some(sources, &self.inputs, failures)
    }
}

/// The file as a source, if it is a `.spvz` file. Otherwise the failure says what it is instead.
fn compressed_source(file: &Input) -> Outcome<Source> {
    let source = look_at(file)?;
    if source.kind == Kind::Compressed {
        return Ok(source);
    }

    let start = source.start()?;
    let cause = if start.is_empty() {
        "it is empty".into()
    } else if is_smol_v(&start) {
        format!("it looks like {SMOL_V}")
    } else if source.kind.has_magic() {
        format!("it holds {}", source.kind.noun())
    } else {
        format!("it holds {}; {TRY_EXTRACT}", source.kind.noun())
    };
    Err(Failure::of(
        &source.label(),
        format_args!("not a .spvz file: {cause}"),
    ))
}

fn decompress(workspace: &mut Workspace, job: &Job) -> Outcome<Report> {
    // Reading decodes the file, so the workspace then holds the module.
    let size_before = job.source.read_compressed(&mut workspace.bytes)?;
    job.write(&workspace.bytes)?;
    Ok(Report {
        size_before,
        size_after: workspace.bytes.len() as u64,
        has_changed: true,
        warnings: Vec::new(),
    })
}
