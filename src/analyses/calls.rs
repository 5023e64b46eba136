//! The call graph. A function is known by its index in `Sections::functions`.

use super::{Decorations, FunctionRefs};
use crate::hash::Map;
use crate::spirv::{Id, IdSet, Module, Op};

pub struct Calls {
    indices: Map<Id, usize>,
    callees: Vec<usize>,
    /// Where each function's part of `callees` starts, and where the last one ends.
    starts: Vec<usize>,
}

/// A step of a depth-first search, which leaves a function once all its callees are done.
enum Visit {
    Enter(usize),
    Leave(usize),
}

impl Calls {
    /// A function that only non-semantic instructions name does not count as called.
    pub fn new(module: &Module) -> Self {
        let mut calls = Self::without_callees(module);
        for function in &module.sections.functions {
            for &id in &function.body {
                if module.op(id).may_name_a_function() {
                    for used in module.get(id).ids_from(0) {
                        calls.add_callee(module, used);
                    }
                }
            }
            calls.starts.push(calls.callees.len());
        }
        calls
    }

    /// Like `new`, from references that are known already. This misses no function.
    pub fn from_refs(module: &Module, refs: &FunctionRefs) -> Self {
        let mut calls = Self::without_callees(module);
        for function in &module.sections.functions {
            for &used in refs.of(function.id()) {
                calls.add_callee(module, used);
            }
            calls.starts.push(calls.callees.len());
        }
        calls
    }

    fn without_callees(module: &Module) -> Self {
        let functions = &module.sections.functions;
        let indices = functions
            .iter()
            .enumerate()
            .map(|(index, function)| (function.id(), index))
            .collect();
        let mut starts = Vec::with_capacity(functions.len() + 1);
        starts.push(0);
        Self {
            indices,
            callees: Vec::with_capacity(2 * functions.len()),
            starts,
        }
    }

    #[inline]
    fn add_callee(&mut self, module: &Module, used: Id) {
        if module.op(used) == Op::Function
            && let Some(index) = self.index(used)
        {
            self.callees.push(index);
        }
    }

    fn function_count(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn index(&self, function: Id) -> Option<usize> {
        self.indices.get(&function).copied()
    }

    /// In order of mention, repeats included.
    pub fn callees(&self, caller: usize) -> &[usize] {
        &self.callees[self.starts[caller]..self.starts[caller + 1]]
    }

    /// Every function once, after its callees.
    pub fn callees_first(&self) -> Vec<usize> {
        let mut order = Vec::new();
        let mut visited = vec![false; self.function_count()];
        let mut stack: Vec<Visit> = (0..self.function_count()).map(Visit::Enter).collect();
        while let Some(visit) = stack.pop() {
            match visit {
                Visit::Enter(index) if visited[index] => {}
                Visit::Enter(index) => {
                    visited[index] = true;
                    stack.push(Visit::Leave(index));
                    stack.extend(self.callees(index).iter().copied().map(Visit::Enter));
                }
                Visit::Leave(index) => order.push(index),
            }
        }
        order
    }

    /// Depth first from each root in turn, with every function once, before its callees.
    pub fn reached_from(&self, roots: impl Iterator<Item = usize>) -> Vec<usize> {
        let mut order = Vec::with_capacity(self.function_count());
        let mut visited = vec![false; self.function_count()];
        let mut stack = Vec::with_capacity(self.callees.len());
        for root in roots {
            stack.push(root);
            while let Some(index) = stack.pop() {
                if visited[index] {
                    continue;
                }
                visited[index] = true;
                order.push(index);
                stack.extend(self.callees(index).iter().rev());
            }
        }
        order
    }
}

/// The functions with a body that nothing but calls, names and plain decorations refer to.
pub fn only_called(module: &Module, decorations: &Decorations) -> IdSet {
    let escaping = escaping_functions(module);
    let functions = module.sections.functions.iter();
    functions
        .map(|function| function.id())
        .filter(|&id| !escaping.contains(id) && decorations.allow_replacing(id))
        .collect()
}

/// The functions that are named as anything but the callee of a call or the target of an
/// annotation.
fn escaping_functions(module: &Module) -> IdSet {
    let mut escaping = IdSet::default();
    let sections = &module.sections;
    let lists = if may_name_functions_in_code(module) {
        sections.lists().collect()
    } else {
        vec![&sections.preamble, &sections.declarations, &sections.tail]
    };
    for list in lists {
        for &id in list {
            let op = module.op(id);
            if !op.may_name_a_function() && !op.is_extended() {
                continue;
            }
            let skips_first = op == Op::FunctionCall || op.has_target();
            for used in module.get(id).ids_from(usize::from(skips_first)) {
                if module.op(used) == Op::Function {
                    escaping.insert(used);
                }
            }
        }
    }
    escaping
}

/// Whether anything but a call may name a function in the code or in an annotation.
fn may_name_functions_in_code(module: &Module) -> bool {
    let mut enqueueing = (Op::EnqueueKernel.0..=Op::GetKernelMaxNumSubgroups.0).map(Op);
    module.may_name_anything()
        || module.has_vendor_opcodes()
        || module.may_contain(Op::DecorateId)
        || enqueueing.any(|op| module.may_contain(op))
}
