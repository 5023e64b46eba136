//! `spvmin hash --migrate`: from stored fingerprints to present ones, and to keys.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::listing::{self, Stored};
use crate::cli::batch::{self, Failures, Progress};
use crate::cli::commands::manifest::{self, Manifest};
use crate::cli::console::{self, About, Failure, Outcome, shown};
use crate::cli::input::file::{Input, is_stream};
use crate::cli::input::kind::text_of;
use crate::cli::input::sources::{self, Source};
use crate::limits::MAX_TEXT_BYTES;
use crate::{Fingerprint, key_bytes};

/// A stored module's file, and its address as `Source::address` spells it here.
struct Location {
    file: PathBuf,
    address: String,
}

pub fn migrate(old: &Path) -> Outcome {
    let mut failures = Failures::default();
    let stored = read(&Input::file(old), &mut failures)?;
    let located: Vec<(&Stored, Location)> = stored
        .iter()
        .filter_map(|entry| Some((entry, failures.note(locate(&entry.address))?)))
        .collect();

    let files: BTreeSet<&Path> = located
        .iter()
        .map(|(_, location)| &*location.file)
        .collect();
    let sources = sources::expand(
        &files.into_iter().map(Input::file).collect::<Vec<_>>(),
        &[],
        &mut failures,
    );
    let mut by_address: HashMap<String, Vec<&Source>> = HashMap::new();
    sources.iter().for_each(|source| {
        by_address
            .entry(source.address().to_string_lossy().into())
            .or_default()
            .push(source)
    });

    let outcomes = batch::map(
        &located,
        Progress::OnATerminal,
        |workspace, (entry, Location { address, .. })| {
            let found = by_address
                .get_key_value(address)
                .or_else(|| by_address.get_key_value(address.trim_end()));
            let (address, sources) = found
                .ok_or_else(|| Failure::of(address.as_ref(), "the file holds no such module"))?;
            let name = Path::new(if address.trim() == address {
                entry.address.trim()
            } else {
                &entry.address
            });
            let [source] = sources[..] else {
                return Err(Failure::of(name, "several modules have this name"));
            };
            source.read(&mut workspace.bytes)?;
            let (fingerprint, _) = workspace
                .shrinker
                .fingerprint_bytes(&workspace.bytes)
                .about(name)?;
            Ok((
                &entry.fingerprint,
                fingerprint,
                key_bytes(&workspace.bytes).about(name),
                name,
            ))
        },
    );
    let mut lines = String::new();
    for outcome in outcomes {
        let Some((old, fingerprint, key, name)) = failures.note(outcome) else {
            continue;
        };
        // No release can compute another scheme's fingerprints, so only here does a change to the file show.
        if old.starts_with(&format!("v{}-", Fingerprint::SCHEME)) && *old != fingerprint.to_string()
        {
            console::warn(format_args!(
                "{}: has changed since its fingerprint was stored",
                shown(name)
            ));
        }
        let key = failures.note(key).map_or("-".into(), |key| key.to_string());
        lines += &listing::line(format_args!("{old}  {fingerprint}  {key}"), name);
    }
    console::print(lines)?;
    failures.outcome()
}

fn read(old: &Input, failures: &mut Failures) -> Outcome<Vec<Stored>> {
    let mut bytes = Vec::new();
    old.read(&mut bytes, MAX_TEXT_BYTES)?;
    let text = text_of(&bytes);
    let entries = if text.trim_start().starts_with('{') {
        read_json(&text).about(old.label())?
    } else {
        listing::read(&text)
    };
    if entries.iter().all(Result::is_err) {
        let cause = "holds no fingerprints: expected what `spvmin hash` printed, or a manifest of `spvmin dedupe`";
        return Err(Failure::of(old.label(), cause));
    }
    Ok(entries
        .into_iter()
        .filter_map(|entry| failures.note(entry.about(old.label())))
        .collect())
}

/// An entry or a complaint for each module in what `hash --json` printed, or in a manifest.
fn read_json(text: &str) -> Result<Vec<Result<Stored, String>>, String> {
    let json: Value =
        serde_json::from_str(text).map_err(|cause| format!("not valid JSON: {cause}"))?;
    if let Some(modules) = json["modules"].as_array() {
        return Ok(modules
            .iter()
            .zip(1..)
            .map(|(module, number)| printed_entry(module, number))
            .collect());
    }
    Ok(Manifest::parse(text)?
        .copies
        .into_iter()
        .map(|(address, copy)| manifest_entry(address, &copy))
        .collect())
}

fn printed_entry(module: &Value, number: usize) -> Result<Stored, String> {
    let complaint = || {
        format!("module {number} is not a path and a fingerprint, as `spvmin hash --json` prints")
    };
    let (Some(path), Some(fingerprint)) = (module["path"].as_str(), module["fingerprint"].as_str())
    else {
        return Err(complaint());
    };
    Stored::new(fingerprint, path.into()).ok_or_else(complaint)
}

fn manifest_entry(address: String, copy: &str) -> Result<Stored, String> {
    let complaint = format!("the copy of {address} is not named after a fingerprint");
    manifest::fingerprint_in(copy)
        .and_then(|fingerprint| Stored::new(fingerprint, address))
        .ok_or(complaint)
}

/// An address is a path, or a path, a colon and a part of that file. Both may hold colons, so the files that exist
/// decide. They also decide whether a backslash is Windows' separator, and whether spaces around a name are part of it.
fn locate(address: &str) -> Outcome<Location> {
    if is_stream(Path::new(address)) {
        return Err(Failure::Work(
            "-: a module that was read from standard input cannot be found again".into(),
        ));
    }
    let splits = [address, address.trim()].into_iter().flat_map(|address| {
        let ends = [address.len()]
            .into_iter()
            .chain(address.rmatch_indices(':').map(|(at, _)| at));
        ends.map(|end| address.split_at(end))
    });
    let mut spellings =
        splits.flat_map(|(file, part)| [(file.to_owned(), part), (file.replace('\\', "/"), part)]);
    // Windows would open the file without the space.
    let exists = |file: &str| Path::new(file).is_file() && !(cfg!(windows) && file.ends_with(' '));
    let (file, part) = spellings.find(|(file, _)| exists(file)).ok_or_else(|| {
        Failure::of(
            Path::new(address),
            "no such file; a relative path starts from the current folder",
        )
    })?;
    let file = Input::file(file.as_ref()).path;
    Ok(Location {
        address: format!("{}{part}", file.display()),
        file,
    })
}
