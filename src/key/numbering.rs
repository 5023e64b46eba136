//! Numbers for the items, in the order in which a walk from the roots first meets them.
//!
//! Roots, and the attachments of one target, have no order but that of their outlines. Where outlines tie, only the
//! module's order could choose, so the walk passes them all by.

use super::items::{Items, Operand, ordered_operands};
use super::record::{attachment_outline, outline};
use crate::spirv::{Id, IdMap, Op};

/// The numbered items in order, and the number of each.
pub fn number(items: &Items<'_>, roots: &[Id], reachable: &[Id]) -> (Vec<Id>, IdMap<Option<u32>>) {
    let mut walk = Walk {
        items,
        order: Vec::new(),
        numbers: IdMap::default(),
    };
    walk.start_from(untied(
        roots.iter().map(|&root| (outline(items, root), root)),
    ));

    let needs_number =
        |&item: &Id| walk.numbers[item].is_none() && has_identity(items.module.op(item));
    let mut missed: Vec<Id> = reachable.iter().copied().filter(needs_number).collect();
    missed.sort_by_cached_key(|&item| outline(items, item));
    walk.start_from(missed);
    (walk.order, walk.numbers)
}

/// Whether a digest would not do for an item: code tells equal variables apart, and equal alias scopes are distinct.
fn has_identity(op: Op) -> bool {
    matches!(
        op,
        Op::Function | Op::GraphARM | Op::AliasDomainDeclINTEL | Op::AliasScopeDeclINTEL
    )
}

/// Those whose outline no other has, in order of outline.
fn untied<T: Copy>(outlined: impl Iterator<Item = (Vec<u32>, T)>) -> Vec<T> {
    let mut outlined: Vec<_> = outlined.collect();
    outlined.sort_unstable_by(|a, b| a.0.cmp(&b.0));
    outlined
        .chunk_by(|a, b| a.0 == b.0)
        .filter(|equals| equals.len() == 1)
        .map(|only| only[0].1)
        .collect()
}

struct Walk<'a> {
    items: &'a Items<'a>,
    order: Vec<Id>,
    numbers: IdMap<Option<u32>>,
}

impl Walk<'_> {
    fn start_from(&mut self, starts: Vec<Id>) {
        let mut next = self.order.len();
        starts.into_iter().for_each(|item| self.meet(item));
        while let Some(&item) = self.order.get(next) {
            self.visit(item);
            next += 1;
        }
    }

    fn visit(&mut self, item: Id) {
        let items = self.items;
        for &id in &items.instructions[item] {
            let outlined = items.attachments[id]
                .iter()
                .map(|each| (attachment_outline(items, item, each), each));
            let attached = untied(outlined)
                .into_iter()
                .flat_map(|attachment| attachment.operands.iter().copied());
            for used in ordered_operands(items.module.get(id))
                .chain(attached)
                .filter_map(Operand::id)
            {
                self.meet(items.places[used].item);
            }
        }
    }

    fn meet(&mut self, item: Id) {
        if self.numbers[item].is_none() {
            self.numbers[item] = Some(self.order.len() as u32);
            self.order.push(item);
        }
    }
}
