//! Checking a Fossilize archive.

use crate::cli::batch::Failures;
use crate::cli::console::{About, Failure, Outcome};
use crate::cli::input::sources::Source;
use crate::formats::fossilize::{Damage, Entries, Entry};

/// Numbers of entries.
pub struct Tally {
    pub whole: usize,
    pub total: usize,
}

/// Checks every entry, and reports the damaged ones.
pub fn verify(source: &Source, failures: &mut Failures) -> Outcome<Tally> {
    let label = source.label();
    let (_, mut entries) = Entries::open(source.open()?).about(&label)?;

    let mut whole = 0;
    let mut total = 0;
    for entry in &mut entries {
        let entry = entry.about(&label)?;
        match check(&entry) {
            Ok(()) => whole += 1,
            Err(damage) => failures.report(&Failure::of(&label, damage)),
        }
        total += 1;
    }

    if let Some(cut) = entries.cut_off() {
        failures.report(&Failure::of(&label, cut));
        total += 1;
    }
    Ok(Tally { whole, total })
}

fn check(entry: &Entry) -> Result<(), Damage> {
    if entry.module_key().is_some() {
        entry.module()?;
    } else {
        entry.payload()?;
    }
    Ok(())
}
