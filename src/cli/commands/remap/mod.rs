//! `spirv-remap`, with the command line of glslang 15.4's program.

mod arguments;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use crate::cli::batch::{self, Failures, Progress, Workspace};
use crate::cli::commands::job::{Format, Job, Report, Target, plan_jobs};
use crate::cli::console::{self, About, Failure, Outcome, shown, size_change};
use crate::cli::input::file::Input;
use crate::cli::input::kind::{Kind, text_of};
use crate::cli::input::sources::Source;
use crate::cli::input::wildcards;
use crate::cli::output::{self, Output};
use crate::{Ids, Options, Passes};
use arguments::{Remap, Request, USAGE};

/// The status with which glslang's program exits on every failure.
const FAILED: u8 = 5;

pub fn remap_main() -> ExitCode {
    output::interrupts::survive_size_limit();
    let Err(failure) = run() else {
        return ExitCode::SUCCESS;
    };
    console::error(&failure);
    if matches!(failure, Failure::Usage(_)) {
        console::note("`spirv-remap --help` lists the options.");
    }
    ExitCode::from(FAILED)
}

fn run() -> Outcome {
    let command_line = crate::cli::arguments::for_remap()?;
    match arguments::parse(command_line.into_iter().skip(1))? {
        Request::Help => console::print(USAGE),
        Request::Version => {
            let version = env!("CARGO_PKG_VERSION");
            console::print(format!("spirv-remap version 0.97 (spvmin {version})\n"))
        }
        Request::Remap(remap) => remap_all(remap),
    }
}

fn remap_all(mut remap: Remap) -> Outcome {
    expand_wildcards(&mut remap)?;
    let mut options = Options::from_remap_bits(remap.bits);
    if let Some(path) = &remap.white_list {
        let file = std::fs::read(path).about(path)?;
        options.keep_names_containing = parse_white_list(&file);
    }
    let targets = targets(&remap.inputs, &remap.outputs)?;
    let jobs = plan_jobs(targets, Format::Module)?;

    let reports = batch::map(&jobs, Progress::Hidden, |workspace, job| {
        remap_one(workspace, job, &options)
    });
    let mut failures = Failures::default();
    let mut done = 0;
    for (job, report) in jobs.iter().zip(reports) {
        let Some(report) = failures.note(report) else {
            continue;
        };
        report.print_warnings(job);
        done += 1;
        if remap.verbosity > 0 {
            console::print(describe(job, &report, remap.verbosity))?;
        }
    }

    if remap.verbosity > 0 {
        console::print(format!("Done: {done} file(s) processed\n"))?;
    }
    failures.outcome()
}

/// Wildcards in the outputs are expanded only for `-i *.spv -o *.spv`. Otherwise it is not certain
/// which output goes with which input.
fn expand_wildcards(remap: &mut Remap) -> Outcome {
    let is_in_place = remap.outputs == remap.inputs;
    wildcards::expand(&mut remap.inputs)?;
    if is_in_place {
        remap.outputs.clone_from(&remap.inputs);
    }
    Ok(())
}

/// A white list has one entry to a line, and `#` starts a comment.
fn parse_white_list(file: &[u8]) -> Vec<String> {
    let mut entries = Vec::new();
    for line in text_of(file).split(['\n', '\r']) {
        let before_comment = line.split('#').next().unwrap_or_default();
        let entry = before_comment.trim();
        if !entry.is_empty() {
            entries.push(entry.to_owned());
        }
    }
    entries
}

fn targets(inputs: &[PathBuf], outputs: &[PathBuf]) -> Outcome<Vec<Target>> {
    let paths = output_paths(inputs, outputs)?;
    let targets = inputs.iter().zip(paths).map(|(input, path)| Target {
        source: Source::file(Input::file(input), Kind::Module),
        path,
    });
    Ok(targets.collect())
}

/// The path of each input's output.
fn output_paths(inputs: &[PathBuf], outputs: &[PathBuf]) -> Outcome<Vec<PathBuf>> {
    if inputs.is_empty() {
        return Err(Failure::usage("no input files: name them with -i"));
    }
    match outputs {
        [] => Err(Failure::usage("no output: name a folder or files with -o")),
        [folder] if output::names_a_folder(folder) => {
            let names = inputs.iter().map(|input| Input::file(input).name);
            Ok(names.map(|name| folder.join(name)).collect())
        }
        files if files.len() == inputs.len() => Ok(files.to_vec()),
        [file] => Err(Failure::Usage(format!(
            "several inputs need a directory as their output, and {} is not one",
            shown(file)
        ))),
        _ => Err(Failure::usage(
            "the output must be one directory, or one file for each input",
        )),
    }
}

fn remap_one(workspace: &mut Workspace, job: &Job, options: &Options) -> Outcome<Report> {
    let only_copies = options.passes == Passes::none() && options.ids == Ids::Keep;
    if !only_copies {
        return job.shrink(workspace, options);
    }

    // A copy is checked like any other module, but keeps its byte order and padding.
    job.source.read(&mut workspace.bytes)?;
    workspace
        .shrinker
        .shrink_bytes(&workspace.bytes, options)
        .about(&job.source.input.path)?;
    job.write_unchanged(&workspace.bytes)?;
    Ok(Report::unchanged(workspace.bytes.len() as u64))
}

/// What `--verbose` prints for one module.
fn describe(job: &Job, report: &Report, verbosity: usize) -> String {
    let mut text = format!("  reading: {}\n", shown(&job.source.input.path));
    if verbosity > 1 {
        let sizes = size_change(report.size_before, report.size_after);
        text += &format!("  size: {sizes}\n");
    }
    let output = job.output.as_ref().map_or(Path::new(""), Output::path);
    text += &format!("  writing: {}\n", shown(output));
    text
}
