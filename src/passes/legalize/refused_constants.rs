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

use super::{ReadInput, Use};
use crate::analyses::{Decorations, Traits};
use crate::editor::{Editor, Origin};
use crate::hash::Set;
use crate::spirv::{Capability, Decoration, Id, Module, Op};

/// How many copies, constructs and inserts are searched for a constant.
const MAX_DEPTH: usize = 4;
const MAX_LANES: usize = 4;

pub fn hide_new_ones(editor: &mut Editor<'_>, read_input: ReadInput<'_>) {
    let mut uses = Finder::new(editor, editor.decorations()).refused_uses();
    if uses.is_empty() {
        return;
    }
    let input = read_input();
    // The validator does not see through a copy, and the passes may have removed it.
    let was_bare = |&(user, operand): &Use| input.op(input.get(user).id(operand)) != Op::CopyObject;
    let old: Set<Use> = Finder::new(&input, &Decorations::new(&input))
        .refused_uses()
        .into_iter()
        .filter(was_bare)
        .collect();
    uses.retain(|found| !old.contains(found));
    let mut uses = uses.into_iter().peekable();
    editor.edit_functions(|editor, body| {
        for (position, &user) in body.iter().enumerate() {
            while let Some((_, operand)) = uses.next_if(|found| found.0 == user) {
                let (value, origin) = (editor.get(user).id(operand), Origin::Serves(user));
                let local = editor.add_local(origin, editor.type_of(value));
                editor.insert(
                    position,
                    origin,
                    Op::Store,
                    Id::NONE,
                    &[local.word(), value.word()],
                );
                let load = editor.insert(
                    position,
                    origin,
                    Op::Load,
                    editor.type_of(value),
                    &[local.word()],
                );
                editor.set_operand(user, operand, load);
            }
        }
    });
}

struct Finder<'a> {
    module: &'a Module,
    decorations: &'a Decorations,
    is_kernel: bool,
}

impl<'a> Finder<'a> {
    fn new(module: &'a Module, decorations: &'a Decorations) -> Self {
        Self {
            module,
            decorations,
            is_kernel: module.has_capability(Capability::Kernel),
        }
    }

    /// Lists them in the order of the code.
    fn refused_uses(&self) -> Vec<Use> {
        let (module, mut uses) = (self.module, Vec::new());
        module.sections.code().for_each(|id| match module.op(id) {
            Op::AccessChain | Op::InBoundsAccessChain => self.check_indices(id, 1, &mut uses),
            Op::PtrAccessChain | Op::InBoundsPtrAccessChain => {
                const ELEMENT: usize = 1;
                let chain = module.get(id);
                let steps = self
                    .scalar(chain.id(ELEMENT))
                    .is_some_and(|element| element != 0);
                uses.extend(
                    (steps && self.is_block(module.pointee_of(chain.pointer())))
                        .then_some((id, ELEMENT)),
                );
                self.check_indices(id, ELEMENT + 1, &mut uses);
            }
            Op::VectorExtractDynamic | Op::VectorInsertDynamic => {
                let inst = module.get(id);
                let is_refused =
                    self.is_refused_index(module.type_of(inst.composite()), inst.dynamic_index());
                uses.extend(is_refused.then(|| (id, inst.operands().len() - 1)));
            }
            Op::UDiv | Op::SDiv | Op::UMod | Op::SRem | Op::SMod => {
                const DIVISOR: usize = 1;
                let is_numeric =
                    matches!(module.op(module.type_of(id)), Op::TypeInt | Op::TypeVector);
                let is_refused =
                    is_numeric && self.has_zero_lane(module.get(id).id(DIVISOR), MAX_DEPTH);
                uses.extend(is_refused.then_some((id, DIVISOR)));
            }
            _ => {}
        });
        uses
    }

    fn check_indices(&self, chain: Id, first: usize, uses: &mut Vec<Use>) {
        let module = self.module;
        let mut ty = module.pointee_of(module.get(chain).pointer());
        for at in first..module.get(chain).operands().len() {
            let index = module.get(chain).id(at);
            let member = if module.op(ty) == Op::TypeStruct {
                module.get(index).value() as u32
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
            value = self.module.get(value).operand();
        }
        self.module.bits(value)
    }

    fn is_refused_index(&self, composite: Id, index: Id) -> bool {
        let (module, ty) = (self.module, self.module.get(composite));
        let (Some(bits), Some(width)) = (self.scalar(index), module.width(module.type_of(index)))
        else {
            return false;
        };
        let length = match ty.op {
            // glslang holds an index to the default length.
            Op::TypeArray if module.op(ty.array_length()) == Op::SpecConstant => {
                Some(module.get(ty.array_length()).value() as u32)
            }
            _ => module.member_count(composite),
        };
        // Indices are read as signed, whatever their type.
        bits >> (width - 1) == 1
            || length.is_some_and(|length| bits >= length.into())
            || (width > 32 && !self.is_kernel)
    }

    fn is_block(&self, ty: Id) -> bool {
        let says_so = |id| {
            matches!(
                self.module.get(id).decoration(),
                Some((Decoration::Block, _))
            )
        };
        self.decorations
            .traits(ty)
            .any(Traits::BUFFER_BLOCK | Traits::GROUPED)
            || self.decorations.of(ty).any(says_so)
    }

    fn has_zero_lane(&self, value: Id, depth: usize) -> bool {
        let inst = self.module.get(value);
        let is_zero = |part| depth > 0 && self.has_zero_lane(part, depth - 1);
        match inst.op {
            Op::Undef | Op::ConstantNull => true,
            Op::Constant => self.module.bits(value) == Some(0),
            Op::ConstantComposite | Op::SpecConstantComposite | Op::CompositeConstruct => {
                inst.ids_from(0).take(MAX_LANES).any(is_zero)
            }
            Op::CopyObject => is_zero(inst.operand()),
            Op::CompositeInsert => is_zero(inst.object()),
            _ => false,
        }
    }
}
