//! Hides the constants that the passes have put where the validator or a translator refuses them.
//!
//! Such a value usually sits in code that never runs, such as the guarded side of a range check, and is refused there
//! all the same:
//! - an index that is negative (the validator), out of range (naga, and glslang after SPIRV-Cross), or a shader's
//!   64-bit integer (naga);
//! - an Element other than 0 in a chain whose base points at a block (the validator);
//! - an integer divisor with a zero or undefined lane (naga).
//!
//! The translators see through copies and glslang folds arithmetic, so the value goes through a local of its own. A
//! second run forwards it and hides it again.

use crate::maps::{Decorations, Traits};
use crate::spirv::{Capability, Decoration, Id, Module, Op, StorageClass};

/// How many copies, constructs and inserts are searched for a constant.
const MAX_DEPTH: usize = 4;
const MAX_LANES: usize = 4;

/// An instruction, and one of its operands.
type Use = (Id, usize);

/// The refused operands of the input, sorted. Hiding those would only make the module larger.
pub struct RefusedConstants(Vec<Use>);

impl RefusedConstants {
    pub fn in_input(module: &Module, decorations: &Decorations) -> Self {
        let mut uses = Finder::new(module, decorations).refused_uses();
        // The validator does not see through a copy, and the passes may remove it.
        uses.retain(|&(user, operand)| module.op(module.get(user).id(operand)) != Op::CopyObject);
        uses.sort_unstable();
        Self(uses)
    }

    pub fn hide_new_ones(&self, module: &mut Module, decorations: &Decorations) {
        let mut uses = Finder::new(module, decorations).refused_uses();
        uses.retain(|found| self.0.binary_search(found).is_err());
        if uses.is_empty() {
            return;
        }
        let (mut uses, mut pointer_types) = (uses.into_iter().peekable(), Vec::new());
        module.edit_bodies(|module, body| {
            let mut locals = Vec::new();
            for user in std::mem::take(body) {
                while let Some((_, operand)) = uses.next_if(|found| found.0 == user) {
                    let value = module.resolve(module.get(user).id(operand));
                    let ty = module.resolve(module.type_of(value));
                    let pointer = local_pointer_type(module, ty, &mut pointer_types);
                    let local = module.create(Op::Variable, pointer, &[StorageClass::Function.0]);
                    let store = module.create(Op::Store, Id::NONE, &[local.word(), value.word()]);
                    let load = module.create(Op::Load, ty, &[local.word()]);
                    module.set_id(user, operand, load);
                    locals.push(local);
                    body.extend([store, load]);
                }
                body.push(user);
            }
            let opening = &body[..module.opening_length(body)];
            let last = opening.iter().rposition(|&id| module.op(id).is_variable());
            let at = last.or(opening.iter().position(|&id| module.op(id) == Op::Label)).map_or(0, |at| at + 1);
            body.splice(at..at, locals);
        });
    }
}

/// `known` spares a search of the declarations for each use. It holds only integer scalars and vectors, so it is short.
fn local_pointer_type(module: &mut Module, pointee: Id, known: &mut Vec<Id>) -> Id {
    let operands = [StorageClass::Function.0, pointee.word()];
    let find = |list| module.with_op(list, Op::TypePointer).find(|(_, ty)| ty.operands() == operands).map(|(id, _)| id);
    if let Some(pointer) = find(known) {
        return pointer;
    }
    let pointer =
        find(&module.sections.declarations).unwrap_or_else(|| module.declare(Op::TypePointer, Id::NONE, &operands));
    known.push(pointer);
    pointer
}

struct Finder<'a> {
    module: &'a Module,
    decorations: &'a Decorations,
    is_kernel: bool,
}

impl<'a> Finder<'a> {
    fn new(module: &'a Module, decorations: &'a Decorations) -> Self {
        Self { module, decorations, is_kernel: module.has_capability(Capability::Kernel) }
    }

