//! The order of functions, and of the variables in each.

use std::mem;

use super::FirstUses;
use crate::analyses::{Calls, FunctionRefs};
use crate::canon::Digests;
use crate::spirv::{Id, Module, Op};

/// Puts the functions in the order in which a depth-first walk of the calls meets them. The walk
/// starts at the entry points, and goes on with the functions that they miss, sorted by content.
pub fn sort_functions(module: &mut Module, refs: &FunctionRefs, digests: &Digests) {
    let functions = &module.sections.functions;
    if functions.len() < 2 || has_fixed_order(module) {
        return;
    }

    let calls = Calls::from_refs(module, refs);
    let mut order = call_order(module, &calls, digests);
    // Imports have no blocks, and must come first.
    order.sort_by_key(|&index| functions[index].has_blocks(module));

    let mut unsorted = mem::take(&mut module.sections.functions);
    module.sections.functions = order
        .into_iter()
        .map(|index| mem::take(&mut unsorted[index]))
        .collect();
}

/// The indices of all functions, in the order of the walk.
fn call_order(module: &Module, calls: &Calls, digests: &Digests) -> Vec<usize> {
    let entries = || {
        module
            .entry_points()
            .filter_map(|(_, entry)| calls.index(entry.entry_function()))
    };
    let reached = calls.reached_from(entries());
    if reached.len() == module.sections.functions.len() {
        return reached;
    }

    let other_roots = by_content(module, calls, digests);
    calls.reached_from(entries().chain(other_roots))
}

/// The indices of all functions, sorted by content. Those that nothing calls come first.
fn by_content(module: &Module, calls: &Calls, digests: &Digests) -> Vec<usize> {
    let functions = &module.sections.functions;
    let mut is_called = vec![false; functions.len()];
    for caller in 0..functions.len() {
        for &callee in calls.callees(caller) {
            is_called[callee] = true;
        }
    }

    let mut order: Vec<usize> = (0..functions.len()).collect();
    order.sort_by_cached_key(|&index| {
        let content = digests.of_body(module, &functions[index].body);
        (is_called[index], content)
    });
    order
}

/// Whether moving a function could put a use before its definition. A call may name a later
/// function, but a non-semantic instruction may not, nor anything that such a function defines.
fn has_fixed_order(module: &Module) -> bool {
    let functions = &module.sections.functions;
    let has_instructions_between_functions = functions
        .iter()
        .any(|function| !function.prelude.is_empty());
    if has_instructions_between_functions {
        return true;
    }
    if !module.may_name_anything() {
        return false;
    }
    let mut code = module.sections.code();
    code.any(|id| is_extended_and_names_function(module, id))
        || module.has_cross_function_references()
}

fn is_extended_and_names_function(module: &Module, id: Id) -> bool {
    let is_function = |used| module.op(used) == Op::Function;
    module.op(id).is_extended() && module.get(id).uses().any(is_function)
}

/// Sorts the variables that open each function by their first use, and unused ones by their type.
pub fn sort_locals(module: &mut Module, digests: &Digests, first_uses: &FirstUses) {
    module.edit_bodies(|module, body| {
        let Some(label) = body.iter().position(|&id| module.op(id) == Op::Label) else {
            return;
        };
        let entry_block = &mut body[label + 1..];
        let local_count = entry_block
            .iter()
            .take_while(|&&id| module.op(id).is_variable())
            .count();

        let type_digest = |local| digests.of(module.type_of(local));
        entry_block[..local_count].sort_by(|&a, &b| {
            let by_first_use = first_uses.rank(a).cmp(&first_uses.rank(b));
            by_first_use.then_with(|| type_digest(a).cmp(&type_digest(b)))
        });
    });
}
