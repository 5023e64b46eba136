//! The parts of this invocation's own variables that a function stores to, as bits.

use crate::analyses::{Memory, Traits};
use crate::editor::Editor;
use crate::hash::Map;
use crate::spirv::{Id, Module, Op, StorageClass};

/// A bit for each place. In a function that stores to more places than that, none is tracked.
pub type PlaceSet = u128;
const MAX_INDICES: usize = 8;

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
        let path: Vec<u64> = indices
            .iter()
            .map_while(|&index| module.bits(index))
            .collect();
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

#[derive(Default)]
pub struct Places {
    places: Vec<Place>,
    locals: PlaceSet,
    /// For each tracked pointer that is stored through: its place, and the places that such a store overwrites whole.
    written: Map<Id, (PlaceSet, PlaceSet)>,
}

impl Places {
    pub fn new(editor: &Editor<'_>, stores: &[Id]) -> Self {
        let (mut found, mut pointers) = (Self::default(), Vec::new());
        for pointer in stores.iter().map(|&id| editor.get(id).pointer()) {
            let storage = editor.get(editor.type_of(pointer)).storage_class();
            let place = is_unshared(storage)
                .then(|| Place::of(editor, pointer))
                .flatten();
            let Some(place) = place.filter(|place| is_trackable(editor, place.variable)) else {
                continue;
            };
            let known = found.places.iter().position(|other| *other == place);
            let index = known.unwrap_or(found.places.len());
            if index == PlaceSet::BITS as usize {
                return Self::default();
            }
            found.locals |= PlaceSet::from(storage == StorageClass::Function) << index;
            found.places.extend(known.is_none().then_some(place));
            pointers.push((pointer, index));
        }
        let within: Vec<PlaceSet> = found
            .places
            .iter()
            .map(|outer| found.select(|inner| outer.is_exact && outer.contains(inner)))
            .collect();
        found.written = pointers
            .into_iter()
            .map(|(pointer, index)| (pointer, (1 << index, within[index])))
            .collect();
        found
    }

    fn select(&self, is_wanted: impl Fn(&Place) -> bool) -> PlaceSet {
        self.places
            .iter()
            .rfold(0, |set, place| set << 1 | PlaceSet::from(is_wanted(place)))
    }

    pub fn locals(&self) -> PlaceSet {
        self.locals
    }

    pub fn written_by(&self, pointer: Id) -> (PlaceSet, PlaceSet) {
        self.written.get(&pointer).copied().unwrap_or_default()
    }

    /// The places that a load through `pointer` may read.
    pub fn read_by(&self, module: &Module, pointer: Id) -> PlaceSet {
        if self.places.is_empty()
            || !is_unshared(module.get(module.type_of(pointer)).storage_class())
        {
            return 0;
        }
        Place::of(module, pointer).map_or(PlaceSet::MAX, |read| {
            self.select(|place| place.contains(&read) || read.contains(place))
        })
    }
}

/// Whether a pointer of this class can lead to a tracked variable.
fn is_unshared(storage: StorageClass) -> bool {
    matches!(
        storage,
        StorageClass::Function
            | StorageClass::Private
            | StorageClass::Output
            | StorageClass::Generic
    )
}

fn is_trackable(editor: &Editor<'_>, variable: Id) -> bool {
    let is_local = editor.get(variable).storage_class() == StorageClass::Function;
    let is_plain = !editor.is_kernel() && !editor.decorations().traits(variable).any(Traits::OTHER);
    if is_local {
        is_plain
    } else {
        editor.memory(variable) == Memory::PerInvocation
    }
}
