//! From the modules' measurements to the tables that `stats` prints.

use std::cmp::Reverse;
use std::collections::HashSet;

use super::archives::Archives;
use super::measure::{Measured, Measurements, OpcodeSizes, SECTIONS};
use crate::cli::input::kind::Kind;
use crate::cli::input::sources::Source;
use crate::cli::json::{ArchiveUse, Share, Statistics};
use crate::pack::Reader;
use crate::spirv::Op;

/// How many rows the tables of opcodes and of modules have.
const TOP_ROWS: usize = 10;

/// `inputs` are the files, with containers left whole.
pub fn tabulate(
    measurements: &Measurements<'_>,
    inputs: &[Source],
    archives: &Archives,
) -> Statistics {
    let modules = &measurements.modules;
    let size_after = sizes_after(modules, archives);
    // `compress` would keep only the modules of a `.foz` file.
    let has_fossilize = inputs.iter().any(|input| input.kind == Kind::Fossilize);
    let is_choice = |row: &&Share| {
        let loses_entries = has_fossilize && row.name.starts_with("compress");
        !modules.is_empty() && !loses_entries
    };
    let choices = size_after.iter().filter(is_choice);
    let lossless = choices.clone().filter(|row| !row.name.ends_with("shrink"));
    Statistics {
        modules: modules.len(),
        bytes: modules.iter().map(|module| module.size).sum(),
        waste: waste(modules),
        sections: sections(modules),
        top_opcodes: top_opcodes(&measurements.opcodes),
        largest_modules: largest_modules(modules),
        best: smallest(choices),
        best_lossless: smallest(lossless),
        size_after,
        archives: inputs.iter().filter_map(archive_use).collect(),
    }
}

fn row(name: impl Into<String>, bytes: u64) -> Share {
    Share {
        name: name.into(),
        bytes,
    }
}

fn top_rows(mut rows: Vec<Share>) -> Vec<Share> {
    rows.sort_by_key(|row| Reverse(row.bytes));
    rows.truncate(TOP_ROWS);
    rows
}

fn waste(modules: &[Measured<'_>]) -> Vec<Share> {
    let mut debug_info = 0;
    let mut dead_code = 0;
    let mut duplicates = 0;
    let mut seen = HashSet::new();
    for module in modules {
        debug_info += module.debug_info;
        dead_code += module.dead_code;
        if !seen.insert(module.fingerprint) {
            duplicates += module.size;
        }
    }
    vec![
        row("debug info", debug_info),
        row("dead code", dead_code),
        row("duplicates", duplicates),
    ]
}

fn sections(modules: &[Measured<'_>]) -> Vec<Share> {
    let mut rows = Vec::new();
    for (index, name) in SECTIONS.into_iter().enumerate() {
        let bytes = modules.iter().map(|module| module.sections[index]).sum();
        rows.push(row(name, bytes));
    }
    rows
}

fn top_opcodes(opcodes: &OpcodeSizes) -> Vec<Share> {
    let rows = opcodes
        .iter()
        .map(|(&op, &bytes)| row(opcode_name(op), bytes));
    top_rows(rows.collect())
}

fn opcode_name(op: Op) -> String {
    match op.grammar() {
        Some(grammar) => grammar.name.into(),
        None => format!("opcode {}", op.0),
    }
}

fn largest_modules(modules: &[Measured<'_>]) -> Vec<Share> {
    let rows = modules
        .iter()
        .map(|module| row(module.source.label().to_string_lossy(), module.size));
    top_rows(rows.collect())
}

fn sizes_after(modules: &[Measured<'_>], archives: &Archives) -> Vec<Share> {
    let total = |size_of: fn(&Measured<'_>) -> u64| modules.iter().map(size_of).sum();
    vec![
        row("shrink", total(|module| module.shrunk)),
        row("pack", archives.lossless_size),
        row("pack --shrink", archives.shrunk.len() as u64),
        row("compress", total(|module| module.compressed)),
        row(
            "compress --shrink",
            total(|module| module.shrunk_and_compressed),
        ),
    ]
}

fn smallest<'a>(rows: impl IntoIterator<Item = &'a Share>) -> Option<String> {
    let row = rows.into_iter().min_by_key(|row| row.bytes)?;
    Some(row.name.clone())
}

/// `None` for anything but an archive that opens. One that does not has been reported already.
fn archive_use(source: &Source) -> Option<ArchiveUse> {
    if source.kind != Kind::Archive {
        return None;
    }
    let bytes = source.load().ok()?;
    let reader = Reader::open(&bytes).ok()?;
    Some(ArchiveUse {
        name: source.label().to_string_lossy().into(),
        bytes: bytes.stored_size(),
        dead_bytes: reader.dead_bytes(),
    })
}
