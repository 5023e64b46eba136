//! Outputs that are in each other's way.

use std::collections::hash_map::Entry;
use std::ffi::OsStr;
use std::path::Path;

use super::places::{ResolvedPath, Resolver};
use super::request::Request;
use crate::cli::console::shown;
use crate::cli::input::identity::FileId;
use crate::cli::input::sources::Source;
use crate::hash::Map;

/// A request, and where its file will be.
pub struct Placed<'a> {
    pub request: Request<'a>,
    pub place: ResolvedPath,
}

#[derive(Default)]
pub struct Clashes {
    pub refusals: Vec<String>,
    /// For each request, whether it merely repeats an earlier one.
    pub is_repeat: Vec<bool>,
}

/// `resolver` is the one that found the places.
pub fn find_clashes(
    placed: &[Placed<'_>],
    resolver: &Resolver,
    ignores_case: impl Fn(&Path) -> bool,
) -> Clashes {
    let folders = resolver.folders();
    let mut by_place: Map<&OsStr, &Request<'_>> = Map::default();
    let mut by_lower_case: Map<String, &Request<'_>> = Map::default();

    let mut clashes = Clashes::default();
    for Placed { request, place } in placed {
        if folders.contains(place.path.as_os_str()) {
            let path = shown(&request.path);
            let refusal = format!("{path} would have to be both a file and a folder");
            clashes.refusals.push(refusal);
        }

        if let Some(first) = claim(by_place.entry(&place.path), request) {
            clashes.note_same_place(first, request);
            continue;
        }
        let lower_case = place.path.to_string_lossy().to_lowercase();
        if let Some(first) = claim(by_lower_case.entry(lower_case), request)
            && ignores_case(Path::new(&place.path))
        {
            clashes.note_same_but_for_case(first, request);
            continue;
        }
        clashes.is_repeat.push(false);
    }
    clashes
}

impl Clashes {
    fn note_same_place(&mut self, first: &Request<'_>, second: &Request<'_>) {
        let sources = first.source.zip(second.source);
        let is_repeat = sources.is_some_and(|(first, second)| hold_the_same(first, second));
        self.is_repeat.push(is_repeat);
        if !is_repeat {
            self.refusals.push(format!(
                "{} and {} would both be written to {}",
                shown_origin(first),
                shown_origin(second),
                shown(&second.path)
            ));
        }
    }

    fn note_same_but_for_case(&mut self, first: &Request<'_>, second: &Request<'_>) {
        let first_id = source_id(first);
        let is_repeat = first_id.is_some() && first_id == source_id(second);
        self.is_repeat.push(is_repeat);
        if !is_repeat {
            self.refusals.push(format!(
                "{} and {} would be one file, since this file system ignores case",
                shown(&first.path),
                shown(&second.path)
            ));
        }
    }
}

/// Gives the value that has this key already, or else gives the key to `value`.
fn claim<K, V: Copy>(entry: Entry<'_, K, V>, value: V) -> Option<V> {
    match entry {
        Entry::Occupied(first) => Some(*first.get()),
        Entry::Vacant(slot) => {
            slot.insert(value);
            None
        }
    }
}

fn shown_origin(request: &Request<'_>) -> String {
    match request.source {
        Some(source) => shown(&source.label()),
        None => shown(&request.path),
    }
}

fn source_id(request: &Request<'_>) -> Option<FileId> {
    let source = request.source_file()?;
    FileId::of(&source.input.path)
}

pub fn hold_the_same(left: &Source, right: &Source) -> bool {
    if left.label() == right.label() {
        return true;
    }
    let mut left_bytes = Vec::new();
    let mut right_bytes = Vec::new();
    if left.read(&mut left_bytes).is_err() || right.read(&mut right_bytes).is_err() {
        return false;
    }
    left_bytes == right_bytes
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cli::output::Product;

    fn refusals(paths: &[&str], ignores_case: fn(&Path) -> bool) -> Vec<String> {
        let mut resolver = Resolver::default();
        let mut placed = Vec::new();
        for path in paths {
            let request = Request {
                path: path.into(),
                product: Product::Header,
                source: None,
            };
            let place = resolver.resolve(&request.path);
            placed.push(Placed { request, place });
        }
        find_clashes(&placed, &resolver, ignores_case).refusals
    }

    #[test]
    fn names_that_differ_in_case_clash_only_where_case_is_ignored() {
        let heeds_case = |_: &Path| false;
        let ignores_case = |_: &Path| true;

        for pair in [
            ["o/Blur.spv", "o/blur.spv"],
            ["o/UI/a.spv", "o/ui/a.spv"],
            ["o/É.spv", "o/x/../é.spv"],
        ] {
            assert!(refusals(&pair, heeds_case).is_empty());

            let refused = refusals(&pair, ignores_case);
            assert_eq!(refused.len(), 1);
            assert!(refused[0].contains(pair[0]));
            assert!(refused[0].contains(pair[1]));
        }
        assert!(refusals(&["o/a.spv", "o/b.spv"], ignores_case).is_empty());
    }
}
