//! Finds a type or constant by its content.

use super::{Decorations, Traits};
use crate::hash::{Digest, Map};
use crate::spirv::{Id, Module, Op};

pub struct Constants(Map<u64, Id>);

impl Constants {
    pub fn new(module: &Module, decorations: &Decorations) -> Self {
        let mut constants = Self(Map::with_capacity_and_hasher(
            module.sections.declarations.len(),
            Default::default(),
        ));
        for &id in &module.sections.declarations {
            let is_plain = decorations.traits(id) == Traits::NONE;
            let is_wanted = match module.op(id) {
                // These may not be declared twice, whatever their decorations.
                Op::TypeBool | Op::TypeInt | Op::TypeVector | Op::TypeFunction => true,
                Op::Undef | Op::TypePointer => is_plain,
                _ => is_plain && module.is_fixed_constant(id),
            };
            if is_wanted {
                constants.add(module, id);
            }
        }
        constants
    }

    /// Keeps the earlier of two equal declarations.
    pub fn add(&mut self, module: &Module, id: Id) {
        let inst = module.get(id);
        if let Err(key) = self.probe(module, inst.op, inst.result_type(), inst.operands()) {
            self.0.insert(key, id);
        }
    }

    pub fn find(&self, module: &Module, op: Op, ty: Id, operands: &[u32]) -> Option<Id> {
        self.probe(module, op, ty, operands).ok()
    }

    /// Returns the declaration, or else the key under which it belongs.
    fn probe(&self, module: &Module, op: Op, ty: Id, operands: &[u32]) -> Result<Id, u64> {
        let mut key = Digest::of(op.0)
            .with(ty.word())
            .with_all(operands.iter().copied())
            .finish();
        while let Some(&id) = self.0.get(&key) {
            let inst = module.get(id);
            if (inst.op, inst.result_type(), inst.operands()) == (op, ty, operands) {
                return Ok(id);
            }
            key = key.wrapping_add(1);
        }
        Err(key)
    }
}
