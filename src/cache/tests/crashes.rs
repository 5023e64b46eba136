//! A workload in which each file operation in turn fails, or is the last.

use std::collections::{BTreeMap, BTreeSet};

use super::memory::{Disk, Fault};
use super::{any_value, contents, key, noise, open, seeded, small_parts};
use crate::cache::{Cache, Error, Options, Result};

const KEYS: usize = 10;

/// The values that a key may have. `None` is no value.
type Allowed = BTreeSet<Option<Vec<u8>>>;

/// What the promises allow after a kill, and after a loss of power.
#[derive(Default)]
struct Promises {
    after_kill: BTreeMap<Vec<u8>, Allowed>,
    after_power_loss: BTreeMap<Vec<u8>, Allowed>,
}

impl Promises {
    fn new() -> Self {
        let nothing = |number| (key(number), Allowed::from([None]));
        let after_kill: BTreeMap<_, _> = (0..KEYS).map(nothing).collect();
        Self {
            after_power_loss: after_kill.clone(),
            after_kill,
        }
    }

    /// A change that fails may or may not have been made.
    fn change(&mut self, cache: &Cache, key: &[u8], value: Option<Vec<u8>>) -> Result<()> {
        // Until the next flush, a key that changes may end up with no value.
        let unflushed = self.after_power_loss.get_mut(key).unwrap();
        unflushed.extend([value.clone(), None]);
        let allowed = self.after_kill.get_mut(key).unwrap();
        allowed.insert(value.clone());
        match &value {
            Some(value) => cache.put(key, value)?,
            None => drop(cache.remove(key)?),
        }
        *allowed = Allowed::from([value]);
        Ok(())
    }

    fn flushed(&mut self) {
        for (key, allowed) in &self.after_kill {
            if allowed.len() == 1 {
                self.after_power_loss.insert(key.clone(), allowed.clone());
            }
        }
    }
}

/// Goes on after each failure, so that what a fault leaves in memory is put to use.
fn workload(disk: &Disk, options: &Options) -> Promises {
    let mut promises = Promises::new();
    let mut random = seeded(7);
    for run in 0..3 {
        let Ok(cache) = open(disk, options) else {
            continue;
        };
        for step in 0..9 {
            let key = key((3 * run + 2 * step) % KEYS);
            let value = (step % 4 != 3).then(|| any_value(&mut random));
            promises.change(&cache, &key, value).ok();
            if step == 4 && cache.flush().is_ok() {
                promises.flushed();
            }
        }
        if let Ok(value) = cache.get(key(run)) {
            assert!(promises.after_kill[&key(run)].contains(&value));
        }
        if run == 1 {
            cache.compact().ok();
        }
        if cache.close().is_ok() {
            promises.flushed();
        }
    }
    promises
}

/// Checks the entries, before and after a compaction, and that the cache still takes new ones.
#[track_caller]
fn check(disk: &Disk, allowed: &BTreeMap<Vec<u8>, Allowed>, case: &str) {
    let cache = open(disk, &small_parts().with_automatic_compaction(false)).unwrap();
    let mut found = contents(&cache);
    for (key, allowed) in allowed {
        assert_eq!(cache.get(key).unwrap().as_ref(), found.get(key), "{case}");
        assert!(
            allowed.contains(&found.get(key).cloned()),
            "{case}: {key:?}"
        );
    }
    cache.put("later", b"value").unwrap();
    found.insert(b"later".into(), b"value".into());
    cache.compact().unwrap();
    assert_eq!(contents(&cache), found, "{case}");
    assert_eq!(
        cache.statistics().unwrap().bytes as usize,
        disk.size(),
        "{case}"
    );
}

fn operation_count() -> usize {
    let disk = Disk::default();
    workload(&disk, &small_parts());
    assert!(disk.operation_count() > 300);
    disk.operation_count()
}

#[test]
fn a_kill_or_a_loss_of_power_at_any_operation_keeps_the_promises() {
    for operation in 0..=operation_count() {
        let disk = Disk::default();
        disk.plan_fault(operation, Fault::Stop);
        let promises = workload(&disk, &small_parts());
        let killed = Disk::with_files(&disk.files());
        check(
            &killed,
            &promises.after_kill,
            &format!("kill at {operation}"),
        );

        let mut random = seeded(operation as u64);
        for luck in [0.0, 0.5, 0.8] {
            let restarted = disk.after_power_loss(luck, &mut random);
            let case = format!("power loss at {operation} with luck {luck}");
            check(&restarted, &promises.after_power_loss, &case);
        }
    }
}

#[test]
fn a_failure_of_any_one_operation_loses_nothing() {
    for operation in 0..operation_count() {
        let disk = Disk::default();
        disk.plan_fault(operation, Fault::Once);
        let promises = workload(&disk, &small_parts());
        let case = format!("failure at {operation}");
        let restarted = disk.after_power_loss(0.0, &mut seeded(0));
        check(
            &Disk::with_files(&disk.files()),
            &promises.after_kill,
            &case,
        );
        check(&restarted, &promises.after_power_loss, &case);
    }
}

#[test]
fn a_full_disk_gives_errors_and_loses_nothing() {
    let is_full = |error: Error| match error {
        Error::Io { cause, .. } => cause.kind() == std::io::ErrorKind::StorageFull,
        _ => false,
    };
    for capacity in (0..9000).step_by(97) {
        let disk = Disk::default();
        disk.set_capacity(Some(capacity));
        let mut random = seeded(5);
        let mut stored = BTreeMap::new();
        let cache = open(&disk, &small_parts()).unwrap();
        for number in 0.. {
            let value = noise(&mut random, 200);
            if let Err(error) = cache.put(key(number), &value) {
                assert!(is_full(error));
                break;
            }
            stored.insert(key(number), value);
        }
        assert!(stored.is_empty() || is_full(cache.compact().unwrap_err()));
        assert_eq!(contents(&cache), stored);
        drop(cache);

        let cache = open(&disk, &small_parts()).unwrap();
        assert_eq!(contents(&cache), stored);
        disk.set_capacity(None);
        cache.compact().unwrap();
        assert_eq!(contents(&cache), stored);
        assert_eq!(cache.damaged(), 0);
    }
}

#[test]
fn a_cache_on_a_read_only_disk_opens_for_reading() {
    let disk = Disk::default();
    let promises = workload(&disk, &small_parts().with_automatic_compaction(false));
    let mut files = disk.files();
    files.retain(|_, bytes| !bytes.is_empty());
    let shipped = Disk::with_files(&files);
    shipped.make_read_only();

    let cache = open(&shipped, &Options::default()).unwrap();
    assert!(cache.is_read_only());
    for (key, allowed) in &promises.after_kill {
        assert!(allowed.contains(&cache.get(key).unwrap()));
    }
    assert!(matches!(cache.put("key", b""), Err(Error::ReadOnly { .. })));
    assert!(matches!(cache.compact(), Err(Error::ReadOnly { .. })));
    cache.close().unwrap();
}

#[test]
fn compactions_that_keep_failing_leave_few_files() {
    let disk = Disk::default();
    let mut random = seeded(6);
    let cache = open(&disk, &Options::default()).unwrap();
    for number in 0..10 {
        cache.put(key(number), &noise(&mut random, 1000)).unwrap();
    }
    disk.set_capacity(Some(disk.size() + 5000));
    for number in 10..40 {
        cache.put(key(number), b"small").unwrap();
        cache.maintain().unwrap_err();
    }
    assert!(disk.files().len() <= 4);
    disk.set_capacity(None);
    cache.maintain().unwrap();
    assert_eq!(contents(&cache).len(), 40);
}
