//! `spvmin pack --update`, `--remove` and `--block-size`.

use std::process::{Child, Command};

use spvmin::pack::{Reader, Writer};

use crate::archive::{Files, packed, unpacked};
use crate::cli_plan::stocked;
use crate::support::corpus::{MODULES, module_bytes};
use crate::support::programs::{SPVMIN, Sandbox};
use crate::support::words::to_bytes;

fn corpus() -> Files {
    MODULES
        .iter()
        .map(|sample| (sample.name.clone(), to_bytes(&sample.words)))
        .collect()
}

fn updated(archive: &[u8], name: &str, bytes: &[u8]) -> Vec<u8> {
    let mut writer = Writer::new();
    writer.add(name, bytes).unwrap();
    writer
        .finish_update(&Reader::open(archive).unwrap(), |_| true)
        .unwrap()
}

#[test]
fn entries_are_added_replaced_and_removed_without_the_tree() {
    let sandbox = stocked();
    let (a, b, sky) = (
        sandbox.read("in/a.spv"),
        sandbox.read("in/deep/b.spv"),
        module_bytes("sky.rmiss.spv"),
    );
    let entries = || Vec::from_iter(unpacked(&sandbox.read("all.spvpack")).unwrap());
    sandbox.write("new/deep/b.spv", &sky);
    sandbox.write("new/[c].spv", &b);
    sandbox
        .spvmin("pack new/deep/b.spv new/[c].spv --relative-to ./new --update -o all.spvpack")
        .succeeds();
    assert!(
        entries()
            == [
                ("[c].spv".into(), b),
                ("a.spv".into(), a.clone()),
                ("deep/b.spv".into(), sky)
            ]
    );
    let ran = sandbox
        .spvmin("pack --remove deep/* --remove [c].spv --remove *.txt -o all.spvpack")
        .succeeds();
    assert!(entries() == [("a.spv".into(), a)] && ran.stderr.contains("no entry matches *.txt"));
    assert!(
        sandbox
            .spvmin("pack in --update -o first.spvpack")
            .succeeds()
            .stderr
            .contains("does not exist")
    );
}

#[test]
fn a_failed_update_leaves_the_archive_as_it_was() {
    let sandbox = stocked();
    sandbox.write("clash/a.spv/x.spv", sandbox.read("in/a.spv"));
    let mut damaged = sandbox.read("all.spvpack");
    *damaged.last_mut().unwrap() ^= 1;
    sandbox.write("damaged.spvpack", damaged);
    let before = sandbox.tree("");
    for (command, status, cause) in [
        ("gone.spv --update -o all.spvpack", 1, "gone.spv"),
        ("clash --update -o all.spvpack", 1, "beside the file a.spv"),
        ("--remove * -o all.spvpack", 1, "no entry would be left"),
        ("--remove a.spv -o none.spvpack", 1, "none.spvpack"),
        ("all.foz --update -o damaged.spvpack", 1, "checksum"),
        (
            "in/a.spv --relative-to clash --update -o all.spvpack",
            1,
            "does not lie in clash",
        ),
        ("in/a.spv --update -o in/deep/b.spv", 2, "not replaced"),
        ("in/a.spv --update -o -", 2, "only a file"),
    ] {
        sandbox
            .spvmin(&format!("pack {command}"))
            .fails(status, &[cause]);
        assert!(sandbox.tree("") == before, "{command}");
    }
}

#[test]
fn a_fossilize_archive_is_replaced_or_removed_whole() {
    let sandbox = stocked();
    let fossil = sandbox.read("all.foz");
    sandbox
        .spvmin("pack all.foz --update -o all.spvpack")
        .succeeds();
    sandbox
        .spvmin("pack --remove *.spv -o all.spvpack")
        .succeeds();
    assert_eq!(
        sandbox.spvmin("unpack all.spvpack -o -").succeeds().stdout,
        fossil
    );
    sandbox.write("all.foz", &fossil[..16]);
    sandbox
        .spvmin("pack all.foz in/a.spv --update -o all.spvpack")
        .succeeds();
    assert_eq!(sandbox.spvmin("list all.spvpack").text().lines().count(), 2);
    sandbox
        .spvmin("pack --remove all.foz -o all.spvpack")
        .succeeds();
    assert_eq!(
        sandbox.spvmin("unpack all.spvpack -o -").succeeds().stdout,
        sandbox.read("in/a.spv")
    );
}

#[test]
fn an_update_copies_the_blocks_that_need_no_change() {
    let (files, sky) = (corpus(), module_bytes("sky.rmiss.spv"));
    let old = packed(&files);
    assert!(updated(&old, "skin.vert.spv", &files["skin.vert.spv"]) == old);
    let new = updated(&old, "skin.vert.spv", &sky);
    assert!(memchr::memmem::find(&new, &old[old.len() / 8..]).is_some());
    // The block of the last update is wholly dead, so it goes.
    let again = (0..5).fold(new.clone(), |archive, round| {
        updated(&archive, "skin.vert.spv", &[round])
    });
    assert!(updated(&again, "skin.vert.spv", &sky) == new);
}

