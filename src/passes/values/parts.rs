//! A composite seen as its members, whichever constructs, inserts and shuffles put it together.

use crate::editor::Editor;
use crate::spirv::{Id, Inst, Module, Op};

/// Composites with more members are left as they are.
const MAX_MEMBERS: u32 = 64;
/// How many instructions one decomposition may take apart.
const MAX_STEPS: usize = 80;
/// The component of an `OpVectorShuffle` that picks no lane.
pub const UNDEFINED_LANE: u32 = u32::MAX;

/// Whether every member of a value may be taken to be null.
pub fn is_blank(module: &Module, value: Id) -> bool {
    matches!(module.op(value), Op::Undef | Op::ConstantNull)
}

/// One member of a composite.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Part {
    /// The member as a value of its own, if there is one.
    pub value: Id,
    /// A composite that has the member at `index`, if one is known.
    pub source: Id,
    pub index: u32,
}

impl Part {
    /// A lane that a shuffle leaves undefined.
    const UNDEFINED: Self = Self::without_source(Id::NONE);

    pub const fn without_source(value: Id) -> Self {
        Self {
            value,
            source: Id::NONE,
            index: 0,
        }
    }

    /// The part that is `value`. It has a source if `value` is a plain extract.
    pub fn of_value(editor: &Editor<'_>, value: Id) -> Self {
        let inst = editor.get(value);
        let extracts_member = inst.op == Op::CompositeExtract && inst.indices().len() == 1;
        if !extracts_member || !editor.decorations().allow_replacing(value) {
            return Self::without_source(value);
        }
        Self {
            value,
            source: inst.composite(),
            index: inst.first_index(),
        }
    }

    /// The member of `source` at `index`. It has a value if `source` is a constant.
    fn of_source(module: &Module, source: Id, index: u32) -> Self {
        let value = match module.op(source) {
            Op::ConstantComposite => module.get(source).id(index as usize),
            _ => Id::NONE,
        };
        Self {
            value,
            source,
            index,
        }
    }

    pub fn is_undefined(self) -> bool {
        self.value.is_none() && self.source.is_none()
    }
}

/// Takes an instruction apart, and with it the operands that only it uses.
pub struct Decomposition<'a, 'm> {
    editor: &'a Editor<'m>,
    steps: usize,
    /// The size of the instructions taken apart, which nothing else needs.
    pub words: usize,
}

impl<'a, 'm> Decomposition<'a, 'm> {
    pub fn new(editor: &'a Editor<'m>) -> Self {
        Self {
            editor,
            steps: 0,
            words: 0,
        }
    }

    /// The members of a construct, a shuffle, or an insert with one index.
    pub fn take_apart(&mut self, id: Id) -> Option<Vec<Part>> {
        let count = self.member_count(id)? as usize;
        let inst = self.editor.get(id);
        self.steps += 1;
        self.words += self.editor.word_count(id);

        let parts = match inst.op {
            Op::CompositeConstruct => self.parts_of_construct(inst, count)?,
            Op::CompositeInsert if inst.indices().len() == 1 => self.parts_of_insert(inst)?,
            Op::VectorShuffle => self.parts_of_shuffle(inst)?,
            _ => return None,
        };
        (parts.len() == count).then_some(parts)
    }

    fn parts_of_construct(&mut self, construct: Inst<'_>, count: usize) -> Option<Vec<Part>> {
        let editor = self.editor;
        let is_vector = editor.op(construct.result_type()) == Op::TypeVector;
        let mut parts = Vec::with_capacity(count);
        for operand in construct.ids_from(0) {
            if is_vector && !editor.is_scalar_type(editor.type_of(operand)) {
                parts.extend(self.parts_of_operand(construct, operand)?);
            } else {
                parts.push(Part::of_value(editor, operand));
            }
        }
        Some(parts)
    }

    fn parts_of_insert(&mut self, insert: Inst<'_>) -> Option<Vec<Part>> {
        let mut parts = self.parts_of_operand(insert, insert.composite())?;
        let replaced = parts.get_mut(insert.first_index() as usize)?;
        *replaced = Part::of_value(self.editor, insert.object());
        Some(parts)
    }

    fn parts_of_shuffle(&mut self, shuffle: Inst<'_>) -> Option<Vec<Part>> {
        let left = self.parts_of_operand(shuffle, shuffle.left())?;
        let right = if shuffle.right() == shuffle.left() {
            left.clone()
        } else {
            self.parts_of_operand(shuffle, shuffle.right())?
        };

        let mut parts = Vec::with_capacity(shuffle.components().len());
        for &component in shuffle.components() {
            let part = match component {
                UNDEFINED_LANE => Part::UNDEFINED,
                _ => *left.iter().chain(&right).nth(component as usize)?,
            };
            parts.push(part);
        }
        Some(parts)
    }

    fn parts_of_operand(&mut self, user: Inst<'_>, operand: Id) -> Option<Vec<Part>> {
        if self.can_take_apart(operand) && self.is_only_user(user, operand) {
            return self.take_apart(operand);
        }
        let count = self.member_count(operand)?;
        let parts = (0..count).map(|index| Part::of_source(self.editor, operand, index));
        Some(parts.collect())
    }

    fn can_take_apart(&self, id: Id) -> bool {
        let puts_together = match self.editor.op(id) {
            Op::CompositeConstruct | Op::VectorShuffle => true,
            Op::CompositeInsert => self.editor.get(id).indices().len() == 1,
            _ => false,
        };
        puts_together && self.steps < MAX_STEPS && self.editor.decorations().allow_replacing(id)
    }

    fn is_only_user(&self, user: Inst<'_>, value: Id) -> bool {
        self.editor.uses().of(value) == user.ids_from(0).filter(|&used| used == value).count()
    }

    /// Returns `None` if `value` is no composite, or has too many members.
    fn member_count(&self, value: Id) -> Option<u32> {
        let count = self.editor.member_count(self.editor.type_of(value))?;
        (1..=MAX_MEMBERS).contains(&count).then_some(count)
    }
}
