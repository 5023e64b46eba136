//! A set of opcodes that is cheap enough to fill while parsing.

use super::Op;

/// Each opcode of the grammar has an entry of its own. An unknown opcode may share one.
#[derive(Clone)]
pub(super) struct OpSet([bool; Self::SIZE]);

impl OpSet {
    const SIZE: usize = 8192;

    #[inline]
    fn entry(op: Op) -> usize {
        usize::from(op.0) % Self::SIZE
    }

    #[inline]
    pub fn insert(&mut self, op: Op) {
        self.0[Self::entry(op)] = true;
    }

    #[inline]
    pub fn contains(&self, op: Op) -> bool {
        self.0[Self::entry(op)]
    }

    pub fn has_vendor_opcodes(&self) -> bool {
        let vendor_entries = &self.0[usize::from(Op::FIRST_VENDOR)..];
        // Unlike `any`, a fold has no early exit, so it compiles to vector instructions.
        vendor_entries.iter().fold(false, |any, &seen| any | seen)
    }
}

impl Default for OpSet {
    fn default() -> Self {
        Self([false; Self::SIZE])
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::OpSet;
    use crate::spirv::generated::layouts::OPCODES;

    /// A module that seems to have a vendor's instruction can lose whole passes.
    #[test]
    fn no_two_opcodes_share_an_entry() {
        let entries: HashSet<usize> = OPCODES.iter().map(|row| OpSet::entry(row.op)).collect();
        assert_eq!(entries.len(), OPCODES.len());
    }
}
