//! From streams back to words. `None` means that the streams are malformed.
//!
//! A result is known by its ordinal here: its place among the results, from 1. Result 0 is none.

use super::shape::{MAX_TAG, OP_LABEL, Operand, ResultType, Shape, Yield};
use super::{Shapes, Streams, numbers};
use crate::pack::wire::{Cursor, unzigzag};
use crate::spirv::{HEADER_WORDS, MAGIC};

/// The size that the table of tags starts with. It is part of the format, since an operand beyond
/// the table is refused.
const INITIAL_TAGS: usize = 1 << 10;
/// Room for more labels than this is made only when they come.
const MAX_RESERVED_LABELS: usize = 1 << 16;

/// How a content is stored.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Plain = 0,
    LittleEndian = 1,
    BigEndian = 2,
}

pub fn read_form(streams: &mut Streams<Cursor<'_>>) -> Option<Form> {
    match streams.globals.number()? {
        0 => Some(Form::Plain),
        1 => Some(Form::LittleEndian),
        2 => Some(Form::BigEndian),
        _ => None,
    }
}

/// Fills `words` with a module whose form has been read. What the instructions leave over is zero
/// padding.
pub fn decode_module(
    shapes: &Shapes,
    streams: Streams<Cursor<'_>>,
    words: &mut [u32],
) -> Option<()> {
    // A result takes at least two words, and a byte of a stream.
    let instruction_bytes = streams.globals.rest().len() + streams.code.rest().len();
    let most_results = (words.len() / 2).min(instruction_bytes);
    if streams.numbers.is_empty() {
        return decode_with_ids(shapes, streams, words, most_results, DenseIds);
    }
    let ids = numbers::decode(streams.numbers, most_results)?;
    decode_with_ids(shapes, streams, words, ids.len(), ListedIds(&ids))
}

/// The ids that the results have in the module. The decoder is compiled once for each kind.
trait ResultIds: Copy {
    fn id_of(self, result: u32) -> Option<u32>;

    /// The highest id among the first `count` results.
    fn highest(self, count: u32) -> Option<u32>;
}

/// Each result's id is its ordinal.
#[derive(Clone, Copy)]
struct DenseIds;

impl ResultIds for DenseIds {
    #[inline(always)]
    fn id_of(self, result: u32) -> Option<u32> {
        Some(result)
    }

    fn highest(self, count: u32) -> Option<u32> {
        Some(count)
    }
}

/// Indexed by ordinal.
#[derive(Clone, Copy)]
struct ListedIds<'a>(&'a [u32]);

impl ResultIds for ListedIds<'_> {
    #[inline(always)]
    fn id_of(self, result: u32) -> Option<u32> {
        self.0.get(result as usize).copied()
    }

    fn highest(self, count: u32) -> Option<u32> {
        self.0.get(..=count as usize)?.iter().copied().max()
    }
}

/// How far decoding has come.
#[derive(Clone, Copy)]
struct Progress {
    words: usize,
    results: u32,
}

fn decode_with_ids(
    shapes: &Shapes,
    mut streams: Streams<Cursor<'_>>,
    words: &mut [u32],
    most_results: usize,
    ids: impl ResultIds,
) -> Option<()> {
    let version = streams.globals.number()?;
    let generator = streams.globals.number()?;
    let spare_ids = streams.globals.number()?;
    let schema = streams.globals.number()?;

    let mut side = SideTables::new(streams.text, most_results);
    let mut links = vec![0; 1 + most_results];
    let mut done = Progress {
        words: HEADER_WORDS,
        results: 0,
    };
    let shapes = shapes.all();
    for stream in [streams.globals, streams.code] {
        done = decode_instructions(stream, shapes, words, &mut links, &mut side, done, ids)?;
    }
    apply_fixups(&side.label_fixups, &side.labels, ids, words)?;
    apply_fixups(&side.tag_fixups, &side.tags, ids, words)?;

    let bound = ids.highest(done.results)?.wrapping_add(spare_ids);
    *words.first_chunk_mut()? = [MAGIC, version, generator, bound, schema];
    words[done.words..].fill(0);
    if !side.text.is_empty() {
        return None;
    }
    Some(())
}

