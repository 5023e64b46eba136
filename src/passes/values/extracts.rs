//! Folds extracts through the instructions that put their composite together.
//!
//! A path is the indices that lead from a composite to the extracted value. Each `through_*`
//! function returns the operand that holds that value, and changes the path to start from there.
//! One that returns `None` leaves the path as it is.

use super::Folder;
use super::parts::{UNDEFINED_LANE, is_blank};
use crate::spirv::{Id, Inst, Module, Op};

/// How many instructions an extract looks through. One that needs more stays as it is, so the work
/// stays linear.
const MAX_LOOK_BACK: usize = 256;
/// The specification allows an instruction no more than 255 indices.
const MAX_JOINED_INDICES: usize = 199;

impl Folder<'_, '_> {
    pub(super) fn fold_extract(&mut self, id: Id) {
        let module = self.editor.module();
        let extract = module.get(id);
        if !shows_its_members(module.op(extract.composite())) && !extract.indices().is_empty() {
            return;
        }

        let mut source = extract.composite();
        let mut path = extract.indices().to_vec();
        let mut steps = 0;
        while let Some(inner) = self.look_through(extract, source, &mut path) {
            if steps == MAX_LOOK_BACK {
                return;
            }
            source = inner;
            steps += 1;
        }

        let ty = extract.result_type();
        if path.is_empty() && module.type_of(source) == ty {
            self.forward(id, source);
        } else if is_blank(module, source) && self.editor.can_make_null(ty) {
            let null = self.editor.null(ty);
            self.forward(id, null);
        } else if source != extract.composite() && !path.is_empty() {
            let operands = [&[source.word()], path.as_slice()].concat();
            self.rewrite(id, Op::CompositeExtract, &operands);
        }
    }

    /// Takes one step from `source` toward the value that `extract` reads.
    fn look_through(&self, extract: Inst<'_>, source: Id, path: &mut Vec<u32>) -> Option<Id> {
        let module = self.editor.module();
        let inst = module.get(source);
        // No decoration changes a fixed constant's members, not even `BuiltIn WorkgroupSize`.
        let is_transparent =
            inst.op == Op::ConstantComposite || self.editor.decorations().allow_replacing(source);
        if !is_transparent || path.is_empty() {
            return None;
        }

        match inst.op {
            Op::CompositeInsert => through_insert(inst, path),
            Op::CompositeConstruct if module.op(inst.result_type()) == Op::TypeVector => {
                through_vector_construct(module, inst, path)
            }
            Op::CompositeConstruct | Op::ConstantComposite => through_members(module, inst, path),
            Op::VectorShuffle => through_shuffle(module, inst, path),
            // Joining two extracts lengthens the path, which pays only if the inner one goes.
            Op::CompositeExtract if self.goes_with(extract, source) => {
                self.through_extract(inst, path)
            }
            _ => None,
        }
    }

    /// Whether `value` is in this block, and `extract` is its only user.
    fn goes_with(&self, extract: Inst<'_>, value: Id) -> bool {
        value == extract.composite()
            && self.editor.uses().of(value) == 1
            && self.is_in_this_block(value)
    }

    fn through_extract(&self, inner: Inst<'_>, path: &mut Vec<u32>) -> Option<Id> {
        let composite_type = self.editor.type_of(inner.composite());
        if !self.editor.types().is_computable(composite_type)
            || path.len() + inner.indices().len() >= MAX_JOINED_INDICES
        {
            return None;
        }
        path.splice(..0, inner.indices().iter().copied());
        Some(inner.composite())
    }

    /// Gives a dynamic extract or insert a literal index, if its index is a constant.
    pub(super) fn fold_dynamic_lane(&mut self, id: Id) {
        let inst = self.editor.get(id);
        let vector = inst.composite();
        let vector_type = self.editor.type_of(vector);
        let Some(lane) = self
            .editor
            .constant_index(vector_type, inst.dynamic_index())
        else {
            return;
        };

        if inst.op == Op::VectorExtractDynamic {
            self.rewrite(id, Op::CompositeExtract, &[vector.word(), lane]);
            self.fold_extract(id);
        } else {
            let operands = [inst.object().word(), vector.word(), lane];
            self.rewrite(id, Op::CompositeInsert, &operands);
        }
    }
}

/// Whether an instruction can tell where the members of its result come from.
pub fn shows_its_members(op: Op) -> bool {
    matches!(
        op,
        Op::VectorShuffle
            | Op::CompositeConstruct
            | Op::CompositeExtract
            | Op::CompositeInsert
            | Op::ConstantComposite
            | Op::ConstantNull
            | Op::Undef
    )
}

fn through_insert(insert: Inst<'_>, path: &mut Vec<u32>) -> Option<Id> {
    let written = insert.indices();
    let is_elsewhere = path.iter().zip(written).any(|(one, other)| one != other);
    if is_elsewhere {
        return Some(insert.composite());
    }
    if written.len() > path.len() {
        // The insert changes only a part of the value, so neither operand holds all of it.
        return None;
    }
    path.drain(..written.len());
    Some(insert.object())
}

/// The construct of a vector has scalars and shorter vectors for operands.
fn through_vector_construct(
    module: &Module,
    construct: Inst<'_>,
    path: &mut Vec<u32>,
) -> Option<Id> {
    let mut lane = path[0];
    for operand in construct.ids_from(0) {
        let ty = module.type_of(operand);
        let is_scalar = module.is_scalar_type(ty);
        let lanes = if is_scalar {
            1
        } else {
            module.member_count(ty)?
        };
        if lane < lanes {
            path.clear();
            if !is_scalar {
                path.push(lane);
            }
            return Some(operand);
        }
        lane -= lanes;
    }
    None
}

/// For an instruction that has one operand for each member.
fn through_members(module: &Module, inst: Inst<'_>, path: &mut Vec<u32>) -> Option<Id> {
    if module.member_count(inst.result_type()) != Some(inst.operands().len() as u32) {
        return None;
    }
    let member = inst.id(path[0] as usize).some()?;
    path.remove(0);
    Some(member)
}

fn through_shuffle(module: &Module, shuffle: Inst<'_>, path: &mut [u32]) -> Option<Id> {
    let lane = *shuffle.components().get(path[0] as usize)?;
    if lane == UNDEFINED_LANE {
        return None;
    }
    let left_lanes = module.member_count(module.type_of(shuffle.left()))?;
    if lane < left_lanes {
        path[0] = lane;
        Some(shuffle.left())
    } else {
        path[0] = lane - left_lanes;
        Some(shuffle.right())
    }
}
