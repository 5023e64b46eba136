//! Passes a parameter by value where the function only reads through the pointer, and removes unused parameters.
//!
//! Only functions that nothing but calls name are changed. Reading at the call gives what reading later would, because
//! the argument is a local of the caller, which the callee could write only through another parameter. Matrices
//! stay behind their pointers: mobile drivers have crashed on matrix parameters, and the call may be made by only some
//! of the invocations that have to load a cooperative matrix together.

use crate::analyses::{Traits, only_called};
use crate::editor::{Editor, Origin};
use crate::hash::{Map, Set};
use crate::spirv::{Id, IdMap, Module, Op, StorageClass};

/// What is done with a pointer, or with any parameter.
#[derive(Clone, Copy, Default)]
struct Usage {
    /// The parameter or local that it leads into.
    root: Id,
    uses: u32,
    loads: u32,
    /// Uses other than plain loads, stores and constant chains.
    escapes: u32,
    stores: u32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Change {
    Keep,
    Remove,
    ByValue,
}

struct Callee<'a> {
    id: Id,
    parameters: &'a [Id],
    calls: &'a [Id],
}

pub fn simplify_parameters(editor: &mut Editor<'_>) {
    if editor
        .sections
        .functions
        .iter()
        .all(|function| editor.parameters(&function.body).is_empty())
        || editor.is_kernel()
    {
        return;
    }
    let (mut usage, calls) = survey(editor);
    let only_called = only_called(editor, editor.decorations());
    let changeable = editor.sections.functions.iter().filter_map(|function| {
        let (parameters, calls) = (editor.parameters(&function.body), calls.of(function.id()));
        let fits = !calls.is_empty()
            && calls
                .iter()
                .all(|&call| editor.get(call).operands().len() == parameters.len() + 1);
        (fits && only_called.contains(function.id())).then_some(Callee {
            id: function.id(),
            parameters,
            calls,
        })
    });
    let changeable: Vec<Callee<'_>> = changeable.collect();
    discount_unused_arguments(editor, &changeable, &mut usage);
    let mut changes: Map<Id, Vec<Change>> = Map::default();
    for Callee {
        id,
        parameters,
        calls,
    } in changeable
    {
        let decided = parameters
            .iter()
            .zip(1..)
            .map(|(&id, operand)| decide(editor, &usage, id, operand, calls));
        if decided.clone().any(|change| change != Change::Keep) {
            changes.insert(id, decided.collect());
        }
    }
    if !changes.is_empty() {
        editor.edit_functions(|editor, body| rewrite(editor, body, &usage, &changes));
    }
}

/// Sorted by callee.
struct CallSites {
    callees: Vec<Id>,
    calls: Vec<Id>,
}

impl CallSites {
    fn of(&self, function: Id) -> &[Id] {
        let start = self.callees.partition_point(|&callee| callee < function);
        &self.calls[start..][..self.callees[start..]
            .iter()
            .take_while(|&&callee| callee == function)
            .count()]
    }
}

fn survey(editor: &Editor<'_>) -> (IdMap<Usage>, CallSites) {
    let module = editor.module();
    let (mut usage, mut calls): (IdMap<Usage>, _) = (IdMap::new(module.id_count()), Vec::new());
    for body in module
        .sections
        .functions
        .iter()
        .map(|function| &function.body)
    {
        let (has_parameters, calls_before) = (!module.parameters(body).is_empty(), calls.len());
        calls.extend(
            module
                .with_op(body, Op::FunctionCall)
                .map(|(id, call)| (call.callee(), id)),
        );
        if has_parameters || calls.len() > calls_before {
            find_roots(editor, body, &mut usage);
            // Only a parameter's uses in arithmetic count, since no local has any.
            let users = body
                .iter()
                .filter(|&&id| has_parameters || !module.op(id).takes_no_pointer());
            users.for_each(|&id| count_uses(module, id, &mut usage));
        }
    }
    calls.sort_unstable();
    let (callees, calls) = calls.into_iter().unzip();
    (usage, CallSites { callees, calls })
}

fn find_roots(editor: &Editor<'_>, body: &[Id], usage: &mut IdMap<Usage>) {
    for &id in body {
        match editor.op(id) {
            Op::FunctionParameter | Op::Variable => usage[id].root = id,
            op if op.is_access_chain() => {
                let base = editor.get(id).pointer();
                let is_plain = || {
                    constant_path(editor, id).is_some() && editor.decorations().allow_replacing(id)
                };
                if usage[base].root == base && is_plain() {
                    usage[id].root = base;
                }
            }
            _ => {}
        }
    }
}

#[inline(always)]
fn count_uses(module: &Module, user: Id, usage: &mut IdMap<Usage>) {
    let (inst, mut operands) = (module.get(user), 0);
    inst.for_each_operand_id(|used| {
        operands += 1;
        let Some(root) = usage[used].root.some() else {
            return;
        };
        let is_followed = usage[user].root.is_some();
        let root = &mut usage[root];
        root.uses += 1;
        match inst.op {
            Op::Load if !inst.is_special_access() => root.loads += 1,
            Op::Store if operands == 1 && !inst.is_special_access() => root.stores += 1,
            op if op.is_access_chain() && is_followed => {}
            _ => root.escapes += 1,
        }
    });
}

