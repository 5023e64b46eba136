//! Ids, and flat tables indexed by them.

use std::ops::{Index, IndexMut};

/// Names one instruction of a module, whether or not that has a result.
///
/// Ids count instructions in the order in which they were read or made. They owe nothing to the
/// numbers in the binary, so neither the input's numbering nor its id bound can reach a pass.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Id(pub(super) u32);

impl Id {
    /// Names an `OpNop` that is in no section. Look-ups that find nothing give this, so that they
    /// can be chained, and so that an ill-typed module makes a pass decline rather than panic.
    pub const NONE: Self = Self(0);

    pub fn is_some(self) -> bool {
        self != Self::NONE
    }

    pub fn is_none(self) -> bool {
        self == Self::NONE
    }

    /// Turns `Id::NONE` into `None`.
    pub fn some(self) -> Option<Self> {
        self.is_some().then_some(self)
    }

    /// The id as an operand word.
    pub fn word(self) -> u32 {
        self.0
    }

    pub(super) fn index(self) -> usize {
        self.0 as usize
    }
}

/// A value for every id. Ids made after the table read as the default, and writing to one grows the
/// table.
#[derive(Clone, Default)]
pub struct IdMap<T> {
    values: Vec<T>,
    default: T,
}

impl<T: Clone + Default> IdMap<T> {
    pub fn new(id_count: usize) -> Self {
        Self {
            values: vec![T::default(); id_count],
            default: T::default(),
        }
    }

    pub(super) fn as_slice(&self) -> &[T] {
        &self.values
    }

    /// Spares the table growing in steps, and leaves room for the ids that passes will make.
    pub fn make_room(&mut self, id_count: usize) {
        if self.values.len() < id_count {
            self.values.resize(id_count + id_count / 8, T::default());
        }
    }

    #[cold]
    fn grow_to(&mut self, id: Id) -> &mut T {
        let new_len = (id.index() + 1).max(2 * self.values.len());
        self.values.resize(new_len, T::default());
        &mut self.values[id.index()]
    }
}

impl<T> Index<Id> for IdMap<T> {
    type Output = T;

    #[inline]
    fn index(&self, id: Id) -> &T {
        self.values.get(id.index()).unwrap_or(&self.default)
    }
}

impl<T: Clone + Default> IndexMut<Id> for IdMap<T> {
    #[inline]
    fn index_mut(&mut self, id: Id) -> &mut T {
        if id.index() < self.values.len() {
            &mut self.values[id.index()]
        } else {
            self.grow_to(id)
        }
    }
}

#[derive(Clone, Default)]
pub struct IdSet(IdMap<bool>);

impl IdSet {
    pub fn new(id_count: usize) -> Self {
        Self(IdMap::new(id_count))
    }

    #[inline]
    pub fn contains(&self, id: Id) -> bool {
        self.0[id]
    }

    /// Returns true if the id was not yet in the set.
    #[inline]
    pub fn insert(&mut self, id: Id) -> bool {
        let was_present = std::mem::replace(&mut self.0[id], true);
        !was_present
    }
}

impl FromIterator<Id> for IdSet {
    fn from_iter<I: IntoIterator<Item = Id>>(ids: I) -> Self {
        let mut set = Self::default();
        for id in ids {
            set.insert(id);
        }
        set
    }
}
