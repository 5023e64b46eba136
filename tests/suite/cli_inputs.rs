//! No input is passed over in silence, counted twice, or taken for what it is not.

use serde_json::Value;
use spvmin::Options;

use crate::archive::unpacked;
use crate::cli_plan::stocked;
use crate::cli_shrink::expected;
use crate::support::corpus::{module_bytes, path};
use crate::support::programs::Sandbox;

fn json(sandbox: &Sandbox, command: &str) -> Value {
    serde_json::from_slice(
        &sandbox
            .spvmin(&format!("{command} --json"))
            .succeeds()
            .stdout,
    )
    .unwrap()
}

#[test]
fn no_input_is_an_error_and_nothing_is_written() {
    let sandbox = stocked();
    sandbox.write("empty/notes.txt", "nothing here");
    sandbox.write(
        "none.spvpack",
        spvmin::pack::Writer::new().finish().unwrap(),
    );
    let before = sandbox.tree("");
    let readers = [
        "pack -o all.spvpack",
        "dedupe -o out",
        "dedupe",
        "hash",
        "hash --key",
        "stats",
    ];
    for command in readers
        .iter()
        .chain(&["shrink -o out", "shrink --in-place"])
    {
        sandbox
            .spvmin(&format!("-q {command} empty"))
            .fails(1, &["empty: no input"]);
    }
    for command in readers {
        sandbox
            .spvmin(&format!("{command} none.spvpack"))
            .fails(1, &["none.spvpack: no input"]);
    }
    sandbox
        .spvmin("shrink --check empty")
        .fails(2, &["no input"]);
    assert!(sandbox.tree("") == before && !sandbox.path("out").exists());
}

#[test]
fn a_search_leaves_the_output_out() {
    for (flags, output) in [
        ("", "in/all.spvpack"),
        ("--emit c-header", "./in/deep/../all.h"),
    ] {
        let sandbox = Sandbox::new();
        let command = format!("pack in --include * {flags} -o");
        sandbox.spvmin(&format!("{command} {output}")).succeeds();
        std::fs::remove_file(sandbox.path("in/a.spv")).unwrap();
        assert!(
            sandbox
                .spvmin(&format!("{command} {output}"))
                .succeeds()
                .stderr
                .contains("packed 1 file:")
        );
    }
}

#[test]
fn shaders_that_the_default_search_passes_over_are_counted() {
    let sandbox = stocked();
    let module = sandbox.read("in/a.spv");
    let list: String = module.iter().map(|byte| format!("{byte:#04x}, ")).collect();
    sandbox.write("in/c.spirv", &module);
    sandbox.write("in/deep/d.bin", &module);
    sandbox.write("in/e.spv.inc", list);
    sandbox.write("in/f.foz", sandbox.read("all.foz"));
    sandbox.write("in/a.h", sandbox.read("ours.h"));
    sandbox.write("in/notes.txt", "The magic number is 0x07230203.");
    let advice = r#"--include "*.spv" --include "*.bin" --include "*.foz" --include "*.spirv" --include "*.spv.inc""#;
    for command in [
        "shrink in -o out",
        "shrink in --check",
        "pack in -o all.spvpack",
        "hash in",
        "dedupe in",
        "stats in",
    ] {
        let stderr = sandbox.spvmin(command).stderr;
        let lines: Vec<&str> = stderr
            .lines()
            .filter(|line| line.contains("--include"))
            .collect();
        assert!(
            matches!(lines[..], [only] if only.contains("4 files") && only.ends_with(advice)),
            "{command}: {stderr}"
        );
    }
    let all = sandbox
        .spvmin(&format!("hash in {}", advice.replace('"', "")))
        .succeeds();
    assert!(
        all.text().lines().count() == 5 + 8 && all.stderr.is_empty(),
        "{all:?}"
    );
    assert!(
        sandbox
            .spvmin("hash in in/c.spirv")
            .succeeds()
            .stderr
            .contains("3 files")
    );
}

