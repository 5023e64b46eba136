//! The parts of this invocation's own variables that a function stores to, as bits.

use crate::analyses::{Memory, Traits};
use crate::editor::Editor;
use crate::hash::Map;
use crate::spirv::{Id, Module, Op, StorageClass};

/// A bit for each of a function's `MemoryLocations`.
pub type LocationSet = u128;
pub const NO_LOCATIONS: LocationSet = 0;
const ALL_LOCATIONS: LocationSet = LocationSet::MAX;
/// In a function that stores to more locations, none is tracked.
const MAX_LOCATIONS: usize = LocationSet::BITS as usize;
/// The search for a pointer's variable gives up once it has passed so many indices.
const MAX_INDICES: usize = 8;

/// A variable, and the constant indices that lead into it.
#[derive(PartialEq, Eq)]
struct MemoryLocation {
    variable: Id,
    path: Vec<u64>,
    /// Whether the pointer has no further indices.
    is_exact: bool,
}

impl MemoryLocation {
    /// Returns `None` if the pointer cannot be traced to a variable.
    fn of(module: &Module, mut pointer: Id) -> Option<Self> {
        let mut indices = Vec::new();
        while module.op(pointer).is_access_chain() && indices.len() < MAX_INDICES {
            let chain = module.get(pointer);
            indices.splice(..0, chain.chain_indices());
            if indices.is_empty() {
                return None;
            }
            pointer = chain.pointer();
        }
        if module.op(pointer) != Op::Variable {
            return None;
        }

        let path: Vec<u64> = indices
            .iter()
            .map_while(|&index| module.bits(index))
            .collect();
        Some(Self {
            variable: pointer,
            is_exact: path.len() == indices.len(),
            path,
        })
    }

    fn contains(&self, other: &Self) -> bool {
        self.variable == other.variable && other.path.starts_with(&self.path)
    }

    fn overlaps(&self, other: &Self) -> bool {
        self.contains(other) || other.contains(self)
    }
}

/// What a store through a pointer writes. Both sets are empty if the pointer is not tracked.
#[derive(Clone, Copy, Default)]
pub struct Written {
    /// The pointer's own location.
    pub target: LocationSet,
    /// The locations that the store overwrites whole.
    pub covered: LocationSet,
}

/// The tracked locations that one function stores to.
#[derive(Default)]
pub struct MemoryLocations {
    locations: Vec<MemoryLocation>,
    locals: LocationSet,
    /// Has each tracked pointer that is stored through.
    written: Map<Id, Written>,
}

impl MemoryLocations {
    pub fn new(editor: &Editor<'_>, stores: &[Id]) -> Self {
        let mut found = Self::default();
        let mut pointers = Vec::new();
        for &store in stores {
            let pointer = editor.get(store).pointer();
            let Some(location) = tracked_location(editor, pointer) else {
                continue;
            };
            let index = found.intern(location);
            if index == MAX_LOCATIONS {
                return Self::default();
            }
            if storage_class(editor, pointer) == StorageClass::Function {
                found.locals |= 1 << index;
            }
            pointers.push((pointer, index));
        }

        let covered: Vec<LocationSet> = found
            .locations
            .iter()
            .map(|outer| found.select(|inner| outer.is_exact && outer.contains(inner)))
            .collect();
        found.written.reserve(pointers.len());
        for (pointer, index) in pointers {
            let written = Written {
                target: 1 << index,
                covered: covered[index],
            };
            found.written.insert(pointer, written);
        }
        found
    }

    /// The index of a location, which is added if it is new.
    fn intern(&mut self, location: MemoryLocation) -> usize {
        if let Some(index) = self.locations.iter().position(|known| *known == location) {
            return index;
        }
        self.locations.push(location);
        self.locations.len() - 1
    }

    fn select(&self, is_wanted: impl Fn(&MemoryLocation) -> bool) -> LocationSet {
        let mut set = NO_LOCATIONS;
        for (index, location) in self.locations.iter().enumerate() {
            if is_wanted(location) {
                set |= 1 << index;
            }
        }
        set
    }

    pub fn locals(&self) -> LocationSet {
        self.locals
    }

    pub fn written_by(&self, pointer: Id) -> Written {
        self.written.get(&pointer).copied().unwrap_or_default()
    }

    /// The locations that a load through `pointer` may read.
    pub fn read_by(&self, module: &Module, pointer: Id) -> LocationSet {
        if self.locations.is_empty() || !may_be_tracked(module, pointer) {
            return NO_LOCATIONS;
        }
        match MemoryLocation::of(module, pointer) {
            Some(read) => self.select(|location| location.overlaps(&read)),
            None => ALL_LOCATIONS,
        }
    }
}

fn storage_class(module: &Module, pointer: Id) -> StorageClass {
    module.get(module.type_of(pointer)).storage_class()
}

/// Whether a pointer of this storage class can lead to a tracked variable.
fn may_be_tracked(module: &Module, pointer: Id) -> bool {
    matches!(
        storage_class(module, pointer),
        StorageClass::Function
            | StorageClass::Private
            | StorageClass::Output
            | StorageClass::Generic
    )
}

fn tracked_location(editor: &Editor<'_>, pointer: Id) -> Option<MemoryLocation> {
    if !may_be_tracked(editor, pointer) {
        return None;
    }
    let location = MemoryLocation::of(editor, pointer)?;
    is_trackable(editor, location.variable).then_some(location)
}

fn is_trackable(editor: &Editor<'_>, variable: Id) -> bool {
    if editor.get(variable).storage_class() == StorageClass::Function {
        !editor.is_kernel() && !editor.decorations().traits(variable).any(Traits::OTHER)
    } else {
        editor.memory(variable) == Memory::PerInvocation
    }
}
