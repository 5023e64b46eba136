//! How one function's structured constructs nest.

use super::{Block, Blocks};
use crate::spirv::{Id, Module, Op};

#[derive(Clone, Copy, Default)]
struct Roles {
    merge_of: Option<Block>,
    continue_of: Option<Block>,
    /// The header of the innermost construct around it. A header is not inside its own.
    within: Option<Block>,
    innermost_loop: Option<Block>,
    is_in_continue: bool,
    is_in_switch: bool,
    depth: u32,
    /// It is the immediate dominator of a block that it does not lead to.
    has_inner_join: bool,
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
        let (blocks, roles) = (&self.blocks, &mut self.roles);
        roles.clear();
        roles.resize(blocks.len(), Roles::default());
        for &block in blocks.preorder() {
            let Roles {
                merge_of,
                continue_of,
                ..
            } = roles[block.index()];
            let above = merge_of.unwrap_or(blocks.dominator(block));
            let opened = blocks
                .merge_instruction(module, body, above)
                .filter(|_| merge_of.is_none() && block != Block::ENTRY);
            let Roles {
                mut within,
                mut innermost_loop,
                mut is_in_switch,
                mut depth,
                ..
            } = roles[above.index()];
            if let Some(merge) = opened {
                (within, depth) = (Some(above), depth + 1);
                innermost_loop = if module.op(merge) == Op::LoopMerge {
                    within
                } else {
                    innermost_loop
                };
                is_in_switch |= module.op(blocks.terminator(body, above)) == Op::Switch;
                is_in_switch &= module.op(merge) != Op::LoopMerge;
            }
            let is_in_continue = continue_of.is_some() || roles[above.index()].is_in_continue;
            roles[block.index()] = Roles {
                merge_of,
                continue_of,
                within,
                innermost_loop,
                is_in_continue,
                is_in_switch,
                depth,
                has_inner_join: false,
            };
            let dominator = blocks.dominator(block);
            roles[dominator.index()].has_inner_join |= block != dominator
                && blocks
                    .predecessors(block)
                    .binary_search(&dominator)
                    .is_err();
            if let Some(merge) = blocks
                .merge_instruction(module, body, block)
                .map(|id| module.get(id))
            {
                roles[blocks.of_label(merge.merge_block()).index()].merge_of = Some(block);
                if merge.op == Op::LoopMerge {
                    roles[blocks.of_label(merge.continue_target()).index()].continue_of =
                        Some(block);
                }
            }
        }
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
        block == header || self.roles[block.index()].within == Some(header)
    }

    /// Whether it lies in a continue construct, which may have no way out but its back edge.
    pub fn is_in_continue(&self, block: Block) -> bool {
        self.roles[block.index()].is_in_continue
    }

    /// Whether it lies in a switch, and in no loop within that.
    pub fn is_in_switch(&self, block: Block) -> bool {
        self.roles[block.index()].is_in_switch
    }

    /// Whether a header's arms meet before its merge block.
    pub fn has_inner_join(&self, header: Block) -> bool {
        self.roles[header.index()].has_inner_join
    }

    /// How many constructs lie around a block. A header is not inside its own.
    pub fn depth(&self, block: Block) -> usize {
        self.roles[block.index()].depth as usize
    }

    /// The header of the innermost construct around a block. A header is not inside its own.
    pub fn innermost_construct(&self, block: Block) -> Option<Block> {
        self.roles[block.index()].within
    }

    pub fn innermost_loop(&self, block: Block) -> Option<Block> {
        self.roles[block.index()].innermost_loop
    }

    /// The blocks that really branch to `block`, but for those outside all structure, which never run.
    pub fn real_predecessors(
        &self,
        module: &Module,
        body: &[Id],
        block: Block,
    ) -> impl Iterator<Item = Block> {
        let (
            blocks,
            Roles {
                merge_of,
                continue_of,
                ..
            },
        ) = (&self.blocks, self.roles[block.index()]);
        let branches = move |source| {
            module
                .get(blocks.terminator(body, source))
                .successors()
                .any(|to| to == blocks.label(body, block))
        };
        let is_real = move |source| {
            (Some(source) != merge_of && Some(source) != continue_of) || branches(source)
        };
        blocks
            .predecessors(block)
            .iter()
            .copied()
            .filter(move |&source| blocks.is_reachable(source) && is_real(source))
    }

    /// The real predecessors as a list.
    pub fn sources(&self, module: &Module, body: &[Id], block: Block) -> Vec<Block> {
        self.real_predecessors(module, body, block).collect()
    }
}
