//! What is known about each id, and the lists through which operands name ids by rank.
//!
//! All of it only predicts. A clash in a table or an id that has dropped off its list costs bits,
//! and nothing else.

use std::hint::select_unpredictable;

use crate::spirv::Op;

/// A list that is full loses its older half.
const LIST_CAPACITY: usize = 256;
/// The power of two above `list::COUNT`. An index modulo this needs no bounds check.
const LIST_SLOTS: usize = 32;

/// The lists, by number. A result starts in one, and each use moves it to the top of the same or of
/// the next.
pub mod list {
    /// Values that nothing has used yet.
    pub const UNUSED: u32 = 0;
    /// Values that have been used: integers, floats, vectors, and others.
    pub const VALUES: u32 = 1;
    /// From here to `POINTER_TYPES`, lists come in pairs: what has not been used yet, and what has.
    pub const LOCALS: u32 = 5;
    pub const USED_LOCALS: u32 = 6;
    pub const GLOBALS: u32 = 7;
    pub const INTEGERS: u32 = 9;
    pub const USED_INTEGERS: u32 = 10;
    pub const CONSTANTS: u32 = 11;
    pub const TYPES: u32 = 13;
    pub const POINTER_TYPES: u32 = 15;
    pub const FUNCTIONS: u32 = 17;
    /// Imports and strings.
    pub const IMPORTS: u32 = 18;
    /// Labels that have been named but not defined.
    pub const AWAITED: u32 = 19;
    pub const LABELS: u32 = 20;
    pub const COUNT: u32 = 21;

    /// Whether the list is the first of a pair.
    #[inline(always)]
    pub fn holds_unused_declarations(list: u32) -> bool {
        (LOCALS..FUNCTIONS).contains(&list) && list % 2 == 1
    }
}

/// The classes of types. A value has the class of its type.
pub mod class {
    pub const INTEGER: u8 = 0;
    pub const FLOAT: u8 = 1;
    pub const VECTOR: u8 = 2;
    pub const OTHER: u8 = 3;
    pub const POINTER: u8 = 4;
    pub const BOOLEAN: u8 = 5;
    pub const VOID: u8 = 6;
}

#[derive(Clone, Copy, Default)]
pub struct Facts {
    /// A value's type, or a type's first id operand.
    pub link: u32,
    pub class: u8,
    /// The list that the id was last put in, plus 1; or 0.
    home: u8,
    /// The id has been an operand of the kind `Target`.
    pub is_target: bool,
}

impl Facts {
    /// Whether the id has no home, so that a result may yet take it.
    #[inline(always)]
    pub fn is_free(self) -> bool {
        self.home == 0
    }

    #[inline(always)]
    pub fn has_home(self, list: u32) -> bool {
        u32::from(self.home) == list + 1
    }

    #[inline(always)]
    fn home(self) -> Option<u32> {
        self.home.checked_sub(1).map(u32::from)
    }

    #[inline(always)]
    fn set_home(&mut self, list: u32) {
        self.home = list as u8 + 1;
    }
}

pub struct Ids {
    /// Indexed by an id's low bits.
    facts: Vec<Facts>,
    /// The last of each list is its top, which has rank 0.
    lists: Box<[[u32; LIST_CAPACITY]; LIST_SLOTS]>,
    lengths: [u32; LIST_SLOTS],
    /// The first function has begun.
    pub is_in_code: bool,
}

impl Ids {
    pub fn new(id_bits: u32) -> Self {
        Self {
            facts: vec![Facts::default(); 1 << id_bits],
            lists: bytemuck::zeroed_box(),
            lengths: [0; LIST_SLOTS],
            is_in_code: false,
        }
    }

    #[inline(always)]
    pub fn facts(&self, id: u32) -> Facts {
        self.facts[id as usize & (self.facts.len() - 1)]
    }

    #[inline(always)]
    pub fn facts_mut(&mut self, id: u32) -> &mut Facts {
        let mask = self.facts.len() - 1;
        &mut self.facts[id as usize & mask]
    }

    #[inline(always)]
    pub fn len(&self, list: u32) -> u32 {
        self.lengths[list as usize % LIST_SLOTS]
    }

    /// The id at `rank`, or 0 if the list is not that long.
    #[inline(always)]
    pub fn at(&self, list: u32, rank: u32) -> u32 {
        let length = self.len(list);
        let position = length.wrapping_sub(rank).wrapping_sub(1) as usize;
        let id = self.lists[list as usize % LIST_SLOTS][position % LIST_CAPACITY];
        select_unpredictable(rank < length, id, 0)
    }

    /// The class of the latest unused value, or `VOID`.
    #[inline(always)]
    pub fn top_class(&self) -> u8 {
        let top = self.at(list::UNUSED, 0);
        select_unpredictable(
            self.len(list::UNUSED) > 0,
            self.facts(top).class,
            class::VOID,
        )
    }

