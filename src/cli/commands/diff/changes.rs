//! Pairing the entries of two sides, and sorting them by how they have changed.

use std::cmp::Reverse;
use std::collections::HashSet;

use super::details;
use super::matching::Matching;
use super::side::{Analysis, Entry, Side};
use crate::cli::batch::Failures;
use crate::cli::console::{Failure, Outcome};
use crate::cli::json::{Change, ChangeKind, ComparedSide, Comparison};

/// With `is_single_pair`, the two entries are compared whatever their names.
pub fn find(
    old: &Side,
    new: &Side,
    is_single_pair: bool,
    failures: &mut Failures,
) -> Outcome<Comparison> {
    let by_part = old.names_parts_after_file() && new.names_parts_after_file();
    let mut unreadable = HashSet::new();
    let old_entries = read(old, by_part, &mut unreadable, failures);
    let new_entries = read(new, by_part, &mut unreadable, failures);
    let old_entries = old_entries?;
    let new_entries = new_entries?;

    // An entry whose partner cannot be read has been neither added nor removed.
    let is_comparable = |entry: &&Entry| !unreadable.contains(&entry.name);
    let mut matching = Matching::new(
        old_entries.iter().filter(is_comparable),
        new_entries.iter().filter(is_comparable),
    );
    if is_single_pair {
        matching.pair_by(|_| Some(()));
    }
    matching.pair_by(|entry| Some((&entry.name, entry.hash)));
    matching.pair_by(|entry| Some(&entry.name));
    let namesakes = std::mem::take(&mut matching.pairs);
    let (unchanged, changed): (Vec<_>, Vec<_>) = namesakes
        .into_iter()
        .partition(|(old, new)| old.hash == new.hash);

    let mut changes = Vec::new();
    if !(changed.is_empty() && matching.removed.is_empty() && matching.added.is_empty()) {
        changes = describe_changes(old, new, &changed, matching, failures);
    }
    changes.sort_by(|a, b| order(a).cmp(&order(b)));
    Ok(Comparison {
        differ: !changes.is_empty(),
        old: totals(old, &old_entries),
        new: totals(new, &new_entries),
        unchanged: unchanged.len(),
        changes,
    })
}

/// Adds the names of the entries that fail to `unreadable`. If all fail, so does this.
fn read(
    side: &Side,
    by_part: bool,
    unreadable: &mut HashSet<Vec<u8>>,
    failures: &mut Failures,
) -> Outcome<Vec<Entry>> {
    let mut entries = Vec::new();
    for (position, outcome) in side.read(by_part).into_iter().enumerate() {
        match failures.note(outcome) {
            Some(entry) => entries.push(entry),
            None => {
                unreadable.insert(side.name(position, by_part));
            }
        }
    }
    if entries.is_empty() && !side.is_empty() {
        return Err(Failure::Reported);
    }
    Ok(entries)
}

fn totals(side: &Side, entries: &[Entry]) -> ComparedSide {
    ComparedSide {
        path: side.path.clone(),
        entries: entries.len(),
        size: entries.iter().map(|entry| entry.size).sum(),
        stored_size: side.stored_size,
    }
}

/// The largest change comes first: that of the packed size, if both sides have one.
fn order(change: &Change) -> (Reverse<Option<u64>>, Reverse<u64>, &str) {
    let packed = change.packed_change().map(i64::unsigned_abs);
    let raw = change.size_change().unsigned_abs();
    (Reverse(packed), Reverse(raw), &change.name)
}

