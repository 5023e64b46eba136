//! Finds the pointers that can be tracked, and reduces each function to the events that concern
//! them.

use super::pointers::{PointerId, TrackedPointer};
use crate::analyses::effects::{Effect, effect};
use crate::analyses::{Block, Memory, Traits};
use crate::editor::Editor;
use crate::spirv::{Id, IdMap, Inst, Module, Op, StorageClass};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum EventKind {
    Load,
    Store,
    Chain,
    /// Anything that might read or write `Memory::PerInvocation` through a pointer that is not
    /// tracked.
    Clobber,
}

#[derive(Clone, Copy)]
pub struct Event {
    pub kind: EventKind,
    pub id: Id,
    pub pointer: PointerId,
}

/// One function's events, in the order of its body.
#[derive(Default)]
pub struct Events {
    list: Vec<Event>,
    /// Where each block's events start, and where the last one's end.
    block_starts: Vec<usize>,
}

impl Events {
    pub fn all(&self) -> &[Event] {
        &self.list
    }

    pub fn of_block(&self, block: Block) -> &[Event] {
        let start = self.block_starts[block.index()];
        let end = self.block_starts[block.index() + 1];
        &self.list[start..end]
    }

    #[inline]
    fn push(&mut self, kind: EventKind, id: Id, pointer: PointerId) {
        self.list.push(Event { kind, id, pointer });
    }

    /// Ends the events of one block, and starts those of the next.
    fn mark_boundary(&mut self) {
        self.block_starts.push(self.list.len());
    }

    fn clear(&mut self) {
        self.list.clear();
        self.block_starts.clear();
    }
}

/// What is known of the latest function.
#[derive(Default)]
pub struct Survey {
    pointer_of: IdMap<PointerId>,
    /// The first entry is that of `PointerId::UNTRACKED`.
    pub pointers: Vec<TrackedPointer>,
    pub events: Events,
}

impl Survey {
    /// Finds each pointer's variable, counts its uses, and classifies the locals.
    #[inline(never)]
    pub fn take_in(&mut self, editor: &Editor<'_>, body: &[Id]) {
        let module = editor.module();
        self.clear();
        self.pointer_of.make_room(module.id_count());

        let mut late = Vec::new();
        for &id in body {
            match module.op(id) {
                Op::Load => self.access(editor, id, EventKind::Load),
                Op::Store => self.access(editor, id, EventKind::Store),
                Op::Variable => self.local(editor, id),
                op if op.is_access_chain() && self.can_track(editor, id) => self.chain(module, id),
                op if op.takes_no_pointer() => {}
                _ => self.other(module, id, &mut late),
            }
        }
        for id in late {
            self.escape_operands(module.get(id));
        }
    }

    fn clear(&mut self) {
        for pointer in self.pointers.drain(..) {
            self.pointer_of[pointer.id] = PointerId::UNTRACKED;
        }
        self.pointers.push(TrackedPointer::default());
        self.events.clear();
    }

    /// Looks a pointer up. A global variable is added on its first use.
    #[inline(always)]
    fn pointer(&mut self, editor: &Editor<'_>, id: Id) -> PointerId {
        if self.pointer_of[id] == PointerId::UNTRACKED && editor.memory(id) != Memory::Shared {
            self.add_variable(id, editor.memory(id));
        }
        self.pointer_of[id]
    }

    /// `late` gets what may name a pointer that is defined further on.
    #[inline(never)]
    fn other(&mut self, module: &Module, id: Id, late: &mut Vec<Id>) {
        let inst = module.get(id);
        match inst.op {
            Op::Function | Op::FunctionParameter | Op::Line | Op::NoLine => return,
            Op::SelectionMerge | Op::LoopMerge | Op::Branch | Op::BranchConditional => return,
            Op::Label | Op::FunctionEnd => {
                self.events.mark_boundary();
                return;
            }
            Op::Phi | Op::ExtInst | Op::ExtInstWithForwardRefsKHR => late.push(id),
            _ => self.escape_operands(inst),
        }

        if !inst.op.ends_block() && effect(module, inst) == Effect::Unknown {
            self.clobber();
        }
    }

