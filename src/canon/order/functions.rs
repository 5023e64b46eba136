//! The order of functions, and of the variables in each.

use super::FirstUses;
use crate::analyses::{Calls, FunctionRefs};
use crate::canon::Digests;
use crate::spirv::{Id, Module, Op};

/// Follows the calls from each entry point. Functions that none reaches are taken by content.
pub fn sort_functions(module: &mut Module, refs: &FunctionRefs, digests: &Digests) {
    let functions = &module.sections.functions;
    if functions.len() < 2 || has_fixed_order(module) {
        return;
    }
    let calls = Calls::from_refs(module, refs);
    let entries = || {
        module
            .entry_points()
            .filter_map(|(_, entry)| calls.index(entry.entry_function()))
    };
    let mut order = calls.reached_from(entries());
    if order.len() < functions.len() {
        let mut is_called = vec![false; functions.len()];
        (0..functions.len())
            .flat_map(|caller| calls.callees(caller))
            .for_each(|&callee| is_called[callee] = true);
        let mut rest: Vec<usize> = (0..functions.len()).collect();
        rest.sort_by_cached_key(|&index| {
            (
                is_called[index],
                digests.of_body(module, &functions[index].body),
            )
        });
        order = calls.reached_from(entries().chain(rest));
    }
    // Imports have no blocks, and must come first.
    order.sort_by_key(|&index| functions[index].has_blocks(module));
    let mut functions = std::mem::take(&mut module.sections.functions);
    module.sections.functions = order
        .into_iter()
        .map(|index| std::mem::take(&mut functions[index]))
        .collect();
}

/// Unlike a call, a non-semantic instruction cannot name what a later function defines.
fn has_fixed_order(module: &Module) -> bool {
    let functions = &module.sections.functions;
    let names_a_function = |id: Id| {
        module.op(id).is_extended()
            && module
                .get(id)
                .uses()
                .any(|used| module.op(used) == Op::Function)
    };
    functions
        .iter()
        .any(|function| !function.prelude.is_empty())
        || (module.may_name_anything()
            && (module.sections.code().any(names_a_function)
                || module.has_cross_function_references()))
}

/// Sorts the variables that open each function by their first use.
pub fn sort_locals(module: &mut Module, digests: &Digests, first_uses: &FirstUses) {
    module.edit_bodies(|module, body| {
        let is_local = |id: &Id| module.op(*id).is_variable();
        let first = body
            .iter()
            .position(|&id| module.op(id) == Op::Label)
            .map_or(body.len(), |label| label + 1);
        let count = body[first..].iter().take_while(|id| is_local(id)).count();
        let (locals, of_type) = (&mut body[first..first + count], |id| {
            digests.of(module.type_of(id))
        });
        locals.sort_by(|&a, &b| {
            first_uses
                .rank(a)
                .cmp(&first_uses.rank(b))
                .then_with(|| of_type(a).cmp(&of_type(b)))
        });
    });
}
