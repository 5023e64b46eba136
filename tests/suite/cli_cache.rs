//! The commands on caches.

use std::collections::BTreeMap;

use serde_json::Value;
use spvmin::cache::{Cache, MAX_KEY_BYTES, Options};

use crate::archive::unpacked;
use crate::cache::{Contents, contents, fill};
use crate::support::programs::Sandbox;

fn stored_contents(sandbox: &Sandbox, name: &str, options: Options) -> Contents {
    contents(&Cache::open(sandbox.path(name), &options.with_read_only(true)).unwrap())
}

/// Makes `cache`, with a segment and a journal. Returns its entries by their names.
fn stock(sandbox: &Sandbox) -> BTreeMap<String, Vec<u8>> {
    let first = sandbox.read("in/a.spv");
    let second = sandbox.read("in/deep/b.spv");
    let options = Options::default().with_tag("7");
    let packed: [(&[u8], &[u8]); 4] = [
        (b"ui/a.spv", &first),
        (&[0xDE, 0xAD, 0x00], b"replaced later"),
        (b"state", b"not SPIR-V"),
        (b"same", &first),
    ];
    fill(&sandbox.path("cache"), &options, &packed);
    fill(
        &sandbox.path("cache"),
        &options,
        &[(&[0xDE, 0xAD, 0x00], &second)],
    );
    assert!(
        sandbox
            .names("cache")
            .iter()
            .any(|name| name.ends_with(".spvsegment"))
    );
    BTreeMap::from([
        ("ui/a.spv".into(), first.clone()),
        ("dead00".into(), second),
        ("state".into(), b"not SPIR-V".into()),
        ("same".into(), first),
    ])
}

#[test]
fn the_commands_read_a_cache_as_an_archive_and_leave_it_unchanged() {
    let sandbox = Sandbox::new();
    let expected = stock(&sandbox);
    let before = sandbox.tree("cache");

    let lines: String = expected
        .iter()
        .map(|(name, value)| format!("{:>10}  {name}\n", value.len()))
        .collect();
    assert_eq!(sandbox.spvmin("list cache").succeeds().text(), lines);
    let listed: Value =
        serde_json::from_slice(&sandbox.spvmin("list cache --json").succeeds().stdout).unwrap();
    assert_eq!(listed["size"], before.values().map(Vec::len).sum::<usize>());
    assert!(
        sandbox
            .spvmin("verify cache")
            .succeeds()
            .stderr
            .contains("4 of 4 files")
    );
    sandbox.spvmin("unpack cache -o out").succeeds();
    assert!(sandbox.tree("out") == expected);
    sandbox.spvmin("pack cache -o all.spvpack").succeeds();
    assert!(unpacked(&sandbox.read("all.spvpack")).unwrap() == expected);

    sandbox
        .spvmin("pack cache --shrink -o small.spvpack")
        .succeeds();
    let shrunk = unpacked(&sandbox.read("small.spvpack")).unwrap();
    assert!(
        shrunk["state"] == expected["state"] && shrunk["dead00"].len() < expected["dead00"].len()
    );
    let stats = sandbox.spvmin("stats cache --json").succeeds();
    assert!(stats.stderr.contains("1 value without SPIR-V"));
    assert_eq!(
        serde_json::from_slice::<Value>(&stats.stdout).unwrap()["modules"],
        3
    );
    assert!(sandbox.tree("cache") == before);
}

#[test]
fn awkward_keys_get_names_of_their_own_and_are_found_in_the_packed_base() {
    let sandbox = Sandbox::new();
    let keys: [&[u8]; 14] = [
        b"",
        b"ab",
        &[0xAB],
        b"AB",
        b"a",
        b"a/b",
        b"../up",
        b"/root",
        b"nul.spv",
        b"ab.hex",
        b"empty.hex",
        b"line\nbreak",
        &[b'x'; 201],
        &[0; MAX_KEY_BYTES],
    ];
    let values: Vec<[u8; 1]> = (0..keys.len() as u8).map(|number| [number]).collect();
    let entries: Vec<(&[u8], &[u8])> = keys
        .into_iter()
        .zip(values.iter().map(|v| &v[..]))
        .collect();
    fill(&sandbox.path("cache"), &Options::default(), &entries);

    sandbox.spvmin("unpack cache -o out").succeeds();
    assert_eq!(sandbox.tree("out").len(), keys.len());
    assert_eq!(sandbox.read("out/2e2e2f7570"), [6]);
    sandbox.spvmin("pack cache -o base.spvpack").succeeds();
    let options = Options::default().with_base(sandbox.path("base.spvpack"));
    let cache = Cache::open(sandbox.path("new"), &options).unwrap();
    for (key, value) in entries {
        assert_eq!(cache.get(key).unwrap().as_deref(), Some(value), "{key:?}");
    }
}

#[test]
fn damage_fails_the_commands_until_the_cache_is_compacted() {
    for (extension, complaint) in [
        ("spvjournal", "damage has cost at least 1 key"),
        ("spvsegment", "ui/a.spv"),
    ] {
        let sandbox = Sandbox::new();
        stock(&sandbox);
        let (name, mut bytes) = sandbox
            .tree("cache")
            .into_iter()
            .find(|(name, _)| name.ends_with(extension))
            .unwrap();
        let middle = bytes.len() * 2 / 3;
        bytes[middle] ^= 1;
        sandbox.write(&format!("cache/{name}"), bytes);

        sandbox.spvmin("verify cache").fails(1, &[complaint]);
        sandbox
            .spvmin("pack cache -o all.spvpack")
            .fails(1, &[complaint, "was not written"]);
        sandbox.spvmin("unpack cache -o out").fails(1, &[complaint]);
        let survivors = sandbox.tree("out");
        assert!(!survivors.is_empty());
        assert!(
            sandbox
                .spvmin("cache compact cache")
                .succeeds()
                .stderr
                .contains("damage has cost")
        );
        sandbox.spvmin("unpack cache -o again").succeeds();
        assert!(sandbox.tree("again") == survivors);
    }
}

