//! The bundled modules and hazards.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use rayon::prelude::*;

use super::tools::{try_assemble, unless_too_new, validate};
use super::words::from_bytes;

pub struct Sample {
    pub name: String,
    /// The target of `spirv-as` and `spirv-val`.
    pub env: String,
    /// Empty unless it was assembled.
    pub text: String,
    pub words: Vec<u32>,
}

impl Sample {
    pub fn assembled(path: &Path, text: String) -> Option<Self> {
        let name = path.file_stem().unwrap().to_str().unwrap().to_owned();
        let env = directives(&text, "env")
            .next()
            .unwrap_or("vulkan1.2")
            .to_owned();
        let words =
            try_assemble(&text, &env).and_then(|words| validate(&words, &env).map(|()| words));
        unless_too_new(&name, words).map(|words| Self {
            name,
            env,
            text,
            words,
        })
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

// These load without rayon, whose work stealing could re-enter the lock.
pub static HAZARDS: LazyLock<Vec<Sample>> = LazyLock::new(|| {
    let load = |path: &PathBuf| Sample::assembled(path, std::fs::read_to_string(path).unwrap());
    files(&path("corpus/hazards"))
        .iter()
        .filter_map(load)
        .collect()
});

pub static MODULES: LazyLock<Vec<Sample>> = LazyLock::new(|| {
    let root = path("corpus/modules");
    let load = |path: &PathBuf| {
        let name = path
            .strip_prefix(&root)
            .unwrap()
            .to_str()
            .unwrap()
            .replace('\\', "/");
        let (words, env) = (module(&name), "vulkan1.2".to_owned());
        unless_too_new(&name, validate(&words, &env)).map(|()| Sample {
            name,
            env,
            text: String::new(),
            words,
        })
    };
    files(&root).iter().filter_map(load).collect()
});

pub fn samples() -> Vec<&'static Sample> {
    HAZARDS.iter().chain(MODULES.iter()).collect()
}

pub fn for_each_sample(check: impl Fn(&Sample) + Sync + Send) {
    samples().into_par_iter().for_each(check);
}
