//! What a pass gets: the module to read, analyses of it, and the only means of changing it.
//!
//! A step runs on one function or on the whole module. While it runs, no instruction moves in its
//! list, so positions and the analyses that hold them stay true. A removed instruction reads as an
//! `OpNop` at once, but its users change and new instructions take their places only when the step
//! ends. The editor then commits the edits, drops the analyses that they outdate, and records
//! what has changed.

mod analyses;
mod build;
mod changes;
mod commit;
mod edits;
#[cfg(test)]
mod tests;
mod uses;
#[cfg(debug_assertions)]
mod verify;

use std::any::Any;
use std::ops::Deref;

use crate::debug_twin::DebugInfo;
use crate::error::Result;
use crate::options::{Options, Pass, Passes, Precondition};
use crate::spirv::{Capability, Id, Module};
use analyses::Analyses;
pub use build::Origin;
pub use changes::Changes;
use changes::Record;
use commit::{Edits, Layout};

/// Reads the input again, with the same ids. It is seldom needed, so that is cheaper than a copy.
pub type ReadInput<'a> = &'a dyn Fn() -> Module;

pub struct Editor<'a> {
    module: &'a mut Module,
    options: &'a Options,
    /// The passes among the options whose precondition is known to hold.
    allowed_passes: Passes,
    /// The passes that are on for the moment, to clean up after another.
    clean_ups: Passes,
    read_input: ReadInput<'a>,
    is_kernel: bool,
    /// No id below this is in a function.
    first_code: Id,
    debug_info: Option<&'a mut DebugInfo>,
    analyses: Analyses,
    /// The edits of the innermost step that is running.
    edits: Edits,
    /// How the function at hand is to be laid out.
    layout: Layout,
    /// Whether a function has changed since the module was last committed.
    has_edited_code: bool,
    removes_functions: bool,
    record: Record,
    /// The passes' own tables, one of each type.
    tables: Vec<Box<dyn Any>>,
    /// Whether the input is known to be valid, so that test builds can check that it stays so.
    is_valid: bool,
}

/// Passes read the module through the editor. They never get it mutably.
impl Deref for Editor<'_> {
    type Target = Module;

    #[inline]
    fn deref(&self) -> &Module {
        self.module
    }
}

impl<'a> Editor<'a> {
    pub fn new(module: &'a mut Module, options: &'a Options) -> Self {
        let functions = &module.sections.functions;
        let first_function = functions.iter().map(|function| function.id()).min();
        let is_kernel = module.has_capability(Capability::Kernel)
            || module.has_capability(Capability::Addresses);
        let unconditional = const { Passes::allowed_by(Precondition::Nothing) };

        Self {
            is_kernel,
            first_code: first_function.unwrap_or(module.next_id()),
            module,
            options,
            allowed_passes: options.passes.intersection(unconditional),
            clean_ups: Passes::none(),
            read_input: &Module::default,
            debug_info: None,
            analyses: Analyses::default(),
            edits: Edits::default(),
            layout: Layout::default(),
            has_edited_code: false,
            removes_functions: false,
            record: Record::default(),
            tables: Vec::new(),
            is_valid: false,
        }
    }

    /// Has test builds check the rules of SSA form and of control flow after each step, and panic
    /// if one is broken.
    pub fn assuming_valid(self, is_valid: bool) -> Self {
        Self { is_valid, ..self }
    }

    /// Keeps the debug info of a twin up to date with the edits.
    pub fn tracking(self, debug_info: Option<&'a mut DebugInfo>) -> Self {
        Self { debug_info, ..self }
    }

    /// Lets `legalize` compare the module with what it was.
    pub fn comparing_with(self, read_input: ReadInput<'a>) -> Self {
        Self { read_input, ..self }
    }

    /// Whether this is a test build, on an input that is known to be valid.
    pub fn checks_invariants(&self) -> bool {
        cfg!(debug_assertions) && self.is_valid
    }

    /// The module as it was before the passes.
    pub fn read_input(&self) -> Module {
        (self.read_input)()
    }

