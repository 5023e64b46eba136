//! Passes a parameter by value where the function only reads through the pointer, and removes
//! unused parameters.
//!
//! Only functions that nothing but calls name are changed. Reading at the call gives what reading
//! later would, because the argument is a local of the caller, which the callee could write only
//! through another parameter. Matrices stay behind their pointers.

mod rewrite;
mod survey;

use crate::analyses::{Traits, only_called};
use crate::editor::Editor;
use crate::hash::Map;
use crate::spirv::{Id, IdMap, Inst, Module, Op, StorageClass};
use crate::workarounds::drivers;
use rewrite::rewrite_function;
use survey::{Arguments, CallSites, Usage, discount_unused_arguments, survey};

/// What becomes of a parameter.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Change {
    Keep,
    Remove,
    ByValue,
}

/// A function whose parameters may change, since all its calls are known.
struct Callee<'a> {
    id: Id,
    parameters: &'a [Id],
    calls: &'a [Id],
}

impl<'a> Callee<'a> {
    fn parameters_with_arguments(&self) -> impl Iterator<Item = (Id, Arguments<'a>)> + Clone {
        let calls = self.calls;
        // A call's first operand is the callee.
        let numbered = self.parameters.iter().zip(1..);
        numbered.map(move |(&parameter, operand)| (parameter, Arguments { calls, operand }))
    }
}

pub fn simplify_parameters(editor: &mut Editor<'_>) {
    if editor.is_kernel() || !has_any_parameter(editor) {
        return;
    }
    let (mut usage, call_sites) = survey(editor);
    let callees = changeable_callees(editor, &call_sites);
    discount_unused_arguments(editor, &callees, &mut usage);

    let mut changes: Map<Id, Vec<Change>> = Map::default();
    for callee in &callees {
        let decisions = callee
            .parameters_with_arguments()
            .map(|(parameter, arguments)| decide(editor, &usage, parameter, arguments));
        if decisions.clone().any(|change| change != Change::Keep) {
            changes.insert(callee.id, decisions.collect());
        }
    }
    if !changes.is_empty() {
        editor.edit_functions(|editor, body| rewrite_function(editor, body, &usage, &changes));
    }
}

fn has_any_parameter(module: &Module) -> bool {
    let mut functions = module.sections.functions.iter();
    functions.any(|function| !module.parameters(&function.body).is_empty())
}

fn changeable_callees<'a>(editor: &'a Editor<'_>, call_sites: &'a CallSites) -> Vec<Callee<'a>> {
    let only_called = only_called(editor, editor.decorations());
    let mut callees = Vec::new();
    for function in &editor.sections.functions {
        let id = function.id();
        let parameters = editor.parameters(&function.body);
        let calls = call_sites.of(id);
        let has_all_arguments =
            |&call: &Id| editor.get(call).operands().len() == 1 + parameters.len();
        if only_called.contains(id) && !calls.is_empty() && calls.iter().all(has_all_arguments) {
            callees.push(Callee {
                id,
                parameters,
                calls,
            });
        }
    }
    callees
}

fn decide(
    editor: &Editor<'_>,
    usage: &IdMap<Usage>,
    parameter: Id,
    arguments: Arguments<'_>,
) -> Change {
    let own = usage[parameter];
    if own.uses == 0 {
        return Change::Remove;
    }
    let is_only_read = own.stores == 0 && own.escapes == 0;
    if !is_only_read || !may_become_value(editor, parameter) {
        return Change::Keep;
    }

    let mut loads_added = 0;
    for &call in arguments.calls {
        let call = editor.get(call);
        let argument = call.id(arguments.operand);
        if !is_unaliased_variable(editor, call, argument) {
            return Change::Keep;
        }
        // A temporary made for this call alone goes away, which pays for its load several times
        // over.
        let is_temporary = usage[argument].escapes <= 1;
        if !is_temporary {
            loads_added += 1;
        }
    }
    if loads_added == 0 || loads_added < own.loads {
        Change::ByValue
    } else {
        Change::Keep
    }
}

/// Whether a parameter's type and decorations allow its pointee to take its place.
fn may_become_value(editor: &Editor<'_>, parameter: Id) -> bool {
    let pointer = editor.get(editor.type_of(parameter));
    if pointer.op != Op::TypePointer || pointer.storage_class() != StorageClass::Function {
        return false;
    }
    let pointee = pointer.pointee();
    let types = editor.types();
    // The call may be made by only some of the invocations that have to load such a matrix
    // together.
    if types.holds_cooperative_matrix(pointee) {
        return false;
    }
    types.is_computable(pointee)
        && !drivers::crash_on_parameter(types, pointee)
        && !types.traits(pointee).any(Traits::VOLATILE)
        && editor.decorations().allow_replacing(parameter)
}

/// Whether an argument is a plain variable that no other argument of the call may lead into.
fn is_unaliased_variable(editor: &Editor<'_>, call: Inst<'_>, argument: Id) -> bool {
    let may_alias = |&other: &Id| other == argument || editor.op(other).is_access_chain();
    editor.op(argument) == Op::Variable
        && call.arguments().filter(may_alias).count() == 1
        && editor.decorations().allow_replacing(argument)
}
