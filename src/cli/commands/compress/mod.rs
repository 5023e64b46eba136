//! `spvmin compress` and `spvmin decompress`.

mod decode;
mod encode;

pub use decode::Decompress;
pub use encode::Compress;

use super::job::{Finished, Job, Report};
use crate::cli::batch::{self, Failures, Progress, Workspace};
use crate::cli::console::{self, Outcome, count, size_change};
use crate::cli::input::kind::Kind;
use crate::cli::json;
use crate::cli::output::refuse_misleading_name;

const OUTPUT_CHOICES: &str = "-o FOLDER, -o FILE or -o -";

/// Refuses to write files of the kind `written` under the extension of `other`.
fn refuse_misleading_names(jobs: &[Job], written: Kind, other: Kind) -> Outcome {
    for job in jobs {
        if let Some(output) = &job.output {
            refuse_misleading_name(output.path(), written, other)?;
        }
    }
    Ok(())
}

/// Runs the jobs on all threads, and prints a summary that starts with `verb`.
fn run_jobs(
    verb: &str,
    jobs: &[Job],
    mut failures: Failures,
    work: impl Fn(&mut Workspace, &Job) -> Outcome<Report> + Sync,
) -> Outcome {
    let reports = batch::map(jobs, Progress::OnATerminal, work);
    let finished = Finished::collect(jobs, reports, &mut failures);
    let results = Finished::results(&finished);
    json::set_results(&results);

    console::summary(format_args!(
        "{verb} {}: {}{}",
        count(finished.len(), "module"),
        size_change(results.size_before, results.size_after),
        failures.suffix()
    ));
    failures.outcome()
}
