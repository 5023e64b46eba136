//! `spvmin hash --migrate`: from stored fingerprints to present ones, and to keys.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use super::listing::{self, Stored};
use super::stored;
use crate::cli::batch::{self, Failures, Progress, Workspace};
use crate::cli::console::{self, About, Failure, Outcome, shown};
use crate::cli::input::file::{Input, is_stream};
use crate::cli::input::sources::{self, Source};
use crate::cli::json::{self, MigratedModule, Migration};
use crate::{Fingerprint, Key, key_bytes};

/// A stored fingerprint whose file has been found.
struct Located<'a> {
    stored: &'a Stored,
    file: PathBuf,
    /// The module's address as `Source::address` spells it on this system.
    address: String,
}

/// A module's hashes, as they were stored and as they are now.
struct Migrated<'a> {
    name: &'a Path,
    old_fingerprint: &'a str,
    fingerprint: Fingerprint,
    /// A module that has no key still gets its line.
    key: Outcome<Key>,
}

type ModulesByAddress = HashMap<String, Vec<Source>>;

pub fn migrate(old: &Path) -> Outcome {
    let mut failures = Failures::default();
    let stored = stored::read(&Input::file(old), &mut failures)?;
    let located: Vec<Located<'_>> = stored
        .iter()
        .filter_map(|entry| failures.note(locate(entry)))
        .collect();
    let modules = find_modules(&located, &mut failures);

    let outcomes = batch::map(&located, Progress::OnATerminal, |workspace, entry| {
        migrate_one(workspace, entry, &modules)
    });
    let mut modules = Vec::new();
    for outcome in outcomes {
        if let Some(module) = failures.note(outcome) {
            module.warn_if_changed();
            modules.push(module.into_row(&mut failures));
        }
    }
    if json::is_wanted() {
        json::set_results(&Migration { modules });
    } else {
        console::print(modules.iter().map(line).collect::<String>())?;
    }
    failures.outcome()
}

/// Finds the file that a stored address names.
///
/// An address is a path, or a path, a colon and a part of that file. Both may hold colons, so the
/// files that exist decide. They also decide whether a backslash is Windows' separator, and whether
/// spaces around a name are part of it.
fn locate(stored: &Stored) -> Outcome<Located<'_>> {
    let address = stored.address.as_str();
    if is_stream(Path::new(address)) {
        return Err(Failure::Work(
            "-: a module that was read from standard input cannot be found again".into(),
        ));
    }
    let Some((file, part)) = split_address(address).or_else(|| split_address(address.trim()))
    else {
        return Err(Failure::of(
            Path::new(address),
            "no such file; a relative path starts from the current folder",
        ));
    };

    let file = Input::file(file.as_ref()).path;
    Ok(Located {
        stored,
        address: format!("{}{part}", file.display()),
        file,
    })
}

/// Splits an address after the longest path that names a file. The rest keeps its colon.
fn split_address(address: &str) -> Option<(String, &str)> {
    let colons = address.rmatch_indices(':').map(|(position, _)| position);
    for end in std::iter::once(address.len()).chain(colons) {
        let (file, part) = address.split_at(end);
        if names_a_file(file) {
            return Some((file.into(), part));
        }
        let with_slashes = file.replace('\\', "/");
        if names_a_file(&with_slashes) {
            return Some((with_slashes, part));
        }
    }
    None
}

fn names_a_file(path: &str) -> bool {
    // Windows ignores a trailing space, and would open the file that lacks it.
    if cfg!(windows) && path.ends_with(' ') {
        return false;
    }
    Path::new(path).is_file()
}

/// All the modules in the located files. Each file is searched once.
fn find_modules(located: &[Located<'_>], failures: &mut Failures) -> ModulesByAddress {
    let files: BTreeSet<&Path> = located.iter().map(|entry| entry.file.as_path()).collect();
    let inputs: Vec<Input> = files.into_iter().map(Input::file).collect();

    let mut modules = ModulesByAddress::new();
    for source in sources::expand(&inputs, &[], failures) {
        let address = source.address().to_string_lossy().into_owned();
        modules.entry(address).or_default().push(source);
    }
    modules
}

fn migrate_one<'a>(
    workspace: &mut Workspace,
    entry: &Located<'a>,
    modules: &ModulesByAddress,
) -> Outcome<Migrated<'a>> {
    let found = modules
        .get_key_value(&entry.address)
        .or_else(|| modules.get_key_value(entry.address.trim_end()));
    let Some((address, sources)) = found else {
        let address = Path::new(&entry.address);
        return Err(Failure::of(address, "the file holds no such module"));
    };

    let spaces_belong_to_name = address.trim() != address;
    let name = if spaces_belong_to_name {
        Path::new(&entry.stored.address)
    } else {
        Path::new(entry.stored.address.trim())
    };
    let [source] = sources.as_slice() else {
        return Err(Failure::of(name, "several modules have this name"));
    };

    source.read(&mut workspace.bytes)?;
    let bytes = &workspace.bytes;
    let (fingerprint, _) = workspace.shrinker.fingerprint_bytes(bytes).about(name)?;
    Ok(Migrated {
        name,
        old_fingerprint: &entry.stored.fingerprint,
        fingerprint,
        key: key_bytes(bytes).about(name),
    })
}

impl Migrated<'_> {
    /// No release can compute another scheme's fingerprints, so a change to the module shows only
    /// if the stored one is of the present scheme.
    fn warn_if_changed(&self) {
        let present_scheme = format!("v{}-", Fingerprint::SCHEME);
        let is_comparable = self.old_fingerprint.starts_with(&present_scheme);
        if is_comparable && self.old_fingerprint != self.fingerprint.to_string() {
            console::warn(format_args!(
                "{}: has changed since its fingerprint was stored",
                shown(self.name)
            ));
        }
    }

    fn into_row(self, failures: &mut Failures) -> MigratedModule {
        MigratedModule {
            path: self.name.to_string_lossy().into(),
            old_fingerprint: self.old_fingerprint.into(),
            fingerprint: self.fingerprint.to_string(),
            key: failures.note(self.key).map(|key| key.to_string()),
        }
    }
}

fn line(module: &MigratedModule) -> String {
    let key = module.key.as_deref().unwrap_or("-");
    listing::line(
        format_args!("{}  {}  {key}", module.old_fingerprint, module.fingerprint),
        Path::new(&module.path),
    )
}
