//! `*` and `?` in the paths of inputs, which Windows' shells leave to the program.
//!
//! This follows parsing, so that no match can become an output or a flag, and the globs of options stay as typed.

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

/// Replaces each pattern by its matches, in name order. One without any stays, and fails as a missing file does.
pub fn expand(paths: &mut Vec<PathBuf>) -> Outcome {
    for path in std::mem::take(paths) {
        let found = if is_pattern(&path) {
            matches(&path)?
        } else {
            Vec::new()
        };
        if found.is_empty() {
            paths.push(path)
        } else {
            paths.extend(found)
        }
    }
    Ok(())
}

/// Like `expand`, where there is room for one file.
pub fn expand_one(path: &mut PathBuf) -> Outcome {
    let mut paths = vec![path.clone()];
    expand(&mut paths)?;
    let several = |all: Vec<_>| {
        Failure::Usage(format!(
            "{} matches {} files; name one",
            shown(path),
            all.len()
        ))
    };
    [*path] = paths.try_into().map_err(several)?;
    Ok(())
}

fn matches(path: &Path) -> Outcome<Vec<PathBuf>> {
    let mut found = vec![PathBuf::new()];
    for part in path.components() {
        let Some(text) = pattern_in(&part) else {
            found.iter_mut().for_each(|start| start.push(part));
            continue;
        };
        // Brackets are common in names, and no wildcards to Windows.
        let pattern = Pattern::new(&text.to_lowercase().replace('[', "[[]"))
            .ok()
            .filter(|_| text != "**");
        let pattern = pattern.ok_or_else(|| {
            Failure::Usage(format!(
                "{}: ** is no wildcard; name a folder to search all that is below it",
                shown(path)
            ))
        })?;
        found = found
            .iter()
            .map(|folder| matches_in(folder, &pattern))
            .collect::<Outcome<Vec<_>>>()?
            .concat();
    }
    found.retain(|path| path.symlink_metadata().is_ok());
    Ok(found)
}

fn matches_in(folder: &Path, lower_case: &Pattern) -> Outcome<Vec<PathBuf>> {
    let listed = Path::new(".").join(folder);
    let entries = match listed.read_dir() {
        Err(cause) if cause.kind() == ErrorKind::NotFound || listed.is_file() => {
            return Ok(Vec::new());
        }
        entries => entries.about(&listed)?,
    };
    let mut names = entries
        .map(|entry| Ok(entry.about(&listed)?.file_name()))
        .collect::<Outcome<Vec<_>>>()?;
    names.retain(|name| lower_case.matches(&name.to_string_lossy().to_lowercase()));
    names.sort();
    Ok(names.iter().map(|name| folder.join(name)).collect())
}
