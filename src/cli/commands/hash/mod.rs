//! `spvmin hash`.

mod listing;
mod migrate;

use std::path::PathBuf;

use self::listing::line;
use crate::cli::batch::{self, Failures, Progress};
use crate::cli::console::{self, About, Outcome};
use crate::cli::input::file::Input;
use crate::cli::input::search::Search;
use crate::cli::input::sources::{self, Source};
use crate::{Fingerprint, key_bytes};

const EXAMPLES: &str = "Examples:
  spvmin hash shaders | sort          bring equivalent modules together
  spvmin hash --key shaders           hashes to store
  spvmin hash --migrate old.txt       old fingerprint, present fingerprint, key and name";

/// Print each module's fingerprint, which ignores numbering, declaration order, debug info and dead code, or its key
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Hash {
    /// Modules, C headers, .foz files, archives or folders; standard input if there are none, or for -
    #[arg(value_name = "INPUT", default_value = "-", hide_default_value = true)]
    inputs: Vec<PathBuf>,
    #[command(flatten)]
    search: Search,
    /// Print keys, which do not depend on the optimiser and which no release changes
    #[arg(long)]
    key: bool,
    /// Print each fingerprint in a listing or dedupe manifest beside its file's present fingerprint and key
    #[arg(long, value_name = "OLD", conflicts_with_all = ["inputs", "include", "key"])]
    migrate: Option<PathBuf>,
}

pub struct Identified {
    pub source: Source,
    /// Its place among all that were found.
    pub rank: usize,
    pub size: u64,
    pub fingerprint: Fingerprint,
    /// A hash of the very bytes.
    pub exact: blake3::Hash,
}

impl Hash {
    pub fn run(self) -> Outcome {
        if let Some(old) = &self.migrate {
            return migrate::migrate(old);
        }
        let mut failures = Failures::default();
        let inputs = self.search.find(&self.inputs, None, &mut failures);
        let lines =
            if self.key { key_lines(&inputs, &mut failures) } else { fingerprint_lines(&inputs, &mut failures) };
        console::print(lines)?;
        failures.outcome()
    }
}

fn fingerprint_lines(inputs: &[Input], failures: &mut Failures) -> String {
    identify(inputs, failures).iter().map(|module| line(module.fingerprint, &module.source.address())).collect()
}

fn key_lines(inputs: &[Input], failures: &mut Failures) -> String {
    let lines = batch::map(&sources::expand(inputs, &[], failures), Progress::OnATerminal, |workspace, source| {
        source.read(&mut workspace.bytes)?;
        Ok(line(key_bytes(&workspace.bytes).about(&source.label())?, &source.address()))
    });
    lines.into_iter().filter_map(|line| failures.note(line)).collect()
}

pub fn identify(inputs: &[Input], failures: &mut Failures) -> Vec<Identified> {
    let sources = sources::expand(inputs, &[], failures);
    let outcomes = batch::map(&sources, Progress::OnATerminal, |workspace, source| {
        source.read(&mut workspace.bytes)?;
        let (fingerprint, canonical) = workspace.shrinker.fingerprint_bytes(&workspace.bytes).about(&source.label())?;
        Ok((fingerprint, canonical.warnings.clone(), workspace.bytes.len() as u64, blake3::hash(&workspace.bytes)))
    });
    let finish = |(rank, (source, outcome)): (usize, (Source, Outcome<(_, Vec<_>, _, _)>))| {
        let (fingerprint, warnings, size, exact) = failures.note(outcome)?;
        console::warn_about(&source.label(), &warnings);
        Some(Identified { source, rank, size, fingerprint, exact })
    };
    sources.into_iter().zip(outcomes).enumerate().filter_map(finish).collect()
}
