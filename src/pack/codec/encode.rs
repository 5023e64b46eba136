//! From the contents of a block to its table of shapes and its streams.

use super::shape::{Head, Operand, ResultType, TYPE_SOURCES, Yield};
use super::tags::{NEAR_IF_TAGGED, Outline, Tagger};
use super::{Form, Shapes, Streams, decode_module, numbers, read_form};
use crate::formats::bytes;
use crate::hash::Map;
use crate::pack::wire::{Cursor, ONE_BYTE_NUMBERS, Sink, zigzag};
use crate::spirv::{BOUND_WORD, Id, IdMap, Inst, MAGIC, Module, Op};

/// The table of shapes, and each content's streams. What does not decode to itself, or would grow, is stored plain.
pub fn encode_block(contents: &[Vec<u8>]) -> (Vec<u8>, Vec<Streams<Vec<u8>>>) {
    let parsed: Vec<Option<(Module, Outline)>> =
        contents.iter().map(|content| parse(content)).collect();
    let mut tagger = Tagger::new(parsed.iter().flatten().map(|(_, outline)| outline));
    let mut table = ShapeTable::default();
    let mut draft = |(module, outline): (Module, Outline)| {
        Encoder::new(&module, &outline, tagger.assign(&outline)).draft(&mut table)
    };
    let drafts: Vec<Option<Draft>> = parsed
        .into_iter()
        .map(|parsed| parsed.map(&mut draft))
        .collect();
    let (table, ranks) = table.finish();
    let Some(shapes) = Shapes::read(Cursor(&table)) else {
        return (
            Vec::new(),
            contents.iter().map(|content| plain(content)).collect(),
        );
    };
    let finish = |(draft, content): (Option<Draft>, &Vec<u8>)| {
        let streams =
            draft.map(|draft| draft.finish(&ranks, content.starts_with(&MAGIC.to_le_bytes())));
        streams
            .filter(|streams| is_faithful(&shapes, streams, content))
            .unwrap_or_else(|| plain(content))
    };
    let streams = drafts.into_iter().zip(contents).map(finish).collect();
    (table, streams)
}

fn parse(content: &[u8]) -> Option<(Module, Outline)> {
    let mut module = Module::default();
    module.read_as_is(&bytes::words(content).ok()?).ok()?;
    let outline = Outline::new(&module);
    Some((module, outline))
}

fn plain(content: &[u8]) -> Streams<Vec<u8>> {
    Streams {
        globals: vec![Form::Plain as u8],
        text: content.to_vec(),
        ..Streams::default()
    }
}

fn is_faithful(shapes: &Shapes, streams: &Streams<Vec<u8>>, content: &[u8]) -> bool {
    let mut cursors = Streams::from_fn(|stream| Cursor(streams.all()[stream]));
    let to_bytes = if read_form(&mut cursors) == Some(Form::BigEndian) {
        u32::to_be_bytes
    } else {
        u32::to_le_bytes
    };
    let mut words = vec![0; content.len() / 4];
    streams
        .all()
        .iter()
        .map(|stream| stream.len())
        .sum::<usize>()
        <= content.len()
        && decode_module(shapes, cursors, &mut words).is_some()
        && words
            .iter()
            .zip(content.as_chunks().0)
            .all(|(&word, bytes)| to_bytes(word) == *bytes)
}

/// Shapes in order of appearance, with how often each was used.
#[derive(Default)]
struct ShapeTable {
    numbers: Map<(Head, Vec<Operand>), usize>,
    counts: Vec<usize>,
}

impl ShapeTable {
    fn number(&mut self, shape: &(Head, Vec<Operand>)) -> usize {
        let number = self.numbers.get(shape).copied().unwrap_or_else(|| {
            self.numbers.insert(shape.clone(), self.counts.len());
            self.counts.push(0);
            self.counts.len() - 1
        });
        self.counts[number] += 1;
        number
    }

    /// The table, and each shape's place in it. The commonest get one-byte numbers; the rest are sorted to compress.
    fn finish(self) -> (Vec<u8>, Vec<u32>) {
        let mut shapes: Vec<_> = self.numbers.into_iter().collect();
        shapes.sort_by_key(|&(_, number)| (std::cmp::Reverse(self.counts[number]), number));
        shapes
            .get_mut(ONE_BYTE_NUMBERS..)
            .unwrap_or_default()
            .sort();
        let (mut table, mut ranks) = (Vec::new(), vec![0; shapes.len()]);
        for (((head, operands), number), rank) in shapes.into_iter().zip(0..) {
            head.write(&operands, &mut table);
            ranks[number] = rank;
        }
        (table, ranks)
    }
}