#[test]
fn entries_behind_a_damaged_size_are_kept_or_their_loss_is_reported() {
    let sandbox = Sandbox::new();
    let damaged = std::fs::read(path("tests/fossilize/damaged-size.foz")).unwrap();
    let tail = &damaged[damaged.len() - 6000..];
    for command in [
        "shrink b.foz -o ./b.foz",
        "shrink b.foz -o in/..",
        "shrink b.foz --in-place",
    ] {
        sandbox.write("b.foz", &damaged);
        sandbox.spvmin(command).succeeds();
        assert!(sandbox.read("b.foz").ends_with(tail), "{command}");
    }
    for flags in ["", "--shrink"] {
        sandbox
            .spvmin(&format!("pack b.foz {flags} -o all.spvpack"))
            .succeeds();
        assert!(
            sandbox
                .spvmin("unpack all.spvpack -o -")
                .succeeds()
                .stdout
                .ends_with(tail)
        );
    }
    for command in [
        "shrink b.foz -o c.foz",
        "hash in b.foz",
        "dedupe in b.foz -o out",
        "stats in b.foz",
        "list b.foz",
    ] {
        assert!(
            sandbox
                .spvmin(&format!("--quiet {command}"))
                .succeeds()
                .stderr
                .contains("cut-off"),
            "{command}"
        );
    }
    sandbox
        .spvmin("verify b.foz")
        .fails(1, &["b.foz", "cut-off"]);
}

#[test]
fn a_fossilize_archive_is_listed_and_verified() {
    let sandbox = stocked();
    let listing = sandbox.spvmin("list all.foz").succeeds();
    assert!(listing.text().lines().count() == 8 && listing.text().contains("  a3f1bffc656cb8ab\n"));
    let sizes = json(&sandbox, "list all.foz")["entries"]
        .as_array()
        .unwrap()
        .iter()
        .map(|row| row["size"].as_u64().unwrap())
        .sum::<u64>();
    assert_eq!(sizes, 5580);
    sandbox.spvmin("verify all.foz").succeeds();
    let mut damaged = std::fs::read(path("tests/fossilize/compressed.foz")).unwrap();
    damaged[100] ^= 1;
    sandbox.write("all.foz", damaged);
    sandbox
        .spvmin("verify all.foz")
        .fails(1, &["at byte 16", "checksum"]);
}

#[test]
fn names_that_could_not_be_unpacked_are_refused_or_reported() {
    let sandbox = stocked();
    let module = sandbox.read("in/a.spv");
    sandbox.spvmin("pack all.foz -o fossil.spvpack").succeeds();
    for (number, name) in [
        "all.foz/extra.spv",
        "all.foz/0123456789abcdef.spv",
        "all.foz/deep/extra.spv",
    ]
    .into_iter()
    .enumerate()
    {
        sandbox.write(&format!("{number}/{name}"), &module);
        for fossil in ["all.foz", "fossil.spvpack"] {
            sandbox
                .spvmin(&format!("pack {fossil} {number} -o new.spvpack"))
                .fails(1, &[name, "not written"]);
        }
        // Earlier releases wrote such archives.
        let mut writer = spvmin::pack::Writer::new();
        unpacked(&sandbox.read("fossil.spvpack"))
            .unwrap()
            .iter()
            .for_each(|(name, bytes)| writer.add(name, bytes).unwrap());
        writer.add(name, &module).unwrap();
        sandbox.write("old.spvpack", writer.finish().unwrap());
        sandbox
            .spvmin("unpack old.spvpack -o out")
            .fails(1, &[name, "by name"]);
        assert_eq!(sandbox.read("out/all.foz"), sandbox.read("all.foz"));
        assert_eq!(
            sandbox
                .spvmin(&format!("unpack old.spvpack {name} -o -"))
                .succeeds()
                .stdout,
            module
        );
    }
}

#[test]
fn unpack_takes_globs() {
    let sandbox = stocked();
    sandbox.write("in/[x].spv", sandbox.read("in/a.spv"));
    sandbox.spvmin("pack in all.foz -o all.spvpack").succeeds();
    let cases = [
        ("deep/* a.sp? a.spv", &["a.spv", "deep/b.spv"][..]),
        ("[x].spv", &["[x].spv"]),
        ("*.foz", &["all.foz"]),
    ];
    for (number, (patterns, names)) in cases.into_iter().enumerate() {
        sandbox
            .spvmin(&format!("unpack all.spvpack {patterns} -o {number}"))
            .succeeds();
        assert_eq!(sandbox.names(&number.to_string()), names);
    }
    sandbox
        .spvmin("unpack all.spvpack *.txt -o out")
        .fails(1, &["no entry is named *.txt"]);
    sandbox
        .spvmin("unpack all.spvpack *.spv -o -")
        .fails(2, &["exactly one"]);
}

