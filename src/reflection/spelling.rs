//! Types, constants and decorations as short texts.

use super::annotations::Applied;
use super::declarations::Declarations;
use super::text;
use crate::spirv::{Id, Inst, Module, Op, StorageClass};

/// A text is made of its operands' texts, so without a limit it could double at each level.
const MAX_CHARS: usize = 60;

/// A type or a constant, whose operands are in `declarations` already.
pub fn of(module: &Module, declarations: &Declarations, inst: Inst<'_>) -> String {
    let whole = if inst.op.is_type() {
        of_type(declarations, inst)
    } else {
        of_constant(module, declarations, inst)
    };
    match whole.char_indices().nth(MAX_CHARS) {
        Some((end, _)) => format!("{}...", &whole[..end]),
        None => whole,
    }
}

fn of_type(declarations: &Declarations, ty: Inst<'_>) -> String {
    let element = &declarations.get(ty.element_type()).text;
    match ty.op {
        Op::TypeBool => "bool".into(),
        Op::TypeInt if ty.is_signed() => format!("i{}", ty.bit_width()),
        Op::TypeInt => format!("u{}", ty.bit_width()),
        Op::TypeFloat => format!("f{}", ty.bit_width()),
        Op::TypeVector | Op::TypeMatrix => format!("{element}x{}", ty.component_count()),
        Op::TypeArray => format!("{element}[{}]", declarations.get(ty.array_length()).text),
        Op::TypeRuntimeArray => format!("{element}[]"),
        Op::TypeStruct => "struct".into(),
        Op::TypePointer if ty.storage_class() == StorageClass::PhysicalStorageBuffer => {
            "buffer address".into()
        }
        Op::TypeImage => of_image(element, ty),
        Op::TypeSampler => "sampler".into(),
        Op::TypeSampledImage => format!("sampled {element}"),
        op => op.name().trim_start_matches("OpType").into(),
    }
}

fn of_image(sampled_type: &str, image: Inst<'_>) -> String {
    const DIMENSIONS: [&str; 7] = ["1D", "2D", "3D", "cube", "rect", "buffer", "subpass"];
    const DEPTH: u32 = 1;
    const STORAGE: u32 = 2;
    const UNKNOWN_FORMAT: u32 = 0;

    let [dim, depth, arrayed, multisampled, sampled, format] =
        [1, 2, 3, 4, 5, 6].map(|operand| image.literal(operand));
    let mut text = String::from(*DIMENSIONS.get(dim as usize).unwrap_or(&"tile"));
    for (applies, word) in [
        (depth == DEPTH, " depth"),
        (arrayed != 0, " array"),
        (multisampled != 0, " multisampled"),
        (sampled == STORAGE, " storage"),
    ] {
        if applies {
            text += word;
        }
    }
    text += &format!(" image of {sampled_type}");
    if format != UNKNOWN_FORMAT {
        text += &format!(" in format {format}");
    }
    text
}

/// A specialization constant gives its default.
pub fn of_constant(module: &Module, declarations: &Declarations, constant: Inst<'_>) -> String {
    match constant.op {
        Op::ConstantTrue | Op::SpecConstantTrue => "true".into(),
        Op::ConstantFalse | Op::SpecConstantFalse => "false".into(),
        Op::ConstantNull => "null".into(),
        Op::Constant | Op::SpecConstant => {
            of_number(module.get(constant.result_type()), constant.value())
        }
        Op::ConstantComposite | Op::SpecConstantComposite => {
            format!("({})", list(declarations, constant.ids_from(0)))
        }
        Op::String => format!("{:?}", text(constant, 0)),
        op => op.name().into(),
    }
}

pub fn list(declarations: &Declarations, ids: impl Iterator<Item = Id>) -> String {
    let shown = ids.take(MAX_CHARS);
    let texts: Vec<&str> = shown.map(|id| &*declarations.get(id).text).collect();
    texts.join(", ")
}

fn of_number(ty: Inst<'_>, bits: u64) -> String {
    let has_other_encoding = ty.operands().len() > 1;
    match (ty.op, ty.bit_width()) {
        (Op::TypeInt, 64) if ty.is_signed() => (bits as i64).to_string(),
        // A narrower literal is extended to a whole word.
        (Op::TypeInt, _) if ty.is_signed() => (bits as i32).to_string(),
        (Op::TypeInt, _) => bits.to_string(),
        (Op::TypeFloat, 64) => format!("{:?}", f64::from_bits(bits)),
        (Op::TypeFloat, 32) => format!("{:?}", f32::from_bits(bits as u32)),
        (Op::TypeFloat, 16) if !has_other_encoding => {
            format!("{:?}", half::f16::from_bits(bits as u16))
        }
        _ => format!("{bits:#x}"),
    }
}

/// Such as `Offset 16`.
pub fn of_decoration((decoration, parameters): Applied<'_>) -> String {
    let mut text = decoration.to_string();
    for parameter in parameters {
        text += &format!(" {parameter}");
    }
    text
}