    /// An id's list and rank.
    pub fn find(&self, id: u32) -> Option<(u32, u32)> {
        let list = self.facts(id).home()?;
        let items = &self.lists[list as usize][..self.len(list) as usize];
        let rank = items.iter().rev().position(|&other| other == id)?;
        Some((list, rank as u32))
    }

    #[inline(always)]
    pub fn push(&mut self, list: u32, id: u32) {
        self.facts_mut(id).set_home(list);
        let items = &mut self.lists[list as usize % LIST_SLOTS];
        let length = &mut self.lengths[list as usize % LIST_SLOTS];
        if *length as usize == LIST_CAPACITY {
            items.copy_within(LIST_CAPACITY / 2.., 0);
            *length /= 2;
        }
        items[*length as usize % LIST_CAPACITY] = id;
        *length += 1;
    }

    /// `rank` is within the list.
    #[inline(always)]
    fn remove(&mut self, list: u32, rank: u32) {
        let items = &mut self.lists[list as usize % LIST_SLOTS];
        let length = &mut self.lengths[list as usize % LIST_SLOTS];
        let at = (*length - 1 - rank) as usize;
        let end = *length as usize;
        *length -= 1;
        if rank > 0 {
            items.copy_within(at + 1..end, at);
        }
    }

    /// Returns the id at `rank`, and moves it on unless it is a label.
    #[inline(always)]
    pub fn take(&mut self, list: u32, rank: u32) -> u32 {
        let id = self.at(list, rank);
        if list < list::AWAITED && rank < self.len(list) {
            self.remove(list, rank);
            let value_list = list::VALUES + u32::from(self.facts(id).class.min(class::OTHER));
            let used_list = list + u32::from(list::holds_unused_declarations(list));
            let new_list = select_unpredictable(list == list::UNUSED, value_list, used_list);
            self.push(new_list, id);
        }
        id
    }

    /// Records a result that has a type.
    #[inline(always)]
    pub fn define_value(&mut self, id: u32, op: Op, ty: u32) {
        let class = self.facts(ty).class;
        let facts = self.facts_mut(id);
        facts.link = ty;
        facts.class = class;
        match op {
            Op::Function => self.begin_function(id),
            Op::Variable | Op::FunctionParameter if self.is_in_code => self.add_local(id),
            // Nothing uses a void value, so it is only marked as defined.
            _ if self.is_in_code && class == class::VOID => {
                self.facts_mut(id).set_home(list::IMPORTS);
            }
            _ if self.is_in_code => self.push(list::UNUSED, id),
            Op::Variable => self.push(list::GLOBALS, id),
            _ => {
                let list = if class == class::INTEGER {
                    list::INTEGERS
                } else {
                    list::CONSTANTS
                };
                self.push(list, id);
            }
        }
    }

    /// Records a result that has no type. `link` is its first id operand.
    pub fn define_untyped(&mut self, id: u32, op: Op, link: u32) {
        let (list, class) = match op {
            Op::Label => (list::LABELS, class::OTHER),
            Op::ExtInstImport | Op::String => (list::IMPORTS, class::OTHER),
            Op::TypePointer => (list::POINTER_TYPES, class::POINTER),
            Op::TypeVoid => (list::TYPES, class::VOID),
            Op::TypeBool => (list::TYPES, class::BOOLEAN),
            Op::TypeInt => (list::TYPES, class::INTEGER),
            Op::TypeFloat => (list::TYPES, class::FLOAT),
            Op::TypeVector => (list::TYPES, class::VECTOR),
            _ => (list::TYPES, class::OTHER),
        };
        if self.facts(id).has_home(list::AWAITED)
            && let Some((_, rank)) = self.find(id)
        {
            self.remove(list::AWAITED, rank);
        }
        let facts = self.facts_mut(id);
        facts.link = link;
        facts.class = class;
        self.push(list, id);
    }

    #[cold]
    fn begin_function(&mut self, id: u32) {
        if !self.is_in_code {
            self.is_in_code = true;
            // Declarations use the latest declarations first, and code uses the earliest first.
            for list in (list::GLOBALS as usize..list::FUNCTIONS as usize).step_by(2) {
                self.lists[list][..self.lengths[list] as usize].reverse();
            }
        }

        // The previous function's values, locals and labels are out of scope.
        self.lengths[..list::GLOBALS as usize].fill(0);
        self.lengths[list::AWAITED as usize..].fill(0);
        if !self.facts(id).has_home(list::FUNCTIONS) {
            self.push(list::FUNCTIONS, id);
        }
    }

    /// A local goes to the bottom, since locals are first used in the order of their declarations.
    fn add_local(&mut self, id: u32) {
        self.facts_mut(id).set_home(list::LOCALS);
        let items = &mut self.lists[list::LOCALS as usize];
        let length = &mut self.lengths[list::LOCALS as usize];
        if (*length as usize) < LIST_CAPACITY {
            items.copy_within(..*length as usize, 1);
            items[0] = id;
            *length += 1;
        }
    }
}
