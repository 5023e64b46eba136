//! Random work on a cache, beside the same work on a map.

use std::collections::BTreeMap;

use rand::Rng;
use rand_chacha::ChaCha8Rng;

use super::memory::Disk;
use super::{Contents, any_value, contents, key, noise, open, seeded, small_parts};
use crate::cache::{Cache, Options};

const KEYS: usize = 60;

/// Two handles on one folder, as two processes would have.
struct Trial {
    disk: Disk,
    options: Options,
    handles: Vec<Cache>,
    expected: Contents,
    /// How many puts had been made when each key was last used.
    last_used: BTreeMap<Vec<u8>, usize>,
    put_count: usize,
    evicted: usize,
}

impl Trial {
    fn new(options: Options) -> Self {
        let disk = Disk::default();
        Self {
            handles: (0..2).map(|_| open(&disk, &options).unwrap()).collect(),
            disk,
            options,
            expected: Contents::new(),
            last_used: BTreeMap::new(),
            put_count: 0,
            evicted: 0,
        }
    }

    fn step(&mut self, random: &mut ChaCha8Rng) {
        let handle = random.random_range(0..self.handles.len());
        let cache = &self.handles[handle];
        let key = key(random.random_range(0..KEYS));
        match random.random_range(0..100) {
            0..40 => {
                let value = any_value(random);
                cache.put(&key, &value).unwrap();
                self.put_count += 1;
                self.last_used.insert(key.clone(), self.put_count);
                self.expected.insert(key, value);
            }
            40..70 => {
                assert_eq!(cache.get(&key).unwrap().as_ref(), self.expected.get(&key));
                self.last_used.insert(key, self.put_count);
            }
            70..76 => assert_eq!(
                cache.contains(&key).unwrap(),
                self.expected.contains_key(&key)
            ),
            76..88 => assert_eq!(
                cache.remove(&key).unwrap(),
                self.expected.remove(&key).is_some()
            ),
            88..90 => self.disk.refuse_removal(random.random_bool(0.3)),
            _ => self.compact_somehow(handle, random),
        }
    }

    fn compact_somehow(&mut self, handle: usize, random: &mut ChaCha8Rng) {
        match random.random_range(0..6) {
            0 => self.handles[handle].compact().unwrap(),
            1 => self.handles[handle].maintain().unwrap(),
            choice => {
                let old = self.handles.swap_remove(handle);
                assert_eq!(old.damaged(), 0);
                if choice > 2 {
                    old.close().unwrap();
                }
                self.handles.push(open(&self.disk, &self.options).unwrap());
            }
        }
        self.follow_evictions();
    }

    /// Only a size limit may drop entries, and it must drop the least recently used.
    fn follow_evictions(&mut self) {
        let kept = self.handles[0].keys().unwrap();
        let oldest_kept = kept.iter().map(|key| self.last_used[key]).min();
        for key in self.expected.keys().filter(|key| !kept.contains(key)) {
            assert!(self.options.size_limit.is_some(), "{key:?} is lost");
            assert!(oldest_kept.is_none_or(|oldest| self.last_used[key] <= oldest));
            self.evicted += 1;
        }
        self.expected.retain(|key, _| kept.contains(key));
        assert_eq!(kept.len(), self.expected.len());
    }

    fn run(mut self, seed: u64) -> Self {
        let mut random = seeded(seed);
        for _ in 0..600 {
            self.step(&mut random);
        }
        self.disk.refuse_removal(false);
        self.handles[0].compact().unwrap();
        self.follow_evictions();
        assert_eq!(contents(&self.handles[1]), self.expected, "seed {seed}");
        self
    }
}

#[test]
fn a_cache_behaves_as_a_map() {
    for seed in 0..12 {
        let is_automatic = seed % 3 != 0;
        let trial = Trial::new(small_parts().with_automatic_compaction(is_automatic)).run(seed);
        let statistics = trial.handles[0].statistics().unwrap();
        assert_eq!(statistics.entries as usize, trial.expected.len());
        assert_eq!(statistics.bytes as usize, trial.disk.size());
    }
}

#[test]
fn the_size_limit_drops_what_has_gone_longest_without_use() {
    const LIMIT: usize = 3000;
    for seed in 100..112 {
        let trial = Trial::new(small_parts().with_size_limit(LIMIT as u64)).run(seed);
        assert!(trial.evicted > 0 && trial.expected.len() > 4, "seed {seed}");
        // The gets that checked the contents have left a notice.
        assert!(trial.disk.size() <= LIMIT + 31, "seed {seed}");
    }
}

