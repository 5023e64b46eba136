//! What the plan step refuses, in every command that writes: nothing of the user's is lost or replaced.

use crate::support::corpus::path;
use crate::support::programs::{Ran, Sandbox, always_true, is_unix};

/// Has `all.spvpack`, `all.foz` and a header of ours, `ours.h`, beside the usual modules.
pub fn stocked() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(
        "all.foz",
        std::fs::read(path("tests/fossilize/plain.foz")).unwrap(),
    );
    sandbox.spvmin("pack in -o all.spvpack").succeeds();
    sandbox
        .spvmin("shrink in/deep/b.spv --emit c-header -o ours.h")
        .succeeds();
    sandbox
}

fn run(sandbox: &Sandbox, command: &str) -> Ran {
    command
        .strip_prefix("spirv-remap ")
        .map_or_else(|| sandbox.spvmin(command), |flags| sandbox.remap(flags))
}

#[track_caller]
pub fn assert_refused(sandbox: &Sandbox, command: &str, mentions: &[&str]) {
    let before = sandbox.tree("");
    run(sandbox, command).fails(
        if command.starts_with("spirv-remap") {
            5
        } else {
            2
        },
        mentions,
    );
    assert!(sandbox.tree("") == before, "{command}");
}

#[test]
fn a_file_of_another_kind_is_not_replaced() {
    let sandbox = stocked();
    sandbox.write("blur.frag", "#version 450\nvoid main() {}\n");
    let writers = [
        ("shrink in/a.spv -o", "in/deep/b.spv"),
        ("spirv-remap -s -i in/a.spv -o", "in/deep/b.spv"),
        ("reduce in/a.spv -o", "in/deep/b.spv"),
        ("shrink in/a.spv --emit c-header -o", "ours.h"),
        ("pack in/a.spv --emit c-header -o", "ours.h"),
        ("pack in/a.spv -o", "all.spvpack"),
        ("shrink copy.foz -o", "all.foz"),
    ];
    sandbox.write("copy.foz", sandbox.read("all.foz"));
    for (command, own_kind) in writers {
        for file in [
            "in/deep/b.spv",
            "all.spvpack",
            "all.foz",
            "blur.frag",
            "ours.h",
        ] {
            sandbox.write("target", sandbox.read(file));
            let test = if command.starts_with("reduce") {
                format!(" -- {}", always_true())
            } else {
                String::new()
            };
            let command = format!("{command} target{test}");
            if file == own_kind {
                run(&sandbox, &command).succeeds();
                assert_ne!(sandbox.read("target"), sandbox.read(file), "{command}");
            } else {
                assert_refused(&sandbox, &command, &["target", "not replaced"]);
            }
        }
    }
    assert_refused(
        &sandbox,
        "pack -o in/a.spv in/deep/b.spv",
        &["in/a.spv holds a SPIR-V module"],
    );
    assert_refused(
        &sandbox,
        "shrink in/a.spv --emit c-header -o in/a.spv",
        &["not a header that spvmin wrote"],
    );
    sandbox.write("out/deep/b.spv", sandbox.read("all.foz"));
    for command in ["unpack all.spvpack -o out", "shrink in -o out"] {
        assert_refused(&sandbox, command, &["b.spv holds a Fossilize archive"]);
    }
    sandbox.spvmin("dedupe in -o unique").succeeds();
    sandbox.write(
        &format!("unique/{}", sandbox.names("unique")[1]),
        sandbox.read("all.foz"),
    );
    assert_refused(&sandbox, "dedupe in -o unique", &["not replaced"]);
}

#[test]
fn an_empty_or_damaged_output_is_replaced() {
    let sandbox = Sandbox::new();
    for (old, command, output) in [
        ("", "shrink", "tmp123"),
        ("junk", "shrink", "x.spv"),
        ("junk", "pack", "x.spvpack"),
    ] {
        sandbox.write(output, old);
        sandbox
            .spvmin(&format!("{command} in/a.spv -o {output}"))
            .succeeds();
        sandbox.spvmin(&format!("hash {output}")).succeeds();
    }
}

