//! The two plain numberings.

use crate::spirv::{BOUND_WORD, IdMap, Module, Numbering};

/// 1, 2, 3 and so on, in order of definition.
pub fn dense_numbering(module: &Module) -> Numbering {
    let mut numbering = Numbering {
        numbers: IdMap::new(module.id_count()),
        bound: 1,
    };
    module
        .sections
        .all()
        .filter(|&id| module.has_result(id))
        .for_each(|id| {
            numbering.numbers[id] = numbering.bound;
            numbering.bound += 1;
        });
    numbering
}

/// The input's numbers. New results fill the gaps, so a bound near its limit is no obstacle.
pub fn input_numbering(module: &Module) -> Numbering {
    let mut numbering = Numbering {
        numbers: IdMap::new(module.id_count()),
        bound: module.header()[BOUND_WORD],
    };
    let (mut taken, mut new) = (Vec::new(), Vec::new());
    for id in module.sections.all().filter(|&id| module.has_result(id)) {
        if let Some(number) = module.input_number(id) {
            numbering.numbers[id] = number;
            taken.push(number);
        } else {
            new.push(id);
        }
    }
    if !new.is_empty() {
        taken.sort_unstable();
        let free = (1..u32::MAX).filter(|number| taken.binary_search(number).is_err());
        for (id, number) in new.into_iter().zip(free) {
            numbering.numbers[id] = number;
            numbering.bound = numbering.bound.max(number + 1);
        }
    }
    numbering
}
