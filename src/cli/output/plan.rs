//! The one step in which every command checks its outputs, before it writes any.
//!
//! An output is refused if it would replace an input that it is not made from, a file of another
//! kind, or another output. Files that exist are compared by identity, and the others by where they
//! will be.

use std::path::Path;

use super::clashes::{Placed, find_clashes, hold_the_same};
use super::occupant::Occupant;
use super::places::{Resolver, ignores_case};
use super::request::{Product, Request};
use super::{Durability, Output};
use crate::cli::batch::{self, Progress};
use crate::cli::console::{Failure, Outcome, shown};
use crate::cli::input::file::{Input, is_stream};
use crate::cli::input::identity::FileId;
use crate::cli::input::kind::Kind;
use crate::cli::input::sources::Source;
use crate::cli::json;
use crate::cli::windows::{objection_to_output, with_slashes};
use crate::hash::Map;

/// An output for each request, or `None` for one that repeats an earlier one. `inputs` are all that
/// the run reads.
pub fn plan(inputs: &[&Path], requests: &[Request<'_>]) -> Outcome<Vec<Option<Output>>> {
    let mut resolver = Resolver::default();
    let placed = place_all(requests, &mut resolver)?;
    let occupants = find_occupants(&placed)?;
    let clashes = find_clashes(&placed, &resolver, ignores_case);
    let inputs = Inputs::identify(inputs, &occupants);

    let mut refusals = clashes.refusals;
    for (placed, occupant) in placed.iter().zip(&occupants) {
        if let Some(occupant) = occupant
            && let Some(refusal) = refusal_to_replace(&placed.request, occupant, &inputs)
        {
            refusals.push(refusal);
        }
    }
    if !refusals.is_empty() {
        return Err(Failure::Usage(refusals.join("\nerror: ")));
    }

    let mut outputs = Vec::with_capacity(placed.len());
    for (index, placed) in placed.into_iter().enumerate() {
        if clashes.is_repeat[index] {
            outputs.push(None);
        } else {
            let occupant = occupants[index].as_ref();
            outputs.push(Some(grant(placed.request, occupant, &inputs)));
        }
    }
    Ok(outputs)
}

/// For a command with one output, made from all its inputs.
pub fn plan_one(inputs: &[&Path], path: &Path, product: Product<'_>) -> Outcome<Output> {
    let request = Request {
        path: path.into(),
        product,
        source: None,
    };
    let mut outputs = plan(inputs, &[request])?;
    outputs.pop().flatten().ok_or(Failure::Reported)
}

/// Refuses a name that the system forbids, and a stream that the JSON would be mixed into.
fn place_all<'a>(requests: &[Request<'a>], resolver: &mut Resolver) -> Outcome<Vec<Placed<'a>>> {
    let mut placed = Vec::with_capacity(requests.len());
    for request in requests {
        let path = with_slashes(&request.path);
        if let Some(objection) = objection_to_output(&path) {
            return Err(Failure::Usage(format!("{}: {objection}", shown(&path))));
        }
        if is_stream(&path) && json::is_wanted() {
            return Err(Failure::usage(
                "--json needs standard output to itself: name an output with -o",
            ));
        }
        let place = resolver.resolve(&path);
        let request = Request { path, ..*request };
        placed.push(Placed { request, place });
    }
    Ok(placed)
}

fn find_occupants(placed: &[Placed<'_>]) -> Outcome<Vec<Option<Occupant>>> {
    let occupants = batch::map(placed, Progress::Hidden, |_, placed| {
        Occupant::find(&placed.request, &placed.place)
    });
    occupants.into_iter().collect()
}

/// The files that the run reads, as far as an occupant could be one of them.
#[derive(Default)]
struct Inputs<'a> {
    named: Map<FileId, &'a Path>,
    /// The file that standard input is redirected from.
    redirected: Option<FileId>,
}

impl<'a> Inputs<'a> {
    fn identify(paths: &[&'a Path], occupants: &[Option<Occupant>]) -> Self {
        let mut inputs = Self::default();
        if paths.iter().any(|path| is_stream(path)) {
            inputs.redirected = FileId::of_standard_input();
        }

        // Identifying a file means opening it, which a new folder and a run in place are spared.
        let mut occupants = occupants.iter().flatten();
        if occupants.all(|occupant| occupant.is_own_input) {
            return inputs;
        }
        let ids = batch::map(paths, Progress::Hidden, |_, path| FileId::of(path));
        for (id, path) in ids.into_iter().zip(paths) {
            if let Some(id) = id {
                inputs.named.insert(id, path);
            }
        }
        inputs
    }

    /// The path by which the occupant was named as an input, if it was.
    fn path_of(&self, occupant: &Occupant) -> Option<&'a Path> {
        let id = occupant.id.as_ref()?;
        self.named.get(id).copied()
    }

    fn contains(&self, occupant: &Occupant) -> bool {
        let is_redirected = self.redirected.is_some() && occupant.id == self.redirected;
        occupant.is_own_input || is_redirected || self.path_of(occupant).is_some()
    }
}

fn refusal_to_replace(
    request: &Request<'_>,
    occupant: &Occupant,
    inputs: &Inputs<'_>,
) -> Option<String> {
    if !occupant.is_own_input
        && let Some(input) = inputs.path_of(occupant)
        && let Some(loss) = loss_of_input(request, input)
    {
        return Some(loss);
    }
    occupant.objection.clone()
}

/// `None` if the input is only a copy of the request's own.
fn loss_of_input(request: &Request<'_>, input: &Path) -> Option<String> {
    let Some(own) = request.source_file() else {
        let input = shown(input);
        return Some(format!("the output would overwrite the input {input}"));
    };
    let other = Source::file(Input::file(input), Kind::Module);
    if hold_the_same(own, &other) {
        return None;
    }
    Some(format!(
        "the output for {} would overwrite {}, which is another input",
        shown(&own.input.path),
        shown(&request.path)
    ))
}

/// The output for a request that has passed every check.
fn grant(request: Request<'_>, occupant: Option<&Occupant>, inputs: &Inputs<'_>) -> Output {
    let replaces_input = occupant.is_some_and(|occupant| inputs.contains(occupant));
    let durability = if replaces_input {
        Durability::Whole
    } else {
        Durability::Plain
    };
    Output {
        path: request.path,
        is_own_input: occupant.is_some_and(|occupant| occupant.is_own_input),
        durability,
        leaves_equal: false,
    }
}