#[test]
fn removed_and_replaced_entries_give_their_room_back() {
    let disk = Disk::default();
    let mut random = seeded(1);
    let mut sizes = Vec::new();
    for run in 0..8 {
        let cache = open(&disk, &Options::default()).unwrap();
        for number in 0..200 {
            if run < 7 {
                cache.put(key(number), &noise(&mut random, 1000)).unwrap();
            } else {
                cache.remove(key(number)).unwrap();
            }
        }
        cache.close().unwrap();
        sizes.push(disk.size());
    }
    assert!(
        sizes[..7].iter().all(|&size| size < 220_000) && sizes[7] < 1000,
        "{sizes:?}"
    );
}

#[test]
fn equal_values_are_stored_once() {
    let disk = Disk::default();
    let value = noise(&mut seeded(2), 50_000);
    for run in 0..3 {
        let cache = open(&disk, &Options::default()).unwrap();
        for number in 0..20 {
            cache.put(key(20 * run + number), &value).unwrap();
        }
        assert!(disk.size() < 105_000);
        cache.close().unwrap();
        assert!(disk.size() < 55_000);
    }
}

#[test]
fn a_short_run_reads_and_writes_little_of_a_large_cache() {
    let disk = Disk::default();
    let mut random = seeded(3);
    let cache = open(&disk, &Options::default()).unwrap();
    for number in 0..10_000 {
        cache.put(key(number), &noise(&mut random, 100)).unwrap();
    }
    cache.close().unwrap();

    let before = disk.bytes_moved();
    let cache = open(&disk, &Options::default()).unwrap();
    cache.put("one more", b"value").unwrap();
    cache.close().unwrap();
    assert!(disk.bytes_moved() - before < disk.size() / 100);
}

#[test]
fn many_short_runs_leave_few_files_and_move_each_byte_few_times() {
    let disk = Disk::default();
    let mut random = seeded(4);
    for run in 0..200 {
        let cache = open(&disk, &Options::default()).unwrap();
        for number in 0..5 {
            cache
                .put(key(5 * run + number), &noise(&mut random, 1000))
                .unwrap();
        }
        cache.close().unwrap();
        assert!(disk.files().len() <= 10);
    }
    assert!(disk.bytes_moved() < 50 * disk.size());
}

/// Puts entries of noise, with keys from 0.
fn put_noise(cache: &Cache, count: usize, size: usize) {
    let mut random = seeded(8);
    for number in 0..count {
        cache.put(key(number), &noise(&mut random, size)).unwrap();
    }
}

#[test]
fn a_value_above_the_size_limit_takes_no_other_with_it() {
    let disk = Disk::default();
    let cache = open(&disk, &Options::default().with_size_limit(100_000)).unwrap();
    put_noise(&cache, 30, 1000);
    cache.put("large", &noise(&mut seeded(9), 200_000)).unwrap();
    cache.maintain().unwrap();
    assert_eq!(cache.keys().unwrap().len(), 30);
    assert!(!cache.contains("large").unwrap());
}

#[test]
fn the_size_limit_takes_the_room_of_removed_entries_first() {
    let disk = Disk::default();
    let cache = open(&disk, &Options::default().with_size_limit(100_000)).unwrap();
    let mut random = seeded(9);
    put_noise(&cache, 30, 1000);
    cache.put("large", &noise(&mut random, 60_000)).unwrap();
    cache.maintain().unwrap();
    cache.remove("large").unwrap();
    cache.put("new", &noise(&mut random, 20_000)).unwrap();
    cache.maintain().unwrap();
    assert_eq!(cache.keys().unwrap().len(), 31);
    assert!(disk.size() < 100_000);
}

#[test]
fn a_value_that_compresses_well_does_not_make_the_size_limit_drop_everything() {
    let disk = Disk::default();
    let cache = open(&disk, &Options::default().with_size_limit(100_000)).unwrap();
    put_noise(&cache, 110, 1000);
    cache.put("zeros", &[0; 1_000_000]).unwrap();
    cache.maintain().unwrap();
    assert!(cache.contains("zeros").unwrap());
    assert!((40_000..100_000).contains(&disk.size()));
}

#[cfg(feature = "cli")]
#[test]
fn the_commands_read_a_shared_value_once() {
    let disk = Disk::default();
    let cache = open(&disk, &Options::default()).unwrap();
    let value = noise(&mut seeded(2), 50_000);
    for number in 0..100 {
        cache.put(key(number), &value).unwrap();
    }
    let before = disk.bytes_moved();
    let archive = cache.to_archive().unwrap();
    assert!(disk.bytes_moved() - before < 2 * disk.size());
    assert_eq!(crate::pack::Reader::open(&archive).unwrap().len(), 100);
}
