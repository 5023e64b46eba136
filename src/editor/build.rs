//! Making instructions. No pass makes one in any other way, so what a new instruction inherits is decided here.

use super::Editor;
use crate::analyses::{Constants, Decorations};
use crate::spirv::{Id, Op, StorageClass};

/// What a new instruction stands for.
#[derive(Clone, Copy)]
pub enum Origin {
    /// It does the work of this instruction, so it gets its decorations, the fast-math flags among them.
    Computes(Id),
    /// It only moves values or control for this instruction, so it gets no decorations.
    Serves(Id),
}

/// In a step on a function.
impl Editor<'_> {
    /// Makes an instruction that has no place yet, so that others can refer to it. `ty` is ignored if it has no type.
    pub fn create(&mut self, origin: Origin, op: Op, ty: Id, operands: &[u32]) -> Id {
        let id = self.module.create(op, ty, operands);
        self.inherit(id, origin);
        id
    }

    /// Makes a copy of an instruction that has no place yet.
    pub fn duplicate(&mut self, original: Id) -> Id {
        let id = self.module.duplicate(original);
        self.inherit(id, Origin::Computes(original));
        id
    }

    /// Puts a new instruction before the one at `position` in the body. Those for one position keep their order.
    pub fn place(&mut self, position: usize, id: Id) {
        self.layout.insertions.push((position, id));
    }

    /// Makes an instruction and places it.
    pub fn insert(&mut self, position: usize, origin: Origin, op: Op, ty: Id, operands: &[u32]) -> Id {
        let id = self.create(origin, op, ty, operands);
        self.place(position, id);
        id
    }

    /// Makes a variable after the function's other ones.
    pub fn add_local(&mut self, origin: Origin, pointee: Id) -> Id {
        let pointer = self.declaration(Op::TypePointer, Id::NONE, &[StorageClass::Function.0, pointee.word()]);
        let local = self.create(origin, Op::Variable, pointer, &[StorageClass::Function.0]);
        self.layout.locals.push(local);
        local
    }

    fn inherit(&mut self, id: Id, origin: Origin) {
        let Origin::Computes(model) = origin else { return };
        for decoration in self.decorations().of(model).collect::<Vec<Id>>() {
            let copy = self.module.duplicate(decoration);
            self.module.set_id(copy, 0, id);
            self.module.sections.annotations.push(copy);
            self.analyses.decorations.get_mut().into_iter().for_each(|known| known.add(self.module, copy));
        }
    }
}

/// In any step.
impl Editor<'_> {
    /// Finds an undecorated type or constant by its content, and declares it if the module lacks it.
    pub fn declaration(&mut self, op: Op, ty: Id, operands: &[u32]) -> Id {
        let (module, analyses) = (&mut *self.module, &mut self.analyses);
        let decorations = analyses.decorations.get_or_init(|| Decorations::new(module));
        let constants = analyses.constants.get_or_insert_with(|| Constants::new(module, decorations));
        if let Some(found) = constants.find(module, op, ty, operands) {
            return found;
        }
        let id = module.create(op, ty, operands);
        module.sections.declarations.push(id);
        constants.add(module, id);
        analyses.types.get_mut().into_iter().for_each(|types| types.add(module, decorations, id));
        analyses.declared.get_mut().into_iter().for_each(|declared| _ = declared.insert(id));
        id
    }

    pub fn undef(&mut self, ty: Id) -> Id {
        self.declaration(Op::Undef, ty, &[])
    }

    pub fn null(&mut self, ty: Id) -> Id {
        self.declaration(Op::ConstantNull, ty, &[])
    }

    pub fn vector_type(&mut self, element: Id, lanes: usize) -> Id {
        self.declaration(Op::TypeVector, Id::NONE, &[element.word(), lanes as u32])
    }

    /// An integer or boolean constant. The bits beyond its width are ignored.
    pub fn scalar(&mut self, ty: Id, bits: u64) -> Id {
        if self.op(ty) == Op::TypeBool {
            return self.declaration(if bits & 1 == 1 { Op::ConstantTrue } else { Op::ConstantFalse }, ty, &[]);
        }
        let excess = 64 - self.width(ty).unwrap_or(32);
        let bits = if self.get(ty).is_signed() {
            ((bits << excess) as i64 >> excess) as u64
        } else {
            bits << excess >> excess
        };
        self.declaration(Op::Constant, ty, &[bits as u32, (bits >> 32) as u32][..if excess < 32 { 2 } else { 1 }])
    }
}
