//! What other processes do in the middle of a compaction, or under another tag.

use std::sync::Arc;

use super::memory::Disk;
use super::{Contents, contents, key, open};
use crate::cache::Options;

#[test]
fn others_get_and_put_during_a_merge_and_their_changes_hold() {
    let disk = Disk::default();
    let compacting = open(&disk, &Options::default()).unwrap();
    let other = Arc::new(open(&disk, &Options::default()).unwrap());
    for number in 0..3 {
        compacting.put(key(number), b"old").unwrap();
    }
    let meanwhile = other.clone();
    // Taking a lock that the compactor holds would fail here.
    disk.on_next_draft(move || {
        assert_eq!(meanwhile.get(key(0)).unwrap().unwrap(), b"old");
        meanwhile.put(key(1), b"new").unwrap();
        assert!(meanwhile.remove(key(2)).unwrap());
        meanwhile.maintain().unwrap();
    });
    compacting.compact().unwrap();
    let expected = Contents::from([(key(0), b"old".into()), (key(1), b"new".into())]);
    assert_eq!(contents(&other), expected);
    assert_eq!(contents(&compacting), expected);

    // The copies that the merge made have been retired, so they stay gone without the journal.
    let mut files = disk.files();
    files.retain(|name, _| !name.ends_with(".spvjournal"));
    let without_journal = open(&Disk::with_files(&files), &Options::default()).unwrap();
    assert_eq!(without_journal.keys().unwrap(), [key(0)]);
}

#[test]
fn another_tag_is_never_served_and_loses_its_room() {
    let disk = Disk::default();
    let old = open(&disk, &Options::default().with_tag("1")).unwrap();
    for number in 0..50 {
        old.put(key(number), &[number as u8; 100]).unwrap();
        if number == 25 {
            old.compact().unwrap();
        }
    }
    let patient = Options::default()
        .with_tag("2")
        .with_automatic_compaction(false);
    assert_eq!(contents(&open(&disk, &patient).unwrap()), Contents::new());
    assert_eq!(old.keys().unwrap().len(), 50);

    let new = open(&disk, &Options::default().with_tag("2")).unwrap();
    assert!(disk.size() < 300);
    new.put(key(0), b"under 2").unwrap();

    // A process that still runs under the old tag finds its entries gone, and can go on.
    assert_eq!(old.get(key(0)).unwrap(), None);
    old.put(key(0), b"under 1").unwrap();
    assert_eq!(old.get(key(0)).unwrap().unwrap(), b"under 1");
    assert_eq!(new.get(key(0)).unwrap().unwrap(), b"under 2");
}

#[test]
fn the_stored_tag_is_that_of_the_last_run_that_put() {
    let disk = Disk::default();
    let patient = Options::default().with_automatic_compaction(false);
    for tag in ["1", "2", "1"] {
        let cache = open(&disk, &patient.clone().with_tag(tag)).unwrap();
        cache.put("tag", tag.as_bytes()).unwrap();
        let stored = open(&disk, &patient.clone().with_stored_tag()).unwrap();
        assert_eq!(stored.get("tag").unwrap().unwrap(), tag.as_bytes());
    }
}
