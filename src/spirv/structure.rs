//! Sorting a module's instructions into sections, and checking that functions and blocks are whole.

use super::grammar::Class;
use super::{Capability, Function, Id, Module, Op, Sections};
use crate::error::{Error, ErrorKind, Result};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Section {
    Preamble,
    Debug,
    Annotations,
    /// The declarations and the functions.
    Later,
}

impl Op {
    #[inline]
    pub(super) fn section(self) -> Section {
        match self {
            Op::Capability
            | Op::ConditionalCapabilityINTEL
            | Op::Extension
            | Op::ConditionalExtensionINTEL
            | Op::ExtInstImport
            | Op::MemoryModel
            | Op::SamplerImageAddressingModeNV
            | Op::EntryPoint
            | Op::ConditionalEntryPointINTEL
            | Op::ExecutionMode
            | Op::ExecutionModeId => Section::Preamble,
            Op::String
            | Op::Source
            | Op::SourceContinued
            | Op::SourceExtension
            | Op::Name
            | Op::MemberName
            | Op::ModuleProcessed => Section::Debug,
            Op::Decorate | Op::MemberDecorate => Section::Annotations,
            _ if self.is_common_declaration_or_code() => Section::Later,
            Op::AliasDomainDeclINTEL | Op::AliasScopeDeclINTEL | Op::AliasScopeListDeclINTEL => {
                Section::Annotations
            }
            _ if self.class() == Class::Annotation => Section::Annotations,
            _ => Section::Later,
        }
    }

    /// Two ranges of opcodes that hold no annotation, and so need no look-up in the grammar.
    #[inline(always)]
    fn is_common_declaration_or_code(self) -> bool {
        (Op::TypeVoid..Op::Decorate).contains(&self)
            || (Op::VectorExtractDynamic..=Op::Unreachable).contains(&self)
    }

    #[inline]
    pub fn precedes_declarations(self) -> bool {
        self.section() != Section::Later
    }

    #[inline(always)]
    pub(super) fn needs_function(self) -> bool {
        self.ends_block()
            || matches!(
                self,
                Op::Label | Op::FunctionParameter | Op::FunctionEnd | Op::Phi
            )
    }

    /// One range of opcodes that has most code, and nothing that starts or ends a block or
    /// function.
    #[inline(always)]
    fn is_plain_code(self) -> bool {
        (Op::FunctionCall..Op::Label).contains(&self)
    }

    #[inline(always)]
    pub(super) fn may_stand_outside_blocks(self) -> bool {
        self.is_line() || self.is_extended()
    }
}

impl Module {
    pub(super) fn arrange_sections(&mut self) -> Result<()> {
        let mut sections = std::mem::take(&mut self.sections);
        sections.functions.clear();
        for list in sections.lists_outside_bodies() {
            list.clear();
        }

        if self.opaque.is_empty() {
            let first_function = self.arrange_globals(&mut sections)?;
            self.arrange_functions(first_function, &mut sections)?;
        } else {
            sections.tail.extend(self.ids());
        }
        self.sections = sections;

        self.check_complete()?;
        self.check_nesting()
    }

    pub(super) fn error_at(&self, id: Id, kind: ErrorKind) -> Error {
        Error::at(self.slots[id.index()].start as usize, kind)
    }

    fn misplaced(&self, id: Id, place: &'static str) -> Error {
        let what = self.op(id).name();
        self.error_at(id, ErrorKind::Misplaced { what, place })
    }

    /// Returns the first id that is not a global.
    fn arrange_globals(&self, sections: &mut Sections) -> Result<Id> {
        for id in self.ids() {
            let op = self.op(id);
            if matches!(op, Op::Function | Op::GraphEntryPointARM | Op::GraphARM) {
                return Ok(id);
            }
            if op.needs_function() {
                return Err(self.misplaced(id, "outside a function"));
            }
            match op.section() {
                Section::Preamble => sections.preamble.push(id),
                Section::Debug => sections.debug.push(id),
                Section::Annotations => sections.annotations.push(id),
                Section::Later => sections.declarations.push(id),
            }
        }
        Ok(self.next_id())
    }

