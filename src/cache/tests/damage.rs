//! Flipped bits, cuts and lost files.

use std::collections::{BTreeMap, BTreeSet};

use super::memory::Disk;
use super::{Contents, any_value, contents, key, noise, open, seeded, small_parts};
use crate::cache::Options;

type Files = BTreeMap<String, Vec<u8>>;

const KEYS: usize = 24;

/// Segments and journals, in which many keys have had other values or have been removed.
fn cache_with_history() -> (Files, Contents) {
    let disk = Disk::default();
    let mut random = seeded(11);
    let mut expected = Contents::new();
    let cache = open(&disk, &small_parts()).unwrap();
    for step in 0..44 {
        let key = key(if step < KEYS { step } else { step * 5 % 13 });
        if step > KEYS && step % 5 == 0 {
            cache.remove(&key).unwrap();
            expected.remove(&key);
        } else {
            let mut value = any_value(&mut random);
            value.truncate(if step % 3 == 0 { usize::MAX } else { 20 });
            cache.put(&key, &value).unwrap();
            expected.insert(key, value);
        }
        if step == KEYS - 1 || step == KEYS + 4 {
            cache.maintain().unwrap();
        }
    }
    let files = disk.files();
    for extension in [".spvjournal", ".spvsegment"] {
        assert!(
            files
                .keys()
                .filter(|name| name.ends_with(extension))
                .count()
                >= 2
        );
    }
    (files, expected)
}

/// Checks that no old value comes back, and that the cache heals. Returns how many distinct values
/// were lost, and how many entries the cache reported.
fn check(files: &Files, expected: &Contents, case: &str) -> (usize, u64) {
    let disk = Disk::with_files(files);
    let cache = open(&disk, &small_parts().with_automatic_compaction(false)).unwrap();
    let mut survivors = Contents::new();
    for key in (0..KEYS).map(key) {
        if let Some(value) = cache.get(&key).unwrap() {
            assert_eq!(Some(&value), expected.get(&key), "{case}");
            survivors.insert(key, value);
        }
    }
    let reported = cache.damaged();
    cache.maintain().unwrap();
    assert_eq!(contents(&cache), survivors, "{case}");

    for (key, value) in expected {
        if !survivors.contains_key(key) {
            cache.put(key, value).unwrap();
        }
    }
    drop(cache);
    let healed = open(&disk, &small_parts()).unwrap();
    assert_eq!(contents(&healed), *expected, "{case}");
    assert_eq!(healed.damaged(), 0, "{case}");
    let lost = expected
        .iter()
        .filter(|(key, _)| !survivors.contains_key(*key));
    let lost_values: BTreeSet<&Vec<u8>> = lost.map(|(_, value)| value).collect();
    (lost_values.len(), reported)
}

#[test]
fn a_flipped_bit_anywhere_is_reported_and_brings_no_old_value_back() {
    let (files, expected) = cache_with_history();
    let mut silent_losses = 0;
    for (name, bytes) in &files {
        for offset in 0..bytes.len() {
            let mut damaged = files.clone();
            damaged.get_mut(name).unwrap()[offset] ^= 1 << (offset % 8);
            let (lost, reported) = check(&damaged, &expected, &format!("{name} at {offset}"));
            silent_losses += usize::from(lost > 0 && reported == 0);
            assert!(
                lost <= 1 || name.ends_with(".spvsegment"),
                "{name} at {offset}"
            );
        }
    }
    assert_eq!(silent_losses, 0);
}

#[test]
fn a_cut_or_a_lost_file_brings_no_old_value_back() {
    let (files, expected) = cache_with_history();
    for (name, bytes) in &files {
        for length in (0..bytes.len()).step_by(3) {
            let mut damaged = files.clone();
            damaged.get_mut(name).unwrap().truncate(length);
            check(&damaged, &expected, &format!("{name} cut to {length}"));
        }
        let mut damaged = files.clone();
        damaged.remove(name);
        check(&damaged, &expected, &format!("without {name}"));
    }
}

#[test]
fn damage_to_a_segments_index_costs_at_most_a_page() {
    let disk = Disk::default();
    let cache = open(&disk, &Options::default()).unwrap();
    for number in 0..1000 {
        cache.put(key(number), b"value").unwrap();
    }
    cache.close().unwrap();
    let files = disk.files();
    let (name, bytes) = files.iter().max_by_key(|(_, bytes)| bytes.len()).unwrap();
    // The one block and the second directory come last.
    for offset in (0..bytes.len() - 400).step_by(61) {
        let mut damaged = files.clone();
        damaged.get_mut(name).unwrap()[offset] ^= 0x10;
        let cache = open(&Disk::with_files(&damaged), &Options::default()).unwrap();
        let statistics = cache.statistics().unwrap();
        assert_eq!(statistics.entries + statistics.damaged, 1000, "at {offset}");
        assert!(statistics.damaged <= 64, "at {offset}");
    }
}

#[test]
fn a_value_that_holds_a_journal_is_never_taken_for_records() {
    let inner = Disk::default();
    let cache = open(&inner, &Options::default()).unwrap();
    cache.put("inner", &noise(&mut seeded(1), 2000)).unwrap();
    let (name, journal) = inner
        .files()
        .into_iter()
        .max_by_key(|(_, bytes)| bytes.len())
        .unwrap();

    let outer = Disk::default();
    open(&outer, &Options::default())
        .unwrap()
        .put("outer", &journal)
        .unwrap();
    let mut files = outer.files();
    let first_put = 31;
    files.get_mut(&name).unwrap()[first_put + 10] ^= 1;
    let cache = open(&Disk::with_files(&files), &Options::default()).unwrap();
    assert_eq!(contents(&cache), Contents::new());
}
