//! Hides the constants that the passes have put where the validator or a translator refuses them.
//!
//! Such a value usually sits in code that never runs, such as the guarded side of a range check,
//! and is refused there all the same. The validator refuses a negative index, and an Element other
//! than 0 in a chain whose base points at a block. `workarounds` has the indices and divisors that
//! the translators refuse.
//!
//! The translators see through copies and glslang folds arithmetic, so the value goes through a
//! local of its own. A second run forwards it and hides it again.

use super::uses::{self, Use};
use crate::analyses::{Decorations, Traits};
use crate::editor::{Editor, Origin};
use crate::hash::Set;
use crate::spirv::{Capability, Decoration, Id, Module, Op};
use crate::workarounds::{naga, spirv_cross};

/// How many copies are searched for a constant.
const MAX_COPIES: usize = 4;

/// The operand of an `OpAccessChain` at which its indices start.
const FIRST_INDEX: usize = 1;
/// The Element operand of an `OpPtrAccessChain`, which its indices follow.
const ELEMENT: usize = 1;
const DIVISOR: usize = 1;

pub fn hide_constants(editor: &mut Editor<'_>) {
    let mut found = refused_uses(editor, editor.decorations());
    if found.is_empty() {
        return;
    }

    let input = editor.read_input();
    let in_input: Set<Use> = refused_uses(&input, &Decorations::new(&input))
        .into_iter()
        .filter(|&one| !is_hidden_from_validator(&input, one))
        .collect();
    found.retain(|one| !in_input.contains(one));
    uses::redirect(editor, found, pass_through_local);
}

/// The validator does not see through a copy. It accepted such an input, but may refuse the output
/// if the passes have removed the copy.
fn is_hidden_from_validator(module: &Module, refused: Use) -> bool {
    module.op(refused.value(module)) == Op::CopyObject
}

fn pass_through_local(editor: &mut Editor<'_>, position: usize, origin: Origin, value: Id) -> Id {
    let ty = editor.type_of(value);
    let local = editor.add_local(origin, ty);
    let store_operands = [local.word(), value.word()];
    editor.insert(position, origin, Op::Store, Id::NONE, &store_operands);
    editor.insert(position, origin, Op::Load, ty, &[local.word()])
}

/// The uses of constants that would be refused, in the order of the code.
fn refused_uses(module: &Module, decorations: &Decorations) -> Vec<Use> {
    let mut finder = Finder {
        module,
        decorations,
        is_kernel: module.has_capability(Capability::Kernel),
        found: Vec::new(),
    };
    for function in &module.sections.functions {
        for &id in &function.body {
            finder.check(id);
        }
    }
    finder.found
}

struct Finder<'a> {
    module: &'a Module,
    decorations: &'a Decorations,
    is_kernel: bool,
    found: Vec<Use>,
}

impl Finder<'_> {
    #[inline]
    fn check(&mut self, id: Id) {
        match self.module.op(id) {
            Op::AccessChain | Op::InBoundsAccessChain => self.check_indices(id, FIRST_INDEX),
            Op::PtrAccessChain | Op::InBoundsPtrAccessChain => {
                if self.steps_over_block(id) {
                    self.refuse(id, ELEMENT);
                }
                self.check_indices(id, ELEMENT + 1);
            }
            Op::VectorExtractDynamic | Op::VectorInsertDynamic => {
                let inst = self.module.get(id);
                let vector_type = self.module.type_of(inst.composite());
                if self.is_refused_index(vector_type, inst.dynamic_index()) {
                    self.refuse(id, inst.operands().len() - 1);
                }
            }
            Op::UDiv | Op::SDiv | Op::UMod | Op::SRem | Op::SMod
                if self.has_refused_divisor(id) =>
            {
                self.refuse(id, DIVISOR);
            }
            _ => {}
        }
    }

    fn refuse(&mut self, user: Id, operand: usize) {
        self.found.push(Use { user, operand });
    }

    fn check_indices(&mut self, id: Id, first_index: usize) {
        let module = self.module;
        let chain = module.get(id);
        let mut ty = module.pointee_of(chain.pointer());
        for operand in first_index..chain.operands().len() {
            let index = chain.id(operand);
            if module.op(ty) == Op::TypeStruct {
                ty = module.member_type(ty, module.get(index).value() as u32);
                continue;
            }
            if self.is_refused_index(ty, index) {
                self.refuse(id, operand);
            }
            ty = module.get(ty).element_type();
        }
    }

    fn is_refused_index(&self, composite_type: Id, index: Id) -> bool {
        let Some(bits) = self.constant_bits(index) else {
            return false;
        };
        let Some(width) = self.module.width(self.module.type_of(index)) else {
            return false;
        };
        is_negative(bits, width)
            || naga::refuses_index(self.module, composite_type, bits)
            || naga::refuses_index_width(width, self.is_kernel)
            || spirv_cross::refuses_index(self.module, composite_type, bits)
    }

    /// The validator refuses a constant Element other than 0 if the chain's base points at a block.
    fn steps_over_block(&self, id: Id) -> bool {
        let chain = self.module.get(id);
        let element = self.constant_bits(chain.id(ELEMENT));
        element.is_some_and(|element| element != 0)
            && self.may_be_block(self.module.pointee_of(chain.pointer()))
    }

    fn may_be_block(&self, ty: Id) -> bool {
        let traits = self.decorations.traits(ty);
        if traits.any(Traits::BUFFER_BLOCK | Traits::GROUPED) {
            return true;
        }
        self.decorations.of(ty).any(|id| {
            let decoration = self.module.get(id).decoration();
            matches!(decoration, Some((Decoration::Block, _)))
        })
    }

    fn has_refused_divisor(&self, id: Id) -> bool {
        let division = self.module.get(id);
        naga::refuses_divisor(self.module, division.result_type(), division.id(DIVISOR))
    }

    /// The bits of an integer constant, or of a copy of one.
    fn constant_bits(&self, mut value: Id) -> Option<u64> {
        for _ in 0..MAX_COPIES {
            if self.module.op(value) != Op::CopyObject {
                break;
            }
            value = self.module.get(value).operand();
        }
        self.module.bits(value)
    }
}

/// The validator refuses a negative index, and reads every index as signed.
fn is_negative(index: u64, width: u32) -> bool {
    let sign_bit = 1 << (width - 1);
    index & sign_bit != 0
}
