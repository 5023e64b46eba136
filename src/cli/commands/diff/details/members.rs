//! How the members of two blocks differ.

use crate::cli::commands::diff::matching::Matching;
use crate::cli::console::{count, signed};
use crate::reflection::Member;

type Pair<'a> = (&'a Member, &'a Member);

pub fn differences(old: &[Member], new: &[Member]) -> Vec<String> {
    let mut matching = pair(old, new);
    let mut lines = Vec::new();
    for (members, verb) in [(&matching.removed, "removed"), (&matching.added, "added")] {
        for member in members {
            lines.push(format!("{}: {verb} ({})", label(member), placed(member)));
        }
    }

    matching.pairs.sort_by_key(|(old, _)| old.offset);
    let is_same_shift = |a: &Pair<'_>, b: &Pair<'_>| shift(*a).is_some() && shift(*a) == shift(*b);
    for run in matching.pairs.chunk_by(is_same_shift) {
        lines.extend(describe(run));
    }
    lines
}

fn pair<'a>(old: &'a [Member], new: &'a [Member]) -> Matching<'a, Member> {
    let has_names = |members: &[Member]| members.iter().any(|member| member.name.is_some());
    let is_named = has_names(old) && has_names(new);

    let mut matching = Matching::new(old, new);
    matching.pair_by(|member| member.name.as_ref());
    if !is_named {
        // One inserted member moves all that follow it, and leaves the two ends as they were.
        let is_alike = |(old, new): &Pair<'_>| old.description == new.description;
        let is_in_place = |pair: &Pair<'_>| is_alike(pair) && pair.0.offset == pair.1.offset;
        let start: Vec<_> = old.iter().zip(new).take_while(is_in_place).collect();
        let old = &old[start.len()..];
        let new = &new[start.len()..];
        let backwards = old.iter().rev().zip(new.iter().rev());
        let end: Vec<_> = backwards.take_while(is_alike).collect();

        matching = Matching::new(&old[..old.len() - end.len()], &new[..new.len() - end.len()]);
        matching.pairs.extend(start.into_iter().chain(end));
        matching.pair_by(|member| Some(&member.position));
    }
    matching.pair_by(|member| Some((member.offset, &member.description)));
    matching
}

/// How far a member has moved, if it is otherwise the same.
fn shift((old, new): Pair<'_>) -> Option<i64> {
    let is_reordered = old.offset.is_none() && old.position != new.position;
    if old.description != new.description || is_reordered {
        return None;
    }
    Some(new.offset.unwrap_or(0) as i64 - old.offset.unwrap_or(0) as i64)
}

/// `run` is one member that has changed, or several that have moved equally far.
fn describe(run: &[Pair<'_>]) -> Option<String> {
    let (old, new) = run[0];
    let first = label(if new.name.is_some() { new } else { old });
    match shift(run[0]) {
        Some(0) => None,
        Some(shift) if run.len() > 1 => {
            let others = count(run.len() - 1, "other");
            Some(format!("{first} and {others}: offset {}", signed(shift)))
        }
        _ => Some(format!("{first}: {} -> {}", placed(old), placed(new))),
    }
}

fn label(member: &Member) -> String {
    format!(
        "member {}",
        member.name.as_ref().unwrap_or(&member.position)
    )
}

fn placed(member: &Member) -> String {
    match member.offset {
        Some(offset) => format!("{} at offset {offset}", member.description),
        None => format!("{} at index {}", member.description, member.position),
    }
}
