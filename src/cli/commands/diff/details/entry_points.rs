//! How the entry points of two modules differ.

use super::added_and_removed;
use crate::cli::commands::diff::matching::Matching;
use crate::hash::Map;
use crate::reflection::{EntryPoint, Reflection, Slot};
use crate::spirv::Id;

pub fn differences(old: &Reflection, new: &Reflection) -> Vec<String> {
    let mut matching = Matching::new(&old.entry_points, &new.entry_points);
    matching.pair_by(|entry_point| Some((entry_point.model, &entry_point.name)));
    matching.pair_by(|entry_point| Some(entry_point.model));

    // With one entry point, the module's own locations say it all.
    let has_several = matching.pairs.len() > 1;
    let old_slots = location_slots(old);
    let new_slots = location_slots(new);

    let mut lines = Vec::new();
    for &(old, new) in &matching.pairs {
        let label = label(old);
        if old.name != new.name {
            lines.push(format!("{label}: renamed to {}", new.name));
        }
        if old.workgroup_size != new.workgroup_size {
            let before = old.workgroup_size.as_deref().unwrap_or("none");
            let after = new.workgroup_size.as_deref().unwrap_or("none");
            lines.push(format!("{label}: workgroup size ({before}) -> ({after})"));
        }
        for line in added_and_removed(&old.modes, &new.modes) {
            lines.push(format!("{label}: execution mode {line}"));
        }
        if has_several {
            for line in added_and_removed(&listed(old, &old_slots), &listed(new, &new_slots)) {
                lines.push(format!("{label}: {line}"));
            }
        }
    }
    for entry_point in matching.removed {
        lines.push(format!("{}: removed", label(entry_point)));
    }
    for entry_point in matching.added {
        lines.push(format!("{}: added", label(entry_point)));
    }
    lines
}

fn label(entry_point: &EntryPoint) -> String {
    format!("{} entry point {}", entry_point.model, entry_point.name)
}

fn location_slots(module: &Reflection) -> Map<Id, Slot> {
    let slots = module
        .interface
        .iter()
        .map(|variable| (variable.id, variable.slot));
    slots
        .filter(|(_, slot)| matches!(slot, Slot::Location { .. }))
        .collect()
}

fn listed(entry_point: &EntryPoint, slots: &Map<Id, Slot>) -> Vec<String> {
    let known = entry_point.interface.iter().filter_map(|id| slots.get(id));
    known.map(Slot::to_string).collect()
}