#[test]
fn a_long_chain_of_updates_stays_small_and_right() {
    let mut files = corpus();
    let (names, mut archive): (Vec<String>, _) = (files.keys().cloned().collect(), packed(&files));
    for (round, name) in names
        .iter()
        .cycle()
        .step_by(7)
        .take(2 * names.len())
        .enumerate()
    {
        let module = files.get_mut(name).unwrap();
        module[8..12].copy_from_slice(&(round as u32).to_le_bytes());
        archive = updated(&archive, name, module);
        assert!(3 * Reader::open(&archive).unwrap().dead_bytes() < archive.len() as u64);
    }
    assert!(unpacked(&archive).unwrap() == files);
    assert!(archive.len() < 2 * packed(&files).len());
}

/// Runs `pack N.spv` with `arguments` for twelve modules at once.
#[cfg(unix)]
fn pack_twelve_at_once(sandbox: &Sandbox, arguments: &str) {
    for number in 0..12 {
        sandbox.write(&format!("{number}.spv"), number.to_string());
    }
    let start = |number: usize| {
        let arguments = format!("-q pack {number}.spv {arguments}");
        Command::new(SPVMIN)
            .args(arguments.split(' '))
            .current_dir(sandbox.path(""))
            .spawn()
            .unwrap()
    };
    for mut child in (0..12).map(start).collect::<Vec<Child>>() {
        assert!(child.wait().unwrap().success());
    }
}

#[cfg(unix)]
#[test]
fn updates_and_merges_at_the_same_time_lose_no_entry() {
    for arguments in ["--update -o all.spvpack", "all.spvpack -o all.spvpack"] {
        let sandbox = stocked();
        pack_twelve_at_once(&sandbox, arguments);
        assert_eq!(
            unpacked(&sandbox.read("all.spvpack")).unwrap().len(),
            2 + 12,
            "{arguments}"
        );
    }
}

#[cfg(unix)]
#[test]
fn updates_that_create_the_archive_or_its_folder_lose_no_entry() {
    let sandbox = Sandbox::new();
    for round in 0..10 {
        for archive in [
            format!("{round}.spvpack"),
            format!("new-{round}/sub/a.spvpack"),
        ] {
            pack_twelve_at_once(&sandbox, &format!("--update -o {archive}"));
            assert_eq!(
                unpacked(&sandbox.read(&archive)).unwrap().len(),
                12,
                "{archive}"
            );
        }
    }
}

#[test]
fn a_failed_update_makes_no_folder() {
    let sandbox = Sandbox::new();
    sandbox
        .spvmin("pack in gone.spv --update -o new/a.spvpack")
        .fails(1, &["gone.spv"]);
    sandbox
        .spvmin("pack --remove a.spv -o new/a.spvpack")
        .fails(1, &["new/a.spvpack"]);
    assert!(!sandbox.path("new").exists());
}

#[test]
fn a_cut_off_archive_comes_with_the_way_on() {
    let sandbox = stocked();
    let whole = sandbox.read("all.spvpack");
    for (length, has_index) in [(0, false), (5, false), (30, false), (whole.len() - 1, true)] {
        sandbox.write("all.spvpack", &whole[..length]);
        let ran = sandbox
            .spvmin("pack in --update -o all.spvpack")
            .fails(1, &["delete it and pack all the inputs"]);
        assert_eq!(
            ran.stderr.contains("spvmin unpack all.spvpack"),
            has_index,
            "{}",
            ran.stderr
        );
        assert_eq!(sandbox.read("all.spvpack"), whole[..length]);
    }
}

#[test]
fn smaller_blocks_cost_size_and_spare_memory() {
    let sandbox = Sandbox::new();
    corpus()
        .iter()
        .for_each(|(name, bytes)| sandbox.write(&format!("all/{name}"), bytes));
    let [small, large] = ["16K", "1m"].map(|size| {
        let archive = sandbox
            .spvmin(&format!("pack all --block-size {size} -o -"))
            .succeeds()
            .stdout;
        assert!(unpacked(&archive).unwrap() == corpus());
        let reader = Reader::open(&archive).unwrap();
        reader.find("skin.vert.spv").unwrap().to_vec().unwrap();
        (archive.len(), reader.cached_bytes())
    });
    assert!(
        small.0 > large.0 && 2 * small.1 < large.1,
        "{small:?} {large:?}"
    );
    for size in ["0", "1G", "129M", "1,5M"] {
        sandbox
            .spvmin(&format!("pack all --block-size {size} -o x.spvpack"))
            .fails(2, &["from 1 to 128M"]);
    }
}
