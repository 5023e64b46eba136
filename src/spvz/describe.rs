//! Chooses each instruction's shape. Nothing here is part of the format: any choice that covers the words decodes.

use super::shape::{Kind, Shape};
use crate::spirv::{Decoration, Id, Inst, Module, Op};

/// What only the encoder knows about an instruction.
#[derive(Default)]
pub struct Description {
    /// With a result type, its form is `Form::CodedType`: only the model knows whether a cheaper one holds.
    pub shape: Shape,
    /// Its first two operands of the kinds `Id` and `Label`, or 0.
    pub ids: [u32; 2],
    /// Of all its operands, ending in `Kind::End`.
    pub kinds: Vec<Kind>,
}

impl Description {
    /// `words` are the instruction's, as in the input.
    pub fn fill(&mut self, module: &Module, id: Id, words: &[u32]) {
        let inst = module.get(id);
        let leading = words.len() - inst.operands().len();
        let (operands, mut at, mut fixed) = (&words[leading..], 0, 0);
        self.ids = [0; 2];
        let mut ids = self.ids.iter_mut();
        self.kinds.clear();
        while let Some(&word) = operands.get(at) {
            let text = text_operand(inst.op).filter(|&usual| usual == at && !inst.id(at).is_some());
            let (kind, length) = match text.and_then(|_| text_words(&operands[at..])) {
                Some(length) => (Kind::Text, length),
                None if inst.id(at).is_some() => (id_kind(module, inst, at), 1),
                None if fixed_operand(module, inst) == Some(at) && word <= Shape::MAX_FIXED => {
                    fixed = word;
                    (Kind::Fixed, 1)
                }
                None => (literal_kind(module, inst, at), 1),
            };
            if matches!(kind, Kind::Id | Kind::Label) {
                ids.next().into_iter().for_each(|id| *id = word);
            }
            self.kinds.push(kind);
            at += length;
        }
        // An interface list has any length, so it would spread over too many shapes.
        let most = if inst.op == Op::EntryPoint {
            4
        } else {
            Shape::KINDS
        };
        let listed = if self.kinds.len() > most {
            most - 1
        } else {
            self.kinds.len()
        };
        let open = (listed < self.kinds.len()).then_some(Kind::Open);
        let kinds = self.kinds[..listed]
            .iter()
            .copied()
            .chain(open)
            .rfold(0, |all, kind| all << Kind::BITS | kind as u32);
        self.kinds.push(Kind::End);
        self.shape = Shape::new(inst.op.0, leading as u32, fixed, kinds);
    }
}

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
    words[last]
        .to_le_bytes()
        .iter()
        .skip_while(|&&byte| byte != 0)
        .all(|&byte| byte == 0)
        .then_some(last + 1)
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
        Op::ExtInst => module.set_of(inst).map(|_| 1),
        Op::MemberDecorate | Op::LoopMerge => Some(2),
        _ => None,
    }
}

fn id_kind(module: &Module, inst: Inst<'_>, operand: usize) -> Kind {
    let is_target = inst.op.has_target() && operand == 0;
    match module.op(inst.id(operand)) {
        _ if is_target || matches!(inst.op, Op::EntryPoint | Op::ExecutionMode) => Kind::Target,
        Op::Label => Kind::Label,
        _ => Kind::Id,
    }
}

fn literal_kind(module: &Module, inst: Inst<'_>, operand: usize) -> Kind {
    let counts_up = |decoration| {
        matches!(
            decoration,
            Decoration::Offset | Decoration::Location | Decoration::Binding | Decoration::SpecId
        )
    };
    match inst.op {
        Op::Constant | Op::SpecConstant if module.op(inst.result_type()) == Op::TypeFloat => {
            Kind::Nibbles
        }
        Op::Constant if inst.literal(operand) > 0xFFFF => Kind::Nibbles,
        Op::Constant => Kind::Step,
        Op::Line | Op::MemberName if operand == 1 => Kind::Step,
        Op::Decorate | Op::MemberDecorate
            if inst
                .decoration()
                .is_some_and(|(decoration, _)| counts_up(decoration)) =>
        {
            Kind::Step
        }
        _ => Kind::Literal,
    }
}
