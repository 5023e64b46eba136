//! Making instructions. No pass makes one in any other way, so what a new instruction inherits is decided here.

use std::collections::hash_map::Entry;

use super::Editor;
use crate::analyses::{Constants, Decorations};
use crate::hash::Map;
use crate::spirv::{Capability, Decoration, Id, Op, StorageClass};

/// What a new instruction stands for. Either way it gets that instruction's source line.
#[derive(Clone, Copy)]
pub enum Origin {
    /// It does the work of this instruction, so it gets its name and its decorations, the fast-math flags among them.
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
    pub fn insert(
        &mut self,
        position: usize,
        origin: Origin,
        op: Op,
        ty: Id,
        operands: &[u32],
    ) -> Id {
        let id = self.create(origin, op, ty, operands);
        self.place(position, id);
        id
    }

    /// Makes a variable after the function's other ones.
    pub fn add_local(&mut self, origin: Origin, pointee: Id) -> Id {
        let pointer = self.declaration(
            Op::TypePointer,
            Id::NONE,
            &[StorageClass::Function.0, pointee.word()],
        );
        let local = self.create(origin, Op::Variable, pointer, &[StorageClass::Function.0]);
        self.place_local(local);
        local
    }

    /// Puts a variable that has no place after the function's other ones.
    pub fn place_local(&mut self, local: Id) {
        self.layout.locals.push(local);
    }

    /// Copies a region of code, without giving it a place. `copies` gets each instruction's copy. It may come with
    /// stand-ins for values that the region uses, and an instruction that has one already is not copied.
    pub fn copy_region(&mut self, code: &[Id], copies: &mut Map<Id, Id>) -> Vec<Id> {
        let mut region = Vec::with_capacity(code.len());
        for &id in code {
            if let Entry::Vacant(vacant) = copies.entry(id) {
                region.push(*vacant.insert(self.duplicate(id)));
            }
        }
        region.iter().for_each(|&copy| {
            self.map_uses(copy, |used| copies.get(&used).copied().unwrap_or(used))
        });
        region
    }

    /// Like `take_function`, but this gives a copy and leaves the function as it is.
    pub fn copy_function(&mut self, index: usize) -> Vec<Id> {
        let body = self.copy_region(
            &self.sections.functions[index].body.clone(),
            &mut Map::default(),
        );
        [body[0], body[body.len() - 1]]
            .into_iter()
            .for_each(|id| self.remove(id));
        body
    }

    fn inherit(&mut self, id: Id, origin: Origin) {
        let (Origin::Computes(model) | Origin::Serves(model)) = origin;
        self.debug_info
            .iter_mut()
            .for_each(|info| info.copy_line(model, id));
        if let Origin::Serves(_) = origin {
            return;
        }
        self.debug_info
            .iter_mut()
            .for_each(|info| info.copy_name(model, id));
        for decoration in self.decorations().of(model).collect::<Vec<Id>>() {
            let copy = self.module.duplicate(decoration);
            self.module.set_id(copy, 0, id);
            self.add_decoration(copy);
        }
    }

    /// Marks a new instruction as `RelaxedPrecision`. It must hold only what a relaxed variable or result held.
    pub fn relax(&mut self, id: Id) {
        let decoration = self.module.create(
            Op::Decorate,
            Id::NONE,
            &[id.word(), Decoration::RelaxedPrecision.0],
        );
        self.add_decoration(decoration);
    }

    fn add_decoration(&mut self, decoration: Id) {
        self.module.sections.annotations.push(decoration);
        if let Some(known) = self.analyses.decorations.get_mut() {
            known.add(self.module, decoration);
        }
    }
}

/// In any step.
impl Editor<'_> {
    /// Finds an undecorated type or constant by its content, and declares it if the module lacks it.
    pub fn declaration(&mut self, op: Op, ty: Id, operands: &[u32]) -> Id {
        let (module, analyses) = (&mut *self.module, &mut self.analyses);
        let decorations = analyses
            .decorations
            .get_or_init(|| Decorations::new(module));
        let constants = analyses
            .constants
            .get_or_insert_with(|| Constants::new(module, decorations));
        if let Some(found) = constants.find(module, op, ty, operands) {
            return found;
        }
        let id = module.create(op, ty, operands);
        module.sections.declarations.push(id);
        constants.add(module, id);
        analyses
            .types
            .get_mut()
            .into_iter()
            .for_each(|types| types.add(module, decorations, id));
        analyses
            .declared
            .get_mut()
            .into_iter()
            .for_each(|declared| _ = declared.insert(id));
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

    /// A boolean, integer or float constant. The bits beyond its width are ignored.
    pub fn scalar(&mut self, ty: Id, bits: u64) -> Id {
        let (op, words) = self.scalar_words(ty, bits);
        self.declaration(op, ty, &words)
    }

    /// In a step on the module: declares a capability before the others.
    pub fn add_capability(&mut self, capability: Capability) {
        let id = self
            .module
            .create(Op::Capability, Id::NONE, &[capability.0]);
        self.module.sections.preamble.insert(0, id);
    }

    /// In a step on the module: like `scalar`, but always a new constant, which another declaration can use.
    pub fn scalar_before(&mut self, user: Id, ty: Id, bits: u64) -> Id {
        let (op, words) = self.scalar_words(ty, bits);
        let id = self.module.create(op, ty, &words);
        self.layout.declarations.entry(user).or_default().push(id);
        id
    }
}
