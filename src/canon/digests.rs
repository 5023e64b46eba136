//! Content hashes of a module's globals. They owe nothing to numbering, order or names.

use crate::analyses::Decorations;
use crate::hash::Digest;
use crate::spirv::{Id, IdMap, IdSet, Inst, Module, Op};

/// Stands for a forward-declared pointer among a type's operands.
const FORWARD_POINTER_DIGEST: u64 = 1;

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

        for list in [&sections.preamble, &sections.debug, &sections.declarations] {
            for &id in list {
                let inst = module.get(id);
                if inst.has_result() {
                    digests.globals[id] = digests.of_global(id, inst);
                }
            }
        }
        digests
    }

    fn of_global(&self, id: Id, inst: Inst<'_>) -> u64 {
        let operands = inst.operands_with(0, |used| {
            // Types can form cycles through such pointers, and which edge points forward is an
            // accident of order.
            if self.is_forward_declared(used) && inst.op.is_type() {
                FORWARD_POINTER_DIGEST
            } else {
                self.of(used)
            }
        });
        Digest::of(inst.op.0)
            .with(self.of(inst.result_type()))
            .with_all(operands)
            .with(self.of_decorations(id))
            .finish()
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
            .map(|&id| self.of_code(id, module.get(id)));
        Digest::of(0u32).with_all(code).finish()
    }

    fn of_code(&self, id: Id, inst: Inst<'_>) -> u64 {
        Digest::of(inst.op.0)
            .with(self.of(inst.result_type()))
            .with(self.of_decorations(id))
            .with_all(inst.operands_with(0, |used| self.of(used)))
            .finish()
    }
}
