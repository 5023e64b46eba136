//! The names and decorations of each id and of each member.

use super::globals;
use crate::hash::{Digest, Map};
use crate::spirv::{Decoration, Id, Inst, Module, Op};

/// An id, or a member of the struct that it names.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Target {
    id: Id,
    member: Option<u32>,
}

impl Target {
    pub fn member(id: Id, member: u32) -> Self {
        let member = Some(member);
        Self { id, member }
    }

    fn of(inst: Inst<'_>) -> Self {
        Self {
            id: inst.target(),
            member: inst.member(),
        }
    }
}

impl From<Id> for Target {
    fn from(id: Id) -> Self {
        Self { id, member: None }
    }
}

/// A decoration and its literal parameters.
pub type Applied<'a> = (Decoration, &'a [u32]);

/// Many variables can go by one block's name, so a longer one is cut short.
const MAX_NAME_BYTES: usize = 256;
/// How many of a group's decorations each of its targets gets. It keeps the work linear.
const MAX_GROUP_DECORATIONS: usize = 64;

#[derive(Default)]
pub struct Annotations<'a> {
    names: Map<Target, Inst<'a>>,
    /// Each list is sorted, and has each decoration once.
    decorations: Map<Target, Vec<Applied<'a>>>,
}

impl<'a> Annotations<'a> {
    pub fn new(module: &'a Module) -> Self {
        let mut annotations = Self::default();
        for (_, inst) in globals(module) {
            annotations.add(inst);
        }
        for decorations in annotations.decorations.values_mut() {
            decorations.sort_unstable();
            decorations.dedup_by_key(|&mut (decoration, _)| decoration);
        }
        annotations
    }

    fn add(&mut self, inst: Inst<'a>) {
        match inst.op {
            Op::Name | Op::MemberName => {
                self.names.insert(Target::of(inst), inst);
            }
            // Decorations with ids or strings are left out, as they hold numbering and names.
            Op::Decorate | Op::MemberDecorate => {
                let decorations = self.decorations.entry(Target::of(inst)).or_default();
                decorations.extend(inst.decoration());
            }
            Op::GroupDecorate => {
                for target in inst.ids_from(1) {
                    self.apply_group(inst.group(), target.into());
                }
            }
            Op::GroupMemberDecorate => {
                for pair in (1..inst.operands().len()).step_by(2) {
                    let target = Target::member(inst.id(pair), inst.literal(pair + 1));
                    self.apply_group(inst.group(), target);
                }
            }
            _ => {}
        }
    }

    fn apply_group(&mut self, group: Id, target: Target) {
        let of_group = self.decorations(group).iter().copied();
        let of_group: Vec<Applied<'a>> = of_group.take(MAX_GROUP_DECORATIONS).collect();
        self.decorations.entry(target).or_default().extend(of_group);
    }

    /// `None` for an empty name too, which glslang gives to an anonymous block.
    pub fn name(&self, target: impl Into<Target>) -> Option<String> {
        let &inst = self.names.get(&target.into())?;
        let operand = if inst.op == Op::MemberName { 2 } else { 1 };
        let words = inst.operands().iter().skip(operand);
        let bytes = words
            .flat_map(|word| word.to_le_bytes())
            .take(MAX_NAME_BYTES);
        let name: Vec<u8> = bytes.take_while(|&byte| byte != 0).collect();
        if name.is_empty() {
            return None;
        }
        Some(String::from_utf8_lossy(&name).into())
    }

    pub fn decorations(&self, target: impl Into<Target>) -> &[Applied<'a>] {
        match self.decorations.get(&target.into()) {
            Some(decorations) => decorations,
            None => &[],
        }
    }

    /// The first parameter of a decoration, if the target has it.
    pub fn number(&self, target: impl Into<Target>, sought: Decoration) -> Option<u32> {
        let decorations = self.decorations(target);
        let position = decorations.partition_point(|&(decoration, _)| decoration < sought);
        let &(decoration, parameters) = decorations.get(position)?;
        if decoration != sought {
            return None;
        }
        parameters.first().copied()
    }

    /// The decorations that the host, or the next stage, has to agree with.
    pub fn qualifiers(&self, target: impl Into<Target>) -> impl Iterator<Item = Applied<'a>> {
        let decorations = self.decorations(target).iter().copied();
        decorations.filter(|&(decoration, _)| is_qualifier(decoration))
    }
}

pub fn digest<'a>(decorations: impl IntoIterator<Item = Applied<'a>>) -> u64 {
    let mut digest = Digest::of(0u32);
    for (decoration, parameters) in decorations {
        digest = digest
            .with(decoration.0)
            .with_all(parameters.iter().copied());
    }
    digest.finish()
}

fn is_qualifier(decoration: Decoration) -> bool {
    matches!(
        decoration,
        Decoration::BufferBlock
            | Decoration::RowMajor
            | Decoration::ArrayStride
            | Decoration::MatrixStride
            | Decoration::Offset
            | Decoration::NoPerspective
            | Decoration::Flat
            | Decoration::Patch
            | Decoration::Centroid
            | Decoration::Sample
            | Decoration::PerPrimitiveEXT
            | Decoration::PerVertexKHR
            | Decoration::NonWritable
            | Decoration::NonReadable
            | Decoration::Location
            | Decoration::Component
            | Decoration::Index
            | Decoration::InputAttachmentIndex
            | Decoration::Stream
            | Decoration::XfbBuffer
            | Decoration::XfbStride
    )
}
