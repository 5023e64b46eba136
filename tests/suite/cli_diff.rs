//! `spvmin diff`: pairing entries, sorting them, and the forms of its output.

use rand::Rng;
use serde_json::{Value, json};
use spvmin::cache::{Cache, Options};
use spvmin::pack::Writer;

use crate::support::corpus::{files, module_bytes, path};
use crate::support::programs::{SPVMIN, Sandbox};
use crate::support::seeded;
use crate::support::words::{HEADER, from_bytes, to_bytes};

const OP_CONSTANT: u32 = 43;
const OP_DECORATE: u32 = 71;
const BINDING: u32 = 33;

/// The module with a new last word in the first instruction that `is_sought`.
fn with_last_word(module: &[u8], is_sought: impl Fn(&[u32]) -> bool, word: u32) -> Vec<u8> {
    let mut words = from_bytes(module);
    let mut start = HEADER;
    loop {
        let end = start + (words[start] >> 16) as usize;
        if is_sought(&words[start..end]) {
            words[end - 1] = word;
            return to_bytes(&words);
        }
        start = end;
    }
}

fn with_moved_binding(module: &[u8]) -> Vec<u8> {
    let is_binding = |inst: &[u32]| inst[0] & 0xFFFF == OP_DECORATE && inst[2] == BINDING;
    with_last_word(module, is_binding, 77)
}

fn with_changed_constant(module: &[u8]) -> Vec<u8> {
    let is_one = |inst: &[u32]| inst[0] & 0xFFFF == OP_CONSTANT && inst[3] == 1f32.to_bits();
    with_last_word(module, is_one, 1.25f32.to_bits())
}

/// `old` and `new`, with one change of each kind.
fn with_every_change() -> Sandbox {
    let sandbox = Sandbox::new();
    let both = |name: &str, old: &[u8], new: &[u8]| {
        sandbox.write(&format!("old/{name}.spv"), old);
        sandbox.write(&format!("new/{name}.spv"), new);
    };
    let skin = module_bytes("skin.vert.spv");
    let tonemap = module_bytes("tonemap.frag.spv");
    let sum = module_bytes("prefix-sum.comp.spv");
    let shrunk = spvmin::shrink_bytes(&sum, &spvmin::Options::default()).unwrap();
    both("same", &skin, &skin);
    both("ui/binding", &skin, &with_moved_binding(&skin));
    both("constant", &tonemap, &with_changed_constant(&tonemap));
    both("shrunk", &sum, &shrunk.bytes());
    both(
        "debug",
        &module_bytes("debug/bare.frag.spv"),
        &module_bytes("debug/debug-info.frag.spv"),
    );
    sandbox.write("old/here.spv", module_bytes("outline.geom.spv"));
    sandbox.write("new/there.spv", module_bytes("outline.geom.spv"));
    sandbox.write("old/gone.spv", module_bytes("terrain.tesc.spv"));
    sandbox.write("new/fresh.spv", module_bytes("meshlet.mesh.spv"));
    sandbox
}

const EVERY_CHANGE: [&str; 7] = [
    "added fresh.spv",
    "code constant.spv",
    "debug debug.spv",
    "equivalent shrunk.spv",
    "interface ui/binding.spv",
    "removed gone.spv",
    "renamed there.spv",
];

fn changes(report: &Value) -> Vec<String> {
    let describe = |change: &Value| {
        let kind = change["kind"].as_str().unwrap();
        format!("{kind} {}", change["name"].as_str().unwrap())
    };
    let mut changes: Vec<String> = report["changes"]
        .as_array()
        .unwrap()
        .iter()
        .map(describe)
        .collect();
    changes.sort();
    changes
}

fn diff(sandbox: &Sandbox, sides: &str) -> Value {
    sandbox
        .spvmin(&format!("diff {sides} --json"))
        .succeeds()
        .json()
}

