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
const MAX_VICTIMS: u64 = 1 << 20;
/// What an entry frees is a guess, since values of any kind share a block. So a round that is to
/// free some share of the bytes drops at most this many times that share of the entries.
const MAX_OVERSHOOT: u64 = 2;

/// What goes first is the least.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Worth {
    /// The room that retired entries still take.
    Retired,
    /// Dropping all the others would not make room for this entry.
    AboveLimit,
    LastUsed(Time),
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Victim {
    worth: Worth,
    segment: PartNumber,
    /// `None` for the entries that are retired already.
    slot: Option<u32>,
    /// Its share of its segment's file.
    bytes: u64,
}

/// The least recently used entries so far that free enough room.
struct Victims {
    heap: BinaryHeap<Victim>,
    bytes: u64,
    wanted_bytes: u64,
    max_count: usize,
}

impl Victims {
    fn consider(&mut self, victim: Victim) {
        self.bytes += victim.bytes;
        self.heap.push(victim);
        while let Some(newest) = self.heap.peek()
            && (self.bytes - newest.bytes >= self.wanted_bytes || self.heap.len() > self.max_count)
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
            let victims = self.choose_victims(excess, limit)?;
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

    /// The segments to write again, and the slots to retire in each.
    fn choose_victims(
        &mut self,
        wanted_bytes: u64,
        limit: u64,
    ) -> io::Result<BTreeMap<PartNumber, Vec<u32>>> {
        let mut victims = Victims {
            heap: BinaryHeap::new(),
            bytes: 0,
            wanted_bytes,
            max_count: self.max_victims(wanted_bytes),
        };
        for segment in self.store.segments.clone() {
            let states = self.store.lock()?.states_of(&segment)?;
            let entries = segment.live_entries(&states)?;
            let shares = segment.shares_of(&entries);
            if (entries.len() as u64) < segment.entry_count() {
                victims.consider(Victim {
                    worth: Worth::Retired,
                    segment: segment.number,
                    slot: None,
                    bytes: segment.stored_bytes().saturating_sub(shares.iter().sum()),
                });
            }
            for (entry, bytes) in entries.iter().zip(shares) {
                let worth = if bytes > limit {
                    Worth::AboveLimit
                } else {
                    Worth::LastUsed(entry.last_used)
                };
                victims.consider(Victim {
                    worth,
                    segment: segment.number,
                    slot: Some(entry.row.slot),
                    bytes,
                });
            }
        }
        let mut slots: BTreeMap<PartNumber, Vec<u32>> = BTreeMap::new();
        for victim in victims.heap {
            slots.entry(victim.segment).or_default().extend(victim.slot);
        }
        Ok(slots)
    }

    fn max_victims(&self, wanted_bytes: u64) -> usize {
        let entry_count: u64 = self.store.segments.iter().map(|s| s.entry_count()).sum();
        let mean_bytes = self.segment_bytes() / entry_count.max(1);
        let fair_count = wanted_bytes.div_ceil(mean_bytes.max(1));
        (MAX_OVERSHOOT * fair_count).min(MAX_VICTIMS) as usize
    }
}
