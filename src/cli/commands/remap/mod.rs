//! `spirv-remap`, with the command line of glslang 15.4's program.

mod arguments;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use crate::cli::batch::{self, Failures, Progress, Workspace};
use crate::cli::commands::job::{Job, Report, plan_jobs};
use crate::cli::console::{self, About, Failure, Outcome, shown, size_change};
use crate::cli::input::file::Input;
use crate::cli::input::kind::{Kind, text_of};
use crate::cli::input::sources::Source;
use crate::cli::input::wildcards;
use crate::cli::output::{self, Output, Product};
use crate::{Ids, Options, Passes};
use arguments::{Remap, Request, USAGE};

/// The original's status for every failure.
const FAILED: u8 = 5;

pub fn remap_main() -> ExitCode {
    output::interrupts::survive_size_limit();
    let outcome = crate::cli::arguments::for_remap()
        .and_then(|all| arguments::parse(all.into_iter().skip(1)))
        .and_then(|request| match request {
            Request::Help => console::print(USAGE),
            Request::Version => console::print(format!(
                "spirv-remap version 0.97 (spvmin {})\n",
                env!("CARGO_PKG_VERSION")
            )),
            Request::Remap(remap) => run(remap),
        });
    let Err(failure) = outcome else {
        return ExitCode::SUCCESS;
    };
    console::error(&failure);
    if matches!(failure, Failure::Usage(_)) {
        console::note("`spirv-remap --help` lists the options.");
    }
    ExitCode::from(FAILED)
}

fn run(mut remap: Remap) -> Outcome {
    // Only in `-i *.spv -o *.spv` is it certain which output goes with which input.
    let is_in_place = remap.outputs == remap.inputs;
    wildcards::expand(&mut remap.inputs)?;
    if is_in_place {
        remap.outputs.clone_from(&remap.inputs);
    }
    let mut options = Options::from_remap_bits(remap.bits);
    if let Some(path) = &remap.white_list {
        options.keep_names_containing = white_list(&std::fs::read(path).about(path)?);
    }
    let jobs = plan_jobs(pairs(&remap.inputs, &remap.outputs)?, "", |_, _| {
        Product::Of(Kind::Module)
    })?;
    let reports = batch::map(&jobs, Progress::Hidden, |workspace, job| {
        process(workspace, job, &options)
    });
    let mut failures = Failures::default();
    let mut done = 0;
    for (job, report) in jobs.iter().zip(reports) {
        let Some(report) = failures.note(report) else {
            continue;
        };
        report.warn(job);
        done += 1;
        if remap.verbosity > 0 {
            let sizes = format!(
                "  size: {}\n",
                size_change(report.size_before, report.size_after)
            );
            let sizes = if remap.verbosity > 1 { &sizes[..] } else { "" };
            console::print(format!(
                "  reading: {}\n{sizes}  writing: {}\n",
                shown(&job.source.input.path),
                shown(job.output.as_ref().map_or(Path::new(""), Output::path))
            ))?;
        }
    }
    if remap.verbosity > 0 {
        console::print(format!("Done: {done} file(s) processed\n"))?;
    }
    failures.outcome()
}

fn process(workspace: &mut Workspace, job: &Job, options: &Options) -> Outcome<Report> {
    if options.passes != Passes::none() || options.ids != Ids::Keep {
        return job.shrink(workspace, options);
    }
    // A copy is checked like any other module, but keeps its byte order and padding.
    job.source.read(&mut workspace.bytes)?;
    workspace
        .shrinker
        .shrink_bytes(&workspace.bytes, options)
        .about(&job.source.input.path)?;
    job.write(&workspace.bytes, false)?;
    Ok(Report::unchanged(workspace.bytes.len() as u64))
}

fn pairs(inputs: &[PathBuf], outputs: &[PathBuf]) -> Outcome<Vec<(Source, PathBuf)>> {
    let job =
        |input: &Path, output: PathBuf| (Source::file(Input::file(input), Kind::Module), output);
    match outputs {
        _ if inputs.is_empty() => Err(Failure::usage("no input files: name them with -i")),
        [] => Err(Failure::usage("no output: name a folder or files with -o")),
        [folder] if output::names_a_folder(folder) => Ok(inputs
            .iter()
            .map(|input| job(input, folder.join(Input::file(input).name)))
            .collect()),
        _ if outputs.len() == inputs.len() => Ok(inputs
            .iter()
            .zip(outputs)
            .map(|(i, o)| job(i, o.clone()))
            .collect()),
        [file] => Err(Failure::Usage(format!(
            "several inputs need a directory as their output, and {} is not one",
            shown(file)
        ))),
        _ => Err(Failure::usage(
            "the output must be one directory, or one file for each input",
        )),
    }
}

/// One entry to a line. `#` starts a comment.
fn white_list(file: &[u8]) -> Vec<String> {
    let text = text_of(file);
    let entries = text
        .split(['\n', '\r'])
        .map(|line| line.split('#').next().unwrap_or_default().trim());
    entries
        .filter(|entry| !entry.is_empty())
        .map(String::from)
        .collect()
}