fn write_cache(
    sandbox: &Sandbox,
    name: &str,
    entries: impl IntoIterator<Item = (String, Vec<u8>)>,
) {
    let cache = Cache::open(sandbox.path(name), &Options::default()).unwrap();
    for (key, value) in entries {
        cache.put(key.as_bytes(), &value).unwrap();
    }
    cache.close().unwrap();
}

#[test]
fn each_kind_of_change_is_told_apart_in_any_mix_of_sides() {
    let sandbox = with_every_change();
    for side in ["old", "new"] {
        sandbox
            .spvmin(&format!("pack {side} -o {side}.spvpack"))
            .succeeds();
        write_cache(&sandbox, &format!("{side}.spvcache"), sandbox.tree(side));
    }
    for old in ["old", "old.spvpack", "old.spvcache"] {
        for new in ["new", "new.spvpack", "new.spvcache"] {
            let report = diff(&sandbox, &format!("{old} {new}"));
            assert_eq!(changes(&report), EVERY_CHANGE, "{old} {new}");
            assert_eq!(report["unchanged"], 1);
        }
    }
}

#[test]
fn the_changes_add_up_to_the_totals_and_the_largest_comes_first() {
    let sandbox = with_every_change();
    let report = diff(&sandbox, "old new");
    let size = |side| sandbox.tree(side).values().map(Vec::len).sum::<usize>() as i64;
    assert_eq!(report["old"]["size"], size("old"));
    assert_eq!(report["new"]["size"], size("new"));

    let growth = |change: &Value| {
        change["size_after"].as_i64().unwrap_or(0) - change["size_before"].as_i64().unwrap_or(0)
    };
    let growths: Vec<i64> = report["changes"]
        .as_array()
        .unwrap()
        .iter()
        .map(growth)
        .collect();
    assert_eq!(growths.iter().sum::<i64>(), size("new") - size("old"));
    assert!(growths.is_sorted_by(|a, b| a.abs() >= b.abs()));
}

#[test]
fn between_archives_a_module_like_the_others_costs_little() {
    let sandbox = Sandbox::new();
    let large = module_bytes("debug/debug-info.frag.spv");
    sandbox.write("in/large.spv", &large);
    sandbox.spvmin("pack in -o old.spvpack").succeeds();
    sandbox.write("in/like-large.spv", with_moved_binding(&large));
    sandbox.write("in/like-it-too.spv", with_changed_constant(&large));
    sandbox.write("in/small.spv", module_bytes("meshlet.mesh.spv"));
    sandbox.spvmin("pack in -o new.spvpack").succeeds();

    let report = diff(&sandbox, "old.spvpack new.spvpack");
    assert_eq!(
        report["new"]["stored_size"],
        sandbox.read("new.spvpack").len()
    );
    let ratios: Vec<(f64, &str)> = report["changes"]
        .as_array()
        .unwrap()
        .iter()
        .map(|change| {
            let ratio =
                change["packed_after"].as_f64().unwrap() / change["size_after"].as_f64().unwrap();
            (ratio, change["name"].as_str().unwrap())
        })
        .collect();
    let (unrelated, _) = ratios
        .iter()
        .find(|(_, name)| *name == "small.spv")
        .unwrap();
    let (related, _) = ratios
        .iter()
        .find(|(_, name)| *name == "like-large.spv")
        .unwrap();
    assert!(*unrelated > 2.0 * related, "{ratios:?}");
}

#[test]
fn text_and_markdown() {
    let sandbox = with_every_change();
    let verbose = sandbox.spvmin("diff old new --verbose").succeeds();
    let brief = sandbox.spvmin("diff old new").succeeds();
    let markdown = sandbox.spvmin("diff old new --markdown").succeeds();
    for text in [verbose.text(), brief.text(), markdown.text()] {
        assert!(text.contains("changed in interface"), "{text}");
        assert!(text.contains("entries: 7, 1 unchanged"), "{text}");
    }
    assert!(brief.text().contains("  here.spv -> there.spv\n"));
    assert!(markdown.text().contains("| `here.spv` to `there.spv` | "));
    for detail in ["moved to set 0, binding 77", "constant 1.0 -> 1.25"] {
        assert!(verbose.text().contains(detail), "{}", verbose.text());
        assert!(!brief.text().contains(detail));
    }
}

