//! `spvmin hash --key`, `--migrate`, and `dedupe` on what earlier schemes left behind.
//!
//! `tests/golden/scheme-2` holds inputs, and what the release with that scheme wrote for them. The other `scheme-N`
//! hold what later releases wrote for the same inputs.

use serde_json::Value;
use spvmin::{Fingerprint, fingerprint_bytes, key_bytes};

use crate::support::corpus::{files, path};
use crate::support::programs::{SPVMIN, Sandbox, is_unix};

const STORED_SCHEMES: [u32; 3] = [2, 3, 4];

fn released_with(scheme: u32) -> Sandbox {
    let sandbox = Sandbox::new();
    let copy_folder = |scheme: u32| {
        let root = path(&format!("tests/golden/scheme-{scheme}"));
        for file in files(&root) {
            sandbox.write(
                file.strip_prefix(&root).unwrap().to_str().unwrap(),
                std::fs::read(&file).unwrap(),
            );
        }
    };
    copy_folder(2);
    std::fs::remove_dir_all(sandbox.path("unique")).unwrap();
    copy_folder(scheme);
    sandbox
}

fn released() -> Sandbox {
    released_with(2)
}

fn text(sandbox: &Sandbox, name: &str) -> String {
    String::from_utf8(sandbox.read(name)).unwrap()
}

/// Each line of the stored listing, with what `hash` and `hash --key` now print for the same module.
fn expected(sandbox: &Sandbox) -> Vec<String> {
    let inputs = "shaders all.spvpack two.h one.h cache.foz";
    let [present, keys] =
        ["", "--key"].map(|flag| sandbox.spvmin(&format!("hash {flag} {inputs}")).succeeds());
    let hash_of = |listing: &str, name: &str| {
        listing
            .lines()
            .find_map(|line| line.strip_suffix(name)?.strip_suffix("  "))
            .unwrap()
            .to_owned()
    };
    let line = |(old, name)| {
        format!(
            "{old}  {}  {}  {name}",
            hash_of(present.text(), name),
            hash_of(keys.text(), name)
        )
    };
    text(sandbox, "listing.txt")
        .lines()
        .map(|stored| line(stored.split_once("  ").unwrap()))
        .collect()
}

fn migrated(sandbox: &Sandbox, old: impl AsRef<[u8]>) -> Vec<String> {
    sandbox.write("old", old);
    sandbox
        .spvmin("hash --migrate old")
        .succeeds()
        .text()
        .lines()
        .map(String::from)
        .collect()
}

fn utf16(text: &str) -> Vec<u8> {
    "\u{feff}"
        .encode_utf16()
        .chain(text.encode_utf16())
        .flat_map(u16::to_le_bytes)
        .collect()
}

#[test]
fn hash_prints_keys_and_names_the_modules_that_have_none() {
    let sandbox = Sandbox::new();
    let mut newer = sandbox.read("in/a.spv");
    let key = key_bytes(&newer).unwrap();
    newer[5] = 7;
    sandbox.write("newer.spv", &newer);
    let ran = sandbox
        .spvmin("hash --key newer.spv in/a.spv")
        .fails(1, &["newer.spv: unknown SPIR-V version 1.7"]);
    assert_eq!(ran.text(), format!("{key}  in/a.spv\n"));

    let old = format!("v1-{}", "0".repeat(64));
    let ran = sandbox.run(
        SPVMIN,
        ["hash", "--migrate", "-"],
        format!("{old}  newer.spv").as_bytes(),
    );
    let line = format!(
        "{old}  {}  -  newer.spv\n",
        fingerprint_bytes(&newer).unwrap()
    );
    assert_eq!(
        ran.fails(1, &["newer.spv: unknown SPIR-V version"]).text(),
        line
    );
}