/// A module coded but for its shape numbers, which are settled once the whole block has been seen.
#[derive(Default)]
struct Draft {
    header: [u32; 4],
    /// Each instruction's shape, and where its part of `operands` ends.
    instructions: Vec<(u32, u32)>,
    global_count: usize,
    operands: Vec<u8>,
    numbers: Vec<u8>,
    text: Vec<u8>,
}

impl Draft {
    fn finish(self, ranks: &[u32], is_little_endian: bool) -> Streams<Vec<u8>> {
        let form = if is_little_endian {
            Form::LittleEndian
        } else {
            Form::BigEndian
        };
        let mut streams = Streams {
            globals: vec![form as u8],
            code: Vec::new(),
            numbers: self.numbers,
            text: self.text,
        };
        self.header
            .iter()
            .for_each(|&word| streams.globals.number(word));
        let mut start = 0;
        for (index, &(shape, end)) in self.instructions.iter().enumerate() {
            let stream = if index < self.global_count {
                &mut streams.globals
            } else {
                &mut streams.code
            };
            stream.number(ranks[shape as usize]);
            stream.extend_from_slice(
                &self.operands[std::mem::replace(&mut start, end as usize)..end as usize],
            );
        }
        streams
    }
}

/// Mirrors the decoder's state.
struct Encoder<'a> {
    module: &'a Module,
    outline: &'a Outline,
    tags: IdMap<u32>,
    links: IdMap<Id>,
    label_ordinals: IdMap<u32>,
    latest: u32,
    latest_label: u32,
    last_tag: u32,
    last_step: u32,
    draft: Draft,
}

impl<'a> Encoder<'a> {
    fn new(module: &'a Module, outline: &'a Outline, tags: IdMap<u32>) -> Self {
        let (links, mut label_ordinals) =
            (IdMap::new(module.id_count()), IdMap::new(module.id_count()));
        module
            .ids()
            .filter(|&id| module.op(id) == Op::Label)
            .zip(1..)
            .for_each(|(id, ordinal)| label_ordinals[id] = ordinal);
        let draft = Draft::default();
        Self {
            module,
            outline,
            tags,
            links,
            label_ordinals,
            latest: 0,
            latest_label: 0,
            last_tag: 0,
            last_step: 0,
            draft,
        }
    }

    fn draft(mut self, table: &mut ShapeTable) -> Draft {
        let (module, outline) = (self.module, self.outline);
        let mut operands = Vec::new();
        for id in module.ids() {
            operands.clear();
            let shape = (self.instruction(id, &mut operands), operands);
            self.draft.instructions.push((
                table.number(&shape) as u32,
                self.draft.operands.len() as u32,
            ));
            self.draft.global_count += usize::from(id < outline.first_function);
            operands = shape.1;
        }
        let results = module.ids().filter(|&id| outline.ordinals[id] != 0);
        let numbers: Vec<u32> = results.filter_map(|id| module.input_number(id)).collect();
        if !numbers.iter().copied().eq(1..=numbers.len() as u32) {
            numbers::encode(&numbers, &mut self.draft.numbers);
        }
        let [_, version, generator, .., schema] = module.header();
        let spare_ids =
            module.header()[BOUND_WORD].wrapping_sub(numbers.into_iter().max().unwrap_or(0));
        Draft {
            header: [version, generator, spare_ids, schema],
            ..self.draft
        }
    }

    fn instruction(&mut self, id: Id, operands: &mut Vec<Operand>) -> Head {
        let inst = self.module.get(id);
        let mut head = Head {
            opcode: inst.op.0,
            result_kind: Yield::Nothing,
            result_type: ResultType::None,
            type_source: 0,
        };
        if self.module.has_result(id) && self.outline.ordinals[id] == 0 {
            for &word in inst.leading_words() {
                operands.push(self.coded(Operand::Literal, word));
            }
        }
        let named = self.operands(id, inst, operands);
        if self.outline.ordinals[id] == 0 {
            return head;
        }
        (head.result_type, head.type_source) = self.result_type(id, inst.result_type(), named);
        head.result_kind = match self.tags[id] {
            0 => Yield::Untagged,
            tag => match std::mem::replace(&mut self.last_tag, tag) {
                last if last + 1 == tag => Yield::NextTag,
                last => self.coded(Yield::SteppedTag, zigzag(last, tag)),
            },
        };
        self.latest += 1;
        self.latest_label += u32::from(inst.op == Op::Label);
        head
    }

