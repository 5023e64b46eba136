//! Folds the branches that can go only one way, and removes the blocks that are then out of reach.

use crate::maps::{Block, Nesting};
use crate::passes::context::Context;
use crate::spirv::{Id, Inst, Module, Op};

#[derive(Clone, Copy, Default)]
struct Fate {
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

pub fn fold_branches(cx: &mut Context<'_>, body: &mut Vec<Id>) {
    let graph = Graph { module: cx.module, nesting: &cx.nesting, body };
    let mut fates: Vec<Fate> =
        graph.nesting.blocks.all().map(|block| graph.decide(block).unwrap_or_default()).collect();
    if graph.mark(&mut fates).is_none() || graph.loses_every_return(&fates, cx) {
        return;
    }
    let revision = cx.module.revision();
    for block in cx.nesting.blocks.all() {
        if fates[block.index()].is_live {
            prune_phis(cx, body, block, &fates);
        }
    }
    cx.nesting.blocks.all().for_each(|block| apply(cx, body, block, fates[block.index()]));
    if cx.module.revision() != revision {
        cx.module.commit_list(body);
        put_dominators_first(cx, body);
    }
}

struct Graph<'a> {
    module: &'a Module,
    nesting: &'a Nesting,
    body: &'a [Id],
}

impl Graph<'_> {
    fn terminator(&self, block: Block) -> Inst<'_> {
        self.module.get(self.nesting.blocks.terminator(self.body, block))
    }

    fn merge_instruction(&self, block: Block) -> Option<Inst<'_>> {
        self.nesting.blocks.merge_instruction(self.module, self.body, block).map(|id| self.module.get(id))
    }

    fn sources(&self, label: Id) -> Vec<Block> {
        self.nesting.sources(self.module, self.body, self.nesting.blocks.of_label(label))
    }

    fn decide(&self, block: Block) -> Option<Fate> {
        let (blocks, terminator, merge) = (&self.nesting.blocks, self.terminator(block), self.merge_instruction(block));
        let target = only_target(self.module, terminator).filter(|_| blocks.is_reachable(block));
        let falls_through = |source: Block| {
            self.nesting.is_directly_in(source, block)
                && if source == block { target.is_some() } else { self.terminator(source).op == Op::Branch }
        };
        let fold = |drops_merge| Some(Fate { only_target: target, drops_merge, ..Fate::default() });
        let is_back_edge = |label: Id| {
            let to = blocks.of_label(label);
            blocks.dominates(to, block) && self.merge_instruction(to).is_some_and(|merge| merge.op == Op::LoopMerge)
        };
        if terminator.successors().any(|label| Some(label) != target && is_back_edge(label)) {
            return None;
        }
        let Some(merge) = merge else { return fold(false) };
        if merge.op == Op::LoopMerge {
            let never_repeats = merge.id(1) != blocks.label(self.body, block) && self.sources(merge.id(1)).is_empty();
            return fold(never_repeats && target.is_some() && self.sources(merge.id(0)).into_iter().all(falls_through));
        }
        let live = blocks.of_label(target.filter(|_| !self.nesting.has_inner_join(block))?);
        let mut ends = self.sources(merge.id(0)).into_iter();
        if terminator.op == Op::BranchConditional {
            let is_dead = |source| source != block && !blocks.dominates(live, source);
            let is_entered_sideways = |&arm: &Block| {
                let is_own = arm != live && blocks.dominator(arm) == block && !self.nesting.is_merge(arm);
                is_own
                    && blocks.predecessors(arm).iter().any(|&source| source != block && !blocks.dominates(arm, source))
            };
            let is_plain = !blocks.successors(block).iter().any(is_entered_sideways);
            return (is_plain && ends.all(|source| is_dead(source) || falls_through(source))).then(|| fold(true))?;
        }
        // Falling into another case is a way out of a construct only while that is still a case.
        let cases = blocks
            .successors(block)
            .iter()
            .filter(|&&case| case != live && blocks.dominator(case) == block && !self.nesting.is_merge(case));
        let mut fallers = cases.flat_map(|&case| self.nesting.sources(self.module, self.body, case));
        fallers.all(falls_through).then(|| fold(ends.all(falls_through)))?
    }

    /// Finds the live blocks and the stubs. `None` if a continue construct would lose its back edge or get a dead end.
    fn mark(&self, fates: &mut [Fate]) -> Option<()> {
        let (blocks, mut pending) = (&self.nesting.blocks, vec![Block::ENTRY]);
        while let Some(block) = pending.pop() {
            let Fate { only_target, is_live, .. } = fates[block.index()];
            fates[block.index()].is_live = true;
            let targets =
                self.terminator(block).successors().filter(|&label| only_target.is_none_or(|only| only == label));
            pending.extend(targets.filter(|_| !is_live).map(|label| blocks.of_label(label)));
        }
        for header in blocks.all() {
            let Fate { is_live, drops_merge, .. } = fates[header.index()];
            let Some(merge) = self.merge_instruction(header).filter(|_| is_live && !drops_merge) else { continue };
            let end = blocks.of_label(merge.id(0));
            if !fates[end.index()].is_live && self.nesting.is_in_continue(end) {
                return None;
            }
            fates[end.index()].stub.get_or_insert(Stub::Merge);
            if merge.op == Op::LoopMerge {
                let target = blocks.of_label(merge.id(1)).index();
                fates[target].stub = Some(Stub::Continue { header });
                let is_back_edge = |&source: &Block| fates[source.index()].is_live && blocks.dominates(header, source);
                if fates[target].is_live && !blocks.predecessors(header).iter().any(is_back_edge) {
                    return None;
                }
            }
        }
        Some(())
    }

    /// glslang refuses SPIRV-Cross's translation of a function that has a result and never returns one.
    fn loses_every_return(&self, fates: &[Fate], cx: &Context<'_>) -> bool {
        let blocks = || self.nesting.blocks.all();
        let returns = |block: Block| self.terminator(block).op == Op::ReturnValue;
        let will_return = |block: Block| match fates[block.index()] {
            Fate { is_live: true, .. } => returns(block),
            Fate { stub, .. } => stub == Some(Stub::Merge) && stub_returns(cx, self.body, self.terminator(block).op),
        };
        !blocks().any(will_return) && blocks().any(returns)
    }
}

