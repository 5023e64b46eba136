//! What only Windows does. `tests/windows` runs these against the programs built for it.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::Command;

use rand::RngCore;
use spvmin::Options;

use crate::archive::{forged, packed, plain_payload, unpacked};
use crate::cli_plan::{assert_refused, stocked};
use crate::cli_shrink::expected;
use crate::support::corpus::{module_bytes, path};
use crate::support::programs::{Ran, SPVMIN, Sandbox, windows_programs};
use crate::support::seeded;
use crate::support::tools::pipe;

/// The names that `hash` prints.
#[track_caller]
fn hashed(sandbox: &Sandbox, arguments: &str) -> Vec<String> {
    let ran = sandbox.spvmin(&format!("hash {arguments}")).succeeds();
    ran.text()
        .lines()
        .map(|line| line.split_once("  ").unwrap().1.into())
        .collect()
}

fn on_linux(sandbox: &Sandbox, arguments: &str) -> Ran {
    pipe(
        Command::new(SPVMIN)
            .args(arguments.split(' '))
            .current_dir(sandbox.path("")),
        &[],
    )
    .into()
}

#[test]
#[ignore = "needs Wine, which tests/windows starts"]
fn wildcards_in_inputs_are_expanded() {
    let sandbox = stocked();
    for name in ["in/B.SPV", "in/[x].spv", "in/-o.spv", "in/É.spv"] {
        sandbox.write(name, sandbox.read("in/a.spv"));
    }
    assert_eq!(
        hashed(&sandbox, r"in\*.spv"),
        [
            "in/-o.spv",
            "in/B.SPV",
            "in/[x].spv",
            "in/a.spv",
            "in/É.spv"
        ]
    );
    assert_eq!(
        hashed(&sandbox, r"in\[x]* in/é* i?\*\b.spv"),
        ["in/[x].spv", "in/É.spv", "in/deep/b.spv"]
    );
    sandbox.write("list.txt", "in\\a*\r\n\"in\\d*\"\r\n");
    assert_eq!(hashed(&sandbox, "@list.txt"), ["in/a.spv", "in/deep/b.spv"]);
    assert!(
        sandbox
            .spvmin(r"hash in\*.gone in\a.spv")
            .fails(1, &["in/*.gone: no file matches"])
            .text()
            .contains("a.spv")
    );
    sandbox
        .spvmin(r"hash in\**\*.spv")
        .fails(2, &["name a folder"]);
    sandbox.spvmin("list all.*").fails(2, &["matches 2 files"]);
    for command in [
        r"shrink in\d*\* -o s\",
        r"compress in\d*\* -o c\",
        r"decompress c\* -o d\",
        r"dedupe in\*.spv",
        r"stats in\a*",
        "list *.spvpack",
        "verify *.foz",
        "unpack *.spvpack -o u",
        r"pack in\d* -o new.spvpack",
    ] {
        sandbox.spvmin(command).succeeds();
    }
    assert_eq!(sandbox.read("d/b.spv"), sandbox.read("in/deep/b.spv"));
}

