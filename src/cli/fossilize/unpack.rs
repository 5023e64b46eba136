//! Putting a Fossilize archive together from the modules and parts that `parts.rs` describes.

use std::collections::BTreeSet;
use std::io::{BufWriter, Write};

use super::parts::{DECODED, FLAGS, MODULE_APART, module_name, part_name};
use crate::cli::batch::{self, Progress};
use crate::formats::fossilize::{Entries, Entry, ModulePayload, VERBATIM, ZLIB};
use crate::pack::Reader;

type Error = Box<dyn std::error::Error + Send + Sync>;

const MALFORMED: &str = "one of its parts is malformed";

/// Writes the Fossilize archive that `pack` stored under `name`. Gives the indices of the entries
/// that went into it.
pub fn unpack(
    reader: &Reader<'_>,
    name: &[u8],
    output: &mut dyn Write,
) -> Result<BTreeSet<usize>, Error> {
    let mut output = BufWriter::new(output);
    let mut used = BTreeSet::new();
    for number in 0.. {
        let Some(part) = reader.find(part_name(name, number)) else {
            break;
        };
        used.insert(part.index());

        let bytes = part.to_vec()?;
        let (header, mut entries) = Entries::open(bytes.as_slice())?;
        if number == 0 {
            output.write_all(&header)?;
        }

        let stand_ins: Vec<Entry> = entries.by_ref().collect::<Result<_, _>>()?;
        let modules = stand_ins
            .iter()
            .filter_map(|entry| module_index(reader, name, entry));
        used.extend(modules);

        let restored = batch::map(&stand_ins, Progress::Hidden, |_, entry| {
            restore(reader, name, entry)
        });
        for entry in restored {
            entry?.write(&mut output)?;
        }
        output.write_all(&entries.tail)?;
    }
    output.flush()?;
    Ok(used)
}

/// Where the spvpack archive has the entry's module, if that lies apart.
fn module_index(reader: &Reader<'_>, name: &[u8], stand_in: &Entry) -> Option<usize> {
    if stand_in.encoding & FLAGS != MODULE_APART {
        return None;
    }
    let key = stand_in.module_key()?;
    let module = reader.find(module_name(name, key))?;
    Some(module.index())
}

/// The entry that one in a part stands for.
fn restore(reader: &Reader<'_>, name: &[u8], stand_in: &Entry) -> Result<Entry, Error> {
    let flag = stand_in.encoding & FLAGS;
    let encoding = stand_in.encoding & !FLAGS;
    if !matches!(encoding, VERBATIM | ZLIB) {
        return Err(MALFORMED.into());
    }

    let payload = match flag {
        DECODED => stand_in.stored.clone(),
        MODULE_APART => rejoin_module(reader, name, stand_in)?.to_bytes(),
        _ => return Err(MALFORMED.into()),
    };
    let original = Entry {
        encoding,
        stored: Vec::new(),
        ..*stand_in
    };
    Ok(original.with_payload(payload))
}

fn rejoin_module(
    reader: &Reader<'_>,
    name: &[u8],
    stand_in: &Entry,
) -> Result<ModulePayload, Error> {
    let key = stand_in.module_key().ok_or(MALFORMED)?;
    let Some(module) = reader.find(module_name(name, key)) else {
        return Err("one of its modules is missing".into());
    };
    Ok(ModulePayload {
        json: stand_in.stored.clone(),
        module: module.to_vec()?,
    })
}
