//! A module cut into items, whose order means nothing: functions, graphs, and single instructions outside them.
//!
//! An item goes by the `Id` of its first instruction.

use super::debug_info;
use crate::spirv::{Id, IdMap, Inst, Module, Op};

#[derive(Clone, Copy)]
pub enum Operand {
    Literal(u32),
    Id(Id),
}

impl Operand {
    pub fn id(self) -> Option<Id> {
        if let Self::Id(id) = self {
            Some(id)
        } else {
            None
        }
    }
}

/// A decoration, an execution mode or the use of a decoration group, without its target.
#[derive(Clone)]
pub struct Attachment {
    pub op: Op,
    pub operands: Vec<Operand>,
}

/// Where an instruction stands. `item` is `Id::NONE` for one that is in no item.
#[derive(Clone, Copy, Default)]
pub struct Place {
    pub item: Id,
    pub position: u32,
}

pub struct Items<'a> {
    pub module: &'a Module,
    /// In the module's order.
    pub all: Vec<Id>,
    pub instructions: IdMap<Vec<Id>>,
    pub places: IdMap<Place>,
    /// Indexed by target.
    pub attachments: IdMap<Vec<Attachment>>,
}

impl<'a> Items<'a> {
    pub fn new(module: &'a Module) -> Self {
        let (instructions, attachments) = (IdMap::default(), IdMap::default());
        let mut items = Self {
            module,
            all: Vec::new(),
            instructions,
            places: IdMap::default(),
            attachments,
        };
        let debug_info = debug_info::find(module);
        let (mut open, mut labels) = (None, 0);
        for id in module.ids().filter(|&id| !debug_info.contains(id)) {
            match (module.op(id), open) {
                (Op::Variable | Op::UntypedVariableKHR, Some(_)) if labels == 1 => {
                    items.add(id, id)
                }
                (op, Some(function)) => {
                    items.add(id, function);
                    labels += usize::from(op == Op::Label);
                    open = open.filter(|_| !matches!(op, Op::FunctionEnd | Op::GraphEndARM));
                }
                (Op::Function | Op::GraphARM, None) => {
                    items.add(id, id);
                    (open, labels) = (Some(id), 0);
                }
                (_, None) => items.add_global(id),
            }
        }
        items
    }

    fn add(&mut self, id: Id, item: Id) {
        self.all.extend((id == item).then_some(item));
        self.places[id] = Place {
            item,
            position: self.instructions[item].len() as u32,
        };
        self.instructions[item].push(id);
    }

    fn add_global(&mut self, id: Id) {
        let inst = self.module.get(id);
        let mut attach = |target: Id, operands| {
            self.attachments[target].push(Attachment {
                op: inst.op,
                operands,
            })
        };
        match inst.op {
            // Which pointers need one depends on the order of declarations.
            Op::TypeForwardPointer => {}
            Op::Decorate
            | Op::DecorateId
            | Op::DecorateString
            | Op::MemberDecorate
            | Op::MemberDecorateIdEXT
            | Op::MemberDecorateString
            | Op::ExecutionMode
            | Op::ExecutionModeId => attach(inst.target(), operands(inst).skip(1).collect()),
            Op::GroupDecorate => inst
                .ids_from(1)
                .for_each(|target| attach(target, vec![Operand::Id(inst.group())])),
            Op::GroupMemberDecorate => {
                for at in (1..inst.operands().len()).step_by(2) {
                    attach(
                        inst.id(at),
                        vec![
                            Operand::Id(inst.group()),
                            Operand::Literal(inst.literal(at + 1)),
                        ],
                    );
                }
            }
            Op::TypeStructContinuedINTEL
            | Op::ConstantCompositeContinuedINTEL
            | Op::SpecConstantCompositeContinuedINTEL => {
                self.add(id, self.all.last().copied().unwrap_or(id))
            }
            _ => self.add(id, id),
        }
    }
}

/// The result type, if there is one, and then each word after the result.
pub fn operands(inst: Inst<'_>) -> impl Iterator<Item = Operand> {
    let operand = move |(at, &word)| {
        inst.id(at)
            .some()
            .map_or(Operand::Literal(word), Operand::Id)
    };
    inst.result_type()
        .some()
        .map(Operand::Id)
        .into_iter()
        .chain(inst.operands().iter().enumerate().map(operand))
}

/// The last operands of an entry point, whose order means nothing. A graph's entry point has none such, as it matches
/// its variables to inputs and outputs by position.
pub fn interface(inst: Inst<'_>) -> impl Iterator<Item = Id> {
    inst.ids_from(match inst.op {
        Op::EntryPoint => 2,
        Op::ConditionalEntryPointINTEL => 3,
        _ => inst.operands().len(),
    })
}

/// All operands but the interface.
pub fn ordered_operands(inst: Inst<'_>) -> impl Iterator<Item = Operand> {
    let count = usize::from(inst.result_type().is_some()) + inst.operands().len();
    operands(inst).take(count - interface(inst).count())
}
