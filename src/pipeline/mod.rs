//! The scheduler. It runs the first step of a table that is awake, until none is, so that a second
//! run finds nothing to do.

pub mod schedule;
mod step;
#[cfg(test)]
mod tests;

use crate::editor::{Changes, Editor};
use crate::error::Result;
use crate::trace::Trace;
use step::{Step, Work};

/// The most rows that a table may have.
const MAX_STEPS: usize = 32;

/// A run that edits is charged the words of its function or module. Real shaders need a small part
/// of this budget. It keeps the time linear for contrived ones.
const BUDGET_PER_WORD: usize = 64;
const MIN_BUDGET: usize = 1 << 23;

/// Runs the steps of a table on the module.
pub fn run(steps: &[Step], editor: &mut Editor<'_>, trace: &mut Trace) -> Result<()> {
    let mut scheduler = Scheduler {
        budget: MIN_BUDGET + BUDGET_PER_WORD * editor.size(),
        editor,
        trace,
        function: None,
        expects_no_edit: false,
    };
    scheduler.run_from(steps, Changes::START)?;

    // Test builds wake every step that repeats. If one edits, its row lacks a wake-up.
    if scheduler.editor.checks_invariants() && scheduler.budget > 0 {
        scheduler.expects_no_edit = true;
        scheduler.run_from(steps, Changes::ANY)?;
    }
    Ok(())
}

struct Scheduler<'a, 'm> {
    editor: &'a mut Editor<'m>,
    trace: &'a mut Trace,
    /// The index of the function at hand, within `Work::EachFunction`.
    function: Option<usize>,
    /// Once it has run out, edits wake no more steps.
    budget: usize,
    expects_no_edit: bool,
}

impl Scheduler<'_, '_> {
    /// Runs a table as if the module and every function had just had these changes.
    fn run_from(&mut self, steps: &[Step], changes: Changes) -> Result<Changes> {
        self.editor.mark_functions(changes);
        self.editor.take_changes(None);
        self.run_table(steps, changes)
    }

    /// `earlier` is what has changed since the table last ran. Returns what its steps change.
    fn run_table(&mut self, steps: &[Step], earlier: Changes) -> Result<Changes> {
        // For each step, what has changed since it last ran.
        let mut unseen = [earlier; MAX_STEPS];
        let mut all_changes = Changes::NONE;
        while let Some(row) = self.first_awake(steps, &unseen) {
            let step = &steps[row];
            let changes = self.run_step(step, unseen[row])?;
            all_changes |= changes;

            unseen[row] = Changes::NONE;
            if self.budget > 0 && !changes.is_empty() {
                for unseen in &mut unseen {
                    *unseen |= changes;
                }
            }
            if step.is_idempotent {
                unseen[row] = Changes::NONE;
            }
        }
        Ok(all_changes)
    }

    fn first_awake(&self, steps: &[Step], unseen: &[Changes; MAX_STEPS]) -> Option<usize> {
        (0..steps.len()).find(|&row| {
            unseen[row].overlaps(steps[row].woken_by) && steps[row].can_run(self.editor)
        })
    }

    fn run_step(&mut self, step: &Step, unseen: Changes) -> Result<Changes> {
        match (step.work, self.function) {
            (Work::Group(steps), _) => return self.run_table(steps, unseen),
            (Work::EachFunction(steps), _) => self.run_on_functions(steps)?,
            (Work::Module(work), _) => self.editor.edit_module(work),
            (Work::Fallible(work), _) => self.editor.try_edit_module(work)?,
            (Work::Function(work), Some(index)) => self.editor.edit_function(index, work),
            (Work::Function(work), None) => {
                self.editor
                    .edit_module(|editor| editor.edit_functions(work));
            }
        }

        let changes = self.editor.take_changes(self.function);
        self.trace
            .record(step.name, self.editor, changes.is_empty());
        if !changes.is_empty() {
            debug_assert!(!self.expects_no_edit, "{} has missed a wake-up", step.name);
            self.editor.add_clean_ups(step.clean_ups);
            self.budget = self.budget.saturating_sub(self.size_at_hand());
        }
        Ok(changes)
    }

    /// Runs a table on each function that has changed since it was last here.
    fn run_on_functions(&mut self, steps: &[Step]) -> Result<()> {
        let clean_ups = self.editor.take_clean_ups();
        for index in 0..self.editor.sections.functions.len() {
            let changes = self.editor.take_changes(Some(index));
            if !changes.is_empty() && self.editor.has_blocks(index) {
                self.function = Some(index);
                self.editor.add_clean_ups(clean_ups);
                self.run_table(steps, changes)?;
                self.editor.take_clean_ups();
            }
        }
        self.function = None;
        self.editor.commit_module();
        Ok(())
    }

    /// About how many words the function at hand has, or else the module.
    fn size_at_hand(&self) -> usize {
        const WORDS_PER_INSTRUCTION: usize = 4;

        match self.function {
            Some(index) => WORDS_PER_INSTRUCTION * self.editor.sections.functions[index].body.len(),
            None => self.editor.size(),
        }
    }
}