#[test]
fn a_listing_migrates_however_it_was_saved() {
    let sandbox = released();
    let (listing, expected) = (text(&sandbox, "listing.txt"), expected(&sandbox));
    for mark in [
        "shaders/with space.spv",
        "all.spvpack:",
        "two.h:",
        "one.h",
        "cache.foz:",
    ] {
        assert!(listing.contains(mark), "{mark}");
    }
    let windows = listing.replace('\n', "\r\n");
    let spaced = format!("# shaders\n\n{}", listing.replace('\n', " \n \n"));
    for saved in [
        &listing,
        &windows,
        &format!("\u{feff}{windows}"),
        &spaced,
        listing.trim_end(),
    ] {
        assert_eq!(migrated(&sandbox, saved), expected);
    }
    assert_eq!(migrated(&sandbox, utf16(&windows)), expected);
}

#[test]
fn names_are_found_with_backslashes_escapes_and_colons() {
    let sandbox = Sandbox::new();
    let (old, module) = (
        format!("v1-{}", "a".repeat(64)),
        sandbox.read("in/deep/b.spv"),
    );
    let hashes = format!(
        "{old}  {}  {}",
        fingerprint_bytes(&module).unwrap(),
        key_bytes(&module).unwrap()
    );
    let from_windows = format!("\\{old}  in\\\\deep\\\\b.spv\n{old}  in\\deep\\b.spv\n");
    assert_eq!(
        migrated(&sandbox, from_windows),
        vec![format!("\\{hashes}  in\\\\deep\\\\b.spv"); 2]
    );
    if is_unix() {
        sandbox.write("odd/a:b\\c\n\u{1b}.spv", &module);
        sandbox.spvmin("pack odd -o x:y.spvpack").succeeds();
        for name in [r"odd/a:b\\c\n\u{1b}.spv", r"x:y.spvpack:a:b\\c\n\u{1b}.spv"] {
            assert_eq!(
                migrated(&sandbox, format!("\\{old}  {name}")),
                [format!("\\{hashes}  {name}")]
            );
        }
    }
}

#[test]
fn what_each_released_scheme_stored_migrates() {
    for scheme in STORED_SCHEMES {
        let sandbox = released_with(scheme);
        let mut expected = expected(&sandbox);
        assert!(
            expected
                .iter()
                .all(|line| line.starts_with(&format!("v{scheme}-")))
        );
        assert_eq!(migrated(&sandbox, sandbox.read("listing.txt")), expected);

        let mut from_manifest = migrated(&sandbox, sandbox.read("unique/manifest.json"));
        from_manifest.sort();
        expected.sort();
        assert_eq!(from_manifest, expected);
    }
}

#[test]
fn a_manifest_migrates() {
    let sandbox = released();
    let (manifest, mut expected) = (text(&sandbox, "unique/manifest.json"), expected(&sandbox));
    expected.sort();
    for saved in [
        manifest.clone().into_bytes(),
        utf16(&manifest.replace('\n', "\r\n")),
    ] {
        let mut lines = migrated(&sandbox, saved);
        lines.sort();
        assert_eq!(lines, expected);
    }
}

#[test]
fn what_hash_printed_as_json_migrates() {
    let sandbox = released();
    let inputs = "shaders all.spvpack two.h one.h cache.foz";
    let expected = migrated(
        &sandbox,
        sandbox.spvmin(&format!("hash {inputs}")).succeeds().stdout,
    );
    let json = sandbox.spvmin(&format!("hash --json {inputs}")).succeeds();
    assert_eq!(migrated(&sandbox, json.text()), expected);
    assert_eq!(
        migrated(&sandbox, utf16(&json.text().replace('\n', "\r\n"))),
        expected
    );

    sandbox.write(
        "old",
        json.text().replacen("\"fingerprint\"", "\"other\"", 1),
    );
    let ran = sandbox
        .spvmin("hash --migrate old")
        .fails(1, &["old: module 1 "]);
    assert_eq!(Vec::from_iter(ran.text().lines()), expected[1..]);
    sandbox.write("old", &json.stdout[..100]);
    sandbox
        .spvmin("hash --migrate old")
        .fails(1, &["old: not valid JSON"]);
    sandbox.write(
        "old",
        sandbox
            .spvmin("hash --key --json shaders")
            .succeeds()
            .stdout,
    );
    sandbox
        .spvmin("hash --migrate old")
        .fails(1, &["holds no fingerprints"]);
}

