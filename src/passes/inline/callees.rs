//! Decides which functions can be inlined, and whether that pays.

use std::cell::OnceCell;
use std::rc::Rc;

use super::exits::ExitPlan;
use super::handles::has_only_reloadable_handles;
use crate::analyses::{Block, Calls, Nesting, Traits};
use crate::editor::Editor;
use crate::hash::{Map, Set};
use crate::options::Pass;
use crate::spirv::{Id, IdSet, Module, Op};

const DONT_INLINE: u32 = 0x2;
/// Translators recurse on nested constructs, and WGSL allows 127 levels of braces.
const MAX_DEPTH: usize = 32;
/// A merge instruction, a switch, two labels and the opening of a phi, with a constant and a type for the selector.
const SWITCH_WORDS: usize = 3 + 3 + 2 * 2 + 3 + 4;
const LABEL_WORDS: usize = 2;
const BRANCH_WORDS: usize = 2;
const PHI_WORDS: usize = 3;
const PHI_INPUT_WORDS: usize = 2;

/// Where a call stands.
#[derive(Clone, Copy, Default)]
pub struct Site {
    /// How many constructs lie around it.
    pub depth: usize,
    /// It is in a loop header or a continue construct, so its block cannot be split.
    pub is_rigid: bool,
    pub is_in_loop: bool,
}

impl Site {
    /// Where a call comes to stand once its function has been inlined at `outer`.
    pub fn within(self, outer: Self) -> Self {
        Self {
            depth: self.depth + outer.depth,
            is_rigid: self.is_rigid || outer.is_rigid,
            is_in_loop: self.is_in_loop || outer.is_in_loop,
        }
    }
}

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
}

#[derive(Clone)]
pub struct Callee {
    pub shape: Shape,
    /// It has several calls, so each gets a copy. Such a function has one block and no calls.
    pub is_copied: bool,
    depth: usize,
    has_dead_end: bool,
}

impl Callee {
    pub fn fits(&self, site: Site) -> bool {
        if !self.shape.splits_block() {
            return true;
        }
        let brings_dead_end_into_loop = self.has_dead_end && site.is_in_loop;
        !site.is_rigid && !brings_dead_end_into_loop && site.depth + self.depth <= MAX_DEPTH
    }
}

pub struct Callees {
    /// By place in `Sections::functions`.
    candidates: Vec<Option<Callee>>,
    sites: Map<Id, Site>,
}

impl Callees {
    /// Returns `None` if nothing can be inlined.
    pub fn find(editor: &mut Editor<'_>, calls: &Calls) -> Option<Self> {
        let count = editor.sections.functions.len();
        let (only_called, named) = (OnceCell::new(), named_by_non_semantic(editor));
        let call_counts = count_calls(editor, calls, &named);
        let mut callees = Self {
            candidates: vec![None; count],
            sites: Map::default(),
        };
        let mut may_split = None;
        for (index, call_count) in call_counts.into_iter().enumerate() {
            let function = &editor.sections.functions[index];
            let is_leaf = calls.callees(index).is_empty();
            let call_count = call_count.filter(|&count| count == 1 || (count > 1 && is_leaf));
            let Some(call_count) = call_count else {
                continue;
            };
            let is_wanted = (call_count == 1 || copies_pay(editor, &function.body, call_count))
                && only_called
                    .get_or_init(|| crate::analyses::only_called(editor, editor.decorations()))
                    .contains(function.id());
            if is_wanted
                && function.prelude.is_empty()
                && function.has_blocks(editor)
                && can_move(editor, &function.body, &named)
            {
                editor.edit_function(index, |editor, body| {
                    callees.candidates[index] = examine(editor, body, call_count)
                });
                let mut can_split =
                    || *may_split.get_or_insert_with(|| has_only_reloadable_handles(editor));
                callees.candidates[index]
                    .take_if(|callee| callee.shape.splits_block() && !can_split());
            }
        }
        if callees
            .candidates
            .iter()
            .flatten()
            .any(|callee| callee.shape.splits_block())
        {
            for index in (0..count).filter(|&index| !calls.callees(index).is_empty()) {
                editor.edit_function(index, |editor, body| callees.find_sites(editor, body));
            }
        }
        callees
            .candidates
            .iter()
            .any(Option::is_some)
            .then_some(callees)
    }

    fn find_sites(&mut self, editor: &mut Editor<'_>, body: &[Id]) {
        let nesting = editor.nesting(body);
        let blocks = &nesting.blocks;
        for block in blocks.all() {
            let heads_loop = blocks
                .merge_instruction(editor, body, block)
                .is_some_and(|id| editor.op(id) == Op::LoopMerge);
            let is_structured = blocks.is_regular() && blocks.is_reachable(block);
            let site = Site {
                depth: nesting.depth(block),
                is_rigid: heads_loop || nesting.is_in_continue(block) || !is_structured,
                is_in_loop: nesting.innermost_loop(block).is_some(),
            };
            self.sites.extend(
                editor
                    .with_op(&body[blocks.span(block)], Op::FunctionCall)
                    .map(|(call, _)| (call, site)),
            );
        }
    }

