//! Numbers for the items, in the order in which a walk from the roots first meets them.
//!
//! Roots, and the attachments of one target, have no order but that of their outlines. Where
//! outlines tie, only the module's order could choose, so the walk passes them all by.

use super::items::{Attachment, Items, Operand, ordered_operands};
use super::record::{attachment_outline, outline};
use crate::spirv::{Id, IdMap, Op};

#[derive(Default)]
pub struct Numbering {
    /// The items that have a number, in order of number.
    pub order: Vec<Id>,
    /// Indexed by item.
    pub numbers: IdMap<Option<u32>>,
}

pub fn number(items: &Items<'_>, roots: &[Id], reachable: &[Id]) -> Numbering {
    let mut numbering = Numbering::default();
    let untied_roots = untied(roots.iter().copied(), |root| outline(items, root));
    numbering.walk_from(items, &untied_roots);

    let mut missed: Vec<Id> = reachable
        .iter()
        .copied()
        .filter(|&item| numbering.numbers[item].is_none() && has_identity(items.module.op(item)))
        .collect();
    missed.sort_by_cached_key(|&item| outline(items, item));
    numbering.walk_from(items, &missed);
    numbering
}

/// Whether a digest would not do for an item: code tells equal variables apart, and equal alias
/// scopes are distinct.
fn has_identity(op: Op) -> bool {
    matches!(
        op,
        Op::Function | Op::GraphARM | Op::AliasDomainDeclINTEL | Op::AliasScopeDeclINTEL
    )
}

/// The values whose outline no other has, in order of outline.
fn untied<T: Copy>(values: impl Iterator<Item = T>, outline_of: impl Fn(T) -> Vec<u32>) -> Vec<T> {
    let mut outlined: Vec<_> = values.map(|value| (outline_of(value), value)).collect();
    outlined.sort_unstable_by(|(a, _), (b, _)| a.cmp(b));

    let mut untied = Vec::new();
    for equals in outlined.chunk_by(|(a, _), (b, _)| a == b) {
        if let [(_, only)] = equals {
            untied.push(*only);
        }
    }
    untied
}

impl Numbering {
    /// A breadth-first walk, whose queue is the end of `order`.
    fn walk_from(&mut self, items: &Items<'_>, starts: &[Id]) {
        let mut next = self.order.len();
        for &item in starts {
            self.meet(item);
        }
        while let Some(&item) = self.order.get(next) {
            self.visit(items, item);
            next += 1;
        }
    }

    /// Meets the items that `item` refers to, except through an interface.
    fn visit(&mut self, items: &Items<'_>, item: Id) {
        for &id in &items.instructions[item] {
            for used in ordered_operands(items.module.get(id)).filter_map(Operand::id) {
                self.meet(items.locations[used].item);
            }

            let attachments = untied(items.attachments[id].iter(), |attachment| {
                attachment_outline(items, item, attachment)
            });
            for used in attachments.into_iter().flat_map(Attachment::ids) {
                self.meet(items.locations[used].item);
            }
        }
    }

    /// Gives an item the next number, unless it has one.
    fn meet(&mut self, item: Id) {
        if self.numbers[item].is_none() {
            self.numbers[item] = Some(self.order.len() as u32);
            self.order.push(item);
        }
    }
}
