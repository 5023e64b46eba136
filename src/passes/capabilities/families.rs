//! Removes the capabilities for kinds of number and of image that the module does not have.
//!
//! Only those in the table go. Each of them allows certain types or instructions and has no other
//! effect, so a driver behaves the same without it. The members of a family imply each other, so
//! they go together or not at all.

use std::ops::RangeInclusive;

use crate::editor::Editor;
use crate::spirv::{Capability, Id, Inst, Module, Op};

struct Family {
    capabilities: &'static [Capability],
    extension: Option<&'static [u8]>,
    needed_by: Feature,
}

/// Something that a module may have. Numbers are given by their width in bits.
enum Feature {
    Float(u32),
    Integer(u32),
    FloatOrInteger(u32),
    Opcodes(RangeInclusive<Op>),
    Image,
}

const FAMILIES: &[Family] = &[
    family(&[Capability::Float64], Feature::Float(64)),
    family(&[Capability::Float16], Feature::Float(16)),
    family(
        &[Capability::Int64, Capability::Int64Atomics],
        Feature::Integer(64),
    ),
    family(&[Capability::Int16], Feature::Integer(16)),
    family(&[Capability::Int8], Feature::Integer(8)),
    Family {
        capabilities: &[
            Capability::StorageBuffer16BitAccess,
            Capability::UniformAndStorageBuffer16BitAccess,
            Capability::StoragePushConstant16,
            Capability::StorageInputOutput16,
        ],
        extension: Some(b"SPV_KHR_16bit_storage"),
        needed_by: Feature::FloatOrInteger(16),
    },
    Family {
        capabilities: &[
            Capability::StorageBuffer8BitAccess,
            Capability::UniformAndStorageBuffer8BitAccess,
            Capability::StoragePushConstant8,
        ],
        extension: Some(b"SPV_KHR_8bit_storage"),
        needed_by: Feature::FloatOrInteger(8),
    },
    family(
        &[Capability::ImageQuery],
        Feature::Opcodes(Op::ImageQuerySizeLod..=Op::ImageQuerySamples),
    ),
    family(
        &[Capability::DerivativeControl],
        Feature::Opcodes(Op::DPdxFine..=Op::FwidthCoarse),
    ),
    family(
        &[
            Capability::Sampled1D,
            Capability::Image1D,
            Capability::SampledRect,
            Capability::ImageRect,
            Capability::SampledBuffer,
            Capability::ImageBuffer,
            Capability::SampledCubeArray,
            Capability::ImageCubeArray,
            Capability::ImageMSArray,
            Capability::StorageImageMultisample,
            Capability::StorageImageExtendedFormats,
            Capability::ImageGatherExtended,
        ],
        Feature::Image,
    ),
];

const fn family(capabilities: &'static [Capability], needed_by: Feature) -> Family {
    Family {
        capabilities,
        extension: None,
        needed_by,
    }
}

pub fn remove_unused_capabilities(editor: &mut Editor<'_>) {
    // Most of these imply Shader, so that has to be declared itself.
    if !editor.has_capability(Capability::Shader) {
        return;
    }
    // A copy of an odd size needs narrow types' capabilities.
    if has_sized_copy(editor) {
        return;
    }

    for family in FAMILIES {
        let preamble = editor.sections.preamble.iter().copied();
        let members: Vec<Id> = preamble
            .filter(|&id| family.includes(editor.get(id)))
            .collect();
        if members.is_empty() || family.needed_by.is_in(editor) {
            continue;
        }
        for id in members {
            editor.remove(id);
        }
    }
}

impl Family {
    fn includes(&self, inst: Inst<'_>) -> bool {
        match inst.op {
            Op::Capability => self.capabilities.contains(&inst.capability()),
            Op::Extension => self.extension.is_some_and(|name| inst.text(0) == name),
            _ => false,
        }
    }
}

impl Feature {
    fn is_in(&self, module: &Module) -> bool {
        let sections = &module.sections;
        match self {
            Self::Float(width) => has_number(module, Op::TypeFloat, *width),
            Self::Integer(width) => has_number(module, Op::TypeInt, *width),
            Self::FloatOrInteger(width) => {
                has_number(module, Op::TypeInt, *width) || has_number(module, Op::TypeFloat, *width)
            }
            Self::Opcodes(range) => sections.code().any(|id| range.contains(&module.op(id))),
            Self::Image => module.declares(Op::TypeImage),
        }
    }
}

fn has_number(module: &Module, op: Op, width: u32) -> bool {
    module
        .with_op(&module.sections.declarations, op)
        .any(|(_, ty)| ty.bit_width() == width)
}

fn has_sized_copy(module: &Module) -> bool {
    let is_sized_copy = |id| module.op(id) == Op::CopyMemorySized;
    module.may_contain(Op::CopyMemorySized) && module.sections.code().any(is_sized_copy)
}
