//! Packing journals into segments, merging those, and meeting the size limit.
//!
//! The compactor has a view of its own, as another process would. It locks the cache only for
//! moments, so that nobody waits for the packing. One compactor runs at a time.

mod evict;
mod merge;
mod plan;

use std::collections::BTreeSet;
use std::io;
use std::sync::Arc;

use super::file_names::{self, PartName, PartNumber};
use super::segment::{Effort, Segment};
use super::state::State;
use super::storage::Access;
use super::store::{Setup, Store};
pub use plan::is_due;
use plan::{Batch, Batches};

/// What a key adds to a part's weight, which is otherwise its values' decoded bytes. So a limit on
/// the weight also limits the number of keys.
pub const KEY_WEIGHT: u64 = 2 << 10;

/// A segment is written again once more than one in this many of its entries are retired.
const WORN_SHARE: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Goal {
    /// Do what is due, quickly.
    Maintain,
    Smallest,
}

pub struct Compactor {
    store: Store,
    effort: Effort,
}

impl Compactor {
    /// Returns how many entries it has evicted.
    pub fn run(setup: &Setup, goal: Goal, size_limit: Option<u64>) -> io::Result<u64> {
        let lock = setup
            .folder
            .open(file_names::COMPACTION_LOCK, Access::Create)?;
        if goal == Goal::Smallest {
            lock.lock()?;
        } else if !lock.try_lock()? {
            return Ok(0);
        }
        let effort = match goal {
            Goal::Maintain => Effort::Fast,
            Goal::Smallest => Effort::Full,
        };
        let store = Store::open(setup.clone())?;
        let outcome = Self { store, effort }.compact(size_limit);
        // Windows may take its time over the locks of a file that is merely closed.
        lock.unlock()?;
        outcome
    }

    fn compact(&mut self, size_limit: Option<u64>) -> io::Result<u64> {
        self.remove_leftovers()?;
        self.finish_earlier_attempt()?;
        if !self.is_smallest_already()? {
            let sealed = self.seal_journals()?;
            self.merge_journals(&sealed)?;
        }
        let mut evicted = 0;
        if let Some(limit) = size_limit {
            evicted = self.evict_down_to(limit)?;
        }
        self.remove_leftovers()?;
        Ok(evicted)
    }

    /// Packs what a failed compaction has sealed. Without this, each attempt on a full disk would
    /// leave one more journal, until no more files could be opened.
    fn finish_earlier_attempt(&mut self) -> io::Result<()> {
        let Some((_, older)) = self.store.journals.split_last() else {
            return Ok(());
        };
        let max_weight = self.store.setup.max_journal_weight();
        if older.iter().all(|journal| journal.is_full(max_weight)) {
            return Ok(());
        }
        let sealed: Vec<PartNumber> = older.iter().map(|j| j.number()).collect();
        self.merge_journals(&sealed)
    }

    /// Returns the journals that no longer grow.
    fn seal_journals(&mut self) -> io::Result<Vec<PartNumber>> {
        let mut locked = self.store.lock()?;
        let sealed = locked.journals.iter().map(|j| j.number()).collect();
        locked.start_journal()?;
        Ok(sealed)
    }

    fn merge_journals(&mut self, sealed: &[PartNumber]) -> io::Result<()> {
        let touched = self.retire_replaced_entries(sealed)?;

        // The oldest journal has to go first, since every journal counts as newer than a segment.
        let mut batches = Batches::new(self.store.setup.max_segment_weight);
        for journal in &self.store.journals {
            if sealed.contains(&journal.number()) {
                batches.add_journal(journal);
            }
        }
        let mut optional = Vec::new();
        for segment in self.segments_by_weight() {
            if self.needs_rewriting(&segment, touched.contains(&segment.number))? {
                batches.add_segment(segment);
            } else {
                optional.push(segment);
            }
        }
        batches.fill_with_segments_of_like_weight(optional);
        self.merge_all(batches.finish())
    }

    fn merge_all(&mut self, batches: Vec<Batch>) -> io::Result<()> {
        for batch in batches {
            self.merge(batch)?;
            self.remove_leftovers()?;
        }
        Ok(())
    }

