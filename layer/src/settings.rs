//! The layer's environment variables. Each flag of `spvmin run` has one.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::PathBuf;

use spvmin::{Ids, Keep, Options, Pass, Passes, Specialization};

const PREFIX: &str = "SPVMIN_LAYER_";
const BYTE_ORDER_MARK: char = '\u{feff}';

/// Looks up a variable by its full name.
pub type Lookup<'a> = &'a dyn Fn(&str) -> Option<OsString>;

/// The variables, by their names without the prefix. An empty one counts as unset.
#[derive(Clone, Copy)]
pub struct Variables<'a>(pub Lookup<'a>);

/// What is to be shrunk, and how.
pub struct Settings {
    pub options: Options,
    pub shrinks: bool,
    /// If there is such a list, only the modules with these names are shrunk.
    pub only: Option<BTreeSet<String>>,
}

impl Variables<'_> {
    pub fn path(self, name: &str) -> Option<PathBuf> {
        self.value(name).map(PathBuf::from)
    }

    fn value(self, name: &str) -> Option<OsString> {
        (self.0)(&format!("{PREFIX}{name}")).filter(|value| !value.is_empty())
    }

    fn text(self, name: &str) -> Option<String> {
        Some(self.value(name)?.to_string_lossy().into_owned())
    }

    fn list(self, name: &str) -> Vec<String> {
        let text = self.text(name).unwrap_or_default();
        let items = text.split(',').map(str::trim);
        items
            .filter(|item| !item.is_empty())
            .map(Into::into)
            .collect()
    }

    fn switch(self, name: &str) -> Result<bool, String> {
        match self.text(name).as_deref().map(str::trim) {
            None | Some("0") => Ok(false),
            Some("1") => Ok(true),
            Some(other) => Err(refusal(name, other, "0 or 1")),
        }
    }

    fn passes(self, name: &str) -> Result<Vec<Pass>, String> {
        let parse = |item: &String| item.parse().map_err(|_| refusal(name, item, "a pass"));
        self.list(name).iter().map(parse).collect()
    }
}

fn refusal(name: &str, value: &str, expected: &str) -> String {
    format!("{PREFIX}{name}: {value:?} is not {expected}")
}

impl Settings {
    pub fn read(variables: Variables<'_>) -> Result<Self, String> {
        let mut options = Options::default()
            .with_passes(chosen_passes(variables)?)
            .with_ids(ids(variables)?)
            .with_dead_block_members(variables.switch("DEAD_BLOCK_MEMBERS")?)
            .with_specialization(specialization(variables)?);
        options.entry_point = variables.text("ENTRY");
        let patterns = variables.text("KEEP_NAME").unwrap_or_default();
        options.keep_names_matching = patterns.lines().map(Into::into).collect();
        apply_keep(variables, &mut options)?;
        apply_strip(variables, &mut options)?;

        Ok(Self {
            options,
            shrinks: !variables.switch("NO_SHRINK")?,
            only: only(variables)?,
        })
    }
}

fn chosen_passes(variables: Variables<'_>) -> Result<Passes, String> {
    let mut passes = match variables.value("PASSES") {
        Some(_) => variables.passes("PASSES")?.into_iter().collect(),
        None => Passes::all(),
    };
    for pass in variables.passes("SKIP")? {
        passes = passes.without(pass);
    }
    Ok(passes)
}

fn ids(variables: Variables<'_>) -> Result<Ids, String> {
    match variables.text("IDS").as_deref().map(str::trim) {
        None | Some("stable") => Ok(Ids::Stable),
        Some("dense") => Ok(Ids::Dense),
        Some("keep") => Ok(Ids::Keep),
        Some(other) => Err(refusal("IDS", other, "stable, dense or keep")),
    }
}

fn apply_keep(variables: Variables<'_>, options: &mut Options) -> Result<(), String> {
    for item in variables.list("KEEP") {
        match item.as_str() {
            "interface-names" => options.keep.interface_names = true,
            "bindings" => options.keep.bindings = true,
            "reflection" => options.keep = Keep::reflection(),
            "debug" => options.passes = options.passes.without(Pass::Strip),
            other => {
                let expected = "interface-names, bindings, reflection or debug";
                return Err(refusal("KEEP", other, expected));
            }
        }
    }
    Ok(())
}

fn apply_strip(variables: Variables<'_>, options: &mut Options) -> Result<(), String> {
    for item in variables.list("STRIP") {
        match item.as_str() {
            "non-semantic" => options.strip_non_semantic = true,
            "hlsl-reflection" => options.strip_hlsl_reflection = true,
            other => return Err(refusal("STRIP", other, "non-semantic or hlsl-reflection")),
        }
    }
    Ok(())
}

fn specialization(variables: Variables<'_>) -> Result<Specialization, String> {
    let mut specialization = Specialization::default();
    for item in variables.list("SPECIALIZE") {
        if item == "defaults" {
            specialization = specialization.with_defaults();
        } else if let Some((id, value)) = item.split_once('=')
            && let Ok(id) = id.trim().parse()
        {
            specialization = specialization.with_text(id, value.trim());
        } else {
            return Err(refusal("SPECIALIZE", &item, "ID=VALUE or defaults"));
        }
    }
    Ok(specialization)
}

fn only(variables: Variables<'_>) -> Result<Option<BTreeSet<String>>, String> {
    let Some(path) = variables.path("ONLY") else {
        return Ok(None);
    };
    let text = match std::fs::read_to_string(&path) {
        Ok(text) => text,
        Err(cause) => return Err(format!("{PREFIX}ONLY: {}: {cause}", path.display())),
    };
    // A listing of the record has the names with their extension.
    let words = text.trim_start_matches(BYTE_ORDER_MARK).split_whitespace();
    let names = words.map(|word| word.trim_end_matches(".spv").to_owned());
    Ok(Some(names.collect()))
}
