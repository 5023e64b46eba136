//! `@file`, in both programs.

use crate::support::programs::{Sandbox, is_unix};
use crate::support::words::contains;

#[test]
fn several_arguments_on_a_line_are_refused() {
    let sandbox = Sandbox::new();
    for line in [
        "-o out.spv",
        "-o\t\"out.spv\"",
        "-qo out.spv",
        "--output out.spv",
        "--keep-name=main --keep-name=uv",
        "--keep-name=\"main\" in/a.spv",
        "\"in/a.spv\" \"in/deep/b.spv\"",
        "\"in/a.spv\" in/deep/b.spv",
        "in/a.spv in/deep/b.spv",
        "in/a.spv -o out.spv",
    ] {
        sandbox.write("list", format!("in/a.spv\r\n{line}\r\n"));
        let (before, cause) = (sandbox.tree(""), ["@list: line 2: a line is one argument"]);
        sandbox.spvmin("shrink @list").fails(2, &cause);
        sandbox.remap("-i @list").fails(5, &cause);
        assert_eq!(sandbox.tree(""), before, "{line}");
    }
}

#[test]
fn a_value_loses_its_quotes() {
    let sandbox = Sandbox::new();
    assert!(!contains(
        &sandbox.spvmin("shrink in/a.spv -o -").succeeds().stdout,
        "scene"
    ));
    for lines in [
        "--keep-name=\"scene\"",
        "--keep-name='scene'",
        "--keep-name\n'scene'",
    ] {
        sandbox.write("list", lines);
        assert!(
            contains(
                &sandbox
                    .spvmin("shrink in/a.spv -o - @list")
                    .succeeds()
                    .stdout,
                "scene"
            ),
            "{lines}"
        );
    }
}

#[test]
fn a_path_keeps_its_spaces_and_backslashes() {
    let sandbox = Sandbox::new();
    sandbox.write("my shader's.spv", sandbox.read("in/a.spv"));
    for (lines, output) in [
        ("-o\nin - copy.spv", "in - copy.spv"),
        ("--output=a b.spv", "a b.spv"),
        ("--output=\"c -d e.spv\"", "c -d e.spv"),
        ("-oout f.spv", "out f.spv"),
        ("-o\"g h.spv\"", "g h.spv"),
        (
            "-o\n\"in\\new one.spv\"",
            if is_unix() {
                "in\\new one.spv"
            } else {
                "in/new one.spv"
            },
        ),
    ] {
        sandbox.write("list", format!("my shader's.spv\n{lines}"));
        sandbox.spvmin("shrink @list").succeeds();
        assert!(sandbox.path(output).is_file(), "{lines}");
    }
    sandbox.write("list", "-i\nmy shader's.spv\n-o\nthe copy.spv");
    sandbox.remap("@list").succeeds();
    assert_eq!(sandbox.read("the copy.spv"), sandbox.read("in/a.spv"));
}
