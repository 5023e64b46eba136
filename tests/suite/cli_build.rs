//! What build systems and generated code need: depfiles, untouched outputs, chosen names, and JSON.

use std::fs::File;
use std::time::{Duration, SystemTime};

use serde_json::{Value, json};

use crate::archive::unpacked;
use crate::cli_plan::{assert_refused, stocked};
use crate::support::corpus::module_bytes;
use crate::support::programs::{SPVMIN, Sandbox};

fn set_time(sandbox: &Sandbox, name: &str, time: SystemTime) {
    File::open(sandbox.path(name))
        .unwrap()
        .set_modified(time)
        .unwrap();
}

#[test]
fn a_depfile_names_every_output_and_input_and_replaces_only_its_like() {
    let sandbox = Sandbox::new();
    sandbox.write("list.txt", "in/a.spv\nin/deep/b.spv\n");
    for (command, extension) in [("shrink", "spv"), ("compress", "spvz")] {
        sandbox
            .spvmin(&format!("{command} @list.txt -o out --depfile x.d"))
            .succeeds();
        let rule = String::from_utf8(sandbox.read("x.d"))
            .unwrap()
            .replace("\\\n", "");
        let words: Vec<&str> = rule.lines().next().unwrap().split_whitespace().collect();
        assert_eq!(
            words.join(" "),
            format!("out/a.{extension} out/b.{extension}: in/a.spv in/deep/b.spv list.txt")
        );
    }
    sandbox.write("blur.frag", "#version 450\n");
    assert_refused(
        &sandbox,
        "pack in -o all.spvpack --depfile blur.frag",
        &["not a depfile"],
    );
    assert_refused(
        &sandbox,
        "shrink in/a.spv -o new --depfile new",
        &["both be written"],
    );
    assert_refused(
        &sandbox,
        "shrink in/a.spv -o - --depfile x.d",
        &["needs an output that is a file"],
    );
    sandbox
        .spvmin("shrink in gone.spv -o out --depfile failed.d")
        .fails(1, &["gone.spv"]);
    assert!(!sandbox.path("failed.d").exists());
}

#[cfg(unix)]
#[test]
fn if_changed_leaves_an_equal_output_alone() {
    let (sandbox, long_ago) = (
        stocked(),
        SystemTime::UNIX_EPOCH + Duration::from_secs(1 << 30),
    );
    for (command, output) in [
        ("pack in -o all.spvpack", "all.spvpack"),
        ("pack in -o all.spvpack --entries-header all.h", "all.h"),
        ("shrink in -o out", "out/a.spv"),
        ("shrink in --emit c-header -o out", "out/a.h"),
        ("shrink all.foz -o small.foz", "small.foz"),
        ("compress in -o out", "out/a.spvz"),
    ] {
        let is_rewritten = |flags: &str| {
            set_time(&sandbox, output, long_ago);
            sandbox.spvmin(&format!("{command} {flags}")).succeeds();
            sandbox.path(output).metadata().unwrap().modified().unwrap() != long_ago
        };
        sandbox
            .spvmin(&format!("{command} --if-changed"))
            .succeeds();
        assert!(
            !is_rewritten("--if-changed") && is_rewritten(""),
            "{command}"
        );
        let mut stale = sandbox.read(output);
        *stale.last_mut().unwrap() ^= 1;
        sandbox.write(output, stale);
        assert!(is_rewritten("--if-changed"), "{command}");
    }
}

#[test]
fn generated_code_reaches_arrays_and_entries_by_chosen_names() {
    let sandbox = Sandbox::new();
    sandbox
        .spvmin("shrink in/a.spv --emit c-header --symbol kTone__map -o tone.h")
        .succeeds();
    sandbox
        .spvmin("pack in --emit c-header --symbol shaders -o all.h --entries-header names.h")
        .succeeds();
    sandbox
        .spvmin("pack in -o plain.spvpack --entries-header plain.h")
        .succeeds();
    let includes = ["tone", "all", "names", "names", "plain"]
        .map(|name| format!("#include \"{name}.h\"\n"))
        .concat();
    let facts = "shaders_a_spv == 0 && shaders_deep_b_spv == 1 && shaders_count == 2 && plain_spvpack_deep_b_spv == 1";
    sandbox.write(
        "use.c",
        format!("{includes}char holds[{facts} ? sizeof kTone__map + sizeof shaders : -1];\n"),
    );
    sandbox
        .run("cc", ["-fsyntax-only", "use.c"], &[])
        .succeeds();

    assert_refused(
        &sandbox,
        "shrink in --emit c-header --symbol one -o out",
        &["exactly one module"],
    );
    assert_refused(
        &sandbox,
        "pack in --symbol one -o x.spvpack",
        &["--symbol needs"],
    );
    assert_refused(
        &sandbox,
        "pack in --emit c-header --symbol 1st -o x.h",
        &["not a C identifier"],
    );
    assert_refused(
        &sandbox,
        "pack in -o x.spvpack --entries-header use.c",
        &["not a header that spvmin wrote"],
    );
    sandbox.write("in/deep_b.spv", sandbox.read("in/a.spv"));
    sandbox
        .spvmin("pack in -o x.spvpack --entries-header x.h")
        .fails(1, &["deep/b.spv", "deep_b.spv"]);
    assert!(!sandbox.path("x.spvpack").exists());
}

