//! Folds the branches that can go only one way, and removes the blocks that are then out of reach.

use crate::analyses::{Block, Blocks, Nesting};
use crate::editor::Editor;
use crate::spirv::{Id, Inst, Module, Op};

#[derive(Clone, Copy, Default)]
struct Outcome {
    /// The one label that its terminator is to branch to.
    only_target: Option<Id>,
    drops_merge: bool,
    is_live: bool,
    stub: Option<Stub>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stub {
    Merge,
    Continue { header: Block },
}

pub fn fold_branches(editor: &mut Editor<'_>, body: &[Id]) {
    let Some(nesting) = &super::constructs(editor, body) else {
        return;
    };
    let graph = Graph {
        module: editor,
        nesting,
        body,
    };
    if nesting.blocks.all().all(|block| graph.is_settled(block)) {
        return;
    }
    let mut outcomes: Vec<Outcome> = graph
        .nesting
        .blocks
        .all()
        .map(|block| graph.decide(block).unwrap_or_default())
        .collect();
    if graph.mark(&mut outcomes).is_none() || graph.loses_every_return(&outcomes, editor) {
        return;
    }

    for block in nesting.blocks.all() {
        if outcomes[block.index()].is_live {
            prune_phis(editor, &nesting.blocks, body, block, &outcomes);
        }
    }
    nesting.blocks.all().for_each(|block| {
        apply(
            editor,
            &nesting.blocks,
            body,
            block,
            outcomes[block.index()],
        )
    });
    editor.restore_block_order();
}

struct Graph<'a> {
    module: &'a Module,
    nesting: &'a Nesting,
    body: &'a [Id],
}

