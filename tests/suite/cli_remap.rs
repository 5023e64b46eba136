//! `spirv-remap`.

use spvmin::{Options, Pass};

use crate::cli_shrink::expected;
use crate::support::programs::Sandbox;
use crate::support::remap_options;
use crate::support::tools::{disassemble, validate};
use crate::support::words::from_bytes;

fn remapped(sandbox: &Sandbox, flags: &str) -> Vec<u8> {
    let ran = sandbox
        .remap(&format!("{flags} -i in/a.spv -o out.spv"))
        .succeeds();
    assert!(
        ran.stdout.is_empty() && ran.stderr.is_empty(),
        "{flags}: {ran:?}"
    );
    sandbox.read("out.spv")
}

#[test]
fn flags_name_their_passes() {
    let sandbox = Sandbox::new();
    for (spellings, options) in [
        (
            &[
                "--do-everything",
                "--map * --dce * --opt * -s",
                "--map types:names,funcs --dce all --opt all -s",
            ][..],
            remap_options(),
        ),
        (
            &["-s", "--strip-all", "--strip all"],
            Options::only([Pass::Strip]),
        ),
        (&["--opt loadstore"], Options::only([Pass::Forward])),
        (
            &["--dce funcs,vars", "--dce vars --dce funcs"],
            Options::only([Pass::DeadFunctions, Pass::DeadVariables]),
        ),
        (
            &["--dce types"],
            Options::only([Pass::DeadTypes, Pass::Merge]),
        ),
    ] {
        for flags in spellings {
            assert_eq!(
                remapped(&sandbox, flags),
                expected(&sandbox.read("in/a.spv"), &options),
                "{flags}"
            );
        }
    }
}

#[test]
#[ignore = "needs spirv-tools"]
fn each_mapping_is_valid_and_its_own() {
    let sandbox = Sandbox::new();
    let outputs =
        ["types", "names", "funcs", "all"].map(|word| remapped(&sandbox, &format!("--map {word}")));
    outputs
        .iter()
        .for_each(|output| validate(&from_bytes(output), "vulkan1.2").unwrap());
    assert_eq!(
        outputs
            .iter()
            .collect::<std::collections::HashSet<_>>()
            .len(),
        4
    );
}

#[test]
#[ignore = "needs spirv-tools"]
fn a_name_gets_the_same_id_in_unrelated_modules() {
    let sandbox = Sandbox::new();
    sandbox
        .remap("--map names -i in/a.spv in/deep/b.spv -o .")
        .succeeds();
    let line = |file| {
        disassemble(&from_bytes(sandbox.read(file)))
            .lines()
            .find(|l| l.ends_with(" \"uv\""))
            .unwrap()
            .to_owned()
    };
    assert_eq!(line("a.spv"), line("b.spv"));
}

#[test]
fn without_passes_it_copies() {
    let sandbox = Sandbox::new();
    let padded = [sandbox.read("in/a.spv"), vec![0; 8]].concat();
    sandbox.write("in/a.spv", &padded);
    assert_eq!(remapped(&sandbox, ""), padded);
}

#[test]
fn outputs_are_a_directory_or_one_file_each() {
    let sandbox = Sandbox::new();
    sandbox
        .remap("-s --input in/a.spv in/deep/b.spv --output out/")
        .succeeds();
    assert_eq!(sandbox.names("out"), ["a.spv", "b.spv"]);
    sandbox
        .remap("-s -i in/a.spv -i in/deep/b.spv -o in/a.spv second.spv")
        .succeeds();
    assert_eq!(
        [sandbox.read("in/a.spv"), sandbox.read("second.spv")],
        [sandbox.read("out/a.spv"), sandbox.read("out/b.spv")]
    );
}

#[test]
#[ignore = "needs spirv-tools"]
fn the_white_list_keeps_names_however_it_was_saved() {
    let sandbox = Sandbox::new();
    let list = "vignet  # a part of a name\n\n# light\n  gamma\n";
    let utf16: Vec<u8> = format!("\u{FEFF}{list}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    for file in [
        list.into(),
        format!("\u{FEFF}{}", list.replace('\n', "\r\n")).into_bytes(),
        utf16,
    ] {
        sandbox.write("list.txt", file);
        let text = disassemble(&from_bytes(remapped(
            &sandbox,
            "-s --strip-white-list list.txt",
        )));
        let names: Vec<&str> = text
            .lines()
            .filter(|line| line.contains("Name "))
            .filter_map(|line| line.split('"').nth(1))
            .collect();
        assert_eq!(names, ["gamma", "vignette"]);
    }
}

#[test]
fn mistakes_fail_clearly() {
    let sandbox = Sandbox::new();
    sandbox.write("other/a.spv", sandbox.read("in/deep/b.spv"));
    let before = sandbox.tree("");
    for (arguments, cause) in [
        ("", "no input"),
        ("-i in/a.spv", "no output"),
        ("--fast -i in/a.spv -o x", "unknown option `--fast`"),
        ("-i in/a.spv -o x --map", "--map needs a value"),
        ("-i in/a.spv in/deep/b.spv -o x", "need a directory"),
        ("-i in/a.spv -o x y", "one file for each input"),
        ("-i in/a.spv other/a.spv -o .", "would both be written"),
        (
            "-s --strip-white-list gone.txt -i in/a.spv -o x",
            "gone.txt",
        ),
    ] {
        sandbox.remap(arguments).fails(5, &[cause]);
    }
    assert_eq!(sandbox.tree(""), before);
    assert!(
        sandbox
            .remap("--dce funcs,frogs -i in/a.spv -o x")
            .succeeds()
            .stderr
            .contains("unknown word `frogs`")
    );
}

#[test]
fn a_bad_module_does_not_stop_the_others() {
    let sandbox = Sandbox::new();
    sandbox.write("bad.spv", "#version 450");
    sandbox
        .remap("--do-everything -i bad.spv in/a.spv -o out/")
        .fails(5, &["bad.spv: ", "GLSL"]);
    assert_eq!(sandbox.names("out"), ["a.spv"]);
}

#[test]
fn it_talks_when_asked() {
    let sandbox = Sandbox::new();
    let said = |flags: &str| {
        sandbox
            .remap(&format!("{flags} -i in/a.spv -o x"))
            .succeeds()
            .text()
            .to_owned()
    };
    assert_eq!(
        said("-v"),
        "  reading: in/a.spv\n  writing: x\nDone: 1 file(s) processed\n"
    );
    assert!(
        said("-vvv").contains("size: ")
            && said("--verbose 2").contains("size: ")
            && said("-v 0").is_empty()
    );
    assert!(
        said("-V").starts_with("spirv-remap version ") && said("-?").contains("--do-everything")
    );
}

#[test]
fn odd_spellings_mean_what_they_do_to_the_original() {
    let sandbox = Sandbox::new();
    assert_eq!(remapped(&sandbox, "-v -1"), sandbox.read("in/a.spv"));
    assert!(
        sandbox
            .remap("--strip all,foo -i in/a.spv -o x")
            .succeeds()
            .stderr
            .contains("unknown word `foo`")
    );
    assert_eq!(sandbox.read("x"), remapped(&sandbox, "-s"));
    sandbox
        .remap("--strip foo,all -i in/a.spv -o x")
        .fails(5, &["only `all`"]);
    sandbox.write("@b.spv", sandbox.read("in/a.spv"));
    sandbox.write("b.spv", sandbox.read("in/deep/b.spv"));
    sandbox.remap("-i @b.spv -o x").succeeds();
    assert_eq!(sandbox.read("x"), sandbox.read("in/a.spv"));
}
