//! Finds the places that can be tracked, and reduces each function to the events that concern them.

use std::ops::{Index, IndexMut};

use super::Time;
use crate::analyses::effects::{Effect, effect};
use crate::analyses::{Block, Memory, Traits, global_variables};
use crate::editor::Editor;
use crate::spirv::{Id, IdMap, Inst, Module, Op, StorageClass};

/// An index into `Survey::places`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PlaceId(u32);

impl PlaceId {
    /// Where every untracked pointer leads. What is written there means nothing.
    const UNTRACKED: Self = Self(0);

    pub fn at(index: usize) -> Self {
        Self(index as u32)
    }
}

impl Index<PlaceId> for [Place] {
    type Output = Place;

    fn index(&self, place: PlaceId) -> &Place {
        &self[place.0 as usize]
    }
}

impl IndexMut<PlaceId> for [Place] {
    fn index_mut(&mut self, place: PlaceId) -> &mut Place {
        &mut self[place.0 as usize]
    }
}

/// A variable, or an access chain into one.
#[derive(Clone, Copy, Debug, Default)]
pub struct Place {
    pub id: Id,
    pub root: PlaceId,
    /// An equal chain that stands in for it, or itself.
    pub merged_into: PlaceId,
    /// The loads, other uses and live access chains that name it.
    pub readers: u32,
    /// What it held at `known_at`, in `block`.
    pub value: Id,
    pub known_at: Time,
    pub block: Block,
    pub last_store: Id,
    pub stored_at: Time,

    // Of a chain.
    pub base: PlaceId,
    pub defined_in: Block,
    pub is_written_through: bool,

    // Of a variable, with all its parts.
    pub memory: Memory,
    pub stores: u32,
    pub written_at: Time,
    pub read_at: Time,
}

impl Place {
    pub fn lose_reader(&mut self) {
        self.readers = self.readers.saturating_sub(1);
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Load,
    Store,
    Chain,
    /// Anything that might read or write `Memory::PerInvocation` through a pointer that is not tracked.
    Clobber,
}

#[derive(Clone, Copy)]
pub struct Event {
    pub kind: Kind,
    pub id: Id,
    pub place: PlaceId,
}

pub struct Survey {
    place_of: IdMap<PlaceId>,
    /// The places of the globals, and of every function so far.
    pub places: Vec<Place>,
    /// The latest function's events, in the order of its body.
    pub events: Vec<Event>,
    /// Where each block's events start, and where the last one's end.
    pub block_starts: Vec<usize>,
    /// The body with nothing in its blocks but their merge instructions and terminators.
    pub skeleton: Vec<Id>,
}

impl Survey {
    pub fn new(editor: &Editor<'_>) -> Self {
        let room = editor.id_count() / 4;
        let mut survey = Self {
            place_of: IdMap::new(editor.id_count()),
            places: Vec::with_capacity(room),
            events: Vec::with_capacity(room),
            block_starts: Vec::with_capacity(64),
            skeleton: Vec::with_capacity(128),
        };
        survey.places.push(Place::default());
        let tracked = global_variables(editor, editor.decorations(), editor.types())
            .filter(|&(_, memory)| memory != Memory::Shared);
        tracked.for_each(|(id, memory)| survey.add_variable(id, memory));
        survey
    }

    /// Finds each pointer's variable, counts its uses, and classifies the locals.
    #[inline(never)]
    pub fn take_in(&mut self, editor: &Editor<'_>, body: &[Id]) {
        let module = editor.module();
        self.events.clear();
        self.block_starts.clear();
        self.skeleton.clear();
        let mut late = Vec::new();
        for &id in body {
            match module.op(id) {
                Op::Load => self.access(module, id, Kind::Load),
                Op::Store => self.access(module, id, Kind::Store),
                Op::Variable => self.local(editor, id, module.get(id)),
                op if op.is_access_chain() && self.chain(editor, id, module.get(id)) => {}
                op if op.takes_no_pointer() => {}
                _ => self.other(module, id, &mut late),
            }
        }
        late.into_iter()
            .for_each(|id| self.escape_operands(module.get(id)));
    }

