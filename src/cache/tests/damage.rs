//! Flipped bits, cuts and lost files.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::memory::Disk;
use super::{Contents, any_value, contents, key, noise, open, seeded, small_parts};
use crate::cache::Options;
use crate::cache::file_names::PartNumber;
use crate::cache::segment::{Blocks, Segment};
use crate::cache::storage::{Access, Folder};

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

fn name_of_largest(files: &Files) -> String {
    let (name, _) = files.iter().max_by_key(|(_, bytes)| bytes.len()).unwrap();
    name.clone()
}

#[test]
fn a_damaged_block_is_not_read_again_for_each_of_its_entries() {
    let disk = Disk::default();
    let mut random = seeded(2);
    let cache = open(&disk, &Options::default()).unwrap();
    for number in 0..300 {
        cache.put(key(number), &noise(&mut random, 1000)).unwrap();
    }
    cache.close().unwrap();
    let mut files = disk.files();
    files.get_mut(&name_of_largest(&files)).unwrap()[150_000] ^= 1;

    let disk = Disk::with_files(&files);
    let size = disk.size();
    let cache = open(&disk, &Options::default()).unwrap();
    assert_eq!(contents(&cache), Contents::new());
    assert_eq!(cache.damaged(), 300);
    cache.compact().unwrap();
    assert!(disk.bytes_moved() < 10 * size);
}

#[test]
fn a_reader_scans_a_torn_tail_once_and_sees_what_takes_its_place() {
    const RECORD_BYTES: usize = 31 + "later".len();
    const TAIL_BYTES: usize = 100_000;
    let disk = Disk::default();
    let cache = open(&disk, &Options::default()).unwrap();
    cache.put("key", b"value").unwrap();
    let mut files = disk.files();
    let journal = files.get_mut(&name_of_largest(&files)).unwrap();
    journal.extend([0; TAIL_BYTES]);

    let disk = Disk::with_files(&files);
    let torn_size = disk.size();
    let reader = open(&disk, &Options::default().with_read_only(true)).unwrap();
    let before = disk.bytes_moved();
    for _ in 0..10 {
        assert_eq!(reader.get("key").unwrap().unwrap(), b"value");
    }
    assert!(disk.bytes_moved() - before < TAIL_BYTES);

    let writer = open(&disk, &Options::default().with_automatic_compaction(false)).unwrap();
    let value = noise(&mut seeded(3), TAIL_BYTES - RECORD_BYTES);
    writer.put("later", &value).unwrap();
    assert_eq!(disk.size(), torn_size);
    assert!(reader.get("later").unwrap() == Some(value));
}

#[test]
fn forged_records_cannot_make_many_values_of_the_same_bytes() {
    const VALUE_START: usize = 2 * 31 + "key".len();
    const VALUE_BYTES: usize = 1000;
    let disk = Disk::default();
    let value = noise(&mut seeded(4), VALUE_BYTES);
    let cache = open(&disk, &Options::default()).unwrap();
    cache.put("key", &value).unwrap();
    let mut files = disk.files();
    let name = name_of_largest(&files);
    let journal = files.get_mut(&name).unwrap();
    for skipped in 1..=50 {
        let size = (VALUE_BYTES - skipped) as u32;
        let offset = (VALUE_START + skipped) as u32;
        let words = [9, offset, size, size, crc32fast::hash(&value[skipped..])];
        let mut record = words.map(u32::to_le_bytes).concat();
        // A plain put, with a key of one byte.
        record.extend([1, 0, 3, skipped as u8]);
        let site = (journal.len() as u32).to_le_bytes();
        let checksum = crc32fast::hash(&[name.as_bytes(), &site, &record].concat());
        journal.extend([9, checksum].map(u32::to_le_bytes).concat());
        journal.extend(record);
    }

    let options = Options::default().with_automatic_compaction(false);
    let cache = open(&Disk::with_files(&files), &options).unwrap();
    assert_eq!(cache.keys().unwrap().len(), 51);
    cache.compact().unwrap();
    assert_eq!(contents(&cache), Contents::from([(b"key".into(), value)]));
    assert_eq!(cache.damaged(), 50);
}

/// Numbers come again when somebody empties the folder of a cache that is open.
#[test]
fn segments_with_one_number_do_not_share_their_unpacked_blocks() {
    let blocks = Blocks::default();
    for value in [b"before", b"after!"] {
        let disk = Disk::default();
        let cache = open(&disk, &Options::default()).unwrap();
        cache.put("key", value).unwrap();
        cache.compact().unwrap();
        let name = name_of_largest(&disk.files());
        let file = disk.open(&name, Access::Read).unwrap();
        let segment = Segment::open(PartNumber(3), file, Arc::default());
        let segment = segment.unwrap().unwrap();
        let row = segment.find(b"key").unwrap().unwrap();
        assert_eq!(segment.read(&row, &blocks).unwrap().unwrap(), value);
    }
}
