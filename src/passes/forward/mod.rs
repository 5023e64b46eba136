//! Forwards values from stores and earlier loads to later loads, and removes the stores that nothing can read.
//!
//! A load gives way to a known value in three cases:
//! - the memory is read-only, and an equal load dominates this one;
//! - it is a local that does not escape, whose only store dominates the load;
//! - it is this invocation's own memory, accessed earlier in the block, and nothing since could have written it.
//!
//! Two pointers are the same place only if they are the same id, once equal access chains have been merged. A store to
//! any part of a variable forgets all of it, so dynamic indices and overlapping parts need no reasoning. Buffers and
//! workgroup memory are never tracked. A volatile access, or a decoration that would be lost, stops the forwarding.

mod survey;

use crate::analyses::{Block, Blocks, Memory, Traits};
use crate::editor::{Editor, Visits};
use crate::hash::{self, Digest, Map};
use crate::spirv::Id;
use survey::{Event, Kind, Place, PlaceId, Survey};

/// Orders the events of the walk. It only ever grows, so old entries need no clearing.
type Time = u32;

/// The functions in which the pass has nothing left to do.
#[derive(Default)]
struct Forwarded(Visits);

pub fn forward_loads_and_stores(editor: &mut Editor<'_>) {
    editor.with_table(forward_in_changed_functions);
}

fn forward_in_changed_functions(editor: &mut Editor<'_>, Forwarded(visits): &mut Forwarded) {
    let (mut survey, mut blocks, mut chains, mut now) =
        (None, Blocks::structural(), Map::default(), 0);
    editor.edit_functions(|editor, body| {
        if !editor.visit(visits, body[0]) {
            return;
        }
        let survey = survey.get_or_insert_with(|| Survey::new(editor));
        let first_own = survey.places.len();
        survey.take_in(editor, body);
        // The editor's graph would take another sweep over the whole body.
        blocks.analyse(editor, &survey.skeleton);
        hash::reset(&mut chains, body.len());
        let mut walk = Walk {
            editor,
            blocks: &blocks,
            places: &mut survey.places,
            chains: &mut chains,
            block: Block::ENTRY,
            now,
            began: now,
            block_began: now,
            clobbered_at: now,
        };
        for block in blocks.dominators_first() {
            walk.through(
                block,
                &survey.events
                    [survey.block_starts[block.index()]..survey.block_starts[block.index() + 1]],
            );
        }
        now = walk.now;
        remove_unread(editor, &mut survey.places, first_own, &survey.events);
    });
}

/// One function's events, dominators first.
struct Walk<'a, 'm> {
    editor: &'a mut Editor<'m>,
    blocks: &'a Blocks,
    places: &'a mut [Place],
    /// The latest access chain with each digest.
    chains: &'a mut Map<u64, PlaceId>,
    block: Block,
    now: Time,
    began: Time,
    block_began: Time,
    /// When something last might have read or written `Memory::PerInvocation` through a pointer that is not tracked.
    clobbered_at: Time,
}

impl Walk<'_, '_> {
    fn tick(&mut self) -> Time {
        self.now += 1;
        self.now
    }

    fn through(&mut self, block: Block, events: &[Event]) {
        (self.block, self.block_began) = (block, self.tick());
        for &Event { kind, id, place } in events {
            let place = self.places[place].merged_into;
            match kind {
                Kind::Load => self.load(id, place),
                Kind::Store => self.store(id, place),
                Kind::Chain => self.chain(id, place),
                Kind::Clobber => self.clobbered_at = self.tick(),
            }
        }
    }

    /// Merges an access chain with an equal one that is in scope.
    fn chain(&mut self, id: Id, place: PlaceId) {
        self.editor.refresh(id);
        let base = self.places[self.places[place].base].merged_into;
        (self.places[place].base, self.places[place].defined_in) = (base, self.block);
        let (module, inst) = (self.editor.module(), self.editor.get(id));
        let key = Digest::of(inst.result_type().word())
            .with_all(inst.operands().iter().copied())
            .finish();
        let latest = self.chains.entry(key).or_insert(place);
        let (earlier, other) = (&self.places[*latest], module.get(self.places[*latest].id));
        let reaches = || {
            earlier.defined_in == self.block
                || (self.blocks.is_in_scope(earlier.defined_in, self.block)
                    && self.editor.types().is_plain(module.pointee_of(id)))
        };
        if *latest != place
            && reaches()
            && inst.computes_like(other)
            && self.editor.decorations().same(module, earlier.id, id)
        {
            self.editor.replace(id, earlier.id);
            self.places[place].merged_into = *latest;
            self.places[*latest].readers += self.places[place].readers;
            self.places[base].lose_reader();
        } else {
            *latest = place;
        }
    }

