//! Listing the modules in a file that can hold several.

use std::collections::HashSet;
use std::sync::Arc;

use super::{Content, OpenArchive, Source};
use crate::cli::console::{About, Failure, Outcome, count, shown, warn, warn_of_loss};
use crate::cli::input::archive::Loaded;
use crate::cli::input::kind::text_of;
use crate::formats::bytes::has_magic;
use crate::formats::c_array::read_arrays;
use crate::formats::fossilize::Entries;
use crate::limits::MAX_TEXT_BYTES;
use crate::pack::Reader;

fn part_of(file: &Source, part: Option<String>, content: Content) -> Source {
    Source {
        part,
        content,
        ..Source::file(file.input.clone(), file.kind)
    }
}

fn array_in(file: &Source, name: String, part: Option<String>, content: Content) -> Source {
    let mut source = part_of(file, part, content);
    if !name.is_empty() {
        source.array = Some(name);
    }
    source
}

/// The arrays in a text, or the text itself if it has none. Whoever reads that says what it is
/// instead, or stores it as it is.
pub fn arrays(file: Source, buffer: &mut Vec<u8>) -> Outcome<Vec<Source>> {
    let text = if let Content::Held(held) = &file.content {
        held
    } else {
        file.input.read(buffer, MAX_TEXT_BYTES)?;
        &*buffer
    };
    let mut arrays = read_arrays(&text_of(text)).about(&file.label())?;

    if arrays.is_empty() {
        return Ok(vec![file]);
    }
    if arrays.len() == 1 {
        let array = arrays.remove(0);
        let content = match file.content {
            Content::File => Content::OnlyArray,
            _ => Content::Held(array.bytes),
        };
        return Ok(vec![array_in(&file, array.name, None, content)]);
    }

    let mut names = HashSet::new();
    let mut sources = Vec::new();
    for (number, array) in (1..).zip(arrays) {
        let is_new_name = names.insert(array.name.clone());
        let part = if is_new_name && !array.name.is_empty() {
            array.name.clone()
        } else {
            format!("{}-{number}", array.name)
        };
        let content = Content::Held(array.bytes);
        sources.push(array_in(&file, array.name, Some(part), content));
    }
    Ok(sources)
}

/// A damaged module fails on its own, and the others are still given.
pub fn fossilize_modules(file: &Source) -> Outcome<Vec<Outcome<Source>>> {
    let label = file.label();
    let (_, mut entries) = Entries::open(file.open()?).about(&label)?;

    let mut keys = HashSet::new();
    let mut modules = Vec::new();
    for entry in &mut entries {
        let entry = entry.about(&label)?;
        let Some(key) = entry.module_key() else {
            continue;
        };
        // As in Fossilize, the first entry with a key is the one that counts.
        if !keys.insert(key) {
            continue;
        }

        match entry.module() {
            Ok(Some(payload)) => {
                let offset = entry.offset;
                let content = match file.content {
                    Content::File => Content::FossilizeEntry { offset },
                    _ => Content::Held(payload.module),
                };
                modules.push(Ok(part_of(file, Some(format!("{key:016x}")), content)));
            }
            Ok(None) => {}
            Err(damage) => modules.push(Err(Failure::of(&label, damage))),
        }
    }

    if let Some(cut) = entries.cut_off() {
        warn_of_loss(format_args!("{}: {cut}", shown(&label)));
    }
    Ok(modules)
}

pub fn archive_entries(file: &Source) -> Outcome<Vec<Outcome<Source>>> {
    let label = file.label();
    let loaded = file.load()?;
    let mut entries = Vec::new();
    if let Err(damage) = loaded.check_whole(&label) {
        entries.push(Err(damage));
    }
    let archive = Arc::new(OpenArchive {
        stored_size: loaded.stored_size(),
        is_cache: matches!(loaded, Loaded::Cache(_)),
        reader: Reader::open_owned(loaded).about(&label)?,
    });

    for entry in archive.reader.entries_as_stored() {
        let name = String::from_utf8_lossy(entry.name()).into_owned();
        let content = Content::ArchiveEntry {
            archive: Arc::clone(&archive),
            index: entry.index(),
        };
        entries.push(Ok(part_of(file, Some(name), content)));
    }
    Ok(entries)
}

pub fn archive_modules(file: &Source) -> Outcome<Vec<Outcome<Source>>> {
    let mut modules = archive_entries(file)?;
    modules.retain(|entry| !entry.as_ref().is_ok_and(Source::is_fossilize_part));
    let entry_count = modules.len();
    modules.retain(|entry| !entry.as_ref().is_ok_and(is_other_value));

    if modules.len() < entry_count {
        let values = count(entry_count - modules.len(), "value");
        let label = shown(&file.label());
        warn(format_args!("{label}: passed over {values} without SPIR-V"));
    }
    Ok(modules)
}

/// A cache is meant to hold other things too, such as the state of pipelines.
fn is_other_value(entry: &Source) -> bool {
    let is_in_cache =
        matches!(&entry.content, Content::ArchiveEntry { archive, .. } if archive.is_cache);
    let mut value = Vec::new();
    is_in_cache && entry.read(&mut value).is_ok() && !has_magic(&value)
}
