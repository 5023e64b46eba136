//! Where one module's bytes go, and what each pass saves of them.

use std::collections::BTreeMap;

use crate::cli::console::{About, Outcome};
use crate::cli::input::sources::Source;
use crate::reflection::Reflection;
use crate::{Options, Shrinker};

/// Labels and bytes.
pub struct Anatomy {
    /// They add up to the module's size.
    pub parts: Vec<(String, i64)>,
    /// They add up to what shrinking saves. A pass that only prepares for others may add bytes.
    pub passes: Vec<(String, i64)>,
}

impl Anatomy {
    pub fn of(source: &Source, buffer: &mut Vec<u8>) -> Outcome<Self> {
        source.read(buffer)?;
        let label = source.label();
        Ok(Self {
            parts: parts(&Reflection::of(buffer).about(&label)?),
            passes: savings(buffer).about(&label)?,
        })
    }
}

fn parts(module: &Reflection) -> Vec<(String, i64)> {
    let sizes = &module.sizes;
    let mut parts = vec![
        ("debug info".into(), sizes.debug_info as i64),
        (
            "types, constants and globals".into(),
            sizes.declarations as i64,
        ),
        ("decorations".into(), sizes.decorations as i64),
        ("header and entry points".into(), sizes.preamble as i64),
    ];
    for function in &module.functions {
        parts.push((
            format!("function {}", function.label()),
            function.size as i64,
        ));
    }
    parts.retain(|&(_, bytes)| bytes != 0);
    parts
}

fn savings(module: &[u8]) -> crate::Result<Vec<(String, i64)>> {
    let mut shrinker = Shrinker::tracing();
    shrinker.shrink_bytes(module, &Options::default())?;

    let mut by_pass: BTreeMap<&str, i64> = BTreeMap::new();
    for (step, tally) in shrinker.trace().tallies() {
        *by_pass.entry(pass_of(step)).or_default() += tally.words_saved * size_of::<u32>() as i64;
    }
    by_pass.retain(|_, bytes| *bytes != 0);
    Ok(by_pass
        .into_iter()
        .map(|(pass, bytes)| (pass.into(), bytes))
        .collect())
}

/// Steps are named `pass` or `pass/step`.
fn pass_of(step: &str) -> &str {
    match step {
        // Reading leaves the names out.
        "read" => "strip",
        "write" => "order",
        "commit" => "decorations of removed code",
        _ => step.split('/').next().unwrap_or(step),
    }
}
