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
    /// The item is left unnamed. Such a record is an outline, and can be made before any item has a
    /// number.
    Blank,
}

impl Reference {
    pub fn to(item: Id, numbers: &IdMap<Option<u32>>, digests: &IdMap<Digest>) -> Self {
        match numbers[item] {
            Some(number) => Self::Numbered(number),
            None => Self::Digested(digests[item]),
        }
    }
}

/// `refer` says how to write each other item that this one uses.
pub fn record(items: &Items<'_>, item: Id, refer: &dyn Fn(Id) -> Reference) -> Vec<u32> {
    let writer = Writer { items, item, refer };
    let instructions = &items.instructions[item];
    let mut words = vec![instructions.len() as u32];

    for &id in instructions {
        let inst = items.module.get(id);
        writer.write_instruction(inst.op, ordered_operands(inst), &mut words);

        let variables = interface(inst).map(|variable| writer.id_words(variable));
        write_sorted(variables.collect(), &mut words);

        let attachments = items.attachments[id]
            .iter()
            .map(|attachment| writer.attachment_words(attachment));
        write_sorted(attachments.collect(), &mut words);
    }
    words
}

pub fn outline(items: &Items<'_>, item: Id) -> Vec<u32> {
    record(items, item, &|_| Reference::Blank)
}

/// `item` is the one that holds the attachment's target.
pub fn attachment_outline(items: &Items<'_>, item: Id, attachment: &Attachment) -> Vec<u32> {
    let refer = &|_| Reference::Blank;
    let writer = Writer { items, item, refer };
    writer.attachment_words(attachment)
}

/// Writes the number of sequences, and then the sequences in sorted order.
fn write_sorted(mut sequences: Vec<Vec<u32>>, words: &mut Vec<u32>) {
    sequences.sort_unstable();
    words.push(sequences.len() as u32);
    words.extend(sequences.into_iter().flatten());
}

struct Writer<'a> {
    items: &'a Items<'a>,
    /// The item whose record is being written.
    item: Id,
    refer: &'a dyn Fn(Id) -> Reference,
}

impl Writer<'_> {
    fn attachment_words(&self, attachment: &Attachment) -> Vec<u32> {
        let operands = attachment.operands.iter().copied();
        let mut words = Vec::new();
        self.write_instruction(attachment.op, operands, &mut words);
        words
    }

    fn id_words(&self, id: Id) -> Vec<u32> {
        let mut words = Vec::new();
        self.write_id(id, &mut words);
        words
    }

    /// Writes the opcode, the number of operands, and each operand.
    fn write_instruction(
        &self,
        op: Op,
        operands: impl Iterator<Item = Operand>,
        words: &mut Vec<u32>,
    ) {
        words.push(op.0.into());
        let count_at = words.len();
        words.push(0);

        for operand in operands {
            words[count_at] += 1;
            match operand {
                Operand::Literal(word) => words.extend([Tag::Literal as u32, word]),
                Operand::Id(id) => self.write_id(id, words),
            }
        }
    }

    fn write_id(&self, id: Id, words: &mut Vec<u32>) {
        let location = self.items.locations[id];
        if location.item == self.item {
            words.push(Tag::SameItem as u32);
        } else {
            match (self.refer)(location.item) {
                Reference::Numbered(number) => words.extend([Tag::Numbered as u32, number]),
                Reference::Digested(digest) => {
                    words.push(Tag::Digested as u32);
                    words.extend(digest);
                }
                Reference::Blank => words.push(Tag::Blank as u32),
            }
        }
        words.push(location.position);
    }
}