/// `leftovers` are the entries whose names the other side lacks.
fn describe_changes<'a>(
    old: &Side,
    new: &Side,
    changed: &[(&'a Entry, &'a Entry)],
    mut leftovers: Matching<'a, Entry>,
    failures: &mut Failures,
) -> Vec<Change> {
    // Among equal modules, one that has only moved to another folder is the likeliest partner.
    leftovers.pair_by(|entry| Some((entry.hash, file_name(entry))));
    leftovers.pair_by(|entry| Some(entry.hash));

    let (mut old_entries, mut new_entries): (Vec<_>, Vec<_>) = changed.iter().copied().unzip();
    if !leftovers.removed.is_empty() && !leftovers.added.is_empty() {
        old_entries.extend(&leftovers.removed);
        new_entries.extend(&leftovers.added);
    }
    let mut old_facts = Facts::new(old.analyse(old_entries, failures));
    let mut new_facts = Facts::new(new.analyse(new_entries, failures));
    if let Some(old_sizes) = old.packed_sizes()
        && let Some(new_sizes) = new.packed_sizes()
    {
        old_facts.packed_sizes = Some(old_sizes);
        new_facts.packed_sizes = Some(new_sizes);
    }

    // Debug info holds the source's name, so a rename often changes the bytes too.
    leftovers.pair_by_each(
        |entry| Some(old_facts.analysis(entry)?.code_hash),
        |entry| Some(new_facts.analysis(entry)?.code_hash),
    );

    let both = Both {
        old: old_facts,
        new: new_facts,
    };
    let mut changes = Vec::new();
    for &(old, new) in changed {
        changes.extend(both.modified(old, new));
    }
    for &(old, new) in &leftovers.pairs {
        changes.push(both.renamed(old, new));
    }
    for entry in leftovers.removed {
        changes.push(both.change(ChangeKind::Removed, Some(entry), None));
    }
    for entry in leftovers.added {
        changes.push(both.change(ChangeKind::Added, None, Some(entry)));
    }
    changes
}

fn file_name(entry: &Entry) -> Option<&[u8]> {
    entry.name.rsplit(|&byte| byte == b'/').next()
}

/// What has been found out about one side's entries, by position.
struct Facts {
    analyses: Vec<Option<Analysis>>,
    packed_sizes: Option<Vec<u64>>,
}

impl Facts {
    fn new(analyses: Vec<Option<Analysis>>) -> Self {
        Self {
            analyses,
            packed_sizes: None,
        }
    }

    fn analysis(&self, entry: &Entry) -> Option<&Analysis> {
        self.analyses[entry.position].as_ref()
    }

    fn packed_size(&self, entry: Option<&Entry>) -> Option<u64> {
        Some(self.packed_sizes.as_ref()?[entry?.position])
    }
}

struct Both {
    old: Facts,
    new: Facts,
}

impl Both {
    /// `None` if an analysis has failed, which has been reported.
    fn modified(&self, old: &Entry, new: &Entry) -> Option<Change> {
        let mut change = self.change(ChangeKind::Data, Some(old), Some(new));
        if old.is_module && new.is_module {
            let findings = details::compare(self.old.analysis(old)?, self.new.analysis(new)?);
            change.kind = findings.kind;
            change.details = findings.lines;
        }
        Some(change)
    }

    fn renamed(&self, old: &Entry, new: &Entry) -> Change {
        let mut change = self.change(ChangeKind::Renamed, Some(old), Some(new));
        if old.hash != new.hash
            && let Some(modified) = self.modified(old, new)
        {
            change.details = modified.details;
            // A fingerprint ignores the resources that no code uses.
            if modified.kind == ChangeKind::Interface {
                change.kind = modified.kind;
            }
        }
        change
    }

    fn change(&self, kind: ChangeKind, old: Option<&Entry>, new: Option<&Entry>) -> Change {
        let name_of = |entry: &Entry| String::from_utf8_lossy(&entry.name).into_owned();
        let name = new.or(old).map(name_of).unwrap_or_default();
        Change {
            kind,
            old_name: old.map(name_of).filter(|old_name| *old_name != name),
            name,
            size_before: old.map(|entry| entry.size),
            size_after: new.map(|entry| entry.size),
            packed_before: self.old.packed_size(old),
            packed_after: self.new.packed_size(new),
            details: Vec::new(),
        }
    }
}
