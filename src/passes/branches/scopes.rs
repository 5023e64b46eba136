//! Which pointers and images pass from one block of a loop to another.
//!
//! naga nests whatever follows a conditional break, and a continue construct sees only what is not nested. It refuses a
//! pointer that is out of scope, so these decide where a break may lose its construct or a block may join a continue.

use crate::analyses::{Block, Nesting};
use crate::hash::Map;

use crate::spirv::{Id, Module, Op};

/// Blocks are given by their places in preorder, so a greater one lies further into the loop.
pub struct SharedPointers {
    /// For each block, the last other block that defines a pointer for it.
    for_block: Vec<usize>,
    /// For each loop header, the last block of the loop's body that defines a pointer for its continue construct.
    for_continue: Vec<usize>,
}

impl SharedPointers {
    pub fn find(module: &Module, nesting: &Nesting, body: &[Id]) -> Self {
        let blocks = &nesting.blocks;
        let mut shared = Self {
            for_block: vec![0; blocks.len()],
            for_continue: vec![0; blocks.len()],
        };
        let mut defined_in: Map<Id, Block> = Map::default();
        for &block in blocks.reverse_postorder() {
            for &id in &body[blocks.span(block)] {
                let inst = module.get(id);
                for source in inst
                    .ids_from(0)
                    .filter_map(|used| defined_in.get(&used).filter(|&&at| at != block))
                {
                    let raise = |last: &mut usize| *last = blocks.place(*source).max(*last);
                    raise(&mut shared.for_block[block.index()]);
                    let enters_continue =
                        nesting.is_in_continue(block) && !nesting.is_in_continue(*source);
                    if let Some(header) = nesting.innermost_loop(block).filter(|_| enters_continue)
                    {
                        raise(&mut shared.for_continue[header.index()]);
                    }
                }
                if (Op::TypeImage..=Op::TypeSampledImage).contains(&module.op(inst.result_type()))
                    || inst.op.is_access_chain()
                {
                    defined_in.insert(id, block);
                }
            }
        }
        shared
    }

    /// Whether `block` uses a pointer that is defined below the loop header at `place`.
    pub fn reach_block(&self, block: Block, place: usize) -> bool {
        self.for_block[block.index()] > place
    }

    /// Whether the continue construct of a loop uses a pointer that its body defines below the block at `place`.
    pub fn reach_continue(&self, header: Block, place: usize) -> bool {
        self.for_continue[header.index()] > place
    }
}