impl Graph<'_> {
    fn terminator(&self, block: Block) -> Inst<'_> {
        self.module
            .get(self.nesting.blocks.terminator(self.body, block))
    }

    fn merge_instruction(&self, block: Block) -> Option<Inst<'_>> {
        self.nesting
            .blocks
            .merge_instruction(self.module, self.body, block)
            .map(|id| self.module.get(id))
    }

    fn sources(&self, label: Id) -> Vec<Block> {
        self.nesting
            .sources(self.module, self.body, self.nesting.blocks.of_label(label))
    }

    /// Whether a block has a real edge from an earlier one, and no branch to fold. If all do, all are live.
    fn is_settled(&self, block: Block) -> bool {
        let (blocks, terminator) = (&self.nesting.blocks, self.terminator(block));
        let is_open = || !self.module.is_fixed_constant(terminator.condition());
        let is_entered = block == Block::ENTRY
            || self
                .nesting
                .real_predecessors(self.module, self.body, block)
                .any(|source| source < block);
        is_entered
            && blocks.is_reachable(block)
            && match terminator.op {
                Op::BranchConditional => {
                    terminator.true_label() != terminator.false_label() && is_open()
                }
                Op::Switch => only_target(self.module, terminator).is_none(),
                _ => self
                    .merge_instruction(block)
                    .is_none_or(|merge| merge.op == Op::LoopMerge),
            }
    }

    fn decide(&self, block: Block) -> Option<Outcome> {
        let (blocks, terminator, merge) = (
            &self.nesting.blocks,
            self.terminator(block),
            self.merge_instruction(block),
        );
        let target = only_target(self.module, terminator).filter(|_| blocks.is_reachable(block));
        let falls_through = |source: Block| {
            self.nesting.is_directly_in(source, block)
                && if source == block {
                    target.is_some()
                } else {
                    self.terminator(source).op == Op::Branch
                }
        };
        let fold = |drops_merge| {
            Some(Outcome {
                only_target: target,
                drops_merge,
                ..Outcome::default()
            })
        };
        let is_back_edge = |label: Id| {
            let to = blocks.of_label(label);
            blocks.dominates(to, block)
                && self
                    .merge_instruction(to)
                    .is_some_and(|merge| merge.op == Op::LoopMerge)
        };
        if terminator
            .successors()
            .any(|label| Some(label) != target && is_back_edge(label))
        {
            return None;
        }
        let Some(merge) = merge else {
            return fold(false);
        };
        if merge.op == Op::LoopMerge {
            let never_repeats = merge.continue_target() != blocks.label(self.body, block)
                && self.sources(merge.continue_target()).is_empty();
            return fold(
                never_repeats
                    && target.is_some()
                    && self
                        .sources(merge.merge_block())
                        .into_iter()
                        .all(falls_through),
            );
        }
        let live = blocks.of_label(target.filter(|_| !self.nesting.has_inner_join(block))?);
        let mut ends = self.sources(merge.merge_block()).into_iter();
        if terminator.op == Op::BranchConditional {
            let is_dead = |source| source != block && !blocks.dominates(live, source);
            let is_entered_sideways = |&arm: &Block| {
                let is_own =
                    arm != live && blocks.dominator(arm) == block && !self.nesting.is_merge(arm);
                is_own
                    && blocks
                        .predecessors(arm)
                        .iter()
                        .any(|&source| source != block && !blocks.dominates(arm, source))
            };
            let is_plain = !blocks.successors(block).iter().any(is_entered_sideways);
            return (is_plain && ends.all(|source| is_dead(source) || falls_through(source)))
                .then(|| fold(true))?;
        }
        // Falling into another case is a way out of a construct only while that is still a case.
        let cases = blocks.successors(block).iter().filter(|&&case| {
            case != live && blocks.dominator(case) == block && !self.nesting.is_merge(case)
        });
        let mut fallers =
            cases.flat_map(|&case| self.nesting.sources(self.module, self.body, case));
        fallers
            .all(falls_through)
            .then(|| fold(ends.all(falls_through)))?
    }

    /// Finds the live blocks and the stubs. Returns `None` if a continue construct would lose its back edge or get a dead end.
    fn mark(&self, outcomes: &mut [Outcome]) -> Option<()> {
        let (blocks, mut pending) = (&self.nesting.blocks, vec![Block::ENTRY]);
        while let Some(block) = pending.pop() {
            let Outcome {
                only_target,
                is_live,
                ..
            } = outcomes[block.index()];
            outcomes[block.index()].is_live = true;
            let targets = self
                .terminator(block)
                .successors()
                .filter(|&label| only_target.is_none_or(|only| only == label));
            pending.extend(
                targets
                    .filter(|_| !is_live)
                    .map(|label| blocks.of_label(label)),
            );
        }
        for header in blocks.all() {
            let Outcome {
                is_live,
                drops_merge,
                ..
            } = outcomes[header.index()];
            let Some(merge) = self
                .merge_instruction(header)
                .filter(|_| is_live && !drops_merge)
            else {
                continue;
            };
            let end = blocks.of_label(merge.merge_block());
            if !outcomes[end.index()].is_live && self.nesting.is_in_continue(end) {
                return None;
            }
            outcomes[end.index()].stub.get_or_insert(Stub::Merge);
            if merge.op == Op::LoopMerge {
                let target = blocks.of_label(merge.continue_target()).index();
                outcomes[target].stub = Some(Stub::Continue { header });
                let is_back_edge = |&source: &Block| {
                    outcomes[source.index()].is_live && blocks.dominates(header, source)
                };
                if outcomes[target].is_live && !blocks.predecessors(header).iter().any(is_back_edge)
                {
                    return None;
                }
            }
        }
        Some(())
    }

    /// glslang refuses SPIRV-Cross's translation of a function that has a result and never returns one.
    fn loses_every_return(&self, outcomes: &[Outcome], editor: &Editor<'_>) -> bool {
        let blocks = || self.nesting.blocks.all();
        let returns = |block: Block| self.terminator(block).op == Op::ReturnValue;
        let will_return = |block: Block| match outcomes[block.index()] {
            Outcome { is_live: true, .. } => returns(block),
            Outcome { stub, .. } => {
                stub == Some(Stub::Merge)
                    && stub_returns(editor, self.body, self.terminator(block).op)
            }
        };
        !blocks().any(will_return) && blocks().any(returns)
    }
}

/// Whether a merge block that is out of reach ends in a return, so that a function with a result keeps one.
fn stub_returns(editor: &Editor<'_>, body: &[Id], terminator: Op) -> bool {
    terminator != Op::Unreachable && editor.types().is_computable(editor.type_of(body[0]))
}

