//! Reading stored fingerprints from a listing, from what `hash --json` printed, or from a manifest.

use serde_json::Value;

use super::listing::{self, Parsed, Stored};
use crate::cli::batch::Failures;
use crate::cli::commands::manifest::{self, Manifest};
use crate::cli::console::{About, Failure, Outcome};
use crate::cli::input::file::Input;
use crate::cli::input::kind::text_of;
use crate::limits::MAX_TEXT_BYTES;

/// Reports the items that do not parse, and fails if none does.
pub fn read(file: &Input, failures: &mut Failures) -> Outcome<Vec<Stored>> {
    let mut bytes = Vec::new();
    file.read(&mut bytes, MAX_TEXT_BYTES)?;
    let text = text_of(&bytes);

    let is_json = text.trim_start().starts_with('{');
    let entries = if is_json {
        parse_json(&text).about(file.label())?
    } else {
        listing::parse(&text)
    };
    if entries.iter().all(Result::is_err) {
        return Err(Failure::of(
            file.label(),
            "holds no fingerprints: expected what `spvmin hash` printed, or a manifest of \
             `spvmin dedupe`",
        ));
    }

    let stored = entries
        .into_iter()
        .filter_map(|entry| failures.note(entry.about(file.label())));
    Ok(stored.collect())
}

fn parse_json(text: &str) -> Result<Vec<Parsed>, String> {
    let json: Value =
        serde_json::from_str(text).map_err(|cause| format!("not valid JSON: {cause}"))?;
    if let Some(modules) = json["modules"].as_array() {
        let entries = modules
            .iter()
            .zip(1..)
            .map(|(module, number)| parse_hashed_module(module, number));
        return Ok(entries.collect());
    }

    let entries = Manifest::parse(text)?
        .copies
        .into_iter()
        .map(|(address, copy)| parse_manifest_entry(address, &copy));
    Ok(entries.collect())
}

fn parse_hashed_module(module: &Value, number: usize) -> Parsed {
    if let Some(path) = module["path"].as_str()
        && let Some(fingerprint) = module["fingerprint"].as_str()
        && let Some(stored) = Stored::new(fingerprint, path.into())
    {
        return Ok(stored);
    }
    Err(format!(
        "module {number} is not a path and a fingerprint, as `spvmin hash --json` prints"
    ))
}

fn parse_manifest_entry(address: String, copy: &str) -> Parsed {
    let complaint = format!("the copy of {address} is not named after a fingerprint");
    manifest::fingerprint_in(copy)
        .and_then(|fingerprint| Stored::new(fingerprint, address))
        .ok_or(complaint)
}
