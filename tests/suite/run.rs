//! `spvmin run`, on programs that need no Vulkan.

use std::io::{BufRead, BufReader};
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Stdio};

use crate::c_api::library;
use crate::support::programs::{Ran, SPVMIN, Sandbox};
use crate::support::tools::pipe;

const SIGKILL: i32 = 9;

/// `spvmin run`, with the layer that cargo has built for the tests. The flags are split at spaces.
pub fn run_command(sandbox: &Sandbox, flags: &str, program: &[&str]) -> Command {
    let mut command = Command::new(SPVMIN);
    command
        .current_dir(sandbox.path(""))
        .env("SPVMIN_LAYER_LIBRARY", library("libspvmin_layer.so"))
        .arg("run")
        .args(flags.split_whitespace())
        .arg("--")
        .args(program);
    command
}

fn run_script(sandbox: &Sandbox, flags: &str, script: &str) -> Ran {
    let mut command = run_command(sandbox, flags, &["sh", "-c", script]);
    pipe(&mut command, b"typed").into()
}

#[test]
fn the_streams_and_the_status_are_the_programs() {
    let sandbox = Sandbox::new();
    let ran = run_script(&sandbox, "", "cat; echo said >&2; exit 42");
    assert_eq!(ran.text(), "typed");
    assert!(ran.stderr.starts_with("said\n"));
    ran.fails(42, &["saw no module", "VK_DRIVER_FILES"]);

    let missing = run_command(&sandbox, "", &["./missing"]).output().unwrap();
    Ran::from(missing).fails(127, &["cannot start ./missing"]);
    let no_program = run_command(&sandbox, "", &["in/a.spv"]).output().unwrap();
    Ran::from(no_program).fails(126, &["cannot start in/a.spv"]);
}

#[test]
fn a_signal_reaches_the_program_and_one_that_ends_it_ends_spvmin() {
    let sandbox = Sandbox::new();
    let script = "trap 'exit 7' TERM; echo ready; while :; do sleep 0.05; done";
    let mut command = run_command(&sandbox, "", &["sh", "-c", script]);
    command.stdout(Stdio::piped()).stderr(Stdio::null());
    let mut spvmin = command.spawn().unwrap();
    let mut output = BufReader::new(spvmin.stdout.take().unwrap());
    output.read_line(&mut String::new()).unwrap();
    sandbox
        .run("sh", ["-c", &format!("kill -TERM {}", spvmin.id())], &[])
        .succeeds();
    assert_eq!(spvmin.wait().unwrap().code(), Some(7));

    std::fs::create_dir(sandbox.path("tmp")).unwrap();
    let mut command = run_command(&sandbox, "", &["sh", "-c", "kill -KILL $$"]);
    let killed = command.env("TMPDIR", sandbox.path("tmp")).output().unwrap();
    assert_eq!(killed.status.signal(), Some(SIGKILL));
    assert!(String::from_utf8_lossy(&killed.stderr).contains("saw no module"));
    assert_eq!(std::fs::read_dir(sandbox.path("tmp")).unwrap().count(), 0);
}

#[test]
fn the_users_layers_stay_below_ours_and_stray_settings_go() {
    let sandbox = Sandbox::new();
    let script = "echo $VK_INSTANCE_LAYERS ${VK_LAYER_PATH#*:} ${SPVMIN_LAYER_SKIP-unset}";
    let mut command = run_command(&sandbox, "", &["sh", "-c", script]);
    command
        .env("VK_INSTANCE_LAYERS", "theirs")
        .env("VK_LAYER_PATH", "/their/layers")
        .env("SPVMIN_LAYER_SKIP", "inline");
    let ran = Ran::from(command.output().unwrap()).succeeds();
    assert_eq!(
        ran.text(),
        "VK_LAYER_SPVMIN_shrink:theirs /their/layers unset\n"
    );
}

#[test]
fn the_layer_is_found_beside_the_program_or_its_absence_is_explained() {
    let sandbox = Sandbox::new();
    sandbox.write("bin/other", "");
    sandbox.run("cp", [SPVMIN, "bin/spvmin"], &[]).succeeds();
    let installed = sandbox.path("bin/spvmin").display().to_string();
    let print_manifest = || sandbox.run(&installed, ["run", "--manifest"], &[]);
    print_manifest().fails(1, &["libspvmin_layer.so", "cargo build --release"]);

    for place in ["lib/libspvmin_layer.so", "bin/libspvmin_layer.so"] {
        sandbox.write(place, "");
        let manifest: serde_json::Value =
            serde_json::from_str(print_manifest().succeeds().text()).unwrap();
        assert!(
            manifest["layer"]["library_path"]
                .as_str()
                .unwrap()
                .ends_with(place)
        );
    }
}

#[test]
fn a_folder_that_cannot_be_made_is_refused_before_the_program_starts() {
    let sandbox = Sandbox::new();
    let ran = run_script(&sandbox, "--record in/a.spv", "echo started");
    assert_eq!(ran.fails(1, &["in/a.spv"]).text(), "");
}

#[test]
fn bisecting_needs_a_steady_command_that_fails_only_with_shrinking() {
    let sandbox = Sandbox::new();
    run_script(&sandbox, "--bisect", "exit 1").fails(1, &["fails either way"]);
    run_script(&sandbox, "--bisect", "exit 0").fails(1, &["passes either way", "saw no module"]);
    let every_other = "echo >>runs; exit $(($(wc -l <runs) % 2))";
    run_script(&sandbox, "--bisect", every_other).fails(1, &["unsteady"]);
    run_script(&sandbox, "--bisect --timeout 0.05", "sleep 60").fails(1, &["fails either way"]);
}
