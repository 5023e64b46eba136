//! Splitting a Fossilize archive into the modules and parts that `parts.rs` describes.

use std::collections::HashSet;
use std::path::Path;

use super::parts::{DECODED, MODULE_APART, module_name, part_name};
use super::{HEADER_BYTES, Tail, in_batches, shrink_module, warn_of_cold_caches};
use crate::Options;
use crate::cli::batch::{self, Progress, Workspace};
use crate::cli::console::{About, Outcome};
use crate::cli::input::sources::Source;
use crate::formats::fossilize::{Entry, Header, ModulePayload};

/// Hands `add` the names and bytes of the entries that stand for the archive. Gives its size.
pub fn pack(
    source: &Source,
    name: &[u8],
    options: Option<&Options>,
    add: impl Fn(&[u8], &[u8]) -> Outcome + Sync,
) -> Outcome<u64> {
    let label = source.label();
    let mut packer = Packer {
        label: &label,
        name,
        options,
        add,
        seen_keys: HashSet::new(),
        parts: 0,
    };

    let mut size = HEADER_BYTES;
    let mut archive_header = Header::default();
    let tail = in_batches(source, Tail::Kept, |header, entries| {
        archive_header = *header;
        size += entries.iter().map(Entry::size).sum::<u64>();
        packer.add_batch(header, entries)
    })?;
    if !tail.is_empty() {
        packer.add_part(&[archive_header.as_slice(), &tail].concat())?;
    }

    if options.is_some() {
        warn_of_cold_caches(&label);
    }
    Ok(size + tail.len() as u64)
}

struct Packer<'a, Add> {
    label: &'a Path,
    name: &'a [u8],
    /// How to shrink the modules, if at all.
    options: Option<&'a Options>,
    add: Add,
    seen_keys: HashSet<u64>,
    parts: usize,
}

struct KeyedEntry {
    entry: Entry,
    /// Its key, if it is the first module with that key. Only then can the key name it.
    key: Option<u64>,
}

impl<Add: Fn(&[u8], &[u8]) -> Outcome + Sync> Packer<'_, Add> {
    fn add_batch(&mut self, header: &Header, entries: Vec<Entry>) -> Outcome {
        let keyed: Vec<KeyedEntry> = entries
            .into_iter()
            .map(|entry| self.claim_key(entry))
            .collect();
        let converted = batch::map(&keyed, Progress::Hidden, |workspace, keyed| {
            self.convert(workspace, keyed)
        });

        let mut part = header.to_vec();
        for entry in converted {
            entry?.write(&mut part).about(self.label)?;
        }
        self.add_part(&part)
    }

    fn add_part(&mut self, bytes: &[u8]) -> Outcome {
        let name = part_name(self.name, self.parts);
        self.parts += 1;
        (self.add)(&name, bytes)
    }

    fn claim_key(&mut self, entry: Entry) -> KeyedEntry {
        if let Some(key) = entry.module_key() {
            let is_first = self.seen_keys.insert(key);
            if is_first {
                return KeyedEntry {
                    entry,
                    key: Some(key),
                };
            }
        }
        KeyedEntry { entry, key: None }
    }

    /// Adds the entry's module if that can lie apart, and gives the entry's stand-in.
    fn convert(&self, workspace: &mut Workspace, keyed: &KeyedEntry) -> Outcome<Entry> {
        let entry = &keyed.entry;
        let payload = entry.payload().about(self.label)?;
        if let Some(key) = keyed.key
            && let Some(apart) = self.module_to_set_apart(workspace, entry, &payload)
        {
            (self.add)(&module_name(self.name, key), &apart.module)?;
            return Ok(stand_in(entry, MODULE_APART, apart.json));
        }
        Ok(stand_in(entry, DECODED, payload))
    }

    /// A module that is not shrunk lies apart only if its payload can be made again exactly.
    fn module_to_set_apart(
        &self,
        workspace: &mut Workspace,
        entry: &Entry,
        payload: &[u8],
    ) -> Option<ModulePayload> {
        let Ok(Some(module)) = ModulePayload::parse(payload) else {
            return None;
        };
        if let Some(options) = self.options
            && let Some(shrunk) = shrink_module(workspace, self.label, entry, &module, options)
        {
            return Some(shrunk);
        }
        if module.to_bytes() != payload {
            return None;
        }
        Some(module)
    }
}

/// Unpacking works out the size and the checksum again, and needs to know only whether there was a
/// checksum.
fn stand_in(entry: &Entry, flag: u32, stored: Vec<u8>) -> Entry {
    Entry {
        encoding: entry.encoding | flag,
        checksum: u32::from(entry.checksum != 0),
        decoded_size: 0,
        stored,
        ..*entry
    }
}