    /// The time since which the walk has seen every access to this variable.
    fn watched_since(&self, variable: &Place) -> Time {
        if variable.memory == Memory::NonEscaping {
            self.block_began
        } else {
            self.block_began.max(self.clobbered_at)
        }
    }

    fn load(&mut self, id: Id, from: PlaceId) {
        let (module, place) = (self.editor.module(), &self.places[from]);
        let (root, variable) = (place.root, &self.places[place.root]);
        let was_stored = place.known_at == place.stored_at;
        let dominates = || self.blocks.dominates(place.block, self.block);
        let is_known = place.known_at > self.began
            && match variable.memory {
                // Images and samplers have to be used in the block that loads them.
                Memory::ReadOnly => {
                    place.block == self.block
                        || (dominates() && self.editor.types().is_plain(module.type_of(id)))
                }
                Memory::NonEscaping if variable.stores == 1 && was_stored && dominates() => true,
                _ => {
                    place.known_at > self.watched_since(variable)
                        && place.known_at >= variable.written_at
                }
            };
        if is_known {
            let value = module.replacement(place.value);
            let fits = if was_stored {
                self.editor.decorations().allow_replacing(id)
                    && !self.editor.decorations().traits(value).any(Traits::ROUNDED)
            } else {
                self.editor.decorations().same(module, value, id)
            };
            if fits && module.type_of(value) == module.type_of(id) {
                self.places[from].lose_reader();
                return self.editor.replace(id, value);
            }
        }
        let now = self.tick();
        self.places[root].read_at = now;
        if !is_known {
            let place = &mut self.places[from];
            (place.value, place.known_at, place.block) = (id, now, self.block);
        }
    }

    fn store(&mut self, id: Id, to: PlaceId) {
        let (now, value) = (self.tick(), self.editor.get(id).stored_value());
        let Place {
            root,
            last_store,
            stored_at,
            ..
        } = self.places[to];
        let overwrites = stored_at
            > self
                .watched_since(&self.places[root])
                .max(self.places[root].read_at);
        let variable = &mut self.places[root];
        variable.written_at = now;
        if overwrites {
            variable.stores = variable.stores.saturating_sub(1);
            self.editor.remove(last_store);
        }
        let place = &mut self.places[to];
        (place.value, place.known_at, place.block) = (value, now, self.block);
        (place.last_store, place.stored_at) = (id, now);
    }
}

/// Removes the locals that do not escape and are no longer read, with their stores, and the access chains left unused. The
/// function's own places start at `first`.
fn remove_unread(editor: &mut Editor<'_>, places: &mut [Place], first: usize, events: &[Event]) {
    let own = (first..places.len()).rev().map(PlaceId::at);
    // A chain that is only stored through does not read its base.
    for id in own.clone() {
        let Place {
            base,
            readers,
            merged_into,
            ..
        } = places[id];
        if readers == 0 && merged_into == id {
            places[base].lose_reader();
        }
    }
    let is_unread =
        |variable: &Place| variable.memory == Memory::NonEscaping && variable.readers == 0;
    for store in events.iter().filter(|event| event.kind == Kind::Store) {
        let target = places[store.place].merged_into;
        if is_unread(&places[places[target].root]) {
            editor.remove(store.id);
        } else if !editor.is_removed(store.id) {
            places[target].is_written_through = true;
        }
    }
    for id in own {
        let place = places[id];
        let is_unused = if place.root == id {
            is_unread(&place)
        } else {
            place.readers == 0 && !place.is_written_through
        };
        if is_unused {
            editor.remove(place.id);
        } else if place.merged_into == id {
            places[place.base].is_written_through = true;
        }
    }
}
