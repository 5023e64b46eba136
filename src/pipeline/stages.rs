//! The stages in which steps run, and the steps of the pass table sorted into them.

use crate::editor::{Editor, Revision};
use crate::options::{Pass, Passes};
use crate::pass_table::pass_table;
use crate::passes::*;
use crate::spirv::Id;

/// The stages whose steps see the whole module, in the order in which they run.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ModuleStage {
    /// Runs once, and even on a module with unknown instructions.
    Input,
    /// Runs before the rounds, to remove what would slow or hinder them.
    Start,
    // A round has the stages from here to `Duplicates`, with the function stages after `Calls`.
    Forwarding,
    /// Runs once more after the rounds.
    DeadCode,
    Inlining,
    Calls,
    Types,
    Globals,
    Duplicates,
    /// Runs after the rounds, and even on a module with unknown instructions.
    Leftovers,
    /// Does what only the removal of dead code makes possible. If it changes anything, all runs again from `Start`.
    Retry,
}

/// The stages whose steps see one function. They repeat until the function stops changing.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FunctionStage {
    ControlFlow,
    /// Repeats with `ControlFlow` while it changes anything, so that a nest of `if`s costs no round of the later stages.
    Conditionals,
    Variables,
    Expressions,
    /// Runs only when the other stages have nothing left to do, so that its steps can judge code by its size.
    Late,
}

enum Step {
    Module(ModuleStage, fn(&mut Editor<'_>)),
    Function(FunctionStage, fn(&mut Editor<'_>, &[Id])),
}

struct Row {
    pass: Pass,
    steps: &'static [Step],
    shares: Passes,
    then: Passes,
}

macro_rules! declare_rows {
    ($(
        $(#[$_doc:meta])* $pass:ident $_name:literal needs $_needs:ident [$($stage:ident: $run:path),*]
        $(shares [$($shared:ident),*])? $(then [$($next:ident),*])?;
    )*) => {
        const ROWS: &[Row] = {
            use {FunctionStage::*, ModuleStage::*};
            &[$(Row {
                pass: Pass::$pass,
                steps: &[$($stage.step($run)),*],
                shares: Passes::of(&[$($(Pass::$shared),*)?]),
                then: Passes::of(&[$($(Pass::$next),*)?]),
            }),*]
        };
    };
}

pass_table!(declare_rows);

/// The steps, by their numbers, that have found nothing to do in one revision of the module.
#[derive(Default)]
pub struct Progress {
    idle: u64,
    revision: Revision,
}

impl Progress {
    /// Runs a step unless it is known to be idle. Returns whether it changed anything.
    fn run(
        &mut self,
        editor: &mut Editor<'_>,
        number: usize,
        step: impl FnOnce(&mut Editor<'_>) -> bool,
    ) -> bool {
        if std::mem::replace(&mut self.revision, editor.revision()) != self.revision {
            self.idle = 0;
        }
        let changed = self.idle >> number & 1 == 0 && step(editor);
        self.idle |= u64::from(!changed) << number;
        changed
    }
}

/// Offers `run` each step that is switched on, with its number. Returns whether any changed something.
fn run_steps(
    editor: &mut Editor<'_>,
    mut run: impl FnMut(&mut Editor<'_>, &Step, usize) -> bool,
) -> bool {
    let on = editor.passes();
    let with_steps = ROWS
        .iter()
        .filter(|row| on.contains(row.pass))
        .fold(on, |passes, row| passes.union(row.shares));
    let (mut changed, mut first) = (false, 0);
    for row in ROWS {
        for (step, number) in row
            .steps
            .iter()
            .zip(first..)
            .filter(|_| with_steps.contains(row.pass))
        {
            if run(editor, step, number) {
                editor.set_passes(editor.passes().union(row.then));
                changed = true;
            }
        }
        first += row.steps.len();
    }
    changed
}

impl ModuleStage {
    const fn step(self, run: fn(&mut Editor<'_>)) -> Step {
        Step::Module(self, run)
    }

    /// Returns whether it changed anything.
    pub fn run(self, editor: &mut Editor<'_>, progress: &mut Progress) -> bool {
        run_steps(editor, |editor, step, number| match *step {
            Step::Module(stage, run) if stage == self => {
                progress.run(editor, number, |editor| editor.edit_module(run))
            }
            _ => false,
        })
    }
}

impl FunctionStage {
    const fn step(self, run: fn(&mut Editor<'_>, &[Id])) -> Step {
        Step::Function(self, run)
    }

    /// Runs on the function at `index`, and returns whether it changed anything.
    pub fn run(self, editor: &mut Editor<'_>, index: usize, progress: &mut Progress) -> bool {
        run_steps(editor, |editor, step, number| match *step {
            Step::Function(stage, run) if stage == self => {
                progress.run(editor, number, |editor| editor.edit_function(index, run))
            }
            _ => false,
        })
    }
}
