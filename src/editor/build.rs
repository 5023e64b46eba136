//! Making instructions. No pass makes one in any other way, so what a new instruction inherits is
//! decided here.

use std::collections::hash_map::Entry;

use super::commit::Insertion;
use super::{Changes, Editor};
use crate::analyses::{Constants, Decorations};
use crate::hash::Map;
use crate::spirv::{Capability, Decoration, Id, Op, StorageClass};
use crate::workarounds::{drivers, spirv_cross};

/// What a new instruction stands for. Either way it gets that instruction's source line.
#[derive(Clone, Copy)]
pub enum Origin {
    /// It does the work of this instruction, so it gets its name and its decorations, the fast-math
    /// flags among them.
    Computes(Id),
    /// It only moves values or control for this instruction, so it gets no decorations.
    Serves(Id),
}

/// In a step on a function.
impl Editor<'_> {
    /// Makes an instruction that has no place yet, so that others can refer to it. `ty` is ignored
    /// if it has no type.
    pub fn create(&mut self, origin: Origin, op: Op, ty: Id, operands: &[u32]) -> Id {
        let id = self.module.create(op, ty, operands);
        self.add_uses_by(id);
        self.inherit(id, origin);
        id
    }

    /// Makes a copy of an instruction that has no place yet.
    pub fn duplicate(&mut self, original: Id) -> Id {
        let id = self.module.duplicate(original);
        self.add_uses_by(id);
        self.inherit(id, Origin::Computes(original));
        id
    }

    /// Puts a new instruction before the one at `position` in the body. Those for one position keep
    /// their order.
    pub fn place(&mut self, position: usize, id: Id) {
        self.layout.insertions.push(Insertion { position, id });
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
        let class = StorageClass::Function.0;
        let pointer = self.declaration(Op::TypePointer, Id::NONE, &[class, pointee.word()]);
        let local = self.create(origin, Op::Variable, pointer, &[class]);
        self.place_local(local);
        local
    }

    /// Puts a variable that has no place after the function's other ones.
    pub fn place_local(&mut self, local: Id) {
        self.layout.locals.push(local);
    }

    /// Copies a region of code, without giving it a place. `copies` gets each instruction's copy.
    /// It may come with stand-ins for values that the region uses, and an instruction that has one
    /// already is not copied.
    pub fn copy_region(&mut self, code: &[Id], copies: &mut Map<Id, Id>) -> Vec<Id> {
        let mut region = Vec::with_capacity(code.len());
        for &id in code {
            if let Entry::Vacant(vacant) = copies.entry(id) {
                let copy = self.duplicate(id);
                vacant.insert(copy);
                region.push(copy);
            }
        }
        for &copy in &region {
            self.substitute_uses(copy, copies);
        }
        region
    }

    /// Like `take_function`, but this gives a copy and leaves the function as it is.
    pub fn copy_function(&mut self, index: usize) -> Vec<Id> {
        let original = self.sections.functions[index].body.clone();
        let body = self.copy_region(&original, &mut Map::default());
        // The `OpFunction` and the `OpFunctionEnd` get no place.
        self.remove(body[0]);
        self.remove(body[body.len() - 1]);
        body
    }

    fn inherit(&mut self, id: Id, origin: Origin) {
        match origin {
            Origin::Serves(model) => self.inherit_line(id, model),
            Origin::Computes(model) => {
                self.inherit_line(id, model);
                self.inherit_name_and_decorations(id, model);
            }
        }
    }

    fn inherit_line(&mut self, id: Id, model: Id) {
        if let Some(debug_info) = &mut self.debug_info {
            debug_info.copy_line(model, id);
        }
    }

    fn inherit_name_and_decorations(&mut self, id: Id, model: Id) {
        const TARGET: usize = 0;

        if let Some(debug_info) = &mut self.debug_info {
            debug_info.copy_name(model, id);
        }
        let decorations: Vec<Id> = self.decorations().of(model).collect();
        for decoration in decorations {
            let copy = self.module.duplicate(decoration);
            self.module.set_id(copy, TARGET, id);
            self.add_decoration(copy);
        }
    }

    /// Marks a new instruction as `RelaxedPrecision`. It must hold only what a relaxed variable or
    /// result held.
    pub fn relax(&mut self, id: Id) {
        let operands = [id.word(), Decoration::RelaxedPrecision.0];
        let decoration = self.module.create(Op::Decorate, Id::NONE, &operands);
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
    /// Finds an undecorated type or constant by its content, and declares it if the module lacks
    /// it.
    pub fn declaration(&mut self, op: Op, ty: Id, operands: &[u32]) -> Id {
        let module = &mut *self.module;
        let analyses = &mut self.analyses;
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
        if let Some(types) = analyses.types.get_mut() {
            types.add(module, decorations, id);
        }
        if let Some(declared) = analyses.declared.get_mut() {
            declared.insert(id);
        }
        self.record.add_to_module(Changes::DECLARATIONS);
        id
    }

    pub fn undef(&mut self, ty: Id) -> Id {
        self.declaration(Op::Undef, ty, &[])
    }

    /// Whether a type may get a new `null` or `unset_value`.
    pub fn can_make_null(&self, ty: Id) -> bool {
        let types = self.types();
        types.is_computable(ty) && !spirv_cross::refuses_null(types, ty)
    }

    pub fn null(&mut self, ty: Id) -> Id {
        self.declaration(Op::ConstantNull, ty, &[])
    }

    /// A value for where any would do, such as a variable that nothing has written.
    pub fn unset_value(&mut self, ty: Id) -> Id {
        self.declaration(drivers::UNSET_VALUE, ty, &[])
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
        self.record.add_to_module(Changes::DECLARATIONS);
    }

    /// In a step on the module: like `scalar`, but always a new constant, which is declared before
    /// the declaration `user`.
    pub fn scalar_before(&mut self, user: Id, ty: Id, bits: u64) -> Id {
        let (op, words) = self.scalar_words(ty, bits);
        let id = self.module.create(op, ty, &words);
        self.layout.declarations.entry(user).or_default().push(id);
        id
    }
}
