//! Fixed numbers for what nearly every shader declares.

use crate::spirv::{Id, Module, Op, StorageClass};

const IMPORT: u32 = 1;
const VOID: u32 = 2;
const VOID_FUNCTION_TYPE: u32 = 3;
/// The scalars and vectors of each `Scalar`.
const FIRST_VALUE_TYPE: u32 = 8;
/// The pointers to locals of those types.
const FIRST_POINTER_TYPE: u32 = 24;
/// The small unsigned integers, and then the small signed ones.
const FIRST_CONSTANT: u32 = 40;
/// Every fixed number is below this.
pub const END: u32 = FIRST_CONSTANT + 2 * SMALL_INTEGERS;

const SMALL_INTEGERS: u32 = 16;
const MAX_LANES: u32 = 4;

/// The booleans and the 32-bit numbers.
#[derive(Clone, Copy)]
enum Scalar {
    Unsigned,
    Signed,
    Float,
    Bool,
}

pub fn fixed_number(module: &Module, id: Id) -> Option<u32> {
    let inst = module.get(id);
    match (inst.op, inst.operands()) {
        (Op::ExtInstImport, _) => Some(IMPORT),
        (Op::TypeVoid, _) => Some(VOID),
        (Op::TypeFunction, [_]) if inst.uses().all(|result| module.op(result) == Op::TypeVoid) => {
            Some(VOID_FUNCTION_TYPE)
        }
        (Op::TypePointer, _) if inst.storage_class() == StorageClass::Function => {
            Some(FIRST_POINTER_TYPE + value_type_index(module, inst.pointee())?)
        }
        (Op::Constant, &[value @ 0..SMALL_INTEGERS]) => match scalar(module, inst.result_type())? {
            Scalar::Unsigned => Some(FIRST_CONSTANT + value),
            Scalar::Signed => Some(FIRST_CONSTANT + SMALL_INTEGERS + value),
            Scalar::Float | Scalar::Bool => None,
        },
        _ => Some(FIRST_VALUE_TYPE + value_type_index(module, id)?),
    }
}

/// Counts through the scalar types, each followed by its vectors.
fn value_type_index(module: &Module, ty: Id) -> Option<u32> {
    let inst = module.get(ty);
    match (inst.op, inst.component_count()) {
        (Op::TypeVector, lanes @ 2..=MAX_LANES) => {
            let lane = scalar(module, inst.element_type())?;
            Some(lane as u32 * MAX_LANES + lanes - 1)
        }
        _ => Some(scalar(module, ty)? as u32 * MAX_LANES),
    }
}

fn scalar(module: &Module, ty: Id) -> Option<Scalar> {
    let inst = module.get(ty);
    match (inst.op, inst.operands()) {
        (Op::TypeInt, [32, 0]) => Some(Scalar::Unsigned),
        (Op::TypeInt, [32, 1]) => Some(Scalar::Signed),
        (Op::TypeFloat, [32]) => Some(Scalar::Float),
        (Op::TypeBool, _) => Some(Scalar::Bool),
        _ => None,
    }
}
