//! The limit on nesting.

use super::{Id, IdMap, IdSet, Module};
use crate::error::{ErrorKind, Result};
use crate::limits::MAX_NESTING;

impl Module {
    /// Each level of nesting takes an instruction, so only very long lists are searched.
    pub(super) fn check_nesting(&self) -> Result<()> {
        if self.sections.declarations.len() > MAX_NESTING {
            self.check_type_nesting()?;
        }
        for function in &self.sections.functions {
            if function.body.len() > MAX_NESTING {
                self.check_construct_nesting(&function.body)?;
            }
        }
        Ok(())
    }

    fn check_type_nesting(&self) -> Result<()> {
        let mut depths: IdMap<usize> = IdMap::default();
        for &id in &self.sections.declarations {
            let inst = self.get(id);
            if !inst.op.is_type() {
                continue;
            }
            let deepest_part = inst.uses().map(|part| depths[part]).max().unwrap_or(0);
            depths[id] = deepest_part + 1;
            if depths[id] > MAX_NESTING {
                return Err(self.error_at(id, ErrorKind::NestedTooDeeply("types")));
            }
        }
        Ok(())
    }

    /// A construct counts as open from its header until its merge block, in the order of the body.
    fn check_construct_nesting(&self, body: &[Id]) -> Result<()> {
        let mut merge_blocks = IdSet::default();
        let mut depth: usize = 0;
        for &id in body {
            let inst = self.get(id);
            let opens_construct = inst.op.is_merge() && inst.merge_block() > id;
            if opens_construct && merge_blocks.insert(inst.merge_block()) {
                depth += 1;
            }
            if merge_blocks.contains(id) {
                depth -= 1;
            }
            if depth > MAX_NESTING {
                return Err(self.error_at(id, ErrorKind::NestedTooDeeply("control flow")));
            }
        }
        Ok(())
    }
}
