//! Forwards values from stores and earlier loads to later loads, and removes the stores that nothing can read.
//!
//! A load gives way to a known value in three cases:
//! - the memory is read-only, and an equal load dominates this one;
//! - it is a sealed local whose only store dominates the load;
//! - it is this invocation's own memory, accessed earlier in the block, and nothing since could have written it.
//!
//! Two pointers are the same place only if they are the same id, once equal access chains have been merged. A store to
//! any part of a variable forgets all of it, so dynamic indices and overlapping parts need no reasoning. Buffers and
//! workgroup memory are never tracked. A volatile access, or a decoration that would be lost, stops the forwarding.

mod survey;

use crate::hash::{self, Digest, Map};
use crate::maps::{Block, Blocks, Decorations, Memory, Traits, Types};
use crate::spirv::{Id, Module};
use survey::{Event, Kind, Place, PlaceId, Survey};

/// Orders the events of the walk. It only ever grows, so old entries need no clearing.
type Time = u32;

/// Leaves its replacements pending in the functions, and its removals outside them.
pub fn forward_loads_and_stores(module: &mut Module, decorations: &Decorations) {
    let types = Types::new(module, decorations);
    let mut survey = Survey::new(module, decorations, &types);
    let (mut blocks, mut chains, mut now) = (Blocks::structural(), Map::default(), 0);
    module.edit_bodies(|module, body| {
        let (first_own, revision) = (survey.places.len(), module.revision());
        survey.take_in(module, body);
        blocks.analyse(module, &survey.skeleton);
        hash::reset(&mut chains, body.len());
        let mut walk = Walk {
            module,
            decorations,
            types: &types,
            blocks: &blocks,
            places: &mut survey.places,
            chains: &mut chains,
            block: Block::ENTRY,
            now,
            began: now,
            block_began: now,
            disturbed_at: now,
        };
        for block in blocks.dominators_first() {
            walk.through(
                block,
                &survey.events[survey.block_starts[block.index()]..survey.block_starts[block.index() + 1]],
            );
        }
        now = walk.now;
        remove_unread(module, &mut survey.places, first_own, &survey.events);
        if module.revision() != revision {
            module.drop_removed(body);
        }
    });
}

/// One function's events, dominators first.
struct Walk<'a> {
    module: &'a mut Module,
    decorations: &'a Decorations,
    types: &'a Types,
    blocks: &'a Blocks,
    places: &'a mut [Place],
    /// The latest access chain with each digest.
    chains: &'a mut Map<u64, PlaceId>,
    block: Block,
    now: Time,
    began: Time,
    block_began: Time,
    /// When something last might have read or written `Memory::Own` behind our back.
    disturbed_at: Time,
}

impl Walk<'_> {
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
                Kind::Disturbance => self.disturbed_at = self.tick(),
            }
        }
    }

    /// Merges an access chain with an equal one that is in scope.
    fn chain(&mut self, id: Id, place: PlaceId) {
        self.module.refresh(id);
        let base = self.places[self.places[place].base].merged_into;
        (self.places[place].base, self.places[place].defined_in) = (base, self.block);
        let (module, inst) = (&*self.module, self.module.get(id));
        let key = Digest::of(inst.result_type().word()).with_all(inst.operands().iter().copied()).finish();
        let latest = self.chains.entry(key).or_insert(place);
        let (earlier, other) = (&self.places[*latest], module.get(self.places[*latest].id));
        let reaches = || {
            earlier.defined_in == self.block
                || (self.blocks.is_in_scope(earlier.defined_in, self.block)
                    && self.types.is_plain(module.pointee_of(id)))
        };
        if *latest != place && reaches() && inst.computes_like(other) && self.decorations.same(module, earlier.id, id) {
            self.module.replace(id, earlier.id);
            self.places[place].merged_into = *latest;
            self.places[*latest].readers += self.places[place].readers;
            self.places[base].lose_reader();
        } else {
            *latest = place;
        }
    }

    /// Since when every access to this variable has been in sight.
    fn watched_since(&self, variable: &Place) -> Time {
        if variable.memory == Memory::Sealed { self.block_began } else { self.block_began.max(self.disturbed_at) }
    }

    fn load(&mut self, id: Id, from: PlaceId) {
        let (module, place) = (&*self.module, &self.places[from]);
        let (root, variable) = (place.root, &self.places[place.root]);
        let was_stored = place.known_at == place.stored_at;
        let dominates = || self.blocks.dominates(place.block, self.block);
        let is_known = place.known_at > self.began
            && match variable.memory {
                // Images and samplers have to be used in the block that loads them.
                Memory::ReadOnly => {
                    place.block == self.block || (dominates() && self.types.is_plain(module.type_of(id)))
                }
                Memory::Sealed if variable.stores == 1 && was_stored && dominates() => true,
                _ => place.known_at > self.watched_since(variable) && place.known_at >= variable.written_at,
            };
        if is_known {
            let value = module.resolve(place.value);
            let fits = if was_stored {
                self.decorations.allow_replacing(id) && !self.decorations.traits(value).any(Traits::ROUNDED)
            } else {
                self.decorations.same(module, value, id)
            };
            if fits && module.type_of(value) == module.type_of(id) {
                self.places[from].lose_reader();
                return self.module.replace(id, value);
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
        let (now, value) = (self.tick(), self.module.get(id).stored_value());
        let Place { root, last_store, stored_at, .. } = self.places[to];
        let overwrites = stored_at > self.watched_since(&self.places[root]).max(self.places[root].read_at);
        let variable = &mut self.places[root];
        variable.written_at = now;
        if overwrites {
            variable.stores = variable.stores.saturating_sub(1);
            self.module.remove(last_store);
        }
        let place = &mut self.places[to];
        (place.value, place.known_at, place.block) = (value, now, self.block);
        (place.last_store, place.stored_at) = (id, now);
    }
}

/// Removes the sealed locals that are no longer read, with their stores, and the access chains left unused. The
/// function's own places start at `first`.
fn remove_unread(module: &mut Module, places: &mut [Place], first: usize, events: &[Event]) {
    let own = (first..places.len()).rev().map(PlaceId::at);
    // A chain that is only stored through does not read its base.
    for id in own.clone() {
        let Place { base, readers, merged_into, .. } = places[id];
        if readers == 0 && merged_into == id {
            places[base].lose_reader();
        }
    }
    let is_unread = |variable: &Place| variable.memory == Memory::Sealed && variable.readers == 0;
    for store in events.iter().filter(|event| event.kind == Kind::Store) {
        let target = places[store.place].merged_into;
        if is_unread(&places[places[target].root]) {
            module.remove(store.id);
        } else if !module.is_removed(store.id) {
            places[target].is_written_through = true;
        }
    }
    for id in own {
        let place = places[id];
        let is_spare =
            if place.root == id { is_unread(&place) } else { place.readers == 0 && !place.is_written_through };
        if is_spare {
            module.remove(place.id);
        } else if place.merged_into == id {
            places[place.base].is_written_through = true;
        }
    }
}
