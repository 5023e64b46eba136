//! Goes through one function's events, dominators first, and merges its chains, loads and stores.

use super::pointers::{KnownValue, NEVER, PointerId, Time, TrackedPointer};
use super::survey::{Event, EventKind};
use crate::analyses::{Block, Blocks, Memory, Traits};
use crate::editor::Editor;
use crate::hash::{Digest, Map};
use crate::spirv::Id;
use crate::workarounds::naga;

pub struct Walk<'a, 'm> {
    editor: &'a mut Editor<'m>,
    blocks: &'a Blocks,
    pointers: &'a mut [TrackedPointer],
    /// The latest access chain with each digest.
    chains: &'a mut Map<u64, PointerId>,
    block: Block,
    now: Time,
    block_began: Time,
    /// The time of the latest `EventKind::Clobber`.
    clobbered_at: Time,
}

impl<'a, 'm> Walk<'a, 'm> {
    pub fn new(
        editor: &'a mut Editor<'m>,
        blocks: &'a Blocks,
        pointers: &'a mut [TrackedPointer],
        chains: &'a mut Map<u64, PointerId>,
    ) -> Self {
        Self {
            editor,
            blocks,
            pointers,
            chains,
            block: Block::ENTRY,
            now: NEVER,
            block_began: NEVER,
            clobbered_at: NEVER,
        }
    }

    fn tick(&mut self) -> Time {
        self.now += 1;
        self.now
    }

    pub fn through(&mut self, block: Block, events: &[Event]) {
        self.block = block;
        self.block_began = self.tick();
        for event in events {
            let pointer = self.pointers[event.pointer].merged_into;
            match event.kind {
                EventKind::Load => self.load(event.id, pointer),
                EventKind::Store => self.store(event.id, pointer),
                EventKind::Chain => self.chain(event.id, pointer),
                EventKind::Clobber => self.clobbered_at = self.tick(),
            }
        }
    }

    /// Merges an access chain with an equal one that is in scope.
    fn chain(&mut self, id: Id, chain: PointerId) {
        self.editor.refresh(id);
        let base = self.pointers[self.pointers[chain].base].merged_into;
        self.pointers[chain].base = base;
        self.pointers[chain].defined_in = self.block;

        let inst = self.editor.get(id);
        let key = Digest::of(inst.result_type().word())
            .with_all(inst.operands().iter().copied())
            .finish();
        let earlier = *self.chains.entry(key).or_insert(chain);
        if earlier == chain {
            return;
        }
        if !self.can_stand_for(&self.pointers[earlier], id) {
            self.chains.insert(key, chain);
            return;
        }

        self.editor.replace(id, self.pointers[earlier].id);
        self.pointers[chain].merged_into = earlier;
        self.pointers[earlier].readers += self.pointers[chain].readers;
        self.pointers[base].lose_reader();
    }

    /// Whether an earlier access chain is equal to `chain`, and may be used in the block at hand.
    fn can_stand_for(&self, earlier: &TrackedPointer, chain: Id) -> bool {
        let module = self.editor.module();
        let reaches_here = earlier.defined_in == self.block
            || (naga::sees_pointer(self.blocks, earlier.defined_in, self.block)
                && self.editor.types().is_plain(module.pointee_of(chain)));
        reaches_here
            && module.get(chain).computes_like(module.get(earlier.id))
            && self.editor.decorations().same(module, earlier.id, chain)
    }

    /// The time since which the walk has seen every access to this variable.
    fn watched_since(&self, variable: &TrackedPointer) -> Time {
        if variable.memory == Memory::NonEscaping {
            self.block_began
        } else {
            self.block_began.max(self.clobbered_at)
        }
    }

    fn load(&mut self, id: Id, from: PointerId) {
        let pointer = &self.pointers[from];
        let root = pointer.root;
        let is_known = self.reads_known_value(id, pointer);
        if is_known && let Some(value) = self.stand_in(id, pointer) {
            self.pointers[from].lose_reader();
            self.editor.replace(id, value);
            return;
        }

        let now = self.tick();
        self.pointers[root].read_at = now;
        if !is_known {
            self.learn(from, id);
        }
    }

    /// Whether a load in the block at hand gives the value that is known for its pointer.
    fn reads_known_value(&self, load: Id, pointer: &TrackedPointer) -> bool {
        let known = pointer.known;
        if known.time == NEVER {
            return false;
        }
        let variable = &self.pointers[pointer.root];
        let dominates_load = || self.blocks.dominates(known.block, self.block);

        if variable.memory == Memory::ReadOnly {
            // Images and samplers have to be used in the block that loads them.
            let may_leave_block = || self.editor.types().is_plain(self.editor.type_of(load));
            return known.block == self.block || (dominates_load() && may_leave_block());
        }
        let is_stored_once = variable.memory == Memory::NonEscaping && variable.stores == 1;
        if is_stored_once && pointer.knows_stored_value() && dominates_load() {
            return true;
        }
        known.time > self.watched_since(variable) && known.time >= variable.written_at
    }

    /// The value that is known for a load's pointer, unless a decoration or its type forbids it.
    fn stand_in(&self, load: Id, pointer: &TrackedPointer) -> Option<Id> {
        let module = self.editor.module();
        let decorations = self.editor.decorations();
        let value = module.replacement(pointer.known.value);
        let decorations_agree = if pointer.knows_stored_value() {
            decorations.allow_replacing(load) && !decorations.traits(value).any(Traits::ROUNDED)
        } else {
            decorations.same(module, value, load)
        };
        (decorations_agree && module.type_of(value) == module.type_of(load)).then_some(value)
    }

    fn store(&mut self, id: Id, to: PointerId) {
        let now = self.tick();
        let pointer = &self.pointers[to];
        let root = pointer.root;
        let variable = &self.pointers[root];
        let unread_since = self.watched_since(variable).max(variable.read_at);
        if pointer.stored_at > unread_since {
            self.editor.remove(pointer.last_store);
            self.pointers[root].stores = self.pointers[root].stores.saturating_sub(1);
        }

        self.pointers[root].written_at = now;
        self.pointers[to].last_store = id;
        self.pointers[to].stored_at = now;
        self.learn(to, self.editor.get(id).stored_value());
    }

    /// Records what a pointer points at, here and now.
    fn learn(&mut self, pointer: PointerId, value: Id) {
        self.pointers[pointer].known = KnownValue {
            value,
            time: self.now,
            block: self.block,
        };
    }
}
