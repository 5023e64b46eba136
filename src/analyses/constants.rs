//! Finds a type or constant by its content.

use super::{Decorations, Traits};
use crate::hash::{Digest, Map};
use crate::spirv::{Id, Module, Op};

/// Keyed by a digest of the content. If two digests clash, the later one takes the next free key.
pub struct Constants(Map<u64, Id>);

enum Probe {
    Found(Id),
    /// There is no such declaration, and one would belong under this key.
    Vacant(u64),
}

impl Constants {
    pub fn new(module: &Module, decorations: &Decorations) -> Self {
        let declarations = &module.sections.declarations;
        let by_key = Map::with_capacity_and_hasher(declarations.len(), Default::default());
        let mut constants = Self(by_key);
        for &id in declarations {
            if is_reusable(module, decorations, id) {
                constants.add(module, id);
            }
        }
        constants
    }

    /// Keeps the earlier of two equal declarations.
    pub fn add(&mut self, module: &Module, id: Id) {
        let inst = module.get(id);
        let probe = self.probe(module, inst.op, inst.result_type(), inst.operands());
        if let Probe::Vacant(key) = probe {
            self.0.insert(key, id);
        }
    }

    pub fn find(&self, module: &Module, op: Op, ty: Id, operands: &[u32]) -> Option<Id> {
        match self.probe(module, op, ty, operands) {
            Probe::Found(id) => Some(id),
            Probe::Vacant(_) => None,
        }
    }

    fn probe(&self, module: &Module, op: Op, ty: Id, operands: &[u32]) -> Probe {
        let mut key = Digest::of(op.0)
            .with(ty.word())
            .with_all(operands.iter().copied())
            .finish();
        while let Some(&id) = self.0.get(&key) {
            let inst = module.get(id);
            if inst.op == op && inst.result_type() == ty && inst.operands() == operands {
                return Probe::Found(id);
            }
            key = key.wrapping_add(1);
        }
        Probe::Vacant(key)
    }
}

/// Whether a declaration may serve a pass that asks for one with the same content.
fn is_reusable(module: &Module, decorations: &Decorations, id: Id) -> bool {
    let is_undecorated = decorations.traits(id) == Traits::NONE;
    match module.op(id) {
        // These may not be declared twice, whatever their decorations.
        Op::TypeBool | Op::TypeInt | Op::TypeVector | Op::TypeFunction => true,
        Op::Undef | Op::TypePointer => is_undecorated,
        _ => is_undecorated && module.is_fixed_constant(id),
    }
}
