//! `spvmin dedupe`.

mod copies;
mod group;

use std::path::{Path, PathBuf};

use super::identify::identify;
use super::layout::has_stream;
use super::shrink_flags::ShrinkFlags;
use crate::cli::batch::Failures;
use crate::cli::console::{self, Failure, Outcome, count, grouped};
use crate::cli::input::file::is_stream;
use crate::cli::input::identity::without_aliases;
use crate::cli::input::search::{Search, require_some};
use crate::cli::input::sources::{self, Source};
use crate::cli::json::{self, Duplicates};
use crate::{Ids, Options};
use copies::write_copies;
use group::{Group, group_modules};

const EXAMPLES: &str = "Examples:
  spvmin dedupe shaders               report the groups
  spvmin dedupe shaders -o unique     also write one shrunk copy of each, and manifest.json";

/// Find the modules that have the same fingerprint
#[derive(clap::Args)]
#[command(before_help = EXAMPLES)]
#[command(mut_group("shrinking", |group| group.requires("output")))]
pub struct Dedupe {
    /// Modules, C headers, .foz files, archives or folders
    #[arg(value_name = "INPUT", required = true)]
    pub inputs: Vec<PathBuf>,
    #[command(flatten)]
    search: Search,
    /// Write one shrunk copy of each distinct module here, and a manifest from each input to its
    /// copy
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,
    #[command(flatten)]
    flags: ShrinkFlags,
}

impl Dedupe {
    pub fn run(self) -> Outcome {
        let output = self.output.as_deref();
        if has_stream(&self.inputs) || output.is_some_and(is_stream) {
            return Err(Failure::usage(
                "dedupe works on files and folders, not on streams",
            ));
        }

        let mut failures = Failures::default();
        let mut files = self.search.files(&self.inputs, output, &mut failures);
        files.sort_by(|a, b| a.path.cmp(&b.path));
        let (files, aliases) = without_aliases(files);
        let sources = sources::expand(&files, &[], &mut failures);
        let sources = require_some(sources, &self.inputs, &failures)?;

        let options = self.flags.options()?;
        let groups = find_groups(sources, &options, &mut failures);
        if let Some(folder) = output
            && !groups.is_empty()
        {
            let inputs: Vec<&Path> = files.iter().map(|file| file.path.as_path()).collect();
            write_copies(&groups, &inputs, &aliases, folder, &options, &mut failures)?;
        }

        self.print_results(&groups, &failures)?;
        failures.outcome()
    }

    fn print_results(&self, groups: &[Group], failures: &Failures) -> Outcome {
        let module_count = groups.iter().map(|group| group.modules().len()).sum();
        let wasted_bytes = groups.iter().map(Group::wasted_bytes).sum();
        let duplicates = groups.iter().filter(|group| group.modules().len() > 1);
        if json::is_wanted() {
            json::set_results(&Duplicates {
                modules: module_count,
                distinct: groups.len(),
                wasted_bytes,
                groups: duplicates.map(Group::to_json).collect(),
            });
        } else {
            let text: String = duplicates.map(Group::to_text).collect();
            console::print(text)?;
        }

        console::summary(format_args!(
            "{}, {} distinct, {} bytes wasted{}",
            count(module_count, "module"),
            groups.len(),
            grouped(wasted_bytes),
            failures.suffix()
        ));
        Ok(())
    }
}

fn find_groups(sources: Vec<Source>, options: &Options, failures: &mut Failures) -> Vec<Group> {
    if *options == Options::default() {
        return group_modules(identify(&sources, None, failures));
    }
    // Other options may keep what a fingerprint ignores, so their results must be equal too.
    let dense = Options {
        ids: Ids::Dense,
        ..options.clone()
    };
    group_modules(identify(&sources, Some(&dense), failures))
}
