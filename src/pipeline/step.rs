//! A row of the tables in `schedule.rs`.

use crate::editor::{Changes, Editor};
use crate::error::Result;
use crate::options::{Pass, Passes};
use crate::spirv::{Id, Op};

#[derive(Clone, Copy)]
pub enum Work {
    Module(fn(&mut Editor<'_>)),
    /// A step on the module that can refuse it.
    Fallible(fn(&mut Editor<'_>) -> Result<()>),
    Function(fn(&mut Editor<'_>, &[Id])),
    /// Steps that feed each other. They all finish before their edits wake any other.
    Group(&'static [Step]),
    /// A group that runs on one function after another.
    EachFunction(&'static [Step]),
}

pub struct Step {
    /// Its name in the trace.
    pub name: &'static str,
    pub work: Work,
    /// The edits that can give it more to do. Every step is awake at the start.
    pub woken_by: Changes,
    /// Whether one run does all that it can, so that its own edits need not wake it.
    pub is_idempotent: bool,
    /// The passes that clean up the functions that it has changed, even if they are off.
    pub clean_ups: Passes,
    /// One of these passes has to be on, if there are any.
    passes: Passes,
    /// The module has to have one of these opcodes, if there are any.
    needs: &'static [Op],
    condition: fn(&Editor<'_>) -> bool,
}

pub const fn step(name: &'static str, work: Work, woken_by: Changes) -> Step {
    Step {
        name,
        work,
        woken_by: woken_by.and(Changes::START),
        is_idempotent: false,
        clean_ups: Passes::none(),
        passes: Passes::none(),
        needs: &[],
        condition: |_| true,
    }
}

/// A group has no run of its own in the trace, and so no name.
pub const fn group(steps: &'static [Step], woken_by: Changes) -> Step {
    step("", Work::Group(steps), woken_by).idempotent()
}

impl Step {
    pub const fn of(mut self, passes: &[Pass]) -> Self {
        self.passes = Passes::of(passes);
        self
    }

    pub const fn needs(mut self, opcodes: &'static [Op]) -> Self {
        self.needs = opcodes;
        self
    }

    pub const fn only_if(mut self, condition: fn(&Editor<'_>) -> bool) -> Self {
        self.condition = condition;
        self
    }

    pub const fn idempotent(mut self) -> Self {
        self.is_idempotent = true;
        self
    }

    pub const fn then(mut self, clean_ups: &[Pass]) -> Self {
        self.clean_ups = Passes::of(clean_ups);
        self
    }

    pub fn can_run(&self, editor: &Editor<'_>) -> bool {
        let is_on = self.passes == Passes::none() || editor.runs_any(self.passes);
        let may_have_work = self.needs.is_empty() || editor.may_contain_any(self.needs);
        is_on && may_have_work && (self.condition)(editor)
    }
}
