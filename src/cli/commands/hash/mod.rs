//! `spvmin hash`.

mod listing;
mod migrate;

use std::path::PathBuf;

use self::listing::line;
use crate::cli::batch::{self, Failures, Progress};
use crate::cli::console::{self, About, Outcome};
use crate::cli::input::search::Search;
use crate::cli::input::sources::Source;
use crate::cli::json::{HashedModule, Hashes, ModuleHash};
use crate::{Fingerprint, Options, key_bytes};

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
    pub inputs: Vec<PathBuf>,
    #[command(flatten)]
    search: Search,
    /// Print keys, which do not depend on the optimiser and which no release changes
    #[arg(long)]
    key: bool,
    /// Print each fingerprint in a listing or dedupe manifest beside its file's present fingerprint and key
    #[arg(long, value_name = "OLD", conflicts_with_all = ["inputs", "include", "key", "json"])]
    migrate: Option<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub struct Identified {
    pub source: Source,
    /// Its place among all that were found.
    pub rank: usize,
    pub size: u64,
    pub fingerprint: Fingerprint,
    /// A hash of the very bytes.
    pub exact: blake3::Hash,
    /// A hash of what other options make of it, if that is not what the fingerprint stands for.
    pub variant: Option<[u8; blake3::OUT_LEN]>,
}

impl Hash {
    pub fn run(self) -> Outcome {
        if let Some(old) = &self.migrate {
            return migrate::migrate(old);
        }
        let mut failures = Failures::default();
        let sources = self
            .search
            .sources(&self.inputs, None, &[], &mut failures)?;
        let modules = if self.key {
            keys(&sources, &mut failures)
        } else {
            fingerprints(sources, &mut failures)
        };
        if self.json {
            let scheme = (!self.key).then_some(Fingerprint::SCHEME);
            console::print_json(&Hashes {
                scheme,
                modules,
                failed: failures.count(),
            })?;
        } else {
            let line = |HashedModule { path, hash, .. }| match hash {
                ModuleHash::Fingerprint(hash) | ModuleHash::Key(hash) => line(hash, path.as_ref()),
            };
            console::print(modules.into_iter().map(line).collect::<String>())?;
        }
        failures.outcome()
    }
}

fn hashed(source: &Source, size: u64, hash: ModuleHash) -> HashedModule {
    HashedModule {
        path: source.address().to_string_lossy().into(),
        size,
        hash,
    }
}

fn fingerprints(sources: Vec<Source>, failures: &mut Failures) -> Vec<HashedModule> {
    let describe = |module: &Identified| {
        hashed(
            &module.source,
            module.size,
            ModuleHash::Fingerprint(module.fingerprint.to_string()),
        )
    };
    identify(sources, None, failures)
        .iter()
        .map(describe)
        .collect()
}

fn keys(sources: &[Source], failures: &mut Failures) -> Vec<HashedModule> {
    let modules = batch::map(sources, Progress::OnATerminal, |workspace, source| {
        source.read(&mut workspace.bytes)?;
        let key = key_bytes(&workspace.bytes).about(&source.label())?;
        Ok(hashed(
            source,
            workspace.bytes.len() as u64,
            ModuleHash::Key(key.to_string()),
        ))
    });
    modules
        .into_iter()
        .filter_map(|module| failures.note(module))
        .collect()
}

pub fn identify(
    sources: Vec<Source>,
    options: Option<&Options>,
    failures: &mut Failures,
) -> Vec<Identified> {
    let ranked: Vec<(usize, Source)> = sources.into_iter().enumerate().collect();
    let outcomes = batch::map(
        &ranked,
        Progress::OnATerminal,
        |workspace, (rank, source)| {
            let (bytes, label) = (&mut workspace.bytes, source.label());
            source.read(bytes)?;
            let (fingerprint, canonical) =
                workspace.shrinker.fingerprint_bytes(bytes).about(&label)?;
            let warnings = canonical.warnings.clone();
            let shrunk = options
                .map(|options| workspace.shrinker.shrink_bytes(bytes, options))
                .transpose()
                .about(&label)?;
            let variant = shrunk
                .map(|shrunk| blake3::hash(&shrunk.bytes()).into())
                .filter(|hash| hash != fingerprint.as_bytes());
            let (size, exact) = (bytes.len() as u64, blake3::hash(bytes));
            Ok((
                Identified {
                    source: source.clone(),
                    rank: *rank,
                    size,
                    fingerprint,
                    exact,
                    variant,
                },
                warnings,
            ))
        },
    );
    let finish = |outcome: Outcome<(Identified, Vec<_>)>| {
        let (module, warnings) = failures.note(outcome)?;
        console::warn_about(&module.source.label(), &warnings);
        Some(module)
    };
    outcomes.into_iter().filter_map(finish).collect()
}
