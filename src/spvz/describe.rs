//! Chooses each instruction's shape. Nothing here is part of the format: any choice that covers the
//! words decodes.

use super::shape::{Kind, Shape};
use crate::spirv::{Decoration, Id, Inst, Module, Op};

/// An interface list has any length, so it would spread entry points over too many shapes.
const ENTRY_POINT_KINDS: usize = 4;

/// What only the encoder knows about an instruction.
#[derive(Default)]
pub struct Description {
    /// With a result type, its form is `Form::CodedType`: only the model knows whether a cheaper
    /// one holds.
    pub shape: Shape,
    /// The first two operands of the kinds `Id` and `Label`, or 0.
    pub ids: [u32; 2],
    /// The kinds of all the operands, ending in `Kind::End`.
    pub kinds: Vec<Kind>,
}

impl Description {
    /// `words` are the instruction's, as in the input.
    pub fn fill(&mut self, module: &Module, id: Id, words: &[u32]) {
        let inst = module.get(id);
        let leading_words = words.len() - inst.operands().len();
        let operands = &words[leading_words..];
        self.ids = [0; 2];
        self.kinds.clear();

        let mut free_id_slots = self.ids.iter_mut();
        let mut fixed = 0;
        let mut at = 0;
        while let Some(&word) = operands.get(at) {
            let (kind, length) = classify(module, inst, operands, at);
            if kind == Kind::Fixed {
                fixed = word;
            }
            if matches!(kind, Kind::Id | Kind::Label)
                && let Some(slot) = free_id_slots.next()
            {
                *slot = word;
            }
            self.kinds.push(kind);
            at += length;
        }

        // The count of leading words is also the code of the form.
        let form = leading_words as u32;
        self.shape = Shape::new(inst.op.0, form, fixed, pack_kinds(inst.op, &self.kinds));
        self.kinds.push(Kind::End);
    }
}

/// The kind of the operand that starts at `at`, and how many words it takes.
#[inline]
fn classify(module: &Module, inst: Inst<'_>, operands: &[u32], at: usize) -> (Kind, usize) {
    if inst.id(at).is_some() {
        return (id_kind(module, inst, at), 1);
    }
    if text_operand(inst.op) == Some(at)
        && let Some(length) = text_words(&operands[at..])
    {
        return (Kind::Text, length);
    }
    if fixed_operand(module, inst) == Some(at) && operands[at] <= Shape::MAX_FIXED {
        return (Kind::Fixed, 1);
    }
    (literal_kind(module, inst, at), 1)
}

/// The kinds as a shape lists them. If they are too many, the list ends in `Kind::Open`.
fn pack_kinds(op: Op, kinds: &[Kind]) -> u32 {
    let room = if op == Op::EntryPoint {
        ENTRY_POINT_KINDS
    } else {
        Shape::KINDS
    };
    let prepend = |packed: u32, &kind: &Kind| (packed << Kind::BITS) | kind as u32;
    if kinds.len() <= room {
        kinds.iter().rfold(0, prepend)
    } else {
        kinds[..room - 1].iter().rfold(Kind::Open as u32, prepend)
    }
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

/// How many words the string at the start takes, if it is terminated and padded with zeros.
fn text_words(words: &[u32]) -> Option<usize> {
    let last = words
        .iter()
        .position(|word| word.to_le_bytes().contains(&0))?;
    let bytes = words[last].to_le_bytes();
    let mut padding = bytes.iter().skip_while(|&&byte| byte != 0);
    padding.all(|&byte| byte == 0).then_some(last + 1)
}

/// The literal that tells as much about an instruction as its opcode does.
fn fixed_operand(module: &Module, inst: Inst<'_>) -> Option<usize> {
    match inst.op {
        Op::Variable | Op::TypePointer | Op::TypeInt | Op::TypeFloat | Op::SpecConstantOp => {
            Some(0)
        }
        Op::Decorate | Op::ExecutionMode | Op::TypeVector | Op::TypeMatrix | Op::SelectionMerge => {
            Some(1)
        }
        Op::ExtInst if module.set_of(inst).is_some() => Some(1),
        Op::MemberDecorate | Op::LoopMerge => Some(2),
        _ => None,
    }
}

fn id_kind(module: &Module, inst: Inst<'_>, operand: usize) -> Kind {
    let is_target = inst.op.has_target() && operand == 0;
    if is_target || matches!(inst.op, Op::EntryPoint | Op::ExecutionMode) {
        Kind::Target
    } else if module.op(inst.id(operand)) == Op::Label {
        Kind::Label
    } else {
        Kind::Id
    }
}

fn literal_kind(module: &Module, inst: Inst<'_>, operand: usize) -> Kind {
    match inst.op {
        Op::Constant | Op::SpecConstant if module.op(inst.result_type()) == Op::TypeFloat => {
            Kind::Nibbles
        }
        Op::Constant if inst.literal(operand) > 0xFFFF => Kind::Nibbles,
        Op::Constant => Kind::Step,
        Op::Line | Op::MemberName if operand == 1 => Kind::Step,
        Op::Decorate | Op::MemberDecorate if counts_up(inst) => Kind::Step,
        _ => Kind::Literal,
    }
}

/// Whether a decoration's value usually grows from one use to the next.
fn counts_up(inst: Inst<'_>) -> bool {
    let Some((decoration, _)) = inst.decoration() else {
        return false;
    };
    matches!(
        decoration,
        Decoration::Offset | Decoration::Location | Decoration::Binding | Decoration::SpecId
    )
}