#[test]
fn a_file_is_not_its_own_duplicate() {
    let sandbox = Sandbox::new();
    std::fs::hard_link(sandbox.path("in/a.spv"), sandbox.path("in/hard.spv")).unwrap();
    #[cfg(unix)]
    std::os::unix::fs::symlink("a.spv", sandbox.path("in/soft.spv")).unwrap();
    let report = json(&sandbox, "dedupe in ./in -o out");
    assert_eq!(
        [
            &report["modules"],
            &report["distinct"],
            &report["wasted_bytes"]
        ],
        [2, 2, 0]
    );
    let manifest: Value = serde_json::from_slice(&sandbox.read("out/manifest.json")).unwrap();
    let copy = |name: &str| {
        manifest["copies"][std::path::Path::new("in").join(name).to_str().unwrap()]
            .as_str()
            .unwrap()
            .to_owned()
    };
    assert_eq!(copy("hard.spv"), copy("a.spv"));
    assert_eq!(json(&sandbox, "stats in ./in")["waste"][2]["bytes"], 0);
}

#[test]
fn dedupe_keeps_what_it_is_told_to_and_does_not_mix_it_up() {
    let sandbox = Sandbox::new();
    let named = module_bytes("debug/debug-source.frag.spv");
    sandbox.write("m/named.spv", &named);
    sandbox.write("m/bare.spv", expected(&named, &Options::default()));
    assert_eq!(json(&sandbox, "dedupe m -o out")["distinct"], 1);
    assert_eq!(
        json(&sandbox, "dedupe m -o out --keep interface-names")["distinct"],
        2
    );
    let manifest: Value = serde_json::from_slice(&sandbox.read("out/manifest.json")).unwrap();
    for (input, copy) in manifest["copies"].as_object().unwrap() {
        let wanted = sandbox
            .spvmin(&format!("shrink {input} --keep interface-names -o -"))
            .stdout;
        assert_eq!(
            sandbox.read(&format!("out/{}", copy.as_str().unwrap())),
            wanted
        );
    }
    assert_eq!(
        sandbox
            .spvmin("hash --migrate out/manifest.json")
            .succeeds()
            .text()
            .lines()
            .count(),
        2
    );
    sandbox
        .spvmin("dedupe m --keep debug")
        .fails(2, &["--output"]);
}

#[test]
fn stats_predict_what_pack_makes_of_containers() {
    let sandbox = stocked();
    sandbox.write(
        "b.foz",
        std::fs::read(path("tests/fossilize/compressed.foz")).unwrap(),
    );
    let report = json(&sandbox, "stats all.foz b.foz");
    for (row, flags) in [(1, ""), (2, "--shrink")] {
        let archive = sandbox
            .spvmin(&format!("pack all.foz b.foz {flags} -o -"))
            .succeeds()
            .stdout;
        assert_eq!(report["size_after"][row]["bytes"], archive.len());
    }
    let bytes = |table: &str, row: usize| report[table][row]["bytes"].as_u64().unwrap();
    assert_eq!(
        report["bytes"],
        bytes("waste", 0) + bytes("waste", 1) + bytes("size_after", 0)
    );
}

#[test]
fn the_dead_share_is_reported() {
    let sandbox = Sandbox::new();
    let modules = path("corpus/modules").display().to_string();
    sandbox
        .spvmin(&format!("pack {modules} in/a.spv -o all.spvpack"))
        .succeeds();
    assert_eq!(
        json(&sandbox, "stats all.spvpack")["archives"][0]["dead_bytes"],
        0
    );
    sandbox.spvmin("unpack all.spvpack -o tree").succeeds();
    std::fs::remove_file(sandbox.path("tree/skin.vert.spv")).unwrap();
    let summary = sandbox
        .spvmin("pack tree --base all.spvpack -o all.spvpack")
        .succeeds()
        .stderr;
    let dead = json(&sandbox, "stats all.spvpack")["archives"][0]["dead_bytes"]
        .as_u64()
        .unwrap();
    assert!(
        dead > 0
            && summary
                .replace(',', "")
                .contains(&format!("about {dead} of them")),
        "{summary}"
    );
    assert!(
        sandbox
            .spvmin("stats all.spvpack")
            .text()
            .contains("dead, left by replaced modules")
    );
}
