//! Decides which functions can be inlined, and whether that pays.

use std::cell::OnceCell;

use super::handles::has_only_reloadable_handles;
use crate::analyses::{Block, Calls, Nesting, Traits};
use crate::editor::Editor;
use crate::hash::Map;
use crate::spirv::{Id, IdSet, Module, Op};

const DONT_INLINE: u32 = 0x2;
/// Translators recurse on nested constructs, and WGSL allows 127 levels of braces.
const MAX_DEPTH: usize = 32;
/// A merge instruction, a switch, two labels and the opening of a phi, with a constant and a type for the selector.
const SWITCH_WORDS: usize = 3 + 3 + 2 * 2 + 3 + 4;

/// Where a call stands.
#[derive(Clone, Copy, Default)]
pub struct Site {
    /// How many constructs lie around it.
    pub depth: usize,
    /// It is in a loop header or a continue construct, so its block cannot be split.
    pub is_rigid: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    OneBlock,
    /// It returns in one place, outside all its constructs.
    OneReturn,
    EarlyReturns,
}

#[derive(Clone, Copy)]
pub struct Callee {
    pub shape: Shape,
    /// It has several calls, so each gets a copy. Such a function has one block and no calls.
    pub is_copied: bool,
    depth: usize,
}

impl Callee {
    pub fn fits(self, site: Site) -> bool {
        self.shape == Shape::OneBlock || (!site.is_rigid && site.depth + self.depth <= MAX_DEPTH)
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
        let mut callees = Self { candidates: vec![None; count], sites: Map::default() };
        let mut may_split = None;
        for (index, call_count) in call_counts.into_iter().enumerate() {
            let function = &editor.sections.functions[index];
            let is_leaf = calls.callees(index).is_empty();
            let call_count = call_count.filter(|&count| count == 1 || (count > 1 && is_leaf));
            let Some(call_count) = call_count else { continue };
            let is_wanted = (call_count == 1 || copies_pay(editor, &function.body, call_count))
                && only_called
                    .get_or_init(|| crate::analyses::only_called(editor, editor.decorations()))
                    .contains(function.id());
            if is_wanted
                && function.prelude.is_empty()
                && function.has_blocks(editor)
                && can_move(editor, &function.body, &named)
            {
                editor
                    .edit_function(index, |editor, body| callees.candidates[index] = examine(editor, body, call_count));
                let mut can_split = || *may_split.get_or_insert_with(|| has_only_reloadable_handles(editor));
                callees.candidates[index].take_if(|callee| callee.shape != Shape::OneBlock && !can_split());
            }
        }
        if callees.candidates.iter().flatten().any(|callee| callee.shape != Shape::OneBlock) {
            for index in (0..count).filter(|&index| !calls.callees(index).is_empty()) {
                editor.edit_function(index, |editor, body| callees.find_sites(editor, body));
            }
        }
        callees.candidates.iter().any(Option::is_some).then_some(callees)
    }

    fn find_sites(&mut self, editor: &mut Editor<'_>, body: &[Id]) {
        let nesting = editor.nesting(body);
        let blocks = &nesting.blocks;
        for block in blocks.all() {
            let heads_loop =
                blocks.merge_instruction(editor, body, block).is_some_and(|id| editor.op(id) == Op::LoopMerge);
            let is_structured = blocks.is_regular() && blocks.is_reachable(block);
            let site = Site {
                depth: nesting.depth(block),
                is_rigid: heads_loop || nesting.is_in_continue(block) || !is_structured,
            };
            self.sites
                .extend(editor.with_op(&body[blocks.span(block)], Op::FunctionCall).map(|(call, _)| (call, site)));
        }
    }

    pub fn site(&self, call: Id) -> Site {
        self.sites.get(&call).copied().unwrap_or_default()
    }

    pub fn get(&self, index: usize) -> Option<Callee> {
        self.candidates[index]
    }

    pub fn is_candidate(&self, index: usize) -> bool {
        self.candidates[index].is_some()
    }

    /// A function that is being edited or has been moved must not be inlined. Only recursion, which is invalid, tries.
    pub fn withdraw(&mut self, index: usize) {
        self.candidates[index] = None;
    }

    pub fn copied(&self) -> impl Iterator<Item = usize> {
        (0..self.candidates.len()).filter(|&index| self.candidates[index].is_some_and(|callee| callee.is_copied))
    }
}

/// A non-semantic instruction can name a call or a label, which then cannot go.
fn named_by_non_semantic(module: &Module) -> IdSet {
    let code =
        module.has_non_semantic_set().then(|| module.sections.code()).into_iter().flatten().map(|id| module.get(id));
    code.filter(|&inst| module.set_of(inst).is_some_and(|set| set.non_semantic)).flat_map(|inst| inst.uses()).collect()
}

