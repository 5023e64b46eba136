//! People store fingerprints and files, so `tests/golden` pins them.
//!
//! `frozen.b3` lists the fixtures that belong to a release. A scheme whose pins are not in it is still open: its
//! fingerprints may change, and `tests/renew` then rewrites the pins.

use std::fmt::Write;
use std::path::PathBuf;

use spvmin::{Fingerprint, fingerprint_bytes};

use crate::archive::{Files, packed, unpacked};
use crate::support::corpus::{binary_of, case_sources, path};
use crate::support::is_renewing;

/// The cases as they were when the pins were last written. It stays as it is while the scheme is a released one, so
/// that the cases are free to change.
const CASES_ARCHIVE: &str = "passes.spvpack";

struct FrozenFile {
    name: String,
    hash: String,
}

fn golden(name: &str) -> PathBuf {
    path("tests/golden").join(name)
}

fn frozen_files() -> Vec<FrozenFile> {
    let listing = std::fs::read_to_string(golden("frozen.b3")).unwrap();
    let parse = |line: &str| {
        let (hash, name) = line.split_once("  ").unwrap();
        FrozenFile {
            name: name.to_owned(),
            hash: hash.to_owned(),
        }
    };
    listing.lines().map(parse).collect()
}

fn pins_name(scheme: u32) -> String {
    format!("fingerprints-v{scheme}.txt")
}

fn is_released(scheme: u32) -> bool {
    let pins = pins_name(scheme);
    frozen_files().iter().any(|file| file.name == pins)
}

fn contents_of(archive: &str) -> Files {
    unpacked(&std::fs::read(golden(archive)).unwrap()).unwrap()
}

fn present_cases() -> Files {
    let mut cases = Files::new();
    for source in case_sources() {
        let binary = binary_of(&source);
        let name = format!("cases/{}", binary.file_name().unwrap().display());
        cases.insert(name, std::fs::read(&binary).unwrap());
    }
    cases
}

/// The modules whose fingerprints are pinned, with their names.
pub fn pinned_modules() -> Vec<(String, Vec<u8>)> {
    ["v1.spvpack", CASES_ARCHIVE]
        .into_iter()
        .flat_map(contents_of)
        .filter(|(_, bytes)| fingerprint_bytes(bytes).is_ok())
        .collect()
}

fn present_fingerprints() -> String {
    let mut listing = String::new();
    for (name, bytes) in pinned_modules() {
        writeln!(listing, "{}  {name}", fingerprint_bytes(&bytes).unwrap()).unwrap();
    }
    listing
}

#[test]
fn fingerprints_change_only_with_the_scheme() {
    let scheme = Fingerprint::SCHEME;
    let pins = golden(&pins_name(scheme));
    let match_the_pins = || std::fs::read_to_string(&pins).ok() == Some(present_fingerprints());
    if is_released(scheme) {
        assert!(
            match_the_pins(),
            "fingerprints have changed, but scheme {scheme} is released and its pins stay as they are: \
             raise `Fingerprint::SCHEME`, then run `tests/renew`"
        );
        return;
    }

    if is_renewing() {
        std::fs::write(golden(CASES_ARCHIVE), packed(&present_cases())).unwrap();
        std::fs::write(&pins, present_fingerprints()).unwrap();
    }
    assert!(
        contents_of(CASES_ARCHIVE) == present_cases(),
        "the cases have changed: run `tests/renew`"
    );
    assert!(
        match_the_pins(),
        "the fingerprints of the open scheme {scheme} have changed: if that is meant, run `tests/renew`"
    );
}

#[test]
fn every_earlier_scheme_is_frozen() {
    for scheme in 1..Fingerprint::SCHEME {
        assert!(
            is_released(scheme),
            "scheme {scheme} is not in frozen.b3, so it is still open and needs no successor"
        );
    }
}

#[test]
fn the_fixtures_of_a_release_never_change() {
    for file in frozen_files() {
        let bytes = std::fs::read(golden(&file.name))
            .unwrap_or_else(|cause| panic!("{}: {cause}", file.name));
        assert!(
            blake3::hash(&bytes).to_string() == file.hash,
            "tests/golden/{} belongs to a release: restore it",
            file.name
        );
    }
}
