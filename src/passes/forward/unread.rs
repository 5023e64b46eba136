//! Removes the locals that do not escape and are no longer read, with their stores, and the access
//! chains left unused.

use super::pointers::{PointerId, TrackedPointer};
use super::survey::{Event, EventKind};
use crate::analyses::Memory;
use crate::editor::Editor;

pub fn remove_unread(editor: &mut Editor<'_>, pointers: &mut [TrackedPointer], events: &[Event]) {
    // In reverse, each chain comes before its base.
    let own = (1..pointers.len()).rev().map(PointerId::at);

    // A chain that is only stored through does not read its base.
    for id in own.clone() {
        let pointer = pointers[id];
        if pointer.readers == 0 && pointer.merged_into == id {
            pointers[pointer.base].lose_reader();
        }
    }

    for store in events.iter().filter(|event| event.kind == EventKind::Store) {
        let target = pointers[store.pointer].merged_into;
        if is_unread_local(&pointers[pointers[target].root]) {
            editor.remove(store.id);
        } else if !editor.is_removed(store.id) {
            pointers[target].is_written_through = true;
        }
    }

    for id in own {
        let pointer = pointers[id];
        let is_variable = pointer.root == id;
        let is_unused = if is_variable {
            is_unread_local(&pointer)
        } else {
            pointer.readers == 0 && !pointer.is_written_through
        };
        if is_unused {
            editor.remove(pointer.id);
        } else if pointer.merged_into == id {
            pointers[pointer.base].is_written_through = true;
        }
    }
}

fn is_unread_local(variable: &TrackedPointer) -> bool {
    variable.memory == Memory::NonEscaping && variable.readers == 0
}
