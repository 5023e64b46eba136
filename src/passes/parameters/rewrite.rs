//! Changes the parameters of functions, and the calls to match.

use super::Change;
use super::survey::{Usage, constant_path};
use crate::editor::{Editor, Origin};
use crate::hash::{Map, Set};
use crate::spirv::{Id, IdMap, Op};

/// `changes` has an entry for each function that changes, with one change for each parameter.
pub fn rewrite_function(
    editor: &mut Editor<'_>,
    body: &[Id],
    usage: &IdMap<Usage>,
    changes: &Map<Id, Vec<Change>>,
) {
    let function = body[0];
    let parameters = editor.parameters(body);
    let own_changes = changes.get(&function).map_or(&[][..], Vec::as_slice);
    let mut by_value = Set::default();
    for (&parameter, &change) in parameters.iter().zip(own_changes) {
        if change == Change::ByValue {
            by_value.insert(parameter);
        }
    }

    for (position, &id) in body.iter().enumerate() {
        let inst = editor.get(id);
        if inst.op == Op::Load {
            let root = usage[inst.pointer()].root;
            if by_value.contains(&root) {
                rewrite_load(editor, id, root);
            }
        } else if inst.op == Op::FunctionCall
            && let Some(callee_changes) = changes.get(&inst.callee())
        {
            rewrite_call(editor, position, id, callee_changes);
        }
    }
    if own_changes.is_empty() {
        return;
    }

    for &id in body {
        let is_chain_into_value = by_value.contains(&usage[id].root) && !by_value.contains(&id);
        if is_chain_into_value {
            editor.remove(id);
        }
    }
    rewrite_signature(editor, function, parameters, own_changes);
}

/// For a load from a parameter that is now a value, or from a chain into that.
fn rewrite_load(editor: &mut Editor<'_>, load: Id, parameter: Id) {
    let pointer = editor.get(load).pointer();
    if pointer == parameter {
        editor.forward(load, parameter);
        return;
    }
    let mut operands = vec![parameter.word()];
    operands.extend(constant_path(editor, pointer).unwrap_or_default());
    editor.rewrite(load, Op::CompositeExtract, editor.type_of(load), &operands);
}

fn rewrite_call(editor: &mut Editor<'_>, position: usize, call: Id, changes: &[Change]) {
    let inst = editor.get(call);
    let result_type = inst.result_type();
    let arguments: Vec<Id> = inst.arguments().collect();

    let mut operands = vec![inst.callee().word()];
    for (argument, change) in arguments.into_iter().zip(changes) {
        match change {
            Change::Keep => operands.push(argument.word()),
            Change::Remove => {}
            Change::ByValue => {
                let origin = Origin::Serves(call);
                let pointee = editor.pointee_of(argument);
                let value = editor.insert(position, origin, Op::Load, pointee, &[argument.word()]);
                operands.push(value.word());
            }
        }
    }
    editor.rewrite(call, Op::FunctionCall, result_type, &operands);
}

fn rewrite_signature(editor: &mut Editor<'_>, function: Id, parameters: &[Id], changes: &[Change]) {
    let result_type = editor.type_of(function);
    let mut signature = vec![result_type.word()];
    for (&parameter, change) in parameters.iter().zip(changes) {
        match change {
            Change::Keep => signature.push(editor.type_of(parameter).word()),
            Change::Remove => editor.remove(parameter),
            Change::ByValue => {
                let pointee = editor.pointee_of(parameter);
                editor.rewrite(parameter, Op::FunctionParameter, pointee, &[]);
                signature.push(pointee.word());
            }
        }
    }

    let function_type = editor.declaration(Op::TypeFunction, Id::NONE, &signature);
    let operands = [
        editor.get(function).function_control(),
        function_type.word(),
    ];
    editor.rewrite(function, Op::Function, result_type, &operands);
}
