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

use crate::hash::{self, Digest, Map};
use crate::maps::effects::{Effect, effect};
use crate::maps::{Block, Blocks, Decorations, Memory, Traits, Types, global_memory};
use crate::spirv::{Id, IdMap, Module, Op, StorageClass};

/// Orders the events of the walk. It only ever grows, so old entries need no clearing.
type Time = u32;

#[derive(Clone, Copy, Default)]
struct Pointer {
    /// The variable that it points into, if that is known and tracked.
    root: Id,
    /// The loads, other uses and live access chains that name it.
    readers: u32,
    /// For a variable: the stores to any part of it.
    stores: u32,
    /// What it held at `known_at`, in `block`. For an access chain, `defined_in` is its own block.
    value: Id,
    known_at: Time,
    block: Block,
    defined_in: Block,
    last_store: Id,
    stored_at: Time,
    /// For a variable: when any part of it was last written and read.
    written_at: Time,
    read_at: Time,
}

impl Pointer {
    fn lose_reader(&mut self) {
        // An ill-typed module can forward a pointer to a use that was never counted.
        self.readers = self.readers.saturating_sub(1);
    }
}

/// Leaves its replacements pending in the functions.
pub fn forward_loads_and_stores(module: &mut Module, decorations: &Decorations) {
    let types = Types::new(module, decorations);
    let memory = global_memory(module, decorations, &types);
    let mut pointers: IdMap<Pointer> = IdMap::new(module.id_count());
    for &id in module.sections.declarations.iter().filter(|&&id| memory[id] != Memory::Shared) {
        pointers[id].root = id;
    }
    let mut forwarder = Forwarder {
        decorations,
        types: &types,
        memory,
        pointers,
        chains: Map::default(),
        accesses: Vec::new(),
        now: 0,
        walk_began: 0,
        block_began: 0,
        disturbed_at: 0,
    };
    let mut blocks = Blocks::default();
    module.edit_bodies(|module, body| {
        blocks.analyse(module, body);
        forwarder.survey(module, body);
        forwarder.walk(module, body, &blocks);
        forwarder.remove_unread(module);
        module.drop_removed(body);
    });
    module.outside_functions(Module::commit_removals);
}

/// Arithmetic and vector shuffling: a quick way past most of a function.
fn takes_no_pointer(op: Op) -> bool {
    (Op::SNegate..=Op::LogicalNot).contains(&op) || matches!(op, Op::VectorShuffle | Op::CompositeExtract)
}

struct Forwarder<'a> {
    decorations: &'a Decorations,
    types: &'a Types,
    memory: IdMap<Memory>,
    pointers: IdMap<Pointer>,
    /// The latest access chain with each digest.
    chains: Map<u64, Id>,
    /// The function's tracked locals, access chains and stores, in order.
    accesses: Vec<Id>,
    now: Time,
    walk_began: Time,
    block_began: Time,
    /// When something last might have read or written `Memory::Own` behind our back.
    disturbed_at: Time,
}