    /// A segment records no removals, and has no order among the others. So before a journal goes,
    /// what it replaces must be retired for good. Returns the segments that held any of that.
    fn retire_replaced_entries(
        &mut self,
        journals: &[PartNumber],
    ) -> io::Result<BTreeSet<PartNumber>> {
        let mut touched = BTreeSet::new();
        for segment in self.store.segments.clone() {
            let mut slots = Vec::new();
            for journal in &self.store.journals {
                if journals.contains(&journal.number()) {
                    for (key, _) in journal.keys() {
                        slots.extend(segment.find(key)?.map(|row| row.slot));
                    }
                }
            }
            if !slots.is_empty() {
                self.retire(&segment, slots)?;
                segment.sync()?;
                touched.insert(segment.number);
            }
        }
        Ok(touched)
    }

    fn retire(&mut self, segment: &Segment, mut slots: Vec<u32>) -> io::Result<()> {
        slots.sort_unstable();
        for slot in slots {
            self.store.lock()?.retire(segment, slot)?;
        }
        Ok(())
    }

    fn segments_by_weight(&self) -> Vec<Arc<Segment>> {
        let mut segments = self.store.segments.clone();
        segments.sort_by_key(|segment| segment.weight());
        segments
    }

    fn needs_rewriting(&mut self, segment: &Segment, has_lost_entries: bool) -> io::Result<bool> {
        if self.effort == Effort::Full {
            return Ok(!(self.is_large(segment) && self.is_tight(segment)?));
        }
        if segment.is_damaged() {
            return Ok(true);
        }
        if !has_lost_entries {
            return Ok(false);
        }
        Ok(self.retired_count(segment)? * WORN_SHARE > segment.entry_count() as usize)
    }

    /// Whether a full compaction would only write the same entries again.
    fn is_smallest_already(&mut self) -> io::Result<bool> {
        let has_records = self.store.journals.iter().any(|j| j.keys().len() > 0);
        if self.effort == Effort::Fast || has_records || !self.store.leftovers.is_empty() {
            return Ok(false);
        }
        let segments = self.store.segments.clone();
        for segment in &segments {
            if !self.is_tight(segment)? {
                return Ok(false);
            }
        }
        Ok(segments.iter().filter(|s| !self.is_large(s)).count() <= 1)
    }

    fn is_large(&self, segment: &Segment) -> bool {
        2 * segment.weight() > self.store.setup.max_segment_weight
    }

    fn is_tight(&mut self, segment: &Segment) -> io::Result<bool> {
        Ok(segment.is_compact() && self.retired_count(segment)? == 0 && !segment.is_damaged())
    }

    fn retired_count(&mut self, segment: &Segment) -> io::Result<usize> {
        let states = self.store.lock()?.states_of(segment)?;
        Ok(states
            .into_iter()
            .filter(|&state| state == State::Retired)
            .count())
    }

    /// A file that cannot be deleted now, as on Windows while a scanner has it open, stays a
    /// leftover for the next compaction.
    fn remove_leftovers(&mut self) -> io::Result<()> {
        self.store.lock()?.reload()?;
        let leftovers = self.store.leftovers.clone();
        if leftovers.is_empty() {
            return Ok(());
        }
        let folder = self.store.setup.folder.clone();
        // A segment's name has to be durable before the parts that it replaces go.
        folder.sync()?;
        if leftovers.has_draft {
            folder.remove(file_names::DRAFT).ok();
        }
        for name in &leftovers.replaced {
            folder.remove(&name.to_string()).ok();
        }
        for &name in leftovers.unusable.iter().rev() {
            self.remove_unusable(name).ok();
        }
        // They have to be gone for good before a later segment leaves them off its list.
        folder.sync()
    }

    fn remove_unusable(&mut self, name: PartName) -> io::Result<()> {
        // Emptying a journal tells a process that still runs under its tag to look again.
        let locked = self.store.lock()?;
        let folder = &locked.setup.folder;
        folder.open(&name.to_string(), Access::Write)?.truncate(0)?;
        // The highest number stays taken until a new file has a higher one.
        if name.number == locked.highest_number {
            return Ok(());
        }
        folder.remove(&name.to_string())
    }
}
