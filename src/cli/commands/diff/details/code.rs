//! How the functions of two modules differ.

use std::cmp::Reverse;

use super::{size_change, variables};
use crate::cli::commands::diff::matching::Matching;
use crate::cli::console::{count, grouped};
use crate::hash::{Map, Set};
use crate::reflection::{Constant, Function, Reflection, Variable};
use crate::spirv::Id;

/// How many constants are named for one function.
const MAX_CONSTANTS: usize = 8;

pub fn pair_functions<'a>(
    old: &'a Reflection,
    new: &'a Reflection,
    is_equivalent: bool,
) -> Matching<'a, Function> {
    let mut matching = Matching::new(&old.functions, &new.functions);
    // Between equivalent modules, functions may have swapped names without any change to the code.
    if is_equivalent {
        matching.pair_by(|function| Some((function.shape, &function.constants)));
    }
    matching.pair_by(|function| function.name.as_ref());
    matching.pair_by(|function| Some((function.shape, &function.constants)));
    matching.pair_by(|function| Some(function.shape));
    // A function whose parameters have changed keeps only the start of its name.
    matching.pair_by(|function| function.name.as_ref().map(|_| function.label()));

    let is_all_named = |module: &Reflection| module.functions.iter().all(|one| one.name.is_some());
    if !(is_all_named(old) && is_all_named(new)) {
        matching.pair_by(|function| Some(function.signature));
    }
    matching
}

/// The function whose size has changed most comes first.
pub fn differences(matching: &Matching<'_, Function>) -> Vec<String> {
    let mut by_size = Vec::new();
    for &(old, new) in &matching.pairs {
        let label = if new.name.is_some() {
            new.label()
        } else {
            old.label()
        };
        for change in changes(old, new) {
            let size = old.size.abs_diff(new.size);
            by_size.push((size, format!("function {label}: {change}")));
        }
    }
    for (functions, verb) in [(&matching.removed, "removed"), (&matching.added, "added")] {
        for function in functions {
            let label = function.label();
            let line = format!(
                "function {label}: {verb} ({} bytes)",
                grouped(function.size)
            );
            by_size.push((function.size, line));
        }
    }
    by_size.sort_by_key(|&(size, _)| Reverse(size));
    by_size.into_iter().map(|(_, line)| line).collect()
}

/// Where a function has kept its shape, but uses another variable or calls another function.
pub fn changed_uses(
    functions: &Matching<'_, Function>,
    variables: &Matching<'_, Variable>,
) -> Vec<String> {
    let mut partners: Map<Id, Id> = Map::default();
    let mut labels: Map<Id, String> = Map::default();
    for &(old, new) in &variables.pairs {
        partners.insert(old.id, new.id);
        labels.insert(new.id, variables::label(new, new.name.as_ref()));
    }
    for &(old, new) in &functions.pairs {
        partners.insert(old.id, new.id);
        labels.insert(new.id, format!("function {}", new.label()));
    }

    let mut lines = Vec::new();
    for &(old, new) in functions
        .pairs
        .iter()
        .filter(|(old, new)| old.shape == new.shape)
    {
        for (old_global, used) in old.globals.iter().zip(&new.globals) {
            if let Some(expected) = partners.get(old_global)
                && expected != used
                && let Some(now) = labels.get(used)
            {
                let before = &labels[expected];
                lines.push(format!(
                    "function {}: uses {now} in place of {before}",
                    new.label()
                ));
            }
        }
    }
    lines
}

fn changes(old: &Function, new: &Function) -> Vec<String> {
    if old.shape == new.shape {
        return capped(replaced_constants(old, new));
    }

    let mut line = if old.size == new.size {
        format!("changed, still {} bytes", grouped(new.size))
    } else {
        size_change(old.size, new.size)
    };
    for (verb, constants) in [
        ("no longer uses", only_in(old, new)),
        ("now uses", only_in(new, old)),
    ] {
        if !constants.is_empty() {
            line += &format!("; {verb} {}", capped(constants).join(", "));
        }
    }
    vec![line]
}

/// In functions of one shape, the constants pair up by position.
fn replaced_constants(old: &Function, new: &Function) -> Vec<String> {
    let mut seen = Set::default();
    let mut lines = Vec::new();
    for (before, after) in old.constants.iter().zip(&new.constants) {
        if before == after || !seen.insert((before, after)) {
            continue;
        }
        if before.text == after.text {
            lines.push(format!("constant {} has changed", before.text));
        } else {
            lines.push(format!("constant {} -> {}", before.text, after.text));
        }
    }
    lines
}

/// The constants that `other` does not use.
fn only_in(function: &Function, other: &Function) -> Vec<String> {
    let mut seen: Set<&Constant> = other.constants.iter().collect();
    let mut texts = Vec::new();
    for constant in &function.constants {
        if seen.insert(constant) {
            texts.push(constant.text.to_string());
        }
    }
    texts
}

fn capped(mut lines: Vec<String>) -> Vec<String> {
    if lines.len() > MAX_CONSTANTS {
        let rest = count(lines.len() - MAX_CONSTANTS, "more constant");
        lines.truncate(MAX_CONSTANTS);
        lines.push(format!("and {rest}"));
    }
    lines
}
