//! What each function needs from outside its code. Dead-code removal and ordering then need not
//! read the code again.

use std::ops::Range;

use super::Decorations;
use crate::hash::Map;
use crate::spirv::{Function, Id, Module, Op};

#[derive(Clone, Default)]
pub struct FunctionRefs {
    ids: Vec<Id>,
    /// Each function's part of `ids`, unless it has changed since that was found.
    by_function: Map<Id, Range<usize>>,
    /// For each id, the last search in which it was defined or used.
    seen_in: Vec<u32>,
    /// The number of the current search. Each search covers one function.
    searches: u32,
    /// Working space, with room for every id and one more.
    found: Vec<Id>,
}

impl FunctionRefs {
    pub fn forget(&mut self, function: Id) {
        self.by_function.remove(&function);
    }

    pub fn clear(&mut self) {
        self.ids.clear();
        self.by_function.clear();
    }

    /// Searches the functions that are not known yet.
    pub fn update(&mut self, module: &Module, decorations: &Decorations) {
        let functions = &module.sections.functions;
        self.seen_in.resize(module.id_count(), 0);
        self.found.resize(module.id_count() + 1, Id::NONE);
        let unknown_count = functions.len().saturating_sub(self.by_function.len());
        self.by_function.reserve(unknown_count);

        for function in functions {
            if !self.by_function.contains_key(&function.id()) {
                self.search(module, decorations, function);
            }
        }
    }

    fn search(&mut self, module: &Module, decorations: &Decorations, function: &Function) {
        let start = self.ids.len();
        self.searches += 1;
        let count = find_first_uses(
            module,
            &function.body,
            self.searches,
            &mut self.seen_in,
            &mut self.found,
        );
        let first_uses = self.found[..count].iter();
        self.ids
            .extend(first_uses.filter(|&&id| module.op(id) != Op::Label));

        if decorations.have_id_parameters() {
            for &id in &function.body {
                if !module.op(id).is_variable() {
                    self.ids.extend(decorations.named_ids(module, id));
                }
            }
        }
        let range = start..self.ids.len();
        self.by_function.insert(function.id(), range);
    }

    /// The globals, functions and locals that a function's code names, in order of first use.
    /// Values that a phi names ahead are among them; what only the locals' declarations name is
    /// not.
    pub fn of(&self, function: Id) -> &[Id] {
        match self.by_function.get(&function) {
            Some(range) => &self.ids[range.clone()],
            None => &[],
        }
    }
}

/// Puts the ids that the code uses before it defines them in `found`, and returns their number.
#[inline(never)]
fn find_first_uses(
    module: &Module,
    body: &[Id],
    search: u32,
    seen_in: &mut [u32],
    found: &mut [Id],
) -> usize {
    let mut count = 0;
    for &id in body.iter().filter(|&&id| !module.op(id).is_variable()) {
        // Every use is written, and kept only if it is new, because a branch on that would be
        // unpredictable.
        module.get(id).for_each_use(|used| {
            found[count] = used;
            let last_seen = &mut seen_in[used.word() as usize];
            let is_new = *last_seen != search;
            *last_seen = search;
            count += usize::from(is_new);
        });
        seen_in[id.word() as usize] = search;
    }
    count
}
