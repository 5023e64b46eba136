//! The damage that has been found since a cache was opened.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::file_names::PartNumber;

/// For each damaged part, its lost entries: by offset in a journal, and by slot in a segment.
type Losses = BTreeMap<PartNumber, BTreeSet<u32>>;

#[derive(Default)]
pub struct Damage(Mutex<Losses>);

impl Damage {
    /// With no `lost` entries, this only asks for the part to be written again.
    pub fn note(&self, part: PartNumber, lost: impl IntoIterator<Item = u32>) {
        self.losses().entry(part).or_default().extend(lost);
    }

    pub fn touches(&self, part: PartNumber) -> bool {
        self.losses().contains_key(&part)
    }

    pub fn has_lost(&self, part: PartNumber, entry: u32) -> bool {
        let losses = self.losses();
        losses.get(&part).is_some_and(|lost| lost.contains(&entry))
    }

    pub fn lost_entries(&self) -> u64 {
        self.losses().values().map(|lost| lost.len() as u64).sum()
    }

    fn losses(&self) -> MutexGuard<'_, Losses> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
