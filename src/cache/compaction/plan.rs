//! When to compact, and which parts to merge.

use std::sync::Arc;

use crate::cache::file_names::PartNumber;
use crate::cache::journal::Journal;
use crate::cache::segment::Segment;
use crate::cache::store::Store;

/// Opening a cache reads its journals, so one of this size is always packed.
const LARGE_JOURNAL_BYTES: u64 = 256 << 10;
/// Likewise for a journal of the notices that runs without a put leave.
const MANY_RECORDS: u64 = 1024;
/// Fewer keys are not worth a segment.
const FEW_KEYS: u64 = 4;
/// Between those bounds, a journal is packed once it is one part in this many of the segments.
const JOURNAL_SHARE: u64 = 8;
/// A segment joins a merge if it has at most this many times the weight of the rest. So there are
/// few segments, and an entry is packed a number of times that is logarithmic in their weight.
const MERGE_RATIO: u64 = 2;

pub fn is_due(store: &Store, size_limit: Option<u64>) -> bool {
    let is_over_limit = size_limit.is_some_and(|limit| store.stored_bytes() > limit);
    if is_over_limit || !store.leftovers.is_empty() || has_damage(store) {
        return true;
    }
    match &store.journals[..] {
        [] => false,
        [only] => is_worth_packing(only, &store.segments),
        _ => true,
    }
}

fn has_damage(store: &Store) -> bool {
    let is_damaged = |journal: &Journal| store.setup.damage.touches(journal.number());
    store.journals.iter().any(is_damaged) || store.segments.iter().any(|s| s.is_damaged())
}

fn is_worth_packing(journal: &Journal, segments: &[Arc<Segment>]) -> bool {
    if journal.stored_bytes() >= LARGE_JOURNAL_BYTES || journal.record_count() >= MANY_RECORDS {
        return true;
    }
    let key_count = journal.keys().len() as u64;
    let segment_bytes: u64 = segments.iter().map(|s| s.stored_bytes()).sum();
    let segment_keys: u64 = segments.iter().map(|s| s.entry_count()).sum();
    let is_large_share = journal.stored_bytes() * JOURNAL_SHARE >= segment_bytes
        || key_count * JOURNAL_SHARE >= segment_keys;
    key_count >= FEW_KEYS && is_large_share
}

/// The parts that one new segment replaces.
#[derive(Default)]
pub struct Batch {
    pub journals: Vec<PartNumber>,
    pub segments: Vec<Arc<Segment>>,
    weight: u64,
}

impl Batch {
    fn is_empty(&self) -> bool {
        self.journals.is_empty() && self.segments.is_empty()
    }
}

/// Deals parts out into batches, in the order in which they come.
pub struct Batches {
    max_weight: u64,
    full: Vec<Batch>,
    last: Batch,
}

impl Batches {
    pub fn new(max_weight: u64) -> Self {
        Self {
            max_weight,
            full: Vec::new(),
            last: Batch::default(),
        }
    }

    pub fn add_journal(&mut self, journal: &Journal) {
        self.make_room(journal.weight());
        self.last.journals.push(journal.number());
    }

    pub fn add_segment(&mut self, segment: Arc<Segment>) {
        self.make_room(segment.weight());
        self.last.segments.push(segment);
    }

    /// The lightest segment must come first.
    pub fn fill_with_segments_of_like_weight(&mut self, segments: Vec<Arc<Segment>>) {
        for segment in segments {
            let weight = segment.weight();
            if weight > MERGE_RATIO * self.last.weight || !self.has_room_for(weight) {
                return;
            }
            self.add_segment(segment);
        }
    }

    pub fn finish(mut self) -> Vec<Batch> {
        if !self.last.is_empty() {
            self.full.push(self.last);
        }
        self.full
    }

    fn has_room_for(&self, weight: u64) -> bool {
        self.last.weight + weight <= self.max_weight
    }

    fn make_room(&mut self, weight: u64) {
        if self.last.weight > 0 && !self.has_room_for(weight) {
            self.full.push(std::mem::take(&mut self.last));
        }
        self.last.weight += weight;
    }
}
