//! The bundled modules, hazards and cases.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use rayon::prelude::*;

use super::tools::{are_tools_unpinned, report_too_new, try_assemble, validate};
use super::words::from_bytes;

pub struct Sample {
    pub name: String,
    /// The target of `spirv-as` and `spirv-val`.
    pub env: String,
    /// The source of a hazard or a case. Empty for the bundled modules.
    pub text: String,
    pub words: Vec<u32>,
}

impl Sample {
    fn new(name: &str, text: String, words: Vec<u32>) -> Self {
        Self {
            name: name.to_owned(),
            env: env_of(&text).to_owned(),
            text,
            words,
        }
    }

    /// Assembles and validates `text`. Gives `None` only if the tools are not the pinned ones, and reject it.
    pub fn assembled(source: &Path, text: String) -> Option<Self> {
        let env = env_of(&text);
        match assemble_valid(&text, env) {
            Ok(words) => Some(Self::new(stem(source), text, words)),
            Err(_) if are_tools_unpinned() => {
                report_too_new(stem(source));
                None
            }
            Err(complaint) => panic!("{}: {complaint}", source.display()),
        }
    }

    /// Reads a hazard or a case with its committed binary, which needs no tool.
    fn committed(source: &Path) -> Self {
        let binary = binary_of(source);
        let bytes = std::fs::read(&binary).unwrap_or_else(|cause| {
            panic!("{}: {cause}; `tests/renew` makes it", binary.display())
        });
        let text = std::fs::read_to_string(source).unwrap();
        Self::new(stem(source), text, from_bytes(bytes))
    }

    /// False only if the tools are not the pinned ones, and reject it.
    pub fn suits_the_tools(&self) -> bool {
        if are_tools_unpinned() && validate(&self.words, &self.env).is_err() {
            report_too_new(&self.name);
            return false;
        }
        true
    }

    #[track_caller]
    pub fn assert_valid(&self, output: &[u32], after: impl std::fmt::Debug) {
        if let Err(complaint) = validate(output, &self.env) {
            panic!("{} is invalid after {after:?}: {complaint}", self.name);
        }
    }
}

/// The values of the comment lines `; key: value`.
pub fn directives<'a>(text: &'a str, key: &'a str) -> impl Iterator<Item = &'a str> {
    text.lines().filter_map(move |line| {
        line.strip_prefix("; ")?
            .strip_prefix(key)?
            .strip_prefix(": ")
    })
}

/// The target that a source's `env` line names.
pub fn env_of(text: &str) -> &str {
    directives(text, "env").next().unwrap_or("vulkan1.2")
}

fn assemble_valid(text: &str, env: &str) -> Result<Vec<u32>, String> {
    let words = try_assemble(text, env)?;
    validate(&words, env)?;
    Ok(words)
}

fn stem(file: &Path) -> &str {
    file.file_stem().unwrap().to_str().unwrap()
}

pub fn has_extension(file: &Path, extension: &str) -> bool {
    file.extension().is_some_and(|found| found == extension)
}

pub fn path(relative: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(relative)
}

/// All files below a folder, sorted.
pub fn files(folder: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let mut found: Vec<PathBuf> = entries
        .flat_map(|path| {
            if path.is_dir() {
                files(&path)
            } else {
                vec![path]
            }
        })
        .collect();
    found.sort();
    found
}

/// A file of `corpus/modules`.
pub fn module_bytes(name: &str) -> Vec<u8> {
    std::fs::read(path("corpus/modules").join(name)).unwrap()
}

pub fn module(name: &str) -> Vec<u32> {
    from_bytes(module_bytes(name))
}

pub fn hazard_sources() -> Vec<PathBuf> {
    files(&path("corpus/hazards"))
}

/// The assembly and the GLSL in `tests/cases`.
pub fn case_sources() -> Vec<PathBuf> {
    let mut sources = files(&path("tests/cases"));
    sources.retain(|file| has_extension(file, "spvasm") || has_extension(file, "comp"));
    sources
}

/// Where the module that is made from a hazard's or a case's source is committed.
pub fn binary_of(source: &Path) -> PathBuf {
    let folder = source.parent().unwrap().file_name().unwrap();
    let name = source.file_name().unwrap().to_str().unwrap();
    let name = name.strip_suffix(".spvasm").unwrap_or(name);
    path("tests/binaries")
        .join(folder)
        .join(format!("{name}.spv"))
}

fn hazards() -> Vec<Sample> {
    hazard_sources()
        .iter()
        .map(|source| Sample::committed(source))
        .filter(Sample::suits_the_tools)
        .collect()
}

fn cases() -> Vec<Sample> {
    case_sources()
        .iter()
        .map(|source| Sample::committed(source))
        .collect()
}

fn bundled_modules() -> Vec<Sample> {
    let root = path("corpus/modules");
    let mut modules = Vec::new();
    for file in files(&root) {
        let relative = file.strip_prefix(&root).unwrap();
        let name = relative.to_str().unwrap().replace('\\', "/");
        modules.push(Sample::new(&name, String::new(), module(&name)));
    }
    modules.retain(Sample::suits_the_tools);
    modules
}

// These load without rayon, whose work stealing could re-enter the lock.
pub static HAZARDS: LazyLock<Vec<Sample>> = LazyLock::new(hazards);
pub static CASES: LazyLock<Vec<Sample>> = LazyLock::new(cases);
pub static MODULES: LazyLock<Vec<Sample>> = LazyLock::new(bundled_modules);

pub fn samples() -> Vec<&'static Sample> {
    HAZARDS.iter().chain(MODULES.iter()).collect()
}

pub fn for_each_sample(check: impl Fn(&Sample) + Sync + Send) {
    samples().into_par_iter().for_each(check);
}
