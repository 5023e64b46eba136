//! The flags that fit a command into a build system and its generated code.

use std::path::{Path, PathBuf};

use super::debug_out::DebugOut;
use super::job::{Job, plan_jobs_and};
use crate::cli::console::{Failure, Outcome};
use crate::cli::input::file::is_stream;
use crate::cli::input::sources::Source;
use crate::cli::output::{Output, Product, Request, depfile};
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
    pub fn rename(&self, mut sources: Vec<Source>) -> Vec<Source> {
        sources
            .iter_mut()
            .filter(|_| self.name_by_array)
            .for_each(Source::name_by_array);
        sources
    }

    /// To be planned after the other outputs. `roots` are the inputs as they were named, and `files` all that is read.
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

    pub fn adjust(&self, output: &mut Output) {
        output.leaves_equal = self.if_changed;
    }

    /// For a command with an output for each module. Also gives the depfile, if there is to be one.
    pub fn plan(
        &self,
        roots: &[PathBuf],
        wanted: Vec<(Source, PathBuf)>,
        suffix: &str,
        product: impl Fn(&Source, &Path) -> Product<'static>,
        debug_out: &DebugOut,
    ) -> Outcome<(Vec<Job>, Option<Output>)> {
        let outputs = wanted.iter().map(|(_, output)| &**output);
        let files = wanted.iter().map(|(source, _)| &*source.input.path);
        let request = self.depfile_request(outputs, roots, files)?;
        let (mut jobs, depfile) = plan_jobs_and(wanted, suffix, product, request, debug_out)?;
        jobs.iter_mut()
            .flat_map(|job| job.output.iter_mut().chain(&mut job.twin))
            .for_each(|output| self.adjust(output));
        match (&self.symbol, &mut jobs[..]) {
            (None, _) => {}
            (
                Some(symbol),
                [
                    Job {
                        identifier: Some(identifier),
                        ..
                    },
                ],
            ) => *identifier = symbol.clone(),
            (Some(_), _) => {
                return Err(Failure::usage(
                    "--symbol needs --emit c-header, and exactly one module",
                ));
            }
        }
        Ok((jobs, depfile))
    }
}

/// For jobs that have all gone well.
pub fn write_depfile(file: Option<&Output>, roots: &[PathBuf], jobs: &[Job]) -> Outcome {
    let targets: Vec<&Path> = jobs
        .iter()
        .filter_map(|job| Some(job.output.as_ref()?.path()))
        .collect();
    let files: Vec<&Path> = jobs.iter().map(|job| &*job.source.input.path).collect();
    file.map_or(Ok(()), |file| depfile::write(file, &targets, roots, &files))
}
