//! What a module's types and constants say.

use super::grammar::Class;
use super::{BuiltIn, Decoration, Id, Module, Op, StorageClass};

impl Module {
    /// How many members a composite type has, unless that can be specialized or is up to the
    /// device.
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
        let inst = self.get(ty);
        if inst.op == Op::TypeStruct {
            inst.id(index as usize)
        } else {
            inst.element_type()
        }
    }

    /// The member of `ty` that `index` is sure to pick.
    pub fn constant_index(&self, ty: Id, index: Id) -> Option<u32> {
        let index = u32::try_from(self.integer(index)?).ok()?;
        let count = self.member_count(ty)?;
        (index < count).then_some(index)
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

    /// The opcode and the operands of a boolean, integer or float constant. The bits beyond its
    /// width are ignored.
    pub fn scalar_words(&self, ty: Id, bits: u64) -> (Op, Vec<u32>) {
        let ty = self.get(ty);
        if ty.op == Op::TypeBool {
            let op = match zero_extend(bits, 1) {
                0 => Op::ConstantFalse,
                _ => Op::ConstantTrue,
            };
            return (op, Vec::new());
        }

        let width = ty.bit_width().clamp(1, 64);
        let bits = if ty.op == Op::TypeInt && ty.is_signed() {
            sign_extend(bits, width) as u64
        } else {
            zero_extend(bits, width)
        };
        let low = bits as u32;
        let high = (bits >> 32) as u32;
        if width > 32 {
            (Op::Constant, vec![low, high])
        } else {
            (Op::Constant, vec![low])
        }
    }

    /// The bits in an integer type, up to 64, and 1 for a boolean.
    pub fn width(&self, ty: Id) -> Option<u32> {
        match self.op(ty) {
            Op::TypeBool => Some(1),
            Op::TypeInt => {
                let width = self.get(ty).bit_width();
                (1..=64).contains(&width).then_some(width)
            }
            _ => None,
        }
    }

    /// How many words a literal of an integer type takes.
    pub(super) fn literal_width_of(&self, ty: Id) -> Option<usize> {
        if self.op(ty) != Op::TypeInt {
            return None;
        }
        Some(self.get(ty).bit_width().div_ceil(u32::BITS) as usize)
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
        let width = self.width(constant.result_type())?;
        Some(zero_extend(bits, width))
    }

    /// The value of an integer constant that cannot be specialized, sign-extended if its type is
    /// signed.
    pub fn integer(&self, id: Id) -> Option<i128> {
        let bits = self.bits(id)?;
        let ty = self.get(self.type_of(id));
        if ty.op != Op::TypeInt {
            return None;
        }
        if ty.is_signed() {
            Some(sign_extend(bits, ty.bit_width()).into())
        } else {
            Some(bits.into())
        }
    }

    /// The decorations that make a constant the `WorkgroupSize` built-in. A linked module can have
    /// several.
    pub fn workgroup_size_decorations(&self) -> Vec<Id> {
        let annotations = self.sections.annotations.iter().copied();
        annotations
            .filter(|&id| self.is_workgroup_size_decoration(id))
            .collect()
    }

    fn is_workgroup_size_decoration(&self, id: Id) -> bool {
        let inst = self.get(id);
        inst.decoration() == Some((Decoration::BuiltIn, &[BuiltIn::WorkgroupSize.0]))
            && self.op(inst.target()).class() == Class::Constant
    }
}

/// The low `width` bits as an unsigned number. `width` is from 1 to 64.
fn zero_extend(bits: u64, width: u32) -> u64 {
    let excess = u64::BITS - width;
    bits & (u64::MAX >> excess)
}

/// The low `width` bits as a signed number. `width` is from 1 to 64.
fn sign_extend(bits: u64, width: u32) -> i64 {
    let excess = u64::BITS - width;
    ((bits << excess) as i64) >> excess
}
