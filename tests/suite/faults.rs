//! When the system fails a run: a clear message, inputs untouched, and no half-written output.

use std::fs::{self, Permissions};
use std::io::Write;
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown, symlink};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};

use crate::support::corpus::{module_bytes, path};
use crate::support::programs::{Ran, SPVMIN, Sandbox};
use crate::support::tools::tool;

const NOBODY: u32 = 65534;
/// Every way to write, each with the path that it has to name when that fails.
const WRITERS: [(&str, &str); 7] = [
    ("shrink in -o out", "out/a.spv"),
    ("shrink in --in-place", "in/a.spv"),
    ("shrink in --emit c-header -o out", "out/a.h"),
    ("shrink all.foz -o out/a.foz", "out/a.foz"),
    ("pack in -o out/a.spvpack", "out/a.spvpack"),
    ("unpack all.spvpack -o out", "out/a.spv"),
    ("dedupe in -o out", "out/v"),
];

/// Has what `WRITERS` read, and old outputs.
fn stocked() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(
        "all.foz",
        fs::read(path("tests/fossilize/plain.foz")).unwrap(),
    );
    ["out/a.spv", "out/a.foz", "out/a.spvpack"]
        .into_iter()
        .for_each(|name| sandbox.write(name, "old"));
    sandbox.spvmin("pack in -o all.spvpack").succeeds();
    sandbox
}

fn start(sandbox: &Sandbox, arguments: &str) -> Child {
    let mut command = Command::new(SPVMIN);
    command
        .args(arguments.split(' '))
        .current_dir(sandbox.path(""))
        .stderr(Stdio::piped())
        .spawn()
        .unwrap()
}

fn is_root(sandbox: &Sandbox) -> bool {
    sandbox.path("").metadata().unwrap().uid() == 0
}

/// The limit on file sizes lets the first bytes through, as a disk that fills up would.
#[test]
#[ignore = "needs prlimit"]
fn a_full_disk_changes_nothing() {
    let sandbox = stocked();
    let before = sandbox.tree("");
    for (command, culprit) in WRITERS {
        sandbox
            .run(
                "prlimit",
                ["--fsize=100", SPVMIN]
                    .into_iter()
                    .chain(command.split(' ')),
                &[],
            )
            .fails(1, &[culprit, "too large"]);
        assert!(sandbox.tree("") == before, "{command}");
    }
    sandbox
        .spvmin("shrink in/a.spv -o /dev/full")
        .fails(1, &["/dev/full", "No space left"]);
    sandbox
        .spvmin_within("true", "hash in >/dev/full")
        .fails(1, &["standard output", "No space left"]);
    sandbox
        .spvmin_within("true", "shrink <in/a.spv >/dev/full")
        .fails(1, &["standard output", "No space left"]);
}

#[test]
fn an_unwritable_folder_changes_nothing() {
    let sandbox = stocked();
    // Root may write anywhere, and nobody else may be able to reach the build folder.
    tool(
        "cp",
        &[SPVMIN, sandbox.path("spvmin").to_str().unwrap()],
        &[],
    )
    .unwrap();
    let (before, folders) = (sandbox.tree(""), ["", "in", "in/deep", "out"]);
    let set_modes = |mode| {
        folders.map(|folder| {
            fs::set_permissions(sandbox.path(folder), Permissions::from_mode(mode)).unwrap()
        })
    };
    set_modes(0o555);
    for (arguments, culprit) in WRITERS
        .into_iter()
        .chain([("shrink in -o new/out", "new/out")])
    {
        let mut command = Command::new(sandbox.path("spvmin"));
        if is_root(&sandbox) {
            command.uid(NOBODY);
        }
        let output = command
            .args(arguments.split(' '))
            .current_dir(sandbox.path(""))
            .output()
            .unwrap();
        Ran::from(output).fails(1, &[culprit, "Permission denied"]);
    }
    set_modes(0o755);
    assert!(sandbox.tree("") == before);
}

#[test]
fn a_kill_in_mid_write_leaves_the_old_file_and_nothing_else() {
    let sandbox = stocked();
    let fossil = sandbox.read("all.foz");
    sandbox.write(
        "all.foz",
        [&fossil[..], &fossil[16..].repeat(2000)].concat(),
    );
    let before = sandbox.tree("");
    for command in [
        "shrink -j1 all.foz -o out/a.foz",
        "shrink -j1 all.foz -o out/new.foz",
        "shrink -j1 all.foz --in-place",
    ] {
        let mut child = start(&sandbox, command);
        let is_draft = |entry: fs::DirEntry| {
            entry
                .path()
                .metadata()
                .is_ok_and(|file| file.nlink() == 0 && file.len() > 0)
        };
        while !fs::read_dir(format!("/proc/{}/fd", child.id()))
            .into_iter()
            .flatten()
            .flatten()
            .any(is_draft)
        {
            assert!(
                child.try_wait().unwrap().is_none(),
                "{command} was never seen writing"
            );
        }
        child.kill().unwrap();
        child.wait().unwrap();
        assert!(sandbox.tree("") == before, "{command}");
    }
}

