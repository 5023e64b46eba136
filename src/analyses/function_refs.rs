//! What each function needs from outside its code. Dead-code removal and ordering then need not read the code again.

use std::ops::Range;

use super::Decorations;
use crate::hash::Map;
use crate::spirv::{Id, Module, Op};

#[derive(Clone, Default)]
pub struct FunctionRefs {
    ids: Vec<Id>,
    /// Each function's part of `ids`, unless it has changed since that was found.
    by_function: Map<Id, Range<usize>>,
    /// For each id, the last search in which it was defined or used.
    seen_in: Vec<u32>,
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
        self.seen_in.resize(module.id_count(), 0);
        self.found.resize(module.id_count() + 1, Id::NONE);
        self.by_function.reserve(
            module
                .sections
                .functions
                .len()
                .saturating_sub(self.by_function.len()),
        );
        for function in &module.sections.functions {
            if self.by_function.contains_key(&function.id()) {
                continue;
            }
            self.searches += 1;
            let start = self.ids.len();
            let count = find_first_uses(
                module,
                &function.body,
                self.searches,
                &mut self.seen_in,
                &mut self.found,
            );
            self.ids.extend(
                self.found[..count]
                    .iter()
                    .filter(|&&id| module.op(id) != Op::Label),
            );
            if decorations.name_ids() {
                let code = function
                    .body
                    .iter()
                    .filter(|&&id| !module.op(id).is_variable());
                self.ids
                    .extend(code.flat_map(|&id| decorations.named_ids(module, id)));
            }
            self.by_function
                .insert(function.id(), start..self.ids.len());
        }
    }

    /// The globals, functions and locals that a function's code names, in order of first use. Values that a phi
    /// names ahead are among them; what only the locals' declarations name is not.
    pub fn of(&self, function: Id) -> &[Id] {
        self.by_function
            .get(&function)
            .map_or(&[], |range| &self.ids[range.clone()])
    }
}

/// Returns how many ids it has put in `found`.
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
        // Every use is written, and kept only if it is new, because a branch on that would be unpredictable.
        module.get(id).for_each_use(|used| {
            found[count] = used;
            count += usize::from(
                std::mem::replace(&mut seen_in[used.word() as usize], search) != search,
            );
        });
        seen_in[id.word() as usize] = search;
    }
    count
}
