//! Packing and unpacking a Fossilize archive.
//!
//! In a spvpack archive, `x.foz` is a folder: its modules as `<key>.spv`, and all else in numbered parts. A part is
//! itself a Fossilize archive, whose entries' encodings have a flag that says how to get the original back. A cut-off
//! tail ends a part of its own.

use std::collections::{BTreeSet, HashSet};
use std::io::{BufWriter, Write};

use super::{in_batches, shrunk, warn_of_cold_caches};
use crate::Options;
use crate::cli::batch::{self, Progress};
use crate::cli::console::{About, Outcome};
use crate::cli::input::archive::{FOSSILIZE_PART_PREFIX, is_fossilize_part};
use crate::cli::input::sources::Source;
use crate::formats::fossilize::{Entries, Entry, Header, ModulePayload, VERBATIM, ZLIB};
use crate::pack::Reader;

/// The entry holds its decoded payload.
const DECODED: u32 = 0x100;
/// The entry holds its payload's JSON, and the module lies beside the parts.
const MODULE_APART: u32 = 0x200;
const FLAGS: u32 = DECODED | MODULE_APART;

/// Hands `add` the names and bytes of the entries that stand for the archive. Gives its size.
pub fn pack(
    source: &Source,
    name: &[u8],
    options: Option<&Options>,
    add: impl Fn(&[u8], &[u8]) -> Outcome + Sync,
) -> Outcome<u64> {
    let (label, mut keys, mut parts, mut size) = (
        source.label(),
        HashSet::new(),
        0,
        size_of::<Header>() as u64,
    );
    let mut last_header = Header::default();
    let tail = in_batches(source, true, |header, entries| {
        last_header = *header;
        size += entries.iter().map(Entry::size).sum::<u64>();
        let firsts: Vec<_> = entries
            .into_iter()
            .map(|entry| (entry.module_key().filter(|&key| keys.insert(key)), entry))
            .collect();
        let converted = batch::map(&firsts, Progress::Hidden, |workspace, (key, entry)| {
            let payload = entry.payload().about(&label)?;
            let mut module = key.and_then(|_| ModulePayload::parse(&payload).ok().flatten());
            let rewritten = module.as_ref().zip(options).and_then(|(module, options)| {
                shrunk(&mut workspace.shrinker, &label, entry, module, options)
            });
            module = rewritten.or(module.filter(|module| module.to_bytes() == payload));
            let (flag, stored) = match module.zip(*key) {
                Some((payload, key)) => add(&module_name(name, key), &payload.module)
                    .map(|()| (MODULE_APART, payload.json))?,
                None => (DECODED, payload),
            };
            Ok(Entry {
                encoding: entry.encoding | flag,
                checksum: entry.checksum.min(1),
                decoded_size: 0,
                stored,
                ..*entry
            })
        });
        let mut part = header.to_vec();
        converted
            .into_iter()
            .try_for_each(|entry: Outcome<Entry>| entry?.write(&mut part).about(&label))?;
        parts += 1;
        add(&part_name(name, parts - 1), &part)
    })?;
    if !tail.is_empty() {
        add(&part_name(name, parts), &[&last_header[..], &tail].concat())?;
    }
    options.iter().for_each(|_| warn_of_cold_caches(&label));
    Ok(size + tail.len() as u64)
}

fn module_name(archive: &[u8], key: u64) -> Vec<u8> {
    [archive, format!("/{key:016x}.spv").as_bytes()].concat()
}

fn part_name(archive: &[u8], number: usize) -> Vec<u8> {
    [
        archive,
        format!("/{FOSSILIZE_PART_PREFIX}{number}").as_bytes(),
    ]
    .concat()
}

/// The name of the Fossilize archive that an entry is named as a piece of, if there is one.
pub fn owner<'a>(reader: &Reader<'_>, name: &'a [u8]) -> Option<&'a [u8]> {
    let (folder, last) = name.split_at(name.iter().rposition(|&byte| byte == b'/')?);
    let is_key = |key: &[u8]| key.len() == 16 && key.iter().all(u8::is_ascii_hexdigit);
    let is_piece = is_fossilize_part(name) || last[1..].strip_suffix(b".spv").is_some_and(is_key);
    (is_piece && reader.find(part_name(folder, 0)).is_some()).then_some(folder)
}

/// Writes the Fossilize archive that `pack` stored under `name`. Gives the indices of the entries that went into it.
pub fn unpack(
    reader: &Reader<'_>,
    name: &[u8],
    output: &mut dyn Write,
) -> Result<BTreeSet<usize>, Box<dyn std::error::Error + Send + Sync>> {
    let (mut output, mut used) = (BufWriter::new(output), BTreeSet::new());
    for (number, part) in (0..)
        .map_while(|number| reader.find(part_name(name, number)))
        .enumerate()
    {
        used.insert(part.index());
        let part = part.to_vec()?;
        let (header, mut reading) = Entries::open(&part[..])?;
        output.write_all(if number == 0 { &header } else { &[] })?;
        let entries = reading.by_ref().collect::<Result<Vec<Entry>, _>>()?;
        let apart = entries
            .iter()
            .filter(|entry| entry.encoding & FLAGS == MODULE_APART);
        used.extend(apart.filter_map(|entry| {
            Some(reader.find(module_name(name, entry.module_key()?))?.index())
        }));
        let restore =
            |_: &mut _, entry: &Entry| -> Result<Entry, Box<dyn std::error::Error + Send + Sync>> {
                let original = Entry {
                    encoding: entry.encoding & !FLAGS,
                    stored: Vec::new(),
                    ..*entry
                };
                let payload = match (
                    entry.encoding & FLAGS,
                    original.encoding,
                    entry.module_key(),
                ) {
                    (DECODED, VERBATIM | ZLIB, _) => entry.stored.clone(),
                    (MODULE_APART, VERBATIM | ZLIB, Some(key)) => {
                        let module = reader
                            .find(module_name(name, key))
                            .ok_or("one of its modules is missing")?
                            .to_vec()?;
                        ModulePayload {
                            json: entry.stored.clone(),
                            module,
                        }
                        .to_bytes()
                    }
                    _ => return Err("one of its parts is malformed".into()),
                };
                Ok(original.with_payload(payload))
            };
        for entry in batch::map(&entries, Progress::Hidden, restore) {
            entry?.write(&mut output)?;
        }
        output.write_all(&reading.tail)?;
    }
    output.flush()?;
    Ok(used)
}
