//! Codes one module, but for its shape numbers. Those are settled once the whole block is seen.

use super::outline::{NEAR_IF_TAGGED, Outline};
use super::shape::{Head, Operand, ResultType, TYPE_SOURCES, Yield};
use super::shape_table::{ShapeKey, ShapeTable};
use super::tags::NO_TAG;
use super::{Form, Streams, numbers};
use crate::pack::wire::{Sink, zigzag};
use crate::spirv::{Id, IdMap, Inst, Module, Op};

#[derive(Default)]
pub struct Draft {
    /// The version, the generator, the spare ids and the schema.
    header: [u32; 4],
    instructions: Vec<DraftInstruction>,
    /// How many of the instructions come before the first function.
    global_count: usize,
    /// The numbers that follow each instruction's shape number.
    operands: Vec<u8>,
    numbers: Vec<u8>,
    text: Vec<u8>,
}

struct DraftInstruction {
    provisional_shape: u32,
    /// Where its part of `Draft::operands` ends.
    operands_end: u32,
}

impl Draft {
    pub fn new(
        module: &Module,
        outline: &Outline,
        tags: IdMap<u32>,
        table: &mut ShapeTable,
    ) -> Self {
        let mut encoder = Encoder::new(module, outline, tags);
        encoder.instructions(table);
        encoder.header_and_ids();
        encoder.draft
    }

    /// `final_numbers` is indexed by provisional shape number.
    pub fn finish(self, final_numbers: &[u32], form: Form) -> Streams<Vec<u8>> {
        let mut streams = Streams {
            globals: vec![form as u8],
            code: Vec::new(),
            numbers: self.numbers,
            text: self.text,
        };
        for word in self.header {
            streams.globals.number(word);
        }

        let mut start = 0;
        for (index, instruction) in self.instructions.iter().enumerate() {
            let stream = if index < self.global_count {
                &mut streams.globals
            } else {
                &mut streams.code
            };
            let end = instruction.operands_end as usize;
            stream.number(final_numbers[instruction.provisional_shape as usize]);
            stream.extend_from_slice(&self.operands[start..end]);
            start = end;
        }
        streams
    }
}

/// For each of an instruction's first operands, the earlier result that it names, or `Id::NONE`.
type TypeSources = [Id; TYPE_SOURCES];

/// Mirrors the decoder's state.
struct Encoder<'a> {
    module: &'a Module,
    outline: &'a Outline,
    tags: IdMap<u32>,
    links: IdMap<Id>,
    /// Each label's place among the labels, from 1.
    label_ordinals: IdMap<u32>,
    /// The ordinal of the latest result.
    latest: u32,
    latest_label: u32,
    last_tag: u32,
    /// The ordinal that the last operand of the kind `Step` named.
    last_step: u32,
    draft: Draft,
}

impl<'a> Encoder<'a> {
    fn new(module: &'a Module, outline: &'a Outline, tags: IdMap<u32>) -> Self {
        let mut label_ordinals = IdMap::new(module.id_count());
        let labels = module.ids().filter(|&id| module.op(id) == Op::Label);
        for (id, ordinal) in labels.zip(1..) {
            label_ordinals[id] = ordinal;
        }
        Self {
            module,
            outline,
            tags,
            links: IdMap::new(module.id_count()),
            label_ordinals,
            latest: 0,
            latest_label: 0,
            last_tag: 0,
            last_step: 0,
            draft: Draft::default(),
        }
    }

    fn emit(&mut self, number: u32) {
        self.draft.operands.number(number);
    }

    fn instructions(&mut self, table: &mut ShapeTable) {
        // One buffer serves all the instructions.
        let mut operands = Vec::new();
        for id in self.module.ids() {
            operands.clear();
            let head = self.instruction(id, &mut operands);
            let shape = ShapeKey { head, operands };
            self.draft.instructions.push(DraftInstruction {
                provisional_shape: table.add_use(&shape) as u32,
                operands_end: self.draft.operands.len() as u32,
            });
            if self.outline.is_global(id) {
                self.draft.global_count += 1;
            }
            operands = shape.operands;
        }
    }

    fn header_and_ids(&mut self) {
        let results = self.module.ids().filter(|&id| self.outline.is_result(id));
        let ids: Vec<u32> = results
            .filter_map(|id| self.module.input_number(id))
            .collect();
        let is_dense = ids.iter().copied().eq(1..=ids.len() as u32);
        if !is_dense {
            numbers::encode(&ids, &mut self.draft.numbers);
        }

        let [_magic, version, generator, bound, schema] = self.module.header();
        let highest_id = ids.into_iter().max().unwrap_or(0);
        self.draft.header = [version, generator, bound.wrapping_sub(highest_id), schema];
    }