    #[inline]
    pub fn module(&self) -> &Module {
        self.module
    }

    pub fn options(&self) -> &'a Options {
        self.options
    }

    pub fn runs(&self, pass: Pass) -> bool {
        self.allowed_passes.union(self.clean_ups).contains(pass)
    }

    pub fn runs_any(&self, passes: Passes) -> bool {
        self.allowed_passes.union(self.clean_ups).overlaps(passes)
    }

    pub fn allowed_passes(&self) -> Passes {
        self.allowed_passes
    }

    /// Switches on those of `passes` that the options ask for. They have seen no function yet.
    pub fn allow(&mut self, passes: Passes) {
        let wanted = passes.intersection(self.options.passes);
        let allowed = self.allowed_passes.union(wanted);
        if allowed != self.allowed_passes {
            self.allowed_passes = allowed;
            self.mark_functions(Changes::CODE);
        }
    }

    pub fn add_clean_ups(&mut self, passes: Passes) {
        self.clean_ups = self.clean_ups.union(passes);
    }

    pub fn take_clean_ups(&mut self) -> Passes {
        std::mem::replace(&mut self.clean_ups, Passes::none())
    }

    /// Records `changes` for every function.
    pub fn mark_functions(&mut self, changes: Changes) {
        self.analyses.uses.touch_all();
        for function in &self.module.sections.functions {
            self.record.add_to_function(function.id(), changes);
        }
    }

    /// What has changed in the function at this index, or else anywhere, since the last call.
    pub fn take_changes(&mut self, function: Option<usize>) -> Changes {
        let Some(index) = function else {
            return self.record.take_from_module();
        };
        let function = self.sections.functions[index].id();
        self.record.take_from_function(function)
    }

    /// Whether pointers can be cast, and control flow need not be structured.
    pub fn is_kernel(&self) -> bool {
        self.is_kernel
    }

    /// Lends `work` the module's table of type `T`, as the last borrower left it. A table that is
    /// indexed by id is as large as the module, so making one for each function would take
    /// quadratic time.
    pub fn with_table<T: Any + Default, R>(
        &mut self,
        work: impl FnOnce(&mut Self, &mut T) -> R,
    ) -> R {
        let mut table = self.take_table::<T>().unwrap_or_default();
        let result = work(self, &mut table);
        self.tables.push(table);
        result
    }

    fn take_table<T: Any>(&mut self) -> Option<Box<T>> {
        let index = self.tables.iter().position(|table| table.is::<T>())?;
        self.tables.swap_remove(index).downcast().ok()
    }

    /// Runs a step on the whole module.
    pub fn edit_module(&mut self, step: impl FnOnce(&mut Self)) {
        self.analyses.has_uses = false;
        step(self);
        self.commit_module();
    }

    /// Like `edit_module`, for a step that can fail.
    pub fn try_edit_module<T>(&mut self, step: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.analyses.has_uses = false;
        let result = step(self)?;
        self.commit_module();
        Ok(result)
    }

    /// Runs a step on the function at `index`, whose body is out of the module meanwhile. The step
    /// may edit only that function, and declare what it needs.
    pub fn edit_function(&mut self, index: usize, step: impl FnOnce(&mut Self, &[Id])) {
        let mut body = std::mem::take(&mut self.module.sections.functions[index].body);
        let module_edits = std::mem::take(&mut self.edits);
        self.analyses.enter_function(body[0]);

        step(self, &body);
        self.commit_function(&mut body);

        self.edits = module_edits;
        self.module.sections.functions[index].body = body;
    }

    /// Within a step on the module: runs `step` on each function that has blocks.
    pub fn edit_functions(&mut self, mut step: impl FnMut(&mut Self, &[Id])) {
        for index in 0..self.sections.functions.len() {
            if self.has_blocks(index) {
                self.edit_function(index, &mut step);
            }
        }
    }

    pub fn has_blocks(&self, index: usize) -> bool {
        self.sections.functions[index].has_blocks(self)
    }
}
