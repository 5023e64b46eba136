//! Folds extracts through the instructions that put their composite together.

use super::Folder;
use super::parts::{UNDEFINED_LANE, is_blank};
use crate::spirv::{Id, Op};

/// How many instructions an extract looks through. One that needs more stays as it is, so the work stays linear.
const MAX_LOOK_BACK: usize = 256;
/// An instruction may have 255 indices.
const MAX_JOINED_INDICES: usize = 199;

impl Folder<'_, '_> {
    pub(super) fn fold_extract(&mut self, id: Id) {
        let (module, inst) = (self.editor.module(), self.editor.get(id));
        if !(Op::VectorShuffle..=Op::CompositeInsert).contains(&module.op(inst.composite()))
            && !matches!(
                module.op(inst.composite()),
                Op::ConstantComposite | Op::ConstantNull | Op::Undef
            )
            && !inst.indices().is_empty()
        {
            return;
        }
        let (mut source, mut path) = (inst.composite(), inst.indices().to_vec());
        for steps in 0.. {
            match self.look_through(source, &mut path, source == inst.composite()) {
                Some(_) if steps == MAX_LOOK_BACK => return,
                Some(inner) => source = inner,
                None => break,
            }
        }
        let ty = inst.result_type();
        if path.is_empty() && module.type_of(source) == ty {
            self.forward(id, source);
        } else if is_blank(module, source) && self.editor.types().is_nullable(ty) {
            let constant = self.editor.null(ty);
            self.forward(id, constant);
        } else if source != inst.composite() && !path.is_empty() {
            self.rewrite(
                id,
                Op::CompositeExtract,
                &[&[source.word()], &path[..]].concat(),
            );
        }
    }

    /// An operand of `source` that holds what lies at `path`, which is changed to suit.
    fn look_through(&self, source: Id, path: &mut Vec<u32>, is_direct: bool) -> Option<Id> {
        let (module, inst) = (self.editor.module(), self.editor.get(source));
        // A decoration does not change a fixed constant's members, not even `BuiltIn WorkgroupSize`.
        if inst.op != Op::ConstantComposite && !self.editor.decorations().allow_replacing(source) {
            return None;
        }
        let first = *path.first()?;
        let lanes = |value: Id| module.member_count(module.type_of(value));
        match inst.op {
            Op::CompositeInsert => {
                let written = inst.indices();
                if path
                    .iter()
                    .zip(written)
                    .any(|(read, written)| read != written)
                {
                    return Some(inst.composite());
                }
                (written.len() <= path.len())
                    .then(|| path.drain(..written.len()))
                    .map(|_| inst.object())
            }
            Op::CompositeConstruct if module.op(inst.result_type()) == Op::TypeVector => {
                let mut lane = first;
                for operand in inst.ids_from(0) {
                    let count = if module.is_scalar_type(module.type_of(operand)) {
                        1
                    } else {
                        lanes(operand)?
                    };
                    match lane.checked_sub(count) {
                        Some(rest) => lane = rest,
                        None => {
                            *path = Vec::from_iter(lanes(operand).map(|_| lane));
                            return Some(operand);
                        }
                    }
                }
                None
            }
            Op::CompositeConstruct | Op::ConstantComposite
                if lanes(source) == Some(inst.operands().len() as u32) =>
            {
                inst.id(first as usize)
                    .some()
                    .inspect(|_| _ = path.remove(0))
            }
            Op::VectorShuffle => {
                let lane = *inst
                    .components()
                    .get(first as usize)
                    .filter(|&&lane| lane != UNDEFINED_LANE)?;
                let split = lanes(inst.left())?;
                path[0] = if lane < split { lane } else { lane - split };
                Some(if lane < split {
                    inst.left()
                } else {
                    inst.right()
                })
            }
            // Joining two extracts lengthens the path, which pays only if the first one goes.
            Op::CompositeExtract
                if is_direct
                    && self.tables.uses.of(source) == 1
                    && self.is_in_this_block(source) =>
            {
                let fits = self
                    .editor
                    .types()
                    .is_computable(module.type_of(inst.composite()))
                    && path.len() + inst.indices().len() < MAX_JOINED_INDICES;
                fits.then(|| path.splice(..0, inst.indices().iter().copied()))
                    .map(|_| inst.composite())
            }
            _ => None,
        }
    }

    /// Gives a dynamic extract or insert a literal index, if its index is a constant.
    pub(super) fn fold_dynamic_lane(&mut self, id: Id) -> Option<()> {
        let inst = self.editor.get(id);
        let vector = inst.composite();
        let lane = self
            .editor
            .constant_index(self.editor.type_of(vector), inst.dynamic_index())?;
        if inst.op == Op::VectorExtractDynamic {
            self.rewrite(id, Op::CompositeExtract, &[vector.word(), lane]);
            self.fold_extract(id);
        } else {
            self.rewrite(
                id,
                Op::CompositeInsert,
                &[inst.object().word(), vector.word(), lane],
            );
        }
        Some(())
    }
}
