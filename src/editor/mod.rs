//! What a pass gets: the module to read, analyses of it, and the only means of changing it.
//!
//! A step runs on one function or on the whole module. While it runs, no instruction moves in its
//! list, so positions and the analyses that hold them stay true. A removed instruction reads as an
//! `OpNop` at once, but its users change and new instructions take their places only when the step
//! ends. The editor then commits the edits, drops the analyses that they outdate, and reports
//! whether anything changed.

mod analyses;
mod build;
mod commit;
mod edits;
#[cfg(test)]
mod tests;
#[cfg(debug_assertions)]
mod verify;

use std::any::Any;
use std::ops::Deref;

use crate::debug_twin::DebugInfo;
use crate::error::Result;
use crate::options::{Options, Pass, Passes};
use crate::spirv::{Capability, Id, IdMap, IdSet, Module};
use analyses::Analyses;
pub use build::Origin;
use commit::{Edits, Layout};

/// Tells the states of a module apart.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Revision {
    commits: u32,
    /// A declaration that nothing uses yet needs no commit, but it does take an id.
    id_count: usize,
}

/// For each function, how many commits had changed it when a step last saw it.
#[derive(Default)]
pub struct Visits(IdMap<Option<u32>>);

pub struct Editor<'a> {
    module: &'a mut Module,
    options: &'a Options,
    passes: Passes,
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
    /// The functions that have changed since the function stages last finished with them.
    changed_functions: IdSet,
    /// How many commits have changed the module.
    commits: u32,
    /// How many of them have changed each function.
    commits_by_function: IdMap<u32>,
    /// The passes' own tables, one of each type.
    tables: Vec<Box<dyn Any>>,
    /// Whether the input is known to be valid, so that test builds can check that it stays so.
    #[cfg_attr(not(debug_assertions), allow(dead_code))]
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
        let mut changed_functions = IdSet::new(module.id_count());
        for function in functions {
            changed_functions.insert(function.id());
        }
        let first_function = functions.iter().map(|function| function.id()).min();
        let is_kernel = module.has_capability(Capability::Kernel)
            || module.has_capability(Capability::Addresses);

        Self {
            is_kernel,
            first_code: first_function.unwrap_or(module.next_id()),
            module,
            options,
            passes: options.passes,
            debug_info: None,
            analyses: Analyses::default(),
            edits: Edits::default(),
            layout: Layout::default(),
            has_edited_code: false,
            removes_functions: false,
            changed_functions,
            commits: 0,
            commits_by_function: IdMap::default(),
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

    #[inline]
    pub fn module(&self) -> &Module {
        self.module
    }

    pub fn options(&self) -> &'a Options {
        self.options
    }

    /// The passes that are on now. Preconditions take some away from the options, and clean-ups add
    /// some.
    pub fn passes(&self) -> Passes {
        self.passes
    }

    pub fn set_passes(&mut self, passes: Passes) {
        self.passes = passes;
    }

    pub fn runs(&self, pass: Pass) -> bool {
        self.passes.contains(pass)
    }

    pub fn revision(&self) -> Revision {
        Revision {
            commits: self.commits,
            id_count: self.id_count(),
        }
    }

    /// Notes a visit to a function, and returns whether that has changed since the last one.
    pub fn visit(&self, visits: &mut Visits, function: Id) -> bool {
        let commits = self.commits_by_function[function];
        let has_changed = visits.0[function] != Some(commits);
        visits.0[function] = Some(commits);
        has_changed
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

    /// Runs a step on the whole module. Returns whether it changed anything.
    pub fn edit_module(&mut self, step: impl FnOnce(&mut Self)) -> bool {
        step(self);
        self.commit_module()
    }

    /// Like `edit_module`, for a step that can fail.
    pub fn try_edit_module<T>(&mut self, step: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let result = step(self)?;
        self.commit_module();
        Ok(result)
    }

    /// Runs a step on the function at `index`, whose body is out of the module meanwhile. The step
    /// may edit only that function, and declare what it needs. Returns whether it changed anything.
    pub fn edit_function(&mut self, index: usize, step: impl FnOnce(&mut Self, &[Id])) -> bool {
        let mut body = std::mem::take(&mut self.module.sections.functions[index].body);
        let module_edits = std::mem::take(&mut self.edits);
        self.analyses.enter_function(body[0]);

        step(self, &body);
        let changed = self.commit_function(&mut body);

        self.edits = module_edits;
        self.module.sections.functions[index].body = body;
        changed
    }

    /// Within a step on the module: runs `step` on each function that has blocks.
    pub fn edit_functions(&mut self, mut step: impl FnMut(&mut Self, &[Id])) {
        for index in 0..self.sections.functions.len() {
            if self.has_blocks(index) {
                self.edit_function(index, &mut step);
            }
        }
    }

    /// Has `simplify` run steps on each function that has changed since the last call. Returns
    /// whether that changed anything.
    pub fn edit_changed_functions(&mut self, mut simplify: impl FnMut(&mut Self, usize)) -> bool {
        self.update_private_owners();
        for index in 0..self.sections.functions.len() {
            let function = self.sections.functions[index].id();
            if self.changed_functions.contains(function) && self.has_blocks(index) {
                simplify(self, index);
                self.changed_functions.remove(function);
            }
        }
        self.commit_module()
    }

    fn has_blocks(&self, index: usize) -> bool {
        self.sections.functions[index].has_blocks(self)
    }
}
