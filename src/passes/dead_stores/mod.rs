//! Removes the stores that every path overwrites before anything can read them.
//!
//! In memory that only this invocation sees, that is a backward flow over the blocks: a store is
//! dead if, on every way onward, a store to the same location or around it comes before any read of
//! that location. A local also ends with its function. A back edge counts as a read, and so does
//! any instruction with unknown effects, such as a call or a barrier.
//!
//! In other memory, a store is dead only if its block stores through the same pointer again, with
//! no effect and no load that could see it in between.

mod locations;

use crate::analyses::effects::Effect;
use crate::analyses::{Blocks, are_disjoint};
use crate::editor::Editor;
use crate::spirv::{Id, Op};
use locations::{LocationSet, MemoryLocations, NO_LOCATIONS};

/// How many of a block's later stores are remembered, besides the nearest.
const MAX_POINTERS: usize = 16;

pub fn remove_dead_stores(editor: &mut Editor<'_>, body: &[Id]) {
    let stores: Vec<Id> = body
        .iter()
        .copied()
        .filter(|&id| is_ordinary_store(editor, id))
        .collect();
    let locations = MemoryLocations::new(editor, &stores);
    if stores.len() < 2 && locations.locals() == NO_LOCATIONS {
        return;
    }

    let blocks = editor.blocks(body);
    editor.count_uses(body);
    let mut walk = Walk {
        editor,
        body,
        locations: &locations,
        dead: NO_LOCATIONS,
        overwritten: Vec::new(),
        has_removed_store: false,
    };
    walk.run(&blocks);
}

fn is_ordinary_store(editor: &Editor<'_>, id: Id) -> bool {
    editor.op(id) == Op::Store && !editor.get(id).is_special_access() && !editor.may_be_volatile(id)
}

/// Control flow that reads no memory, though its effect counts as unknown.
fn only_transfers_control(op: Op) -> bool {
    op.is_plain_control_flow() || matches!(op, Op::LoopMerge | Op::Return | Op::ReturnValue)
}

/// The backward walk over one function.
struct Walk<'a, 'm> {
    editor: &'a mut Editor<'m>,
    body: &'a [Id],
    locations: &'a MemoryLocations,
    /// The locations whose content at this point is never read.
    dead: LocationSet,
    /// The pointers that this block goes on to store through, before anything can read them.
    overwritten: Vec<Id>,
    has_removed_store: bool,
}

impl Walk<'_, '_> {
    fn run(&mut self, blocks: &Blocks) {
        // The target of a back edge has not been visited yet, so nothing is dead on entry to it.
        let mut dead_on_entry = vec![NO_LOCATIONS; blocks.len()];
        for &block in blocks.reverse_postorder().iter().rev() {
            // A block without successors ends the function, and so the life of its locals.
            self.dead = blocks
                .successors(block)
                .iter()
                .map(|next| dead_on_entry[next.index()])
                .reduce(|left, right| left & right)
                .unwrap_or(self.locations.locals());
            self.overwritten.clear();
            for &id in self.body[blocks.span(block)].iter().rev() {
                self.step_back(id);
            }
            dead_on_entry[block.index()] = self.dead;
        }
    }

    fn step_back(&mut self, id: Id) {
        if is_ordinary_store(self.editor, id) {
            self.store(id);
        } else if self.is_left_unused(id) {
            // A load that fed only a dead store would keep the store before it alive until the next
            // run.
            self.editor.remove(id);
        } else if self.dead != NO_LOCATIONS || !self.overwritten.is_empty() {
            self.forget_what_is_read(id);
        }
    }

    fn is_left_unused(&self, id: Id) -> bool {
        self.has_removed_store && self.editor.uses().of(id) == 0 && self.editor.is_removable(id)
    }

    /// Takes what an instruction may read out of `dead` and `overwritten`.
    fn forget_what_is_read(&mut self, id: Id) {
        let editor = &*self.editor;
        let inst = editor.get(id);
        match editor.effect(id) {
            Effect::Pure => {}
            Effect::Observes if inst.op == Op::Load => {
                self.dead &= !self.locations.read_by(editor, inst.pointer());
                self.overwritten
                    .retain(|&pointer| are_disjoint(editor, pointer, inst.pointer()));
            }
            // A texel buffer can be the same memory as a storage buffer, but not as a tracked
            // location.
            Effect::Observes => self.overwritten.clear(),
            Effect::Unknown if only_transfers_control(inst.op) => {}
            Effect::Unknown => {
                self.dead = NO_LOCATIONS;
                self.overwritten.clear();
            }
        }
    }

    fn store(&mut self, id: Id) {
        let pointer = self.editor.get(id).pointer();
        let written = self.locations.written_by(pointer);
        let target_is_dead = self.dead & written.target != NO_LOCATIONS;
        if target_is_dead || self.overwritten.contains(&pointer) {
            self.editor.remove(id);
            self.has_removed_store = true;
        } else {
            if self.overwritten.len() > MAX_POINTERS {
                self.overwritten.remove(0);
            }
            self.overwritten.push(pointer);
        }
        self.dead |= written.covered;
    }
}
