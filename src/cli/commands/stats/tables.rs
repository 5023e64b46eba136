//! From the modules' measurements to the tables that `stats` prints.

use std::cmp::Reverse;
use std::collections::HashSet;

use super::measure::{Measured, Measurements, OpcodeSizes, SECTIONS};
use crate::cli::batch::Failures;
use crate::cli::commands::collector::Collector;
use crate::cli::console::{self, Failure, Outcome};
use crate::cli::input::kind::Kind;
use crate::cli::input::sources::Source;
use crate::cli::json::{ArchiveUse, Share, Statistics};
use crate::pack::Reader;
use crate::spirv::Op;
use crate::{Ids, Options};

/// How many rows the tables of opcodes and of modules have.
const TOP_ROWS: usize = 10;

/// `inputs` are the files, with containers left whole. `packable` goes into the predicted archives.
pub fn tabulate(
    measurements: &Measurements<'_>,
    inputs: &[Source],
    packable: &[Source],
) -> Outcome<Statistics> {
    let modules = &measurements.modules;
    Ok(Statistics {
        modules: modules.len(),
        bytes: modules.iter().map(|module| module.size).sum(),
        waste: waste(modules),
        sections: sections(modules),
        top_opcodes: top_opcodes(&measurements.opcodes),
        largest_modules: largest_modules(modules),
        size_after: sizes_after(modules, packable)?,
        archives: inputs.iter().filter_map(archive_use).collect(),
    })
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

fn sizes_after(modules: &[Measured<'_>], packable: &[Source]) -> Outcome<Vec<Share>> {
    let shrunk = modules.iter().map(|module| module.shrunk).sum();
    let dense = Options {
        ids: Ids::Dense,
        ..Options::default()
    };
    Ok(vec![
        row("shrink", shrunk),
        row("pack", packed_size(packable, None)?),
        row("pack --shrink", packed_size(packable, Some(dense))?),
    ])
}

/// The size that `pack` would write, without the inputs that it would refuse. Those have been
/// reported already.
fn packed_size(sources: &[Source], options: Option<Options>) -> Outcome<u64> {
    let collector = Collector::new(options).renaming_clashes();
    console::muted(|| collector.add_all(sources, &mut Failures::default()));
    let archive = collector
        .into_writer()
        .finish()
        .map_err(|cause| Failure::Work(cause.to_string()))?;
    Ok(archive.len() as u64)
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
