//! `spvmin hash`.

use std::path::{Path, PathBuf};

use super::batch::{self, Failures, Progress};
use super::console::{self, About, Outcome, printable};
use super::inputs::Input;
use super::search::Search;
use super::sources::{self, Source};
use crate::Fingerprint;

/// Print each module's fingerprint, which ignores numbering, declaration order, debug info and dead code
#[derive(clap::Args)]
#[command(after_help = "Example:\n  spvmin hash shaders | sort")]
pub struct Hash {
    /// Modules, C headers, .foz files, archives or folders; standard input if there are none, or for -
    #[arg(value_name = "INPUT", default_value = "-", hide_default_value = true)]
    inputs: Vec<PathBuf>,
    #[command(flatten)]
    search: Search,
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
        let mut failures = Failures::default();
        let modules = identify(&self.search.find(&self.inputs, None, &mut failures), &mut failures);
        console::print(
            modules.iter().map(|module| line(module.fingerprint, &module.source.address())).collect::<String>(),
        )?;
        failures.outcome()
    }
}

/// As in `sha256sum`, a backslash in front says that the name has escapes.
fn line(fingerprint: Fingerprint, path: &Path) -> String {
    let name = path.to_string_lossy();
    let escaped = printable(&name.replace('\\', "\\\\"));
    format!("{}{fingerprint}  {escaped}\n", if escaped == name { "" } else { "\\" })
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
