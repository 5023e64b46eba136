//! Meeting the size limit, by dropping the entries that have gone longest without use.

use std::collections::{BTreeMap, BinaryHeap};
use std::io;

use super::Compactor;
use super::plan::Batches;
use crate::cache::file_names::PartNumber;
use crate::cache::state::Time;

/// Eviction frees one part in this many of the limit, so that the next runs need none.
const HEADROOM_SHARE: u64 = 5;
/// Bounds the memory. If these do not free enough, another round follows.
const MAX_VICTIMS: usize = 1 << 20;

/// A key does not compress, so it takes as much room as about this many bytes of a module.
const KEY_AS_DECODED_BYTES: u128 = 256;

/// The most recently used is the greatest.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Victim {
    last_used: Time,
    segment: PartNumber,
    slot: u32,
    /// Its share of its segment's file.
    bytes: u64,
}

/// The least recently used entries so far that free enough room.
struct Victims {
    heap: BinaryHeap<Victim>,
    bytes: u64,
    wanted_bytes: u64,
}

impl Victims {
    fn consider(&mut self, victim: Victim) {
        self.bytes += victim.bytes;
        self.heap.push(victim);
        while let Some(newest) = self.heap.peek()
            && (self.bytes - newest.bytes >= self.wanted_bytes || self.heap.len() > MAX_VICTIMS)
        {
            self.bytes -= newest.bytes;
            self.heap.pop();
        }
    }
}

impl Compactor {
    /// Returns how many entries have gone. What others put meanwhile waits for the next compaction.
    pub(super) fn evict_down_to(&mut self, limit: u64) -> io::Result<u64> {
        let target = limit - limit / HEADROOM_SHARE;
        let mut evicted = 0;
        // Entries share their bytes, so what dropping one frees is known only afterwards.
        while self.segment_bytes() > limit.saturating_sub(self.bytes_of_empty_journal()) {
            let excess = self.segment_bytes().saturating_sub(target).max(1);
            let victims = self.choose_victims(excess)?;
            if victims.is_empty() {
                break;
            }
            let mut batches = Batches::new(self.store.setup.max_segment_weight);
            for segment in self.segments_by_weight() {
                if let Some(slots) = victims.get(&segment.number) {
                    evicted += slots.len() as u64;
                    self.retire(&segment, slots.clone())?;
                    batches.add_segment(segment);
                }
            }
            self.merge_all(batches.finish())?;
        }
        Ok(evicted)
    }

    fn segment_bytes(&self) -> u64 {
        self.store.segments.iter().map(|s| s.stored_bytes()).sum()
    }

    /// The journals' notices count towards the limit, but not the puts since compaction began.
    fn bytes_of_empty_journal(&self) -> u64 {
        let without_keys = self.store.journals.iter().filter(|j| j.keys().len() == 0);
        without_keys.map(|journal| journal.stored_bytes()).sum()
    }

    /// The slots to retire in each segment.
    fn choose_victims(&mut self, wanted_bytes: u64) -> io::Result<BTreeMap<PartNumber, Vec<u32>>> {
        let mut victims = Victims {
            heap: BinaryHeap::new(),
            bytes: 0,
            wanted_bytes,
        };
        for segment in self.store.segments.clone() {
            let states = self.store.lock()?.states_of(&segment)?;
            let entries = segment.live_entries(&states)?;
            let weight_of = |size: u32| u128::from(size) + KEY_AS_DECODED_BYTES;
            let total_weight: u128 = entries.iter().map(|e| weight_of(e.row.content.size)).sum();
            for entry in entries {
                let weight = weight_of(entry.row.content.size);
                let share = (u128::from(segment.stored_bytes()) * weight).div_ceil(total_weight);
                victims.consider(Victim {
                    last_used: entry.last_used,
                    segment: segment.number,
                    slot: entry.row.slot,
                    bytes: share as u64,
                });
            }
        }
        let mut slots: BTreeMap<PartNumber, Vec<u32>> = BTreeMap::new();
        for victim in victims.heap {
            slots.entry(victim.segment).or_default().push(victim.slot);
        }
        Ok(slots)
    }
}
