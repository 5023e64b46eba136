//! Sorting a module's instructions into sections, and checking that functions and blocks are whole.

use super::grammar::Class;
use super::slot::Slot;
use super::{Function, Id, Module, Op, Sections};
use crate::error::{Error, ErrorKind, Result};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Section {
    Preamble,
    Debug,
    Annotations,
    Later,
}

impl Op {
    #[inline]
    fn section(self) -> Section {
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
            _ if (Op::TypeVoid..Op::Decorate).contains(&self)
                || (Op::VectorExtractDynamic..=Op::Unreachable).contains(&self) =>
            {
                Section::Later
            }
            Op::AliasDomainDeclINTEL | Op::AliasScopeDeclINTEL | Op::AliasScopeListDeclINTEL => {
                Section::Annotations
            }
            _ if self.class() == Class::Annotation => Section::Annotations,
            _ => Section::Later,
        }
    }

    #[inline]
    pub fn precedes_declarations(self) -> bool {
        matches!(
            self.section(),
            Section::Preamble | Section::Debug | Section::Annotations
        )
    }
}

impl Module {
    pub(super) fn arrange_sections(&mut self) -> Result<()> {
        let mut sections = std::mem::take(&mut self.sections);
        sections.functions.clear();
        sections.lists_outside_bodies().for_each(Vec::clear);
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
        self.error_at(
            id,
            ErrorKind::Misplaced {
                what: self.op(id).name(),
                place,
            },
        )
    }

    /// Returns the first id that is not a global.
    fn arrange_globals(&self, sections: &mut Sections) -> Result<u32> {
        for id in self.ids() {
            let op = self.op(id);
            if matches!(op, Op::Function | Op::GraphEntryPointARM | Op::GraphARM) {
                return Ok(id.0);
            } else if op.ends_block()
                || matches!(
                    op,
                    Op::Label | Op::FunctionParameter | Op::FunctionEnd | Op::Phi
                )
            {
                return Err(self.misplaced(id, "outside a function"));
            }
            match op.section() {
                Section::Preamble => sections.preamble.push(id),
                Section::Debug => sections.debug.push(id),
                Section::Annotations => sections.annotations.push(id),
                Section::Later => sections.declarations.push(id),
            }
        }
        Ok(self.slots.len() as u32)
    }

    fn arrange_functions(&self, first: u32, sections: &mut Sections) -> Result<()> {
        let mut next = first;
        while let Some(slot) = self.slots.get(next as usize) {
            let id = Id(next);
            next += 1;
            match slot.op {
                Op::Function => {
                    next = self.function_end(id)?.0 + 1;
                    let prelude = std::mem::take(&mut sections.tail);
                    sections.functions.push(Function {
                        prelude,
                        body: (id.0..next).map(Id).collect(),
                    });
                }
                Op::GraphEntryPointARM | Op::GraphARM => {
                    sections
                        .tail
                        .extend(self.ids().skip_while(|&earlier| earlier < id));
                    break;
                }
                op if op.is_line() || op.is_extended() => sections.tail.push(id),
                _ => return Err(self.misplaced(id, "between functions")),
            }
        }
        Ok(())
    }

    /// Checks a function's blocks, and returns its `OpFunctionEnd`.
    fn function_end(&self, function: Id) -> Result<Id> {
        let (mut in_block, mut has_blocks) = (false, false);
        let mut farthest_target = function;
        let (mut id, mut rest) = (function, self.slots[function.index() + 1..].iter());
        let is_plain_code = |slot: &Slot| (Op::FunctionCall..Op::Label).contains(&slot.op);
        while let Some(passed) = rest.position(|slot| !in_block || !is_plain_code(slot)) {
            id.0 += passed as u32 + 1;
            match self.op(id) {
                Op::Function | Op::FunctionEnd | Op::Label | Op::FunctionParameter if in_block => {
                    return Err(self.misplaced(id, "inside a block"));
                }
                Op::FunctionEnd
                    if self.op(farthest_target) == Op::Label && farthest_target > id =>
                {
                    return Err(self.misplaced(id, "before a block that the function branches to"));
                }
                Op::FunctionEnd => return Ok(id),
                Op::Label => (in_block, has_blocks) = (true, true),
                op if op.ends_block() && in_block => {
                    in_block = false;
                    for target in self.get(id).successors() {
                        if self.op(target) != Op::Label || target < function {
                            return Err(self.misplaced(
                                id,
                                "with a target that is not a block of its function",
                            ));
                        }
                        farthest_target = farthest_target.max(target);
                    }
                }
                _ if in_block => {}
                Op::FunctionParameter if !has_blocks => {}
                op if op.is_line() || op.is_extended() => {}
                _ => return Err(self.misplaced(id, "outside a block")),
            }
        }
        Err(Error::at(self.end(), ErrorKind::Truncated("a function")))
    }

    /// Catches a file that was cut between two instructions.
    fn check_complete(&self) -> Result<()> {
        let has = |wanted: &[Op]| self.slots.iter().any(|slot| wanted.contains(&slot.op));
        let missing = if !has(&[Op::MemoryModel]) {
            "OpMemoryModel"
        } else if self.opaque.is_empty()
            && !has(&[
                Op::EntryPoint,
                Op::ConditionalEntryPointINTEL,
                Op::GraphEntryPointARM,
            ])
            && !self.has_capability(super::Capability::Linkage)
        {
            "entry point"
        } else {
            return Ok(());
        };
        Err(Error::at(self.end(), ErrorKind::Missing(missing)))
    }
}
