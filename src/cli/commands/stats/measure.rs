//! Measuring each module. All sizes are in bytes.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use crate::cli::batch::{self, Failures, Progress, Workspace};
use crate::cli::console::{self, About, Outcome};
use crate::cli::input::sources::Source;
use crate::formats::bytes;
use crate::spirv::{HEADER_WORDS, Id, Module, Op};
use crate::{Fingerprint, Options, Pass, spvz};

pub const SECTIONS: [&str; 6] = [
    "header",
    "preamble",
    "debug",
    "annotations",
    "declarations",
    "functions",
];

/// The total size of each opcode's instructions.
pub type OpcodeSizes = BTreeMap<Op, u64>;

pub struct Measurements<'a> {
    pub modules: Vec<Measured<'a>>,
    pub opcodes: OpcodeSizes,
}

/// One module's sizes.
pub struct Measured<'a> {
    pub source: &'a Source,
    pub size: u64,
    pub debug_info: u64,
    /// All that shrinking removes besides debug info.
    pub dead_code: u64,
    pub shrunk: u64,
    /// As a `.spvz` file.
    pub compressed: u64,
    pub shrunk_and_compressed: u64,
    /// In the order of [`SECTIONS`].
    pub sections: [u64; SECTIONS.len()],
    pub fingerprint: Fingerprint,
}

/// Measures the modules on all threads, and leaves out those that fail.
pub fn measure_all<'a>(sources: &'a [Source], failures: &mut Failures) -> Measurements<'a> {
    let opcodes = Mutex::new(OpcodeSizes::new());
    let sources: Vec<&Source> = sources.iter().collect();
    let outcomes = batch::map(&sources, Progress::OnATerminal, |workspace, &source| {
        measure(workspace, source, &opcodes)
    });

    let modules = outcomes
        .into_iter()
        .filter_map(|outcome| failures.note(outcome))
        .collect();
    Measurements {
        modules,
        opcodes: opcodes.into_inner().unwrap_or_else(PoisonError::into_inner),
    }
}

/// Also adds the module's instructions to `opcodes`.
fn measure<'a>(
    workspace: &mut Workspace,
    source: &'a Source,
    opcodes: &Mutex<OpcodeSizes>,
) -> Outcome<Measured<'a>> {
    let label = source.label();
    source.read(&mut workspace.bytes)?;
    let input = &workspace.bytes;
    let size = input.len() as u64;
    let module = parse(input).about(&label)?;

    let shrinker = &mut workspace.shrinker;
    let strip_only = Options::only([Pass::Strip]);
    let stripped = shrinker.shrink_bytes(input, &strip_only).about(&label)?;
    let stripped_size = size_of_words(stripped.words.len());
    let (fingerprint, shrunk) = shrinker.fingerprint_bytes(input).about(&label)?;
    let shrunk_size = size_of_words(shrunk.words.len());
    console::warn_about(&label, &shrunk.warnings);
    let compressed = spvz::encode(input).about(&label)?;
    let shrunk_and_compressed = spvz::encode(&shrunk.bytes()).about(&label)?;

    count_opcodes(&module, opcodes);
    Ok(Measured {
        source,
        size,
        debug_info: size - stripped_size,
        dead_code: stripped_size.saturating_sub(shrunk_size),
        shrunk: shrunk_size,
        compressed: compressed.len() as u64,
        shrunk_and_compressed: shrunk_and_compressed.len() as u64,
        sections: section_sizes(&module, size),
        fingerprint,
    })
}

fn parse(input: &[u8]) -> crate::Result<Module> {
    let mut module = Module::default();
    module.read(&bytes::words(input)?)?;
    Ok(module)
}

fn count_opcodes(module: &Module, opcodes: &Mutex<OpcodeSizes>) {
    let mut opcodes = opcodes.lock().unwrap_or_else(PoisonError::into_inner);
    for id in module.ids() {
        *opcodes.entry(module.op(id)).or_default() += size_of_words(module.word_count(id));
    }
}

fn section_sizes(module: &Module, size: u64) -> [u64; SECTIONS.len()] {
    let sections = &module.sections;
    let header = size_of_words(HEADER_WORDS);
    let preamble = size_of_instructions(module, &sections.preamble);
    let debug = size_of_instructions(module, &sections.debug);
    let annotations = size_of_instructions(module, &sections.annotations);
    let declarations = size_of_instructions(module, &sections.declarations);
    let functions = size - header - preamble - debug - annotations - declarations;
    [
        header,
        preamble,
        debug,
        annotations,
        declarations,
        functions,
    ]
}

fn size_of_instructions(module: &Module, ids: &[Id]) -> u64 {
    size_of_words(ids.iter().map(|&id| module.word_count(id)).sum())
}

fn size_of_words(count: usize) -> u64 {
    count as u64 * size_of::<u32>() as u64
}
