//! A module cut into items, whose order means nothing: functions, graphs, and single instructions
//! outside them.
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
        match self {
            Self::Id(id) => Some(id),
            Self::Literal(_) => None,
        }
    }
}

/// A decoration, an execution mode or the use of a decoration group, without its target.
#[derive(Clone)]
pub struct Attachment {
    pub op: Op,
    pub operands: Vec<Operand>,
}

impl Attachment {
    pub fn ids(&self) -> impl Iterator<Item = Id> {
        self.operands.iter().copied().filter_map(Operand::id)
    }
}

/// Where an instruction stands. `item` is `Id::NONE` for one that is in no item.
#[derive(Clone, Copy, Default)]
pub struct Location {
    pub item: Id,
    pub position: u32,
}

pub struct Items<'a> {
    pub module: &'a Module,
    /// Every item, in the module's order.
    pub all: Vec<Id>,
    /// Indexed by item.
    pub instructions: IdMap<Vec<Id>>,
    /// Indexed by instruction.
    pub locations: IdMap<Location>,
    /// Indexed by target.
    pub attachments: IdMap<Vec<Attachment>>,
}

impl<'a> Items<'a> {
    pub fn new(module: &'a Module) -> Self {
        let mut items = Self {
            module,
            all: Vec::new(),
            instructions: IdMap::default(),
            locations: IdMap::default(),
            attachments: IdMap::default(),
        };

        let debug_info = debug_info::find(module);
        let mut ids = module.ids().filter(|&id| !debug_info.contains(id));
        while let Some(id) = ids.next() {
            match module.op(id) {
                Op::Function | Op::GraphARM => items.add_function(id, &mut ids),
                _ => items.add_global(id),
            }
        }
        items
    }

    fn start_item(&mut self, id: Id) {
        self.all.push(id);
        self.append(id, id);
    }

    fn append(&mut self, item: Id, id: Id) {
        let position = self.instructions[item].len() as u32;
        self.locations[id] = Location { item, position };
        self.instructions[item].push(id);
    }

    fn attach(&mut self, target: Id, op: Op, operands: Vec<Operand>) {
        self.attachments[target].push(Attachment { op, operands });
    }

    /// Adds a function or a graph, taking instructions from `rest` through its end. Each variable
    /// of its first block is an item of its own.
    fn add_function(&mut self, function: Id, rest: &mut impl Iterator<Item = Id>) {
        self.start_item(function);
        let mut block_count: usize = 0;
        for id in rest {
            match self.module.op(id) {
                Op::Variable | Op::UntypedVariableKHR if block_count == 1 => self.start_item(id),
                Op::Label => {
                    block_count += 1;
                    self.append(function, id);
                }
                Op::FunctionEnd | Op::GraphEndARM => {
                    self.append(function, id);
                    return;
                }
                _ => self.append(function, id),
            }
        }
    }

    fn add_global(&mut self, id: Id) {
        let inst = self.module.get(id);
        match inst.op {
            // Which pointers need a forward declaration depends on the order of declarations.
            Op::TypeForwardPointer => {}
            Op::Decorate
            | Op::DecorateId
            | Op::DecorateString
            | Op::MemberDecorate
            | Op::MemberDecorateIdEXT
            | Op::MemberDecorateString
            | Op::ExecutionMode
            | Op::ExecutionModeId => {
                let after_target = operands(inst).skip(1).collect();
                self.attach(inst.target(), inst.op, after_target);
            }
            Op::GroupDecorate => {
                for target in inst.ids_from(1) {
                    self.attach(target, inst.op, vec![Operand::Id(inst.group())]);
                }
            }
            Op::GroupMemberDecorate => {
                let group = Operand::Id(inst.group());
                for pair in (1..inst.operands().len()).step_by(2) {
                    let target = inst.id(pair);
                    let member = Operand::Literal(inst.literal(pair + 1));
                    self.attach(target, inst.op, vec![group, member]);
                }
            }
            Op::TypeStructContinuedINTEL
            | Op::ConstantCompositeContinuedINTEL
            | Op::SpecConstantCompositeContinuedINTEL => match self.all.last() {
                Some(&continued) => self.append(continued, id),
                None => self.start_item(id),
            },
            _ => self.start_item(id),
        }
    }
}

/// The result type, if there is one, and then each word after the result.
fn operands(inst: Inst<'_>) -> impl Iterator<Item = Operand> {
    let result_type = inst.result_type().some().map(Operand::Id);
    let words = inst.operands().iter().enumerate();
    let after_result = words.map(move |(index, &word)| match inst.id(index).some() {
        Some(id) => Operand::Id(id),
        None => Operand::Literal(word),
    });
    result_type.into_iter().chain(after_result)
}

/// The last operands of an entry point, whose order means nothing. A graph's entry point has none
/// such, as it matches its variables to inputs and outputs by position.
pub fn interface(inst: Inst<'_>) -> impl Iterator<Item = Id> {
    let name_operand = match inst.op {
        Op::EntryPoint => 2,
        Op::ConditionalEntryPointINTEL => 3,
        _ => inst.operands().len(),
    };
    inst.ids_from(name_operand)
}

/// All operands but the interface.
pub fn ordered_operands(inst: Inst<'_>) -> impl Iterator<Item = Operand> {
    let mut count = inst.operands().len() - interface(inst).count();
    if inst.result_type().is_some() {
        count += 1;
    }
    operands(inst).take(count)
}
