//! `spvmin hash`.

mod listing;
mod migrate;
mod stored;

use std::path::PathBuf;

use super::identify::identify;
use crate::cli::batch::{self, Failures, Progress, Workspace};
use crate::cli::console::{self, About, Outcome};
use crate::cli::input::search::Search;
use crate::cli::input::sources::Source;
use crate::cli::json::{self, HashedModule, Hashes, ModuleHash};
use crate::{Fingerprint, key_bytes};

const EXAMPLES: &str = "Examples:
  spvmin hash shaders | sort          bring equivalent modules together
  spvmin hash --key shaders           hashes to store
  spvmin hash --migrate old.txt       old fingerprint, present fingerprint, key and name";

/// Print each module's fingerprint or key, which ignore numbering and debug info
#[derive(clap::Args)]
#[command(before_help = EXAMPLES)]
pub struct Hash {
    /// Modules, C headers, .foz files, archives or folders; standard input if there are none, or
    /// for -
    #[arg(value_name = "INPUT", default_value = "-", hide_default_value = true)]
    pub inputs: Vec<PathBuf>,
    #[command(flatten)]
    search: Search,
    /// Print keys, which do not depend on the optimiser and which no release changes
    #[arg(long)]
    key: bool,
    /// Print each fingerprint in a listing or dedupe manifest beside its file's present fingerprint
    /// and key
    #[arg(long, value_name = "OLD", conflicts_with_all = ["inputs", "include", "key"])]
    pub migrate: Option<PathBuf>,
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
            fingerprints(&sources, &mut failures)
        };

        if json::is_wanted() {
            json::set_results(&Hashes {
                scheme: (!self.key).then_some(Fingerprint::SCHEME),
                modules,
            });
        } else {
            let lines: String = modules.iter().map(listing_line).collect();
            console::print(lines)?;
        }
        failures.outcome()
    }
}

fn fingerprints(sources: &[Source], failures: &mut Failures) -> Vec<HashedModule> {
    identify(sources, None, failures)
        .iter()
        .map(|module| HashedModule {
            path: module.source.address().to_string_lossy().into(),
            size: module.size,
            hash: ModuleHash::Fingerprint(module.fingerprint.to_string()),
        })
        .collect()
}

fn keys(sources: &[Source], failures: &mut Failures) -> Vec<HashedModule> {
    batch::map(sources, Progress::OnATerminal, key_of)
        .into_iter()
        .filter_map(|module| failures.note(module))
        .collect()
}

fn key_of(workspace: &mut Workspace, source: &Source) -> Outcome<HashedModule> {
    source.read(&mut workspace.bytes)?;
    let key = key_bytes(&workspace.bytes).about(&source.label())?;
    Ok(HashedModule {
        path: source.address().to_string_lossy().into(),
        size: workspace.bytes.len() as u64,
        hash: ModuleHash::Key(key.to_string()),
    })
}

fn listing_line(module: &HashedModule) -> String {
    let (ModuleHash::Fingerprint(hash) | ModuleHash::Key(hash)) = &module.hash;
    listing::line(hash, module.path.as_ref())
}
