//! `spvmin hash` and `spvmin dedupe`.

use serde_json::{Value, json};
use spvmin::{Options, fingerprint_bytes};

use crate::cli_shrink::expected;
use crate::support::corpus::module_bytes;
use crate::support::programs::{SPVMIN, Sandbox, is_unix};

fn with_repeats() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("in/again.spv", sandbox.read("in/a.spv"));
    for (name, build) in [("m1", "lines"), ("m2", "bare"), ("m3", "lines")] {
        sandbox.write(
            &format!("in/{name}.spv"),
            module_bytes(&format!("debug/{build}.frag.spv")),
        );
    }
    sandbox
}

#[test]
fn hash_prints_like_sha256sum() {
    let sandbox = Sandbox::new();
    let fingerprint = fingerprint_bytes(&sandbox.read("in/a.spv")).unwrap();
    sandbox.write("bad.spv", "");
    assert_eq!(
        sandbox
            .spvmin("hash bad.spv in/a.spv")
            .fails(1, &["bad.spv: "])
            .text(),
        format!("{fingerprint}  in/a.spv\n")
    );
    assert_eq!(
        sandbox
            .run(SPVMIN, ["hash"], &sandbox.read("in/a.spv"))
            .succeeds()
            .text(),
        format!("{fingerprint}  -\n")
    );
    if is_unix() {
        sandbox.write("odd/two\nlines.spv", sandbox.read("in/a.spv"));
        assert_eq!(
            sandbox.spvmin("hash odd").text(),
            format!("\\{fingerprint}  odd/two\\nlines.spv\n")
        );
    }
}

#[test]
fn groups_tell_identical_from_equivalent() {
    let sandbox = with_repeats();
    let size = |name| sandbox.read(name).len();
    let report: Value = serde_json::from_slice(
        &sandbox
            .spvmin("dedupe in in/a.spv --json")
            .succeeds()
            .stdout,
    )
    .unwrap();
    let wasted = 2 * size("in/m1.spv") + size("in/a.spv");
    assert_eq!(
        [
            &report["modules"],
            &report["distinct"],
            &report["wasted_bytes"]
        ],
        [6, 3, wasted]
    );
    let summary = |group: &Value| {
        json!([
            group["kind"],
            group["modules"]
                .as_array()
                .unwrap()
                .iter()
                .map(|m| &m["variant"])
                .collect::<Vec<_>>()
        ])
    };
    let groups: Value = report["groups"]
        .as_array()
        .unwrap()
        .iter()
        .map(summary)
        .collect();
    assert_eq!(
        groups,
        json!([["equivalent", [1, 2, 1]], ["identical", [1, 1]]])
    );
    assert!(
        sandbox
            .spvmin("dedupe in")
            .succeeds()
            .text()
            .contains("2 identical modules")
    );
}

#[test]
fn the_manifest_leads_from_every_input_to_its_shrunk_copy() {
    let sandbox = with_repeats();
    let before = sandbox.tree("in");
    sandbox.spvmin("dedupe in -o out").succeeds();
    let manifest: Value = serde_json::from_slice(&sandbox.read("out/manifest.json")).unwrap();
    let copies = manifest["copies"].as_object().unwrap();
    assert_eq!((copies.len(), sandbox.names("out").len()), (6, 3 + 1));
    for (input, copy) in copies {
        assert_eq!(
            sandbox.read(&format!("out/{}", copy.as_str().unwrap())),
            expected(&sandbox.read(input), &Options::default())
        );
    }
    assert_eq!(sandbox.tree("in"), before);
    sandbox
        .spvmin("dedupe out -o out")
        .fails(2, &["would overwrite the input"]);
}
