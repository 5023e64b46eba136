//! Puts everything whose order has no meaning into a canonical one.
//!
//! Entry points keep their order, and so do blocks and the code in them. Where lines or non-semantic instructions give
//! the order of declarations or functions a meaning, that stays too.

mod declarations;
mod functions;
mod sort;
mod workgroup_sizes;

use std::cmp::Ordering;

use super::Digests;
use crate::analyses::{Decorations, FunctionRefs};
use crate::hash::Digest;
use crate::spirv::{Id, IdMap, Module, Op};
use sort::sort_ids;
use workgroup_sizes::WorkgroupSizes;

pub fn put_in_order(
    module: &mut Module,
    decorations: &Decorations,
    refs: &FunctionRefs,
    digests: &Digests,
) {
    functions::sort_functions(module, refs, digests);
    let first_uses = first_uses(module, refs, digests);
    functions::sort_locals(module, digests, &first_uses);
    let workgroup_sizes = WorkgroupSizes::new(module);
    declarations::sort_declarations(module, decorations, digests, &first_uses, &workgroup_sizes);

    let mut positions: IdMap<u32> = IdMap::new(module.id_count());
    let mut sections = std::mem::take(&mut module.sections);
    let (strings, rest): (Vec<Id>, Vec<Id>) = sections
        .debug
        .iter()
        .partition(|&&id| module.op(id) == Op::String);
    sections.debug = strings;
    sections
        .debug
        .sort_by_key(|&id| (digests.of(id), first_uses.rank(id)));
    sections.debug.extend(rest);
    if module.may_contain(Op::DecorationGroup) {
        sections.annotations.sort_by_key(|&id| {
            (module.op(id) == Op::DecorationGroup).then(|| decorations.digest(id))
        });
    }
    sections.lists().fold(1, |first, list| {
        list.iter()
            .zip(first..)
            .for_each(|(&id, position)| positions[id] = position);
        first + list.len() as u32
    });
    let sorter = Sorter {
        module,
        positions: &positions,
    };
    sorter.sort(&mut sections.preamble, preamble_rank);
    sorter.sort(&mut sections.debug, debug_rank);
    sorter.sort(&mut sections.annotations, annotation_rank);
    workgroup_sizes.restore_order_of_decorations(&mut sections.annotations);
    module.sections = sections;
    sort_interfaces(module, &positions);
}

/// The code comes first, and then the entry points.
fn first_uses(module: &Module, refs: &FunctionRefs, digests: &Digests) -> FirstUses {
    let mut uses = FirstUses(IdMap::new(module.id_count()));
    let mut order = Vec::with_capacity(module.id_count() / 2);
    module
        .sections
        .functions
        .iter()
        .for_each(|function| order.extend_from_slice(refs.of(function.id())));
    // Equal variables that no code uses differ only in which entry points list them.
    let mut listings: IdMap<u64> = IdMap::default();
    for ((_, entry), index) in module.entry_points().zip(0u32..).skip(1) {
        entry
            .interface()
            .for_each(|id| listings[id] = Digest::of(listings[id]).with(index).finish());
    }
    for (_, entry) in module.entry_points() {
        let start = order.len();
        order.extend(entry.interface());
        order[start..].sort_by_key(|&id| (digests.of(id), listings[id], id));
    }
    // Digests stop at forward-declared pointers, so what lies behind those is told apart by who needs it.
    let follows_operands = module.may_contain(Op::TypeForwardPointer);
    let mut next = 0;
    while let Some(&id) = order.get(next) {
        if uses.0[id] == 0 {
            uses.0[id] = !(next as u32);
            if follows_operands {
                order.extend(module.get(id).uses());
            } else if module.op(id).is_variable() {
                // An initializer may be all that names a variable.
                order.extend(
                    module
                        .get(id)
                        .ids_from(0)
                        .filter(|&used| module.op(used).is_variable()),
                );
            }
        }
        next += 1;
    }
    uses
}

/// When each id is first mentioned, counting down, so that 0 is never.
struct FirstUses(IdMap<u32>);

impl FirstUses {
    fn rank(&self, id: Id) -> u32 {
        !self.0[id]
    }
}

/// A kind's place in its section, and whether instructions of that kind are sorted among themselves.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Rank(u8, bool);

fn preamble_rank(op: Op) -> Rank {
    match op {
        Op::Capability => Rank(0, true),
        Op::ConditionalCapabilityINTEL => Rank(1, false),
        Op::Extension => Rank(2, true),
        Op::ConditionalExtensionINTEL => Rank(3, false),
        Op::ExtInstImport => Rank(4, true),
        Op::MemoryModel => Rank(5, false),
        Op::SamplerImageAddressingModeNV => Rank(6, false),
        Op::ExecutionMode | Op::ExecutionModeId => Rank(8, true),
        _ => Rank(7, false),
    }
}

fn debug_rank(op: Op) -> Rank {
    match op {
        Op::String => Rank(0, false),
        Op::Name | Op::MemberName => Rank(2, true),
        Op::ModuleProcessed => Rank(3, false),
        _ => Rank(1, false),
    }
}

/// A group has to follow its decorations, and precede its uses.
fn annotation_rank(op: Op) -> Rank {
    match op {
        _ if op.has_target() => Rank(1, true),
        Op::DecorationGroup => Rank(2, false),
        Op::GroupDecorate | Op::GroupMemberDecorate => Rank(3, true),
        _ => Rank(0, false),
    }
}

struct Sorter<'a> {
    module: &'a Module,
    positions: &'a IdMap<u32>,
}

impl Sorter<'_> {
    /// Sorts by rank and then by content, and drops repeated capabilities and extensions.
    fn sort(&self, list: &mut Vec<Id>, rank_of: fn(Op) -> Rank) {
        let is_sorted = |id| rank_of(self.module.op(id)).1;
        sort_ids(
            list,
            |id| self.key(id, rank_of).into(),
            |a, b| {
                if is_sorted(a) {
                    self.compare(a, b)
                } else {
                    Ordering::Equal
                }
            },
        );
        list.dedup_by(|a, b| {
            matches!(self.module.op(*a), Op::Capability | Op::Extension)
                && self.compare(*a, *b).is_eq()
        });
    }

    /// Settles most comparisons: rank, target, member and decoration.
    fn key(&self, id: Id, rank_of: fn(Op) -> Rank) -> u64 {
        let inst = self.module.get(id);
        let Rank(rank, is_sorted) = rank_of(inst.op);
        let member = inst.member().map_or(0, |member| member.min(0xFFFF) + 1);
        let decoration = inst
            .decoration()
            .map_or(0, |(decoration, _)| decoration.0.min(0x3FFF));
        let detail =
            u64::from(self.positions[inst.target()]) << 31 | u64::from(member << 14 | decoration);
        u64::from(rank) << 60 | if is_sorted { detail } else { 0 }
    }

    fn compare(&self, left: Id, right: Id) -> Ordering {
        let operands = |id| {
            self.module
                .get(id)
                .operands_with(0, |used| self.positions[used].into())
        };
        self.module
            .op(left)
            .cmp(&self.module.op(right))
            .then_with(|| operands(left).cmp(operands(right)))
    }
}

fn sort_interfaces(module: &mut Module, positions: &IdMap<u32>) {
    let entries: Vec<Id> = module.entry_points().map(|(id, _)| id).collect();
    for entry in entries {
        let mut interface: Vec<Id> = module.get(entry).interface().collect();
        interface.sort_by_key(|&id| positions[id]);
        let first = module.get(entry).operands().len() - interface.len();
        for (operand, id) in (first..).zip(interface) {
            module.set_id(entry, operand, id);
        }
    }
}
