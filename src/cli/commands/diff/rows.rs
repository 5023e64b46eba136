//! What the text and the Markdown share: headings, figures and totals.

use crate::cli::console::{grouped, signed};
use crate::cli::json::{Change, ChangeKind, Comparison};

/// What matters most comes first.
const HEADINGS: [(ChangeKind, &str); 8] = [
    (ChangeKind::Interface, "changed in interface"),
    (ChangeKind::Code, "changed in code"),
    (ChangeKind::Data, "changed, and not SPIR-V"),
    (ChangeKind::Added, "added"),
    (ChangeKind::Removed, "removed"),
    (ChangeKind::Renamed, "renamed"),
    (
        ChangeKind::Equivalent,
        "changed only in code that shrinking removes",
    ),
    (ChangeKind::Debug, "changed only in debug info or numbering"),
];

pub struct Group<'a> {
    pub heading: &'static str,
    pub changes: Vec<&'a Change>,
}

impl Group<'_> {
    pub fn size_change(&self) -> String {
        signed(self.changes.iter().map(|change| change.size_change()).sum())
    }
}

/// The groups that are not empty.
pub fn groups(comparison: &Comparison) -> Vec<Group<'_>> {
    let mut groups = Vec::new();
    for (kind, heading) in HEADINGS {
        let changes = comparison.changes.iter();
        let changes: Vec<&Change> = changes.filter(|change| change.kind == kind).collect();
        if !changes.is_empty() {
            groups.push(Group { heading, changes });
        }
    }
    groups
}

/// The titles of the columns of figures.
pub fn columns(comparison: &Comparison) -> Vec<String> {
    let mut columns = vec!["before".into(), "after".into(), "change".into()];
    let mut changes = comparison.changes.iter();
    if changes.any(|change| change.packed_change().is_some()) {
        columns.push("packed".into());
    }
    columns
}

pub fn figures(change: &Change) -> Vec<String> {
    let size = |size: Option<u64>| size.map_or("-".into(), grouped);
    let mut figures = vec![
        size(change.size_before),
        size(change.size_after),
        signed(change.size_change()),
    ];
    figures.extend(change.packed_change().map(signed));
    figures
}

pub fn totals(comparison: &Comparison) -> Vec<String> {
    let Comparison { old, new, .. } = comparison;
    let mut lines = vec![
        format!(
            "entries: {}, {} unchanged",
            transition(old.entries as u64, new.entries as u64),
            grouped(comparison.unchanged as u64)
        ),
        format!("bytes: {}", transition(old.size, new.size)),
    ];
    if let Some(before) = old.stored_size
        && let Some(after) = new.stored_size
    {
        lines.push(format!("bytes stored: {}", transition(before, after)));
    }
    lines
}

fn transition(before: u64, after: u64) -> String {
    if before == after {
        return grouped(after);
    }
    let change = signed(after as i64 - before as i64);
    format!("{} -> {} ({change})", grouped(before), grouped(after))
}