/// Whether a merge block that is out of reach ends in a return, so that a function with a result keeps one.
fn stub_returns(cx: &Context<'_>, body: &[Id], terminator: Op) -> bool {
    terminator != Op::Unreachable && cx.types.is_computable(cx.module.type_of(body[0]))
}

/// The one label to which a terminator can branch, if there is one.
pub fn only_target(module: &Module, terminator: Inst<'_>) -> Option<Id> {
    let first = terminator.successors().next()?;
    if terminator.successors().all(|label| label == first) {
        return Some(first);
    }
    let selector = module.bits(terminator.id(0))?;
    if terminator.op == Op::BranchConditional {
        return Some(terminator.id(if selector == 1 { 1 } else { 2 }));
    }
    let width = module.width(module.type_of(terminator.id(0)))?;
    let stride = width.div_ceil(32) as usize + 1;
    let matches = |&at: &usize| {
        let high = if width > 32 { terminator.literal(at + 1) } else { 0 };
        (u64::from(high) << 32 | u64::from(terminator.literal(at))) << (64 - width) == selector << (64 - width)
    };
    (2..terminator.operands().len())
        .step_by(stride)
        .find(matches)
        .map_or(Some(first), |at| terminator.id(at + stride - 1).some())
}

fn prune_phis(cx: &mut Context<'_>, body: &[Id], block: Block, fates: &[Fate]) {
    let (module, blocks) = (&mut *cx.module, &cx.nesting.blocks);
    let continue_target = blocks.merge_instruction(module, body, block).map(|merge| module.get(merge).id(1));
    let stub = continue_target.filter(|&label| {
        let fate = fates[blocks.of_label(label).index()];
        label.is_some() && !fate.is_live && fate.stub == Some(Stub::Continue { header: block })
    });
    let still_branches = |label: Id| {
        let fate = fates[blocks.of_label(label).index()];
        fate.is_live && fate.only_target.is_none_or(|only| only == blocks.label(body, block))
    };
    for &phi in blocks.phis(module, body, block) {
        // A stub brings nothing, and a phi can say so by naming itself.
        let kept = module
            .get(phi)
            .incoming()
            .filter(|&(_, label)| still_branches(label))
            .chain(stub.map(|label| (phi, label)));
        let operands: Vec<u32> = kept.flat_map(|(value, label)| [value.word(), label.word()]).collect();
        if operands != module.get(phi).operands() {
            module.rewrite(phi, Op::Phi, module.type_of(phi), &operands);
        }
    }
}

fn apply(cx: &mut Context<'_>, body: &[Id], block: Block, fate: Fate) {
    let (code, terminator) = (&body[cx.nesting.blocks.span(block)], cx.nesting.blocks.terminator(body, block));
    let returns = stub_returns(cx, body, cx.module.op(terminator));
    let (module, blocks) = (&mut *cx.module, &cx.nesting.blocks);
    let merge = blocks.merge_instruction(module, body, block);
    let (op, operands) = match (fate.is_live, fate.only_target, fate.stub) {
        (true, None, _) => return,
        (true, Some(target), _) if module.op(terminator) == Op::Switch && merge.is_some() && !fate.drops_merge => {
            (Op::Switch, vec![module.get(terminator).id(0).word(), target.word()])
        }
        (true, Some(target), _) => (Op::Branch, vec![target.word()]),
        (false, _, Some(Stub::Merge)) if returns => {
            let (ty, old) = (module.type_of(body[0]), module.get(terminator).id(0));
            let is_fit = module.op(terminator) == Op::ReturnValue && module.is_fixed(old);
            let value = if is_fit { old } else { cx.constants.get(module, Op::ConstantNull, ty, &[]) };
            (Op::ReturnValue, vec![value.word()])
        }
        (false, _, Some(Stub::Merge)) => (Op::Unreachable, Vec::new()),
        (false, _, Some(Stub::Continue { header })) => (Op::Branch, vec![blocks.label(body, header).word()]),
        (false, _, None) => return code.iter().for_each(|&id| module.remove(id)),
    };
    if !fate.is_live {
        code[1..code.len() - 1].iter().for_each(|&id| module.remove(id));
    } else if let Some(merge) = merge.filter(|_| fate.drops_merge) {
        module.remove(merge);
    }
    if (module.op(terminator), module.get(terminator).operands()) != (op, &operands[..]) {
        module.rewrite(terminator, op, Id::NONE, &operands);
    }
}

/// With fewer edges, a block may have come to be dominated by one that stands after it.
fn put_dominators_first(cx: &mut Context<'_>, body: &mut Vec<Id>) {
    cx.blocks.analyse(cx.module, body);
    if cx.blocks.is_regular() {
        return;
    }
    cx.nesting.analyse(cx.module, body);
    let blocks = &cx.nesting.blocks;
    let code = blocks.reverse_postorder().iter().flat_map(|&block| &body[blocks.span(block)]);
    *body = body[..blocks.span(Block::ENTRY).start].iter().chain(code).chain(body.last()).copied().collect();
}
