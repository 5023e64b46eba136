//! The order of a module's instructions.

use super::{Id, Module, Op};

#[derive(Clone, Default)]
pub struct Function {
    /// Lines and non-semantic instructions between the function before and this one.
    pub prelude: Vec<Id>,
    /// From `OpFunction` to `OpFunctionEnd`.
    pub body: Vec<Id>,
}

impl Function {
    pub fn id(&self) -> Id {
        self.body.first().copied().unwrap_or_default()
    }

    /// Returns false for the mere declaration of an imported function.
    pub fn has_blocks(&self, module: &Module) -> bool {
        self.body.iter().any(|&id| module.op(id) == Op::Label)
    }
}

/// While a step runs, the lists still hold the instructions that it has removed.
#[derive(Clone, Default)]
pub struct Sections {
    /// Capabilities, extensions, imports, the memory model, entry points and execution modes.
    pub preamble: Vec<Id>,
    /// Strings, sources and names.
    pub debug: Vec<Id>,
    pub annotations: Vec<Id>,
    /// Types, constants and global variables.
    pub declarations: Vec<Id>,
    pub functions: Vec<Function>,
    /// What follows the last function, such as graphs. A module with unknown instructions lies here
    /// whole.
    pub tail: Vec<Id>,
}

impl Sections {
    /// The lists before the functions, in order.
    #[inline]
    fn global_lists(&self) -> impl Iterator<Item = &Vec<Id>> {
        let lists = [
            &self.preamble,
            &self.debug,
            &self.annotations,
            &self.declarations,
        ];
        lists.into_iter()
    }

    /// Every list, in order.
    pub fn lists(&self) -> impl Iterator<Item = &Vec<Id>> {
        let functions = self
            .functions
            .iter()
            .flat_map(|function| [&function.prelude, &function.body]);
        self.global_lists().chain(functions).chain([&self.tail])
    }

    pub(super) fn lists_outside_bodies(&mut self) -> impl Iterator<Item = &mut Vec<Id>> {
        let globals = [
            &mut self.preamble,
            &mut self.debug,
            &mut self.annotations,
            &mut self.declarations,
        ];
        let preludes = self
            .functions
            .iter_mut()
            .map(|function| &mut function.prelude);
        globals.into_iter().chain(preludes).chain([&mut self.tail])
    }

    pub fn instruction_count(&self) -> usize {
        self.lists().map(Vec::len).sum()
    }

    /// Every instruction, in order.
    pub fn all(&self) -> impl Iterator<Item = Id> {
        self.lists().flatten().copied()
    }

    /// Every instruction before the functions, in order.
    pub fn globals(&self) -> impl Iterator<Item = Id> {
        self.global_lists().flatten().copied()
    }

    /// Every instruction inside a function, in order.
    pub fn code(&self) -> impl Iterator<Item = Id> {
        self.functions
            .iter()
            .flat_map(|function| &function.body)
            .copied()
    }
}
