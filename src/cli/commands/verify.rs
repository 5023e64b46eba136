//! `spvmin verify`.

use std::path::PathBuf;

use crate::cli::batch::Failures;
use crate::cli::console::{self, About, Outcome, count};
use crate::cli::fossilize;
use crate::cli::input::archive::{decode_each, entry_failure, open_failure, stays_inside};
use crate::cli::input::file::Input;
use crate::cli::input::kind::Kind;
use crate::cli::input::sources::{Source, look_at};
use crate::cli::json::{self, Verification};
use crate::pack::{Entry, Reader};

/// Check an archive, a cache, or a .foz or .spvz file, and name what is damaged
#[derive(clap::Args)]
#[command(before_help = "Example:\n  spvmin verify all.spvpack")]
pub struct Verify {
    /// The file, or the folder of a cache
    #[arg(value_name = "FILE")]
    pub archive: PathBuf,
}

impl Verify {
    pub fn run(self) -> Outcome {
        let source = look_at(&Input::file(&self.archive))?;
        match source.kind {
            Kind::Fossilize => verify_fossilize(&source),
            Kind::Compressed => verify_compressed(&source),
            _ => self.verify_archive(&source),
        }
    }

    fn verify_archive(&self, source: &Source) -> Outcome {
        let bytes = source.load()?;
        let reader =
            Reader::salvage(&bytes).map_err(|cause| open_failure(&self.archive, &bytes, cause))?;

        let mut failures = Failures::default();
        let entries = reader.entries_as_stored();
        let whole = decode_each(&self.archive, &entries, &mut failures, |entry, _| {
            self.check_name(entry)
        })
        .len();
        failures.note(reader.check_length().about(&self.archive));
        failures.note(bytes.check_whole(&self.archive));

        let entries = reader.len();
        json::set_results(&Verification { entries, whole });
        let total = count(entries, "file");
        console::summary(format_args!("{whole} of {total} are whole"));
        failures.outcome()
    }

    fn check_name(&self, entry: &Entry<'_>) -> Outcome {
        if !stays_inside(entry.name()) {
            let cause = "not a safe relative path";
            return Err(entry_failure(&self.archive, entry.name(), cause));
        }
        Ok(())
    }
}

fn verify_fossilize(source: &Source) -> Outcome {
    let mut failures = Failures::default();
    let fossilize::Tally { whole, total } = fossilize::verify(source, &mut failures)?;
    json::set_results(&Verification {
        entries: total,
        whole,
    });
    console::summary(format_args!("{whole} of {total} entries are whole"));
    failures.outcome()
}

fn verify_compressed(source: &Source) -> Outcome {
    let outcome = source.read(&mut Vec::new());
    json::set_results(&Verification {
        entries: 1,
        whole: usize::from(outcome.is_ok()),
    });
    outcome?;
    console::summary("the module is whole");
    Ok(())
}
