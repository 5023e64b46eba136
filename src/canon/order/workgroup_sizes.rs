//! Keeps the order of several `WorkgroupSize` constants, and that of their decorations, since
//! either may decide which constant counts.

use crate::spirv::{Id, IdMap, IdSet, Module};
use crate::workarounds::drivers;

#[derive(Default)]
pub struct WorkgroupSizes {
    /// In the order of the input.
    decorations: Vec<Id>,
    /// For each constant, the one that the input declares before it.
    previous: IdMap<Id>,
}

impl WorkgroupSizes {
    pub fn new(module: &Module) -> Self {
        let decorations = module.workgroup_size_decorations();
        if !drivers::differ_on_workgroup_size(decorations.len()) {
            return Self::default();
        }
        let constants: IdSet = decorations
            .iter()
            .map(|&id| module.get(id).target())
            .collect();
        let mut previous = IdMap::default();
        let mut last = Id::NONE;
        for &id in &module.sections.declarations {
            if constants.contains(id) {
                previous[id] = last;
                last = id;
            }
        }
        Self {
            decorations,
            previous,
        }
    }

    /// The constant that has to be declared before this one.
    pub fn before(&self, constant: Id) -> Option<Id> {
        self.previous[constant].some()
    }

    /// Deals the decorations out again, in their old order, over the places that sorting has given
    /// them.
    pub fn restore_order_of_decorations(&self, annotations: &mut [Id]) {
        if self.decorations.is_empty() {
            return;
        }
        let decorations: IdSet = self.decorations.iter().copied().collect();
        let places = annotations
            .iter_mut()
            .filter(|id| decorations.contains(**id));
        for (place, &decoration) in places.zip(&self.decorations) {
            *place = decoration;
        }
    }
}
