//! Removes the stores that every path overwrites before anything can read them.
//!
//! In memory that only this invocation sees, that is a backward flow over the blocks: a store is dead if, on every way
//! onward, a store to the same place or around it comes before any read of that place. A local also ends with its
//! function. A back edge counts as a read, and so does any instruction with unknown effects, such as a call or a barrier.
//!
//! In other memory, a store is dead only if its block stores through the same pointer again, with no effect and no
//! load that could see it in between.

use crate::analyses::effects::Effect;
use crate::analyses::{Block, Memory, Traits, are_disjoint};
use crate::editor::Editor;
use crate::hash::Map;
use crate::spirv::{Id, Module, Op, StorageClass};

/// A bit for each tracked place. Places beyond that many are not tracked.
type PlaceSet = u128;
const MAX_INDICES: usize = 8;
/// How many of a block's latest stores are remembered.
const MAX_UNREAD: usize = 16;

/// A variable, and the constant indices that lead into it.
#[derive(Clone, PartialEq, Eq)]
struct Place {
    variable: Id,
    path: Vec<u64>,
    /// Whether the pointer has no further indices.
    is_exact: bool,
}

impl Place {
    fn of(module: &Module, mut pointer: Id) -> Option<Self> {
        let mut indices = Vec::new();
        while module.op(pointer).is_access_chain() && indices.len() < MAX_INDICES {
            indices.splice(..0, module.get(pointer).chain_indices());
            pointer = module.get(pointer).pointer();
            indices.first()?;
        }
        let path: Vec<u64> = indices.iter().map_while(|&index| module.bits(index)).collect();
        (module.op(pointer) == Op::Variable).then_some(Self {
            variable: pointer,
            is_exact: path.len() == indices.len(),
            path,
        })
    }

    fn contains(&self, other: &Self) -> bool {
        self.variable == other.variable && other.path.starts_with(&self.path)
    }
}

pub fn remove_dead_stores(editor: &mut Editor<'_>, body: &[Id]) {
    let stores: Vec<Id> = body.iter().copied().filter(|&id| editor.op(id) == Op::Store).collect();
    if stores.is_empty() {
        return;
    }
    remove_repeated_stores(editor, body);
    let flow = Flow::new(editor, &stores);
    if flow.places.is_empty() {
        return;
    }
    let blocks = editor.blocks(body);
    // For each block, the places whose content on entry is never read. That stays empty for the target of a back edge.
    let mut dead_on_entry: Vec<PlaceSet> = vec![0; blocks.len()];
    for &block in blocks.reverse_postorder().iter().rev() {
        let after = blocks.successors(block).iter().map(|next: &Block| dead_on_entry[next.index()]);
        let mut dead = after.reduce(|left, right| left & right).unwrap_or(flow.locals);
        for &id in body[blocks.span(block)].iter().rev() {
            dead = flow.step_back(editor, id, dead);
        }
        dead_on_entry[block.index()] = dead;
    }
}

fn is_ordinary_store(editor: &Editor<'_>, id: Id) -> bool {
    editor.op(id) == Op::Store && !editor.get(id).is_special_access() && !editor.may_be_volatile(id)
}

fn remove_repeated_stores(editor: &mut Editor<'_>, body: &[Id]) {
    let mut unread: Vec<Id> = Vec::new();
    for &id in body {
        let pointer = editor.get(id).pointer();
        if is_ordinary_store(editor, id) {
            if let Some(earlier) = unread.iter().position(|&store| editor.get(store).pointer() == pointer) {
                editor.remove(unread.remove(earlier));
            }
            unread.drain(..unread.len().saturating_sub(MAX_UNREAD));
            unread.push(id);
        } else if !unread.is_empty() {
            match editor.effect(id) {
                Effect::Pure => {}
                Effect::Observes if editor.op(id) == Op::Load => {
                    unread.retain(|&store| are_disjoint(editor, editor.get(store).pointer(), pointer));
                }
                _ => unread.clear(),
            }
        }
    }
}

#[derive(Default)]
struct Flow {
    places: Vec<Place>,
    locals: PlaceSet,
    /// For each tracked pointer that is stored through: its place, and the places that lie within it.
    written: Map<Id, (PlaceSet, PlaceSet)>,
}

impl Flow {
    fn new(editor: &Editor<'_>, stores: &[Id]) -> Self {
        let (mut flow, mut pointers, mut is_worthwhile) = (Self::default(), Vec::new(), false);
        for pointer in stores.iter().filter(|&&id| is_ordinary_store(editor, id)).map(|&id| editor.get(id).pointer()) {
            let storage = editor.get(editor.type_of(pointer)).storage_class();
            let place = is_unshared(storage).then(|| Place::of(editor, pointer)).flatten();
            let Some(place) = place.filter(|place| is_trackable(editor, place.variable)) else { continue };
            is_worthwhile |=
                storage == StorageClass::Function || flow.places.iter().any(|other| other.variable == place.variable);
            let known = flow.places.iter().position(|other| *other == place);
            if let Some(index) = known.or(Some(flow.places.len()).filter(|&next| next < PlaceSet::BITS as usize)) {
                flow.locals |= PlaceSet::from(storage == StorageClass::Function) << index;
                flow.places.extend(known.is_none().then_some(place));
                pointers.push((pointer, index));
            }
        }
        if !is_worthwhile {
            return Self::default();
        }
        let within: Vec<PlaceSet> =
            flow.places.iter().map(|outer| flow.select(|inner| outer.is_exact && outer.contains(inner))).collect();
        flow.written = pointers.into_iter().map(|(pointer, index)| (pointer, (1 << index, within[index]))).collect();
        flow
    }

    fn select(&self, is_wanted: impl Fn(&Place) -> bool) -> PlaceSet {
        self.places.iter().rfold(0, |set, place| set << 1 | PlaceSet::from(is_wanted(place)))
    }

    /// Takes the places that are dead after an instruction, and returns those that are dead before it.
    fn step_back(&self, editor: &mut Editor<'_>, id: Id, dead: PlaceSet) -> PlaceSet {
        let inst = editor.get(id);
        match inst.op {
            Op::Store if is_ordinary_store(editor, id) => {
                let (own, within) = self.written.get(&inst.pointer()).copied().unwrap_or_default();
                if dead & own != 0 {
                    editor.remove(id);
                }
                dead | within
            }
            _ if dead == 0 => 0,
            Op::Load if is_unshared(editor.get(editor.type_of(inst.pointer())).storage_class()) => {
                let read = Place::of(editor, inst.pointer());
                read.map_or(0, |read| dead & !self.select(|place| place.contains(&read) || read.contains(place)))
            }
            Op::Nop | Op::LoopMerge | Op::Return | Op::ReturnValue => dead,
            op if op.is_plain_control_flow() || editor.effect(id) != Effect::Unknown => dead,
            _ => 0,
        }
    }
}

/// Whether a pointer of this class can lead to a tracked variable.
fn is_unshared(storage: StorageClass) -> bool {
    matches!(storage, StorageClass::Function | StorageClass::Private | StorageClass::Output | StorageClass::Generic)
}

fn is_trackable(editor: &Editor<'_>, variable: Id) -> bool {
    let is_local = editor.get(variable).storage_class() == StorageClass::Function;
    let is_plain = !editor.is_kernel() && !editor.decorations().traits(variable).any(Traits::OTHER);
    if is_local { is_plain } else { editor.memory(variable) == Memory::PerInvocation }
}
