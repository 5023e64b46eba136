//! The one step in which every command checks its outputs, before it writes any.
//!
//! An output is refused if it would replace an input that it is not made from, a file of another kind, or another
//! output. Files that exist are compared by identity, and the others by where they will be.

use std::collections::hash_map::Entry;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use super::places::{Place, Places, ignores_case};
use super::{Durability, Output};
use crate::cli::batch::{self, Progress};
use crate::cli::console::{About, Failure, Outcome, shown};
use crate::cli::input::file::{Input, is_stream};
use crate::cli::input::identity::FileId;
use crate::cli::input::kind::{Kind, first_bytes, text_of};
use crate::cli::input::sources::Source;
use crate::cli::windows::{is_device, objection_to_output, with_slashes};
use crate::formats::c_array::is_our_header;
use crate::hash::Map;
use crate::pack;

/// Enough for a header's first line, in UTF-16 too.
const START_BYTES: usize = 64;

/// What an output will hold.
#[derive(Clone, Copy)]
pub enum Product<'a> {
    Of(Kind),
    Header,
    /// An archive's entry, whose kind is found out only if it has to be.
    Entry(pack::Entry<'a>),
}

pub struct Request<'a> {
    pub path: PathBuf,
    pub product: Product<'a>,
    /// The one source that it is made from, if there is only one.
    pub source: Option<&'a Source>,
}

/// A regular file where an output is to go.
struct Occupant {
    id: Option<FileId>,
    /// It is the request's source, and holds nothing else.
    is_own_input: bool,
    /// Why its kind forbids replacing it.
    objection: Option<String>,
}

