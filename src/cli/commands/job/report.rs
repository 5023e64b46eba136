//! What jobs have done.

use super::Job;
use crate::Warning;
use crate::cli::batch::Failures;
use crate::cli::console::{self, Outcome};
use crate::cli::json::{Conversion, ConvertedFile};

#[derive(Default)]
pub struct Report {
    pub size_before: u64,
    pub size_after: u64,
    pub has_changed: bool,
    pub warnings: Vec<Warning>,
}

impl Report {
    pub fn unchanged(size: u64) -> Self {
        Self {
            size_before: size,
            size_after: size,
            ..Self::default()
        }
    }

    pub fn print_warnings(&self, job: &Job) {
        if !self.warnings.is_empty() {
            console::warn_about(&job.source.label(), &self.warnings);
        }
    }
}

/// A job that has succeeded.
pub struct Finished<'a> {
    pub job: &'a Job,
    pub report: Report,
}

impl<'a> Finished<'a> {
    /// Prints each job's warnings or its failure, and gives those that have succeeded.
    pub fn collect(
        jobs: &'a [Job],
        reports: Vec<Outcome<Report>>,
        failures: &mut Failures,
    ) -> Vec<Self> {
        let mut finished = Vec::new();
        for (job, report) in jobs.iter().zip(reports) {
            if let Some(report) = failures.note(report) {
                report.print_warnings(job);
                finished.push(Self { job, report });
            }
        }
        finished
    }

    pub fn results(finished: &[Self]) -> Conversion {
        Conversion {
            size_before: finished.iter().map(|file| file.report.size_before).sum(),
            size_after: finished.iter().map(|file| file.report.size_after).sum(),
            files: finished.iter().map(Self::to_json).collect(),
        }
    }

    fn to_json(&self) -> ConvertedFile {
        let Self { job, report } = self;
        let output = job.output.as_ref();
        ConvertedFile {
            input: job.source.address().to_string_lossy().into(),
            output: output.map(|output| output.path().to_string_lossy().into()),
            size_before: report.size_before,
            size_after: report.size_after,
            changed: report.has_changed,
            warnings: report.warnings.iter().map(ToString::to_string).collect(),
        }
    }
}
