//! `spvmin stats`, and what every command has in common.

use serde_json::Value;

use crate::support::corpus::module_bytes;
use crate::support::programs::{Ran, SPVMIN, Sandbox, command};

#[test]
fn stats_agree_with_what_the_commands_do() {
    let sandbox = Sandbox::new();
    sandbox.write("in/again.spv", sandbox.read("in/a.spv"));
    sandbox.write("in/deep/b.spv", module_bytes("debug/debug-info.frag.spv"));
    for command in [
        "shrink in -o small",
        "shrink in --passes strip -o bare",
        "pack in -o a.spvpack",
        "pack in --shrink -o b.spvpack",
    ] {
        sandbox.spvmin(command).succeeds();
    }
    let total = |folder| sandbox.tree(folder).values().map(Vec::len).sum::<usize>();
    for input in ["in", "a.spvpack"] {
        let report: Value = serde_json::from_slice(
            &sandbox
                .spvmin(&format!("stats {input} --json"))
                .succeeds()
                .stdout,
        )
        .unwrap();
        let column = |table: &str| {
            report[table]
                .as_array()
                .unwrap()
                .iter()
                .map(|row| row["bytes"].as_u64().unwrap() as usize)
                .collect::<Vec<_>>()
        };
        assert_eq!(
            column("size_after")[..3],
            [
                total("small"),
                sandbox.read("a.spvpack").len(),
                sandbox.read("b.spvpack").len()
            ]
        );
        assert_eq!(column("sections").iter().sum::<usize>(), total("in"));
        let [debug, dead, duplicates] = column("waste")[..] else {
            panic!()
        };
        assert_eq!(
            (debug, dead > 0, duplicates),
            (
                total("in") - total("bare"),
                true,
                sandbox.read("in/a.spv").len()
            )
        );
        assert!(
            column("top_opcodes").is_sorted_by(|a, b| a >= b)
                && column("largest_modules").len() == 3
        );
    }
    assert!(!sandbox.spvmin("stats in").text().contains('█'));
}

#[test]
fn check_writes_nothing_and_tells_change_from_trouble() {
    let sandbox = Sandbox::new();
    sandbox.spvmin("shrink --in-place in/deep").succeeds();
    let before = sandbox.tree("");
    assert_eq!(
        sandbox
            .spvmin("shrink --check in")
            .fails(1, &["would change 1 of 2"])
            .text(),
        "in/a.spv\n"
    );
    sandbox.spvmin("shrink --check in/deep").succeeds();
    sandbox
        .spvmin("shrink --check in gone.spv")
        .fails(2, &["gone.spv"]);
    assert_eq!(sandbox.tree(""), before);
}

#[test]
fn argument_lists_and_odd_names_work_quietly() {
    let sandbox = Sandbox::new();
    sandbox.write("-a b.spv", sandbox.read("in/a.spv"));
    sandbox.write(
        "list.txt",
        "\u{FEFF}-o\r\nout\r\n\r\n \"in/deep\" \r\n--\r\n-a b.spv",
    );
    assert_eq!(
        sandbox.spvmin("--quiet shrink @list.txt").succeeds().stderr,
        ""
    );
    assert_eq!(sandbox.names("out"), ["-a b.spv", "b.spv"]);
    sandbox.spvmin("hash -q @gone.txt").fails(1, &["@gone.txt"]);
    for arguments in [["hash", "\x1B[2J.spv"], ["hash", "--\x1B[2J"]] {
        let ran = sandbox.run(SPVMIN, arguments, &[]);
        assert!(
            ran.status != Some(0) && !ran.stderr.contains('\x1B'),
            "{ran:?}"
        );
    }
}

#[test]
fn a_closed_pipe_is_no_error() {
    let sandbox = Sandbox::new();
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output = command(SPVMIN)
        .arg("hash")
        .arg(sandbox.path("in"))
        .stdout(writer)
        .output()
        .unwrap();
    assert!(
        output.status.success() && output.stderr.is_empty(),
        "{output:?}"
    );
}

#[test]
fn help_completions_and_the_manual_cover_the_commands() {
    let sandbox = Sandbox::new();
    let (manual, completions) = (
        sandbox.spvmin("man").succeeds(),
        sandbox.spvmin("completions bash").succeeds(),
    );
    for command in [
        "shrink",
        "compress",
        "decompress",
        "extract",
        "hash",
        "dedupe",
        "pack",
        "unpack",
        "list",
        "verify",
        "stats",
        "run",
        "reduce",
    ] {
        assert!(
            sandbox
                .spvmin(&format!("{command} --help"))
                .succeeds()
                .text()
                .contains(&format!("  spvmin {command} ")),
            "{command}"
        );
        assert!(
            manual
                .text()
                .contains(&format!(".SH SPVMIN {}", command.to_uppercase()))
                && completions.text().contains(command)
        );
    }
}

