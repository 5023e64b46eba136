//! `spvmin run`, on programs that need no Vulkan.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, Stdio};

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

/// Starts the command that `run_command` has made by way of another program.
fn wrapped(wrapper: &[&str], inner: &Command) -> Command {
    let mut command = Command::new(wrapper[0]);
    command
        .args(&wrapper[1..])
        .arg(inner.get_program())
        .args(inner.get_args())
        .current_dir(inner.get_current_dir().unwrap())
        .env("SPVMIN_LAYER_LIBRARY", library("libspvmin_layer.so"));
    command
}

fn await_line(child: &mut Child) {
    let mut output = BufReader::new(child.stdout.as_mut().unwrap());
    output.read_line(&mut String::new()).unwrap();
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
fn with_json_the_programs_output_goes_to_standard_error() {
    let ran = run_script(&Sandbox::new(), "--json", "echo hello; exit 7").fails(7, &["hello"]);
    assert_eq!(ran.json()["modules"], serde_json::json!([]));
    assert!(
        ran.json()["warnings"][0]
            .as_str()
            .unwrap()
            .contains("saw no module")
    );
}

#[test]
fn a_signal_reaches_the_program_and_one_that_ends_it_ends_spvmin() {
    let sandbox = Sandbox::new();
    let script = "trap 'exit 7' TERM; echo ready; while :; do sleep 0.05; done";
    let mut command = run_command(&sandbox, "", &["sh", "-c", script]);
    command.stdout(Stdio::piped()).stderr(Stdio::null());
    let mut spvmin = command.spawn().unwrap();
    await_line(&mut spvmin);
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
#[ignore = "needs Python and GNU coreutils"]
fn the_terminals_interrupt_reaches_a_program_that_has_left_our_group() {
    const CTRL_C: u8 = 3;
    const IN_TERMINAL: &str =
        "import os, pty, sys; sys.exit(os.WEXITSTATUS(pty.spawn(sys.argv[1:])))";

    let sandbox = Sandbox::new();
    let script = "trap 'exit 7' INT; echo ready; while :; do sleep 0.05; done";
    let inner = run_command(&sandbox, "", &["timeout", "60", "sh", "-c", script]);
    let wrapper = ["env", "--default-signal=INT", "python3", "-c", IN_TERMINAL];
    let mut command = wrapped(&wrapper, &inner);
    command.stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut terminal = command.spawn().unwrap();
    await_line(&mut terminal);
    let mut keyboard = terminal.stdin.take().unwrap();
    keyboard.write_all(&[CTRL_C]).unwrap();
    assert_eq!(terminal.wait().unwrap().code(), Some(7));
}

#[test]
#[ignore = "needs GNU coreutils"]
fn the_end_of_the_program_is_noticed_whatever_the_caller_has_done_to_sigchld() {
    let sandbox = Sandbox::new();
    let inner = run_command(&sandbox, "", &["sleep", "0.1"]);
    for flag in ["--block-signal=CHLD", "--ignore-signal=CHLD"] {
        let mut command = wrapped(&["timeout", "-sKILL", "60", "env", flag], &inner);
        Ran::from(command.output().unwrap()).succeeds();
    }
}

#[test]
fn a_temporary_folder_that_the_loader_cannot_search_is_refused() {
    let sandbox = Sandbox::new();
    std::fs::create_dir(sandbox.path("a:b")).unwrap();
    let mut command = run_command(&sandbox, "", &["true"]);
    let refused = command.env("TMPDIR", sandbox.path("a:b")).output().unwrap();
    Ran::from(refused).fails(1, &["a:b", "TMPDIR"]);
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
    run_script(&sandbox, "--bisect --timeout 0.05", "sleep 60")
        .fails(1, &["fails either way", "raise --timeout"]);
    let late_success = "echo >>more; test $(wc -l <more) = 5";
    run_script(&sandbox, "--bisect", late_success).fails(1, &["unsteady"]);
}

#[test]
#[ignore = "needs GNU coreutils"]
fn a_hangup_ends_a_bisection_and_its_run() {
    let sandbox = Sandbox::new();
    let script = "echo $$ >id; kill -HUP $PPID; exec sleep 60";
    let inner = run_command(&sandbox, "--bisect", &["sh", "-c", script]);
    let mut command = wrapped(&["env", "--default-signal=HUP"], &inner);
    Ran::from(command.output().unwrap()).fails(1, &["interrupted"]);
    sandbox
        .run("sh", ["-c", "! kill -0 $(cat id)"], &[])
        .succeeds();
}
