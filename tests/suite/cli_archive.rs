//! `spvmin pack`, `unpack`, `list` and `verify`.

use crate::archive::{forged, plain_payload, two_blocks, unpacked};
use crate::support::programs::Sandbox;

#[test]
fn a_tree_comes_back_exactly_or_as_shrink_writes_it() {
    let sandbox = Sandbox::new();
    for (flags, shrink) in [
        ("--shrink", "--ids dense"),
        ("--shrink --skip strip", "--ids dense --skip strip"),
    ] {
        sandbox
            .spvmin(&format!("pack in {flags} -o all.spvpack"))
            .succeeds();
        sandbox
            .spvmin(&format!("shrink in {shrink} -o wanted"))
            .succeeds();
        assert_eq!(
            unpacked(&sandbox.read("all.spvpack")).unwrap(),
            sandbox.tree("wanted")
        );
    }
    sandbox.write("in/broken.spv", "not a module");
    sandbox.spvmin("pack in -o all.spvpack").succeeds();
    sandbox.spvmin("unpack all.spvpack -o out").succeeds();
    assert_eq!(sandbox.tree("out"), sandbox.tree("in"));
    assert!(
        sandbox
            .spvmin("verify all.spvpack")
            .succeeds()
            .stderr
            .contains("3 of 3")
    );
}

#[test]
fn entries_are_listed_and_picked_by_name() {
    let sandbox = Sandbox::new();
    sandbox.spvmin("pack in -o all.spvpack").succeeds();
    let (a, b) = (sandbox.read("in/a.spv"), sandbox.read("in/deep/b.spv"));
    assert_eq!(
        sandbox.spvmin("list all.spvpack").text(),
        format!("{:>10}  a.spv\n{:>10}  deep/b.spv\n", a.len(), b.len())
    );
    let listing: serde_json::Value =
        serde_json::from_slice(&sandbox.spvmin("list --json all.spvpack").stdout).unwrap();
    assert_eq!(
        listing["entries"][1],
        serde_json::json!({ "name": "deep/b.spv", "size": b.len(), "content": 1 })
    );
    assert_eq!(
        sandbox
            .spvmin("unpack all.spvpack deep/b.spv -o -")
            .succeeds()
            .stdout,
        b
    );
    sandbox
        .spvmin("unpack all.spvpack -o -")
        .fails(2, &["exactly one"]);
    sandbox
        .spvmin("unpack all.spvpack a.spv c.spv -o out")
        .fails(1, &["no entry is named c.spv"]);
    assert_eq!(sandbox.names("out"), ["a.spv"]);
}

#[test]
fn shards_merge_into_the_archive_of_the_whole() {
    let sandbox = Sandbox::new();
    sandbox
        .spvmin("pack in/a.spv in/deep -o whole.spvpack")
        .succeeds();
    sandbox.spvmin("pack in/a.spv -o one.spvpack").succeeds();
    sandbox
        .spvmin("pack in/deep in/a.spv -o two.bin")
        .succeeds();
    sandbox
        .spvmin("pack two.bin one.spvpack -j 1 -o one.spvpack")
        .succeeds();
    assert_eq!(sandbox.read("one.spvpack"), sandbox.read("whole.spvpack"));
}

#[test]
fn a_failed_pack_leaves_the_old_archive_and_the_inputs() {
    let sandbox = Sandbox::new();
    sandbox.spvmin("pack in -o all.spvpack").succeeds();
    sandbox.write("other/a.spv", "different");
    let before = sandbox.tree("");
    sandbox
        .spvmin("pack all.spvpack other -o all.spvpack")
        .fails(1, &["two different contents", "a.spv", "not written"]);
    sandbox
        .spvmin("pack other --shrink -o all.spvpack")
        .fails(1, &["a.spv: not a SPIR-V module"]);
    sandbox
        .spvmin("pack in gone.spv -o all.spvpack")
        .fails(1, &["gone.spv"]);
    sandbox
        .spvmin("pack in --base in/a.spv -o all.spvpack")
        .fails(1, &["not a spvpack archive"]);
    sandbox
        .spvmin("pack in -o in/a.spv")
        .fails(2, &["would overwrite the input"]);
    sandbox
        .spvmin("pack in --skip strip -o all.spvpack")
        .fails(2, &["--shrink"]);
    assert_eq!(sandbox.tree(""), before);
}

#[test]
fn an_archive_can_be_updated_over_its_base() {
    let sandbox = Sandbox::new();
    sandbox.spvmin("pack in -o all.spvpack").succeeds();
    let old = sandbox.read("all.spvpack");
    sandbox.write("in/new.spv", "new");
    sandbox
        .spvmin("pack in --base all.spvpack -o all.spvpack")
        .succeeds();
    let new = sandbox.read("all.spvpack");
    assert_eq!(unpacked(&new).unwrap(), sandbox.tree("in"));
    assert!(
        new.windows(old.len() / 2)
            .any(|window| old.ends_with(window))
    );
}

#[test]
fn damage_is_named_and_the_rest_is_saved() {
    let (mut files, archive) = two_blocks();
    files.remove("late.spv");
    let mut flipped = archive.clone();
    *flipped.last_mut().unwrap() ^= 1;
    for (damaged, cause) in [
        (&flipped[..], "checksum"),
        (&archive[..archive.len() - 9], "truncated"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write("all.spvpack", damaged);
        assert!(
            !sandbox
                .spvmin("verify all.spvpack")
                .fails(1, &["late.spv: ", cause])
                .stderr
                .contains("skin.vert")
        );
        sandbox
            .spvmin("unpack all.spvpack -o out")
            .fails(1, &["late.spv: ", cause]);
        assert!(sandbox.tree("out") == files);
    }
}

#[test]
fn no_name_leads_out_of_the_output_folder() {
    let sandbox = Sandbox::new();
    let absolute = sandbox.path("absolute").to_str().unwrap().to_owned();
    let mut names = ["../up", &absolute, "fine", "in/../../round"];
    names.sort();
    sandbox.write("bad.spvpack", forged(&names, &[2; 4], &plain_payload(4)));
    sandbox
        .spvmin("unpack bad.spvpack -o out")
        .fails(1, &["../up", "absolute", "round", "outside"]);
    assert_eq!(
        sandbox.names(""),
        ["bad.spvpack", "in/a.spv", "in/deep/b.spv", "out/fine"]
    );
    sandbox.spvmin("verify bad.spvpack").fails(1, &["1 of 4"]);
}

#[cfg(unix)]
#[test]
fn odd_names_survive_and_links_are_not_followed() {
    use std::os::unix::ffi::OsStrExt;
    let sandbox = Sandbox::new();
    let odd = std::ffi::OsStr::from_bytes(b"caf\xE9 \x1B[2J.spv");
    std::fs::write(sandbox.path("in").join(odd), "odd").unwrap();
    sandbox.spvmin("pack in -o all.spvpack").succeeds();
    assert!(
        sandbox
            .spvmin("list all.spvpack")
            .text()
            .contains("caf\u{FFFD} \\u{1b}[2J.spv")
    );
    std::fs::create_dir(sandbox.path("out")).unwrap();
    std::os::unix::fs::symlink("..", sandbox.path("out/deep")).unwrap();
    sandbox
        .spvmin("unpack all.spvpack -o out")
        .fails(1, &["deep/b.spv", "symbolic link"]);
    assert!(sandbox.path("out").join(odd).exists() && !sandbox.path("b.spv").exists());
}
