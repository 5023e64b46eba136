//! The limit on nesting.

use super::{Id, IdMap, IdSet, Module};
use crate::error::{ErrorKind, Result};
use crate::limits::MAX_NESTING;

impl Module {
    pub(super) fn check_nesting(&self) -> Result<()> {
        let sections = &self.sections;
        let bodies = sections.functions.iter().map(|function| &function.body[..]);
        let too_deep = |what| move |id| self.error_at(id, ErrorKind::NestedTooDeeply(what));
        let types = (sections.declarations.len() > MAX_NESTING)
            .then(|| self.too_deep_a_type())
            .flatten();
        let code = bodies
            .filter(|body| body.len() > MAX_NESTING)
            .find_map(|body| self.too_deep_a_construct(body));
        types
            .map(too_deep("types"))
            .or(code.map(too_deep("control flow")))
            .map_or(Ok(()), Err)
    }

    fn too_deep_a_type(&self) -> Option<Id> {
        let mut depths: IdMap<usize> = IdMap::default();
        self.sections
            .declarations
            .iter()
            .copied()
            .filter(|&id| self.op(id).is_type())
            .find(|&id| {
                depths[id] = 1 + self
                    .get(id)
                    .uses()
                    .map(|part| depths[part])
                    .max()
                    .unwrap_or(0);
                depths[id] > MAX_NESTING
            })
    }

    /// A construct counts as open from its header until its merge block, in the order of the body.
    fn too_deep_a_construct(&self, body: &[Id]) -> Option<Id> {
        let (mut merges, mut open) = (IdSet::default(), 0);
        body.iter().copied().find(|&id| {
            let (inst, merge) = (self.get(id), self.get(id).merge_block());
            open += usize::from(inst.op.is_merge() && merge > id && merges.insert(merge));
            open -= usize::from(merges.contains(id));
            open > MAX_NESTING
        })
    }
}
