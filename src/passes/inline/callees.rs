//! Decides which functions are inlined.

use super::costs::copies_pay;
use super::handles::has_only_reloadable_handles;
use super::shape::{Shape, can_carry};
use super::sites::{Site, find_sites};
use crate::analyses::{self, Calls, Traits};
use crate::editor::Editor;
use crate::hash::Map;
use crate::spirv::{Function, Id, IdSet, Module, Op};
use crate::workarounds::naga;

/// A bit of the function control.
const DONT_INLINE: u32 = 0x2;

#[derive(Clone)]
pub struct Callee {
    pub shape: Shape,
    /// It has several calls, so each gets a copy. Such a function has one block and no calls.
    pub is_copied: bool,
    /// How deep its constructs nest once it is inlined.
    depth: usize,
    has_dead_end: bool,
}

impl Callee {
    fn examine(editor: &mut Editor<'_>, body: &[Id], is_copied: bool) -> Option<Self> {
        let nesting = editor.nesting(body);
        let shape = Shape::of(editor, &nesting, body)?;
        let own_depth = nesting.blocks.all().map(|block| nesting.depth(block)).max();
        Some(Self {
            is_copied,
            depth: own_depth.unwrap_or(0) + shape.added_depth(),
            has_dead_end: shape.has_dead_end(editor, &nesting, body),
            shape,
        })
    }

    pub fn fits(&self, site: Site) -> bool {
        if !self.shape.splits_block() {
            return true;
        }
        let is_too_deep = site.depth + self.depth > naga::MAX_NESTING;
        !site.is_rigid && !is_too_deep && !self.brings_dead_end_into_loop(site)
    }

    fn brings_dead_end_into_loop(&self, site: Site) -> bool {
        self.has_dead_end && site.is_in_loop
    }
}

pub struct Callees {
    /// By index in `Sections::functions`.
    candidates: Vec<Option<Callee>>,
    /// By call. It is empty if every candidate is one block, since those fit anywhere.
    sites: Map<Id, Site>,
}

