//! `tests/binaries` holds the hazards and the cases as modules, so that `cargo test` needs no assembler.

use std::path::{Path, PathBuf};

use rayon::prelude::*;

use crate::cases::Numbering;
use crate::support::corpus::{
    MODULES, binary_of, case_sources, env_of, files, has_extension, hazard_sources, path,
};
use crate::support::is_renewing;
use crate::support::tools::{compile, try_assemble, validate};
use crate::support::words::to_bytes;

fn sources() -> Vec<PathBuf> {
    [hazard_sources(), case_sources()].concat()
}

/// The binaries whose sources are gone.
fn orphans() -> Vec<PathBuf> {
    let wanted: Vec<PathBuf> = sources().iter().map(|source| binary_of(source)).collect();
    let mut found = files(&path("tests/binaries"));
    found.retain(|binary| !wanted.contains(binary));
    found
}

fn build(source: &Path) -> Result<Vec<u32>, String> {
    let text = std::fs::read_to_string(source).unwrap();
    let env = env_of(&text);
    let words = if has_extension(source, "comp") {
        compile(&text)
    } else if source.starts_with(path("tests/cases")) {
        try_assemble(&Numbering::of(&text).numbered(&text), env)?
    } else {
        try_assemble(&text, env)?
    };
    validate(&words, env)?;
    Ok(words)
}

fn check_or_renew(source: &Path) {
    let words =
        build(source).unwrap_or_else(|complaint| panic!("{}: {complaint}", source.display()));
    let binary = binary_of(source);
    if is_renewing() {
        std::fs::write(&binary, to_bytes(&words)).unwrap();
    }
    assert!(
        std::fs::read(&binary).ok() == Some(to_bytes(&words)),
        "{} is out of date: run `tests/renew`",
        binary.display()
    );
}

#[test]
fn every_binary_has_a_source() {
    if is_renewing() {
        for orphan in orphans() {
            std::fs::remove_file(orphan).unwrap();
        }
    }
    let orphans = orphans();
    assert!(orphans.is_empty(), "{orphans:?}: run `tests/renew`");
}

mod pinned_tools {
    use super::*;

    #[test]
    #[ignore = "needs spirv-tools and glslang"]
    fn every_binary_is_valid_and_fresh() {
        sources()
            .par_iter()
            .for_each(|source| check_or_renew(source));
    }

    #[test]
    #[ignore = "needs spirv-tools"]
    fn the_bundled_modules_are_valid() {
        for module in MODULES.iter() {
            module.assert_valid(&module.words, "glslang");
        }
    }
}