/// Replacing a file takes two steps, between which the new one has a temporary name.
#[test]
fn an_interrupted_run_leaves_no_temporary_file() {
    use std::os::unix::process::ExitStatusExt;

    use rustix::process::{Pid, Signal, kill_process};
    let (sandbox, module, mut interrupted) = (Sandbox::new(), module_bytes("sky.rmiss.spv"), 0);
    for round in 0..60 {
        (0..150).for_each(|file| sandbox.write(&format!("many/{file:03}.spv"), &module));
        let mut child = start(&sandbox, "shrink -j4 many --in-place");
        while sandbox.read(&format!("many/{round:03}.spv")) == module
            && child.try_wait().unwrap().is_none()
        {}
        if child.try_wait().unwrap().is_none() {
            kill_process(
                Pid::from_child(&child),
                [Signal::TERM, Signal::INT][round % 2],
            )
            .unwrap();
        }
        interrupted += usize::from(child.wait().unwrap().signal().is_some());
        assert_eq!(sandbox.names("many").len(), 150);
    }
    assert!(interrupted > 0);
}

/// A pipe among the inputs holds the run up between finding the others and reading them.
#[test]
fn an_input_that_vanishes_is_named() {
    for (command, written) in [("shrink", &["deep/b.spv", "pipe"][..]), ("pack", &[])] {
        let sandbox = Sandbox::new();
        fs::create_dir(sandbox.path("out")).unwrap();
        tool("mkfifo", &[sandbox.path("pipe").to_str().unwrap()], &[]).unwrap();
        let child = start(
            &sandbox,
            &format!(
                "{command} -j1 in pipe -o out{}",
                if command == "pack" { "/all" } else { "" }
            ),
        );
        let mut pipe = fs::File::create(sandbox.path("pipe")).unwrap();
        pipe.write_all(&sandbox.read("in/a.spv")).unwrap();
        fs::remove_file(sandbox.path("in/a.spv")).unwrap();
        drop(pipe);
        Ran::from(child.wait_with_output().unwrap())
            .fails(1, &["in/a.spv", "No such file", "1 failed"]);
        assert_eq!(sandbox.names("out"), written);
    }
}

#[test]
fn a_link_that_loops_is_named_and_left() {
    let sandbox = stocked();
    symlink("loop.spv", sandbox.path("in/loop.spv")).unwrap();
    for command in [
        "shrink in -o out",
        "hash in/loop.spv",
        "shrink in/a.spv -o in/loop.spv",
        "unpack all.spvpack -o in/loop.spv",
    ] {
        sandbox.spvmin(command).fails(1, &["in/loop.spv"]);
        assert!(sandbox.path("in/loop.spv").is_symlink());
    }
    assert_eq!(
        sandbox.names("out"),
        ["a.foz", "a.spv", "a.spvpack", "deep/b.spv"]
    );
}

#[test]
fn outputs_inside_the_input_folder_are_not_read_back() {
    let sandbox = Sandbox::new();
    symlink("in/out", sandbox.path("alias")).unwrap();
    for command in [
        "shrink in -o in/out",
        "shrink in -o alias",
        "dedupe in -o in/out",
        "pack in/deep -o in/deep/all.spvpack",
    ] {
        sandbox.spvmin(command).succeeds();
        let once = sandbox.tree("in");
        sandbox.spvmin(command).succeeds();
        assert!(sandbox.tree("in") == once, "{command}");
    }
}

#[test]
fn of_two_runs_with_one_output_one_wins_whole() {
    let sandbox = Sandbox::new();
    let results = ["a.spv", "deep/b.spv"]
        .map(|name| sandbox.spvmin(&format!("shrink in/{name} -o -")).stdout);
    for round in 0..40 {
        let name = format!("out/{}/x.spv", round / 2);
        let runs = ["a.spv", "deep/b.spv"]
            .repeat(2)
            .into_iter()
            .map(|input| start(&sandbox, &format!("shrink in/{input} -o {name}")));
        for run in runs.collect::<Vec<Child>>() {
            Ran::from(run.wait_with_output().unwrap()).succeeds();
            assert!(results.contains(&sandbox.read(&name)));
        }
    }
    assert_eq!(sandbox.names("out").len(), 20);
}

#[test]
fn in_place_runs_keep_mode_and_owner() {
    for mode in [0o400, 0o600, 0o755] {
        let sandbox = Sandbox::new();
        let file = sandbox.path("in/a.spv");
        let facts = || {
            file.metadata()
                .map(|file| (file.mode(), file.uid(), file.gid()))
                .unwrap()
        };
        if is_root(&sandbox) {
            chown(&file, Some(NOBODY), Some(NOBODY)).unwrap();
        }
        fs::set_permissions(&file, Permissions::from_mode(mode)).unwrap();
        let before = facts();
        for run in [Sandbox::remap, Sandbox::spvmin]
            .into_iter()
            .zip(["-s -i in/a.spv -o in", "shrink --in-place in"])
        {
            let size = sandbox.read("in/a.spv").len();
            run.0(&sandbox, run.1).succeeds();
            assert!(facts() == before && sandbox.read("in/a.spv").len() < size);
        }
    }
}
