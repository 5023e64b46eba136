//! `spvmin list`.

use std::path::PathBuf;

use crate::cli::batch::{self, Failures, Progress, Workspace};
use crate::cli::console::{self, About, Outcome, printable};
use crate::cli::input::archive::open_failure;
use crate::cli::input::file::Input;
use crate::cli::input::kind::Kind;
use crate::cli::input::sources::{Source, look_at};
use crate::cli::json::{self, ListedEntry, Listing};
use crate::hash::Map;
use crate::pack::Reader;
use crate::spvz;

/// List the entries of an archive, a cache, or a .foz or .spvz file
#[derive(clap::Args)]
#[command(before_help = "Example:\n  spvmin list all.spvpack --json")]
pub struct List {
    /// The file, or the folder of a cache
    #[arg(value_name = "FILE")]
    pub archive: PathBuf,
}

impl List {
    pub fn run(self) -> Outcome {
        let source = look_at(&Input::file(&self.archive))?;
        let bytes = source.load()?;
        let mut failures = Failures::default();
        let entries = match source.kind {
            Kind::Fossilize => fossilize_modules(&source, &mut failures),
            Kind::Compressed => vec![self.compressed_module(&source, &bytes)?],
            _ => self.archive_entries(&bytes)?,
        };

        if json::is_wanted() {
            json::set_results(&Listing {
                size: bytes.stored_size() as usize,
                entries,
            });
        } else {
            let lines: String = entries
                .iter()
                .map(|entry| format!("{:>10}  {}\n", entry.size, printable(&entry.name)))
                .collect();
            console::print(lines)?;
        }
        failures.note(bytes.check_whole(&self.archive));
        failures.outcome()
    }

    fn compressed_module(&self, source: &Source, bytes: &[u8]) -> Outcome<ListedEntry> {
        Ok(ListedEntry {
            name: source.name().to_string_lossy().into(),
            size: spvz::decoded_size(bytes).about(&self.archive)?,
            content: 0,
        })
    }

    fn archive_entries(&self, bytes: &[u8]) -> Outcome<Vec<ListedEntry>> {
        let reader =
            Reader::open(bytes).map_err(|cause| open_failure(&self.archive, bytes, cause))?;
        let entries = reader.entries().map(|entry| ListedEntry {
            name: String::from_utf8_lossy(entry.name()).into(),
            size: entry.size(),
            content: entry.content(),
        });
        Ok(entries.collect())
    }
}

/// Lists the modules of a Fossilize archive under their keys.
fn fossilize_modules(archive: &Source, failures: &mut Failures) -> Vec<ListedEntry> {
    let modules: Vec<Source> = archive
        .modules()
        .into_iter()
        .filter_map(|module| failures.note(module))
        .collect();
    let outcomes = batch::map(&modules, Progress::Hidden, size_and_hash);

    let mut content_numbers: Map<blake3::Hash, usize> = Map::default();
    let mut entries = Vec::new();
    for (module, outcome) in modules.iter().zip(outcomes) {
        let Some((size, hash)) = failures.note(outcome) else {
            continue;
        };
        let Some(key) = module.part() else {
            continue;
        };
        let next_number = content_numbers.len();
        let content = *content_numbers.entry(hash).or_insert(next_number);
        entries.push(ListedEntry {
            name: key.into(),
            size,
            content,
        });
    }
    entries
}

fn size_and_hash(workspace: &mut Workspace, module: &Source) -> Outcome<(usize, blake3::Hash)> {
    module.read(&mut workspace.bytes)?;
    Ok((workspace.bytes.len(), blake3::hash(&workspace.bytes)))
}
