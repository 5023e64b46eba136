//! Content hashes of a module's globals. They owe nothing to numbering, order or names.

use crate::analyses::Decorations;
use crate::hash::Digest;
use crate::spirv::{Id, IdMap, IdSet, Module, Op};

pub struct Digests<'a> {
    decorations: &'a Decorations,
    /// Zero for anything but a string, an import or a declaration.
    globals: IdMap<u64>,
    forward_declared: IdSet,
}

impl<'a> Digests<'a> {
    pub fn new(module: &Module, decorations: &'a Decorations) -> Self {
        let sections = &module.sections;
        let mut digests = Self {
            decorations,
            globals: IdMap::new(module.global_id_count()),
            forward_declared: IdSet::default(),
        };
        for (_, declaration) in module.with_op(&sections.declarations, Op::TypeForwardPointer) {
            digests.forward_declared.insert(declaration.target());
        }
        for &id in sections
            .preamble
            .iter()
            .chain(&sections.debug)
            .chain(&sections.declarations)
        {
            let inst = module.get(id);
            if inst.has_result() {
                // Types can form cycles through these, and which edge points forward is an accident of order.
                let operand = |used| {
                    if digests.is_forward_declared(used) && inst.op.is_type() {
                        1
                    } else {
                        digests.of(used)
                    }
                };
                let own = Digest::of(inst.op.0)
                    .with(digests.of(inst.result_type()))
                    .with_all(inst.operands_with(0, operand));
                digests.globals[id] = own.with(digests.of_decorations(id)).finish();
            }
        }
        digests
    }

    #[inline]
    pub fn of(&self, id: Id) -> u64 {
        self.globals[id]
    }

    pub fn is_forward_declared(&self, pointer: Id) -> bool {
        self.forward_declared.contains(pointer)
    }

    pub fn of_decorations(&self, id: Id) -> u64 {
        self.decorations.digest(id)
    }

    /// A function's opcodes, literals and global operands.
    pub fn of_body(&self, module: &Module, body: &[Id]) -> u64 {
        let code = body
            .iter()
            .filter(|&&id| !module.op(id).is_variable())
            .map(|&id| {
                let inst = module.get(id);
                let digest = Digest::of(inst.op.0)
                    .with(self.of(inst.result_type()))
                    .with(self.of_decorations(id));
                digest
                    .with_all(inst.operands_with(0, |used| self.of(used)))
                    .finish()
            });
        Digest::of(0u32).with_all(code).finish()
    }
}