#[test]
fn compact_keeps_the_tag_and_creates_nothing() {
    let sandbox = Sandbox::new();
    stock(&sandbox);
    let tagged = Options::default().with_tag("7");
    let before = stored_contents(&sandbox, "cache", tagged.clone());
    assert!(
        sandbox
            .spvmin("cache compact cache")
            .succeeds()
            .stderr
            .contains("compacted 4 keys")
    );
    assert!(stored_contents(&sandbox, "cache", tagged) == before);

    sandbox.spvmin("cache compact cahce").fails(1, &["cahce: "]);
    sandbox
        .spvmin("cache compact in")
        .fails(1, &["in: not a cache"]);
    sandbox.write("newer/v9.spvlock", "");
    for command in [
        "cache compact newer",
        "list newer",
        "pack newer -o all.spvpack",
    ] {
        sandbox
            .spvmin(command)
            .fails(1, &["newer: ", "needs a newer spvmin"]);
    }
    assert!(!sandbox.path("cahce").exists() && sandbox.names("newer").len() == 1);
}

#[test]
fn merge_gathers_the_caches_of_one_tag() {
    let sandbox = Sandbox::new();
    let tagged = Options::default().with_tag("7");
    fill(
        &sandbox.path("first"),
        &tagged,
        &[(b"both", b"same"), (b"one", b"1"), (b"differs", b"early")],
    );
    fill(
        &sandbox.path("second"),
        &tagged,
        &[(b"both", b"same"), (b"differs", b"late")],
    );
    fill(
        &sandbox.path("stale"),
        &Options::default().with_tag("6"),
        &[(b"old", b"0")],
    );

    sandbox
        .spvmin("cache merge first stale -o base")
        .fails(1, &["stale: has another version tag", "--tag"]);
    sandbox
        .spvmin("cache merge first gone -o base")
        .fails(1, &["gone: "]);
    sandbox
        .spvmin("cache merge first --tag 8 -o base")
        .fails(1, &["no input"]);
    assert!(!sandbox.path("base").exists());
    sandbox
        .spvmin("cache merge first -o stale")
        .fails(1, &["stale: ", "would delete"]);
    sandbox
        .spvmin("cache merge first -o in")
        .fails(1, &["in: ", "left alone"]);

    let ran = sandbox
        .spvmin("cache merge stale first second --tag 7 -o base")
        .succeeds();
    assert!(
        ran.stderr.contains("stale: has another tag") && ran.stderr.contains("second: replaces")
    );
    let expected: [(&[u8], &[u8]); 3] = [(b"both", b"same"), (b"differs", b"late"), (b"one", b"1")];
    let expected = Contents::from(expected.map(|(key, value)| (key.into(), value.into())));
    assert_eq!(stored_contents(&sandbox, "base", tagged.clone()), expected);

    sandbox
        .spvmin("cache merge first second -o first")
        .succeeds();
    assert_eq!(stored_contents(&sandbox, "first", tagged), expected);
}

#[test]
fn an_output_that_is_an_input_too_keeps_its_place_among_them() {
    let sandbox = Sandbox::new();
    let options = Options::default();
    fill(
        &sandbox.path("first"),
        &options,
        &[(b"a", b"1"), (b"b", b"1")],
    );
    fill(
        &sandbox.path("second"),
        &options,
        &[(b"b", b"2"), (b"c", b"2")],
    );
    fill(&sandbox.path("third"), &options, &[(b"c", b"3")]);
    let ran = sandbox
        .spvmin("cache merge first ./second/ third -o second")
        .succeeds();
    assert!(ran.stderr.contains("first: a later input") && ran.stderr.contains("third: replaces"));
    let expected = [("a", "1"), ("b", "2"), ("c", "3")];
    let expected = Contents::from(expected.map(|(key, value)| (key.into(), value.into())));
    assert_eq!(stored_contents(&sandbox, "second", options), expected);

    sandbox
        .spvmin("cache merge first -o -")
        .fails(2, &["standard output"]);
    assert!(!sandbox.path("-").exists());
}

#[test]
fn merge_does_not_fall_back_on_what_an_older_tag_has_left() {
    let sandbox = Sandbox::new();
    let patient = Options::default().with_automatic_compaction(false);
    for (name, tag) in [("stale", "6"), ("updated", "6"), ("updated", "7")] {
        let options = patient.clone().with_tag(tag);
        fill(&sandbox.path(name), &options, &[(b"key", tag.as_bytes())]);
    }
    sandbox
        .spvmin("cache merge stale updated -o base")
        .fails(1, &["updated: has another version tag"]);
}

#[test]
fn a_depfile_names_the_files_of_a_cache() {
    let sandbox = Sandbox::new();
    stock(&sandbox);
    sandbox
        .spvmin("pack cache -o all.spvpack --depfile all.d")
        .succeeds();
    let rule = String::from_utf8(sandbox.read("all.d")).unwrap();
    for name in sandbox.names("cache") {
        assert!(rule.contains(&format!("cache/{name}")), "{rule}");
    }
}
