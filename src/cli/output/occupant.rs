//! The file that is already where an output is to go, and whether its kind lets it be replaced.

use std::path::Path;

use super::places::ResolvedPath;
use super::request::{Product, Request};
use crate::cli::console::{About, Outcome, shown};
use crate::cli::input::file::is_stream;
use crate::cli::input::identity::FileId;
use crate::cli::input::kind::{Kind, first_bytes, text_of};
use crate::cli::windows::is_device;
use crate::formats::c_array::is_our_header;

/// Enough for a header's first line, in UTF-16 too.
const START_BYTES: usize = 64;

/// A regular file where an output is to go.
pub struct Occupant {
    pub id: Option<FileId>,
    /// It is the request's source, and holds nothing else.
    pub is_own_input: bool,
    /// Why its kind forbids replacing it.
    pub objection: Option<String>,
}

impl Occupant {
    pub fn find(request: &Request<'_>, place: &ResolvedPath) -> Outcome<Option<Self>> {
        let file = Path::new(&place.path);
        let is_special = is_stream(&request.path) || is_device(&request.path);
        if place.is_vacant || is_special || !file.is_file() {
            return Ok(None);
        }

        let id = FileId::of(file);
        let start = first_bytes(file, START_BYTES).about(&request.path)?;
        let own_input = request
            .source_file()
            .filter(|source| id.is_some() && FileId::of(&source.input.path) == id);
        Ok(Some(Self {
            id,
            is_own_input: own_input.is_some(),
            objection: objection(request, &start, own_input.map(|source| source.kind)),
        }))
    }
}

/// Why a file that starts with `start` must stay. `own_input` is the kind of the request's source,
/// if the file is that source.
fn objection(request: &Request<'_>, start: &[u8], own_input: Option<Kind>) -> Option<String> {
    if start.is_empty() {
        return None;
    }

    let found = Kind::of(start);
    let wanted = match request.product {
        Product::Of(kind) => kind,
        Product::Entry(entry) => entry.to_vec().map_or(found, |bytes| Kind::of(&bytes)),
        Product::Header => return objection_to_header(&request.path, start),
        Product::Report(mark) => return objection_to_report(&request.path, start, mark),
    };
    if wanted == found {
        return None;
    }

    // An input that is not what it should be fails by itself, and the others are still written.
    let fails_by_itself = own_input.is_some_and(|kind| !found.has_magic() || kind == wanted);
    if fails_by_itself || may_be_damaged_output(&request.path, found, wanted) {
        return None;
    }
    Some(format!(
        "{} holds {}, so it is not replaced by {}",
        shown(&request.path),
        found.noun(),
        wanted.noun()
    ))
}

fn objection_to_header(path: &Path, start: &[u8]) -> Option<String> {
    if is_our_header(&text_of(start)) {
        return None;
    }
    Some(format!(
        "{} is not a header that spvmin wrote, so it is not replaced",
        shown(path)
    ))
}

fn objection_to_report(path: &Path, start: &[u8], mark: &str) -> Option<String> {
    if text_of(start).starts_with(mark) {
        return None;
    }
    Some(format!(
        "{} is not a report that spvmin wrote, so it is not replaced",
        shown(path)
    ))
}

/// A file with no magic number under a name that promises one is a damaged output. If the output
/// has no magic number either, nothing tells the two apart.
fn may_be_damaged_output(path: &Path, found: Kind, wanted: Kind) -> bool {
    !found.has_magic() && (!wanted.has_magic() || wanted.suits_name(path))
}
