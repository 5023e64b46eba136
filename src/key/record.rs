//! An item as a sequence of words.

use super::items::{Attachment, Items, Operand, interface, ordered_operands};
use crate::spirv::{Id, IdMap, Op};

pub type Digest = [u32; 8];

/// The word that each operand starts with.
#[derive(Clone, Copy)]
enum Tag {
    Literal = 0,
    SameItem = 1,
    Numbered = 2,
    Digested = 3,
    Blank = 4,
}

/// How a record refers to another item.
#[derive(Clone, Copy)]
pub enum Reference {
    Numbered(u32),
    Digested(Digest),
    /// Not at all. Such a record is an outline: it can be had before any item has a number.
    Blank,
}

impl Reference {
    pub fn to(item: Id, numbers: &IdMap<Option<u32>>, digests: &IdMap<Digest>) -> Self {
        numbers[item].map_or_else(|| Self::Digested(digests[item]), Self::Numbered)
    }
}

pub fn record(items: &Items<'_>, item: Id, refer: &dyn Fn(Id) -> Reference) -> Vec<u32> {
    let writer = Writer { items, item, refer };
    let mut words = vec![items.instructions[item].len() as u32];
    for &id in &items.instructions[item] {
        let inst = items.module.get(id);
        writer.instruction(inst.op, ordered_operands(inst), &mut words);
        let variables = interface(inst).map(|variable| {
            let mut words = Vec::new();
            writer.operand(Operand::Id(variable), &mut words);
            words
        });
        append_sorted(variables.collect(), &mut words);
        append_sorted(
            items.attachments[id]
                .iter()
                .map(|attached| writer.attachment(attached))
                .collect(),
            &mut words,
        );
    }
    words
}

pub fn outline(items: &Items<'_>, item: Id) -> Vec<u32> {
    record(items, item, &|_| Reference::Blank)
}

/// `item` is the one that holds its target.
pub fn attachment_outline(items: &Items<'_>, item: Id, attachment: &Attachment) -> Vec<u32> {
    Writer {
        items,
        item,
        refer: &|_| Reference::Blank,
    }
    .attachment(attachment)
}

fn append_sorted(mut sequences: Vec<Vec<u32>>, words: &mut Vec<u32>) {
    sequences.sort_unstable();
    words.push(sequences.len() as u32);
    words.extend(sequences.into_iter().flatten());
}

struct Writer<'a> {
    items: &'a Items<'a>,
    item: Id,
    refer: &'a dyn Fn(Id) -> Reference,
}

impl Writer<'_> {
    fn attachment(&self, attachment: &Attachment) -> Vec<u32> {
        let mut words = Vec::new();
        self.instruction(
            attachment.op,
            attachment.operands.iter().copied(),
            &mut words,
        );
        words
    }

    fn instruction(&self, op: Op, operands: impl Iterator<Item = Operand>, words: &mut Vec<u32>) {
        words.extend([op.0.into(), 0]);
        let count_at = words.len() - 1;
        for operand in operands {
            words[count_at] += 1;
            self.operand(operand, words);
        }
    }

    fn operand(&self, operand: Operand, words: &mut Vec<u32>) {
        let place = match operand {
            Operand::Literal(word) => return words.extend([Tag::Literal as u32, word]),
            Operand::Id(id) => self.items.places[id],
        };
        match (place.item != self.item).then(|| (self.refer)(place.item)) {
            None => words.push(Tag::SameItem as u32),
            Some(Reference::Numbered(number)) => words.extend([Tag::Numbered as u32, number]),
            Some(Reference::Digested(digest)) => {
                words.extend([Tag::Digested as u32].into_iter().chain(digest))
            }
            Some(Reference::Blank) => words.push(Tag::Blank as u32),
        }
        words.push(place.position);
    }
}
