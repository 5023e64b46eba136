//! Finds a type or constant by its content, and declares it if the module lacks it.

use super::{Decorations, Traits};
use crate::hash::{Digest, Map};
use crate::spirv::{Id, Module, Op};

pub struct Constants(Map<u64, Id>);

impl Constants {
    pub fn new(module: &Module, decorations: &Decorations) -> Self {
        let mut constants = Self(Map::with_capacity_and_hasher(module.sections.declarations.len(), Default::default()));
        for &id in &module.sections.declarations {
            let inst = module.get(id);
            let is_value = (module.is_fixed(id) || inst.op == Op::Undef) && decorations.traits(id) == Traits::NONE;
            if is_value || matches!(inst.op, Op::TypeVector | Op::TypeFunction) {
                let (key, _) = constants.find(module, inst.op, inst.result_type(), inst.operands());
                constants.0.entry(key).or_insert(id);
            }
        }
        constants
    }

    /// The key under which the declaration is or belongs.
    fn find(&self, module: &Module, op: Op, ty: Id, operands: &[u32]) -> (u64, Option<Id>) {
        let mut key = Digest::of(op.0).with(ty.word()).with_all(operands.iter().copied()).finish();
        while let Some(&id) = self.0.get(&key) {
            let inst = module.get(id);
            if (inst.op, inst.result_type(), inst.operands()) == (op, ty, operands) {
                return (key, Some(id));
            }
            key = key.wrapping_add(1);
        }
        (key, None)
    }

    pub fn get(&mut self, module: &mut Module, op: Op, ty: Id, operands: &[u32]) -> Id {
        let (key, found) = self.find(module, op, ty, operands);
        found.unwrap_or_else(|| *self.0.entry(key).or_insert(module.declare(op, ty, operands)))
    }

    pub fn undef(&mut self, module: &mut Module, ty: Id) -> Id {
        self.get(module, Op::Undef, ty, &[])
    }

    pub fn null(&mut self, module: &mut Module, ty: Id) -> Id {
        self.get(module, Op::ConstantNull, ty, &[])
    }

    pub fn vector_type(&mut self, module: &mut Module, element: Id, lanes: usize) -> Id {
        self.get(module, Op::TypeVector, Id::NONE, &[element.word(), lanes as u32])
    }

    /// An integer or boolean. The bits beyond its width are ignored.
    pub fn scalar(&mut self, module: &mut Module, ty: Id, bits: u64) -> Id {
        if module.op(ty) == Op::TypeBool {
            return self.get(module, if bits & 1 == 1 { Op::ConstantTrue } else { Op::ConstantFalse }, ty, &[]);
        }
        let spare = 64 - module.width(ty).unwrap_or(32);
        let is_signed = module.get(ty).literal(1) != 0;
        let bits = if is_signed { ((bits << spare) as i64 >> spare) as u64 } else { bits << spare >> spare };
        self.get(module, Op::Constant, ty, &[bits as u32, (bits >> 32) as u32][..if spare < 32 { 2 } else { 1 }])
    }
}