/// A parameter that is only handed on to unused ones is unused too, however long the chain of calls.
fn discount_unused_arguments(module: &Module, callees: &[Callee<'_>], usage: &mut IdMap<Usage>) {
    let parameters = callees.iter().flat_map(|callee| callee.parameters).copied();
    let mut unused: Vec<Id> = parameters.filter(|&id| usage[id].uses == 0).collect();
    if unused.is_empty() {
        return;
    }
    let mut arguments: Map<Id, (usize, &[Id])> =
        Map::with_capacity_and_hasher(callees.len(), Default::default());
    for callee in callees {
        arguments.extend(
            callee
                .parameters
                .iter()
                .zip(1..)
                .map(|(&id, operand)| (id, (operand, callee.calls))),
        );
    }
    while let Some(parameter) = unused.pop() {
        let (operand, calls) = arguments[&parameter];
        for argument in calls
            .iter()
            .map(|&call| module.get(call).id(operand))
            .filter(|id| arguments.contains_key(id))
        {
            usage[argument].uses -= 1;
            unused.extend((usage[argument].uses == 0).then_some(argument));
        }
    }
}

fn constant_path(module: &Module, chain: Id) -> Option<Vec<u32>> {
    let mut ty = module.pointee_of(module.get(chain).pointer());
    let step = |index| {
        module
            .constant_index(ty, index)
            .inspect(|&member| ty = module.member_type(ty, member))
    };
    module
        .get(chain)
        .chain_indices()
        .map(step)
        .collect::<Option<Vec<u32>>>()
        .filter(|path| !path.is_empty())
}

fn decide(
    editor: &Editor<'_>,
    usage: &IdMap<Usage>,
    parameter: Id,
    operand: usize,
    calls: &[Id],
) -> Change {
    let (module, own) = (editor.module(), usage[parameter]);
    let (pointer, pointee) = (
        module.get(module.type_of(parameter)),
        module.pointee_of(parameter),
    );
    if own.uses == 0 {
        return Change::Remove;
    } else if pointer.op != Op::TypePointer
        || pointer.storage_class() != StorageClass::Function
        || own.stores + own.escapes > 0
        || !editor.types().is_computable(pointee)
        || editor.types().holds_matrix(pointee)
        || editor.types().holds_cooperative_matrix(pointee)
        || editor.types().traits(pointee).any(Traits::VOLATILE)
        || !editor.decorations().allow_replacing(parameter)
    {
        return Change::Keep;
    }
    // A temporary made for this call alone goes away, which pays for its load several times over.
    let mut loads_added = 0;
    for call in calls.iter().map(|&call| module.get(call)) {
        let argument = call.id(operand);
        let is_alone = call
            .arguments()
            .filter(|&other| other == argument || module.op(other).is_access_chain())
            .count()
            == 1;
        if module.op(argument) != Op::Variable
            || !is_alone
            || !editor.decorations().allow_replacing(argument)
        {
            return Change::Keep;
        }
        loads_added += u32::from(usage[argument].escapes > 1);
    }
    if loads_added < own.loads.max(1) {
        Change::ByValue
    } else {
        Change::Keep
    }
}

fn rewrite(
    editor: &mut Editor<'_>,
    body: &[Id],
    usage: &IdMap<Usage>,
    changes: &Map<Id, Vec<Change>>,
) {
    let own: Vec<(Id, Change)> = editor
        .parameters(body)
        .iter()
        .copied()
        .zip(changes.get(&body[0]).into_iter().flatten().copied())
        .collect();
    let by_value: Set<Id> = own
        .iter()
        .filter(|(_, change)| *change == Change::ByValue)
        .map(|&(id, _)| id)
        .collect();
    for (position, &id) in body.iter().enumerate() {
        let inst = editor.get(id);
        let (ty, first) = (
            inst.result_type(),
            if inst.op == Op::FunctionCall {
                inst.callee()
            } else {
                inst.pointer()
            },
        );
        if inst.op == Op::Load && by_value.contains(&first) {
            editor.forward(id, first);
        } else if inst.op == Op::Load && by_value.contains(&usage[first].root) {
            let operands = [
                vec![usage[first].root.word()],
                constant_path(editor, first).unwrap_or_default(),
            ]
            .concat();
            editor.rewrite(id, Op::CompositeExtract, ty, &operands);
        } else if let Some(changes) = changes.get(&first).filter(|_| inst.op == Op::FunctionCall) {
            let mut operands = vec![first.word()];
            for (argument, change) in Vec::from_iter(inst.arguments()).into_iter().zip(changes) {
                match change {
                    Change::Keep => operands.push(argument.word()),
                    Change::Remove => {}
                    Change::ByValue => {
                        let pointee = editor.pointee_of(argument);
                        let value = editor.insert(
                            position,
                            Origin::Serves(id),
                            Op::Load,
                            pointee,
                            &[argument.word()],
                        );
                        operands.push(value.word());
                    }
                }
            }
            editor.rewrite(id, Op::FunctionCall, ty, &operands);
        }
    }
    if !own.is_empty() {
        body.iter()
            .filter(|&&id| by_value.contains(&usage[id].root) && !by_value.contains(&id))
            .for_each(|&chain| editor.remove(chain));
        let (result_type, mut signature) = (
            editor.type_of(body[0]),
            vec![editor.type_of(body[0]).word()],
        );
        for (id, change) in own {
            match change {
                Change::Keep => {}
                Change::Remove => editor.remove(id),
                Change::ByValue => {
                    editor.rewrite(id, Op::FunctionParameter, editor.pointee_of(id), &[])
                }
            }
            signature.extend(editor.type_of(id).some().map(Id::word));
        }
        let signature = editor.declaration(Op::TypeFunction, Id::NONE, &signature);
        editor.rewrite(
            body[0],
            Op::Function,
            result_type,
            &[editor.get(body[0]).function_control(), signature.word()],
        );
    }
}