#[test]
fn a_module_can_be_named_after_its_array() {
    let sandbox = Sandbox::new();
    sandbox
        .spvmin("shrink in/a.spv --emit c-header --symbol tonemap_data -o src/gen/one.h")
        .succeeds();
    sandbox
        .spvmin("pack src in/a.spv --include *.h --name-by-array -o all.spvpack")
        .succeeds();
    assert!(
        unpacked(&sandbox.read("all.spvpack"))
            .unwrap()
            .keys()
            .eq(["a.spv", "gen/tonemap_data.spv"])
    );
    sandbox
        .spvmin("shrink src/gen/one.h --name-by-array -o out/")
        .succeeds();
    assert_eq!(sandbox.names("out"), ["tonemap_data.spv"]);
}

#[test]
fn hash_and_shrink_print_json() {
    let sandbox = Sandbox::new();
    sandbox.write("a.spv", sandbox.read("in/a.spv"));
    let (size, parse) = (sandbox.read("a.spv").len(), |text: &str| {
        serde_json::from_str::<Value>(text).unwrap()
    });
    let hash = |flags: &str| {
        sandbox
            .spvmin(&format!("hash a.spv {flags}"))
            .text()
            .split(' ')
            .next()
            .unwrap()
            .to_owned()
    };
    let missing = &sandbox.spvmin("hash gone.spv --json").json()["failures"][0];
    assert_eq!(
        parse(
            sandbox
                .spvmin("hash a.spv gone.spv --json")
                .fails(1, &["gone.spv"])
                .text()
        ),
        json!({ "scheme": spvmin::Fingerprint::SCHEME, "modules": [{ "path": "a.spv", "size": size, "fingerprint": hash("") }], "failed": 1, "failures": [missing] })
    );
    assert_eq!(
        parse(sandbox.spvmin("hash a.spv --key --json").succeeds().text()),
        json!({ "modules": [{ "path": "a.spv", "size": size, "key": hash("--key") }], "failed": 0, "failures": [] })
    );
    let report = parse(
        sandbox
            .spvmin("shrink a.spv -o b.spv --json")
            .succeeds()
            .text(),
    );
    let after = sandbox.read("b.spv").len();
    let file = json!({ "input": "a.spv", "output": "b.spv", "size_before": size, "size_after": after, "changed": true, "warnings": [] });
    assert_eq!(
        report,
        json!({ "size_before": size, "size_after": after, "files": [file], "failed": 0, "failures": [] })
    );
    assert_eq!(
        parse(
            sandbox
                .spvmin("shrink a.spv --check --json")
                .fails(1, &[])
                .text()
        )["files"][0]["output"],
        Value::Null
    );
    sandbox
        .spvmin("shrink a.spv -o - --json")
        .fails(2, &["--json needs"]);
}

#[cfg(unix)]
mod tier3 {
    use super::*;

    /// Builds with `tool` after each change, and checks that it runs spvmin exactly when something has changed.
    fn assert_rebuilds_when_needed(tool: &str, script: &str, text: &str) {
        let (sandbox, odd) = (Sandbox::new(), "in/deep/a b#c$d:é.spv");
        sandbox.write(odd, sandbox.read("in/a.spv"));
        sandbox.write(script, text);
        let builds = || {
            let has_run = sandbox
                .run(tool, [""; 0], &[])
                .succeeds()
                .text()
                .contains("--depfile");
            // Clocks are coarse, so what happens next has to look later for sure.
            std::thread::sleep(Duration::from_millis(20));
            has_run
        };
        assert!(builds() && !builds(), "{tool}: at first");
        sandbox.write(odd, module_bytes("sky.rmiss.spv"));
        assert!(builds() && !builds(), "{tool}: after a change");
        sandbox.write("in/deep/new.spv", sandbox.read("in/a.spv"));
        assert!(builds() && !builds(), "{tool}: after an addition");
        std::fs::remove_file(sandbox.path(odd)).unwrap();
        assert!(builds() && !builds(), "{tool}: after a removal");
        assert!(
            unpacked(&sandbox.read("in/all.spvpack"))
                .unwrap()
                .keys()
                .eq(["a.spv", "deep/b.spv", "deep/new.spv"])
        );
    }

    #[test]
    #[ignore = "needs Make and Ninja"]
    fn make_and_ninja_follow_the_depfile() {
        let command = format!("{SPVMIN} pack in -o in/all.spvpack --depfile all.d");
        assert_rebuilds_when_needed(
            "make",
            "Makefile",
            &format!("in/all.spvpack:\n\t{command}\n-include all.d\n"),
        );
        let rule = format!(
            "rule pack\n  command = {command} --if-changed\n  depfile = all.d\n  restat = 1\n"
        );
        assert_rebuilds_when_needed(
            "ninja",
            "build.ninja",
            &format!("{rule}build in/all.spvpack: pack\n"),
        );
    }
}
