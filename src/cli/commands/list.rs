//! `spvmin list`.

use std::path::PathBuf;

use crate::cli::batch::{self, Failures, Progress};
use crate::cli::console::{self, About, Outcome, printable};
use crate::cli::input::file::Input;
use crate::cli::input::kind::Kind;
use crate::cli::input::sources::{Source, look_at};
use crate::cli::json::{ListedEntry, Listing};
use crate::hash::Map;
use crate::pack::{Entry, Reader};
use crate::spvz;

/// Print the size and name of each entry in an archive, or of each module in a .foz or .spvz file
#[derive(clap::Args)]
#[command(after_help = "Example:\n  spvmin list all.spvpack --json")]
pub struct List {
    #[arg(value_name = "FILE")]
    pub archive: PathBuf,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl List {
    pub fn run(self) -> Outcome {
        let (source, mut failures) = (look_at(&Input::file(&self.archive))?, Failures::default());
        let bytes = source.load()?;
        let rows = if source.kind == Kind::Fossilize {
            fossil_rows(&source, &mut failures)
        } else if source.kind == Kind::Compressed {
            let size = spvz::decoded_size(&bytes).about(&self.archive)?;
            vec![ListedEntry {
                name: source.name().to_string_lossy().into(),
                size,
                content: 0,
            }]
        } else {
            let row = |entry: Entry<'_>| ListedEntry {
                name: String::from_utf8_lossy(entry.name()).into(),
                size: entry.size(),
                content: entry.content(),
            };
            Reader::open(&bytes)
                .about(&self.archive)?
                .entries()
                .map(row)
                .collect()
        };
        if self.json {
            console::print_json(&Listing {
                size: bytes.len(),
                entries: rows,
            })?;
        } else {
            console::print(
                rows.iter()
                    .map(|row| format!("{:>10}  {}\n", row.size, printable(&row.name)))
                    .collect::<String>(),
            )?;
        }
        failures.outcome()
    }
}

/// Each module goes by its key.
fn fossil_rows(fossil: &Source, failures: &mut Failures) -> Vec<ListedEntry> {
    let modules: Vec<Source> = fossil
        .modules()
        .into_iter()
        .filter_map(|module| failures.note(module))
        .collect();
    let read = batch::map(&modules, Progress::Hidden, |workspace, module| {
        module
            .read(&mut workspace.bytes)
            .map(|()| (workspace.bytes.len(), blake3::hash(&workspace.bytes)))
    });
    let mut contents: Map<blake3::Hash, usize> = Map::default();
    let row = |(module, read): (&Source, _)| {
        let ((size, hash), next) = (failures.note(read)?, contents.len());
        Some(ListedEntry {
            name: module.part()?.into(),
            size,
            content: *contents.entry(hash).or_insert(next),
        })
    };
    modules.iter().zip(read).filter_map(row).collect()
}