#[test]
#[ignore = "needs Wine, which tests/windows starts"]
fn remap_expands_its_inputs_and_not_its_words() {
    let sandbox = Sandbox::new();
    sandbox.write("list.txt", "-i\r\nin\\*.spv\r\nin\\deep\\*\r\n");
    assert_eq!(
        sandbox
            .remap(r"--dce * --map * --strip * @list.txt -o out\")
            .succeeds()
            .stderr,
        ""
    );
    assert_eq!(sandbox.names("out"), ["a.spv", "b.spv"]);
    assert_ne!(sandbox.read("out/a.spv"), sandbox.read("in/a.spv"));
    assert_refused(
        &sandbox,
        r"spirv-remap -s -i in\a.spv -o out\b*",
        &["out/b*"],
    );
    sandbox
        .remap(r"--dce * --map * --strip * -i in\*.spv -o in\*.spv")
        .succeeds();
    assert_eq!(sandbox.read("out/a.spv"), sandbox.read("in/a.spv"));
}

#[test]
#[ignore = "needs Wine, which tests/windows starts"]
fn globs_of_options_and_entries_stay_as_typed_and_take_backslashes() {
    let sandbox = stocked();
    sandbox.write("here.spv", sandbox.read("in/a.spv"));
    assert_eq!(
        hashed(&sandbox, "in --include *.spv"),
        ["in/a.spv", "in/deep/b.spv"]
    );
    assert_eq!(
        hashed(&sandbox, r"in --include deep\*.spv"),
        ["in/deep/b.spv"]
    );
    let keeping = "shrink here.spv --keep-name * -o -";
    assert_eq!(
        sandbox.spvmin(keeping).succeeds().stdout,
        on_linux(&sandbox, keeping).stdout
    );
    sandbox.spvmin("unpack all.spvpack *.spv -o all").succeeds();
    assert_eq!(sandbox.tree("all"), sandbox.tree("in"));
    for name in [r"deep\b.spv", r"deep\*"] {
        let ran = sandbox
            .spvmin(&format!("unpack all.spvpack {name} -o -"))
            .succeeds();
        assert_eq!(ran.stdout, sandbox.read("in/deep/b.spv"));
    }
    sandbox
        .spvmin(r"pack here.spv --remove deep\b.spv --remove a* -o all.spvpack")
        .succeeds();
    assert!(
        unpacked(&sandbox.read("all.spvpack"))
            .unwrap()
            .keys()
            .eq(["here.spv"])
    );
}

#[test]
#[ignore = "needs Wine, which tests/windows starts"]
fn an_output_goes_under_its_own_name_or_nowhere() {
    let sandbox = Sandbox::new();
    for output in [
        r"in\*.spv",
        "nul.spvpack",
        "CON",
        "all.",
        "in/a.spv:stream",
        "new./all.spvpack",
    ] {
        assert_refused(&sandbox, &format!("pack in -o {output}"), &["Windows"]);
    }
    sandbox.spvmin("pack in -o NUL").succeeds();
    sandbox.spvmin("shrink in/a.spv -o nul").succeeds();
    assert_eq!(sandbox.names(""), ["in/a.spv", "in/deep/b.spv"]);
}

#[test]
#[ignore = "needs Wine, which tests/windows starts"]
fn drives_shares_and_long_paths_are_read_and_written() {
    let sandbox = Sandbox::new();
    // Wine maps drive Z: to the root, and looks for shares in this folder.
    let drive = format!("Z:{}", sandbox.path("").display()).replace('/', r"\");
    let shares = std::path::Path::new(&std::env::var_os("WINEPREFIX").unwrap())
        .join("dosdevices/unc/localhost");
    fs::create_dir_all(&shares).unwrap();
    let share = tempfile::Builder::new()
        .prefix("share")
        .make_in(shares, |link| symlink(sandbox.path(""), link))
        .unwrap();
    let share = format!(
        r"localhost\{}\",
        share.path().file_name().unwrap().display()
    );
    let long = ["folder-with-a-long-name"; 14].join("/");
    sandbox.write(&format!("in/{long}/c.spv"), sandbox.read("in/a.spv"));

    let roots = [
        "",
        "Z:",
        &drive,
        &format!(r"\\?\{drive}"),
        &format!(r"\\{share}"),
        &format!(r"\\?\UNC\{share}"),
    ];
    for (number, root) in roots.iter().enumerate() {
        sandbox
            .spvmin(&format!(r"pack {root}i? -o {root}{number}\all.spvpack"))
            .succeeds();
        sandbox
            .spvmin(&format!(
                r"unpack {root}{number}\all.spvpack -o {root}{number}\out"
            ))
            .succeeds();
        assert!(
            sandbox.tree(&format!("{number}/out")) == sandbox.tree("in"),
            "{root}"
        );
        sandbox.write(
            "old.txt",
            sandbox
                .spvmin(&format!(r"hash {root}in\a*"))
                .succeeds()
                .stdout,
        );
        sandbox.spvmin("hash --migrate old.txt").succeeds();
    }
    sandbox
        .spvmin(&format!(r"shrink --in-place in\{long}\*.spv"))
        .succeeds();
    assert_eq!(
        sandbox.read(&format!("in/{long}/c.spv")),
        expected(&sandbox.read("in/a.spv"), &Options::default())
    );
}

#[test]
#[ignore = "needs Wine, which tests/windows starts"]
fn entries_that_windows_cannot_name_are_reported_and_the_rest_are_written() {
    let mut refused = vec![
        "CON",
        "nul.spv",
        "Com1 .x.y",
        "lpt²",
        "aux/a",
        "conout$",
        "a:b",
        "fine:b",
        r"a\b",
        r"..\up",
    ];
    refused.extend([
        "a<", "a>", "a\"", "a|", "a?", "a*", "fine.", "fine ", "dot./a", "...",
    ]);
    let fine = [" a", ".a", "com10", "console.spv", "fine", "x.nul"];
    let mut names = [&refused[..], &fine].concat();
    names.sort();
    let sandbox = Sandbox::new();
    sandbox.write(
        "odd.spvpack",
        forged(&names, &vec![2; names.len()], &plain_payload(names.len())),
    );
    let ran = sandbox
        .spvmin("unpack odd.spvpack -o out")
        .fails(1, &["unpacked 6 files"]);
    for name in refused {
        assert!(
            ran.stderr.contains(&format!(" {name}: skipped")),
            "{name}: {}",
            ran.stderr
        );
    }
    assert_eq!(
        (sandbox.names("out"), sandbox.names("").len()),
        (fine.map(String::from).into(), fine.len() + 3)
    );
    assert_eq!(
        sandbox
            .spvmin(r"unpack odd.spvpack a\b -o -")
            .succeeds()
            .stdout,
        b"ok"
    );
    sandbox.spvmin("verify odd.spvpack").succeeds();

    let mut writer = spvmin::pack::Writer::new();
    writer.add(b"caf\xE9", b"ok").unwrap();
    sandbox.write("bytes.spvpack", writer.finish().unwrap());
    sandbox
        .spvmin("unpack bytes.spvpack -o out")
        .fails(1, &["Unicode", "unpacked 0 files"]);
}

#[test]
#[ignore = "needs Wine, which tests/windows starts"]
fn names_that_differ_only_in_case_do_not_replace_each_other() {
    let sandbox = Sandbox::new();
    sandbox.write("one/Blur.spv", sandbox.read("in/a.spv"));
    sandbox.write("two/blur.spv", sandbox.read("in/deep/b.spv"));
    sandbox.spvmin("pack one two -o all.spvpack").succeeds();
    for command in [
        "unpack all.spvpack -o out",
        "shrink one two -o out",
        r"spirv-remap -i one\* two\* -o out\",
    ] {
        assert_refused(
            &sandbox,
            command,
            &["out/Blur.spv", "out/blur.spv", "ignores case"],
        );
    }
    assert_refused(
        &sandbox,
        r"pack one -o ONE\BLUR.SPV",
        &["overwrite the input"],
    );
}

#[test]
#[ignore = "needs Wine, which tests/windows starts"]
fn a_read_only_file_is_replaced_and_stays_read_only() {
    let sandbox = Sandbox::new();
    let wanted = expected(&sandbox.read("in/a.spv"), &Options::default());
    fs::set_permissions(sandbox.path("in/a.spv"), Permissions::from_mode(0o444)).unwrap();
    sandbox.spvmin("shrink --in-place in").succeeds();
    assert_eq!(sandbox.read("in/a.spv"), wanted);
    assert!(
        sandbox
            .path("in/a.spv")
            .metadata()
            .unwrap()
            .permissions()
            .readonly()
    );
    assert_eq!(sandbox.names(""), ["in/a.spv", "in/deep/b.spv"]);
}

#[test]
#[ignore = "needs Wine, which tests/windows starts"]
fn a_file_that_the_run_reads_or_maps_is_replaced() {
    let sandbox = stocked();
    let wanted = on_linux(&sandbox, "shrink all.foz -o -").succeeds().stdout;
    sandbox.spvmin("shrink --in-place all.foz").succeeds();
    assert_eq!(sandbox.read("all.foz"), wanted);

    // Only an archive of 16 MiB or more is mapped.
    let mut noise = vec![0; 16 << 20];
    seeded(0).fill_bytes(&mut noise);
    sandbox.write("all.spvpack", packed(&[("noise".into(), noise)].into()));
    sandbox.write("copy.spvpack", sandbox.read("all.spvpack"));
    sandbox
        .spvmin("pack in --base all.spvpack -o all.spvpack")
        .succeeds();
    sandbox
        .spvmin("pack in --remove noise -o copy.spvpack")
        .succeeds();
    for archive in ["all.spvpack", "copy.spvpack"] {
        assert_eq!(
            unpacked(&sandbox.read(archive)).unwrap(),
            sandbox.tree("in")
        );
    }
}

#[test]
#[ignore = "needs Wine, which tests/windows starts"]
fn updates_at_the_same_time_lose_no_entry() {
    let sandbox = &stocked();
    std::thread::scope(|scope| {
        for number in 0..6 {
            sandbox.write(&format!("in/{number}.spv"), sandbox.read("in/a.spv"));
            scope.spawn(move || {
                sandbox
                    .spvmin(&format!(r"pack in\{number}.spv --update -o all.spvpack"))
                    .succeeds()
            });
        }
    });
    assert_eq!(
        unpacked(&sandbox.read("all.spvpack")).unwrap(),
        sandbox.tree("in")
    );
    assert!(sandbox.names("").iter().all(|name| !name.ends_with(".tmp")));
}

#[test]
#[ignore = "needs Wine, which tests/windows starts"]
fn processes_share_a_cache_whose_files_are_replaced_while_open() {
    let sandbox = Sandbox::new();
    let programs = windows_programs().unwrap();
    let program = programs.join("cache_test.exe");
    let mut compiler = Command::new("x86_64-w64-mingw32-gcc");
    compiler
        .arg(path("tests/c/cache.c"))
        .arg(programs.join("spvmin.dll"))
        .arg("-I")
        .arg(path("include"))
        .arg("-o")
        .arg(&program);
    Ran::from(pipe(&mut compiler, &[])).succeeds();
    crate::c_api::assert_the_cache_works(&sandbox, |arguments| {
        let arguments = [&[program.to_str().unwrap()], arguments].concat();
        sandbox.run("wine", arguments, &[]).succeeds();
    });
}

#[test]
#[ignore = "needs Wine, which tests/windows starts"]
fn reduce_passes_the_candidate_and_ends_a_slow_test() {
    let sandbox = Sandbox::new();
    sandbox
        .spvmin(r"reduce in\a* -o small.spv -- cmd /c type {}")
        .succeeds();
    assert!(sandbox.read("small.spv").len() < sandbox.read("in/a.spv").len() / 4);
    sandbox.write("forever.bat", ":again\r\ngoto again\r\n");
    sandbox
        .spvmin(r"reduce in\a.spv -o none.spv --timeout 0.5 -- cmd /c forever.bat")
        .fails(1, &["not interesting"]);
}

#[test]
#[ignore = "needs Wine, which tests/windows starts"]
fn a_file_that_another_program_holds_stays_as_it_was() {
    let sandbox = Sandbox::new();
    let before = sandbox.tree("");
    let program = format!(
        "Z:{}",
        windows_programs().unwrap().join("spvmin.exe").display()
    )
    .replace('/', r"\");
    // The shell keeps the file open for the redirection.
    sandbox
        .run(
            "wine",
            [
                "cmd",
                "/c",
                &program,
                r"shrink",
                "--in-place",
                r"in\a.spv",
                r"<in\a.spv",
            ],
            &[],
        )
        .fails(1, &["in/a.spv"]);
    assert!(sandbox.tree("") == before);
}

#[test]
#[ignore = "needs Wine, which tests/windows starts"]
fn pipes_carry_line_ends_and_control_z_unchanged() {
    let (sandbox, mut module) = (Sandbox::new(), module_bytes("tonemap.frag.spv"));
    // The generator's word may hold anything.
    module[8..12].copy_from_slice(b"\r\n\x1A\n");
    let small = sandbox.run(SPVMIN, ["compress"], &module).succeeds().stdout;
    assert_eq!(
        sandbox
            .run(SPVMIN, ["decompress"], &small)
            .succeeds()
            .stdout,
        module
    );
}

#[test]
#[ignore = "needs Wine, which tests/windows starts"]
fn files_listings_and_manifests_are_the_same_as_on_linux() {
    let (windows, linux) = (stocked(), stocked());
    [&windows, &linux]
        .iter()
        .for_each(|sandbox| symlink(path("corpus/modules"), sandbox.path("in/corpus")).unwrap());
    for command in [
        "shrink in -o out/small --depfile out/small.d --json",
        "shrink in/deep --emit c-header -o out/headers",
        "compress in -o out/compressed",
        "pack in all.foz --shrink -o out/all.spvpack",
        "list out/all.spvpack",
        "hash in/deep all.spvpack",
        "hash --key in/deep --json",
        "dedupe in -o out/copies --json",
        "stats in/deep --json",
    ] {
        let wanted = on_linux(&linux, command).succeeds();
        let ran = windows.spvmin(&command.replace('/', r"\")).succeeds();
        assert_eq!(
            (ran.text(), &ran.stderr),
            (wanted.text(), &wanted.stderr),
            "{command}"
        );
    }
    assert!(windows.tree("out") == linux.tree("out"));
}
