//! `spvmin hash`.

use std::path::{Path, PathBuf};

use super::batch::{self, Failures, Progress};
use super::console::{self, About, Outcome, printable};
use super::inputs::{self, Input};
use crate::Fingerprint;

/// Print each module's fingerprint, which ignores numbering, declaration order, debug info and dead code
#[derive(clap::Args)]
#[command(after_help = "Example:\n  spvmin hash shaders | sort")]
pub struct Hash {
    /// Files, or folders to search for *.spv; standard input if there are none, or for -
    #[arg(value_name = "INPUT", default_value = "-", hide_default_value = true)]
    inputs: Vec<PathBuf>,
}

pub struct Identified {
    pub input: Input,
    pub size: u64,
    pub fingerprint: Fingerprint,
    /// A hash of the very bytes.
    pub exact: blake3::Hash,
}

impl Hash {
    pub fn run(self) -> Outcome {
        let mut failures = Failures::default();
        let modules = identify(inputs::find(&self.inputs, None, &mut failures), &mut failures);
        console::print(modules.iter().map(|module| line(module.fingerprint, &module.input.path)).collect::<String>())?;
        failures.outcome()
    }
}

/// As in `sha256sum`, a backslash in front says that the name has escapes.
fn line(fingerprint: Fingerprint, path: &Path) -> String {
    let name = path.to_string_lossy();
    let escaped = printable(&name.replace('\\', "\\\\"));
    format!("{}{fingerprint}  {escaped}\n", if escaped == name { "" } else { "\\" })
}

pub fn identify(inputs: Vec<Input>, failures: &mut Failures) -> Vec<Identified> {
    let outcomes = batch::map(&inputs, Progress::OnATerminal, |workspace, input| {
        input.read(&mut workspace.bytes)?;
        let (fingerprint, canonical) = workspace.shrinker.fingerprint_bytes(&workspace.bytes).about(input.label())?;
        Ok((fingerprint, canonical.warnings.clone(), workspace.bytes.len() as u64, blake3::hash(&workspace.bytes)))
    });
    let finish = |(input, outcome): (Input, Outcome<(_, Vec<_>, _, _)>)| {
        let (fingerprint, warnings, size, exact) = failures.note(outcome)?;
        console::warn_about(input.label(), &warnings);
        Some(Identified { input, size, fingerprint, exact })
    };
    inputs.into_iter().zip(outcomes).filter_map(finish).collect()
}
