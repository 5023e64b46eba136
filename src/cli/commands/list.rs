//! `spvmin list`.

use std::path::PathBuf;

use serde_json::json;

use crate::cli::console::{self, About, Outcome};
use crate::cli::input::archive::{self, shown_name};
use crate::pack::{Entry, Reader};

/// Print the size and name of each entry in an archive
#[derive(clap::Args)]
#[command(after_help = "Example:\n  spvmin list all.spvpack --json")]
pub struct List {
    #[arg(value_name = "FILE")]
    archive: PathBuf,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl List {
    pub fn run(self) -> Outcome {
        let bytes = archive::load(&self.archive)?;
        let reader = Reader::open(&bytes).about(&self.archive)?;
        if !self.json {
            let line = |entry: Entry<'_>| format!("{:>10}  {}\n", entry.size(), shown_name(&entry));
            return console::print(reader.entries().map(line).collect::<String>());
        }
        let describe = |entry: Entry<'_>| json!({ "name": String::from_utf8_lossy(entry.name()), "size": entry.size(), "content": entry.content() });
        console::print_json(
            &json!({ "size": bytes.len(), "entries": reader.entries().map(describe).collect::<Vec<_>>() }),
        )
    }
}
