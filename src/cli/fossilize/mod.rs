//! Working through a whole Fossilize archive in batches, and shrinking one.

mod parts;

use std::io::{BufWriter, Write};
use std::path::Path;

use crate::cli::batch::{self, Failures, Progress};
use crate::cli::console::{About, Failure, Outcome, shown, warn, warn_of_loss};
use crate::cli::input::sources::Source;
use crate::cli::output::{Output, Verdict};
use crate::cli::specialization;
use crate::formats::fossilize::{Entries, Entry, Header, ModulePayload};
use crate::{Options, Shrinker};
pub use parts::{owner, pack, unpack};

const BATCH_BYTES: usize = 4 << 20;

/// Hands `take` the header and batches of entries. Returns the bytes of a cut-off tail, of which it warns.
/// What looks like a tail may be whole entries behind a damaged size, so leaving it out is a loss.
fn in_batches(
    source: &Source,
    keeps_tail: bool,
    mut take: impl FnMut(&Header, Vec<Entry>) -> Outcome,
) -> Outcome<Vec<u8>> {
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
    match entries.cut_off() {
        Some(cut) if keeps_tail => warn(format_args!(
            "{}: {cut}; the cut-off bytes are kept",
            shown(&label)
        )),
        Some(cut) => warn_of_loss(format_args!(
            "{}: {cut}; the cut-off bytes are left out",
            shown(&label)
        )),
        None => {}
    }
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
        warn(format_args!(
            "{}:{:016x}: {what}",
            shown(label),
            entry.module_key().unwrap_or(0)
        ))
    };
    let shrunk = shrinker
        .shrink_bytes(&payload.module, options)
        .inspect_err(|error| say(&format_args!("copied as it is: {error}")))
        .ok()?;
    specialization::note(shrunk);
    shrunk.warnings.iter().for_each(|warning| say(warning));
    (*shrunk.bytes() != payload.module).then(|| payload.with_module(shrunk.bytes().into_owned()))
}

fn warn_of_cold_caches(label: &Path) {
    warn(format_args!(
        "{}: rewritten modules no longer pre-warm a driver's cache for the original shaders",
        shown(label)
    ));
}

/// Checks every entry, and reports the damaged ones. Gives how many are whole, and how many there are.
pub fn verify(source: &Source, failures: &mut Failures) -> Outcome<(usize, usize)> {
    let (label, mut whole, mut total) = (source.label(), 0, 0);
    let (_, mut entries) = Entries::open(source.open()?).about(&label)?;
    for entry in &mut entries {
        let entry = entry.about(&label)?;
        let checked = if entry.module_key().is_some() {
            entry.module().map(drop)
        } else {
            entry.payload().map(drop)
        };
        (whole, total) = (
            whole + usize::from(failures.note(checked.about(&label)).is_some()),
            total + 1,
        );
    }
    let cut = entries
        .cut_off()
        .map(|cut| failures.note::<()>(Err(Failure::of(&label, cut))));
    Ok((whole, total + usize::from(cut.is_some())))
}

/// Writes the shrunk archive to `target`, if there is one. Gives the sizes before and after, and whether it differs.
pub fn shrink(
    source: &Source,
    target: Option<&Output>,
    options: &Options,
) -> Outcome<(u64, u64, bool)> {
    let label = source.label();
    let (mut sizes, mut has_changed, mut damage) =
        ([size_of::<Header>() as u64; 2], false, Vec::new());
    let is_in_place = target.is_none_or(Output::is_own_input);
    let mut fill = |output: &mut dyn Write| {
        let (mut output, mut is_first) = (BufWriter::new(output), true);
        let target = target.map_or(&*label, Output::label);
        let tail = in_batches(source, is_in_place, |header, entries| {
            output
                .write_all(if std::mem::take(&mut is_first) {
                    header
                } else {
                    &[]
                })
                .about(target)?;
            let rewritten = batch::map(&entries, Progress::Hidden, |workspace, entry| {
                let payload = entry.module().about(&label)?;
                let payload = payload.and_then(|payload| {
                    shrunk(&mut workspace.shrinker, &label, entry, &payload, options)
                });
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
        let kept = if is_in_place { &tail[..] } else { &[] };
        sizes = [sizes[0] + tail.len() as u64, sizes[1] + kept.len() as u64];
        output
            .write_all(kept)
            .and_then(|()| output.flush())
            .about(target)?;
        Ok(if has_changed || !is_in_place {
            Verdict::Publish
        } else {
            Verdict::Discard
        })
    };
    match target {
        Some(target) => target.write_with(fill)?,
        None => _ = fill(&mut std::io::sink())?,
    }
    if has_changed && target.is_some() {
        warn_of_cold_caches(&label);
    }
    Failure::all(damage).map(|()| (sizes[0], sizes[1], has_changed))
}
