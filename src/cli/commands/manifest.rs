//! The manifest that `dedupe -o` writes and `hash --migrate` reads.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::Path;

use serde_json::{Value, json};

use crate::Fingerprint;
use crate::cli::console::{About, Outcome, shown, warn};
use crate::cli::input::kind::{Kind, text_of};
use crate::cli::output::{Durability, Output, Product, plan_one};

const VERSION: u32 = 1;

pub struct Manifest {
    /// Of the fingerprints that the copies are named after.
    pub scheme: u32,
    /// From each input's address to the file name of its copy.
    pub copies: BTreeMap<String, String>,
}

/// A copy's file name. Modules with one fingerprint have different variants if they differ in what was kept.
pub fn copy_name(fingerprint: Fingerprint, variant: Option<[u8; blake3::OUT_LEN]>) -> String {
    let variant = variant.map(|hash| format!(".{}", &blake3::Hash::from(hash).to_hex()[..32]));
    format!("{fingerprint}{}.spv", variant.unwrap_or_default())
}

/// The start of a copy's file name.
pub fn fingerprint_in(copy: &str) -> Option<&str> {
    copy.strip_suffix(".spv")?.split('.').next()
}

impl Manifest {
    pub fn parse(text: &str) -> Result<Self, String> {
        let invalid = |cause| format!("not a manifest of `spvmin dedupe`: {cause}");
        let mut json: Value =
            serde_json::from_str(text).map_err(|cause| invalid(cause.to_string()))?;
        let mut field = |name| {
            json.get_mut(name)
                .map(Value::take)
                .ok_or_else(|| invalid(format!("it has no {name}")))
        };
        let version = field("version")?;
        if version != VERSION {
            return Err(format!(
                "the manifest has version {version}, and this release reads version {VERSION}"
            ));
        }
        Ok(Self {
            scheme: serde_json::from_value(field("scheme")?)
                .map_err(|cause| invalid(format!("scheme: {cause}")))?,
            copies: serde_json::from_value(field("copies")?)
                .map_err(|cause| invalid(format!("copies: {cause}")))?,
        })
    }

    /// Replaces a manifest of the same scheme. Any other file in its place is kept under a new name: another scheme's
    /// manifest is the only record of what its copies stand for, and cannot be made again.
    pub fn write(&self, output: &Output) -> Outcome {
        let path = output.path();
        if path.is_file() {
            let old = std::fs::read(path).about(path)?;
            match Self::parse(&text_of(&old)) {
                Ok(Self { scheme, .. }) if scheme == self.scheme => {}
                Ok(Self { scheme, .. }) => set_aside(path, &old, &format!("v{scheme}"))?,
                Err(_) => set_aside(path, &old, "old")?,
            }
        }
        let contents = json!({ "version": VERSION, "scheme": self.scheme, "copies": self.copies });
        output.write_text(&format!("{contents:#}\n"))
    }
}

/// Copies `contents` to `manifest.LABEL.json`, or to `manifest.LABEL-2.json` and so on if that holds something else.
fn set_aside(path: &Path, contents: &[u8], label: &str) -> Outcome {
    let mut kept = path.with_extension(format!("{label}.json"));
    for number in 2.. {
        match std::fs::read(&kept) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => break,
            other => {
                if other.about(&kept)? == contents {
                    break;
                }
            }
        }
        kept = path.with_extension(format!("{label}-{number}.json"));
    }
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
