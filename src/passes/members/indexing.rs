//! Follows the indices of an access chain, an extract or an insert through the types.

use crate::spirv::{Id, Module, Op};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum IndexingKind {
    /// Its base is a pointer, and its indices are ids.
    Chain,
    Extract,
    Insert,
}

/// An instruction that picks a part of a composite, perhaps inside an `OpSpecConstantOp`.
#[derive(Clone, Copy)]
pub struct Indexing {
    pub id: Id,
    pub kind: IndexingKind,
    /// The operand that holds the composite or the pointer to it. The indices follow.
    base_operand: usize,
}

/// An index that picks a member of a struct.
#[derive(Clone, Copy)]
pub struct Step {
    pub struct_type: Id,
    pub member: u32,
    /// The operand that holds the index.
    pub operand: usize,
}

impl Indexing {
    #[inline]
    pub fn of(module: &Module, id: Id) -> Option<Self> {
        let (op, first_operand) = module.get(id).operation();
        let (kind, base_operand) = match op {
            Op::CompositeExtract => (IndexingKind::Extract, first_operand),
            Op::CompositeInsert => (IndexingKind::Insert, first_operand + 1),
            _ if op.is_access_chain() => (IndexingKind::Chain, first_operand),
            _ => return None,
        };
        Some(Self {
            id,
            kind,
            base_operand,
        })
    }

    pub fn base(self, module: &Module) -> Id {
        module.get(self.id).id(self.base_operand)
    }

    /// Visits each struct that the indices pass through, the outermost first.
    pub fn for_each_step(self, module: &Module, mut visit: impl FnMut(Step)) {
        let inst = module.get(self.id);
        let is_chain = self.kind == IndexingKind::Chain;
        let mut ty = if is_chain {
            module.pointee_of(self.base(module))
        } else {
            module.type_of(self.base(module))
        };

        for operand in self.base_operand + 1..inst.operands().len() {
            let member = if is_chain {
                module.bits(inst.id(operand)).unwrap_or(0) as u32
            } else {
                inst.literal(operand)
            };
            if module.op(ty) == Op::TypeStruct {
                visit(Step {
                    struct_type: ty,
                    member,
                    operand,
                });
            }
            ty = module.member_type(ty, member);
        }
    }
}
