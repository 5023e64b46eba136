//! The manifest that `dedupe -o` writes and `hash --migrate` reads.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::Fingerprint;
use crate::cli::console::{About, Failure, Outcome, shown, warn};
use crate::cli::input::kind::{Kind, text_of};
use crate::cli::output::{Durability, Output, Product, plan_one};

const VERSION: u32 = 1;

/// How much of a variant's hash goes into a file name.
const VARIANT_DIGITS: usize = 32;

pub struct Manifest {
    /// The scheme of the fingerprints that the copies are named after.
    pub scheme: u32,
    /// From each input's address to the file name of its copy.
    pub copies: BTreeMap<String, String>,
}

/// A copy's file name. Modules with one fingerprint have different variants if they differ in what
/// the options have kept.
pub fn copy_name(fingerprint: Fingerprint, variant: Option<[u8; blake3::OUT_LEN]>) -> String {
    let Some(variant) = variant else {
        return format!("{fingerprint}.spv");
    };
    let digits = blake3::Hash::from(variant).to_hex();
    format!("{fingerprint}.{}.spv", &digits[..VARIANT_DIGITS])
}

/// The part of a copy's file name that holds its fingerprint.
pub fn fingerprint_in(copy: &str) -> Option<&str> {
    copy.strip_suffix(".spv")?.split('.').next()
}

impl Manifest {
    pub fn parse(text: &str) -> Result<Self, String> {
        let mut json: Value = serde_json::from_str(text).map_err(not_a_manifest)?;
        let version = take_field(&mut json, "version")?;
        if version != VERSION {
            return Err(format!(
                "the manifest has version {version}, and this release reads version {VERSION}"
            ));
        }
        Ok(Self {
            scheme: parse_field(&mut json, "scheme")?,
            copies: parse_field(&mut json, "copies")?,
        })
    }

    /// Replaces a manifest of the same scheme. Any other file in its place is kept under a new
    /// name: another scheme's manifest is the only record of what its copies stand for, and cannot
    /// be made again.
    pub fn write(&self, output: &Output) -> Outcome {
        let path = output.path();
        if path.is_file() {
            let old = std::fs::read(path).about(path)?;
            match Self::parse(&text_of(&old)) {
                Ok(manifest) if manifest.scheme == self.scheme => {}
                Ok(manifest) => set_aside(path, &old, &format!("v{}", manifest.scheme))?,
                Err(_) => set_aside(path, &old, "old")?,
            }
        }

        let contents = json!({ "version": VERSION, "scheme": self.scheme, "copies": self.copies });
        output.write_text(&format!("{contents:#}\n"))
    }
}

fn not_a_manifest(cause: impl Display) -> String {
    format!("not a manifest of `spvmin dedupe`: {cause}")
}

fn take_field(json: &mut Value, name: &str) -> Result<Value, String> {
    match json.get_mut(name) {
        Some(value) => Ok(value.take()),
        None => Err(not_a_manifest(format_args!("it has no {name}"))),
    }
}

fn parse_field<T: DeserializeOwned>(json: &mut Value, name: &str) -> Result<T, String> {
    let value = take_field(json, name)?;
    serde_json::from_value(value).map_err(|cause| not_a_manifest(format_args!("{name}: {cause}")))
}

/// Keeps the `contents` of the file at `path` under a name that has `label` in it.
fn set_aside(path: &Path, contents: &[u8], label: &str) -> Outcome {
    let kept = path_to_keep(path, contents, label)?;
    let mut copy = plan_one(&[], &kept, Product::Of(Kind::of(contents)))?;
    copy.require(Durability::Lasting);
    copy.write(contents)?;

    warn(format_args!(
        "{} is no manifest of the present scheme, so it is kept as {}",
        shown(path),
        shown(&kept)
    ));
    Ok(())
}

/// `manifest.LABEL.json`, or `manifest.LABEL-2.json` and so on if that holds something else.
fn path_to_keep(path: &Path, contents: &[u8], label: &str) -> Outcome<PathBuf> {
    let mut candidate = path.with_extension(format!("{label}.json"));
    let mut number = 1;
    while holds_other_contents(&candidate, contents)? {
        number += 1;
        candidate = path.with_extension(format!("{label}-{number}.json"));
    }
    Ok(candidate)
}

fn holds_other_contents(path: &Path, contents: &[u8]) -> Outcome<bool> {
    match std::fs::read(path) {
        Ok(found) => Ok(found != contents),
        Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(false),
        Err(cause) => Err(Failure::of(path, cause)),
    }
}
