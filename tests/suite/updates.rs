//! Packing over a base: the archive stays near a fresh pack's size, and a small update makes a small diff.

use rand::{Rng, RngCore};
use spvmin::pack::{Reader, Writer};

use crate::archive::{Files, packed, unpacked};
use crate::support::seeded;

const COUNT: u64 = 200;

fn noise(seed: u64, length: usize) -> Vec<u8> {
    let mut bytes = vec![0; length];
    seeded(seed).fill_bytes(&mut bytes);
    bytes
}

/// Variants have most of their bytes in common, as shaders do, so a small block of them compresses poorly.
fn variant(seed: u64) -> Vec<u8> {
    [noise(u64::MAX, 1500), noise(seed, 100)].concat()
}

fn variants() -> Files {
    (0..COUNT)
        .map(|number| (number.to_string(), variant(number)))
        .collect()
}

/// Replaces 2% of the variants.
fn change(files: &mut Files, step: u64) {
    let mut random = seeded(step);
    for _ in 0..COUNT / 50 {
        files.insert(
            random.random_range(0..COUNT).to_string(),
            variant(random.random()),
        );
    }
}

/// Also checks what holds for every update.
fn updated(files: &Files, base: &[u8]) -> Vec<u8> {
    let over = |base: &[u8]| {
        let mut writer = Writer::new();
        files
            .iter()
            .for_each(|(name, bytes)| writer.add(name, bytes).unwrap());
        writer
            .finish_with_base(&Reader::open(base).unwrap())
            .unwrap()
    };
    let (archive, fresh_size) = (over(base), packed(files).len());
    assert!(unpacked(&archive).unwrap() == *files);
    assert!(
        4 * archive.len() <= 5 * fresh_size,
        "{} against {fresh_size}",
        archive.len()
    );
    assert!(
        over(&archive) == archive,
        "an update with no change altered the archive"
    );
    archive
}

/// Whether `archive` holds all the blocks of `base`, in one piece.
fn copies(archive: &[u8], base: &[u8]) -> bool {
    let index_size = u32::from_le_bytes(base[12..16].try_into().unwrap()) as usize;
    let blocks = &base[20 + index_size..];
    archive.windows(blocks.len()).any(|window| window == blocks)
}

#[test]
fn a_small_update_copies_its_base() {
    let mut files = variants();
    let base = packed(&files);
    change(&mut files, 0);
    let archive = updated(&files, &base);
    assert!(copies(&archive, &base));
    assert!(
        archive.len() < base.len() * 11 / 10,
        "{} against {}",
        archive.len(),
        base.len()
    );
}

#[test]
fn a_chain_merges_its_small_blocks_and_seldom_starts_afresh() {
    let mut files = variants();
    let mut last_fresh = packed(&files);
    let (mut archive, mut fresh_packs) = (last_fresh.clone(), 0);
    for step in 0..20 {
        change(&mut files, step);
        archive = updated(&files, &archive);
        if !copies(&archive, &last_fresh) {
            (last_fresh, fresh_packs) = (archive.clone(), fresh_packs + 1);
        }
    }
    // Each update adds 9%, so without merging every third would start afresh.
    assert!((1..=3).contains(&fresh_packs), "{fresh_packs}");
}

#[test]
fn a_huge_replaced_module_does_not_linger() {
    let mut files = variants();
    // The zeros are most of the decoded bytes, and next to none of the stored ones.
    files.extend([
        ("huge".into(), noise(1000, 50_000)),
        ("zeros".into(), vec![0; 1 << 20]),
    ]);
    let base = packed(&files);
    files.insert("huge".into(), noise(1001, 50_000));
    assert_eq!(
        Reader::open(&updated(&files, &base)).unwrap().dead_bytes(),
        0
    );
}

#[test]
fn a_huge_module_is_copied_though_most_small_ones_are_gone() {
    let mut files = variants();
    files.insert("huge".into(), noise(1000, 200_000));
    let base = packed(&files);
    files.retain(|name, _| name == "huge" || name.ends_with('0'));
    assert!(copies(&updated(&files, &base), &base));
}

#[test]
fn only_the_wasteful_block_is_packed_again() {
    let mut files = variants();
    let first = packed(&files);
    files.extend([
        ("huge".into(), noise(1000, 50_000)),
        ("small".into(), noise(1001, 100)),
    ]);
    let second = updated(&files, &first);
    files.remove("huge");
    let third = updated(&files, &second);
    assert!(copies(&third, &first));
    assert_eq!(Reader::open(&third).unwrap().dead_bytes(), 0);
}