    /// Emits the instruction's numbers, and adds the kinds of its operands to `kinds`.
    fn instruction(&mut self, id: Id, kinds: &mut Vec<Operand>) -> Head {
        let inst = self.module.get(id);
        let is_result = self.outline.is_result(id);
        if self.module.has_result(id) && !is_result {
            for &word in inst.leading_words() {
                self.emit(word);
                kinds.push(Operand::Literal);
            }
        }
        let sources = self.operands(id, inst, kinds);
        if !is_result {
            return Head {
                opcode: inst.op.0,
                result_kind: Yield::Nothing,
                result_type: ResultType::None,
                type_source: 0,
            };
        }

        let ty = inst.result_type();
        let (result_type, type_source) = self.result_type(ty, sources);
        self.links[id] = ty.some().unwrap_or(sources[type_source]);
        let result_kind = self.define_tag(self.tags[id]);
        self.latest += 1;
        if inst.op == Op::Label {
            self.latest_label += 1;
        }
        Head {
            opcode: inst.op.0,
            result_kind,
            result_type,
            type_source: type_source as u8,
        }
    }

    fn operands(&mut self, id: Id, inst: Inst<'_>, kinds: &mut Vec<Operand>) -> TypeSources {
        let mut sources = [Id::NONE; TYPE_SOURCES];
        let mut at = 0;
        while at < inst.operands().len() {
            let used = inst.id(at);
            let kind = if let Some(text) = text_at(inst, at) {
                at += text.len() / 4;
                self.draft.text.extend(text);
                self.draft.text.push(0);
                Operand::Text
            } else if self.outline.is_result(used) {
                self.reference(id, used)
            } else {
                self.emit(self.module.input_number(used).unwrap_or(inst.literal(at)));
                Operand::Literal
            };

            let names_earlier_result =
                matches!(kind, Operand::Back | Operand::Previous | Operand::Tag);
            if names_earlier_result && kinds.len() < TYPE_SOURCES {
                sources[kinds.len()] = used;
            }
            kinds.push(kind);
            at += 1;
        }
        sources
    }

    /// Codes an operand of `user` that names the result `used`.
    fn reference(&mut self, user: Id, used: Id) -> Operand {
        let ordinal = self.outline.ordinals[used];
        let label_ordinal = self.label_ordinals[used];
        let is_annotation = self.module.op(user).precedes_declarations();
        if self.tags[used] != NO_TAG && (is_annotation || self.is_tag_better(user, used)) {
            self.emit(self.tags[used]);
            if used < user {
                Operand::Tag
            } else {
                Operand::LaterTag
            }
        } else if is_annotation {
            self.emit(zigzag(self.last_step, ordinal));
            self.last_step = ordinal;
            Operand::Step
        } else if label_ordinal != 0 {
            self.emit(zigzag(self.latest_label, label_ordinal));
            Operand::Label
        } else if ordinal == self.latest {
            Operand::Previous
        } else if ordinal < self.latest {
            self.emit(self.latest - ordinal);
            Operand::Back
        } else {
            self.emit(ordinal - self.latest - 1);
            Operand::Ahead
        }
    }

    /// Whether the tag that `used` has is a better name for it than its distance.
    fn is_tag_better(&self, user: Id, used: Id) -> bool {
        let outline = self.outline;
        let distance = self.latest.abs_diff(outline.ordinals[used]);
        distance > NEAR_IF_TAGGED || outline.prefers_tag(self.module, user, self.latest, used)
    }

    /// Codes the type `ty`, which may be `Id::NONE`. Also returns which source the link comes from.
    fn result_type(&mut self, ty: Id, sources: TypeSources) -> (ResultType, usize) {
        if ty.is_none() {
            let first_source = sources.iter().position(|source| source.is_some());
            return (ResultType::None, first_source.unwrap_or(0));
        }

        let links = &self.links;
        if let Some(at) = sources.iter().position(|&id| links[id] == ty) {
            return (ResultType::Link, at);
        }
        if let Some(at) = sources.iter().position(|&id| links[links[id]] == ty) {
            return (ResultType::LinkOfLink, at);
        }

        if self.tags[ty] != NO_TAG {
            self.emit(self.tags[ty]);
            (ResultType::Tag, 0)
        } else {
            self.emit(self.latest.wrapping_sub(self.outline.ordinals[ty]));
            (ResultType::Back, 0)
        }
    }

    fn define_tag(&mut self, tag: u32) -> Yield {
        if tag == NO_TAG {
            return Yield::Untagged;
        }
        let previous = self.last_tag;
        self.last_tag = tag;
        if tag == previous + 1 {
            return Yield::NextTag;
        }
        self.emit(zigzag(previous, tag));
        Yield::SteppedTag
    }
}

/// The string that starts at this operand, if it is one of the usual ones and is padded with zeros.
fn text_at(inst: Inst<'_>, operand: usize) -> Option<Vec<u8>> {
    if text_operand(inst.op) != Some(operand) || inst.id(operand).is_some() {
        return None;
    }
    let text = inst.text(operand);
    let last_word = inst.operands().get(operand + text.len() / 4)?;
    let padding = last_word >> (text.len() % 4 * 8);
    (padding == 0).then_some(text)
}

/// Which operand is a string, in the instructions that usually have one.
fn text_operand(op: Op) -> Option<usize> {
    match op {
        Op::Extension | Op::ExtInstImport | Op::String => Some(0),
        Op::SourceContinued | Op::SourceExtension | Op::ModuleProcessed => Some(0),
        Op::Name => Some(1),
        Op::MemberName | Op::EntryPoint | Op::DecorateString => Some(2),
        Op::Source | Op::MemberDecorateString => Some(3),
        _ => None,
    }
}