    /// `late` gets what may name a pointer that is defined further on.
    #[inline(never)]
    fn other(&mut self, module: &Module, id: Id, late: &mut Vec<Id>) {
        let inst = module.get(id);
        match inst.op {
            Op::Function | Op::FunctionParameter | Op::Line | Op::NoLine => return,
            Op::Label | Op::FunctionEnd => {
                self.block_starts.push(self.events.len());
                return self.skeleton.push(id);
            }
            Op::SelectionMerge | Op::LoopMerge => return self.skeleton.push(id),
            Op::Phi | Op::ExtInst | Op::ExtInstWithForwardRefsKHR => late.push(id),
            _ => self.escape_operands(inst),
        }
        if inst.op.ends_block() {
            self.skeleton.push(id);
        } else if effect(module, inst) == Effect::Unknown {
            self.clobber();
        }
    }

    #[inline]
    fn add_variable(&mut self, id: Id, memory: Memory) {
        let own = PlaceId::at(self.places.len());
        self.places.push(Place {
            id,
            root: own,
            merged_into: own,
            memory,
            ..Place::default()
        });
        self.place_of[id] = own;
    }

    #[inline]
    fn local(&mut self, editor: &Editor<'_>, id: Id, inst: Inst<'_>) {
        let pointee = editor.get(inst.result_type()).pointee();
        let is_volatile = editor.types().traits(pointee).any(Traits::VOLATILE);
        if editor.types().is_plain(pointee)
            && !is_volatile
            && editor.decorations().allow_replacing(id)
        {
            self.add_variable(id, Memory::NonEscaping);
        }
        self.escape(inst.initializer());
    }

    /// Returns false if the chain cannot be tracked.
    #[inline]
    fn chain(&mut self, editor: &Editor<'_>, id: Id, inst: Inst<'_>) -> bool {
        let (base, own) = (
            self.place_of[inst.pointer()],
            PlaceId::at(self.places.len()),
        );
        if base == PlaceId::UNTRACKED || editor.decorations().traits(id).any(Traits::VOLATILE) {
            return false;
        }
        self.places[..][base].readers += 1;
        self.places.push(Place {
            id,
            root: self.places[..][base].root,
            merged_into: own,
            base,
            ..Place::default()
        });
        self.place_of[id] = own;
        self.events.push(Event {
            kind: Kind::Chain,
            id,
            place: own,
        });
        true
    }

    #[inline(always)]
    fn access(&mut self, module: &Module, id: Id, kind: Kind) {
        let inst = module.get(id);
        let place = self.place_of[inst.pointer()];
        if place == PlaceId::UNTRACKED || inst.is_special_access() {
            return self.untracked_access(module, id);
        }
        self.events.push(Event { kind, id, place });
        let places = &mut self.places[..];
        if kind == Kind::Load {
            places[place].readers += 1;
        } else {
            let root = places[place].root;
            places[root].stores += 1;
            self.escape(inst.stored_value());
        }
    }

    #[inline(never)]
    fn untracked_access(&mut self, module: &Module, id: Id) {
        use StorageClass as Storage;
        let inst = module.get(id);
        self.escape_operands(inst);
        let storage = module.get(module.type_of(inst.pointer())).storage_class();
        if matches!(
            storage,
            Storage::Function | Storage::Private | Storage::Output | Storage::Generic
        ) {
            self.clobber();
        }
    }

    fn clobber(&mut self) {
        self.events.push(Event {
            kind: Kind::Clobber,
            id: Id::NONE,
            place: PlaceId::UNTRACKED,
        });
    }

    #[inline(always)]
    fn escape_operands(&mut self, inst: Inst<'_>) {
        for used in inst.ids_from(0) {
            self.escape(used);
        }
    }

    /// Records a use that we cannot follow, if `id` is a tracked pointer.
    #[inline]
    fn escape(&mut self, id: Id) {
        let (place, places) = (self.place_of[id], &mut self.places[..]);
        if place != PlaceId::UNTRACKED {
            places[place].readers += 1;
            let root = places[place].root;
            if places[root].memory == Memory::NonEscaping {
                places[root].memory = Memory::PerInvocation;
            }
        }
    }
}
