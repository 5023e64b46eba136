//! How the bindings, locations, push constants and SpecIds of two modules differ.

use super::members;
use crate::cli::commands::diff::matching::Matching;
use crate::hash::{Map, Set};
use crate::reflection::{Function, Reflection, Slot, Variable};
use crate::spirv::Id;

/// Finds each variable's partner: by its name, or else by the code that uses it, or else by its
/// slot. The slot cannot come first, or two textures that swap bindings would go unnoticed.
pub fn pair<'a>(
    old: &'a Reflection,
    new: &'a Reflection,
    functions: &Matching<'_, Function>,
    is_equivalent: bool,
) -> Matching<'a, Variable> {
    let mut matching = Matching::new(&old.interface, &new.interface);
    // Equivalent modules use the same slots in the same way, whatever the names say.
    if !is_equivalent {
        matching
            .pair_by(|variable| Some((variable.name.as_ref()?, variable.slot, variable.layout)));
        matching.pair_by(|variable| Some((variable.name.as_ref()?, variable.slot)));
        matching.pair_by(|variable| Some((variable.name.as_ref()?, variable.slot.kind())));

        let successors = successors(functions);
        matching.pair_by_each(
            |variable| Some((*successors.get(&variable.id)?, variable.slot.kind())),
            |variable| Some((variable.id, variable.slot.kind())),
        );
    }
    matching.pair_by(|variable| Some((variable.slot, variable.layout, variable.is_used)));
    matching.pair_by(|variable| Some((variable.slot, variable.layout)));
    matching.pair_by(|variable| Some(variable.slot));

    // Two variables whose names differ are not one that has moved.
    let has_names = |module: &Reflection| module.interface.iter().any(|one| one.name.is_some());
    if !(has_names(old) && has_names(new)) {
        matching.pair_by(|variable| Some((variable.slot.kind(), variable.layout)));
    }
    matching
}

/// For each old global, the new one that takes its place in the code. It is empty unless all the
/// code has kept its shape and agrees on every global.
fn successors(functions: &Matching<'_, Function>) -> Map<Id, Id> {
    let mut successors = Map::default();
    let mut taken = Set::default();
    if !functions.removed.is_empty() || !functions.added.is_empty() {
        return successors;
    }
    for &(old, new) in &functions.pairs {
        if old.shape != new.shape {
            return Map::default();
        }
        for (&old_global, &new_global) in old.globals.iter().zip(&new.globals) {
            let agrees = match successors.insert(old_global, new_global) {
                Some(earlier) => earlier == new_global,
                None => taken.insert(new_global),
            };
            if !agrees {
                return Map::default();
            }
        }
    }
    successors
}

pub fn differences(matching: &Matching<'_, Variable>, is_equivalent: bool) -> Vec<String> {
    let new_slots: Set<Slot> = matching.pairs.iter().map(|(_, new)| new.slot).collect();
    let mut lines = Vec::new();
    for &(old, new) in &matching.pairs {
        let label = label_of_pair(old, new);
        if old.slot != new.slot {
            // Code that uses one variable for another looks the same as the two swapping slots.
            let is_unnamed = old.name.is_none() || new.name.is_none();
            let is_guess = is_unnamed && new_slots.contains(&old.slot);
            let remark = if is_guess {
                ", or the code uses that instead"
            } else {
                ""
            };
            lines.push(format!("{label}: moved to {}{remark}", new.slot));
        }
        // Only the members show two that swap names, or what lies behind a buffer address.
        if old.layout != new.layout || !is_equivalent {
            let changes = layout_differences(old, new).into_iter();
            lines.extend(changes.map(|change| format!("{label}: {change}")));
        }
    }
    for variable in &matching.removed {
        lines.push(one_sided(variable, "removed"));
    }
    for variable in &matching.added {
        lines.push(one_sided(variable, "added"));
    }
    lines
}

/// A default is code and not interface: the host sets the constant as before.
pub fn changed_defaults(matching: &Matching<'_, Variable>) -> Vec<String> {
    let mut lines = Vec::new();
    for &(old, new) in &matching.pairs {
        if let Some(before) = &old.default
            && let Some(after) = &new.default
            && before != after
        {
            let label = label_of_pair(old, new);
            lines.push(format!("{label}: default {before} -> {after}"));
        }
    }
    lines
}

pub fn label(variable: &Variable, name: Option<&String>) -> String {
    match name {
        Some(name) => format!("{name} ({})", variable.slot),
        None => variable.slot.to_string(),
    }
}

fn label_of_pair(old: &Variable, new: &Variable) -> String {
    label(old, new.name.as_ref().or(old.name.as_ref()))
}

fn one_sided(variable: &Variable, verb: &str) -> String {
    let label = label(variable, variable.name.as_ref());
    let remark = if variable.is_used {
        ""
    } else {
        "; no code uses it"
    };
    format!("{label}: {verb} ({}){remark}", variable.description)
}

fn layout_differences(old: &Variable, new: &Variable) -> Vec<String> {
    let mut lines = Vec::new();
    if old.description != new.description {
        lines.push(format!("{} -> {}", old.description, new.description));
    }
    lines.extend(members::differences(&old.members, &new.members));
    if lines.is_empty() && old.layout != new.layout {
        lines.push("its type has changed".into());
    }
    lines
}
