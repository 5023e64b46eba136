//! Seeded damage to C arrays and Fossilize archives. `fuzz/` does the same at length.

use rand::Rng;
use spvmin::c_array::{Identifier, read_arrays, word_header};
use spvmin::fossilize::{Entries, Entry};

use crate::support::corpus::{module, path};
use crate::support::seeded;

const ROUNDS: u64 = 2000;

/// With a few bytes replaced by `pieces`, and now and then cut short.
fn damaged(original: &[u8], pieces: &[&str], seed: u64) -> Vec<u8> {
    let (mut bytes, mut random) = (original.to_vec(), seeded(seed));
    for _ in 0..random.random_range(1..4) {
        let at = random.random_range(0..bytes.len() - 4);
        bytes.splice(
            at..at + random.random_range(0..4),
            pieces[random.random_range(0..pieces.len())].bytes(),
        );
    }
    bytes.truncate(if seed.is_multiple_of(8) {
        random.random_range(0..bytes.len())
    } else {
        bytes.len()
    });
    bytes
}

/// `read` says whether the input was accepted. Both answers have to be common.
fn assert_mixed(read: impl Fn(u64) -> bool) {
    let accepted = (0..ROUNDS).filter(|&seed| read(seed)).count() as u64;
    assert!(
        (ROUNDS / 50..ROUNDS - ROUNDS / 50).contains(&accepted),
        "{accepted}"
    );
}

#[test]
fn damaged_c_arrays_are_read_or_refused() {
    let header = word_header(
        &Identifier::new("code", "spv"),
        &module("sky.rmiss.spv")[..24],
    );
    let pieces = [
        "",
        "/*",
        "*/",
        "//",
        "\n#if 0\n",
        "\n#else\n",
        "\n#endif\n",
        "\"",
        "'",
        "\\",
        "-",
        "{",
        "}",
        "é",
        "0x",
    ];
    assert_mixed(|seed| {
        read_arrays(&String::from_utf8_lossy(&damaged(
            header.as_bytes(),
            &pieces,
            seed,
        )))
        .is_ok()
    });
}

#[test]
fn damaged_fossilize_archives_are_read_or_refused() {
    for name in ["plain", "compressed"] {
        let original = std::fs::read(path(&format!("tests/fossilize/{name}.foz"))).unwrap();
        assert_mixed(|seed| {
            let file = damaged(&original, &["\0", "9", "99", "\u{7FF}", "[", "\"\""], seed);
            let is_whole = |entry: Entry| {
                Entry {
                    checksum: 0,
                    ..entry
                }
                .module()
                .is_ok()
            };
            Entries::open(&file[..])
                .is_ok_and(|(_, mut entries)| entries.all(|entry| entry.is_ok_and(is_whole)))
        });
    }
}