    /// What stands between functions gathers in the tail, until a function takes it as its prelude.
    fn arrange_functions(&self, first: Id, sections: &mut Sections) -> Result<()> {
        let mut id = first;
        while id < self.next_id() {
            match self.op(id) {
                Op::Function => {
                    let after = self.check_function(id)?.0 + 1;
                    let prelude = std::mem::take(&mut sections.tail);
                    let body = (id.0..after).map(Id).collect();
                    sections.functions.push(Function { prelude, body });
                    id = Id(after);
                }
                Op::GraphEntryPointARM | Op::GraphARM => {
                    sections.tail.extend((id.0..self.next_id().0).map(Id));
                    break;
                }
                op if op.may_stand_outside_blocks() => {
                    sections.tail.push(id);
                    id.0 += 1;
                }
                _ => return Err(self.misplaced(id, "between functions")),
            }
        }
        Ok(())
    }

    /// Checks a function's blocks, and returns its `OpFunctionEnd`.
    fn check_function(&self, function: Id) -> Result<Id> {
        let mut in_block = false;
        let mut has_blocks = false;
        let mut farthest_target = function;

        let mut id = function;
        let mut rest = self.slots[function.index() + 1..].iter();
        // Plain code inside a block needs no check, so a tight search passes over it.
        while let Some(passed) = rest.position(|slot| !in_block || !slot.op.is_plain_code()) {
            id.0 += passed as u32 + 1;
            match self.op(id) {
                Op::Function | Op::FunctionEnd | Op::Label | Op::FunctionParameter if in_block => {
                    return Err(self.misplaced(id, "inside a block"));
                }
                Op::FunctionEnd if farthest_target > id => {
                    return Err(self.misplaced(id, "before a block that the function branches to"));
                }
                Op::FunctionEnd => return Ok(id),
                Op::Label => {
                    in_block = true;
                    has_blocks = true;
                }
                op if op.ends_block() && in_block => {
                    in_block = false;
                    farthest_target = farthest_target.max(self.check_targets(id, function)?);
                }
                _ if in_block => {}
                Op::FunctionParameter if !has_blocks => {}
                op if op.may_stand_outside_blocks() => {}
                _ => return Err(self.misplaced(id, "outside a block")),
            }
        }
        Err(Error::at(self.end(), ErrorKind::Truncated("a function")))
    }

    /// Checks that a terminator leads only to labels that follow the start of its function. Returns
    /// the farthest of them, or `Id::NONE`.
    #[inline]
    fn check_targets(&self, terminator: Id, function: Id) -> Result<Id> {
        let mut farthest = Id::NONE;
        for target in self.get(terminator).successors() {
            if self.op(target) != Op::Label || target < function {
                let place = "with a target that is not a block of its function";
                return Err(self.misplaced(terminator, place));
            }
            farthest = farthest.max(target);
        }
        Ok(farthest)
    }

    /// Catches a file that was cut between two instructions.
    fn check_complete(&self) -> Result<()> {
        if !self.slots.iter().any(|slot| slot.op == Op::MemoryModel) {
            return Err(Error::at(self.end(), ErrorKind::Missing("OpMemoryModel")));
        }
        // An unknown instruction may be an entry point.
        let may_have_entry_point = !self.opaque.is_empty() || self.has_entry_point();
        if !may_have_entry_point && !self.has_capability(Capability::Linkage) {
            return Err(Error::at(self.end(), ErrorKind::Missing("entry point")));
        }
        Ok(())
    }

    fn has_entry_point(&self) -> bool {
        self.slots.iter().any(|slot| {
            matches!(
                slot.op,
                Op::EntryPoint | Op::ConditionalEntryPointINTEL | Op::GraphEntryPointARM
            )
        })
    }
}