#[test]
fn stats_leave_out_what_failed() {
    let sandbox = Sandbox::new();
    let sizes_after = |ran: Ran| {
        ran.text()
            .split("size after")
            .nth(1)
            .unwrap()
            .lines()
            .take(4)
            .collect::<String>()
    };
    let expected = sizes_after(sandbox.spvmin("stats in").succeeds());
    sandbox.write("in/cut.spv", &sandbox.read("in/a.spv")[..2000]);
    sandbox.spvmin("pack in -o all.spvpack").succeeds();
    assert_eq!(
        sandbox
            .spvmin("stats in/cut.spv")
            .fails(1, &["cut.spv"])
            .text(),
        ""
    );
    for input in ["in", "all.spvpack"] {
        assert_eq!(
            sizes_after(
                sandbox
                    .spvmin(&format!("stats {input}"))
                    .fails(1, &["cut.spv"])
            ),
            expected
        );
    }
}

#[test]
fn empty_standard_input_is_named() {
    let sandbox = Sandbox::new();
    for command in [
        "shrink",
        "compress",
        "decompress",
        "hash",
        "stats",
        "list -",
        "verify -",
        "unpack - -o out",
    ] {
        sandbox
            .spvmin(command)
            .fails(1, &["standard input: the input is empty"]);
    }
    sandbox.write("nothing.spvz", "");
    sandbox
        .spvmin("decompress nothing.spvz -o out")
        .fails(1, &["nothing.spvz: ", "it is empty"]);
}

#[test]
fn a_smol_v_file_is_named() {
    let sandbox = Sandbox::new();
    sandbox.write("a.smolv", b"LOMS\0\0\x01\x01\x0B\x01\x08\0 {\"/*");
    for command in [
        "shrink -o out",
        "compress -o out",
        "decompress -o out",
        "pack --shrink -o out",
        "hash",
        "stats",
    ] {
        sandbox
            .spvmin(&format!("{command} a.smolv"))
            .fails(1, &["a.smolv: ", "SMOL-V", "smolv::Decode"]);
    }
}

#[cfg(target_os = "linux")]
#[test]
#[ignore = "needs script"]
fn stats_draw_bars_on_a_terminal() {
    let ran = Sandbox::new().spvmin_on_a_terminal("stats in");
    assert!(ran.text().contains('█'));
}

#[cfg(target_os = "linux")]
#[test]
#[ignore = "needs script"]
fn help_is_styled_on_a_terminal_unless_colour_is_off() {
    let sandbox = Sandbox::new();
    for (setting, is_styled) in [("", true), ("NO_COLOR=1", false)] {
        let command = format!("env -u NO_COLOR TERM=xterm {setting} '{SPVMIN}' --help");
        let ran = sandbox.run("script", ["-qec", &command, "/dev/null"], &[]);
        assert_eq!(ran.text().contains('\x1B'), is_styled);
    }
}

#[test]
fn the_trace_accounts_for_every_word_that_shrink_saves() {
    let sandbox = Sandbox::new();
    sandbox.write("in/b.spv", module_bytes("debug/debug-info.frag.spv"));
    let json_of = |command| -> Value {
        serde_json::from_str(sandbox.spvmin(command).succeeds().text()).unwrap()
    };
    let shrunk = json_of("shrink in -o small --json");
    let trace = json_of("stats in --passes --json");
    assert_eq!(trace["size_before"], shrunk["size_before"]);
    assert_eq!(trace["size_after"], shrunk["size_after"]);

    let number = |value: &Value, field: &str| value[field].as_i64().unwrap();
    let steps = trace["steps"].as_array().unwrap();
    let words_saved: i64 = steps.iter().map(|step| number(step, "words_saved")).sum();
    let bytes_saved = number(&trace, "size_before") - number(&trace, "size_after");
    assert_eq!(4 * words_saved, bytes_saved);

    let step = |name: &str| steps.iter().find(|step| step["name"] == name);
    assert_eq!(step("read").unwrap()["runs"], trace["modules"]);
    let values = step("values").unwrap();
    assert!((1..number(values, "runs")).contains(&number(values, "idle_runs")));
    assert!(step("specialize").is_none());

    let ran = sandbox.spvmin("stats in --passes").succeeds();
    let text = ran.text();
    assert!(text.contains("words saved") && text.ends_with("100.0%  total\n"));
}