    #[inline]
    fn add_variable(&mut self, id: Id, memory: Memory) {
        let own = PointerId::at(self.pointers.len());
        self.pointers.push(TrackedPointer {
            id,
            root: own,
            merged_into: own,
            memory,
            ..TrackedPointer::default()
        });
        self.pointer_of[id] = own;
    }

    #[inline]
    fn local(&mut self, editor: &Editor<'_>, id: Id) {
        let pointee = editor.pointee_of(id);
        let types = editor.types();
        let is_trackable = types.is_plain(pointee)
            && !types.traits(pointee).any(Traits::VOLATILE)
            && editor.decorations().allow_replacing(id);
        if is_trackable {
            self.add_variable(id, Memory::NonEscaping);
        }
        self.escape(editor.get(id).initializer());
    }

    #[inline]
    fn can_track(&mut self, editor: &Editor<'_>, chain: Id) -> bool {
        self.pointer(editor, editor.get(chain).pointer()) != PointerId::UNTRACKED
            && !editor.decorations().traits(chain).any(Traits::VOLATILE)
    }

    #[inline]
    fn chain(&mut self, module: &Module, id: Id) {
        let base = self.pointer_of[module.get(id).pointer()];
        let pointers = self.pointers.as_mut_slice();
        pointers[base].readers += 1;
        let root = pointers[base].root;

        let own = PointerId::at(self.pointers.len());
        self.pointers.push(TrackedPointer {
            id,
            root,
            merged_into: own,
            base,
            ..TrackedPointer::default()
        });
        self.pointer_of[id] = own;
        self.events.push(EventKind::Chain, id, own);
    }

    #[inline(always)]
    fn access(&mut self, editor: &Editor<'_>, id: Id, kind: EventKind) {
        let module = editor.module();
        let inst = module.get(id);
        let pointer = self.pointer(editor, inst.pointer());
        if pointer == PointerId::UNTRACKED || inst.is_special_access() {
            self.untracked_access(module, id);
            return;
        }

        self.events.push(kind, id, pointer);
        let pointers = self.pointers.as_mut_slice();
        if kind == EventKind::Load {
            pointers[pointer].readers += 1;
        } else {
            let root = pointers[pointer].root;
            pointers[root].stores += 1;
            self.escape(inst.stored_value());
        }
    }

    #[inline(never)]
    fn untracked_access(&mut self, module: &Module, id: Id) {
        let inst = module.get(id);
        self.escape_operands(inst);
        let storage = module.get(module.type_of(inst.pointer())).storage_class();
        if may_be_per_invocation(storage) {
            self.clobber();
        }
    }

    fn clobber(&mut self) {
        self.events
            .push(EventKind::Clobber, Id::NONE, PointerId::UNTRACKED);
    }

    #[inline(always)]
    fn escape_operands(&mut self, inst: Inst<'_>) {
        for used in inst.ids_from(0) {
            self.escape(used);
        }
    }

    /// Records a use that the walk cannot follow, if `id` is a tracked pointer.
    #[inline]
    fn escape(&mut self, id: Id) {
        let pointer = self.pointer_of[id];
        if pointer == PointerId::UNTRACKED {
            return;
        }
        let pointers = self.pointers.as_mut_slice();
        pointers[pointer].readers += 1;
        let root = pointers[pointer].root;
        if pointers[root].memory == Memory::NonEscaping {
            pointers[root].memory = Memory::PerInvocation;
        }
    }
}

/// Whether a pointer of this class can lead to `Memory::PerInvocation`.
fn may_be_per_invocation(storage: StorageClass) -> bool {
    matches!(
        storage,
        StorageClass::Function
            | StorageClass::Private
            | StorageClass::Output
            | StorageClass::Generic
    )
}
