//! Working through a whole Fossilize archive in batches, and shrinking one.

mod parts;

use std::io::{BufWriter, Write};
use std::path::Path;

use crate::cli::batch::{self, Progress};
use crate::cli::console::{About, Failure, Outcome, shown, warn};
use crate::cli::input::sources::Source;
use crate::cli::output;
use crate::formats::fossilize::{Entries, Entry, Header, ModulePayload};
use crate::{Options, Shrinker};
pub use parts::{is_part, owner, pack, part_name, unpack};

const BATCH_BYTES: usize = 4 << 20;

/// Hands `take` the header and batches of entries. Returns the bytes of a cut-off tail, of which it warns.
fn in_batches(source: &Source, mut take: impl FnMut(&Header, Vec<Entry>) -> Outcome) -> Outcome<Vec<u8>> {
    let label = source.label();
    let (header, mut entries) = Entries::open(source.open()?).about(&label)?;
    let (mut batch, mut size) = (Vec::new(), 0);
    for entry in &mut entries {
        if size >= BATCH_BYTES {
            take(&header, std::mem::take(&mut batch))?;
            size = 0;
        }
        let entry = entry.about(&label)?;
        size += size_of::<Entry>() + entry.stored.len().max(entry.decoded_size as usize);
        batch.push(entry);
    }
    take(&header, batch)?;
    entries.cut_off().iter().for_each(|cut| warn(format_args!("{}: {cut}", shown(&label))));
    Ok(entries.tail)
}

/// `None` if the module stays as it is. Fossilize records invalid modules too, so those only get a warning.
fn shrunk(
    shrinker: &mut Shrinker,
    label: &Path,
    entry: &Entry,
    payload: &ModulePayload,
    options: &Options,
) -> Option<ModulePayload> {
    let say = |what: &dyn std::fmt::Display| {
        warn(format_args!("{}:{:016x}: {what}", shown(label), entry.module_key().unwrap_or(0)))
    };
    let shrunk = shrinker
        .shrink_bytes(&payload.module, options)
        .inspect_err(|error| say(&format_args!("copied as it is: {error}")))
        .ok()?;
    shrunk.warnings.iter().for_each(|warning| say(warning));
    (*shrunk.bytes() != payload.module).then(|| payload.with_module(shrunk.bytes().into_owned()))
}

fn warn_of_cold_caches(label: &Path) {
    warn(format_args!(
        "{}: rewritten modules no longer pre-warm a driver's cache for the original shaders",
        shown(label)
    ));
}

/// Writes the shrunk archive to `target`, if there is one. Gives the sizes before and after, and whether it differs.
pub fn shrink(source: &Source, target: Option<&Path>, options: &Options) -> Outcome<(u64, u64, bool)> {
    let label = source.label();
    let (mut sizes, mut has_changed, mut damage) = ([size_of::<Header>() as u64; 2], false, Vec::new());
    let mut fill = |output: &mut dyn Write| {
        let (mut output, mut is_first) = (BufWriter::new(output), true);
        let target = target.unwrap_or(&label);
        let tail = in_batches(source, |header, entries| {
            output.write_all(if std::mem::take(&mut is_first) { header } else { &[] }).about(target)?;
            let rewritten = batch::map(&entries, Progress::Hidden, |workspace, entry| {
                let payload = entry.module().about(&label)?;
                let payload =
                    payload.and_then(|payload| shrunk(&mut workspace.shrinker, &label, entry, &payload, options));
                Ok(payload.map(|payload| entry.with_payload(payload.to_bytes())))
            });
            for (old, new) in entries.iter().zip(rewritten) {
                let new: Option<Entry> = new.map_err(|failure| damage.push(failure)).ok().flatten();
                has_changed |= new.is_some();
                let new = new.as_ref().unwrap_or(old);
                sizes = [sizes[0] + old.size(), sizes[1] + new.size()];
                new.write(&mut output).about(target)?;
            }
            Ok(())
        })?;
        // What looks like a tail may be whole entries behind a damaged size, so the only copy keeps it.
        output
            .write_all(if target == source.input.path { &tail } else { &[] })
            .and_then(|()| output.flush())
            .about(target)
    };
    match target {
        Some(target) => output::write_with(target, fill)?,
        None => fill(&mut std::io::sink())?,
    }
    if has_changed && target.is_some() {
        warn_of_cold_caches(&label);
    }
    Failure::all(damage).map(|()| (sizes[0], sizes[1], has_changed))
}
