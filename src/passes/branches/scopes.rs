//! Which pointers and images pass from one block of a loop to another.
//!
//! `naga::cannot_carry_to_continue` says why that matters. It limits where a break may lose its
//! construct, and which blocks may join a continue construct.

use std::cell::OnceCell;

use crate::analyses::{Block, Nesting};
use crate::hash::Map;
use crate::spirv::{Id, Module};
use crate::workarounds::naga;

/// Searches the function only when it is first asked, which is seldom.
pub struct SharedPointers<'a> {
    nesting: &'a Nesting,
    body: &'a [Id],
    definers: OnceCell<LastDefiners>,
}

impl<'a> SharedPointers<'a> {
    pub fn new(nesting: &'a Nesting, body: &'a [Id]) -> Self {
        Self {
            nesting,
            body,
            definers: OnceCell::new(),
        }
    }

    /// Whether `block` uses a pointer that another block defines below the loop's header.
    pub fn uses_one_from_loop(&self, module: &Module, block: Block, header: Block) -> bool {
        self.definers(module).for_block[block.index()] > self.nesting.blocks.preorder_index(header)
    }

    /// Whether a conditional break at the end of `block` would nest the definition of a pointer
    /// that the loop's continue construct uses.
    pub fn would_break_hide_one(&self, module: &Module, block: Block) -> bool {
        let Some(header) = self.nesting.innermost_loop(block) else {
            return false;
        };
        self.definers(module).for_continue[header.index()]
            > self.nesting.blocks.preorder_index(block)
    }

    fn definers(&self, module: &Module) -> &LastDefiners {
        self.definers
            .get_or_init(|| LastDefiners::find(module, self.nesting, self.body))
    }
}

/// Blocks are given by their indices in preorder, so a greater one lies further into the loop.
struct LastDefiners {
    /// For each block, the last other block that defines a pointer for it.
    for_block: Vec<usize>,
    /// For each loop header, the last block of the loop's body that defines a pointer for its
    /// continue construct.
    for_continue: Vec<usize>,
}

impl LastDefiners {
    fn find(module: &Module, nesting: &Nesting, body: &[Id]) -> Self {
        let blocks = &nesting.blocks;
        let mut definers = Self {
            for_block: vec![0; blocks.len()],
            for_continue: vec![0; blocks.len()],
        };
        let mut defined_in: Map<Id, Block> = Map::default();
        for &block in blocks.reverse_postorder() {
            for &id in &body[blocks.span(block)] {
                let inst = module.get(id);
                for used in inst.ids_from(0) {
                    if let Some(&definer) = defined_in.get(&used) {
                        definers.note_use(nesting, definer, block);
                    }
                }
                if naga::cannot_carry_to_continue(module, inst) {
                    defined_in.insert(id, block);
                }
            }
        }
        definers
    }

    fn note_use(&mut self, nesting: &Nesting, definer: Block, user: Block) {
        if definer == user {
            return;
        }
        let index = nesting.blocks.preorder_index(definer);
        let last = &mut self.for_block[user.index()];
        *last = index.max(*last);

        let enters_continue = nesting.is_in_continue(user) && !nesting.is_in_continue(definer);
        if enters_continue && let Some(header) = nesting.innermost_loop(user) {
            let last = &mut self.for_continue[header.index()];
            *last = index.max(*last);
        }
    }
}
