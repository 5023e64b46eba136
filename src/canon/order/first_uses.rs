//! When each id is first mentioned. That tells apart declarations whose content is the same.

use crate::analyses::FunctionRefs;
use crate::canon::Digests;
use crate::hash::Digest;
use crate::spirv::{Id, IdMap, Module, Op};

/// Holds each rank inverted, so that the table's default of 0 stands for the last rank.
pub struct FirstUses(IdMap<u32>);

impl FirstUses {
    /// The code comes first, and then the entry points.
    pub fn new(module: &Module, refs: &FunctionRefs, digests: &Digests) -> Self {
        let mut mentions = Vec::with_capacity(module.id_count() / 2);
        for function in &module.sections.functions {
            mentions.extend_from_slice(refs.of(function.id()));
        }
        append_interfaces(module, digests, &mut mentions);

        // Digests stop at forward-declared pointers, so what lies behind those is told apart by who
        // needs it.
        let follows_operands = module.may_contain(Op::TypeForwardPointer);
        let mut inverted_ranks: IdMap<u32> = IdMap::new(module.id_count());
        let mut rank = 0;
        while let Some(&id) = mentions.get(rank) {
            if inverted_ranks[id] == 0 {
                inverted_ranks[id] = !(rank as u32);
                if follows_operands {
                    mentions.extend(module.get(id).uses());
                } else if module.op(id).is_variable() {
                    // An initializer may be all that names a variable.
                    let operands = module.get(id).ids_from(0);
                    mentions.extend(operands.filter(|&used| module.op(used).is_variable()));
                }
            }
            rank += 1;
        }
        Self(inverted_ranks)
    }

    /// The earlier the first mention, the lower. An id that is never mentioned has `u32::MAX`.
    pub fn rank(&self, id: Id) -> u32 {
        !self.0[id]
    }
}

/// Appends the variables that each entry point lists, sorted by content.
fn append_interfaces(module: &Module, digests: &Digests, mentions: &mut Vec<Id>) {
    // Equal variables that no code uses differ only in which entry points list them.
    let mut listings: IdMap<u64> = IdMap::default();
    for (index, (_, entry)) in module.entry_points().enumerate().skip(1) {
        for id in entry.interface() {
            listings[id] = Digest::of(listings[id]).with(index as u32).finish();
        }
    }

    for (_, entry) in module.entry_points() {
        let start = mentions.len();
        mentions.extend(entry.interface());
        mentions[start..].sort_by_key(|&id| (digests.of(id), listings[id], id));
    }
}
