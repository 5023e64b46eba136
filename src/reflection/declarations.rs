//! What each type and constant is, whatever its id and its name.

use std::sync::Arc;

use super::annotations::{self, Annotations, Target};
use super::{globals, spelling};
use crate::hash::Digest;
use crate::spirv::{Decoration, Id, IdMap, Inst, Module, Op};

#[derive(Clone, Default)]
pub struct Declaration {
    /// A hash of its opcode and operands. A specialization constant goes by its `SpecId`.
    pub digest: u64,
    /// Like `digest`, with the offsets, strides and other qualifiers of a type and its members.
    pub layout: u64,
    /// Such as `f32x4` or `0.5`. It is cut short if it is long.
    pub text: Arc<str>,
}

/// What is referred to before its declaration, as a forward pointer is, reads as the default.
#[derive(Default)]
pub struct Declarations(IdMap<Declaration>);

impl Declarations {
    pub fn new(module: &Module, annotations: &Annotations<'_>) -> Self {
        let mut declarations = Self::default();
        for (id, inst) in globals(module) {
            if inst.has_result() && !inst.op.is_extended() {
                declarations.0[id] = declarations.describe(module, annotations, id);
            }
        }
        declarations
    }

    pub fn get(&self, id: Id) -> &Declaration {
        &self.0[id]
    }

    fn describe(&self, module: &Module, annotations: &Annotations<'_>, id: Id) -> Declaration {
        let inst = module.get(id);
        let start = Digest::of(inst.op.0).with(self.get(inst.result_type()).digest);
        if let Some(spec_id) = annotations.number(id, Decoration::SpecId) {
            let digest = Digest::of(spec_id).finish();
            return Declaration {
                digest,
                layout: digest,
                text: format!("SpecId {spec_id}").into(),
            };
        }

        let operands = inst.operands_with(0, |used| self.get(used).digest);
        Declaration {
            digest: start.with_all(operands).finish(),
            layout: self.layout(annotations, id, inst),
            text: spelling::of(module, self, inst).into(),
        }
    }

    fn layout(&self, annotations: &Annotations<'_>, id: Id, inst: Inst<'_>) -> u64 {
        // A buffer address may refer back to its holder, so only `members.rs` follows it.
        if inst.op == Op::TypePointer {
            return Declaration::default().layout;
        }
        let mut layout = Digest::of(inst.op.0)
            .with_all(inst.operands_with(0, |used| self.get(used).layout))
            .with(annotations::digest(annotations.qualifiers(id)));
        if inst.op == Op::TypeStruct {
            for member in 0..inst.operands().len() as u32 {
                let qualifiers = annotations.qualifiers(Target::member(id, member));
                layout = layout.with(annotations::digest(qualifiers));
            }
        }
        layout.finish()
    }
}
