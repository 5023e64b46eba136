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

use crate::analyses::Blocks;
use crate::editor::{Editor, Visits};
use crate::hash::{self, Map};
use survey::Survey;
use walk::Walk;

/// The functions in which the pass has nothing left to do.
#[derive(Default)]
struct Forwarded(Visits);

pub fn forward_loads_and_stores(editor: &mut Editor<'_>) {
    editor.with_table(forward_in_changed_functions);
}

fn forward_in_changed_functions(editor: &mut Editor<'_>, Forwarded(visits): &mut Forwarded) {
    let mut survey = None;
    let mut blocks = Blocks::structural();
    let mut chains = Map::default();
    let mut now = 0;
    editor.edit_functions(|editor, body| {
        if !editor.visit(visits, body[0]) {
            return;
        }
        let survey = survey.get_or_insert_with(|| Survey::new(editor));
        let first_own = survey.pointers.len();
        survey.take_in(editor, body);
        // The editor's graph would take another sweep over the whole body.
        blocks.analyse(editor, &survey.skeleton);

        hash::reset(&mut chains, body.len());
        let mut walk = Walk::new(editor, &blocks, &mut survey.pointers, &mut chains, now);
        for block in blocks.dominators_first() {
            walk.through(block, survey.events.of_block(block));
        }
        now = walk.now();

        unread::remove_unread(editor, &mut survey.pointers, first_own, survey.events.all());
    });
}
