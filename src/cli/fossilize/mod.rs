//! Working through a whole Fossilize archive.

mod pack;
mod parts;
mod shrink;
mod unpack;
mod verify;

use std::fmt::Display;
use std::path::Path;

pub use pack::pack;
pub use parts::owner;
pub use shrink::shrink;
pub use unpack::unpack;
pub use verify::{Tally, verify};

use crate::Options;
use crate::cli::batch::Workspace;
use crate::cli::console::{About, Outcome, shown, warn, warn_of_loss};
use crate::cli::input::sources::Source;
use crate::cli::specialization;
use crate::formats::fossilize::{Entries, Entry, Header, ModulePayload};

const BATCH_BYTES: usize = 4 << 20;
const HEADER_BYTES: u64 = size_of::<Header>() as u64;

/// What becomes of a last entry that is cut off. What looks like one may be whole entries behind a
/// damaged size, so leaving it out is a loss.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Tail {
    Kept,
    LeftOut,
}

/// Hands `take` the header and each batch of entries, of which there is at least one. Returns the
/// bytes of a cut-off tail, of which it warns.
fn in_batches(
    source: &Source,
    tail: Tail,
    mut take: impl FnMut(&Header, Vec<Entry>) -> Outcome,
) -> Outcome<Vec<u8>> {
    let label = source.label();
    let (header, mut entries) = Entries::open(source.open()?).about(&label)?;

    let mut batch = Vec::new();
    let mut batch_bytes = 0;
    for entry in &mut entries {
        if batch_bytes >= BATCH_BYTES {
            take(&header, batch)?;
            batch = Vec::new();
            batch_bytes = 0;
        }
        let entry = entry.about(&label)?;
        batch_bytes += memory_needed(&entry);
        batch.push(entry);
    }
    take(&header, batch)?;

    if let Some(cut) = entries.cut_off() {
        let label = shown(&label);
        match tail {
            Tail::Kept => warn(format_args!("{label}: {cut}; the cut-off bytes are kept")),
            Tail::LeftOut => warn_of_loss(format_args!(
                "{label}: {cut}; the cut-off bytes are left out"
            )),
        }
    }
    Ok(entries.tail)
}

fn memory_needed(entry: &Entry) -> usize {
    size_of::<Entry>() + entry.stored.len().max(entry.decoded_size as usize)
}

/// `None` if the module stays as it is. Fossilize records invalid modules too, so those only get a
/// warning.
fn shrink_module(
    workspace: &mut Workspace,
    label: &Path,
    entry: &Entry,
    payload: &ModulePayload,
    options: &Options,
) -> Option<ModulePayload> {
    let shrunk = match workspace.shrinker.shrink_bytes(&payload.module, options) {
        Ok(shrunk) => shrunk,
        Err(error) => {
            warn_about_entry(label, entry, format_args!("copied as it is: {error}"));
            return None;
        }
    };
    specialization::mark_ids_seen(shrunk);
    for warning in &shrunk.warnings {
        warn_about_entry(label, entry, warning);
    }

    let bytes = shrunk.bytes();
    if *bytes == payload.module {
        return None;
    }
    Some(payload.with_module(bytes.into_owned()))
}

fn warn_about_entry(label: &Path, entry: &Entry, warning: impl Display) {
    let key = entry.module_key().unwrap_or(0);
    warn(format_args!("{}:{key:016x}: {warning}", shown(label)));
}

fn warn_of_cold_caches(label: &Path) {
    warn(format_args!(
        "{}: rewritten modules no longer pre-warm a driver's cache for the original shaders",
        shown(label)
    ));
}