/// An output for each request, or `None` for one that repeats an earlier one. `inputs` are all that the run reads.
pub fn plan(inputs: &[&Path], requests: &[Request<'_>]) -> Outcome<Vec<Option<Output>>> {
    let requests: Vec<Request<'_>> = requests
        .iter()
        .map(|request| Request {
            path: with_slashes(&request.path),
            ..*request
        })
        .collect();
    requests
        .iter()
        .try_for_each(|request| check_name(&request.path))?;
    let mut resolver = Places::default();
    let placed: Vec<(&Request<'_>, Place)> = requests
        .iter()
        .map(|request| (request, resolver.resolve(&request.path)))
        .collect();
    let occupants = batch::map(&placed, Progress::Hidden, |_, (request, place)| {
        let is_occupied = !place.is_vacant
            && !is_stream(&request.path)
            && !is_device(&request.path)
            && Path::new(&place.path).is_file();
        is_occupied
            .then(|| occupant(request, place.path.as_ref()))
            .transpose()
    });
    let occupants = occupants
        .into_iter()
        .collect::<Outcome<Vec<Option<Occupant>>>>()?;

    let mut refusals = Vec::new();
    let is_repeat = find_clashes(&placed, &resolver, ignores_case, &mut refusals);
    let reads_stream = inputs.iter().any(|path| is_stream(path));
    let redirected_input = if reads_stream {
        FileId::of_standard_input()
    } else {
        None
    };
    let may_be_input = occupants
        .iter()
        .flatten()
        .any(|occupant| !occupant.is_own_input);
    let input_ids = batch::map(
        if may_be_input { inputs } else { &[] },
        Progress::Hidden,
        |_, path| FileId::of(path),
    );
    let inputs: Map<FileId, &Path> = input_ids
        .into_iter()
        .zip(inputs)
        .filter_map(|(id, &path)| Some((id?, path)))
        .collect();
    for (request, occupant) in requests.iter().zip(&occupants) {
        let Some(occupant) = occupant else { continue };
        let input = occupant
            .id
            .as_ref()
            .and_then(|id| inputs.get(id))
            .filter(|_| !occupant.is_own_input);
        refusals.extend(
            input
                .and_then(|input| loss_of_input(request, input))
                .or(occupant.objection.clone()),
        );
    }
    if !refusals.is_empty() {
        return Err(Failure::Usage(refusals.join("\nerror: ")));
    }
    let is_input = |occupant: &Occupant| {
        occupant.is_own_input
            || occupant
                .id
                .as_ref()
                .is_some_and(|id| inputs.contains_key(id))
    };
    let replaces_input = |occupant: &Occupant| {
        is_input(occupant) || (redirected_input.is_some() && occupant.id == redirected_input)
    };
    let output = |((request, _), occupant): (&(&Request<'_>, Place), Option<Occupant>)| Output {
        path: request.path.clone(),
        durability: if occupant.as_ref().is_some_and(replaces_input) {
            Durability::Whole
        } else {
            Durability::Plain
        },
        is_own_input: occupant.is_some_and(|occupant| occupant.is_own_input),
        leaves_equal: false,
    };
    let outputs = placed.iter().zip(occupants).map(output);
    Ok(outputs
        .zip(is_repeat)
        .map(|(output, is_repeat)| (!is_repeat).then_some(output))
        .collect())
}

/// For a command with one output, made from all its inputs.
pub fn plan_one(inputs: &[&Path], path: &Path, product: Product<'_>) -> Outcome<Output> {
    let outputs = plan(
        inputs,
        &[Request {
            path: path.into(),
            product,
            source: None,
        }],
    )?;
    outputs
        .into_iter()
        .flatten()
        .next()
        .ok_or(Failure::Reported)
}

fn check_name(path: &Path) -> Outcome {
    objection_to_output(path).map_or(Ok(()), |reason| {
        Err(Failure::Usage(format!("{}: {reason}", shown(path))))
    })
}

fn occupant(request: &Request<'_>, file: &Path) -> Outcome<Occupant> {
    let (id, start) = (
        FileId::of(file),
        first_bytes(file, START_BYTES).about(&request.path)?,
    );
    let source = request.source.filter(|source| !source.is_embedded());
    let is_own_input =
        id.is_some() && source.is_some_and(|source| FileId::of(&source.input.path) == id);
    let (found, path) = (Kind::of(&start), shown(&request.path));
    let wanted = match request.product {
        Product::Of(kind) => Some(kind),
        Product::Entry(entry) => Some(entry.to_vec().map_or(found, |bytes| Kind::of(&bytes))),
        Product::Header => None,
    };
    let objection = match wanted {
        _ if start.is_empty() => None,
        None if is_our_header(&text_of(&start)) => None,
        None => Some(format!(
            "{path} is not a header that spvmin wrote, so it is not replaced"
        )),
        Some(wanted) if wanted == found => None,
        // An input that is not what it should be fails by itself, and the others are still written.
        Some(wanted)
            if is_own_input
                && (!found.has_magic() || source.is_some_and(|source| source.kind == wanted)) =>
        {
            None
        }
        // A file with no magic number under a name that promises one is a damaged output.
        Some(wanted)
            if !found.has_magic() && (!wanted.has_magic() || wanted.suits_name(&request.path)) =>
        {
            None
        }
        Some(wanted) => Some(format!(
            "{path} holds {}, so it is not replaced by {}",
            found.noun(),
            wanted.noun()
        )),
    };
    Ok(Occupant {
        id,
        is_own_input,
        objection,
    })
}

/// `None` if the input is only a copy of the request's own.
fn loss_of_input(request: &Request<'_>, input: &Path) -> Option<String> {
    let Some(source) = request.source.filter(|source| !source.is_embedded()) else {
        return Some(format!(
            "the output would overwrite the input {}",
            shown(input)
        ));
    };
    let (own, output) = (shown(&source.input.path), shown(&request.path));
    (!hold_the_same(source, &Source::file(Input::file(input), Kind::Module)))
        .then(|| format!("the output for {own} would overwrite {output}, which is another input"))
}

fn hold_the_same(left: &Source, right: &Source) -> bool {
    let (mut left_bytes, mut right_bytes) = (Vec::new(), Vec::new());
    left.label() == right.label()
        || (left
            .read(&mut left_bytes)
            .and(right.read(&mut right_bytes))
            .is_ok()
            && left_bytes == right_bytes)
}

/// Refuses outputs that are in each other's way, and says which ones merely repeat an earlier one.
fn find_clashes(
    placed: &[(&Request<'_>, Place)],
    resolver: &Places,
    ignores_case: impl Fn(&Path) -> bool,
    refusals: &mut Vec<String>,
) -> Vec<bool> {
    let (mut is_repeat, folders) = (vec![false; placed.len()], resolver.folders());
    let (mut by_place, mut by_folded_place): (
        Map<&OsStr, &Request<'_>>,
        Map<String, &Request<'_>>,
    ) = Default::default();
    let origin =
        |request: &Request<'_>| shown(&request.source.map_or(request.path.clone(), Source::label));
    for ((request, place), is_repeat) in placed.iter().zip(&mut is_repeat) {
        let path = || shown(&request.path);
        if folders.contains(&*place.path) {
            refusals.push(format!(
                "{} would have to be both a file and a folder",
                path()
            ));
        }
        if let Some(first) = earlier(by_place.entry(&place.path), request) {
            *is_repeat = first
                .source
                .zip(request.source)
                .is_some_and(|(first, own)| hold_the_same(first, own));
            if !*is_repeat {
                refusals.push(format!(
                    "{} and {} would both be written to {}",
                    origin(first),
                    origin(request),
                    path()
                ));
            }
        } else if let Some(first) = earlier(
            by_folded_place.entry(place.path.to_string_lossy().to_lowercase()),
            request,
        ) && ignores_case(place.path.as_ref())
        {
            let id = |request: &Request<'_>| {
                FileId::of(
                    &request
                        .source
                        .filter(|source| !source.is_embedded())?
                        .input
                        .path,
                )
            };
            *is_repeat = id(first).is_some() && id(first) == id(request);
            if !*is_repeat {
                let first = shown(&first.path);
                refusals.push(format!(
                    "{first} and {} would be one file, since this file system ignores case",
                    path()
                ));
            }
        }
    }
    is_repeat
}

/// The value that had this key first, unless `value` is the first.
fn earlier<K, V: Copy>(entry: Entry<'_, K, V>, value: V) -> Option<V> {
    match entry {
        Entry::Occupied(first) => Some(*first.get()),
        Entry::Vacant(slot) => {
            slot.insert(value);
            None
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn refusals(paths: &[&str], ignores_case: bool) -> Vec<String> {
        let request = |path: &&str| Request {
            path: path.into(),
            product: Product::Header,
            source: None,
        };
        let (requests, mut resolver): (Vec<Request<'_>>, _) =
            (paths.iter().map(request).collect(), Places::default());
        let placed: Vec<_> = requests
            .iter()
            .map(|request| (request, resolver.resolve(&request.path)))
            .collect();
        let mut refusals = Vec::new();
        find_clashes(&placed, &resolver, |_| ignores_case, &mut refusals);
        refusals
    }

    #[test]
    fn names_that_differ_in_case_clash_only_where_case_is_ignored() {
        for pair in [
            ["o/Blur.spv", "o/blur.spv"],
            ["o/UI/a.spv", "o/ui/a.spv"],
            ["o/É.spv", "o/x/../é.spv"],
        ] {
            assert!(refusals(&pair, false).is_empty());
            assert!(
                matches!(&refusals(&pair, true)[..], [only] if only.contains(pair[0]) && only.contains(pair[1]))
            );
        }
        assert!(refusals(&["o/a.spv", "o/b.spv"], true).is_empty());
    }
}
