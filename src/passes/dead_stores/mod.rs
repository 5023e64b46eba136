//! Removes the stores that every path overwrites before anything can read them.
//!
//! In memory that only this invocation sees, that is a backward flow over the blocks: a store is dead if, on every way
//! onward, a store to the same place or around it comes before any read of that place. A local also ends with its
//! function. A back edge counts as a read, and so does any instruction with unknown effects, such as a call or a barrier.
//!
//! In other memory, a store is dead only if its block stores through the same pointer again, with no effect and no load
//! that could see it in between.

mod places;

use crate::analyses::effects::Effect;
use crate::analyses::{UseCounts, are_disjoint};
use crate::editor::Editor;
use crate::spirv::{Id, Op};
use places::{PlaceSet, Places};

/// How many of a block's later stores are remembered.
const MAX_POINTERS: usize = 16;

struct Walk<'a, 'm> {
    editor: &'a mut Editor<'m>,
    body: &'a [Id],
    places: &'a Places,
    /// The places whose content at this point is never read.
    dead: PlaceSet,
    /// The pointers that this block goes on to store through, before anything can read them.
    overwritten: Vec<Id>,
    /// These are counted only once a store has gone.
    uses: &'a mut UseCounts,
    has_counts: bool,
}

pub fn remove_dead_stores(editor: &mut Editor<'_>, body: &[Id]) {
    let stores: Vec<Id> = body
        .iter()
        .copied()
        .filter(|&id| is_ordinary_store(editor, id))
        .collect();
    let places = &Places::new(editor, &stores);
    if stores.len() < 2 && places.locals() == 0 {
        return;
    }
    let blocks = editor.blocks(body);
    editor.with_table(|editor, uses| {
        let mut walk = Walk {
            editor,
            body,
            places,
            dead: 0,
            overwritten: Vec::new(),
            uses,
            has_counts: false,
        };
        // The target of a back edge has not been visited yet, so nothing is dead on entry to it.
        let mut dead_on_entry: Vec<PlaceSet> = vec![0; blocks.len()];
        for &block in blocks.reverse_postorder().iter().rev() {
            let after = blocks
                .successors(block)
                .iter()
                .map(|next| dead_on_entry[next.index()]);
            walk.dead = after
                .reduce(|left, right| left & right)
                .unwrap_or(places.locals());
            walk.overwritten.clear();
            body[blocks.span(block)]
                .iter()
                .rev()
                .for_each(|&id| walk.step_back(id));
            dead_on_entry[block.index()] = walk.dead;
        }
    });
}

fn is_ordinary_store(editor: &Editor<'_>, id: Id) -> bool {
    editor.op(id) == Op::Store && !editor.get(id).is_special_access() && !editor.may_be_volatile(id)
}

impl Walk<'_, '_> {
    fn step_back(&mut self, id: Id) {
        if is_ordinary_store(self.editor, id) {
            return self.store(id);
        } else if self.has_counts && self.uses.of(id) == 0 && self.editor.is_removable(id) {
            // A load that fed only a dead store would keep the store before it alive until the next run.
            return self.remove(id);
        } else if self.dead == 0 && self.overwritten.is_empty() {
            return;
        }
        let (editor, inst) = (&*self.editor, self.editor.get(id));
        match editor.effect(id) {
            Effect::Pure => {}
            Effect::Observes if inst.op == Op::Load => {
                self.dead &= !self.places.read_by(editor, inst.pointer());
                self.overwritten
                    .retain(|&pointer| are_disjoint(editor, pointer, inst.pointer()));
            }
            // A texel buffer can be the same memory as a storage buffer, but not as a tracked place.
            Effect::Observes => self.overwritten.clear(),
            _ if inst.op.is_plain_control_flow()
                || matches!(inst.op, Op::LoopMerge | Op::Return | Op::ReturnValue) => {}
            Effect::Unknown => {
                self.dead = 0;
                self.overwritten.clear();
            }
        }
    }

    fn store(&mut self, id: Id) {
        let pointer = self.editor.get(id).pointer();
        let (own, within) = self.places.written_by(pointer);
        if self.dead & own != 0 || self.overwritten.contains(&pointer) {
            self.remove(id);
        } else {
            self.overwritten
                .drain(..self.overwritten.len().saturating_sub(MAX_POINTERS));
            self.overwritten.push(pointer);
        }
        self.dead |= within;
    }

    fn remove(&mut self, id: Id) {
        if !std::mem::replace(&mut self.has_counts, true) {
            self.uses.count(self.editor, self.body);
        }
        self.uses.drop_uses_by(self.editor, id);
        self.editor.remove(id);
    }
}
