//! `pack --max-size`, and the advice and the report of `stats`. `tests/browser/` opens the report.

use serde_json::Value;

use crate::support::corpus::{files, path};
use crate::support::programs::Sandbox;

#[test]
fn a_budget_is_met_to_the_byte_and_leaves_the_old_archive() {
    let sandbox = Sandbox::new();
    sandbox.spvmin("pack in -o whole.spvpack").succeeds();
    let size = sandbox.read("whole.spvpack").len();
    sandbox
        .spvmin(&format!("pack in -o a.spvpack --max-size {size}"))
        .succeeds();

    sandbox.spvmin("pack in/a.spv -o a.spvpack").succeeds();
    let before = sandbox.tree("");
    for flags in ["", "--update", "--entries-header a.h --depfile a.d"] {
        let command = format!("pack in -o a.spvpack {flags} --max-size {}", size - 1);
        sandbox
            .spvmin(&command)
            .fails(1, &["a.spvpack: ", "over the limit", "  deep/b.spv\n"]);
        assert_eq!(sandbox.tree(""), before);
    }
    let command = format!("pack in -o a.spvpack --max-size {}", size - 1);
    sandbox.spvmin(&command).fails(1, &[" 1 byte over"]);
}

#[test]
fn sizes_are_taken_as_people_write_them() {
    let sandbox = Sandbox::new();
    let pack = |size: &str| {
        let limit = format!("--max-size={size}");
        let arguments = ["pack", "in", "-o", "a.spvpack", "--json", &limit];
        sandbox.run(crate::support::programs::SPVMIN, arguments, &[])
    };
    for (text, bytes) in [
        ("400000", 400_000),
        ("400k", 400_000),
        ("400kB", 400_000),
        ("400 KB", 400_000),
        ("400KiB", 409_600),
        ("1.5 MiB", 1_572_864),
        ("2mb", 2_000_000),
    ] {
        assert_eq!(pack(text).succeeds().json()["max_size"], bytes, "{text}");
    }
    for text in ["", "-1", "1,5M", "lots", "4 kg", "99999999999999999999999"] {
        pack(text).fails(2, &["--max-size", "such as"]);
    }
}

/// The bundled permutations, and one small module that is like none of them.
fn with_permutations() -> Sandbox {
    let sandbox = Sandbox::new();
    for file in files(&path("corpus/modules")) {
        let name = file.file_name().unwrap().to_str().unwrap();
        if name.starts_with("lights") || name == "skin.vert.spv" {
            sandbox.write(&format!("many/{name}"), std::fs::read(&file).unwrap());
        }
    }
    sandbox
}

#[test]
fn the_costliest_entry_is_the_one_that_shares_least() {
    let sandbox = with_permutations();
    let ran = sandbox.spvmin("pack many -o a.spvpack --max-size 1k --json");
    let report = ran.fails(1, &[]).json();
    assert_eq!(report["output"], Value::Null);
    assert_eq!(report["costliest"][0]["name"], "skin.vert.spv");
    assert!(sandbox.read("many/skin.vert.spv").len() < sandbox.read("many/lights4.frag.spv").len());
}

#[test]
fn stats_predicts_each_command_and_names_the_best() {
    let sandbox = with_permutations();
    for (input, family) in [("many", "pack"), ("in", "compress")] {
        let report = sandbox
            .spvmin(&format!("stats {input} --json"))
            .succeeds()
            .json();
        let rows = report["size_after"].as_array().unwrap();
        assert_eq!(rows.len(), 5);
        for (number, row) in rows.iter().enumerate() {
            let command = row["name"].as_str().unwrap();
            let folder = format!("{input}{number}");
            let file = if command.starts_with("pack") {
                "/a.spvpack"
            } else {
                ""
            };
            sandbox
                .spvmin(&format!("{command} {input} -o {folder}{file}"))
                .succeeds();
            let written: usize = sandbox.tree(&folder).values().map(Vec::len).sum();
            assert_eq!(row["bytes"], written, "{command} {input}");
        }
        assert_eq!(report["best"], format!("{family} --shrink"));
        assert_eq!(report["best_lossless"], family);
    }
}

fn data_of(page: &[u8]) -> Value {
    let page = std::str::from_utf8(page).unwrap();
    let (_, data) = page.split_once("type=\"application/json\">").unwrap();
    serde_json::from_str(data.split_once("</script>").unwrap().0).unwrap()
}

#[test]
fn the_figures_in_the_report_add_up_to_those_of_stats() {
    let sandbox = Sandbox::new();
    let corpus = [path("corpus/modules"), path("tests/binaries")];
    for (number, file) in corpus.iter().flat_map(|folder| files(folder)).enumerate() {
        sandbox.write(&format!("in/{number}.spv"), std::fs::read(file).unwrap());
    }
    let statistics = sandbox
        .spvmin("stats in --html a.html --json")
        .succeeds()
        .json();
    let data = data_of(&sandbox.read("a.html"));
    let modules = data["modules"].as_array().unwrap();
    let total = |field: &str| {
        modules
            .iter()
            .map(|module| module[field].as_i64().unwrap())
            .sum::<i64>()
    };
    assert_eq!(statistics["modules"], modules.len());
    assert_eq!(statistics["bytes"], total("raw"));
    assert_eq!(statistics["size_after"][0]["bytes"], total("shrunk"));
    assert_eq!(statistics["size_after"][2]["bytes"], total("packed"));

    let sum = |rows: &Value| {
        rows.as_array()
            .unwrap()
            .iter()
            .map(|row| row[1].as_i64().unwrap())
            .sum::<i64>()
    };
    for module in modules {
        assert_eq!(module["raw"], sum(&module["parts"]), "{module}");
        let saved = module["raw"].as_i64().unwrap() - module["shrunk"].as_i64().unwrap();
        assert_eq!(saved, sum(&module["passes"]), "{module}");
    }
}

#[test]
fn a_report_replaces_only_a_report() {
    let sandbox = Sandbox::new();
    sandbox.spvmin("stats in --html out/a.html").succeeds();
    sandbox
        .spvmin("stats in/a.spv --html out/a.html")
        .succeeds();
    assert_eq!(
        data_of(&sandbox.read("out/a.html"))["statistics"]["modules"],
        1
    );

    sandbox.write("index.html", "<!doctype html><p>mine");
    let before = sandbox.tree("");
    for file in ["index.html", "in/a.spv"] {
        sandbox
            .spvmin(&format!("stats in --html {file}"))
            .fails(2, &[file, "not replaced"]);
    }
    assert_eq!(sandbox.tree(""), before);
}

#[test]
fn a_fossilize_file_is_not_advised_to_lose_its_other_entries() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "a.foz",
        std::fs::read(path("tests/fossilize/plain.foz")).unwrap(),
    );
    let report = sandbox.spvmin("stats a.foz --json").succeeds().json();
    assert_eq!(report["best_lossless"], "pack");
}