    pub fn site(&self, call: Id) -> Site {
        self.sites.get(&call).copied().unwrap_or_default()
    }

    pub fn get(&self, index: usize) -> Option<Callee> {
        self.candidates[index].clone()
    }

    pub fn is_candidate(&self, index: usize) -> bool {
        self.candidates[index].is_some()
    }

    /// A function that is being edited or has been moved must not be inlined. Only recursion, which is invalid, tries.
    pub fn withdraw(&mut self, index: usize) {
        self.candidates[index] = None;
    }

    pub fn copied(&self) -> impl Iterator<Item = usize> {
        (0..self.candidates.len()).filter(|&index| {
            self.candidates[index]
                .as_ref()
                .is_some_and(|callee| callee.is_copied)
        })
    }
}

/// A non-semantic instruction can name a call or a label, which then cannot go.
fn named_by_non_semantic(module: &Module) -> IdSet {
    let code = module
        .may_name_anything()
        .then(|| module.sections.code())
        .into_iter()
        .flatten()
        .map(|id| module.get(id));
    code.filter(|&inst| module.set_of(inst).is_some_and(|set| set.non_semantic))
        .flat_map(|inst| inst.uses())
        .collect()
}

/// How often each function is called. That is `None` if some call cannot be replaced by the function's code.
fn count_calls(module: &Module, calls: &Calls, named: &IdSet) -> Vec<Option<usize>> {
    let functions = &module.sections.functions;
    // Such a pointer may be passed, but not used.
    let is_undefined_pointer = |id: Id| {
        module.op(id) == Op::Undef
            && matches!(
                module.op(module.type_of(id)),
                Op::TypePointer | Op::TypeUntypedPointerKHR
            )
    };
    let mut counts = vec![Some(0); functions.len()];
    for (_, function) in functions
        .iter()
        .enumerate()
        .filter(|&(index, _)| !calls.callees(index).is_empty())
    {
        for (id, call) in module.with_op(&function.body, Op::FunctionCall) {
            let Some(index) = calls.index(call.callee()) else {
                continue;
            };
            let parameters = module
                .parameters(&functions[index].body)
                .iter()
                .map(|&id| module.type_of(id));
            let fits = call.result_type() == module.type_of(call.callee())
                && call.arguments().map(|id| module.type_of(id)).eq(parameters)
                && !(named.contains(id) && module.op(call.result_type()) == Op::TypeVoid)
                && !call.arguments().any(is_undefined_pointer);
            counts[index] = counts[index].filter(|_| fits).map(|count| count + 1);
        }
    }
    counts
}

/// Whether the function's code would mean the same, and be allowed, within another function.
fn can_move(editor: &Editor<'_>, body: &[Id], named: &IdSet) -> bool {
    let (types, decorations, result) = (
        editor.types(),
        editor.decorations(),
        editor.type_of(body[0]),
    );
    // An initializer becomes a store, which is a new instruction.
    let can_store = |value: Id| !value.is_some() || can_carry(editor, editor.type_of(value));
    editor.get(body[0]).function_control() & DONT_INLINE == 0
        && !named.contains(body[1 + editor.parameters(body).len()])
        && (editor.op(result) == Op::TypeVoid || types.is_plain(result))
        && editor
            .parameters(body)
            .iter()
            .all(|&parameter| decorations.allow_replacing(parameter))
        && editor
            .with_op(&body[..editor.opening_length(body)], Op::Variable)
            .all(|(_, local)| can_store(local.initializer()))
        && !has_unusual_locals(editor, body)
}

fn has_unusual_locals(module: &Module, body: &[Id]) -> bool {
    const UNUSUAL: [Op; 2] = [Op::UntypedVariableKHR, Op::VariableLengthArrayINTEL];
    module.may_contain_any(&UNUSUAL) && body.iter().any(|&id| UNUSUAL.contains(&module.op(id)))
}

/// Whether a new store or phi may hold a value of this type.
fn can_carry(editor: &Editor<'_>, ty: Id) -> bool {
    editor.types().is_computable(ty) && !editor.types().holds_cooperative_matrix(ty)
}

/// Whether a function of one block takes fewer words as copies than as itself and its calls.
fn copies_pay(editor: &Editor<'_>, body: &[Id], call_count: usize) -> bool {
    let size = |&id: &Id| {
        editor.word_count(id)
            + editor
                .decorations()
                .of(id)
                .map(|id| editor.word_count(id))
                .sum::<usize>()
    };
    let parameters = editor.parameters(body).len();
    // These are the label before the code, and the return and the function's end after it.
    let Some(code) = body.get(1 + parameters + 1..body.len() - 2) else {
        return false;
    };
    let (own, call) = (body.iter().map(size).sum::<usize>(), 4 + parameters);
    let is_copyable = |&id: &Id| {
        !matches!(editor.op(id), Op::Label | Op::Variable)
            && !editor.decorations().traits(id).any(Traits::GROUPED)
    };
    call_count * code.iter().map(size).sum::<usize>() <= own + call_count * call
        && code.iter().all(is_copyable)
}

