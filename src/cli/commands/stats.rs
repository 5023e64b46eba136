//! `spvmin stats`.

use std::collections::{BTreeMap, HashSet};
use std::fmt::Write;
use std::io::IsTerminal;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use serde_json::{Value, json};

use super::collector::{CONTAINERS, Collector};
use crate::cli::batch::{self, Failures, Progress, Workspace};
use crate::cli::console::{self, About, Failure, Outcome, count, grouped, printable};
use crate::cli::input::identity::without_aliases;
use crate::cli::input::kind::Kind;
use crate::cli::input::search::{Search, require_some};
use crate::cli::input::sources::{self, Source};
use crate::formats::bytes;
use crate::pack::Reader;
use crate::spirv::{HEADER_WORDS, Module, Op};
use crate::{Fingerprint, Ids, Options, Pass};

const TOP: usize = 10;
const BAR_WIDTH: u64 = 30;
const SECTIONS: [&str; 6] = ["header", "preamble", "debug", "annotations", "declarations", "functions"];

/// Show where the bytes go, and what shrink and pack would save
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  spvmin stats shaders\n  spvmin stats all.spvpack --json")]
pub struct Stats {
    /// Files, archives or folders; standard input if there are none, or for -
    #[arg(value_name = "INPUT", default_value = "-", hide_default_value = true)]
    inputs: Vec<PathBuf>,
    #[command(flatten)]
    search: Search,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

/// All in bytes.
struct Measures {
    size: u64,
    debug_info: u64,
    /// All else that shrinking removes.
    dead_code: u64,
    shrunk: u64,
    sections: [u64; SECTIONS.len()],
    fingerprint: Fingerprint,
}

/// The bytes of each opcode, summed up as the modules go by.
type Opcodes = BTreeMap<Op, u64>;
type Table = Vec<(String, u64)>;

impl Stats {
    pub fn run(self) -> Outcome {
        let mut failures = Failures::default();
        let (files, _) = without_aliases(self.search.files(&self.inputs, None, &mut failures));
        let wholes = sources::expand(&files, &CONTAINERS, &mut failures);
        let sources = wholes.iter().flat_map(Source::modules).filter_map(|module| failures.note(module)).collect();
        let sources: Vec<Source> = require_some(sources, &self.inputs, &failures)?;
        let opcodes = Mutex::new(Opcodes::new());
        let measured =
            batch::map(&sources, Progress::OnATerminal, |workspace, source| measure(workspace, source, &opcodes));
        let modules: Vec<(&Source, Measures)> = sources
            .iter()
            .zip(measured)
            .filter_map(|(source, measures)| Some((source, failures.note(measures)?)))
            .collect();
        let tables = tabulate(&modules, &wholes, opcodes.into_inner().unwrap_or_else(PoisonError::into_inner))?;
        let archives = dead_bytes(&wholes);
        let total = modules.iter().map(|(_, measures)| measures.size).sum();
        if self.json {
            let mut report = json!({ "modules": modules.len(), "bytes": total });
            for (title, table) in tables {
                let row = |(name, bytes): (String, u64)| json!({ "name": name, "bytes": bytes });
                report[title.replace(' ', "_")] = table.into_iter().map(row).collect::<Value>();
            }
            let row =
                |(name, bytes, dead): &(String, u64, u64)| json!({ "name": name, "bytes": bytes, "dead_bytes": dead });
            report["archives"] = archives.iter().map(row).collect::<Value>();
            console::print_json(&report)?;
        } else {
            let mut text: String = tables.iter().map(|(title, table)| render(title, table, total)).collect();
            for (name, bytes, dead) in archives {
                text += &render(&printable(&name), &vec![("dead, left by replaced modules".into(), dead)], bytes);
            }
            console::print(format!("{}, {} bytes\n{text}", count(modules.len(), "module"), grouped(total)))?;
        }
        failures.outcome()
    }
}

fn measure(workspace: &mut Workspace, source: &Source, opcodes: &Mutex<Opcodes>) -> Outcome<Measures> {
    let (Workspace { bytes, shrinker, .. }, label) = (workspace, source.label());
    source.read(bytes)?;
    let mut module = Module::default();
    bytes::words(bytes).and_then(|words| module.read(&words)).about(&label)?;
    let stripped = shrinker.shrink_bytes(bytes, &Options::only([Pass::Strip])).about(&label)?;
    let (size, stripped) = (bytes.len() as u64, 4 * stripped.words.len() as u64);
    let (fingerprint, shrunk) = shrinker.fingerprint_bytes(bytes).about(&label)?;
    console::warn_about(&label, &shrunk.warnings);

    let lists = [
        &module.sections.preamble,
        &module.sections.debug,
        &module.sections.annotations,
        &module.sections.declarations,
    ];
    let [preamble, debug, annotations, declarations] =
        lists.map(|list| list.iter().map(|&id| 4 * module.word_count(id) as u64).sum());
    let header = 4 * HEADER_WORDS as u64;
    let sections = [
        header,
        preamble,
        debug,
        annotations,
        declarations,
        size - header - preamble - debug - annotations - declarations,
    ];

    let opcodes = &mut *opcodes.lock().unwrap_or_else(PoisonError::into_inner);
    module.ids().for_each(|id| *opcodes.entry(module.op(id)).or_default() += 4 * module.word_count(id) as u64);
    Ok(Measures {
        size,
        debug_info: size - stripped,
        dead_code: stripped.saturating_sub(4 * shrunk.words.len() as u64),
        shrunk: 4 * shrunk.words.len() as u64,
        sections,
        fingerprint,
    })
}

fn tabulate(
    modules: &[(&Source, Measures)],
    wholes: &[Source],
    opcodes: Opcodes,
) -> Outcome<[(&'static str, Table); 5]> {
    let sum = |part: &dyn Fn(&Measures) -> u64| modules.iter().map(|(_, measures)| part(measures)).sum::<u64>();
    let named = |rows: &[(&str, u64)]| rows.iter().map(|&(name, bytes)| (name.to_owned(), bytes)).collect::<Table>();
    let top = |mut table: Table| {
        table.sort_by_key(|row| std::cmp::Reverse(row.1));
        table.into_iter().take(TOP).collect()
    };
    let mut seen = HashSet::new();
    let duplicates = modules
        .iter()
        .filter(|(_, measures)| !seen.insert(measures.fingerprint))
        .map(|(_, measures)| measures.size)
        .sum();
    let opcode_name = |op: Op| op.grammar().map_or_else(|| format!("opcode {}", op.0), |opcode| opcode.name.into());
    Ok([
        (
            "waste",
            named(&[
                ("debug info", sum(&|m| m.debug_info)),
                ("dead code", sum(&|m| m.dead_code)),
                ("duplicates", duplicates),
            ]),
        ),
        ("sections", SECTIONS.iter().enumerate().map(|(at, &name)| (name.into(), sum(&|m| m.sections[at]))).collect()),
        ("top opcodes", top(opcodes.into_iter().map(|(op, bytes)| (opcode_name(op), bytes)).collect())),
        (
            "largest modules",
            top(modules.iter().map(|(source, m)| (source.label().to_string_lossy().into(), m.size)).collect()),
        ),
        (
            "size after",
            named(&[
                ("shrink", sum(&|m| m.shrunk)),
                ("pack", packed_size(wholes, None)?),
                ("pack --shrink", packed_size(wholes, Some(Options { ids: Ids::Dense, ..Options::default() }))?),
            ]),
        ),
    ])
}

/// What `pack` would write, less the inputs that it would refuse. Those have been reported.
fn packed_size(sources: &[Source], options: Option<Options>) -> Outcome<u64> {
    let collector = Collector::new(options).renaming_clashes();
    console::muted(|| collector.add_all(sources, &mut Failures::default()));
    let archive = collector.into_writer().finish().map_err(|cause| Failure::Work(cause.to_string()))?;
    Ok(archive.len() as u64)
}

/// For each archive that opens: its name, its size, and how much of that no entry needs.
fn dead_bytes(sources: &[Source]) -> Vec<(String, u64, u64)> {
    let measure = |source: &Source| {
        let bytes = source.load().ok()?;
        Some((source.label().to_string_lossy().into(), bytes.len() as u64, Reader::open(&bytes).ok()?.dead_bytes()))
    };
    sources.iter().filter(|source| source.kind == Kind::Archive).filter_map(measure).collect()
}

/// The names come last, so that the columns line up whatever they are.
fn render(title: &str, table: &Table, total: u64) -> String {
    let (mut text, width) = (format!("\n{title}\n"), grouped(total).len().max(5));
    for (name, bytes) in table {
        let filled = (bytes * BAR_WIDTH).div_ceil(total.max(1)).min(BAR_WIDTH);
        let bar = format!("{}{}  ", "█".repeat(filled as usize), "·".repeat((BAR_WIDTH - filled) as usize));
        let (bar, share) =
            (if std::io::stdout().is_terminal() { &bar[..] } else { "" }, 100.0 * *bytes as f64 / total.max(1) as f64);
        let _ = writeln!(text, "  {:>width$}  {share:>5.1}%  {bar}{}", grouped(*bytes), printable(name));
    }
    text
}
