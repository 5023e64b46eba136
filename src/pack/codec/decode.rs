//! From streams back to words. `None` means that the streams are malformed.

use super::shape::{MAX_TAG, OP_LABEL, Operand, ResultType, TYPE_SOURCES, Yield};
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
    [Form::Plain, Form::LittleEndian, Form::BigEndian].get(streams.globals.size()?).copied()
}

/// An operand that waits for a label or a tag.
struct Gap {
    word: u32,
    key: u32,
}

struct Decoder<'a> {
    shapes: &'a Shapes,
    text: Cursor<'a>,
    /// Each result's link, after one for "no result".
    links: Vec<u32>,
    /// Likewise, each label's result.
    labels: Vec<u32>,
    tags: Vec<u32>,
    last_tag: u32,
    last_step: u32,
    label_gaps: Vec<Gap>,
    tag_gaps: Vec<Gap>,
    written: usize,
}

/// Fills `words` with a module whose form has been read. What the instructions leave over is zero padding.
pub fn decode_module(shapes: &Shapes, streams: Streams<Cursor<'_>>, words: &mut [u32]) -> Option<()> {
    if streams.numbers.0.is_empty() {
        return decode_numbered(shapes, streams, words, Some);
    }
    let mut numbers = vec![0];
    numbers::decode(streams.numbers, words.len() / 2, &mut numbers)?;
    decode_numbered(shapes, streams, words, |result| numbers.get(result as usize).copied())
}

fn decode_numbered(
    shapes: &Shapes,
    mut streams: Streams<Cursor<'_>>,
    words: &mut [u32],
    number_of: impl Fn(u32) -> Option<u32> + Copy,
) -> Option<()> {
    let [version, generator, spare_ids, schema] = [(); 4].map(|()| streams.globals.number());
    let reserved = |capacity: usize| Vec::with_capacity(capacity.min(1 << 16));
    let mut decoder = Decoder {
        shapes,
        text: streams.text,
        links: reserved(words.len() / 4),
        labels: reserved(words.len() / 32),
        tags: vec![0; 256],
        last_tag: 0,
        last_step: 0,
        label_gaps: Vec::with_capacity(256),
        tag_gaps: Vec::new(),
        written: HEADER_WORDS,
    };
    decoder.links.push(0);
    decoder.labels.push(0);
    for stream in [streams.globals, streams.code] {
        decoder.instructions(stream, words, number_of)?;
    }
    for (gaps, results) in [(&decoder.label_gaps, &decoder.labels), (&decoder.tag_gaps, &decoder.tags)] {
        for gap in gaps {
            words[gap.word as usize] = number_of(*results.get(gap.key as usize)?)?;
        }
    }
    let highest =
        (0..decoder.links.len() as u32).try_fold(0, |highest, result| Some(number_of(result)?.max(highest)))?;
    *words.first_chunk_mut()? = [MAGIC, version?, generator?, highest.wrapping_add(spare_ids?), schema?];
    words[decoder.written..].fill(0);
    decoder.text.0.is_empty().then_some(())
}

impl Decoder<'_> {
    #[inline(never)]
    fn instructions(
        &mut self,
        mut stream: Cursor<'_>,
        words: &mut [u32],
        number_of: impl Fn(u32) -> Option<u32>,
    ) -> Option<()> {
        let (shapes, mut start) = (self.shapes, self.written);
        while !stream.0.is_empty() {
            let (head, operands) = shapes.get(stream.number()?)?;
            let (next, first_operand) = (self.links.len() as u32, start + head.word_count());
            // The results that the first operands name, and room to drop the others.
            let mut named = [0; TYPE_SOURCES + 1];
            let mut at = first_operand;
            for (position, &operand) in operands.iter().enumerate() {
                let word = at as u32;
                let result = match operand {
                    Operand::Previous => next - 1,
                    Operand::Tag => *self.tags.get(stream.size()?)?,
                    Operand::Back => (next - 1).checked_sub(stream.number()?)?,
                    Operand::Literal => {
                        *words.get_mut(at)? = stream.number()?;
                        at += 1;
                        continue;
                    }
                    Operand::Text => {
                        at += write_text(self.text.text()?, words.get_mut(at..)?)?;
                        continue;
                    }
                    Operand::Label => {
                        let key = (self.labels.len() as u32 - 1).wrapping_add(unzigzag(stream.number()?));
                        self.label_gaps.push(Gap { word, key });
                        0
                    }
                    Operand::LaterTag => {
                        self.tag_gaps.push(Gap { word, key: stream.number()? });
                        0
                    }
                    Operand::Step => {
                        self.last_step = self.last_step.wrapping_add(unzigzag(stream.number()?));
                        self.last_step
                    }
                    Operand::Ahead => next.checked_add(stream.number()?)?,
                };
                named[position.min(TYPE_SOURCES)] = result;
                *words.get_mut(at)? = number_of(result)?;
                at += 1;
            }
            let own = words.get_mut(start..first_operand)?;
            own[0] = u32::from(u16::try_from(at - start).ok()?) << 16 | u32::from(head.opcode);
            start = at;
            if head.yields == Yield::Nothing {
                continue;
            }
            let link_of = |result: u32| self.links.get(result as usize).copied();
            let source = named[usize::from(head.type_source) % TYPE_SOURCES];
            let link = match head.result_type {
                ResultType::Link => link_of(source)?,
                ResultType::Tag => *self.tags.get(stream.size()?)?,
                ResultType::LinkOfLink => link_of(link_of(source)?)?,
                ResultType::Back => (next - 1).checked_sub(stream.number()?)?,
                ResultType::None => source,
            };
            // Without a type, the result takes this word over.
            *own.get_mut(1)? = number_of(link)?;
            *own.last_mut()? = number_of(next)?;
            self.links.push(link);
            if head.opcode == OP_LABEL {
                self.labels.push(next);
            }
            if head.yields != Yield::Untagged {
                let step = if head.yields == Yield::NextTag { 1 } else { unzigzag(stream.number()?) };
                self.define_tag(self.last_tag.wrapping_add(step), next)?;
            }
        }
        self.written = start;
        (start <= words.len()).then_some(())
    }

    #[inline(always)]
    fn define_tag(&mut self, tag: u32, result: u32) -> Option<()> {
        if tag as usize >= self.tags.len() {
            self.tags.resize((tag < MAX_TAG).then(|| (tag as usize + 1).next_power_of_two())?, 0);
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
    words.iter_mut().zip(whole).for_each(|(word, &bytes)| *word = u32::from_le_bytes(bytes));
    *last = rest.iter().rfold(0, |word, &byte| word << 8 | u32::from(byte));
    Some(whole.len() + 1)
}
