//! `spvmin stats`.

mod measure;
mod passes;
mod tables;
mod text;

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::collector::CONTAINERS;
use crate::cli::batch::Failures;
use crate::cli::console::{self, Outcome};
use crate::cli::input::identity::without_aliases;
use crate::cli::input::search::{Search, require_some};
use crate::cli::input::sources::{self, Source};
use measure::{Measured, measure_all};

/// Show where the bytes go, and what shrink and pack would save
#[derive(clap::Args)]
#[command(after_help = "Examples:
  spvmin stats shaders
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
    passes: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Stats {
    pub fn run(self) -> Outcome {
        let mut failures = Failures::default();
        let files = self.search.files(&self.inputs, None, &mut failures);
        let (files, _) = without_aliases(files);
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
        if measurements.modules.is_empty() && !self.json {
            return failures.outcome();
        }
        let packable = packable_sources(&inputs, &module_counts, &measurements.modules);
        let statistics = tables::tabulate(&measurements, &inputs, &packable)?;

        if self.json {
            console::print_json(&statistics)?;
        } else {
            console::print(text::render(&statistics))?;
        }
        failures.outcome()
    }

    fn print_trace(&self, modules: &[Source], mut failures: Failures) -> Outcome {
        let trace = passes::trace(modules, &mut failures);
        if self.json {
            console::print_json(&trace)?;
        } else if trace.modules > 0 {
            console::print(passes::render(&trace))?;
        }
        failures.outcome()
    }
}

/// What to pack, so that the archive stands for the same modules as the other figures. A container
/// in which some modules failed is replaced by its other modules.
///
/// `module_counts` has how many modules each of `inputs` holds, those that failed included.
fn packable_sources(
    inputs: &[Source],
    module_counts: &[usize],
    measured: &[Measured<'_>],
) -> Vec<Source> {
    let mut by_file: HashMap<&Path, Vec<&Source>> = HashMap::new();
    for module in measured {
        let source = module.source;
        by_file.entry(&source.input.path).or_default().push(source);
    }

    let mut packable = Vec::new();
    for (source, &module_count) in inputs.iter().zip(module_counts) {
        let file = source.input.path.as_path();
        let modules = by_file.remove(file).unwrap_or_default();
        if CONTAINERS.contains(&source.kind) && modules.len() == module_count {
            packable.push(source.clone());
        } else {
            packable.extend(modules.into_iter().cloned());
        }
    }
    packable
}