fn examine(editor: &mut Editor<'_>, body: &[Id], call_count: usize) -> Option<Callee> {
    let nesting = editor.nesting(body);
    let blocks = &nesting.blocks;
    if !blocks.is_regular() || blocks.preorder().len() < blocks.len() {
        return None;
    }
    let is_return = |&block: &Block| {
        matches!(
            editor.op(blocks.terminator(body, block)),
            Op::Return | Op::ReturnValue
        )
    };
    let returns: Vec<Block> = blocks.all().filter(is_return).collect();
    // A callee that cannot return would cut its caller's code off.
    let is_entered =
        |&block: &Block| block == Block::ENTRY || !nesting.sources(editor, body, block).is_empty();
    let shape = match returns[..] {
        _ if !returns.iter().any(is_entered) => return None,
        [_] if blocks.len() == 1 => Shape::OneBlock,
        [last] if nesting.depth(last) == 0 && last.index() == blocks.len() - 1 => Shape::OneReturn,
        _ => shape_with_early_returns(editor, &nesting, body, &returns)?,
    };
    let deepest = blocks
        .all()
        .map(|block| nesting.depth(block))
        .max()
        .unwrap_or(0);
    let depth = deepest + shape.added_depth();
    let has_dead_end = has_dead_end(editor, &nesting, body, &shape);
    Some(Callee {
        shape,
        is_copied: call_count > 1,
        depth,
        has_dead_end,
    })
}

/// Returns `None` if the returns cannot be merged for fewer words than the function and its call take.
fn shape_with_early_returns(
    editor: &Editor<'_>,
    nesting: &Nesting,
    body: &[Id],
    returns: &[Block],
) -> Option<Shape> {
    let result = editor.type_of(body[0]);
    let has_result = editor.op(result) != Op::TypeVoid;
    if has_result && !can_carry(editor, result) {
        return None;
    }
    // The function's opening and end, its first label and its call go, and often its type.
    let parameters = editor.parameters(body).len();
    let saved = 5 + 1 + 2 + 4 + 4 * parameters + (3 + parameters);
    if let Some(plan) = ExitPlan::through_selections(editor, nesting, body, returns) {
        let pays = exit_words(&plan, has_result) <= saved;
        return pays.then(|| Shape::Selections(Rc::new(plan)));
    }
    let can_break =
        |&block: &Block| nesting.innermost_loop(block).is_none() && !nesting.is_in_switch(block);
    let pays = SWITCH_WORDS + PHI_INPUT_WORDS * returns.len() <= saved;
    if !editor.runs(Pass::InlineSwitch) || !pays || !returns.iter().all(can_break) {
        return None;
    }
    let terminators = returns
        .iter()
        .map(|&block| nesting.blocks.terminator(body, block));
    Some(Shape::Switch(Rc::new(ExitPlan::as_breaks(terminators))))
}

/// What the selections' exits add. The outermost one is joined to the last exit, and so needs no branch.
fn exit_words(plan: &ExitPlan, has_result: bool) -> usize {
    let selections = plan.exits.len() - 1;
    let inner_exits = selections.saturating_sub(1);
    let new_labels = plan.exits[1..]
        .iter()
        .filter(|exit| exit.replaced.is_empty())
        .count();
    let control_flow = LABEL_WORDS * new_labels + BRANCH_WORDS * inner_exits;
    if has_result {
        control_flow + PHI_WORDS * selections + PHI_INPUT_WORDS * (plan.leaves.len() + inner_exits)
    } else {
        // A branch is one word longer than the return that it replaces.
        control_flow + plan.leaves.len()
    }
}

/// Whether inlining would bring an `OpUnreachable` along, or a merge block that `branches` would turn into one.
fn has_dead_end(editor: &Editor<'_>, nesting: &Nesting, body: &[Id], shape: &Shape) -> bool {
    let blocks = &nesting.blocks;
    let exits = shape.plan().map_or(&[][..], |plan| &plan.exits);
    let replaced: Set<Id> = exits
        .iter()
        .filter_map(|exit| exit.replaced.first().copied())
        .collect();
    blocks
        .all()
        .filter(|&block| !replaced.contains(&blocks.label(body, block)))
        .any(|block| {
            let is_stub = nesting.is_merge(block)
                && nesting
                    .real_predecessors(editor, body, block)
                    .next()
                    .is_none();
            is_stub || editor.op(blocks.terminator(body, block)) == Op::Unreachable
        })
}