/// The one label to which a terminator can branch, if there is one.
pub fn only_target(module: &Module, terminator: Inst<'_>) -> Option<Id> {
    let first = terminator.successors().next()?;
    if terminator.successors().all(|label| label == first) {
        return Some(first);
    }
    let selector = module.bits(terminator.condition())?;
    if terminator.op == Op::BranchConditional {
        return Some(if selector == 1 {
            terminator.true_label()
        } else {
            terminator.false_label()
        });
    }
    let width = module.width(module.type_of(terminator.condition()))?;
    let stride = width.div_ceil(32) as usize + 1;
    let matches = |&at: &usize| {
        let high = if width > 32 {
            terminator.literal(at + 1)
        } else {
            0
        };
        (u64::from(high) << 32 | u64::from(terminator.literal(at))) << (64 - width)
            == selector << (64 - width)
    };
    (2..terminator.operands().len())
        .step_by(stride)
        .find(matches)
        .map_or(Some(first), |at| terminator.id(at + stride - 1).some())
}

fn prune_phis(
    editor: &mut Editor<'_>,
    blocks: &Blocks,
    body: &[Id],
    block: Block,
    outcomes: &[Outcome],
) {
    let continue_target = blocks
        .merge_instruction(editor, body, block)
        .map(|merge| editor.get(merge).continue_target());
    let stub = continue_target.filter(|&label| {
        let outcome = outcomes[blocks.of_label(label).index()];
        label.is_some()
            && !outcome.is_live
            && outcome.stub == Some(Stub::Continue { header: block })
    });
    let still_branches = |label: Id| {
        let outcome = outcomes[blocks.of_label(label).index()];
        outcome.is_live
            && outcome
                .only_target
                .is_none_or(|only| only == blocks.label(body, block))
    };
    for &phi in blocks.phis(editor, body, block) {
        // A stub never runs, so its input can be anything. The phi names itself, which needs no declaration.
        let kept = editor
            .get(phi)
            .incoming()
            .filter(|&(_, label)| still_branches(label))
            .chain(stub.map(|label| (phi, label)));
        let operands: Vec<u32> = kept
            .flat_map(|(value, label)| [value.word(), label.word()])
            .collect();
        if operands != editor.get(phi).operands() {
            editor.rewrite(phi, Op::Phi, editor.type_of(phi), &operands);
        }
    }
}

fn apply(editor: &mut Editor<'_>, blocks: &Blocks, body: &[Id], block: Block, outcome: Outcome) {
    let (code, terminator) = (&body[blocks.span(block)], blocks.terminator(body, block));
    let returns = stub_returns(editor, body, editor.op(terminator));

    let merge = blocks.merge_instruction(editor, body, block);
    let (op, operands) = match (outcome.is_live, outcome.only_target, outcome.stub) {
        (true, None, _) => return,
        (true, Some(target), _)
            if editor.op(terminator) == Op::Switch && merge.is_some() && !outcome.drops_merge =>
        {
            (
                Op::Switch,
                vec![editor.get(terminator).condition().word(), target.word()],
            )
        }
        (true, Some(target), _) => (Op::Branch, vec![target.word()]),
        (false, _, Some(Stub::Merge)) if returns => {
            let (ty, old) = (
                editor.type_of(body[0]),
                editor.get(terminator).returned_value(),
            );
            let is_fit = editor.op(terminator) == Op::ReturnValue && editor.is_fixed_constant(old);
            let value = if is_fit { old } else { editor.null(ty) };
            (Op::ReturnValue, vec![value.word()])
        }
        (false, _, Some(Stub::Merge)) => (Op::Unreachable, Vec::new()),
        (false, _, Some(Stub::Continue { header })) => {
            (Op::Branch, vec![blocks.label(body, header).word()])
        }
        (false, _, None) => return code.iter().for_each(|&id| editor.remove(id)),
    };
    if !outcome.is_live {
        code[1..code.len() - 1]
            .iter()
            .for_each(|&id| editor.remove(id));
    } else if let Some(merge) = merge.filter(|_| outcome.drops_merge) {
        editor.remove(merge);
    }
    if (editor.op(terminator), editor.get(terminator).operands()) != (op, &operands[..]) {
        editor.rewrite(terminator, op, Id::NONE, &operands);
    }
}
