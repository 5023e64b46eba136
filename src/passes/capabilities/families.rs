//! Removes the capabilities for kinds of number and of image that the module does not have.
//!
//! Only those in the table go. Each of them allows certain types or instructions and has no other effect, so a driver
//! behaves the same without it. The members of a family imply each other, so they go together or not at all.

use crate::editor::Editor;
use crate::spirv::{Capability as C, Id, Module, Op};

struct Family {
    capabilities: &'static [C],
    extension: Option<&'static [u8]>,
    is_needed: fn(&Module) -> bool,
}

const FAMILIES: &[Family] = &[
    family(&[C::Float64], |module| {
        has_number(module, Op::TypeFloat, 64)
    }),
    family(&[C::Float16], |module| {
        has_number(module, Op::TypeFloat, 16)
    }),
    family(&[C::Int64, C::Int64Atomics], |module| {
        has_number(module, Op::TypeInt, 64)
    }),
    family(&[C::Int16], |module| has_number(module, Op::TypeInt, 16)),
    family(&[C::Int8], |module| has_number(module, Op::TypeInt, 8)),
    Family {
        capabilities: &[
            C::StorageBuffer16BitAccess,
            C::UniformAndStorageBuffer16BitAccess,
            C::StoragePushConstant16,
            C::StorageInputOutput16,
        ],
        extension: Some(b"SPV_KHR_16bit_storage"),
        is_needed: |module| {
            has_number(module, Op::TypeInt, 16) || has_number(module, Op::TypeFloat, 16)
        },
    },
    Family {
        capabilities: &[
            C::StorageBuffer8BitAccess,
            C::UniformAndStorageBuffer8BitAccess,
            C::StoragePushConstant8,
        ],
        extension: Some(b"SPV_KHR_8bit_storage"),
        is_needed: |module| {
            has_number(module, Op::TypeInt, 8) || has_number(module, Op::TypeFloat, 8)
        },
    },
    family(&[C::ImageQuery], |module| {
        has_code(module, Op::ImageQuerySizeLod, Op::ImageQuerySamples)
    }),
    family(&[C::DerivativeControl], |module| {
        has_code(module, Op::DPdxFine, Op::FwidthCoarse)
    }),
    family(
        &[
            C::Sampled1D,
            C::Image1D,
            C::SampledRect,
            C::ImageRect,
            C::SampledBuffer,
            C::ImageBuffer,
            C::SampledCubeArray,
            C::ImageCubeArray,
            C::ImageMSArray,
            C::StorageImageMultisample,
            C::StorageImageExtendedFormats,
            C::ImageGatherExtended,
        ],
        |module| {
            module
                .with_op(&module.sections.declarations, Op::TypeImage)
                .next()
                .is_some()
        },
    ),
];

const fn family(capabilities: &'static [C], is_needed: fn(&Module) -> bool) -> Family {
    Family {
        capabilities,
        extension: None,
        is_needed,
    }
}

fn has_number(module: &Module, op: Op, width: u32) -> bool {
    module
        .with_op(&module.sections.declarations, op)
        .any(|(_, ty)| ty.bit_width() == width)
}

fn has_sized_copy(module: &Module) -> bool {
    module.may_contain(Op::CopyMemorySized)
        && has_code(module, Op::CopyMemorySized, Op::CopyMemorySized)
}

fn has_code(module: &Module, first: Op, last: Op) -> bool {
    module
        .sections
        .code()
        .any(|id| (first..=last).contains(&module.op(id)))
}

pub fn remove_unused_capabilities(editor: &mut Editor<'_>) {
    // Most of these imply Shader, so that has to be declared itself. A copy of an odd size needs narrow types' capabilities.
    if !editor.has_capability(C::Shader) || has_sized_copy(editor) {
        return;
    }
    for family in FAMILIES {
        let is_member = |&id: &Id| match editor.op(id) {
            Op::Capability => family.capabilities.contains(&editor.get(id).capability()),
            op => {
                op == Op::Extension
                    && family
                        .extension
                        .is_some_and(|name| editor.get(id).text(0) == name)
            }
        };
        let members: Vec<Id> = editor
            .sections
            .preamble
            .iter()
            .copied()
            .filter(is_member)
            .collect();
        if !members.is_empty() && !(family.is_needed)(editor) {
            members.into_iter().for_each(|id| editor.remove(id));
        }
    }
}