#[test]
fn two_modules_are_compared_in_detail_whatever_their_names_and_forms() {
    let sandbox = with_every_change();
    sandbox
        .spvmin("compress new/constant.spv -o other.spvz")
        .succeeds();
    let old = sandbox.read("old/constant.spv");
    let ran = sandbox
        .run(SPVMIN, ["diff", "-", "other.spvz"], &old)
        .succeeds();
    assert!(
        ran.text().contains("constant 1.0 -> 1.25"),
        "{}",
        ran.text()
    );

    let swapped: Vec<u32> = from_bytes(&old)
        .iter()
        .map(|word| word.swap_bytes())
        .collect();
    sandbox.write("swapped.spv", to_bytes(&swapped));
    assert_eq!(
        changes(&diff(&sandbox, "old/constant.spv swapped.spv")),
        ["debug swapped.spv"]
    );
    let same = sandbox
        .spvmin("diff old/here.spv new/there.spv --exit-code")
        .succeeds();
    assert!(same.text().starts_with("no differences\n"));
}

#[test]
fn a_rename_is_found_though_its_debug_info_has_changed() {
    let sandbox = Sandbox::new();
    let same = sandbox.read("in/a.spv");
    sandbox.write("old/a.spv", module_bytes("debug/lines.frag.spv"));
    sandbox.write("new/b.spv", module_bytes("debug/debug-source.frag.spv"));
    for name in ["old/1/x.spv", "old/1/y.spv", "new/2/y.spv"] {
        sandbox.write(name, &same);
    }
    let report = diff(&sandbox, "old new");
    assert_eq!(
        changes(&report),
        ["removed 1/x.spv", "renamed 2/y.spv", "renamed b.spv"]
    );
}

#[test]
fn values_that_are_not_modules_count_too() {
    let sandbox = Sandbox::new();
    write_cache(&sandbox, "old", [("state".into(), b"one".to_vec())]);
    write_cache(&sandbox, "new", [("state".into(), b"two".to_vec())]);
    assert_eq!(changes(&diff(&sandbox, "old new")), ["data state"]);
}

#[test]
fn the_exit_status_tells_differences_from_failures() {
    let sandbox = with_every_change();
    sandbox.spvmin("diff old old --exit-code").succeeds();
    let differs = sandbox.spvmin("diff old new --exit-code").fails(1, &[]);
    assert_eq!(differs.stderr, "");
    sandbox.spvmin("diff old missing").fails(1, &["missing: "]);
    sandbox
        .spvmin("diff old missing --exit-code")
        .fails(2, &["missing: "]);
    sandbox.spvmin("diff - -").fails(2, &["standard input"]);
    sandbox
        .spvmin("diff old new --json --markdown")
        .fails(2, &["--markdown"]);
    sandbox.write("text.spv", "no module");
    assert_eq!(sandbox.spvmin("diff old text.spv").fails(1, &[]).text(), "");
    sandbox
        .spvmin("diff text.spv text.spv")
        .fails(1, &["text.spv: "]);
}

#[test]
fn an_entry_that_fails_is_neither_added_nor_removed() {
    let sandbox = with_every_change();
    sandbox.write("new/same.spv", &sandbox.read("old/same.spv")[..50]);
    let ran = sandbox.spvmin("diff old new --json --exit-code");
    let report = ran.fails(2, &["same.spv: "]).json();
    assert_eq!(changes(&report), EVERY_CHANGE);
    assert_eq!(report["failures"][0]["path"], json!("new/same.spv"));
    let markdown = sandbox.spvmin("diff old new --markdown").fails(1, &[]);
    assert!(markdown.text().contains("incomplete"));
}