#[test]
fn only_our_own_headers_are_replaced() {
    let sandbox = Sandbox::new();
    sandbox.spvmin("shrink in --emit c-header -o in").succeeds();
    let checked_out_on_windows = format!(
        "\u{FEFF}{}",
        String::from_utf8(sandbox.read("in/a.h"))
            .unwrap()
            .replace('\n', "\r\n")
    );
    sandbox.write("in/a.h", checked_out_on_windows);
    sandbox.spvmin("shrink in --emit c-header -o in").succeeds();
    sandbox.write("in/deep/b.h", "#pragma once\nvoid blur(void);\n");
    assert_refused(
        &sandbox,
        "shrink in --emit c-header -o in",
        &["b.h is not a header that spvmin wrote"],
    );
}

#[test]
fn an_input_is_protected_however_it_is_spelled() {
    let sandbox = stocked();
    std::fs::hard_link(sandbox.path("in/deep/b.spv"), sandbox.path("link.spv")).unwrap();
    assert_refused(
        &sandbox,
        "reduce in/deep/b.spv -o link.spv -- true",
        &["would overwrite the input"],
    );
    assert_refused(
        &sandbox,
        "spirv-remap -i in/a.spv in/deep/b.spv -o link.spv c.spv",
        &["another input"],
    );
    assert_refused(
        &sandbox,
        "shrink ours.h --emit c-header -o ./in/../ours.h",
        &["would overwrite the input"],
    );
    assert_refused(
        &sandbox,
        "spirv-remap -i in/a.spv link.spv -o new/x.spv new/y/../x.spv",
        &["both be written"],
    );
    assert_refused(
        &sandbox,
        "spirv-remap -i in/a.spv link.spv -o new new/x.spv",
        &["both a file and a folder"],
    );
    sandbox.write("nest/all.spvpack", sandbox.read("all.spvpack"));
    let mut writer = spvmin::pack::Writer::new();
    writer
        .add("all.spvpack", &sandbox.read("all.spvpack"))
        .unwrap();
    sandbox.write("all.spvpack", writer.finish().unwrap());
    assert_refused(
        &sandbox,
        "unpack all.spvpack -o .",
        &["would overwrite the input"],
    );
}

/// Which of the two it is depends on the file system that the tests run on.
#[test]
fn names_that_differ_in_case_give_two_files_or_an_error() {
    let sandbox = Sandbox::new();
    sandbox.write("one/Blur.spv", sandbox.read("in/a.spv"));
    sandbox.write("two/blur.spv", sandbox.read("in/deep/b.spv"));
    sandbox.spvmin("pack one two -o all.spvpack").succeeds();
    let ignores_case = sandbox.path("ONE").exists() || !is_unix();
    for (command, folder) in [
        ("shrink one two", "a"),
        ("unpack all.spvpack", "b"),
        ("spirv-remap -i one/Blur.spv two/blur.spv", "c"),
    ] {
        let command = format!("{command} -o {folder}/");
        if ignores_case {
            assert_refused(
                &sandbox,
                &command,
                &["Blur.spv", "blur.spv", "ignores case"],
            );
        } else {
            run(&sandbox, &command).succeeds();
            assert_eq!(sandbox.names(folder), ["Blur.spv", "blur.spv"]);
        }
    }
    assert!(sandbox.names("").iter().all(|name| !name.ends_with(".tmp")));
}

#[test]
fn binary_data_is_not_written_as_c_source() {
    let sandbox = Sandbox::new();
    for command in ["shrink in/a.spv -o a.h", "pack in -o all.HPP"] {
        assert_refused(&sandbox, command, &["--emit c-header"]);
    }
}

#[cfg(unix)]
#[test]
fn a_file_that_would_not_change_is_not_rewritten() {
    use std::os::unix::fs::MetadataExt;
    let sandbox = stocked();
    sandbox.spvmin("shrink in all.foz --in-place").succeeds();
    let inodes =
        || ["in/a.spv", "all.foz"].map(|name| sandbox.path(name).metadata().unwrap().ino());
    let before = inodes();
    // The links also keep the old inodes from being used again.
    for name in ["in/a.spv", "all.foz"] {
        std::fs::hard_link(sandbox.path(name), sandbox.path(&format!("{name}.link"))).unwrap();
    }
    for command in [
        "shrink in all.foz --in-place",
        "shrink in -o ./in",
        "shrink all.foz -o ./all.foz",
        "spirv-remap -s -i in/a.spv -o in",
    ] {
        run(&sandbox, command).succeeds();
        assert_eq!(inodes(), before, "{command}");
    }
}
