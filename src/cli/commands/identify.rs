//! Fingerprinting many modules, for `hash` and `dedupe`.

use crate::cli::batch::{self, Failures, Progress, Workspace};
use crate::cli::console::{self, About, Outcome};
use crate::cli::input::sources::Source;
use crate::{Fingerprint, Options, Warning};

/// A module with its hashes.
pub struct Identified {
    pub source: Source,
    /// The module's position among all that were found.
    pub position: usize,
    pub size: u64,
    pub fingerprint: Fingerprint,
    /// A hash of the module's bytes as they were read.
    pub exact_hash: blake3::Hash,
    /// A hash of what the given options make of the module, unless it equals the fingerprint.
    pub shrunk_hash: Option<[u8; blake3::OUT_LEN]>,
}

/// Hashes the modules on all threads, and leaves out those that fail. Only with `options` can a
/// module have a `shrunk_hash`.
pub fn identify(
    sources: &[Source],
    options: Option<&Options>,
    failures: &mut Failures,
) -> Vec<Identified> {
    let positions: Vec<usize> = (0..sources.len()).collect();
    let outcomes = batch::map(&positions, Progress::OnATerminal, |workspace, &position| {
        identify_one(workspace, &sources[position], position, options)
    });

    let mut modules = Vec::new();
    for outcome in outcomes {
        if let Some((module, warnings)) = failures.note(outcome) {
            console::warn_about(&module.source.label(), &warnings);
            modules.push(module);
        }
    }
    modules
}

fn identify_one(
    workspace: &mut Workspace,
    source: &Source,
    position: usize,
    options: Option<&Options>,
) -> Outcome<(Identified, Vec<Warning>)> {
    let label = source.label();
    source.read(&mut workspace.bytes)?;
    let bytes = &workspace.bytes;
    let shrinker = &mut workspace.shrinker;

    let (fingerprint, canonical) = shrinker.fingerprint_bytes(bytes).about(&label)?;
    let warnings = canonical.warnings.clone();

    let mut shrunk_hash = None;
    if let Some(options) = options {
        let shrunk = shrinker.shrink_bytes(bytes, options).about(&label)?;
        let hash = blake3::hash(&shrunk.bytes());
        if hash.as_bytes() != fingerprint.as_bytes() {
            shrunk_hash = Some(hash.into());
        }
    }

    let module = Identified {
        source: source.clone(),
        position,
        size: bytes.len() as u64,
        fingerprint,
        exact_hash: blake3::hash(bytes),
        shrunk_hash,
    };
    Ok((module, warnings))
}