#[test]
fn an_empty_folder_is_a_side() {
    let sandbox = Sandbox::new();
    std::fs::create_dir(sandbox.path("none")).unwrap();
    assert_eq!(
        changes(&diff(&sandbox, "none in")),
        ["added a.spv", "added deep/b.spv"]
    );
    sandbox.spvmin("diff none none").fails(1, &["no input"]);
}

#[test]
fn markdown_fits_a_comment_and_says_what_it_leaves_out() {
    let sandbox = Sandbox::new();
    let module = sandbox.read("in/a.spv");
    let mut writer = Writer::new();
    for number in 0..3000 {
        writer
            .add(format!("materials/permutation-{number}.spv"), &module)
            .unwrap();
    }
    sandbox.write("many.spvpack", writer.finish().unwrap());

    let ran = sandbox.spvmin("diff in many.spvpack --markdown").succeeds();
    assert!(ran.text().len() < 65_536);
    let (_, after) = ran.text().split_once("\nAnd ").unwrap();
    let left_out: usize = after
        .split(' ')
        .next()
        .unwrap()
        .replace(',', "")
        .parse()
        .unwrap();
    assert_eq!(ran.text().matches("materials/").count() + left_out, 3000);
}

/// Most of these modules are still well formed, and few are valid.
#[test]
fn modules_with_wrong_operands_are_compared_or_refused() {
    let sandbox = Sandbox::new();
    let mut random = seeded(1);
    let originals = files(&path("tests/binaries"));
    for (number, file) in originals.iter().cycle().take(2000).enumerate() {
        let mut words = from_bytes(std::fs::read(file).unwrap());
        sandbox.write(&format!("old/{number}.spv"), to_bytes(&words));
        let position = random.random_range(HEADER..words.len());
        words[position] = random.random_range(0..40);
        sandbox.write(&format!("new/{number}.spv"), to_bytes(&words));
    }
    let report = sandbox.spvmin("diff old new --json").fails(1, &[]).json();
    let compared = report["changes"].as_array().unwrap().len() as u64;
    let others = report["failed"].as_u64().unwrap() + report["unchanged"].as_u64().unwrap();
    assert!(compared > 500, "{compared}");
    assert_eq!(compared + others, 2000);
}

#[test]
fn a_new_compiler_alone_changes_no_code() {
    let sandbox = Sandbox::new();
    let mut words = from_bytes(sandbox.read("in/a.spv"));
    words[2] += 1;
    sandbox.write("new.spv", to_bytes(&words));
    let report = diff(&sandbox, "in/a.spv new.spv");
    assert_eq!(changes(&report), ["debug new.spv"]);
    assert!(
        report["changes"][0]["details"][0]
            .as_str()
            .unwrap()
            .starts_with("generator")
    );
}

#[test]
fn a_fossilize_file_equals_its_archive_and_archives_differ_in_any_entry() {
    let sandbox = Sandbox::new();
    let file = std::fs::read(path("tests/fossilize/plain.foz")).unwrap();
    sandbox.write("a.foz", &file);
    sandbox.spvmin("pack a.foz -o old.spvpack").succeeds();
    sandbox
        .spvmin("diff a.foz old.spvpack --exit-code")
        .succeeds();

    sandbox.write("a.foz", [&file[..], b"a cut-off entry"].concat());
    sandbox.spvmin("pack a.foz -o new.spvpack").succeeds();
    sandbox
        .spvmin("diff old.spvpack new.spvpack --exit-code")
        .fails(1, &[]);

    sandbox.write("a.foz", &file[..40]);
    assert_eq!(
        sandbox
            .spvmin("diff old.spvpack a.foz --exit-code")
            .fails(2, &["a.foz: "])
            .text(),
        ""
    );
}
