//! Forwards values from stores and earlier loads to later loads, and removes the stores that
//! nothing can read.
//!
//! A load gives way to a known value in three cases:
//! - the memory is read-only, and an equal load dominates this one;
//! - it is a local that does not escape, whose only store dominates the load;
//! - it is this invocation's own memory, accessed earlier in the block, and nothing since could
//!   have written it.
//!
//! Two pointers are the same only if they are the same id, once equal access chains have been
//! merged. A store to any part of a variable forgets all of it, so dynamic indices and overlapping
//! parts need no reasoning. Buffers and workgroup memory are never tracked. A volatile access, or a
//! decoration that would be lost, stops the forwarding.

mod pointers;
mod survey;
mod unread;
mod walk;

use crate::editor::Editor;
use crate::hash::{self, Map};
use crate::spirv::Id;
use pointers::PointerId;
use survey::Survey;
use walk::Walk;

/// Their memory serves one function after another.
#[derive(Default)]
struct Tables {
    survey: Survey,
    /// The latest access chain with each digest.
    chains: Map<u64, PointerId>,
}

pub fn forward_loads_and_stores(editor: &mut Editor<'_>, body: &[Id]) {
    editor.with_table(|editor, Tables { survey, chains }| {
        survey.take_in(editor, body);
        let tracks_nothing = survey.pointers.len() == 1;
        if tracks_nothing {
            return;
        }

        let blocks = &editor.nesting(body).blocks;
        hash::reset(chains, body.len());
        let mut walk = Walk::new(editor, blocks, &mut survey.pointers, chains);
        for block in blocks.dominators_first() {
            walk.through(block, survey.events.of_block(block));
        }
        unread::remove_unread(editor, &mut survey.pointers, survey.events.all());
    });
}
