//! `--json` on every command: one object, with its failures.

use serde_json::{Value, json};
use spvmin::cache::{Cache, Options};

use crate::support::programs::Sandbox;

fn with_outputs() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.spvmin("pack in -o all.spvpack").succeeds();
    sandbox.spvmin("compress in -o small").succeeds();
    sandbox.write("hashes.txt", sandbox.spvmin("hash in").stdout);
    let cache = Cache::open(sandbox.path("cache"), &Options::default()).unwrap();
    cache.put(b"a", &sandbox.read("in/a.spv")).unwrap();
    cache.close().unwrap();
    sandbox
}

fn fields(object: &Value) -> Vec<&str> {
    object
        .as_object()
        .unwrap()
        .keys()
        .map(String::as_str)
        .collect()
}

/// Each command, and a good input for it.
const COMMANDS: [(&str, &str); 16] = [
    ("shrink {} -o shrunk", "in"),
    ("compress {} -o compressed", "in"),
    ("decompress {} -o decompressed", "small"),
    ("extract {} -o extracted", "in/a.spv"),
    ("hash --key {}", "in"),
    ("hash --migrate {}", "hashes.txt"),
    ("dedupe {}", "in"),
    ("diff in {}", "all.spvpack"),
    ("pack {} -o new.spvpack", "in"),
    ("unpack {} -o unpacked", "all.spvpack"),
    ("list {}", "all.spvpack"),
    ("verify {}", "all.spvpack"),
    ("stats {}", "in"),
    ("stats --passes {}", "in"),
    ("cache compact {}", "cache"),
    ("cache merge {} -o merged", "cache"),
];

#[test]
fn every_command_has_the_same_fields_whether_or_not_it_fails() {
    let sandbox = with_outputs();
    for (command, input) in COMMANDS {
        let run = |input| sandbox.spvmin(&format!("{} --json", command.replace("{}", input)));
        let good = run(input).succeeds().json();
        assert_eq!(good["failed"], 0, "{command}");
        assert_eq!(good["failures"], json!([]), "{command}");

        let ran = run("missing").fails(1, &["missing: "]);
        let bad = ran.json();
        assert_eq!(fields(&bad), fields(&good), "{command}");
        assert_eq!(bad["failed"], 1, "{command}: {bad}");
        assert_eq!(bad["failures"][0]["path"], "missing", "{command}");
        assert!(
            ran.stderr
                .contains(bad["failures"][0]["message"].as_str().unwrap())
        );
    }
}

#[test]
fn the_figures_are_those_of_the_files() {
    let sandbox = with_outputs();
    let size = |name| sandbox.read(name).len();
    let json = |command: &str| {
        sandbox
            .spvmin(&format!("{command} --json"))
            .succeeds()
            .json()
    };

    let packed = json("pack in -o new.spvpack");
    assert_eq!(packed["output"], "new.spvpack");
    assert_eq!(packed["entries"], 2);
    assert_eq!(
        packed["size_before"],
        size("in/a.spv") + size("in/deep/b.spv")
    );
    assert_eq!(packed["size_after"], size("new.spvpack"));
    assert_eq!(
        json("compress in/a.spv -o a.spvz")["size_after"],
        size("a.spvz")
    );
    assert_eq!(
        json("decompress a.spvz -o a.spv")["files"][0]["size_after"],
        size("in/a.spv")
    );
    assert_eq!(
        json("unpack all.spvpack deep/* -o out")["files"],
        json!([{ "name": "deep/b.spv", "output": "out/deep/b.spv" }])
    );
    assert_eq!(json("verify all.spvpack")["whole"], 2);
    assert_eq!(json("cache compact cache")["entries"], 1);
}

#[test]
fn one_bad_input_is_listed_once_beside_the_results() {
    let sandbox = Sandbox::new();
    sandbox.write("in/bad.spv", "");
    for command in [
        "compress in --shrink -o out",
        "pack in --shrink -o a.spvpack",
        "stats in",
    ] {
        let report = sandbox
            .spvmin(&format!("{command} --json"))
            .fails(1, &[])
            .json();
        assert_eq!(report["failed"], 1, "{command}");
        assert_eq!(report["failures"][0]["path"], "in/bad.spv");
    }
    let checked = sandbox
        .spvmin("shrink in --check --json")
        .fails(2, &[])
        .json();
    assert_eq!(checked["failed"], 1);
    assert_eq!(checked["files"].as_array().unwrap().len(), 2);
}

#[test]
fn verify_counts_and_names_what_is_damaged() {
    let sandbox = with_outputs();
    let mut archive = sandbox.read("all.spvpack");
    *archive.last_mut().unwrap() ^= 1;
    sandbox.write("all.spvpack", archive);
    let report = sandbox
        .spvmin("verify all.spvpack --json")
        .fails(1, &[])
        .json();
    assert_eq!(
        [&report["entries"], &report["whole"], &report["failed"]],
        [2, 0, 2]
    );
}

#[test]
fn json_is_never_mixed_with_another_output() {
    let sandbox = with_outputs();
    for command in [
        "compress in/a.spv -o -",
        "decompress small/a.spvz -o -",
        "pack in -o -",
        "unpack all.spvpack a.spv -o -",
        "stats in --html -",
    ] {
        let ran = sandbox.spvmin(&format!("{command} --json"));
        assert_eq!(ran.fails(2, &["standard output to itself"]).stdout, b"");
    }
    sandbox.spvmin("man --json").fails(2, &["--json"]);
}
