//! A composite seen as its members, whichever constructs, inserts and shuffles put it together.

use crate::analyses::UseCounts;
use crate::editor::Editor;
use crate::spirv::{Id, Module, Op};

/// Composites with more members are left as they are.
const MAX_MEMBERS: u32 = 64;
/// How many instructions one look may take apart.
const MAX_STEPS: usize = 80;
pub const UNDEFINED_LANE: u32 = u32::MAX;

/// Whether every member of a value may be taken to be null.
pub fn is_blank(module: &Module, value: Id) -> bool {
    matches!(module.op(value), Op::Undef | Op::ConstantNull)
}

/// One member. With neither `value` nor `source` it is a lane that a shuffle leaves undefined.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Part {
    /// The member as a value of its own, if there is one.
    pub value: Id,
    /// A composite that has it at `index`, if one is known.
    pub source: Id,
    pub index: u32,
}

impl Part {
    pub fn of_value(editor: &Editor<'_>, value: Id) -> Self {
        let inst = editor.get(value);
        match inst.op {
            Op::CompositeExtract
                if inst.indices().len() == 1 && editor.decorations().allow_replacing(value) =>
            {
                Self {
                    value,
                    source: inst.composite(),
                    index: inst.first_index(),
                }
            }
            _ => Self {
                value,
                ..Self::default()
            },
        }
    }

    pub fn is_undefined(self) -> bool {
        !self.value.is_some() && !self.source.is_some()
    }
}

pub struct Decomposition<'a, 'm> {
    editor: &'a Editor<'m>,
    uses: &'a UseCounts,
    steps: usize,
    /// The size of the instructions taken apart, which nothing else needs.
    pub words: usize,
}

impl<'a, 'm> Decomposition<'a, 'm> {
    pub fn new(editor: &'a Editor<'m>, uses: &'a UseCounts) -> Self {
        Self {
            editor,
            uses,
            steps: 0,
            words: 0,
        }
    }

    fn member_count(&self, value: Id) -> Option<u32> {
        self.editor
            .member_count(self.editor.type_of(value))
            .filter(|count| (1..=MAX_MEMBERS).contains(count))
    }

    /// The members of a construct, a shuffle, or an insert with one index.
    pub fn take_apart(&mut self, id: Id) -> Option<Vec<Part>> {
        let (module, count) = (self.editor.module(), self.member_count(id)?);
        let inst = module.get(id);
        let mut parts = Vec::with_capacity(count as usize);
        self.steps += 1;
        self.words += module.word_count(id);
        match inst.op {
            Op::CompositeConstruct => {
                for operand in inst.ids_from(0) {
                    if module.op(inst.result_type()) == Op::TypeVector
                        && !module.is_scalar_type(module.type_of(operand))
                    {
                        parts.extend(self.operand(id, operand)?);
                    } else {
                        parts.push(Part::of_value(self.editor, operand));
                    }
                }
            }
            Op::CompositeInsert if inst.indices().len() == 1 => {
                parts = self.operand(id, inst.composite())?;
                *parts.get_mut(inst.first_index() as usize)? =
                    Part::of_value(self.editor, inst.object());
            }
            Op::VectorShuffle => {
                let first = self.operand(id, inst.left())?;
                let second = if inst.right() == inst.left() {
                    first.clone()
                } else {
                    self.operand(id, inst.right())?
                };
                for &lane in inst.components() {
                    let picked = first.iter().chain(&second).nth(lane as usize).copied();
                    parts.push(if lane == UNDEFINED_LANE {
                        Part::default()
                    } else {
                        picked?
                    });
                }
            }
            _ => return None,
        }
        (parts.len() == count as usize).then_some(parts)
    }

    fn operand(&mut self, user: Id, value: Id) -> Option<Vec<Part>> {
        let (editor, inst) = (self.editor, self.editor.get(value));
        let is_only_ours = || {
            self.uses.of(value)
                == editor
                    .get(user)
                    .ids_from(0)
                    .filter(|&used| used == value)
                    .count()
        };
        let can_be_taken_apart = matches!(inst.op, Op::CompositeConstruct | Op::VectorShuffle)
            || (inst.op == Op::CompositeInsert && inst.indices().len() == 1);
        if can_be_taken_apart
            && self.steps < MAX_STEPS
            && editor.decorations().allow_replacing(value)
            && is_only_ours()
        {
            return self.take_apart(value);
        }
        let part = |index: u32| match inst.op {
            Op::ConstantComposite => Part {
                value: inst.id(index as usize),
                source: value,
                index,
            },
            _ => Part {
                value: Id::NONE,
                source: value,
                index,
            },
        };
        Some((0..self.member_count(value)?).map(part).collect())
    }
}
