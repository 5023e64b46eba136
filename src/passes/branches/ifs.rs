//! The parts of an `if`.

use crate::analyses::{Block, Blocks, Nesting};
use crate::spirv::{Id, Module, Op};

/// A selection whose header branches to one of two different labels.
pub struct If {
    pub header: Block,
    /// The `OpSelectionMerge`.
    pub selection: Id,
    /// The `OpBranchConditional`.
    pub branch: Id,
    pub condition: Id,
    pub true_label: Id,
    pub false_label: Id,
    pub merge_label: Id,
}

impl If {
    #[inline]
    pub fn at(module: &Module, blocks: &Blocks, body: &[Id], header: Block) -> Option<Self> {
        let branch = blocks.terminator(body, header);
        if module.op(branch) != Op::BranchConditional {
            return None;
        }
        let selection = blocks.merge_instruction(module, body, header)?;
        if module.op(selection) != Op::SelectionMerge {
            return None;
        }

        let inst = module.get(branch);
        if inst.true_label() == inst.false_label() {
            return None;
        }
        Some(Self {
            header,
            selection,
            branch,
            condition: inst.condition(),
            true_label: inst.true_label(),
            false_label: inst.false_label(),
            merge_label: module.get(selection).merge_block(),
        })
    }

    /// The label that `arm` branches to, if it does so unconditionally and has no role but to be
    /// an arm of this `if`.
    pub fn arm_target(
        &self,
        module: &Module,
        nesting: &Nesting,
        body: &[Id],
        arm: Block,
    ) -> Option<Id> {
        let has_other_role = nesting.is_merge(arm) || nesting.continue_of(arm).is_some();
        if has_other_role || nesting.blocks.predecessors(arm) != [self.header] {
            return None;
        }
        let terminator = module.get(nesting.blocks.terminator(body, arm));
        if terminator.op != Op::Branch {
            return None;
        }
        Some(terminator.target_label())
    }
}
