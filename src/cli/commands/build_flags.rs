//! The flags that fit a command into a build system and its generated code.

use std::path::{Path, PathBuf};

use super::debug_out::DebugOut;
use super::job::{Encoding, Format, Job, Plan, Target, plan_build};
use crate::cli::console::{Failure, Outcome};
use crate::cli::input::file::is_stream;
use crate::cli::input::sources::Source;
use crate::cli::output::{Output, Request, depfile};
use crate::formats::c_array::Identifier;

#[derive(clap::Args)]
#[command(next_help_heading = "Building")]
pub struct BuildFlags {
    /// Also write a rule for Make or Ninja that lists the inputs
    #[arg(long, value_name = "FILE")]
    pub depfile: Option<PathBuf>,
    /// Leave an output alone if it would be the same
    #[arg(long)]
    if_changed: bool,
    /// The array's name in a C header [default: made from the file's name]
    #[arg(long, value_name = "NAME", value_parser = Identifier::parse)]
    pub symbol: Option<Identifier>,
    /// Name a module from C source after its array, as ARRAY.spv, rather than after its file
    #[arg(long)]
    name_by_array: bool,
}

impl BuildFlags {
    pub fn apply_name_by_array(&self, sources: &mut [Source]) {
        if self.name_by_array {
            for source in sources {
                source.name_by_array();
            }
        }
    }

    pub fn apply_if_changed(&self, output: &mut Output) {
        output.leaves_equal = self.if_changed;
    }

    fn apply_symbol(&self, jobs: &mut [Job]) -> Outcome {
        let Some(symbol) = &self.symbol else {
            return Ok(());
        };
        if let [job] = jobs
            && let Encoding::Header(array) = &mut job.encoding
        {
            *array = symbol.clone();
            return Ok(());
        }
        Err(Failure::usage(
            "--symbol needs --emit c-header, and exactly one module",
        ))
    }

    /// The request for the depfile, which is to be planned after the other outputs. `roots` are the
    /// inputs as they were named, and `files` are all that the run reads.
    pub fn depfile_request<'a>(
        &self,
        outputs: impl Iterator<Item = &'a Path>,
        roots: &[PathBuf],
        files: impl Iterator<Item = &'a Path>,
    ) -> Outcome<Option<Request<'static>>> {
        let Some(path) = &self.depfile else {
            return Ok(None);
        };
        let outputs: Vec<&Path> = outputs.collect();
        if outputs.iter().any(|output| is_stream(output)) {
            return Err(Failure::usage("--depfile needs an output that is a file"));
        }
        let files: Vec<&Path> = files.collect();
        depfile::request(path, &outputs, roots, &files).map(Some)
    }

    /// Plans a command that has an output for each module.
    pub fn plan(
        &self,
        roots: &[PathBuf],
        targets: Vec<Target>,
        format: Format,
        debug_out: &DebugOut,
    ) -> Outcome<Plan> {
        let outputs = targets.iter().map(|target| target.path.as_path());
        let files = targets.iter().map(Target::input);
        let depfile = self.depfile_request(outputs, roots, files)?;

        let mut plan = plan_build(targets, format, debug_out, depfile)?;
        for job in &mut plan.jobs {
            if let Some(output) = &mut job.output {
                self.apply_if_changed(output);
            }
            if let Some(twin) = &mut job.twin {
                self.apply_if_changed(twin);
            }
        }
        self.apply_symbol(&mut plan.jobs)?;
        Ok(plan)
    }
}

/// Writes the plan's depfile, if it has one. All its jobs must have succeeded.
pub fn write_depfile(plan: &Plan, roots: &[PathBuf]) -> Outcome {
    let Some(depfile) = &plan.depfile else {
        return Ok(());
    };
    let outputs: Vec<&Path> = plan
        .jobs
        .iter()
        .filter_map(|job| job.output.as_ref())
        .map(Output::path)
        .collect();
    let files: Vec<&Path> = plan
        .jobs
        .iter()
        .map(|job| job.source.input.path.as_path())
        .collect();
    depfile::write(depfile, &outputs, roots, &files)
}