impl Forwarder<'_> {
    /// Finds each pointer's variable, counts its uses, and classifies the locals.
    fn survey(&mut self, module: &Module, body: &[Id]) {
        self.accesses.clear();
        let mut phis = Vec::new();
        for &id in body {
            let inst = module.get(id);
            let root = || self.pointers[inst.pointer()].root;
            match inst.op {
                Op::Variable => {
                    let pointee = module.pointee_of(id);
                    let is_tracked = self.types.is_plain(pointee)
                        && self.decorations.allow_replacing(id)
                        && !self.types.traits(pointee).any(Traits::UNSTEADY);
                    if is_tracked {
                        self.pointers[id] = Pointer { root: id, ..Pointer::default() };
                        self.memory[id] = Memory::Sealed;
                        self.accesses.push(id);
                    }
                    self.escape(inst.initializer());
                }
                Op::AccessChain | Op::InBoundsAccessChain
                    if root().is_some() && !self.decorations.traits(id).any(Traits::UNSTEADY) =>
                {
                    self.pointers[id] = Pointer { root: root(), ..Pointer::default() };
                    self.pointers[inst.pointer()].readers += 1;
                    self.accesses.push(id);
                }
                Op::Load if !inst.is_special_access() => self.pointers[inst.pointer()].readers += 1,
                Op::Store if !inst.is_special_access() => {
                    let root = root();
                    self.escape(inst.stored_value());
                    if root.is_some() {
                        self.pointers[root].stores += 1;
                        self.accesses.push(id);
                    }
                }
                op if takes_no_pointer(op) => {}
                // These may name a pointer that is defined further on.
                Op::Phi | Op::ExtInst | Op::ExtInstWithForwardRefsKHR => phis.push(id),
                _ => inst.ids_from(0).for_each(|used| self.escape(used)),
            }
        }
        phis.into_iter().flat_map(|phi| module.get(phi).ids_from(0)).for_each(|used| self.escape(used));
    }

    /// Notes a use that we cannot follow, if `id` is a tracked pointer.
    #[inline]
    fn escape(&mut self, id: Id) {
        let root = self.pointers[id].root;
        if root.is_some() {
            self.pointers[id].readers += 1;
            if self.memory[root] == Memory::Sealed {
                self.memory[root] = Memory::Own;
            }
        }
    }

    fn tick(&mut self) -> Time {
        self.now += 1;
        self.now
    }

    fn walk(&mut self, module: &mut Module, body: &[Id], blocks: &Blocks) {
        hash::reset(&mut self.chains, body.len());
        self.walk_began = self.tick();
        for block in blocks.dominators_first() {
            self.block_began = self.tick();
            for &id in &body[blocks.span(block)] {
                match module.op(id) {
                    Op::AccessChain | Op::InBoundsAccessChain => self.chain(module, id, blocks, block),
                    Op::Load => self.load(module, id, blocks, block),
                    Op::Store => self.store(module, id, block),
                    Op::Line | Op::NoLine | Op::Variable => {}
                    op if takes_no_pointer(op) => {}
                    _ if effect(module, module.get(id)) == Effect::Unknown => self.disturbed_at = self.tick(),
                    _ => {}
                }
            }
        }
    }

    /// Merges an access chain with an equal one that dominates it.
    fn chain(&mut self, module: &mut Module, id: Id, blocks: &Blocks, block: Block) {
        if !self.pointers[id].root.is_some() {
            return;
        }
        module.refresh(id);
        self.pointers[id].defined_in = block;
        let inst = module.get(id);
        let key = Digest::of(inst.result_type().word()).with_all(inst.operands().iter().copied()).finish();
        let latest = self.chains.entry(key).or_insert(id);
        let (earlier, earlier_block) = (*latest, self.pointers[*latest].defined_in);
        let other = module.get(earlier);
        let reaches = earlier_block == block
            || (blocks.dominates(earlier_block, block) && self.types.is_plain(module.pointee_of(id)));
        if earlier != id
            && reaches
            && (other.op, other.result_type(), other.operands()) == (inst.op, inst.result_type(), inst.operands())
            && self.decorations.same(module, earlier, id)
        {
            self.pointers[earlier].readers += self.pointers[id].readers;
            self.pointers[inst.pointer()].lose_reader();
            module.replace(id, earlier);
        } else {
            *latest = id;
        }
    }

    /// The pointer of a load or store, if its memory is tracked.
    #[inline(always)]
    fn tracked_pointer(&mut self, module: &Module, access: Id) -> Option<Id> {
        let inst = module.get(access);
        let pointer = module.resolve(inst.pointer());
        if self.pointers[pointer].root.is_some() && !inst.is_special_access() {
            return Some(pointer);
        }
        let may_alias_own = matches!(
            module.get(module.type_of(pointer)).storage_class(),
            StorageClass::Function | StorageClass::Private | StorageClass::Output | StorageClass::Generic
        );
        if may_alias_own {
            self.disturbed_at = self.tick();
        }
        None
    }

    /// Since when every access to this variable has been in sight.
    fn watched_since(&self, root: Id) -> Time {
        if self.memory[root] == Memory::Sealed { self.block_began } else { self.block_began.max(self.disturbed_at) }
    }

    fn load(&mut self, module: &mut Module, id: Id, blocks: &Blocks, block: Block) {
        let Some(pointer) = self.tracked_pointer(module, id) else { return };
        let place = &self.pointers[pointer];
        let (memory, variable) = (self.memory[place.root], &self.pointers[place.root]);
        let was_stored = place.known_at == place.stored_at;
        let dominates = place.known_at > self.walk_began && blocks.dominates(place.block, block);
        let is_known = match memory {
            // Images and samplers have to be used in the block that loads them.
            Memory::ReadOnly => dominates && (place.block == block || self.types.is_plain(module.type_of(id))),
            Memory::Sealed if variable.stores == 1 && was_stored && dominates => true,
            _ => place.known_at > self.watched_since(place.root) && place.known_at >= variable.written_at,
        };
        let value = module.resolve(place.value);
        let fits =
            || if was_stored { self.decorations.allow_replacing(id) } else { self.decorations.same(module, value, id) };
        if is_known && module.type_of(value) == module.type_of(id) && fits() {
            self.pointers[pointer].lose_reader();
            return module.replace(id, value);
        }
        let (root, now) = (place.root, self.tick());
        self.pointers[root].read_at = now;
        if !is_known {
            let place = &mut self.pointers[pointer];
            (place.value, place.known_at, place.block) = (id, now, block);
        }
    }

    fn store(&mut self, module: &mut Module, id: Id, block: Block) {
        let Some(pointer) = self.tracked_pointer(module, id) else { return };
        let place = self.pointers[pointer];
        let overwrites = place.stored_at > self.watched_since(place.root).max(self.pointers[place.root].read_at);
        if overwrites {
            module.remove(place.last_store);
            self.pointers[place.root].stores = self.pointers[place.root].stores.saturating_sub(1);
        }
        let (now, value) = (self.tick(), module.get(id).stored_value());
        self.pointers[pointer] =
            Pointer { value, known_at: now, block, last_store: id, stored_at: now, ..self.pointers[pointer] };
        self.pointers[place.root].written_at = now;
    }

    /// Removes the sealed locals that are no longer read, with their stores, and the access chains left unused.
    fn remove_unread(&mut self, module: &mut Module) {
        // A chain that is only stored through does not read its base.
        for &id in self.accesses.iter().rev() {
            if module.op(id).is_chain() && self.pointers[id].readers == 0 {
                self.pointers[module.resolve(module.get(id).pointer())].lose_reader();
            }
        }
        for &id in self.accesses.iter().rev() {
            let inst = module.get(id);
            let pointer = module.resolve(inst.pointer());
            let is_unread = |root: Id| self.memory[root] == Memory::Sealed && self.pointers[root].readers == 0;
            match inst.op {
                Op::Variable if is_unread(id) => module.remove(id),
                Op::Store if is_unread(self.pointers[pointer].root) => module.remove(id),
                Op::AccessChain | Op::InBoundsAccessChain if self.pointers[id].readers == 0 => module.remove(id),
                Op::Store | Op::AccessChain | Op::InBoundsAccessChain if module.op(pointer).is_chain() => {
                    self.pointers[pointer].readers += 1;
                }
                _ => {}
            }
        }
    }
}
