//! `spvmin run`.

mod bisect;
mod launcher;
mod layer;
mod log;
mod search;
mod summary;
mod wait;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::shrink_flags::{IdsFlag, ShrinkFlags};
use crate::Options;
use crate::cli::console::{self, About, Failure, Outcome};
use crate::cli::json;
use crate::cli::specialization;
use crate::cli::trial::parse_seconds;
use launcher::{Launcher, Shrinking};

const EXAMPLES: &str = "Examples:
  spvmin run -- ./game --level 2
  spvmin run --record shaders --no-shrink -- ./game    then: spvmin stats shaders
  spvmin run --bisect -- ./game --self-test";

const STREAMS_AND_STATUS: &str = "\
The exit status is the program's, or 126 or 127 if it cannot be started.
With --bisect it is 0 if a cause was found.
With --json, the program's standard output goes to standard error.";

/// Start a Vulkan program, and shrink each shader on its way to the driver
#[derive(clap::Args)]
#[command(before_help = EXAMPLES, after_help = STREAMS_AND_STATUS)]
pub struct Run {
    /// Save each distinct module here, as the program gave it
    #[arg(long, value_name = "FOLDER")]
    record: Option<PathBuf>,
    /// Only count and record the modules
    #[arg(long, conflicts_with_all = ["bisect", "shrinking", "ids"])]
    no_shrink: bool,
    /// For a program that fails only with shrinking: find the module and the pass that matter
    #[arg(long)]
    pub bisect: bool,
    /// Where --bisect saves the module, before and after [default: spvmin-bisect]
    #[arg(short, long, value_name = "FOLDER", requires = "bisect")]
    output: Option<PathBuf>,
    /// Seconds after which --bisect ends a run as failed [default: ten times a plain run, and 10
    /// more]
    #[arg(long, value_name = "SECONDS", requires = "bisect", value_parser = parse_seconds)]
    timeout: Option<Duration>,
    /// Print the layer's manifest, with which a launcher can load it, and run nothing
    #[arg(long, exclusive = true)]
    pub manifest: bool,
    /// How to number ids
    #[arg(long, value_enum, default_value = "stable")]
    ids: IdsFlag,
    /// The program and its arguments. No shell is involved
    #[arg(
        last = true,
        required_unless_present = "manifest",
        value_name = "PROGRAM"
    )]
    command: Vec<OsString>,
    #[command(flatten)]
    flags: ShrinkFlags,
}

impl Run {
    pub fn run(self) -> Outcome {
        let library = layer::find_library()?;
        if self.manifest {
            return console::print(layer::manifest(&library)?);
        }
        let options = Options {
            ids: self.ids.into(),
            ..self.flags.options()?
        };
        // The modules never pass through this process, so it cannot tell which ids they had.
        specialization::forget_ids();

        let record = self.record.as_deref().map(prepare_folder).transpose()?;
        let launcher = Launcher::new(&library, &self.command)?;
        if self.bisect {
            let output = self.output.as_deref();
            let settings = bisect::Settings {
                options,
                record,
                output: output.unwrap_or(Path::new("spvmin-bisect")),
                timeout: self.timeout,
            };
            return bisect::bisect(&launcher, settings);
        }

        let shrinking = if self.no_shrink {
            Shrinking::Nothing
        } else {
            Shrinking::All(&options)
        };
        let mut command = launcher.command(shrinking, record.as_deref())?;
        if json::is_wanted() {
            command.stdout(std::io::stderr());
        }
        let ending = wait::run_in_front(command)?;
        let log = launcher.read_log();
        match log {
            Ok(log) => summary::print(&log, self.record.as_deref()),
            Err(failure) => console::error(&failure),
        }
        Err(Failure::Ended(ending))
    }
}

/// Makes the folder before the program starts. The program may change its own, so the path that
/// this returns is absolute.
fn prepare_folder(folder: &Path) -> Outcome<PathBuf> {
    std::fs::create_dir_all(folder).about(folder)?;
    tempfile::tempfile_in(folder).about(folder)?;
    std::path::absolute(folder).about(folder)
}
