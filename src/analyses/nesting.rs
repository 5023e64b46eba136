//! How one function's structured constructs nest.

use super::{Block, Blocks};
use crate::spirv::{Id, Module, Op};

/// The parts that a block plays in the structure.
#[derive(Clone, Copy, Default)]
struct Roles {
    /// The header whose merge block it is.
    merge_of: Option<Block>,
    /// The header whose continue target it is.
    continue_of: Option<Block>,
    /// It is the immediate dominator of a block that it does not lead to.
    has_inner_join: bool,
    surroundings: Surroundings,
}

/// The constructs around a block. A header is not inside its own.
#[derive(Clone, Copy, Default)]
struct Surroundings {
    innermost_construct: Option<Block>,
    innermost_loop: Option<Block>,
    is_in_continue: bool,
    is_in_switch: bool,
    depth: u32,
}

impl Surroundings {
    /// Steps into the construct of `header`, whose last two instructions have these opcodes.
    fn enter(&mut self, header: Block, merge: Op, terminator: Op) {
        self.innermost_construct = Some(header);
        self.depth += 1;
        if merge == Op::LoopMerge {
            self.innermost_loop = Some(header);
            self.is_in_switch = false;
        } else if terminator == Op::Switch {
            self.is_in_switch = true;
        }
    }
}

#[derive(Clone)]
pub struct Nesting {
    /// With merge blocks and continue targets as successors of their headers.
    pub blocks: Blocks,
    roles: Vec<Roles>,
}

impl Default for Nesting {
    fn default() -> Self {
        Self {
            blocks: Blocks::structural(),
            roles: Vec::new(),
        }
    }
}

impl Nesting {
    pub fn analyse(&mut self, module: &Module, body: &[Id]) {
        self.blocks.analyse(module, body);
        self.roles.clear();
        self.roles.resize(self.blocks.len(), Roles::default());

        // In preorder, a block comes after its dominator and after any header that names it.
        for place in 0..self.blocks.preorder().len() {
            let block = self.blocks.preorder()[place];
            self.roles[block.index()].surroundings = self.find_surroundings(module, body, block);
            self.note_inner_join(block);
            self.note_merge_targets(module, body, block);
        }
    }

    fn find_surroundings(&self, module: &Module, body: &[Id], block: Block) -> Surroundings {
        let roles = &self.roles[block.index()];
        // A merge block lies where its header does, and any other block where its dominator leads.
        let above = roles.merge_of.unwrap_or(self.blocks.dominator(block));
        let mut surroundings = self.surroundings(above);
        if roles.merge_of.is_none()
            && block != Block::ENTRY
            && let Some(merge) = self.blocks.merge_instruction(module, body, above)
        {
            let terminator = self.blocks.terminator(body, above);
            surroundings.enter(above, module.op(merge), module.op(terminator));
        }
        surroundings.is_in_continue |= roles.continue_of.is_some();
        surroundings
    }

    fn note_inner_join(&mut self, block: Block) {
        let dominator = self.blocks.dominator(block);
        let predecessors = self.blocks.predecessors(block);
        if block != dominator && predecessors.binary_search(&dominator).is_err() {
            self.roles[dominator.index()].has_inner_join = true;
        }
    }

    /// If `block` is a header, tells its merge block and its continue target.
    fn note_merge_targets(&mut self, module: &Module, body: &[Id], block: Block) {
        let Some(merge) = self.blocks.merge_instruction(module, body, block) else {
            return;
        };
        let merge = module.get(merge);
        let merge_block = self.blocks.of_label(merge.merge_block());
        self.roles[merge_block.index()].merge_of = Some(block);
        if merge.op == Op::LoopMerge {
            let continue_target = self.blocks.of_label(merge.continue_target());
            self.roles[continue_target.index()].continue_of = Some(block);
        }
    }

    fn surroundings(&self, block: Block) -> Surroundings {
        self.roles[block.index()].surroundings
    }

    pub fn is_merge(&self, block: Block) -> bool {
        self.roles[block.index()].merge_of.is_some()
    }

    /// The header of the loop whose continue target this is.
    pub fn continue_of(&self, block: Block) -> Option<Block> {
        self.roles[block.index()].continue_of
    }

    /// Whether `block` is `header`, or lies in its construct and in no construct within that.
    pub fn is_directly_in(&self, block: Block, header: Block) -> bool {
        block == header || self.innermost_construct(block) == Some(header)
    }

    /// Whether it lies in a continue construct, which may have no way out but its back edge.
    pub fn is_in_continue(&self, block: Block) -> bool {
        self.surroundings(block).is_in_continue
    }

    /// Whether it lies in a switch, and in no loop within that.
    pub fn is_in_switch(&self, block: Block) -> bool {
        self.surroundings(block).is_in_switch
    }

    /// Whether a header's arms meet before its merge block.
    pub fn has_inner_join(&self, header: Block) -> bool {
        self.roles[header.index()].has_inner_join
    }

    /// How many constructs lie around a block. A header is not inside its own.
    pub fn depth(&self, block: Block) -> usize {
        self.surroundings(block).depth as usize
    }

    /// The header of the innermost construct around a block. A header is not inside its own.
    pub fn innermost_construct(&self, block: Block) -> Option<Block> {
        self.surroundings(block).innermost_construct
    }

    pub fn innermost_loop(&self, block: Block) -> Option<Block> {
        self.surroundings(block).innermost_loop
    }

    /// The blocks that really branch to `block`, but for those outside all structure, which never
    /// run.
    pub fn real_predecessors(
        &self,
        module: &Module,
        body: &[Id],
        block: Block,
    ) -> impl Iterator<Item = Block> {
        let predecessors = self.blocks.predecessors(block).iter().copied();
        predecessors.filter(move |&source| self.is_real_edge(module, body, source, block))
    }

    /// The structural graph also has edges that only a merge instruction gives.
    #[inline]
    pub fn is_real_edge(&self, module: &Module, body: &[Id], source: Block, target: Block) -> bool {
        if !self.blocks.is_reachable(source) {
            return false;
        }
        let roles = &self.roles[target.index()];
        if roles.merge_of != Some(source) && roles.continue_of != Some(source) {
            return true;
        }
        let label = self.blocks.label(body, target);
        let terminator = module.get(self.blocks.terminator(body, source));
        terminator.successors().any(|successor| successor == label)
    }

    /// The real predecessors as a list.
    pub fn sources(&self, module: &Module, body: &[Id], block: Block) -> Vec<Block> {
        self.real_predecessors(module, body, block).collect()
    }
}
