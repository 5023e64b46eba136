//! From streams back to words. `None` means that the streams are malformed.

use super::shape::{MAX_TAG, OP_LABEL, Operand, ResultType, Shape, Yield};
use super::{Shapes, Streams, numbers};
use crate::pack::wire::{Cursor, unzigzag};
use crate::spirv::{HEADER_WORDS, MAGIC};

/// How a content is stored.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Plain = 0,
    LittleEndian = 1,
    BigEndian = 2,
}

pub fn read_form(streams: &mut Streams<Cursor<'_>>) -> Option<Form> {
    [Form::Plain, Form::LittleEndian, Form::BigEndian]
        .get(streams.globals.size()?)
        .copied()
}

/// An operand that waits for a label or a tag.
struct Gap {
    word: u32,
    key: u32,
}

/// What most instructions do not need, kept apart so that the rest fits in registers.
struct Seldom<'a> {
    text: Cursor<'a>,
    /// Each label's result, after one for "no label".
    labels: Vec<u32>,
    tags: Vec<u32>,
    last_tag: u32,
    last_step: u32,
    label_gaps: Vec<Gap>,
    tag_gaps: Vec<Gap>,
}

/// How far decoding has come.
#[derive(Clone, Copy)]
struct Progress {
    words: usize,
    results: u32,
}

/// Fills `words` with a module whose form has been read. What the instructions leave over is zero padding.
pub fn decode_module(
    shapes: &Shapes,
    streams: Streams<Cursor<'_>>,
    words: &mut [u32],
) -> Option<()> {
    // A result takes at least two words, and a byte of a stream.
    let most_results = (words.len() / 2).min(streams.globals.0.len() + streams.code.0.len());
    if streams.numbers.0.is_empty() {
        return decode_numbered(shapes, streams, words, most_results, Some, Some);
    }
    let numbers = numbers::decode(streams.numbers, most_results)?;
    let highest = |results: u32| numbers.get(..=results as usize)?.iter().copied().max();
    let numbers = &numbers[..];
    decode_numbered(
        shapes,
        streams,
        words,
        numbers.len(),
        move |result| numbers.get(result as usize).copied(),
        highest,
    )
}

/// `highest` gives the highest id among so many results.
fn decode_numbered(
    shapes: &Shapes,
    mut streams: Streams<Cursor<'_>>,
    words: &mut [u32],
    most_results: usize,
    number_of: impl Fn(u32) -> Option<u32> + Copy,
    highest: impl Fn(u32) -> Option<u32>,
) -> Option<()> {
    let [version, generator, spare_ids, schema] = [(); 4].map(|()| streams.globals.number());
    let room = (most_results / 4).min(1 << 16);
    let mut seldom = Seldom {
        text: streams.text,
        labels: Vec::with_capacity(room),
        tags: vec![0; 1 << 10],
        last_tag: 0,
        last_step: 0,
        label_gaps: Vec::with_capacity(room),
        tag_gaps: Vec::with_capacity(64),
    };
    seldom.labels.push(0);
    let (mut links, mut done) = (
        vec![0; 1 + most_results],
        Progress {
            words: HEADER_WORDS,
            results: 0,
        },
    );
    for stream in [streams.globals, streams.code] {
        done = instructions(
            stream,
            shapes.all(),
            words,
            &mut links,
            &mut seldom,
            done,
            number_of,
        )?;
    }
    for (gaps, results) in [
        (&seldom.label_gaps, &seldom.labels),
        (&seldom.tag_gaps, &seldom.tags),
    ] {
        for gap in gaps {
            words[gap.word as usize] = number_of(*results.get(gap.key as usize)?)?;
        }
    }
    *words.first_chunk_mut()? = [
        MAGIC,
        version?,
        generator?,
        highest(done.results)?.wrapping_add(spare_ids?),
        schema?,
    ];
    words[done.words..].fill(0);
    seldom.text.0.is_empty().then_some(())
}

