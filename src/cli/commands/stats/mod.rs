//! `spvmin stats`.

mod archives;
mod html;
mod measure;
mod passes;
mod tables;
mod text;

use std::path::{Path, PathBuf};

use super::collector::CONTAINERS;
use crate::cli::batch::Failures;
use crate::cli::console::{self, Outcome};
use crate::cli::input::file::{Input, is_stream};
use crate::cli::input::identity::without_aliases;
use crate::cli::input::search::{Search, require_some};
use crate::cli::input::sources::{self, Source};
use crate::cli::json;
use crate::cli::output::{Output, Product, plan_one};
use archives::Archives;
use measure::measure_all;

/// Show where the bytes go, and what shrink, compress and pack would save
#[derive(clap::Args)]
#[command(before_help = "Examples:
  spvmin stats shaders
  spvmin stats shaders --html report.html
  spvmin stats all.spvpack --json
  spvmin stats shaders --passes")]
pub struct Stats {
    /// Files, archives, caches or folders; standard input if there are none, or for -
    #[arg(value_name = "INPUT", default_value = "-", hide_default_value = true)]
    pub inputs: Vec<PathBuf>,
    #[command(flatten)]
    search: Search,
    /// Show instead each step of shrinking: its runs, idle runs, words saved and time
    #[arg(long)]
    pub passes: bool,
    /// Also write a report with a treemap, as one page that needs no network
    #[arg(long, value_name = "FILE", conflicts_with = "passes")]
    html: Option<PathBuf>,
}

impl Stats {
    pub fn run(self) -> Outcome {
        let mut failures = Failures::default();
        let files = self
            .search
            .files(&self.inputs, self.html.as_deref(), &mut failures);
        let (files, _) = without_aliases(files);
        let report = self.plan_report(&files)?;
        let inputs = sources::expand(&files, &CONTAINERS, &mut failures);

        let mut modules = Vec::new();
        let mut module_counts = Vec::new();
        for input in &inputs {
            let found = input.modules();
            module_counts.push(found.len());
            modules.extend(found.into_iter().filter_map(|module| failures.note(module)));
        }
        let modules = require_some(modules, &self.inputs, &failures)?;
        if self.passes {
            return self.print_trace(&modules, failures);
        }

        let measurements = measure_all(&modules, &mut failures);
        if measurements.modules.is_empty() && !json::is_wanted() {
            return failures.outcome();
        }
        let archives = Archives::predict(&inputs, &module_counts, &measurements.modules)?;
        let statistics = tables::tabulate(&measurements, &inputs, &archives);

        if json::is_wanted() {
            json::set_results(&statistics);
        } else if !self.html.as_deref().is_some_and(is_stream) {
            console::print(text::render(&statistics))?;
        }
        if let Some(report) = report
            && !measurements.modules.is_empty()
        {
            let modules = &measurements.modules;
            let page = html::render(&statistics, modules, &archives.shrunk, failures.count())?;
            report.write(page.as_bytes())?;
        }
        failures.outcome()
    }

    fn plan_report(&self, files: &[Input]) -> Outcome<Option<Output>> {
        let Some(path) = &self.html else {
            return Ok(None);
        };
        let inputs: Vec<&Path> = files.iter().map(|file| file.path.as_path()).collect();
        plan_one(&inputs, path, Product::Report(html::MARK)).map(Some)
    }

    fn print_trace(&self, modules: &[Source], mut failures: Failures) -> Outcome {
        let trace = passes::trace(modules, &mut failures);
        if json::is_wanted() {
            json::set_results(&trace);
        } else if trace.modules > 0 {
            console::print(passes::render(&trace))?;
        }
        failures.outcome()
    }
}
