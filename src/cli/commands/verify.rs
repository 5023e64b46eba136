//! `spvmin verify`.

use std::path::PathBuf;

use crate::cli::batch::Failures;
use crate::cli::console::{self, About, Outcome, count};
use crate::cli::fossilize;
use crate::cli::input::archive::{decode_each, entry_failure, stays_inside};
use crate::cli::input::file::Input;
use crate::cli::input::kind::Kind;
use crate::cli::input::sources::look_at;
use crate::pack::Reader;

/// Check the checksums of an archive or of a .foz or .spvz file, decode every entry, and name those that are damaged
#[derive(clap::Args)]
#[command(after_help = "Example:\n  spvmin verify all.spvpack")]
pub struct Verify {
    #[arg(value_name = "FILE")]
    pub archive: PathBuf,
}

impl Verify {
    pub fn run(self) -> Outcome {
        let (source, mut failures) = (look_at(&Input::file(&self.archive))?, Failures::default());
        if source.kind == Kind::Fossilize {
            let (whole, total) = fossilize::verify(&source, &mut failures)?;
            console::summary(format_args!("{whole} of {total} entries are whole"));
            return failures.outcome();
        }
        if source.kind == Kind::Compressed {
            source.read(&mut Vec::new())?;
            console::summary("the module is whole");
            return Ok(());
        }
        let bytes = source.load()?;
        let reader = Reader::salvage(&bytes).about(&self.archive)?;
        let whole = decode_each(
            &self.archive,
            &reader.entries_as_stored(),
            &mut failures,
            |entry, _| {
                stays_inside(entry.name()).then_some(()).ok_or_else(|| {
                    entry_failure(&self.archive, entry.name(), "not a safe relative path")
                })
            },
        );
        failures.note(reader.check_length().about(&self.archive));
        console::summary(format_args!(
            "{whole} of {} are whole",
            count(reader.len(), "file")
        ));
        failures.outcome()
    }
}