/// How often each function is called. That is `None` if some call cannot be replaced by the function's code.
fn count_calls(module: &Module, calls: &Calls, named: &IdSet) -> Vec<Option<usize>> {
    let functions = &module.sections.functions;
    // Such a pointer may be passed, but not used.
    let is_undefined_pointer = |id: Id| {
        module.op(id) == Op::Undef
            && matches!(module.op(module.type_of(id)), Op::TypePointer | Op::TypeUntypedPointerKHR)
    };
    let mut counts = vec![Some(0); functions.len()];
    for (_, function) in functions.iter().enumerate().filter(|&(index, _)| !calls.callees(index).is_empty()) {
        for (id, call) in module.with_op(&function.body, Op::FunctionCall) {
            let Some(index) = calls.index(call.callee()) else { continue };
            let parameters = module.parameters(&functions[index].body).iter().map(|&id| module.type_of(id));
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
    let (types, decorations, result) = (editor.types(), editor.decorations(), editor.type_of(body[0]));
    // An initializer becomes a store, which is a new instruction.
    let can_store = |value: Id| !value.is_some() || can_carry(editor, editor.type_of(value));
    editor.get(body[0]).function_control() & DONT_INLINE == 0
        && !named.contains(body[1 + editor.parameters(body).len()])
        && (editor.op(result) == Op::TypeVoid || types.is_plain(result))
        && editor.parameters(body).iter().all(|&parameter| decorations.allow_replacing(parameter))
        && editor
            .with_op(&body[..editor.opening_length(body)], Op::Variable)
            .all(|(_, local)| can_store(local.initializer()))
        && !editor.may_contain_any(&[Op::UntypedVariableKHR, Op::VariableLengthArrayINTEL])
}

/// Whether a new store or phi may hold a value of this type.
fn can_carry(editor: &Editor<'_>, ty: Id) -> bool {
    editor.types().is_computable(ty) && !editor.types().holds_cooperative_matrix(ty)
}

/// Whether a function of one block takes fewer words as copies than as itself and its calls.
fn copies_pay(editor: &Editor<'_>, body: &[Id], call_count: usize) -> bool {
    let size =
        |&id: &Id| editor.word_count(id) + editor.decorations().of(id).map(|id| editor.word_count(id)).sum::<usize>();
    let parameters = editor.parameters(body).len();
    // These are the label before the code, and the return and the function's end after it.
    let Some(code) = body.get(1 + parameters + 1..body.len() - 2) else { return false };
    let (own, call) = (body.iter().map(size).sum::<usize>(), 4 + parameters);
    let is_copyable = |&id: &Id| {
        !matches!(editor.op(id), Op::Label | Op::Variable) && !editor.decorations().traits(id).any(Traits::GROUPED)
    };
    call_count * code.iter().map(size).sum::<usize>() <= own + call_count * call && code.iter().all(is_copyable)
}

fn examine(editor: &mut Editor<'_>, body: &[Id], call_count: usize) -> Option<Callee> {
    let nesting = editor.nesting(body);
    let blocks = &nesting.blocks;
    if !blocks.is_regular() || blocks.preorder().len() < blocks.len() {
        return None;
    }
    let is_return = |&block: &Block| matches!(editor.op(blocks.terminator(body, block)), Op::Return | Op::ReturnValue);
    let returns: Vec<Block> = blocks.all().filter(is_return).collect();
    // A callee that cannot return would cut its caller's code off.
    let is_entered = |&block: &Block| block == Block::ENTRY || !nesting.sources(editor, body, block).is_empty();
    let shape = match returns[..] {
        _ if !returns.iter().any(is_entered) => return None,
        [_] if blocks.len() == 1 => Shape::OneBlock,
        [last] if nesting.depth(last) == 0 && last.index() == blocks.len() - 1 => Shape::OneReturn,
        _ => switch_pays(editor, &nesting, body, &returns).then_some(Shape::EarlyReturns)?,
    };
    let deepest = blocks.all().map(|block| nesting.depth(block)).max().unwrap_or(0);
    Some(Callee { shape, is_copied: call_count > 1, depth: deepest + usize::from(shape == Shape::EarlyReturns) })
}

/// Whether the returns can become breaks, for no more words than the function and its call take.
fn switch_pays(editor: &Editor<'_>, nesting: &Nesting, body: &[Id], returns: &[Block]) -> bool {
    let (result, parameters) = (editor.type_of(body[0]), editor.parameters(body).len());
    let can_break = |&block: &Block| nesting.innermost_loop(block).is_none() && !nesting.is_in_switch(block);
    // The function's opening and end, its first label and its call go, and often its type.
    let saved = 5 + 1 + 2 + 4 + 4 * parameters + (3 + parameters);
    returns.iter().all(can_break)
        && (editor.op(result) == Op::TypeVoid || can_carry(editor, result))
        && SWITCH_WORDS + 2 * returns.len() <= saved
}
