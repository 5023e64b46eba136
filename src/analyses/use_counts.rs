//! How often each of a function's values is used.

use crate::spirv::{Id, IdMap, Module};

/// Made once, and filled for one function after another. The counts of globals mean nothing.
#[derive(Default)]
pub struct UseCounts(IdMap<u32>);

impl UseCounts {
    pub fn count(&mut self, module: &Module, code: &[Id]) {
        for &id in code {
            self.0[id] = 0;
        }
        for &id in code {
            self.add_uses_by(module, id);
        }
    }

    pub fn of(&self, value: Id) -> usize {
        self.0[value] as usize
    }

    #[inline]
    pub fn add_uses_by(&mut self, module: &Module, user: Id) {
        module
            .get(user)
            .for_each_operand_id(|used| self.0[used] = self.0[used].wrapping_add(1));
    }

    pub fn drop_uses_by(&mut self, module: &Module, user: Id) {
        for used in module.get(user).ids_from(0) {
            self.0[used] = self.0[used].saturating_sub(1);
        }
    }

    pub fn transfer(&mut self, from: Id, to: Id) {
        self.0[to] = self.0[to].wrapping_add(self.0[from]);
    }
}
