//! Plans how a callee's early returns come together through its own selections.
//!
//! A selection that holds a return gets a new merge block, its *exit*, and the return branches
//! there. The code that followed the selection moves into the one arm that went on to it. So
//! `if (c) return a; f(); return b;` becomes `if (c) { r = a; } else { f(); r = b; }`. The same
//! invocations run that code together as did before.
//!
//! There is no plan if two arms go on to more code, or if a loop holds a return.

use crate::analyses::{Block, Nesting};
use crate::hash::Map;
use crate::spirv::{Id, Module, Op};

/// An index into `ExitPlan::exits`.
pub type ExitIndex = usize;

/// The block at which the caller's code goes on.
pub const LAST_EXIT: ExitIndex = 0;

#[derive(Default)]
pub struct Exit {
    /// The `OpSelectionMerge` that is to name it. The last exit has none.
    pub selection: Id,
    /// The exit that it branches to.
    pub next: ExitIndex,
    /// The code of the selection's old merge block, if that has nothing to do and so gives way to
    /// the exit.
    pub replaced: Vec<Id>,
    /// How many exits follow it.
    pub depth: usize,
}

pub struct ExitPlan {
    /// Each comes after the one that it branches to.
    pub exits: Vec<Exit>,
    /// The terminators that are to branch to an exit.
    pub leaves: Map<Id, ExitIndex>,
}

impl ExitPlan {
    /// Every return goes straight to the last exit, as it can within a switch around the callee.
    pub fn as_breaks(returns: impl Iterator<Item = Id>) -> Self {
        Self {
            exits: vec![Exit::default()],
            leaves: returns.map(|id| (id, LAST_EXIT)).collect(),
        }
    }

    pub fn through_selections(
        module: &Module,
        nesting: &Nesting,
        body: &[Id],
        returns: &[Block],
    ) -> Option<Self> {
        let mut planner = Planner {
            module,
            nesting,
            body,
            holds_return: headers_around(nesting, returns),
            is_visited: vec![false; nesting.blocks.len()],
            is_replaced: vec![false; nesting.blocks.len()],
            pending: vec![(Block::ENTRY, LAST_EXIT)],
            plan: Self {
                exits: vec![Exit::default()],
                leaves: Map::default(),
            },
        };
        while let Some((block, exit)) = planner.pending.pop() {
            if !planner.visit(block, exit) {
                return None;
            }
        }

        if !returns.iter().all(|&block| planner.covers(block)) {
            return None;
        }
        Some(planner.plan)
    }

    /// The labels of the merge blocks that give way to exits.
    pub fn replaced_labels(&self) -> impl Iterator<Item = Id> {
        self.exits
            .iter()
            .filter_map(|exit| exit.replaced.first().copied())
    }
}

/// For each block, whether it heads a construct around one of `inner`.
fn headers_around(nesting: &Nesting, inner: &[Block]) -> Vec<bool> {
    let mut is_around = vec![false; nesting.blocks.len()];
    for mut block in inner.iter().copied() {
        while let Some(header) = nesting.innermost_construct(block) {
            if is_around[header.index()] {
                break;
            }
            is_around[header.index()] = true;
            block = header;
        }
    }
    is_around
}

/// Walks the paths to the returns, and steps over the constructs that hold none. Those paths have
/// to form a tree.
struct Planner<'a> {
    module: &'a Module,
    nesting: &'a Nesting,
    body: &'a [Id],
    holds_return: Vec<bool>,
    is_visited: Vec<bool>,
    is_replaced: Vec<bool>,
    /// Blocks, each with the exit of the innermost selection that it will lie in.
    pending: Vec<(Block, ExitIndex)>,
    plan: ExitPlan,
}

impl Planner<'_> {
    fn covers(&self, block: Block) -> bool {
        self.is_visited[block.index()] || self.is_replaced[block.index()]
    }

    /// Returns false if there can be no plan.
    fn visit(&mut self, block: Block, exit: ExitIndex) -> bool {
        if self.is_visited[block.index()] {
            return false;
        }
        self.is_visited[block.index()] = true;

        let blocks = &self.nesting.blocks;
        if let Some(merge_instruction) = blocks.merge_instruction(self.module, self.body, block) {
            return self.visit_header(block, merge_instruction, exit);
        }
        let terminator = blocks.terminator(self.body, block);
        match self.module.op(terminator) {
            Op::Return | Op::ReturnValue => {
                self.plan.leaves.insert(terminator, exit);
            }
            Op::Branch => {
                let target = blocks.of_label(self.module.get(terminator).target_label());
                if self.is_replaced[target.index()] {
                    self.plan.leaves.insert(terminator, exit);
                } else {
                    self.pending.push((target, exit));
                }
            }
            Op::BranchConditional | Op::Switch => return false,
            _ => {}
        }
        true
    }

    /// Returns false if there can be no plan.
    fn visit_header(&mut self, header: Block, merge_instruction: Id, outer: ExitIndex) -> bool {
        let blocks = &self.nesting.blocks;
        let merge = blocks.of_label(self.module.get(merge_instruction).merge_block());
        if !self.holds_return[header.index()] {
            self.pending.push((merge, outer));
            return true;
        }
        if self.module.op(merge_instruction) == Op::LoopMerge {
            return false;
        }
        let sources = self.nesting.sources(self.module, self.body, merge);
        if !sources.iter().all(|&block| self.ends_an_arm(block, header)) {
            return false;
        }

        let code = &self.body[blocks.span(merge)];
        let is_stub = sources.is_empty() && blocks.successors(merge).is_empty();
        let only_returns = matches!(*code, [_, last] if self.module.op(last) == Op::Return);
        let is_replaced = is_stub || only_returns;
        if !is_replaced && sources.len() != 1 {
            return false;
        }
        self.is_replaced[merge.index()] = is_replaced;

        let exit = self.plan.exits.len();
        let replaced = if is_replaced { code } else { &[] };
        self.plan.exits.push(Exit {
            selection: merge_instruction,
            next: outer,
            replaced: replaced.to_vec(),
            depth: self.plan.exits[outer].depth + 1,
        });

        let merge_is_an_arm = !is_replaced && sources == [header];
        for &arm in blocks.successors(header) {
            if arm != merge || merge_is_an_arm {
                self.pending.push((arm, exit));
            }
        }
        true
    }

    /// Whether `source` reaches the selection's merge block as the end of an arm, and not by a
    /// break from deeper within.
    fn ends_an_arm(&self, source: Block, header: Block) -> bool {
        if source == header {
            return true;
        }
        let blocks = &self.nesting.blocks;
        let merge_instruction = blocks.merge_instruction(self.module, self.body, source);
        let terminator = blocks.terminator(self.body, source);
        self.nesting.is_directly_in(source, header)
            && merge_instruction.is_none()
            && self.module.op(terminator) == Op::Branch
    }
}
