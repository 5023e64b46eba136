//! Pairing the items of two lists, by one key after another. Each round takes linear time.

use std::collections::{HashMap, VecDeque};
use std::hash::Hash;

pub struct Matching<'a, T> {
    /// Old and new.
    pub pairs: Vec<(&'a T, &'a T)>,
    /// The old items that have no partner yet.
    pub removed: Vec<&'a T>,
    /// The new items that have no partner yet.
    pub added: Vec<&'a T>,
}

impl<'a, T> Matching<'a, T> {
    pub fn new(old: impl IntoIterator<Item = &'a T>, new: impl IntoIterator<Item = &'a T>) -> Self {
        Self {
            pairs: Vec::new(),
            removed: old.into_iter().collect(),
            added: new.into_iter().collect(),
        }
    }

    /// Pairs the items whose keys are equal and not `None`. Several with one key pair up in order.
    pub fn pair_by<K: Eq + Hash>(&mut self, key: impl Fn(&'a T) -> Option<K>) {
        self.pair_by_each(&key, &key);
    }

    /// Like `pair_by`, with a key for each side.
    pub fn pair_by_each<K: Eq + Hash>(
        &mut self,
        old_key: impl Fn(&'a T) -> Option<K>,
        new_key: impl Fn(&'a T) -> Option<K>,
    ) {
        let mut waiting: HashMap<K, VecDeque<usize>> = HashMap::new();
        for (position, &item) in self.removed.iter().enumerate() {
            if let Some(key) = old_key(item) {
                waiting.entry(key).or_default().push_back(position);
            }
        }

        let mut old: Vec<Option<&'a T>> = self.removed.drain(..).map(Some).collect();
        for new in std::mem::take(&mut self.added) {
            let position = new_key(new).and_then(|key| waiting.get_mut(&key)?.pop_front());
            match position.and_then(|position| old[position].take()) {
                Some(old) => self.pairs.push((old, new)),
                None => self.added.push(new),
            }
        }
        self.removed.extend(old.into_iter().flatten());
    }
}