impl Callees {
    /// Returns `None` if nothing can be inlined.
    pub fn find(editor: &mut Editor<'_>, calls: &Calls) -> Option<Self> {
        let mut candidates = find_candidates(editor, calls);
        let splits_block = |callee: &Callee| callee.shape.splits_block();

        let mut sites = Map::default();
        if candidates.iter().flatten().any(splits_block) {
            if has_only_reloadable_handles(editor) {
                sites = find_sites(editor, calls);
            } else {
                for candidate in &mut candidates {
                    candidate.take_if(|callee| splits_block(callee));
                }
            }
        }

        if candidates.iter().all(Option::is_none) {
            return None;
        }
        Some(Self { candidates, sites })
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

    /// Keeps a function that is being edited, or has been moved, from being inlined. Only
    /// recursion, which is invalid, would lead there.
    pub fn withdraw(&mut self, index: usize) {
        self.candidates[index] = None;
    }

    /// The functions that are copied to their calls, and so have to be removed afterwards.
    pub fn copied(&self) -> impl Iterator<Item = usize> {
        (0..self.candidates.len()).filter(|&index| {
            self.candidates[index]
                .as_ref()
                .is_some_and(|callee| callee.is_copied)
        })
    }
}

fn find_candidates(editor: &mut Editor<'_>, calls: &Calls) -> Vec<Option<Callee>> {
    let named = named_by_non_semantic(editor);
    let call_counts = count_calls(editor, calls, &named);
    let mut only_called = None;
    let mut candidates = vec![None; call_counts.len()];
    for (index, call_count) in call_counts.into_iter().enumerate() {
        let function = &editor.sections.functions[index];
        let is_leaf = calls.callees(index).is_empty();
        let is_copied = match call_count {
            None | Some(0) => continue,
            Some(1) => false,
            Some(count) if is_leaf && is_worth_copying(editor, &function.body, count) => true,
            Some(_) => continue,
        };

        let only_called =
            only_called.get_or_insert_with(|| analyses::only_called(editor, editor.decorations()));
        if only_called.contains(function.id()) && can_move(editor, function, &named) {
            editor.edit_function(index, |editor, body| {
                candidates[index] = Callee::examine(editor, body, is_copied);
            });
        }
    }
    candidates
}

/// A non-semantic instruction can name a call or a label, which then cannot go.
fn named_by_non_semantic(module: &Module) -> IdSet {
    if !module.may_name_anything() {
        return IdSet::default();
    }
    module
        .sections
        .code()
        .map(|id| module.get(id))
        .filter(|&inst| module.set_of(inst).is_some_and(|set| set.non_semantic))
        .flat_map(|inst| inst.uses())
        .collect()
}

/// How often each function is called, or `None` if one of its calls has to stay.
fn count_calls(module: &Module, calls: &Calls, named: &IdSet) -> Vec<Option<usize>> {
    let functions = &module.sections.functions;
    let mut counts = vec![Some(0); functions.len()];
    for (caller, function) in functions.iter().enumerate() {
        if calls.callees(caller).is_empty() {
            continue;
        }
        for (id, call) in module.with_op(&function.body, Op::FunctionCall) {
            let Some(callee) = calls.index(call.callee()) else {
                continue;
            };
            if !can_replace_call(module, id, &functions[callee].body, named) {
                counts[callee] = None;
            } else if let Some(count) = &mut counts[callee] {
                *count += 1;
            }
        }
    }
    counts
}

fn can_replace_call(module: &Module, id: Id, callee_body: &[Id], named: &IdSet) -> bool {
    let call = module.get(id);
    let parameters = module.parameters(callee_body);
    let parameter_types = parameters.iter().map(|&id| module.type_of(id));
    let argument_types = call.arguments().map(|id| module.type_of(id));
    if call.result_type() != module.type_of(call.callee()) || !argument_types.eq(parameter_types) {
        return false;
    }

    // A call without a result leaves nothing behind that could be named in its place.
    if named.contains(id) && module.op(call.result_type()) == Op::TypeVoid {
        return false;
    }
    !call.arguments().any(|id| is_undefined_pointer(module, id))
}

/// The validator lets an undefined pointer be passed to a function, but not be used.
fn is_undefined_pointer(module: &Module, id: Id) -> bool {
    if module.op(id) != Op::Undef {
        return false;
    }
    let ty = module.type_of(id);
    matches!(module.op(ty), Op::TypePointer | Op::TypeUntypedPointerKHR)
}

/// Whether a function is one block without locals, and no longer as copies than with its calls.
fn is_worth_copying(editor: &Editor<'_>, body: &[Id], call_count: usize) -> bool {
    let after_parameters = &body[1 + editor.parameters(body).len()..];
    let [_label, code @ .., _return, _function_end] = after_parameters else {
        return false;
    };
    let can_copy = |&id: &Id| {
        !matches!(editor.op(id), Op::Label | Op::Variable)
            && !editor.decorations().traits(id).any(Traits::GROUPED)
    };
    copies_pay(editor, body, code, call_count) && code.iter().all(can_copy)
}

/// Whether the function's code would mean the same, and be allowed, within another function.
fn can_move(editor: &Editor<'_>, function: &Function, named: &IdSet) -> bool {
    if !function.prelude.is_empty() || !function.has_blocks(editor) {
        return false;
    }
    let body = &function.body;
    let parameters = editor.parameters(body);
    let entry_label = body[1 + parameters.len()];
    let is_forbidden = editor.get(function.id()).function_control() & DONT_INLINE != 0;
    if is_forbidden || named.contains(entry_label) {
        return false;
    }

    let result_type = editor.type_of(function.id());
    if editor.op(result_type) != Op::TypeVoid && !editor.types().is_plain(result_type) {
        return false;
    }
    let can_replace = |&parameter: &Id| editor.decorations().allow_replacing(parameter);
    parameters.iter().all(can_replace) && can_move_locals(editor, body)
}

fn can_move_locals(editor: &Editor<'_>, body: &[Id]) -> bool {
    const UNUSUAL_LOCALS: [Op; 2] = [Op::UntypedVariableKHR, Op::VariableLengthArrayINTEL];

    // An initializer becomes a store, which is a new instruction.
    let opening = &body[..editor.opening_length(body)];
    let can_store_initializers = editor
        .with_op(opening, Op::Variable)
        .filter_map(|(_, local)| local.initializer().some())
        .all(|value| can_carry(editor, editor.type_of(value)));
    if !can_store_initializers {
        return false;
    }

    let is_unusual = |&id: &Id| UNUSUAL_LOCALS.contains(&editor.op(id));
    !editor.may_contain_any(&UNUSUAL_LOCALS) || !body.iter().any(is_unusual)
}
