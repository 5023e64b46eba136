//! The fields of `diff`.

use serde::Serialize;

#[derive(Default, Serialize)]
pub struct Comparison {
    pub differ: bool,
    pub old: ComparedSide,
    pub new: ComparedSide,
    pub unchanged: usize,
    /// The largest comes first.
    pub changes: Vec<Change>,
}

#[derive(Default, Serialize)]
pub struct ComparedSide {
    pub path: String,
    pub entries: usize,
    /// The size of its entries, decoded.
    pub size: u64,
    /// The size of the archive or cache that it is.
    pub stored_size: Option<u64>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ChangeKind {
    Interface,
    Code,
    /// An entry that is no module on one side or on both.
    Data,
    Added,
    Removed,
    Renamed,
    /// The code differs, and the fingerprint does not.
    Equivalent,
    Debug,
}

#[derive(Serialize)]
pub struct Change {
    pub kind: ChangeKind,
    pub name: String,
    /// `None` unless it differs from `name`.
    pub old_name: Option<String>,
    pub size_before: Option<u64>,
    pub size_after: Option<u64>,
    /// Its share of the archive, if both sides are archives.
    pub packed_before: Option<u64>,
    pub packed_after: Option<u64>,
    pub details: Vec<String>,
}

impl Change {
    pub fn size_change(&self) -> i64 {
        growth(self.size_before, self.size_after)
    }

    pub fn packed_change(&self) -> Option<i64> {
        let is_packed = self.packed_before.is_some() || self.packed_after.is_some();
        is_packed.then(|| growth(self.packed_before, self.packed_after))
    }
}

fn growth(before: Option<u64>, after: Option<u64>) -> i64 {
    after.unwrap_or(0) as i64 - before.unwrap_or(0) as i64
}
