//! `spvmin shrink`.

use spvmin::{Ids, Options, Pass};

use crate::support::programs::{SPVMIN, Sandbox};
use crate::support::with_ids;

pub fn expected(input: &[u8], options: &Options) -> Vec<u8> {
    spvmin::shrink_bytes(input, options)
        .unwrap()
        .bytes()
        .into_owned()
}

#[test]
fn a_tree_is_mirrored_and_summed_up() {
    let sandbox = Sandbox::new();
    sandbox.write("in/notes.txt", "not a module");
    let ran = sandbox.spvmin("shrink in -o new/out").succeeds();
    assert_eq!(sandbox.names("new/out"), ["a.spv", "deep/b.spv"]);
    assert_eq!(
        sandbox.read("new/out/deep/b.spv"),
        expected(&sandbox.read("in/deep/b.spv"), &Options::default())
    );
    assert!(
        ran.stdout.is_empty()
            && ran.stderr.starts_with("shrank 2 modules: ")
            && ran.stderr.lines().count() == 1
    );
    sandbox.spvmin("shrink in -o serial --jobs 1").succeeds();
    assert_eq!(sandbox.tree("serial"), sandbox.tree("new/out"));
}

#[test]
fn one_module_goes_to_a_file_a_folder_or_a_pipe() {
    let sandbox = Sandbox::new();
    let input = sandbox.read("in/a.spv");
    let wanted = expected(&input, &Options::default());
    for (output, written) in [
        ("small.bin", "small.bin"),
        ("out/", "out/a.spv"),
        ("in/deep", "in/deep/a.spv"),
    ] {
        sandbox
            .spvmin(&format!("shrink in/a.spv -o {output}"))
            .succeeds();
        assert_eq!(sandbox.read(written), wanted);
    }
    for arguments in [
        &["shrink"][..],
        &["shrink", "-"],
        &["shrink", "in/a.spv", "-o", "-"],
    ] {
        assert_eq!(
            sandbox.run(SPVMIN, arguments, &input).succeeds().stdout,
            wanted
        );
    }
}

#[test]
fn flags_choose_passes_and_ids() {
    let sandbox = Sandbox::new();
    let mut unstripped = Options::default();
    unstripped.passes = unstripped.passes.without(Pass::Strip);
    for (flags, options) in [
        ("--ids dense", with_ids(Options::default(), Ids::Dense)),
        (
            "--ids keep --passes strip,forward",
            Options::only([Pass::Strip, Pass::Forward]),
        ),
        ("--skip strip", unstripped),
    ] {
        let ran = sandbox
            .spvmin(&format!("shrink in/a.spv -o - {flags}"))
            .succeeds();
        assert_eq!(
            ran.stdout,
            expected(&sandbox.read("in/a.spv"), &options),
            "{flags}"
        );
    }
    sandbox
        .spvmin("shrink in -o out --skip nonsense")
        .fails(2, &["nonsense", "dead-functions"]);
}

#[test]
fn bad_files_are_listed_and_left_and_good_ones_written() {
    let sandbox = Sandbox::new();
    let (good, cut) = (
        sandbox.read("in/a.spv"),
        sandbox.read("in/a.spv")[..400].to_vec(),
    );
    sandbox.write("in/cut.spv", &cut);
    sandbox.spvmin("shrink in gone.spv --in-place").fails(
        1,
        &[
            "cut.spv: ",
            "truncated",
            "gone.spv: ",
            "2 modules",
            "2 failed",
        ],
    );
    assert_eq!(sandbox.names("in"), ["a.spv", "cut.spv", "deep/b.spv"]);
    assert_eq!(
        (sandbox.read("in/a.spv"), sandbox.read("in/cut.spv")),
        (expected(&good, &Options::default()), cut)
    );
}

#[test]
fn nothing_is_written_if_outputs_would_clash() {
    let sandbox = Sandbox::new();
    sandbox.write("other/a.spv", sandbox.read("in/deep/b.spv"));
    let before = sandbox.tree("");
    sandbox
        .spvmin("shrink in other -o out")
        .fails(2, &["would both be written"]);
    sandbox
        .spvmin("shrink in other/a.spv -o other/../other")
        .fails(2, &["another input"]);
    sandbox.spvmin("shrink in").fails(2, &["--in-place"]);
    sandbox
        .spvmin("shrink in -o other/a.spv")
        .fails(2, &["need a folder"]);
    assert_eq!(sandbox.tree(""), before);
}

#[test]
fn repeated_inputs_get_the_same_output_and_their_own_warnings() {
    let sandbox = Sandbox::new();
    let newer = |number: u8| [sandbox.read("in/a.spv"), vec![number, 0xFF, 1, 0]].concat();
    (0..200).for_each(|file| sandbox.write(&format!("many/{file:03}.spv"), newer(file / 2)));
    let ran = sandbox.spvmin("shrink -j1 many -o out").succeeds();
    for file in 0..200 {
        assert!(ran.stderr.contains(&format!(
            "{file:03}.spv: unknown opcode {}",
            0xFF00 + u32::from(file / 2)
        )));
        let alone = spvmin::shrink_bytes(&newer(file / 2), &Options::default()).unwrap();
        assert_eq!(sandbox.read(&format!("out/{file:03}.spv")), *alone.bytes());
    }
}

#[test]
fn an_output_folder_inside_the_input_is_not_read_back() {
    let sandbox = Sandbox::new();
    (0..2).for_each(|_| _ = sandbox.spvmin("shrink in -o in/out").succeeds());
    assert_eq!(sandbox.names("in/out"), ["a.spv", "deep/b.spv"]);
}

#[test]
fn warnings_name_the_file() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "new.spv",
        [sandbox.read("in/a.spv"), vec![0xF0, 0xFF, 1, 0]].concat(),
    );
    assert!(
        sandbox
            .spvmin("shrink new.spv -o -")
            .succeeds()
            .stderr
            .contains("warning: new.spv: unknown opcode 65520")
    );
}

#[cfg(unix)]
#[test]
fn links_and_permissions_survive_in_place() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let sandbox = Sandbox::new();
    let wanted = expected(&sandbox.read("in/a.spv"), &Options::default());
    std::fs::set_permissions(sandbox.path("in/a.spv"), PermissionsExt::from_mode(0o640)).unwrap();
    symlink("in/a.spv", sandbox.path("link.spv")).unwrap();
    symlink("..", sandbox.path("in/deep/loop")).unwrap();
    assert!(
        sandbox
            .spvmin("shrink --in-place link.spv in")
            .succeeds()
            .stderr
            .contains("link that loops")
    );
    assert!(sandbox.path("link.spv").is_symlink());
    assert_eq!(sandbox.read("in/a.spv"), wanted);
    assert_eq!(
        sandbox
            .path("in/a.spv")
            .metadata()
            .unwrap()
            .permissions()
            .mode()
            & 0o777,
        0o640
    );
}

#[cfg(target_os = "linux")]
#[test]
#[ignore = "needs script"]
fn a_terminal_gets_progress_but_no_binary() {
    let sandbox = Sandbox::new();
    let ran = sandbox.spvmin_on_a_terminal("shrink <in/a.spv");
    assert!(
        ran.status == Some(2) && ran.text().contains("refusing to write binary"),
        "{ran:?}"
    );
    assert!(
        sandbox
            .spvmin_on_a_terminal("shrink in -o out")
            .succeeds()
            .text()
            .contains("/2 ")
    );
}
