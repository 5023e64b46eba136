//! The text of a depfile: one rule, and an empty rule for each prerequisite so that Make goes on
//! when that is deleted.
//!
//! A name with `=` needs a detour. Make takes it for an assignment if it is a target or the first
//! prerequisite, and Ninja knows neither `\=` nor `$(VARIABLE)`. So such targets reach Make through
//! a variable that Ninja cannot see:
//!
//! ```text
//! : =/../a.spv
//! all.spvpack: a.spv N=4.spv
//! a.spv:
//! `=/../a.spv N=4.spv #:
//! $`:
//! ```
//!
//! | Text | Make | Ninja |
//! |---|---|---|
//! | `` ` ``, `` $` `` | A variable, and its value | Blank space |
//! | `=/../a.spv` | The assignment, and a target that nothing needs | Another path to `a.spv`: the alias |
//! | The first line | Ignored, as a rule without targets | Makes the alias an input, lest it count as an output |
//! | `#` | Starts a comment | Blank space |
//!
//! CMake ignores the first line too, and wants a colon in every other.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::names::spell;
use crate::cli::console::{About, Failure, Outcome};

pub const BETWEEN_TARGETS: &str = " \\\n";
pub const BEFORE_PREREQUISITE: &str = " \\\n  ";
/// How a depfile starts if it takes the detour.
pub const DETOUR_START: &str = ": =/../";

pub fn text(targets: &[&Path], prerequisites: &BTreeSet<PathBuf>) -> Outcome<Vec<u8>> {
    let mut prerequisites: Vec<PathBuf> = prerequisites.iter().cloned().collect();
    let target_needs_detour = targets.iter().any(|target| has_equals_sign(target));
    let prerequisite_needs_detour = prerequisites.iter().any(|path| has_equals_sign(path));

    let mut text = Vec::new();
    let mut alias = Vec::new();
    if target_needs_detour || prerequisite_needs_detour {
        put_plain_name_first(&mut prerequisites)?;
        alias = alias_of(&prerequisites[0])?;
        text.extend(b": ");
        text.extend(&alias);
        text.push(b'\n');
    }

    let targets = spell_all(targets)?;
    let prerequisites = spell_all(&prerequisites)?;
    if target_needs_detour {
        // Make must skip the rule as it stands, and CMake must find it.
        text.extend(b"# ");
        push_rule(&mut text, &targets, &prerequisites);
        push_rule_through_variable(&mut text, &alias, &targets, &prerequisites);
    } else {
        push_rule(&mut text, &targets, &prerequisites);
    }

    push_empty_rules(&mut text, &alias, prerequisites);
    Ok(text)
}

fn spell_all(paths: &[impl AsRef<Path>]) -> Outcome<Vec<Vec<u8>>> {
    paths.iter().map(|path| spell(path.as_ref())).collect()
}

fn has_equals_sign(path: &Path) -> bool {
    path.as_os_str().as_encoded_bytes().contains(&b'=')
}

/// If every input has `=`, the program itself comes first: the outputs depend on it too.
fn put_plain_name_first(prerequisites: &mut Vec<PathBuf>) -> Outcome {
    if let Some(plain) = prerequisites.iter().position(|path| !has_equals_sign(path)) {
        prerequisites[..=plain].rotate_right(1);
        return Ok(());
    }
    let program = std::env::current_exe().about(Path::new("spvmin's own path"))?;
    if has_equals_sign(&program) {
        return Err(Failure::of(
            &program,
            "a depfile needs this name, or an input's, to be without '='",
        ));
    }
    prerequisites.insert(0, program);
    Ok(())
}

/// A path that starts with `=`, and leads to `file` once Ninja has cancelled each `..` against
/// what precedes it.
fn alias_of(file: &Path) -> Outcome<Vec<u8>> {
    let mut alias = b"=/../".to_vec();
    if cfg!(unix) && file.is_absolute() {
        let working_folder = std::env::current_dir().about(Path::new("."))?;
        let depth = working_folder.components().count();
        alias.extend(b"../".repeat(depth));
    }
    for byte in spell(file)? {
        // Within a path, Make no longer takes the colon for a drive's.
        if cfg!(windows) && byte == b':' {
            alias.push(b'\\');
        }
        alias.push(byte);
    }
    Ok(alias)
}

fn push_empty_rules(text: &mut Vec<u8>, alias: &[u8], prerequisites: Vec<Vec<u8>>) {
    let mut with_equals_sign = Vec::new();
    for name in prerequisites {
        if name.contains(&b'=') {
            with_equals_sign.push(name);
        } else {
            push_rule(text, &[name], &[]);
        }
    }
    if !with_equals_sign.is_empty() {
        push_rule_through_variable(text, alias, &with_equals_sign, &[]);
    }
}

fn push_rule(text: &mut Vec<u8>, targets: &[Vec<u8>], prerequisites: &[Vec<u8>]) {
    text.extend(targets.join(BETWEEN_TARGETS.as_bytes()));
    text.push(b':');
    for name in prerequisites {
        text.extend(BEFORE_PREREQUISITE.as_bytes());
        text.extend(name);
    }
    text.push(b'\n');
}

fn push_rule_through_variable(
    text: &mut Vec<u8>,
    alias: &[u8],
    targets: &[Vec<u8>],
    prerequisites: &[Vec<u8>],
) {
    text.push(b'`');
    text.extend(alias);
    for name in targets {
        text.extend(BETWEEN_TARGETS.as_bytes());
        text.extend(name);
    }
    text.extend(b" #:\n");
    push_rule(text, &[b"$`".into()], prerequisites);
}