#[test]
fn what_cannot_be_migrated_is_named() {
    let sandbox = released();
    let old = format!("v1-{}", "0".repeat(64));
    let lines = format!(
        "{old}  gone.spv\n{old}  all.spvpack:gone.spv\nnonsense\n{old}  -\n{old}  in/a.spv\n"
    );
    sandbox.write("old", lines);
    let complaints = [
        "gone.spv: no such file",
        "all.spvpack:gone.spv: the file holds no",
        "old: line 3",
        "standard input",
    ];
    assert_eq!(
        sandbox
            .spvmin("hash --migrate old")
            .fails(1, &complaints)
            .text()
            .lines()
            .count(),
        1
    );
    for (contents, complaint) in [
        ("", "holds no fingerprints"),
        ("{}", "has no version"),
        ("{\"version\":2}", "version 2"),
    ] {
        sandbox.write("old", contents);
        sandbox
            .spvmin("hash --migrate old")
            .fails(1, &["old: ", complaint]);
    }
    sandbox.write(
        "old",
        format!("v{}-{}  in/a.spv", Fingerprint::SCHEME, "0".repeat(64)),
    );
    assert!(
        sandbox
            .spvmin("hash --migrate old")
            .succeeds()
            .stderr
            .contains("in/a.spv: has changed")
    );
    sandbox
        .spvmin("hash --migrate old in")
        .fails(2, &["cannot be used with"]);
}

#[test]
fn dedupe_keeps_what_an_earlier_scheme_stored() {
    for scheme in 1..Fingerprint::SCHEME {
        let sandbox = released_with(scheme.max(2));
        // Scheme 1 wrote the same files under its own number.
        let renamed = |text: &str| text.replace("v2-", &format!("v{scheme}-"));
        let manifest = renamed(&text(&sandbox, "unique/manifest.json"))
            .replace("\": 2,", &format!("\": {scheme},"));
        sandbox
            .tree("unique")
            .iter()
            .for_each(|(name, copy)| sandbox.write(&renamed(&format!("out/{name}")), copy));
        sandbox.write("out/manifest.json", &manifest);
        let mut stored = sandbox.tree("out");
        let kept = format!("manifest.v{scheme}.json");
        stored
            .remove("manifest.json")
            .map(|contents| stored.insert(kept.clone(), contents));

        assert!(
            sandbox
                .spvmin("dedupe in -o out")
                .succeeds()
                .stderr
                .contains(&kept)
        );
        sandbox.spvmin("dedupe in -o out").succeeds();
        let after = sandbox.tree("out");
        assert!(
            stored
                .iter()
                .all(|(name, contents)| after.get(name) == Some(contents))
        );
        assert_eq!(after.len(), stored.len() + 3);
        let new: Value = serde_json::from_slice(&after["manifest.json"]).unwrap();
        assert_eq!(
            (&new["scheme"], new["copies"].as_object().unwrap().len()),
            (&Fingerprint::SCHEME.into(), 2)
        );
        sandbox
            .spvmin(&format!("hash --migrate out/{kept}"))
            .succeeds();

        // The earlier release has run here once more.
        sandbox.write("out/manifest.json", format!("{manifest}\n"));
        sandbox.spvmin("dedupe in -o out").succeeds();
        assert_eq!(text(&sandbox, &format!("out/{kept}")), manifest);
        assert_eq!(
            text(&sandbox, &format!("out/manifest.v{scheme}-2.json")),
            format!("{manifest}\n")
        );
    }
}

#[test]
fn dedupe_keeps_a_manifest_that_is_not_its_own() {
    let sandbox = Sandbox::new();
    sandbox.write("out/manifest.json", "{\"name\": \"game\"}");
    sandbox.spvmin("dedupe in -o out").succeeds();
    assert_eq!(
        text(&sandbox, "out/manifest.old.json"),
        "{\"name\": \"game\"}"
    );
}
