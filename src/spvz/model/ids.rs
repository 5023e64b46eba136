//! What is known about each id, and the lists through which operands name ids by rank.
//!
//! All of it only predicts. A clash in a table or an id that has dropped off its list costs bits, and nothing else.

use crate::spirv::Op;

/// A list that is full loses its older half.
const LIST_CAPACITY: usize = 256;

/// The lists, by number. A result starts in one, and each use moves it to the top of the same or of the next.
pub mod list {
    /// Values that nothing has used yet.
    pub const UNUSED: u32 = 0;
    /// Values that have been used: integers, floats, vectors, and others.
    pub const VALUES: u32 = 1;
    /// These six hold what has not been used yet. The list after each holds what has.
    pub const LOCALS: u32 = 5;
    pub const GLOBALS: u32 = 7;
    pub const INTEGERS: u32 = 9;
    pub const CONSTANTS: u32 = 11;
    pub const TYPES: u32 = 13;
    pub const POINTER_TYPES: u32 = 15;
    pub const FUNCTIONS: u32 = 17;
    /// And strings.
    pub const IMPORTS: u32 = 18;
    /// Labels that have been named but not defined.
    pub const AWAITED: u32 = 19;
    pub const LABELS: u32 = 20;
    pub const COUNT: u32 = 21;
}

/// Of a type, and of its values.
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
    /// The list that it was last put in, plus 1; or 0.
    pub home: u8,
    /// It has been an operand of the kind `Target`.
    pub is_target: bool,
}

pub struct Ids {
    /// Indexed by an id's low bits.
    facts: Vec<Facts>,
    /// The last of each list is its top, which has rank 0.
    lists: Box<[[u32; LIST_CAPACITY]; 32]>,
    lengths: [u32; 32],
    pub is_in_code: bool,
}

impl Ids {
    pub fn new(id_bits: u32) -> Self {
        Self {
            facts: vec![Facts::default(); 1 << id_bits],
            lists: bytemuck::zeroed_box(),
            lengths: [0; 32],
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
        self.lengths[list as usize % 32]
    }

    /// 0 if the list is not that long.
    #[inline(always)]
    pub fn at(&self, list: u32, rank: u32) -> u32 {
        let id = self.lists[list as usize % 32]
            [self.len(list).wrapping_sub(rank).wrapping_sub(1) as usize % LIST_CAPACITY];
        std::hint::select_unpredictable(rank < self.len(list), id, 0)
    }

    /// The class of the latest unused value, or `VOID`.
    #[inline(always)]
    pub fn top_class(&self) -> u8 {
        std::hint::select_unpredictable(
            self.len(list::UNUSED) > 0,
            self.facts(self.at(list::UNUSED, 0)).class,
            class::VOID,
        )
    }

    /// An id's list and rank.
    pub fn find(&self, id: u32) -> Option<(u32, u32)> {
        let list = u32::from(self.facts(id).home.checked_sub(1)?);
        let items = &self.lists[list as usize][..self.len(list) as usize];
        Some((
            list,
            items.iter().rev().position(|&other| other == id)? as u32,
        ))
    }

    #[inline(always)]
    pub fn push(&mut self, list: u32, id: u32) {
        self.facts_mut(id).home = list as u8 + 1;
        let (items, length) = (
            &mut self.lists[list as usize % 32],
            &mut self.lengths[list as usize % 32],
        );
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
        let (items, length) = (
            &mut self.lists[list as usize % 32],
            &mut self.lengths[list as usize % 32],
        );
        let (at, end) = ((*length - 1 - rank) as usize, *length as usize);
        *length -= 1;
        if rank > 0 {
            items.copy_within(at + 1..end, at);
        }
    }

    /// Gives the id at `rank`, and moves it on unless it is a label.
    #[inline(always)]
    pub fn take(&mut self, list: u32, rank: u32) -> u32 {
        let id = self.at(list, rank);
        if list < list::AWAITED && rank < self.len(list) {
            self.remove(list, rank);
            let is_first_use = (list::LOCALS..list::FUNCTIONS).contains(&list) && list % 2 == 1;
            let values = list::VALUES + u32::from(self.facts(id).class.min(class::OTHER));
            self.push(
                std::hint::select_unpredictable(
                    list == list::UNUSED,
                    values,
                    list + u32::from(is_first_use),
                ),
                id,
            );
        }
        id
    }

    /// Files a result that has a type.
    #[inline(always)]
    pub fn define_value(&mut self, id: u32, op: Op, ty: u32) {
        let class = self.facts(ty).class;
        let facts = self.facts_mut(id);
        (facts.link, facts.class) = (ty, class);
        match op {
            Op::Function => self.begin_function(id),
            Op::Variable | Op::FunctionParameter if self.is_in_code => self.add_local(id),
            // Nothing uses a void value, so it is only marked as defined.
            _ if self.is_in_code && class == class::VOID => {
                self.facts_mut(id).home = list::IMPORTS as u8 + 1
            }
            _ if self.is_in_code => self.push(list::UNUSED, id),
            Op::Variable => self.push(list::GLOBALS, id),
            _ => self.push(
                if class == class::INTEGER {
                    list::INTEGERS
                } else {
                    list::CONSTANTS
                },
                id,
            ),
        }
    }

    /// Files a result that has none. `link` is its first id operand.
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
        if u32::from(self.facts(id).home) == list::AWAITED + 1
            && let Some((_, rank)) = self.find(id)
        {
            self.remove(list::AWAITED, rank);
        }
        let facts = self.facts_mut(id);
        (facts.link, facts.class) = (link, class);
        self.push(list, id);
    }

    /// Declarations use the latest declarations, and code uses the earliest first, so those lists are turned over.
    #[cold]
    fn begin_function(&mut self, id: u32) {
        if !std::mem::replace(&mut self.is_in_code, true) {
            for list in (list::GLOBALS as usize..list::FUNCTIONS as usize).step_by(2) {
                self.lists[list][..self.lengths[list] as usize].reverse();
            }
        }
        self.lengths[..list::GLOBALS as usize].fill(0);
        self.lengths[list::AWAITED as usize..].fill(0);
        if u32::from(self.facts(id).home) != list::FUNCTIONS + 1 {
            self.push(list::FUNCTIONS, id);
        }
    }

    /// At the bottom, since locals are first used in the order of their declarations.
    fn add_local(&mut self, id: u32) {
        self.facts_mut(id).home = list::LOCALS as u8 + 1;
        let (items, length) = (
            &mut self.lists[list::LOCALS as usize],
            &mut self.lengths[list::LOCALS as usize],
        );
        if (*length as usize) < LIST_CAPACITY {
            items.copy_within(..*length as usize, 1);
            (items[0], *length) = (id, *length + 1);
        }
    }
}
