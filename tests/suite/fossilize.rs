//! Fossilize archives. Those in `tests/fossilize` were written by Fossilize's own recorder.

use spvmin::Options;

use crate::cli_shrink::expected;
use crate::support::corpus::path;
use crate::support::programs::Sandbox;

fn with_samples() -> Sandbox {
    let sandbox = Sandbox::new();
    for name in ["plain.foz", "compressed.foz"] {
        sandbox.write(
            name,
            std::fs::read(path("tests/fossilize").join(name)).unwrap(),
        );
    }
    sandbox
}

/// Each entry's name, encoding and decoded payload, with checksums and sizes checked.
fn entries(file: &[u8]) -> Vec<(Vec<u8>, u32, Vec<u8>)> {
    let (mut rest, mut found) = (&file[16..], Vec::new());
    while let Some(header) = rest.split_off(..56) {
        let [size, encoding, checksum, decoded_size] =
            crate::support::words::from_bytes(&header[40..])[..]
        else {
            unreachable!()
        };
        let stored = rest.split_off(..size as usize).unwrap();
        assert!(checksum == 0 || checksum == crc32fast::hash(stored));
        let payload = if encoding == 2 {
            miniz_oxide::inflate::decompress_to_vec_zlib(stored).unwrap()
        } else {
            stored.to_vec()
        };
        assert_eq!(payload.len(), decoded_size as usize);
        found.push((header[..40].to_vec(), encoding, payload));
    }
    found
}

fn module_of(name: &[u8], payload: &[u8]) -> Option<Vec<u8>> {
    let (json, code) = payload.split_at(
        payload
            .iter()
            .position(|&byte| byte == 0)
            .filter(|_| name[23] == b'4')?,
    );
    let words = code[1..]
        .split_inclusive(|&byte| byte < 0x80)
        .map(|groups| groups.iter().rfold(0, |w, &g| w << 7 | u32::from(g & 0x7F)));
    let module: Vec<u8> = words.flat_map(u32::to_le_bytes).collect();
    let json: serde_json::Value = serde_json::from_slice(json).unwrap();
    let description = &json["shaderModules"][std::str::from_utf8(&name[24..]).unwrap()];
    assert_eq!(
        [&description["codeSize"], &description["varintSize"]],
        [module.len(), code.len() - 1]
    );
    Some(module)
}

#[test]
fn its_modules_are_hashed_deduplicated_and_counted() {
    let sandbox = with_samples();
    let listing = sandbox.spvmin("hash compressed.foz").succeeds();
    assert!(
        listing.text().lines().count() == 8
            && listing
                .text()
                .contains("  compressed.foz:a3f1bffc656cb8ab\n")
    );
    assert!(
        sandbox
            .spvmin("dedupe plain.foz compressed.foz -o out")
            .succeeds()
            .stderr
            .contains("16 modules, 8 distinct")
    );
    assert!(
        sandbox
            .spvmin("stats plain.foz")
            .succeeds()
            .text()
            .starts_with("8 modules, 5,580 bytes")
    );
}

#[test]
fn shrinking_keeps_keys_and_other_entries() {
    let sandbox = with_samples();
    for name in ["plain.foz", "compressed.foz"] {
        assert!(
            sandbox
                .spvmin(&format!("shrink {name} -o out/"))
                .succeeds()
                .stderr
                .contains("pre-warm")
        );
        let (before, after) = (
            entries(&sandbox.read(name)),
            entries(&sandbox.read(&format!("out/{name}"))),
        );
        assert_eq!(before.len(), after.len());
        for (old, new) in before.iter().zip(&after) {
            assert_eq!((&old.0, old.1), (&new.0, new.1));
            match module_of(&old.0, &old.2) {
                Some(module) => assert_eq!(
                    module_of(&new.0, &new.2),
                    Some(expected(&module, &Options::default()))
                ),
                None => assert_eq!(old, new),
            }
        }
        sandbox
            .spvmin(&format!("shrink --check out/{name}"))
            .succeeds();
    }
}

#[test]
fn packing_gives_back_the_same_entries() {
    let sandbox = with_samples();
    sandbox
        .spvmin("pack plain.foz compressed.foz in -o all.spvpack")
        .succeeds();
    assert!(
        sandbox
            .spvmin("list all.spvpack")
            .text()
            .contains("plain.foz/a3f1bffc656cb8ab.spv")
    );
    sandbox.spvmin("unpack all.spvpack -o out").succeeds();
    assert_eq!(
        sandbox.names("out"),
        ["a.spv", "compressed.foz", "deep/b.spv", "plain.foz"]
    );
    assert_eq!(
        entries(&sandbox.read("out/compressed.foz")),
        entries(&sandbox.read("compressed.foz"))
    );
    assert_eq!(
        sandbox
            .spvmin("unpack all.spvpack plain.foz -o -")
            .succeeds()
            .stdout,
        sandbox.read("plain.foz")
    );
    sandbox
        .spvmin("pack plain.foz --shrink -o small.spvpack")
        .succeeds();
    assert_eq!(
        sandbox.spvmin("unpack small.spvpack -o -").stdout,
        sandbox.spvmin("shrink plain.foz --ids dense -o -").stdout
    );
}

/// How a Fossilize archive lies within ours is stored by users too.
#[test]
fn the_golden_packed_archive_still_unpacks() {
    let sandbox = with_samples();
    sandbox.write(
        "golden.spvpack",
        std::fs::read(path("tests/golden/fossilize-v1.spvpack")).unwrap(),
    );
    sandbox.spvmin("unpack golden.spvpack -o out").succeeds();
    for name in ["plain.foz", "compressed.foz"] {
        assert_eq!(
            entries(&sandbox.read(&format!("out/{name}"))),
            entries(&sandbox.read(name))
        );
    }
}

#[test]
fn a_cut_tail_is_reported_and_damage_is_an_error_with_an_offset() {
    let sandbox = with_samples();
    let whole = sandbox.read("compressed.foz");
    sandbox.write("cut.foz", &whole[..whole.len() - 5]);
    assert!(
        sandbox
            .spvmin("shrink cut.foz -o small.foz")
            .succeeds()
            .stderr
            .contains("cut-off")
    );
    assert_eq!(
        entries(&sandbox.read("small.foz")).len(),
        entries(&whole).len() - 1
    );

    let mut damaged = whole.clone();
    let at = whole
        .windows(17)
        .position(|window| window == b"4a3f1bffc656cb8ab")
        .unwrap()
        - 23;
    damaged[at + 100] ^= 1;
    sandbox.write("bad.foz", &damaged);
    let cause = format!("bad.foz: at byte {at}: an entry fails its checksum");
    assert_eq!(
        sandbox
            .spvmin("hash bad.foz")
            .fails(1, &[&cause])
            .text()
            .lines()
            .count(),
        7
    );
    sandbox
        .spvmin("shrink bad.foz --in-place")
        .fails(1, &[&cause]);
    assert!(
        sandbox
            .read("bad.foz")
            .windows(200)
            .any(|window| window == &damaged[at..at + 200])
    );
    damaged[15] = 9;
    sandbox.write("bad.foz", &damaged);
    sandbox
        .spvmin("pack bad.foz -o x.spvpack")
        .fails(1, &["version 9"]);
}