/// Decodes all of `stream`. `links` is indexed by ordinal.
///
/// This is the hot loop. It is one function with its state in locals, so that those stay in
/// registers.
#[inline(never)]
#[expect(
    clippy::too_many_lines,
    reason = "the hot loop keeps its state in registers"
)]
fn decode_instructions(
    mut stream: Cursor<'_>,
    shapes: &[Shape],
    words: &mut [u32],
    links: &mut [u32],
    side: &mut SideTables<'_>,
    done: Progress,
    ids: impl ResultIds,
) -> Option<Progress> {
    let total_words = words.len();
    let mut rest = words.get_mut(done.words..)?;
    let mut latest = done.results;
    while !stream.is_empty() {
        // The shape gives the instruction's length, and so its first word.
        let shape = shapes.get(stream.size()?)?;
        let head = &shape.head;
        let leading_words = usize::from(shape.leading_words);
        let mut length = leading_words + shape.operands.len();
        if shape.has_text {
            length += side.further_text_words(shape)?;
        }
        let (inst, after) = rest.split_at_mut_checked(length)?;
        rest = after;
        let word_count = u16::try_from(length).ok()?;
        *inst.first_mut()? = (u32::from(word_count) << 16) | u32::from(head.opcode);

        let mut at = leading_words;
        let mut type_source = 0;
        for (position, &operand) in shape.operands.iter().enumerate() {
            let result = match operand {
                Operand::Previous => latest,
                Operand::Tag => side.tagged_result(stream.size()?)?,
                Operand::Back => latest.checked_sub(stream.number()?)?,
                Operand::Literal => {
                    *inst.get_mut(at)? = stream.number()?;
                    at += 1;
                    continue;
                }
                Operand::Text => {
                    at += write_text(side.text.text()?, inst.get_mut(at..)?)?;
                    continue;
                }
                _ => {
                    let number = stream.number()?;
                    let word = total_words - rest.len() - length + at;
                    side.rare_operand(operand, number, latest, word as u32)?
                }
            };
            if position == usize::from(head.type_source) {
                type_source = result;
            }
            *inst.get_mut(at)? = ids.id_of(result)?;
            at += 1;
        }
        if head.result_kind == Yield::Nothing {
            continue;
        }

        let link_of = |result: u32| links.get(result as usize).copied();
        let link = match head.result_type {
            ResultType::Link => link_of(type_source)?,
            ResultType::Tag => side.tagged_result(stream.size()?)?,
            ResultType::LinkOfLink => link_of(link_of(type_source)?)?,
            ResultType::Back => latest.checked_sub(stream.number()?)?,
            ResultType::None => type_source,
        };
        latest += 1;
        // Without a type, the result's id overwrites the link's. That saves a branch.
        *inst.get_mut(1)? = ids.id_of(link)?;
        *inst.get_mut(leading_words.wrapping_sub(1))? = ids.id_of(latest)?;
        *links.get_mut(latest as usize)? = link;

        if head.opcode == OP_LABEL {
            side.labels.push(latest);
        }
        if head.result_kind != Yield::Untagged {
            let step = match head.result_kind {
                Yield::NextTag => 1,
                _ => unzigzag(stream.number()?),
            };
            side.define_tag(step, latest)?;
        }
    }
    Some(Progress {
        words: total_words - rest.len(),
        results: latest,
    })
}

/// An operand that is filled in at the end, when all labels and tags are known.
struct Fixup {
    /// Its place in the module.
    word: u32,
    /// The label or the tag that it names.
    key: u32,
}

/// `results` is indexed by the fixups' keys.
fn apply_fixups(
    fixups: &[Fixup],
    results: &[u32],
    ids: impl ResultIds,
    words: &mut [u32],
) -> Option<()> {
    for fixup in fixups {
        let result = *results.get(fixup.key as usize)?;
        words[fixup.word as usize] = ids.id_of(result)?;
    }
    Some(())
}

/// The state that most instructions do not need, kept apart so that the rest fits in registers.
struct SideTables<'a> {
    text: Cursor<'a>,
    /// Each label's result, after one for "no label".
    labels: Vec<u32>,
    /// The result that has each tag now.
    tags: Vec<u32>,
    last_tag: u32,
    /// The result that the last operand of the kind `Step` named.
    last_step: u32,
    label_fixups: Vec<Fixup>,
    tag_fixups: Vec<Fixup>,
}

impl<'a> SideTables<'a> {
    #[inline]
    fn new(text: Cursor<'a>, most_results: usize) -> Self {
        let expected_labels = (most_results / 4).min(MAX_RESERVED_LABELS);
        let mut labels = Vec::with_capacity(expected_labels);
        labels.push(0);
        Self {
            text,
            labels,
            tags: vec![0; INITIAL_TAGS],
            last_tag: 0,
            last_step: 0,
            label_fixups: Vec::with_capacity(expected_labels),
            tag_fixups: Vec::with_capacity(64),
        }
    }

    /// How many words the shape's strings will take beyond one each.
    #[inline(never)]
    fn further_text_words(&self, shape: &Shape) -> Option<usize> {
        let mut lookahead = self.text;
        let mut words = 0;
        for &operand in &shape.operands {
            if operand == Operand::Text {
                words += lookahead.text()?.len() / 4;
            }
        }
        Some(words)
    }

    #[inline(always)]
    fn tagged_result(&self, tag: usize) -> Option<u32> {
        self.tags.get(tag).copied()
    }

    /// The result that an operand of a rarer kind names, or 0 if `word` is left to a fixup.
    #[inline(always)]
    fn rare_operand(&mut self, kind: Operand, number: u32, latest: u32, word: u32) -> Option<u32> {
        match kind {
            Operand::Label => {
                let latest_label = self.labels.len() as u32 - 1;
                let key = latest_label.wrapping_add(unzigzag(number));
                self.label_fixups.push(Fixup { word, key });
                Some(0)
            }
            Operand::LaterTag => {
                self.tag_fixups.push(Fixup { word, key: number });
                Some(0)
            }
            Operand::Step => {
                self.last_step = self.last_step.wrapping_add(unzigzag(number));
                Some(self.last_step)
            }
            // Only `Operand::Ahead` is left.
            _ => (latest + 1).checked_add(number),
        }
    }

    /// Gives `result` the tag that is `step` from the last one defined.
    #[inline(always)]
    fn define_tag(&mut self, step: u32, result: u32) -> Option<()> {
        let tag = self.last_tag.wrapping_add(step);
        if tag as usize >= self.tags.len() {
            if tag >= MAX_TAG {
                return None;
            }
            self.tags.resize((tag as usize + 1).next_power_of_two(), 0);
        }
        self.tags[tag as usize] = result;
        self.last_tag = tag;
        Some(())
    }
}

/// Returns how many words the string and its terminator take.
fn write_text(text: &[u8], words: &mut [u32]) -> Option<usize> {
    let (chunks, tail) = text.as_chunks();
    let (last_word, full_words) = words.get_mut(..=chunks.len())?.split_last_mut()?;
    for (word, &bytes) in full_words.iter_mut().zip(chunks) {
        *word = u32::from_le_bytes(bytes);
    }
    *last_word = tail
        .iter()
        .rfold(0, |word, &byte| (word << 8) | u32::from(byte));
    Some(chunks.len() + 1)
}