    /// In the order of the code.
    fn refused_uses(&self) -> Vec<Use> {
        let (module, mut uses) = (self.module, Vec::new());
        for id in module.sections.code() {
            match module.op(id) {
                Op::AccessChain | Op::InBoundsAccessChain => self.check_indices(id, 1, &mut uses),
                Op::PtrAccessChain | Op::InBoundsPtrAccessChain => {
                    let steps = self.scalar(self.operand(id, 1)).is_some_and(|element| element != 0);
                    uses.extend((steps && self.is_block(module.pointee_of(self.operand(id, 0)))).then_some((id, 1)));
                    self.check_indices(id, 2, &mut uses);
                }
                op @ (Op::VectorExtractDynamic | Op::VectorInsertDynamic) => {
                    let at = if op == Op::VectorExtractDynamic { 1 } else { 2 };
                    let vector = module.type_of(self.operand(id, 0));
                    uses.extend(self.is_refused_index(vector, self.operand(id, at)).then_some((id, at)));
                }
                Op::UDiv | Op::SDiv | Op::UMod | Op::SRem | Op::SMod => {
                    let is_numeric = matches!(module.op(module.type_of(id)), Op::TypeInt | Op::TypeVector);
                    uses.extend((is_numeric && self.has_zero_lane(self.operand(id, 1), MAX_DEPTH)).then_some((id, 1)));
                }
                _ => {}
            }
        }
        uses
    }

    /// Replacements may be pending.
    fn operand(&self, id: Id, operand: usize) -> Id {
        self.module.resolve(self.module.get(id).id(operand))
    }

    fn check_indices(&self, chain: Id, first: usize, uses: &mut Vec<Use>) {
        let module = self.module;
        let mut ty = module.pointee_of(self.operand(chain, 0));
        for at in first..module.get(chain).operands().len() {
            let index = self.operand(chain, at);
            let member = if module.op(ty) == Op::TypeStruct {
                module.get(index).literal(0)
            } else {
                uses.extend(self.is_refused_index(ty, index).then_some((chain, at)));
                0
            };
            ty = module.member_type(ty, member);
        }
    }

    /// The bits of an integer constant, or of a copy of one.
    fn scalar(&self, mut value: Id) -> Option<u64> {
        for _ in 0..MAX_DEPTH {
            if self.module.op(value) != Op::CopyObject {
                break;
            }
            value = self.operand(value, 0);
        }
        self.module.bits(value)
    }

    fn is_refused_index(&self, composite: Id, index: Id) -> bool {
        let (module, ty) = (self.module, self.module.get(composite));
        let (Some(bits), Some(width)) = (self.scalar(index), module.width(module.type_of(index))) else { return false };
        let length = match ty.op {
            // glslang holds an index to the default length.
            Op::TypeArray if module.op(ty.id(1)) == Op::SpecConstant => Some(module.get(ty.id(1)).literal(0)),
            _ => module.member_count(composite),
        };
        // Indices are read as signed, whatever their type.
        bits >> (width - 1) == 1
            || length.is_some_and(|length| bits >= length.into())
            || (width > 32 && !self.is_kernel)
    }

    fn is_block(&self, ty: Id) -> bool {
        let says_so = |id| matches!(self.module.get(id).decoration(), Some((Decoration::Block, _)));
        self.decorations.traits(ty).any(Traits::BUFFER_BLOCK | Traits::GROUPED) || self.decorations.of(ty).any(says_so)
    }

    fn has_zero_lane(&self, value: Id, depth: usize) -> bool {
        let inst = self.module.get(value);
        let is_zero = |part| depth > 0 && self.has_zero_lane(self.module.resolve(part), depth - 1);
        match inst.op {
            Op::Undef | Op::ConstantNull => true,
            Op::Constant => self.module.bits(value) == Some(0),
            Op::ConstantComposite | Op::SpecConstantComposite | Op::CompositeConstruct => {
                inst.ids_from(0).take(MAX_LANES).any(is_zero)
            }
            Op::CopyObject | Op::CompositeInsert => is_zero(inst.id(0)),
            _ => false,
        }
    }
}
