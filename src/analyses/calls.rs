//! Which functions each function names, by their places in `Sections::functions`.

use super::{Decorations, FunctionRefs};
use crate::hash::Map;
use crate::spirv::{Id, IdSet, Module, Op};

pub struct Calls {
    indices: Map<Id, usize>,
    callees: Vec<usize>,
    /// Where each function's part of `callees` starts, and where the last one ends.
    starts: Vec<usize>,
}

impl Calls {
    /// A function that only non-semantic instructions name does not count as called.
    pub fn new(module: &Module) -> Self {
        let mut calls = Self::without_callees(module);
        for function in &module.sections.functions {
            for &id in function
                .body
                .iter()
                .filter(|&&id| module.op(id).may_name_a_function())
            {
                module
                    .get(id)
                    .ids_from(0)
                    .for_each(|used| calls.add_callee(module, used));
            }
            calls.starts.push(calls.callees.len());
        }
        calls
    }

    /// Like `new`, from references that are known already. This misses no function.
    pub fn from_refs(module: &Module, refs: &FunctionRefs) -> Self {
        let mut calls = Self::without_callees(module);
        for function in &module.sections.functions {
            refs.of(function.id())
                .iter()
                .for_each(|&used| calls.add_callee(module, used));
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
        if module.op(used) == Op::Function {
            self.callees.extend(self.indices.get(&used));
        }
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
        let (mut order, mut visited) = (Vec::new(), vec![false; self.starts.len() - 1]);
        let mut stack: Vec<(usize, bool)> =
            (0..visited.len()).map(|index| (index, false)).collect();
        while let Some((index, is_ready)) = stack.pop() {
            if is_ready {
                order.push(index);
            } else if !std::mem::replace(&mut visited[index], true) {
                stack.push((index, true));
                stack.extend(self.callees(index).iter().map(|&callee| (callee, false)));
            }
        }
        order
    }

    /// Depth first from each root in turn, with every function once, before its callees.
    pub fn reached_from(&self, roots: impl Iterator<Item = usize>) -> Vec<usize> {
        let (mut order, mut stack) = (
            Vec::with_capacity(self.starts.len()),
            Vec::with_capacity(self.callees.len()),
        );
        let mut visited = vec![false; self.starts.len() - 1];
        for root in roots {
            stack.push(root);
            while let Some(index) = stack.pop() {
                if !std::mem::replace(&mut visited[index], true) {
                    order.push(index);
                    stack.extend(self.callees(index).iter().rev());
                }
            }
        }
        order
    }
}

/// The functions with a body that nothing but calls, names and plain decorations refer to.
pub fn only_called(module: &Module, decorations: &Decorations) -> IdSet {
    let (mut is_named, mut only_called) = (IdSet::default(), IdSet::default());
    for list in module.sections.lists() {
        for &id in list
            .iter()
            .filter(|&&id| module.op(id).may_name_a_function() || module.op(id).is_extended())
        {
            let skipped =
                usize::from(module.op(id) == Op::FunctionCall || module.op(id).has_target());
            let named = module
                .get(id)
                .ids_from(skipped)
                .filter(|&used| module.op(used) == Op::Function);
            named.for_each(|used| _ = is_named.insert(used));
        }
    }
    for function in module
        .sections
        .functions
        .iter()
        .map(|function| function.id())
    {
        if !is_named.contains(function) && decorations.allow_replacing(function) {
            only_called.insert(function);
        }
    }
    only_called
}
