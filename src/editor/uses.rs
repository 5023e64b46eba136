//! The use counts of the function at hand. Once a step has asked for them, every edit keeps them
//! up, until the editor turns to another function or to the module.

use super::Editor;
use crate::analyses::{Time, UseCounts};
use crate::spirv::Id;

impl Editor<'_> {
    /// A step calls this before it reads `uses`. It costs nothing if they are up to date.
    pub fn count_uses(&mut self, body: &[Id]) {
        if !self.analyses.has_uses {
            self.analyses.uses.count(self.module, body);
            self.analyses.has_uses = true;
        }
    }

    #[inline]
    pub fn uses(&self) -> &UseCounts {
        debug_assert!(self.analyses.has_uses);
        &self.analyses.uses
    }

    /// The instructions of `code` that the rest of the function uses.
    pub fn used_outside(&mut self, code: &[Id]) -> Vec<Id> {
        debug_assert!(self.analyses.has_uses);
        self.analyses.uses.used_outside(self.module, code)
    }

    /// See `UseCounts::tick`.
    pub fn tick(&mut self) -> Time {
        self.analyses.uses.tick()
    }

    /// See `UseCounts::touch_at`.
    #[inline]
    pub fn touch_at(&mut self, value: Id, time: Time) {
        self.analyses.uses.touch_at(value, time);
    }

    #[inline]
    pub(super) fn add_uses_by(&mut self, user: Id) {
        if self.analyses.has_uses {
            self.analyses.uses.add_uses_by(self.module, user);
        }
    }

    #[inline]
    pub(super) fn drop_uses_by(&mut self, user: Id) {
        if self.analyses.has_uses {
            self.analyses.uses.drop_uses_by(self.module, user);
        }
    }

    #[inline]
    pub(super) fn transfer_uses(&mut self, from: Id, to: Id) {
        if self.analyses.has_uses {
            self.analyses.uses.transfer(from, to);
        }
    }
}
