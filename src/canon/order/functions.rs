//! The order of functions, and of the variables in each.

use super::FirstUses;
use crate::canon::Digests;
use crate::spirv::{Id, IdMap, Module, Op};

/// Follows the calls from each entry point. Functions that none reaches are taken by content.
pub fn sort_functions(module: &mut Module, digests: &Digests) {
    let functions = &module.sections.functions;
    if functions.len() < 2 || functions.iter().any(|function| !function.prelude.is_empty()) {
        return;
    }
    let mut indices: IdMap<Option<usize>> = IdMap::default();
    for (index, function) in functions.iter().enumerate() {
        indices[function.id()] = Some(index);
    }
    let mut callees: Vec<Vec<usize>> = vec![Vec::new(); functions.len()];
    for (function, callees) in functions.iter().zip(&mut callees) {
        for &id in &function.body {
            match module.op(id) {
                Op::FunctionCall => callees.extend(indices[module.get(id).id(0)]),
                Op::Load | Op::Store | Op::AccessChain => {}
                // Unlike a call, an extended instruction cannot name a function that comes later.
                op if op.is_extended() && module.get(id).uses().any(|used| indices[used].is_some()) => return,
                op if op > Op::Unreachable => callees.extend(module.get(id).uses().filter_map(|used| indices[used])),
                _ => {}
            }
        }
    }

    let mut order = Vec::with_capacity(functions.len());
    let mut visited = vec![false; functions.len()];
    let mut visit = |root: usize, order: &mut Vec<usize>| {
        let mut stack = vec![root];
        while let Some(index) = stack.pop() {
            if !std::mem::replace(&mut visited[index], true) {
                order.push(index);
                stack.extend(callees[index].iter().rev());
            }
        }
    };
    module.entry_points().filter_map(|(_, entry)| indices[entry.entry_function()]).for_each(|root| visit(root, &mut order));
    if order.len() < functions.len() {
        let mut is_called = vec![false; functions.len()];
        callees.iter().flatten().for_each(|&callee| is_called[callee] = true);
        let mut rest: Vec<usize> = (0..functions.len()).collect();
        rest.sort_by_cached_key(|&index| (is_called[index], digests.of_body(module, &functions[index].body)));
        rest.into_iter().for_each(|root| visit(root, &mut order));
    }
    // Imports have no blocks, and must come first.
    order.sort_by_key(|&index| functions[index].body.iter().any(|&id| module.op(id) == Op::Label));
    let mut functions = std::mem::take(&mut module.sections.functions);
    module.sections.functions = order.into_iter().map(|index| std::mem::take(&mut functions[index])).collect();
}

/// Sorts the variables that open each function by their first use.
pub fn sort_locals(module: &mut Module, digests: &Digests, first_uses: &FirstUses) {
    module.edit_bodies(|module, body| {
        let is_local = |id: &Id| module.op(*id).is_variable();
        let first = body.iter().position(|&id| module.op(id) == Op::Label).map_or(body.len(), |label| label + 1);
        let count = body[first..].iter().take_while(|id| is_local(id)).count();
        body[first..first + count].sort_by_key(|&id| (first_uses.rank(id), digests.of(module.type_of(id))));
    });
}
