//! `spvmin stats`.

use std::collections::{BTreeMap, HashSet};
use std::fmt::Write;
use std::io::IsTerminal;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use serde_json::{Value, json};

use crate::cli::batch::{self, Failures, Progress, Workspace};
use crate::cli::console::{self, About, Failure, Outcome, count, grouped, printable};
use crate::cli::input::archive::name_of;
use crate::cli::input::search::Search;
use crate::cli::input::sources::{self, Source};
use crate::formats::bytes;
use crate::pack::{Prepared, Writer};
use crate::spirv::{HEADER_WORDS, Module, Op};
use crate::{Fingerprint, Options, Pass};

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
    dead_code: u64,
    shrunk: u64,
    sections: [u64; SECTIONS.len()],
    fingerprint: Fingerprint,
}

/// What is summed up as the modules go by, so that none has to be kept.
#[derive(Default)]
struct Running {
    opcodes: BTreeMap<Op, u64>,
    lossless: Writer,
    shrunk: Writer,
}

type Table = Vec<(String, u64)>;

impl Stats {
    pub fn run(self) -> Outcome {
        let mut failures = Failures::default();
        let sources = sources::expand(&self.search.find(&self.inputs, None, &mut failures), &[], &mut failures);
        let running = Mutex::new(Running::default());
        let measured =
            batch::map(&sources, Progress::OnATerminal, |workspace, source| measure(workspace, source, &running));
        let modules: Vec<(&Source, Measures)> = sources
            .iter()
            .zip(measured)
            .filter_map(|(source, measures)| Some((source, failures.note(measures)?)))
            .collect();
        let tables = tabulate(&modules, running.into_inner().unwrap_or_else(PoisonError::into_inner))?;
        let total = modules.iter().map(|(_, measures)| measures.size).sum();
        if self.json {
            let mut report = json!({ "modules": modules.len(), "bytes": total });
            for (title, table) in tables {
                let row = |(name, bytes): (String, u64)| json!({ "name": name, "bytes": bytes });
                report[title.replace(' ', "_")] = table.into_iter().map(row).collect::<Value>();
            }
            console::print_json(&report)?;
        } else {
            let text: String = tables.iter().map(|(title, table)| render(title, table, total)).collect();
            console::print(format!("{}, {} bytes\n{text}", count(modules.len(), "module"), grouped(total)))?;
        }
        failures.outcome()
    }
}

fn measure(workspace: &mut Workspace, source: &Source, running: &Mutex<Running>) -> Outcome<Measures> {
    let (Workspace { bytes, shrinker, .. }, label) = (workspace, source.label());
    source.read(bytes)?;
    let mut module = Module::default();
    bytes::words(bytes).and_then(|words| module.read(&words)).about(&label)?;
    let mut size_after = |passes: &[Pass]| {
        shrinker
            .shrink_bytes(bytes, &Options::only(passes.iter().copied()))
            .map(|shrunk| 4 * shrunk.words.len() as u64)
            .about(&label)
    };
    let (size, stripped) = (bytes.len() as u64, size_after(&[Pass::Strip])?);
    let live = size_after(&[Pass::Strip, Pass::DeadFunctions, Pass::DeadVariables, Pass::DeadTypes])?;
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

    let contents = [Prepared::new(bytes).about(&label)?, Prepared::new(&shrunk.bytes()).about(&label)?];
    let running = &mut *running.lock().unwrap_or_else(PoisonError::into_inner);
    module.ids().for_each(|id| *running.opcodes.entry(module.op(id)).or_default() += 4 * module.word_count(id) as u64);
    for (writer, content) in [&mut running.lossless, &mut running.shrunk].into_iter().zip(contents) {
        // Inputs from different folders may share a name, and that is no reason to fail here.
        let name = name_of(&source.name());
        let name = if writer.contains(&name) { format!("{}", writer.len()).into_bytes() } else { name };
        writer.add_prepared(name, content).about(&label)?;
    }
    Ok(Measures {
        size,
        debug_info: size - stripped,
        dead_code: stripped - live,
        shrunk: 4 * shrunk.words.len() as u64,
        sections,
        fingerprint,
    })
}

fn tabulate(modules: &[(&Source, Measures)], running: Running) -> Outcome<[(&'static str, Table); 5]> {
    let sum = |part: &dyn Fn(&Measures) -> u64| modules.iter().map(|(_, measures)| part(measures)).sum::<u64>();
    let named = |rows: &[(&str, u64)]| rows.iter().map(|&(name, bytes)| (name.to_owned(), bytes)).collect::<Table>();
    let top = |mut table: Table| {
        table.sort_by_key(|row| std::cmp::Reverse(row.1));
        table.into_iter().take(TOP).collect()
    };
    let packed = |writer: Writer| {
        writer
            .with_threads(batch::threads())
            .finish()
            .map(|archive| archive.len() as u64)
            .map_err(|cause| Failure::Work(cause.to_string()))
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
        ("top opcodes", top(running.opcodes.into_iter().map(|(op, bytes)| (opcode_name(op), bytes)).collect())),
        (
            "largest modules",
            top(modules.iter().map(|(source, m)| (source.label().to_string_lossy().into(), m.size)).collect()),
        ),
        (
            "size after",
            named(&[
                ("shrink", sum(&|m| m.shrunk)),
                ("pack", packed(running.lossless)?),
                ("pack --shrink", packed(running.shrunk)?),
            ]),
        ),
    ])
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
