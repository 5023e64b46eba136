//! `spvmin stats`.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fmt::Write;
use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use super::collector::{CONTAINERS, Collector};
use crate::cli::batch::{self, Failures, Progress, Workspace};
use crate::cli::console::{self, About, Failure, Outcome, count, grouped, printable};
use crate::cli::input::identity::without_aliases;
use crate::cli::input::kind::Kind;
use crate::cli::input::search::{Search, require_some};
use crate::cli::input::sources::{self, Source};
use crate::cli::json::{ArchiveUse, Share, Statistics};
use crate::formats::bytes;
use crate::pack::Reader;
use crate::spirv::{HEADER_WORDS, Module, Op};
use crate::{Fingerprint, Ids, Options, Pass};

const TOP: usize = 10;
const BAR_WIDTH: u64 = 30;
const SECTIONS: [&str; 6] = [
    "header",
    "preamble",
    "debug",
    "annotations",
    "declarations",
    "functions",
];

/// Show where the bytes go, and what shrink and pack would save
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  spvmin stats shaders\n  spvmin stats all.spvpack --json")]
pub struct Stats {
    /// Files, archives or folders; standard input if there are none, or for -
    #[arg(value_name = "INPUT", default_value = "-", hide_default_value = true)]
    pub inputs: Vec<PathBuf>,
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
impl Stats {
    pub fn run(self) -> Outcome {
        let mut failures = Failures::default();
        let (files, _) = without_aliases(self.search.files(&self.inputs, None, &mut failures));
        let wholes = sources::expand(&files, &CONTAINERS, &mut failures);
        let mut sources = Vec::new();
        let mut module_counts = Vec::new();
        for modules in wholes.iter().map(Source::modules) {
            module_counts.push(modules.len());
            sources.extend(
                modules
                    .into_iter()
                    .filter_map(|module| failures.note(module)),
            );
        }
        let sources = require_some(sources, &self.inputs, &failures)?;
        let opcodes = Mutex::new(Opcodes::new());
        let measured = batch::map(&sources, Progress::OnATerminal, |workspace, source| {
            measure(workspace, source, &opcodes)
        });
        let modules: Vec<(&Source, Measures)> = sources
            .iter()
            .zip(measured)
            .filter_map(|(source, measures)| Some((source, failures.note(measures)?)))
            .collect();
        if modules.is_empty() && !self.json {
            return failures.outcome();
        }
        let packable = without_failures(&wholes, &module_counts, &modules);
        let statistics = tabulate(
            &modules,
            &wholes,
            &packable,
            opcodes.into_inner().unwrap_or_else(PoisonError::into_inner),
        )?;
        if self.json {
            console::print_json(&statistics)
        } else {
            console::print(to_text(&statistics))
        }?;
        failures.outcome()
    }
}

fn measure(
    workspace: &mut Workspace,
    source: &Source,
    opcodes: &Mutex<Opcodes>,
) -> Outcome<Measures> {
    let (
        Workspace {
            bytes, shrinker, ..
        },
        label,
    ) = (workspace, source.label());
    source.read(bytes)?;
    let mut module = Module::default();
    bytes::words(bytes)
        .and_then(|words| module.read(&words))
        .about(&label)?;
    let stripped = shrinker
        .shrink_bytes(bytes, &Options::only([Pass::Strip]))
        .about(&label)?;
    let (size, stripped) = (bytes.len() as u64, 4 * stripped.words.len() as u64);
    let (fingerprint, shrunk) = shrinker.fingerprint_bytes(bytes).about(&label)?;
    console::warn_about(&label, &shrunk.warnings);

    let lists = [
        &module.sections.preamble,
        &module.sections.debug,
        &module.sections.annotations,
        &module.sections.declarations,
    ];
    let [preamble, debug, annotations, declarations] = lists.map(|list| {
        list.iter()
            .map(|&id| 4 * module.word_count(id) as u64)
            .sum()
    });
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
    module.ids().for_each(|id| {
        *opcodes.entry(module.op(id)).or_default() += 4 * module.word_count(id) as u64
    });
    Ok(Measures {
        size,
        debug_info: size - stripped,
        dead_code: stripped.saturating_sub(4 * shrunk.words.len() as u64),
        shrunk: 4 * shrunk.words.len() as u64,
        sections,
        fingerprint,
    })
}

/// What to pack, so that the archive stands for the same modules as the other figures. A container in which some
/// failed gives way to its other modules. `module_counts` has how many each of `wholes` holds.
fn without_failures(
    wholes: &[Source],
    module_counts: &[usize],
    measured: &[(&Source, Measures)],
) -> Vec<Source> {
    let mut by_file: HashMap<&Path, Vec<&Source>> = HashMap::new();
    for (module, _) in measured {
        by_file.entry(&module.input.path).or_default().push(module);
    }
    let mut packable = Vec::new();
    for (whole, &module_count) in wholes.iter().zip(module_counts) {
        let modules = by_file.remove(&*whole.input.path).unwrap_or_default();
        if CONTAINERS.contains(&whole.kind) && modules.len() == module_count {
            packable.push(whole.clone());
        } else {
            packable.extend(modules.into_iter().cloned());
        }
    }
    packable
}

fn tabulate(
    modules: &[(&Source, Measures)],
    wholes: &[Source],
    packable: &[Source],
    opcodes: Opcodes,
) -> Outcome<Statistics> {
    let sum = |part: &dyn Fn(&Measures) -> u64| {
        modules
            .iter()
            .map(|(_, measures)| part(measures))
            .sum::<u64>()
    };
    let share = |name: &str, bytes| Share {
        name: name.into(),
        bytes,
    };
    let top = |mut table: Vec<Share>| {
        table.sort_by_key(|row| std::cmp::Reverse(row.bytes));
        table.into_iter().take(TOP).collect()
    };
    let mut seen = HashSet::new();
    let repeats = modules
        .iter()
        .filter(|(_, measures)| !seen.insert(measures.fingerprint));
    let opcode_name = |op: Op| {
        op.grammar()
            .map_or_else(|| format!("opcode {}", op.0), |opcode| opcode.name.into())
    };
    Ok(Statistics {
        modules: modules.len(),
        bytes: sum(&|m| m.size),
        waste: vec![
            share("debug info", sum(&|m| m.debug_info)),
            share("dead code", sum(&|m| m.dead_code)),
            share(
                "duplicates",
                repeats.map(|(_, measures)| measures.size).sum(),
            ),
        ],
        sections: SECTIONS
            .iter()
            .enumerate()
            .map(|(at, name)| share(name, sum(&|m| m.sections[at])))
            .collect(),
        top_opcodes: top(opcodes
            .into_iter()
            .map(|(op, bytes)| share(&opcode_name(op), bytes))
            .collect()),
        largest_modules: top(modules
            .iter()
            .map(|(source, m)| share(&source.label().to_string_lossy(), m.size))
            .collect()),
        size_after: vec![
            share("shrink", sum(&|m| m.shrunk)),
            share("pack", packed_size(packable, None)?),
            share(
                "pack --shrink",
                packed_size(
                    packable,
                    Some(Options {
                        ids: Ids::Dense,
                        ..Options::default()
                    }),
                )?,
            ),
        ],
        archives: wholes
            .iter()
            .filter(|source| source.kind == Kind::Archive)
            .filter_map(archive_use)
            .collect(),
    })
}

/// What `pack` would write, less the inputs that it would refuse. Those have been reported.
fn packed_size(sources: &[Source], options: Option<Options>) -> Outcome<u64> {
    let collector = Collector::new(options).renaming_clashes();
    console::muted(|| collector.add_all(sources, &mut Failures::default()));
    let archive = collector
        .into_writer()
        .finish()
        .map_err(|cause| Failure::Work(cause.to_string()))?;
    Ok(archive.len() as u64)
}

/// `None` if it does not open, which has been reported.
fn archive_use(source: &Source) -> Option<ArchiveUse> {
    let bytes = source.load().ok()?;
    let dead_bytes = Reader::open(&bytes).ok()?.dead_bytes();
    Some(ArchiveUse {
        name: source.label().to_string_lossy().into(),
        bytes: bytes.len() as u64,
        dead_bytes,
    })
}

fn to_text(statistics: &Statistics) -> String {
    let tables = [
        ("waste", &statistics.waste),
        ("sections", &statistics.sections),
        ("top opcodes", &statistics.top_opcodes),
        ("largest modules", &statistics.largest_modules),
        ("size after", &statistics.size_after),
    ];
    let mut text = format!(
        "{}, {} bytes\n",
        count(statistics.modules, "module"),
        grouped(statistics.bytes)
    );
    text.extend(tables.map(|(title, table)| render(title, table, statistics.bytes)));
    for archive in &statistics.archives {
        let dead = Share {
            name: "dead, left by replaced modules".into(),
            bytes: archive.dead_bytes,
        };
        text += &render(&printable(&archive.name), &[dead], archive.bytes);
    }
    text
}

/// The names come last, so that the columns line up whatever they are.
fn render(title: &str, table: &[Share], total: u64) -> String {
    let (mut text, width) = (format!("\n{title}\n"), grouped(total).len().max(5));
    for Share { name, bytes } in table {
        let filled = (bytes * BAR_WIDTH).div_ceil(total.max(1)).min(BAR_WIDTH);
        let bar = format!(
            "{}{}  ",
            "█".repeat(filled as usize),
            "·".repeat((BAR_WIDTH - filled) as usize)
        );
        let (bar, share) = (
            if std::io::stdout().is_terminal() {
                &bar[..]
            } else {
                ""
            },
            100.0 * *bytes as f64 / total.max(1) as f64,
        );
        let _ = writeln!(
            text,
            "  {:>width$}  {share:>5.1}%  {bar}{}",
            grouped(*bytes),
            printable(name)
        );
    }
    text
}
