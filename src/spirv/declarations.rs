//! What a module's types and constants say.

use super::grammar::Class;
use super::{BuiltIn, Decoration, Id, Module, Op, StorageClass};

impl Module {
    /// How many members a composite type has, unless that can be specialized or is up to the device.
    pub fn member_count(&self, ty: Id) -> Option<u32> {
        let inst = self.get(ty);
        match inst.op {
            Op::TypeVector | Op::TypeMatrix => Some(inst.component_count()),
            Op::TypeArray => self.integer(inst.array_length())?.try_into().ok(),
            Op::TypeStruct => Some(inst.operands().len() as u32),
            _ => None,
        }
    }

    pub fn member_type(&self, ty: Id, index: u32) -> Id {
        self.get(ty).id(if self.op(ty) == Op::TypeStruct {
            index as usize
        } else {
            0
        })
    }

    /// The member of `ty` that `index` is sure to pick.
    pub fn constant_index(&self, ty: Id, index: Id) -> Option<u32> {
        u32::try_from(self.integer(index)?)
            .ok()
            .filter(|&index| Some(index) < self.member_count(ty))
    }

    /// The component type of a vector type, and any other type itself.
    pub fn lane_type(&self, ty: Id) -> Id {
        if self.op(ty) == Op::TypeVector {
            self.get(ty).element_type()
        } else {
            ty
        }
    }

    pub fn is_scalar_type(&self, ty: Id) -> bool {
        matches!(self.op(ty), Op::TypeBool | Op::TypeInt | Op::TypeFloat)
    }

    /// A constant that cannot be specialized.
    pub fn is_fixed_constant(&self, id: Id) -> bool {
        matches!(
            self.op(id),
            Op::ConstantTrue
                | Op::ConstantFalse
                | Op::Constant
                | Op::ConstantComposite
                | Op::ConstantNull
        )
    }

    pub fn is_global_variable(&self, id: Id) -> bool {
        self.op(id).is_variable() && self.get(id).storage_class() != StorageClass::Function
    }

    /// The opcode and the operands of a boolean, integer or float constant. The bits beyond its width are ignored.
    pub fn scalar_words(&self, ty: Id, bits: u64) -> (Op, Vec<u32>) {
        let ty = self.get(ty);
        if ty.op == Op::TypeBool {
            return (
                if bits & 1 == 1 {
                    Op::ConstantTrue
                } else {
                    Op::ConstantFalse
                },
                Vec::new(),
            );
        }
        let (excess, is_signed) = (
            64 - ty.bit_width().clamp(1, 64),
            ty.op == Op::TypeInt && ty.is_signed(),
        );
        let bits = if is_signed {
            ((bits << excess) as i64 >> excess) as u64
        } else {
            bits << excess >> excess
        };
        (
            Op::Constant,
            [bits as u32, (bits >> 32) as u32][..if excess < 32 { 2 } else { 1 }].to_vec(),
        )
    }

    /// The bits in an integer type, up to 64, and 1 for a boolean.
    pub fn width(&self, ty: Id) -> Option<u32> {
        match self.op(ty) {
            Op::TypeBool => Some(1),
            Op::TypeInt => Some(self.get(ty).bit_width()).filter(|width| (1..=64).contains(width)),
            _ => None,
        }
    }

    /// How many words a literal of an integer type takes.
    pub(super) fn literal_width_of(&self, ty: Id) -> Option<usize> {
        (self.op(ty) == Op::TypeInt).then(|| (self.get(ty).bit_width() as usize).div_ceil(32))
    }

    /// An integer or boolean constant that cannot be specialized, zero-extended.
    pub fn bits(&self, id: Id) -> Option<u64> {
        let constant = self.get(id);
        let bits = match constant.op {
            Op::ConstantTrue => 1,
            Op::ConstantFalse | Op::ConstantNull => 0,
            Op::Constant => constant.value(),
            _ => return None,
        };
        Some(bits & u64::MAX >> (64 - self.width(constant.result_type())?))
    }

    /// The value of an integer constant that cannot be specialized, sign-extended if its type is signed.
    pub fn integer(&self, id: Id) -> Option<i128> {
        let (bits, ty) = (self.bits(id)?, self.get(self.type_of(id)));
        let excess = (ty.op == Op::TypeInt).then(|| 64 - ty.bit_width())?;
        Some(if ty.is_signed() {
            ((bits << excess) as i64 >> excess).into()
        } else {
            bits.into()
        })
    }

    /// The decorations that make a constant the `WorkgroupSize` built-in. A linked module can have several.
    pub fn workgroup_size_decorations(&self) -> Vec<Id> {
        let is_wanted = |&id: &Id| {
            let inst = self.get(id);
            inst.decoration() == Some((Decoration::BuiltIn, &[BuiltIn::WorkgroupSize.0]))
                && self.op(inst.target()).class() == Class::Constant
        };
        self.sections
            .annotations
            .iter()
            .copied()
            .filter(is_wanted)
            .collect()
    }
}
