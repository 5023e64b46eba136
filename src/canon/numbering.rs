//! The two plain numberings.

use crate::spirv::{BOUND_WORD, IdMap, Module, Numbering};

/// 1, 2, 3 and so on, in order of definition.
pub fn dense_numbering(module: &Module) -> Numbering {
    let mut numbers = IdMap::new(module.id_count());
    let mut bound = 1;
    for list in module.sections.lists() {
        for &id in list {
            if module.has_result(id) {
                numbers[id] = bound;
                bound += 1;
            }
        }
    }
    Numbering { numbers, bound }
}

/// The input's numbers. New results fill the gaps, so a bound near its limit is no obstacle.
pub fn input_numbering(module: &Module) -> Numbering {
    let mut numbers = IdMap::new(module.id_count());
    let mut taken = Vec::new();
    let mut new_ids = Vec::new();
    for id in module.sections.all().filter(|&id| module.has_result(id)) {
        if let Some(number) = module.input_number(id) {
            numbers[id] = number;
            taken.push(number);
        } else {
            new_ids.push(id);
        }
    }

    let mut bound = module.header()[BOUND_WORD];
    if !new_ids.is_empty() {
        taken.sort_unstable();
        let free = (1..u32::MAX).filter(|number| taken.binary_search(number).is_err());
        for (id, number) in new_ids.into_iter().zip(free) {
            numbers[id] = number;
            bound = bound.max(number + 1);
        }
    }
    Numbering { numbers, bound }
}