/// `links` has each result's link, after one for "no result".
#[inline(never)]
fn instructions(
    mut stream: Cursor<'_>,
    shapes: &[Shape],
    words: &mut [u32],
    links: &mut [u32],
    seldom: &mut Seldom<'_>,
    done: Progress,
    number_of: impl Fn(u32) -> Option<u32>,
) -> Option<Progress> {
    let (total, mut rest, mut latest) = (words.len(), words.get_mut(done.words..)?, done.results);
    while !stream.0.is_empty() {
        let shape = shapes.get(stream.size()?)?;
        let (head, leading) = (&shape.head, usize::from(shape.leading_words));
        let mut length = leading + shape.operands.len();
        if shape.has_text {
            length += seldom.further_text_words(shape)?;
        }
        let (own, after) = rest.split_at_mut_checked(length)?;
        rest = after;
        *own.first_mut()? = u32::from(u16::try_from(length).ok()?) << 16 | u32::from(head.opcode);
        let (mut at, mut source) = (leading, 0);
        for (position, &operand) in shape.operands.iter().enumerate() {
            let result = match operand {
                Operand::Previous => latest,
                Operand::Tag => *seldom.tags.get(stream.size()?)?,
                Operand::Back => latest.checked_sub(stream.number()?)?,
                Operand::Literal => {
                    *own.get_mut(at)? = stream.number()?;
                    at += 1;
                    continue;
                }
                Operand::Text => {
                    at += write_text(seldom.text.text()?, own.get_mut(at..)?)?;
                    continue;
                }
                _ => seldom.operand(
                    operand,
                    stream.number()?,
                    latest,
                    total - rest.len() - length + at,
                )?,
            };
            if position == usize::from(head.type_source) {
                source = result;
            }
            *own.get_mut(at)? = number_of(result)?;
            at += 1;
        }
        if head.result_kind == Yield::Nothing {
            continue;
        }
        let link_of = |result: u32| links.get(result as usize).copied();
        let link = match head.result_type {
            ResultType::Link => link_of(source)?,
            ResultType::Tag => *seldom.tags.get(stream.size()?)?,
            ResultType::LinkOfLink => link_of(link_of(source)?)?,
            ResultType::Back => latest.checked_sub(stream.number()?)?,
            ResultType::None => source,
        };
        latest += 1;
        // Without a type, the result takes this word over.
        *own.get_mut(1)? = number_of(link)?;
        *own.get_mut(leading.wrapping_sub(1))? = number_of(latest)?;
        *links.get_mut(latest as usize)? = link;
        if head.opcode == OP_LABEL {
            seldom.labels.push(latest);
        }
        if head.result_kind != Yield::Untagged {
            let step = if head.result_kind == Yield::NextTag {
                1
            } else {
                unzigzag(stream.number()?)
            };
            seldom.define_tag(seldom.last_tag.wrapping_add(step), latest)?;
        }
    }
    Some(Progress {
        words: total - rest.len(),
        results: latest,
    })
}

impl Seldom<'_> {
    /// What the shape's strings will take beyond a word each.
    #[inline(never)]
    fn further_text_words(&self, shape: &Shape) -> Option<usize> {
        let mut text = self.text;
        shape
            .operands
            .iter()
            .filter(|&&operand| operand == Operand::Text)
            .map(|_| Some(text.text()?.len() / 4))
            .sum()
    }

    /// The result that a rarer kind of operand names, or 0 if `word` has to be filled in later.
    #[inline(always)]
    fn operand(&mut self, kind: Operand, number: u32, latest: u32, word: usize) -> Option<u32> {
        let word = word as u32;
        match kind {
            Operand::Label => {
                let key = (self.labels.len() as u32 - 1).wrapping_add(unzigzag(number));
                self.label_gaps.push(Gap { word, key });
            }
            Operand::LaterTag => self.tag_gaps.push(Gap { word, key: number }),
            Operand::Step => {
                self.last_step = self.last_step.wrapping_add(unzigzag(number));
                return Some(self.last_step);
            }
            _ => return (latest + 1).checked_add(number),
        }
        Some(0)
    }

    #[inline(always)]
    fn define_tag(&mut self, tag: u32, result: u32) -> Option<()> {
        if tag as usize >= self.tags.len() {
            self.tags.resize(
                (tag < MAX_TAG).then(|| (tag as usize + 1).next_power_of_two())?,
                0,
            );
        }
        self.tags[tag as usize] = result;
        self.last_tag = tag;
        Some(())
    }
}

/// Returns how many words the string and its terminator take.
fn write_text(text: &[u8], words: &mut [u32]) -> Option<usize> {
    let (whole, rest) = text.as_chunks();
    let (last, words) = words.get_mut(..=whole.len())?.split_last_mut()?;
    words
        .iter_mut()
        .zip(whole)
        .for_each(|(word, &bytes)| *word = u32::from_le_bytes(bytes));
    *last = rest
        .iter()
        .rfold(0, |word, &byte| word << 8 | u32::from(byte));
    Some(whole.len() + 1)
}
