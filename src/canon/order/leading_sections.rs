//! The order of the sections before the declarations: the preamble, debug info and annotations.
//!
//! Most of their instructions are about some id, and are sorted by where that is defined.

use std::cmp::Ordering;
use std::mem;

use super::{FirstUses, sort_ids};
use crate::canon::Digests;
use crate::spirv::{Id, IdMap, Module, Op, Sections};

pub fn sort_leading_sections(module: &mut Module, digests: &Digests, first_uses: &FirstUses) {
    let mut sections = mem::take(&mut module.sections);

    // Strings and groups are operands of the rest, so they need their positions first.
    sort_strings(module, digests, first_uses, &mut sections.debug);
    sort_decoration_groups(module, digests, &mut sections.annotations);
    let positions = positions(&sections, module.id_count());

    let sorter = Sorter {
        module,
        positions: &positions,
    };
    sorter.sort(&mut sections.preamble, preamble_rank);
    sorter.sort(&mut sections.debug, debug_rank);
    sorter.sort(&mut sections.annotations, annotation_rank);

    module.sections = sections;
    sort_interfaces(module, &positions);
}

/// Moves the strings to the front, sorted by content.
fn sort_strings(module: &Module, digests: &Digests, first_uses: &FirstUses, debug: &mut Vec<Id>) {
    let is_string = |id: &Id| module.op(*id) == Op::String;
    let (mut strings, rest): (Vec<Id>, Vec<Id>) = debug.iter().copied().partition(is_string);
    strings.sort_by_key(|&id| (digests.of(id), first_uses.rank(id)));
    *debug = strings;
    debug.extend(rest);
}

/// Moves the groups to the end, sorted by their decorations.
fn sort_decoration_groups(module: &Module, digests: &Digests, annotations: &mut [Id]) {
    if !module.may_contain(Op::DecorationGroup) {
        return;
    }
    annotations.sort_by_key(|&id| match module.op(id) {
        Op::DecorationGroup => Some(digests.of_decorations(id)),
        _ => None,
    });
}

/// Each instruction's position in the module, counted from 1.
fn positions(sections: &Sections, id_count: usize) -> IdMap<u32> {
    let mut positions = IdMap::new(id_count);
    let mut position = 0;
    for list in sections.lists() {
        for &id in list {
            position += 1;
            positions[id] = position;
        }
    }
    positions
}

/// Where a kind of instruction stands in its section.
#[derive(Clone, Copy)]
struct Rank {
    index: u8,
    /// Whether the instructions of this kind are sorted among themselves.
    is_sorted: bool,
}

impl Rank {
    fn sorted(index: u8) -> Self {
        Self {
            index,
            is_sorted: true,
        }
    }

    fn unsorted(index: u8) -> Self {
        Self {
            index,
            is_sorted: false,
        }
    }
}

fn preamble_rank(op: Op) -> Rank {
    match op {
        Op::Capability => Rank::sorted(0),
        Op::ConditionalCapabilityINTEL => Rank::unsorted(1),
        Op::Extension => Rank::sorted(2),
        Op::ConditionalExtensionINTEL => Rank::unsorted(3),
        Op::ExtInstImport => Rank::sorted(4),
        Op::MemoryModel => Rank::unsorted(5),
        Op::SamplerImageAddressingModeNV => Rank::unsorted(6),
        Op::ExecutionMode | Op::ExecutionModeId => Rank::sorted(8),
        // The entry points.
        _ => Rank::unsorted(7),
    }
}

fn debug_rank(op: Op) -> Rank {
    match op {
        Op::String => Rank::unsorted(0),
        Op::Name | Op::MemberName => Rank::sorted(2),
        Op::ModuleProcessed => Rank::unsorted(3),
        // The sources.
        _ => Rank::unsorted(1),
    }
}

/// A group has to follow its decorations, and precede its uses.
fn annotation_rank(op: Op) -> Rank {
    match op {
        _ if op.has_target() => Rank::sorted(1),
        Op::DecorationGroup => Rank::unsorted(2),
        Op::GroupDecorate | Op::GroupMemberDecorate => Rank::sorted(3),
        _ => Rank::unsorted(0),
    }
}

// The fields of a sort key, from the least significant one up.
const MAX_DECORATION: u32 = (1 << MEMBER_SHIFT) - 1;
const MEMBER_SHIFT: u32 = 14;
const MAX_MEMBER: u32 = 0xFFFF;
const TARGET_SHIFT: u32 = 31;
const RANK_SHIFT: u32 = 60;

struct Sorter<'a> {
    module: &'a Module,
    positions: &'a IdMap<u32>,
}

impl Sorter<'_> {
    /// Sorts by rank and then by content, and drops repeated capabilities and extensions.
    fn sort(&self, list: &mut Vec<Id>, rank_of: fn(Op) -> Rank) {
        let rank = |id| rank_of(self.module.op(id));
        let break_tie = |left, right| {
            if rank(left).is_sorted {
                self.compare(left, right)
            } else {
                Ordering::Equal
            }
        };
        sort_ids(list, |id| self.key(id, rank(id)).into(), break_tie);

        list.dedup_by(|&mut later, &mut earlier| {
            matches!(self.module.op(later), Op::Capability | Op::Extension)
                && self.compare(later, earlier).is_eq()
        });
    }

    /// Settles most comparisons, by rank, target, member and decoration.
    fn key(&self, id: Id, rank: Rank) -> u64 {
        let rank_field = u64::from(rank.index) << RANK_SHIFT;
        if !rank.is_sorted {
            return rank_field;
        }

        let inst = self.module.get(id);
        let target = self.positions[inst.target()];
        let member = match inst.member() {
            Some(member) => member.min(MAX_MEMBER) + 1,
            None => 0,
        };
        let decoration = match inst.decoration() {
            Some((decoration, _)) => decoration.0.min(MAX_DECORATION),
            None => 0,
        };
        rank_field
            | u64::from(target) << TARGET_SHIFT
            | u64::from(member) << MEMBER_SHIFT
            | u64::from(decoration)
    }

    /// Compares by opcode and then by operands, with each id's position standing for it.
    fn compare(&self, left: Id, right: Id) -> Ordering {
        let operands = |id| {
            let inst = self.module.get(id);
            inst.operands_with(0, |used| self.positions[used].into())
        };
        let by_opcode = self.module.op(left).cmp(&self.module.op(right));
        by_opcode.then_with(|| operands(left).cmp(operands(right)))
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
