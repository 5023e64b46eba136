//! What replaces an only copy reaches the disk before it takes its name. `strace` shows the order.

use crate::cli_plan::stocked;
use crate::support::programs::{REMAP, SPVMIN, Sandbox};

/// The syncs and the names that files take, in order. `command` is for a shell.
fn steps(sandbox: &Sandbox, command: &str) -> Vec<String> {
    let calls = "fsync,fdatasync,linkat,?rename,?renameat,renameat2";
    let script = format!("strace -f -qq -e trace={calls} -o trace {command}");
    sandbox.run("bash", ["-c", &script], &[]).succeeds();
    let trace = String::from_utf8(sandbox.read("trace")).unwrap();
    let mut steps = Vec::new();
    for call in trace.lines().filter(|call| call.ends_with("= 0")) {
        match call.rsplit('"').nth(1) {
            None => steps.push("sync".into()),
            Some(name) if name.contains(".spvmin-") => {}
            Some(name) => steps.push(name.into()),
        }
    }
    steps
}

fn spvmin_steps(sandbox: &Sandbox, arguments: &str) -> Vec<String> {
    steps(sandbox, &format!("'{SPVMIN}' -j1 {arguments}"))
}

#[test]
#[ignore = "needs strace"]
fn a_file_that_replaces_what_was_read_is_synced_first() {
    for (arguments, replaced) in [
        ("shrink --in-place in/a.spv", "in/a.spv"),
        ("shrink --in-place all.foz", "all.foz"),
        ("shrink in/a.spv -o in/a.spv", "in/a.spv"),
        ("shrink in/deep -o in/deep", "in/deep/b.spv"),
        ("shrink -o in/a.spv <in/a.spv", "in/a.spv"),
        ("pack in/deep/b.spv --update -o all.spvpack", "all.spvpack"),
        ("pack --remove a.spv -o all.spvpack", "all.spvpack"),
        (
            "pack all.spvpack in/deep/b.spv -o all.spvpack",
            "all.spvpack",
        ),
        ("pack in --base all.spvpack -o all.spvpack", "all.spvpack"),
    ] {
        assert_eq!(
            spvmin_steps(&stocked(), arguments),
            ["sync", replaced],
            "{arguments}"
        );
    }
    assert_eq!(
        steps(&stocked(), &format!("'{REMAP}' -s -i in/a.spv -o in")),
        ["sync", "in/a.spv"]
    );
}

#[test]
#[ignore = "needs strace"]
fn a_copy_and_its_folder_are_synced_before_the_original_goes() {
    let sandbox = Sandbox::new();
    let in_place = spvmin_steps(&sandbox, "shrink --in-place in/a.spv --debug-out twins");
    assert_eq!(
        in_place,
        ["sync", "sync", "twins/a.spv", "sync", "in/a.spv"]
    );

    sandbox.write("out/manifest.json", "{}");
    let dedupe = spvmin_steps(&sandbox, "dedupe in/a.spv -o out");
    assert_eq!(dedupe[1..4], ["sync", "out/manifest.old.json", "sync"]);
    assert_eq!(dedupe.last().unwrap(), "out/manifest.json");
}

#[test]
#[ignore = "needs strace"]
fn a_plain_output_does_not_wait_for_the_disk() {
    let sandbox = Sandbox::new();
    assert_eq!(
        spvmin_steps(&sandbox, "shrink in/a.spv -o b.spv --debug-out twins"),
        ["twins/b.spv", "b.spv"]
    );
    assert_eq!(
        spvmin_steps(&sandbox, "pack in -o all.spvpack"),
        ["all.spvpack"]
    );
}
