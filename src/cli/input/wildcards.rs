//! `*` and `?` in the paths of inputs, which Windows' shells leave to the program.
//!
//! This follows parsing, so that no match can become an output or a flag, and the globs of options
//! stay as typed.

use std::io::ErrorKind;
use std::path::{Component, Path, PathBuf};

use glob::Pattern;

use crate::cli::console::{About, Failure, Outcome, shown};

/// No name on Windows holds either character. The `?` of `\\?\` is in a prefix, not in a name.
fn pattern_in<'a>(part: &Component<'a>) -> Option<&'a str> {
    let Component::Normal(name) = part else {
        return None;
    };
    name.to_str().filter(|name| name.contains(['*', '?']))
}

pub fn is_pattern(path: &Path) -> bool {
    cfg!(windows) && path.components().any(|part| pattern_in(&part).is_some())
}

/// Replaces each pattern by its matches, in name order. One without any stays, and fails as a
/// missing file does.
pub fn expand(paths: &mut Vec<PathBuf>) -> Outcome {
    for path in std::mem::take(paths) {
        let found = matches(&path)?;
        if found.is_empty() {
            paths.push(path);
        } else {
            paths.extend(found);
        }
    }
    Ok(())
}

/// Like `expand`, where there is room for one file.
pub fn expand_one(path: &mut PathBuf) -> Outcome {
    let mut found = matches(path)?;
    if found.len() > 1 {
        return Err(Failure::Usage(format!(
            "{} matches {} files; name one",
            shown(path),
            found.len()
        )));
    }
    if let Some(only) = found.pop() {
        *path = only;
    }
    Ok(())
}

/// A path that is no pattern has no matches.
fn matches(path: &Path) -> Outcome<Vec<PathBuf>> {
    if !is_pattern(path) {
        return Ok(Vec::new());
    }

    let mut found = vec![PathBuf::new()];
    for part in path.components() {
        let Some(text) = pattern_in(&part) else {
            for start in &mut found {
                start.push(part);
            }
            continue;
        };
        let Some(pattern) = lower_case_pattern(text) else {
            return Err(Failure::Usage(format!(
                "{}: ** is no wildcard; name a folder to search all that is below it",
                shown(path)
            )));
        };
        for folder in std::mem::take(&mut found) {
            found.extend(matches_in(&folder, &pattern)?);
        }
    }

    found.retain(|path| path.symlink_metadata().is_ok());
    Ok(found)
}

/// Gives `None` for a pattern with `**`.
fn lower_case_pattern(text: &str) -> Option<Pattern> {
    if text == "**" {
        return None;
    }
    // Brackets are common in names, and no wildcards to Windows.
    let escaped = text.to_lowercase().replace('[', "[[]");
    Pattern::new(&escaped).ok()
}

fn matches_in(folder: &Path, lower_case: &Pattern) -> Outcome<Vec<PathBuf>> {
    let listed = Path::new(".").join(folder);
    let entries = match listed.read_dir() {
        Ok(entries) => entries,
        Err(cause) if cause.kind() == ErrorKind::NotFound || listed.is_file() => {
            return Ok(Vec::new());
        }
        Err(cause) => return Err(Failure::of(&listed, cause)),
    };

    let mut names = Vec::new();
    for entry in entries {
        let name = entry.about(&listed)?.file_name();
        if lower_case.matches(&name.to_string_lossy().to_lowercase()) {
            names.push(name);
        }
    }
    names.sort();
    Ok(names.iter().map(|name| folder.join(name)).collect())
}