    /// Emits the number that goes with `kind`.
    fn coded<T>(&mut self, kind: T, number: u32) -> T {
        self.draft.operands.number(number);
        kind
    }

    /// Returns the earlier results among the first operands.
    fn operands(
        &mut self,
        id: Id,
        inst: Inst<'_>,
        operands: &mut Vec<Operand>,
    ) -> [Id; TYPE_SOURCES] {
        let (mut named, mut at) = ([Id::NONE; TYPE_SOURCES], 0);
        while at < inst.operands().len() {
            let used = inst.id(at);
            let operand = if let Some(text) = text_at(inst, at) {
                at += text.len() / 4;
                self.draft.text.extend(text.into_iter().chain([0]));
                Operand::Text
            } else if self.outline.ordinals[used] == 0 {
                self.coded(
                    Operand::Literal,
                    self.module.input_number(used).unwrap_or(inst.literal(at)),
                )
            } else {
                self.reference(id, used)
            };
            if let (Some(slot), Operand::Back | Operand::Previous | Operand::Tag) =
                (named.get_mut(operands.len()), operand)
            {
                *slot = used;
            }
            operands.push(operand);
            at += 1;
        }
        named
    }

    fn reference(&mut self, user: Id, used: Id) -> Operand {
        let (ordinal, tag) = (self.outline.ordinals[used], self.tags[used]);
        let is_annotation = self.module.op(user).precedes_declarations();
        let is_far = is_annotation || self.latest.abs_diff(ordinal) > NEAR_IF_TAGGED;
        if tag != 0
            && (is_far
                || self
                    .outline
                    .prefers_tag(self.module, user, self.latest, used))
        {
            self.coded(
                if used < user {
                    Operand::Tag
                } else {
                    Operand::LaterTag
                },
                tag,
            )
        } else if is_annotation {
            let from = std::mem::replace(&mut self.last_step, ordinal);
            self.coded(Operand::Step, zigzag(from, ordinal))
        } else if self.label_ordinals[used] != 0 {
            self.coded(
                Operand::Label,
                zigzag(self.latest_label, self.label_ordinals[used]),
            )
        } else if ordinal == self.latest {
            Operand::Previous
        } else if ordinal <= self.latest {
            self.coded(Operand::Back, self.latest - ordinal)
        } else {
            self.coded(Operand::Ahead, ordinal - self.latest - 1)
        }
    }

    fn result_type(&mut self, id: Id, ty: Id, named: [Id; TYPE_SOURCES]) -> (ResultType, u8) {
        let source = |suits: &dyn Fn(Id) -> bool| {
            named
                .iter()
                .position(|&used| suits(used))
                .map(|at| at as u8)
        };
        let coding = if !ty.is_some() {
            (ResultType::None, source(&Id::is_some).unwrap_or(0))
        } else if let Some(at) = source(&|used| self.links[used] == ty) {
            (ResultType::Link, at)
        } else if let Some(at) = source(&|used| self.links[self.links[used]] == ty) {
            (ResultType::LinkOfLink, at)
        } else if self.tags[ty] != 0 {
            (self.coded(ResultType::Tag, self.tags[ty]), 0)
        } else {
            (
                self.coded(
                    ResultType::Back,
                    self.latest.wrapping_sub(self.outline.ordinals[ty]),
                ),
                0,
            )
        };
        self.links[id] = if ty.is_some() {
            ty
        } else {
            named[usize::from(coding.1)]
        };
        coding
    }
}

/// The string that starts at this operand, if it is one of the usual ones and is padded with zeros.
fn text_at(inst: Inst<'_>, operand: usize) -> Option<Vec<u8>> {
    let usual = match inst.op {
        Op::Extension
        | Op::ExtInstImport
        | Op::String
        | Op::SourceContinued
        | Op::SourceExtension
        | Op::ModuleProcessed => 0,
        Op::Name => 1,
        Op::MemberName | Op::EntryPoint | Op::DecorateString => 2,
        Op::Source | Op::MemberDecorateString => 3,
        _ => return None,
    };
    let text = (operand == usual && !inst.id(operand).is_some()).then(|| inst.text(operand))?;
    (inst.operands().get(operand + text.len() / 4)? >> (text.len() % 4 * 8) == 0).then_some(text)
}
