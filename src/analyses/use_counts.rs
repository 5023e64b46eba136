//! How often each of a function's values is used, and when an edit last touched it.

use crate::spirv::{Id, IdMap, Module};

/// Orders the edits. It only ever grows, so old entries need no clearing.
pub type Time = u32;

#[derive(Clone, Copy, Default)]
struct Entry {
    /// For a global, this means nothing.
    count: u32,
    /// When the value was last made or rewritten, or gained or lost a user.
    touched_at: Time,
}

/// Made once, and filled for one function after another.
#[derive(Default)]
pub struct UseCounts {
    entries: IdMap<Entry>,
    now: Time,
    all_touched_at: Time,
}

impl UseCounts {
    pub fn count(&mut self, module: &Module, code: &[Id]) {
        self.entries.make_room(module.id_count());
        for &id in code {
            self.entries[id].count = 0;
        }
        for &id in code {
            module.get(id).for_each_operand_id(|used| {
                let count = &mut self.entries[module.replacement(used)].count;
                *count = count.wrapping_add(1);
            });
        }
        self.touch_all();
    }

    #[inline]
    pub fn of(&self, value: Id) -> usize {
        self.entries[value].count as usize
    }

    pub fn add_uses_by(&mut self, module: &Module, user: Id) {
        self.entries[user].touched_at = self.now;
        module.get(user).for_each_operand_id(|used| {
            let entry = &mut self.entries[module.replacement(used)];
            entry.count = entry.count.wrapping_add(1);
            entry.touched_at = self.now;
        });
    }

    pub fn drop_uses_by(&mut self, module: &Module, user: Id) {
        module.get(user).for_each_operand_id(|used| {
            let entry = &mut self.entries[module.replacement(used)];
            entry.count = entry.count.wrapping_sub(1);
            entry.touched_at = self.now;
        });
    }

    pub fn transfer(&mut self, from: Id, to: Id) {
        let moved = self.entries[from].count;
        let entry = &mut self.entries[to];
        entry.count = entry.count.wrapping_add(moved);
        entry.touched_at = self.now;
    }

    /// The instructions of `code` that something other than `code` uses.
    pub fn used_outside(&mut self, module: &Module, code: &[Id]) -> Vec<Id> {
        self.adjust_counts(module, code, -1);
        let used = code.iter().copied().filter(|&id| self.of(id) > 0).collect();
        self.adjust_counts(module, code, 1);
        used
    }

    /// Adds `change` for each use by `code`. Nothing counts as touched.
    fn adjust_counts(&mut self, module: &Module, code: &[Id], change: i32) {
        for &id in code {
            module.get(id).for_each_operand_id(|used| {
                let count = &mut self.entries[module.replacement(used)].count;
                *count = count.wrapping_add_signed(change);
            });
        }
    }
}

/// What has been touched.
impl UseCounts {
    /// Returns a time that is later than all edits so far, and no later than those to come.
    pub fn tick(&mut self) -> Time {
        self.now += 1;
        self.now
    }

    pub fn touch_all(&mut self) {
        self.all_touched_at = self.now;
    }

    pub fn is_all_touched(&self, since: Time) -> bool {
        self.all_touched_at >= since
    }

    /// Whether an edit has touched the instruction or one of its operands.
    #[inline]
    pub fn is_touched(&self, module: &Module, id: Id, since: Time) -> bool {
        let mut latest = self.entries[id].touched_at;
        module
            .get(id)
            .for_each_operand_id(|used| latest = latest.max(self.entries[used].touched_at));
        latest >= since
    }

    /// Has a value count as touched at `time`, unless it has been since.
    #[inline]
    pub fn touch_at(&mut self, value: Id, time: Time) {
        let touched_at = &mut self.entries[value].touched_at;
        *touched_at = time.max(*touched_at);
    }
}
