//! Reading and copying `pNext` chains.
//!
//! Every function here needs a chain that is valid as Vulkan defines it.

use std::ffi::c_void;

use ash::vk::{self, BaseInStructure, StructureType, TaggedStructure};

use crate::arena::Arena;

/// A structure's `pNext`.
pub type Chain = *const c_void;

/// The chain has a structure whose size the layer does not know.
pub struct UnknownStructure(pub StructureType);

/// The structures of a chain, in order.
pub unsafe fn links<'a>(chain: Chain) -> impl Iterator<Item = *const BaseInStructure<'a>> {
    let first = chain.cast::<BaseInStructure<'a>>();
    let non_null = |link: *const BaseInStructure<'a>| (!link.is_null()).then_some(link);
    std::iter::successors(non_null(first), move |&link| {
        // SAFETY: every structure of a chain starts like `BaseInStructure`.
        non_null(unsafe { (*link).p_next })
    })
}

/// The first structure of type `T`.
pub unsafe fn find<'a, T: TaggedStructure>(chain: Chain) -> Option<&'a T> {
    // SAFETY: the chain is valid, and a structure's `sType` tells its type.
    unsafe {
        let link = links(chain).find(|&link| (*link).s_type == T::STRUCTURE_TYPE)?;
        Some(&*link.cast())
    }
}

/// Copies a chain up to and including its first structure of type `T`, which it has to have. The
/// rest is shared. Returns the new chain, and the copy of that structure.
pub unsafe fn copy_through<T: TaggedStructure>(
    chain: Chain,
    arena: &mut Arena,
) -> Result<(Chain, *mut T), UnknownStructure> {
    let mut head: Chain = chain;
    let mut last: *mut BaseInStructure<'_> = std::ptr::null_mut();
    // SAFETY: the chain is valid, `size_of_structure` is right, and `last` is a copy of ours.
    unsafe {
        for link in links(chain) {
            let s_type = (*link).s_type;
            let size = size_of_structure(s_type).ok_or(UnknownStructure(s_type))?;
            let copy = arena.add_bytes(link.cast(), size).cast();
            if last.is_null() {
                head = copy as Chain;
            } else {
                (*last).p_next = copy;
            }
            last = copy;
            if s_type == T::STRUCTURE_TYPE {
                break;
            }
        }
    }
    Ok((head, last.cast()))
}

/// `VkShaderDescriptorSetAndBindingMappingInfoEXT`, which is newer than ash.
#[repr(C)]
struct BindingMappingInfo<'a> {
    base: BaseInStructure<'a>,
    mapping_count: u32,
    mappings: *const c_void,
}

// SAFETY: it is laid out as in vulkan_core.h, from which the number is too.
unsafe impl TaggedStructure for BindingMappingInfo<'_> {
    const STRUCTURE_TYPE: StructureType = StructureType::from_raw(1_000_135_006);
}

/// `VkPipelineBinaryInfoKHR`, which is newer than ash.
#[repr(C)]
pub struct PipelineBinaryInfo<'a> {
    pub base: BaseInStructure<'a>,
    pub binary_count: u32,
    pub binaries: *const c_void,
}

// SAFETY: it is laid out as in vulkan_core.h, from which the number is too.
unsafe impl TaggedStructure for PipelineBinaryInfo<'_> {
    const STRUCTURE_TYPE: StructureType = StructureType::from_raw(1_000_483_002);
}

const fn sized<T: TaggedStructure>() -> (StructureType, usize) {
    (T::STRUCTURE_TYPE, size_of::<T>())
}

/// What can stand before the code in a stage's chain, or before the shader groups in a graphics
/// pipeline's.
const SIZES: &[(StructureType, usize)] = &[
    sized::<BindingMappingInfo<'_>>(),
    sized::<vk::DebugUtilsObjectNameInfoEXT<'_>>(),
    sized::<vk::PipelineRobustnessCreateInfoEXT<'_>>(),
    sized::<vk::PipelineShaderStageModuleIdentifierCreateInfoEXT<'_>>(),
    sized::<vk::PipelineShaderStageNodeCreateInfoAMDX<'_>>(),
    sized::<vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo<'_>>(),
    sized::<vk::ShaderModuleCreateInfo<'_>>(),
    sized::<vk::ShaderModuleValidationCacheCreateInfoEXT<'_>>(),
    sized::<vk::ValidationFeaturesEXT<'_>>(),
    sized::<PipelineBinaryInfo<'_>>(),
    sized::<vk::AttachmentSampleCountInfoAMD<'_>>(),
    sized::<vk::ExternalFormatANDROID<'_>>(),
    sized::<vk::GraphicsPipelineLibraryCreateInfoEXT<'_>>(),
    sized::<vk::GraphicsPipelineShaderGroupsCreateInfoNV<'_>>(),
    sized::<vk::MultiviewPerViewAttributesInfoNVX<'_>>(),
    sized::<vk::PipelineCompilerControlCreateInfoAMD<'_>>(),
    sized::<vk::PipelineCreateFlags2CreateInfoKHR<'_>>(),
    sized::<vk::PipelineCreationFeedbackCreateInfo<'_>>(),
    sized::<vk::PipelineDiscardRectangleStateCreateInfoEXT<'_>>(),
    sized::<vk::PipelineFragmentShadingRateStateCreateInfoKHR<'_>>(),
    sized::<vk::PipelineFragmentShadingRateEnumStateCreateInfoNV<'_>>(),
    sized::<vk::PipelineLibraryCreateInfoKHR<'_>>(),
    sized::<vk::PipelineRenderingCreateInfo<'_>>(),
    sized::<vk::PipelineRepresentativeFragmentTestStateCreateInfoNV<'_>>(),
    sized::<vk::RenderingAttachmentLocationInfoKHR<'_>>(),
    sized::<vk::RenderingInputAttachmentIndexInfoKHR<'_>>(),
];

fn size_of_structure(s_type: StructureType) -> Option<usize> {
    let (_, size) = SIZES.iter().find(|&&(known, _)| known == s_type)?;
    Some(*size)
}
