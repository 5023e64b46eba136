//! Value numbering: replaces an instruction with an equal one that the walk has passed.
//!
//! A pure instruction gives way to an equal one, decorated alike, that dominates it. One that
//! observes its surroundings, such as a load, a derivative or an image sample, does so only within
//! a block and with no effect in between. A load may also pass stores to other memory. Subgroup
//! operations count as effects.

use super::{Folder, Point};
use crate::analyses::effects::Effect;
use crate::analyses::{Block, are_disjoint};
use crate::editor::Editor;
use crate::hash::Digest;
use crate::spirv::{Id, Op};
use crate::workarounds::naga;

/// How many stores may lie between two loads that are merged. It bounds the work, and how long a
/// value is kept.
const MAX_STORES_PASSED: usize = 16;

impl Folder<'_, '_> {
    #[inline]
    pub(super) fn reuse(&mut self, id: Id, effect: Effect) {
        let key = digest(self.editor, id);
        let latest = self.tables.latest.entry(key);
        if latest.is_none() {
            *latest = id;
            return;
        }
        let earlier = *latest;
        self.reuse_if_available(id, effect, earlier, key);
    }

    fn reuse_if_available(&mut self, id: Id, effect: Effect, earlier: Id, key: u64) {
        let Some(definition) = self.tables.definitions[earlier] else {
            return;
        };

        let inst = self.editor.get(id);
        let is_equal = inst.computes_like(self.editor.get(earlier))
            && self.editor.decorations().same(self.editor, earlier, id);
        let is_same_block = definition.block == self.here.block;
        let is_available = match effect {
            Effect::Pure => is_same_block || self.reaches_here(earlier, definition.block),
            _ if inst.op == Op::Load => {
                is_same_block && self.is_unchanged(inst.pointer(), definition)
            }
            _ => definition == self.here,
        };

        if is_equal && is_available {
            self.replace(id, earlier);
        } else {
            *self.tables.latest.entry(key) = id;
        }
    }

    /// For an untouched instruction. Equal instructions have the same operands, so a touched one
    /// cannot be its equal until the walk itself makes an edit.
    #[inline]
    pub(super) fn pass_over(&mut self, id: Id) {
        if self.has_edited {
            *self.tables.latest.entry(digest(self.editor, id)) = id;
        } else {
            self.tables.passed_over.push(id);
        }
    }

    /// From the first edit on, every instruction has to be among those that can be reused.
    pub(super) fn note_edit(&mut self) {
        self.has_edited = true;
        for id in self.tables.passed_over.drain(..) {
            *self.tables.latest.entry(digest(self.editor, id)) = id;
        }
    }

    /// Whether the only effects since a point in this block are stores that cannot touch `pointer`.
    fn is_unchanged(&self, pointer: Id, since: Point) -> bool {
        let effects = &self.tables.effects[since.effects as usize..];
        effects.len() <= MAX_STORES_PASSED
            && effects
                .iter()
                .all(|&effect| is_store_elsewhere(self.editor, effect, pointer))
    }

    /// Whether a value that another block defines may be used in this one.
    fn reaches_here(&mut self, value: Id, from: Block) -> bool {
        if !self.blocks.dominates(from, self.here.block) {
            return false;
        }
        if !self.editor.op(value).is_access_chain() {
            return self.editor.types().is_plain(self.editor.type_of(value));
        }
        if !self.editor.types().is_plain(self.editor.pointee_of(value)) {
            return false;
        }
        let nesting = self.editor.nesting(self.body);
        naga::sees_pointer(&nesting.blocks, from, self.here.block)
    }
}

/// A hash of all that an instruction has but its result id.
#[inline(always)]
fn digest(editor: &Editor<'_>, id: Id) -> u64 {
    let inst = editor.get(id);
    let op_and_type = u64::from(inst.op.0) << u32::BITS | u64::from(inst.result_type().word());
    Digest::of(op_and_type ^ editor.decorations().digest(id))
        .with_all(inst.operands().iter().copied())
        .finish()
}

/// Whether `id` is an ordinary store that cannot touch `pointer`.
fn is_store_elsewhere(editor: &Editor<'_>, id: Id, pointer: Id) -> bool {
    let store = editor.get(id);
    store.op == Op::Store
        && !store.is_special_access()
        && !editor.may_be_volatile(id)
        && are_disjoint(editor, store.pointer(), pointer)
}
