//! `spvmin diff`.

mod changes;
mod details;
mod markdown;
mod matching;
mod rows;
mod side;
mod text;

use std::path::PathBuf;

use crate::cli::batch::Failures;
use crate::cli::console::{self, Failure, Outcome};
use crate::cli::input::file::is_stream;
use crate::cli::input::search::{Search, no_input};
use crate::cli::json::{self, Comparison};
use side::Side;

const EXAMPLES: &str = "Examples:
  spvmin diff old.spvpack new.spvpack
  spvmin diff a.spv b.spv                    why are these two not duplicates?
  spvmin diff v1.spvpack shaders --markdown  for a comment on a pull request";

/// Say which modules have changed in interface, in code, or only in debug info
#[derive(clap::Args)]
#[command(before_help = EXAMPLES)]
pub struct Diff {
    /// A module, a folder, an archive, a cache or a .foz file; - for standard input
    pub old: PathBuf,
    /// Any of the same
    pub new: PathBuf,
    /// Say what differs in each module, as is always done for two single modules
    #[arg(short, long)]
    verbose: bool,
    /// Exit with 1 if they differ, and with 2 on a failure
    #[arg(long)]
    pub exit_code: bool,
    /// Print Markdown
    #[arg(long)]
    markdown: bool,
    #[command(flatten)]
    search: Search,
}

impl Diff {
    pub fn run(self) -> Outcome {
        if is_stream(&self.old) && is_stream(&self.new) {
            return Err(Failure::usage("only one side can be standard input"));
        }
        if self.markdown && json::is_wanted() {
            return Err(Failure::usage("choose one of --markdown and --json"));
        }

        match self.compare() {
            Err(failure) if self.exit_code => Err(failure.into_trouble()),
            Err(failure) => Err(failure),
            Ok(comparison) if self.exit_code && comparison.differ => Err(Failure::Reported),
            Ok(_) => Ok(()),
        }
    }

    fn compare(&self) -> Outcome<Comparison> {
        let mut failures = Failures::default();
        let old = Side::find(&self.old, &self.search, &mut failures);
        let new = Side::find(&self.new, &self.search, &mut failures);
        let (Some(mut old), Some(mut new)) = (old, new) else {
            return Err(Failure::Reported);
        };
        if old.is_empty() && new.is_empty() {
            return Err(no_input(&[self.old.clone(), self.new.clone()]));
        }
        // Outside an archive, a `.foz` file gives only its modules.
        if old.has_fossilize_file() || new.has_fossilize_file() {
            old.drop_fossilize_parts();
            new.drop_fossilize_parts();
        }

        let is_single_pair = old.is_single_module() && new.is_single_module();
        let comparison = changes::find(&old, &new, is_single_pair, &mut failures)?;
        let shows_details = self.verbose || is_single_pair;
        if json::is_wanted() {
            json::set_results(&comparison);
        } else if self.markdown {
            let failed = failures.count();
            console::print(markdown::render(&comparison, shows_details, failed))?;
        } else {
            console::print(text::render(&comparison, shows_details, &failures.suffix()))?;
        }
        failures.outcome()?;
        Ok(comparison)
    }
}
