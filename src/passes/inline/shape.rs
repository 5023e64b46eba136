//! How a callee's control flow fits into its caller's.

use std::rc::Rc;

use super::costs;
use super::exits::ExitPlan;
use crate::analyses::{Block, Nesting};
use crate::editor::Editor;
use crate::hash::Set;
use crate::options::Pass;
use crate::spirv::{Id, Module, Op};
use crate::workarounds::drivers;

#[derive(Clone)]
pub enum Shape {
    OneBlock,
    /// It returns in one place, outside all its constructs.
    OneReturn,
    /// Its early returns meet through its own selections.
    Selections(Rc<ExitPlan>),
    /// Its early returns become breaks from a switch around it.
    Switch(Rc<ExitPlan>),
}

impl Shape {
    /// Returns `None` if the function's control flow cannot be inlined, or not for fewer words.
    pub fn of(editor: &Editor<'_>, nesting: &Nesting, body: &[Id]) -> Option<Self> {
        let blocks = &nesting.blocks;
        let has_unreachable_blocks = blocks.preorder().len() < blocks.len();
        if !blocks.is_regular() || has_unreachable_blocks {
            return None;
        }

        let is_return = |&block: &Block| {
            let terminator = blocks.terminator(body, block);
            matches!(editor.op(terminator), Op::Return | Op::ReturnValue)
        };
        let returns: Vec<Block> = blocks.all().filter(is_return).collect();
        // A callee that cannot return would cut its caller's code off.
        let can_return = returns
            .iter()
            .any(|&block| block == Block::ENTRY || is_branched_to(editor, nesting, body, block));
        if !can_return {
            return None;
        }

        let is_last = |block: Block| block.index() == blocks.len() - 1;
        match returns[..] {
            [_] if blocks.len() == 1 => Some(Self::OneBlock),
            [only] if is_last(only) && nesting.depth(only) == 0 => Some(Self::OneReturn),
            _ => Self::with_early_returns(editor, nesting, body, &returns),
        }
    }

    fn with_early_returns(
        editor: &Editor<'_>,
        nesting: &Nesting,
        body: &[Id],
        returns: &[Block],
    ) -> Option<Self> {
        let result_type = editor.type_of(body[0]);
        let has_result = editor.op(result_type) != Op::TypeVoid;
        if has_result && !can_carry(editor, result_type) {
            return None;
        }

        let saved = costs::saved_words(editor.parameters(body).len());
        if let Some(plan) = ExitPlan::through_selections(editor, nesting, body, returns) {
            if costs::exit_words(&plan, has_result) > saved {
                return None;
            }
            return Some(Self::Selections(Rc::new(plan)));
        }

        if !editor.runs(Pass::InlineSwitch) || costs::switch_words(returns.len()) > saved {
            return None;
        }
        // A break leaves only the innermost loop or switch.
        let can_break = |&block: &Block| {
            nesting.innermost_loop(block).is_none() && !nesting.is_in_switch(block)
        };
        if !returns.iter().all(can_break) {
            return None;
        }
        let terminators = returns
            .iter()
            .map(|&block| nesting.blocks.terminator(body, block));
        Some(Self::Switch(Rc::new(ExitPlan::as_breaks(terminators))))
    }

    pub fn splits_block(&self) -> bool {
        !matches!(self, Self::OneBlock)
    }

    /// How many constructs deeper the callee's code may come to lie.
    pub fn added_depth(&self) -> usize {
        match self {
            Self::OneBlock | Self::OneReturn => 0,
            Self::Selections(plan) => plan.exits.iter().map(|exit| exit.depth).max().unwrap_or(0),
            Self::Switch(_) => 1,
        }
    }

    pub fn plan(&self) -> Option<&Rc<ExitPlan>> {
        match self {
            Self::OneBlock | Self::OneReturn => None,
            Self::Selections(plan) | Self::Switch(plan) => Some(plan),
        }
    }

    /// Whether inlining would bring along a terminator that must stay out of loops. A merge block
    /// that nothing branches to counts as the `OpUnreachable` that `branches` would make of it.
    pub fn has_dead_end(&self, module: &Module, nesting: &Nesting, body: &[Id]) -> bool {
        let replaced_labels: Set<Id> = match self.plan() {
            Some(plan) => plan.replaced_labels().collect(),
            None => Set::default(),
        };
        let blocks = &nesting.blocks;
        let is_dead_end = |block| {
            let is_stub = nesting.is_merge(block) && !is_branched_to(module, nesting, body, block);
            let terminator = if is_stub {
                Op::Unreachable
            } else {
                module.op(blocks.terminator(body, block))
            };
            drivers::hang_in_loop_on(terminator)
        };
        blocks
            .all()
            .filter(|&block| !replaced_labels.contains(&blocks.label(body, block)))
            .any(is_dead_end)
    }
}

fn is_branched_to(module: &Module, nesting: &Nesting, body: &[Id], block: Block) -> bool {
    let mut sources = nesting.real_predecessors(module, body, block);
    sources.next().is_some()
}

/// Whether a new store or phi may hold a value of this type.
pub fn can_carry(editor: &Editor<'_>, ty: Id) -> bool {
    editor.types().is_computable(ty) && !editor.types().holds_cooperative_matrix(ty)
}
