//! Copies of the structures that lead to a shader's code, with the shrunk code in its place.
//!
//! Every unsafe function here needs a structure that is valid as Vulkan defines it.

use ash::vk;

use crate::arena::Arena;
use crate::chain::{self, Chain, PipelineBinaryInfo, UnknownStructure};
use crate::session::{Purpose, Session};

type Stage<'a> = vk::PipelineShaderStageCreateInfo<'a>;

pub struct Rewriter<'s> {
    session: &'s Session,
    purpose: Purpose,
    arena: Arena,
}

/// A structure that can lead to code.
pub trait HoldsCode: Copy {
    /// Changes a copy of the caller's structure. What that points at is still the caller's.
    unsafe fn rewrite(&mut self, rewriter: &mut Rewriter<'_>);
}

/// An empty array's pointer may be anything.
unsafe fn array<'a, T>(start: *const T, count: usize) -> &'a [T] {
    if count == 0 || start.is_null() {
        return &[];
    }
    // SAFETY: a valid structure's array has as many elements as it says.
    unsafe { std::slice::from_raw_parts(start, count) }
}

impl<'s> Rewriter<'s> {
    pub fn new(session: &'s Session, purpose: Purpose) -> Self {
        Self {
            session,
            purpose,
            arena: Arena::default(),
        }
    }

    /// All that the copies point at.
    pub fn into_arena(self) -> Arena {
        self.arena
    }

    /// Returns a rewritten copy of an array.
    pub unsafe fn rewrite_all<T: HoldsCode>(&mut self, start: *const T, count: u32) -> *const T {
        // SAFETY: the caller vouches for the array.
        let mut copies = unsafe { array(start, count as usize) }.to_vec();
        if copies.is_empty() {
            return start;
        }
        for copy in &mut copies {
            // SAFETY: it is a copy of a valid structure.
            unsafe { copy.rewrite(self) };
        }
        self.arena.add_slice(&copies)
    }

    /// Points `code` and `size` at the shrunk module, if there is one.
    unsafe fn shrink<T>(&mut self, code: &mut *const T, size: &mut usize) {
        // SAFETY: `size` counts bytes.
        let bytes = unsafe { array(code.cast(), *size) };
        if let Some(words) = self.session.shrink(bytes, self.purpose) {
            *code = self.arena.add_slice(&words).cast();
            *size = size_of_val(&words[..]);
        }
    }

    /// Reports the code that is chained to these stages as unchanged.
    unsafe fn give_up(&self, stages: &[Stage<'_>], UnknownStructure(s_type): &UnknownStructure) {
        let number = s_type.as_raw();
        let cause = format!("it is chained behind a structure of the unknown type {number}");
        for stage in stages {
            // SAFETY: the stage is valid, and `code_size` counts bytes.
            unsafe {
                if let Some(info) = chain::find::<vk::ShaderModuleCreateInfo<'_>>(stage.p_next) {
                    let bytes = array(info.p_code.cast(), info.code_size);
                    self.session.pass_on(bytes, self.purpose, &cause);
                }
            }
        }
    }
}

impl HoldsCode for vk::ShaderModuleCreateInfo<'_> {
    unsafe fn rewrite(&mut self, rewriter: &mut Rewriter<'_>) {
        // SAFETY: the structure is valid.
        unsafe { rewriter.shrink(&mut self.p_code, &mut self.code_size) };
    }
}

impl HoldsCode for vk::ShaderCreateInfoEXT<'_> {
    unsafe fn rewrite(&mut self, rewriter: &mut Rewriter<'_>) {
        if self.code_type == vk::ShaderCodeTypeEXT::SPIRV {
            // SAFETY: the structure is valid.
            unsafe { rewriter.shrink(&mut self.p_code, &mut self.code_size) };
        }
    }
}

impl HoldsCode for Stage<'_> {
    unsafe fn rewrite(&mut self, rewriter: &mut Rewriter<'_>) {
        type Code<'a> = vk::ShaderModuleCreateInfo<'a>;

        // A module was shrunk when it was made, and beside one any chained code is ignored.
        if self.module != vk::ShaderModule::null() {
            return;
        }
        // SAFETY: the structure is valid, and `code` is a copy of ours.
        unsafe {
            if chain::find::<Code<'_>>(self.p_next).is_none() {
                return;
            }
            match chain::copy_through::<Code<'_>>(self.p_next, &mut rewriter.arena) {
                Ok((chain, code)) => {
                    (*code).rewrite(rewriter);
                    self.p_next = chain;
                }
                Err(unknown) => rewriter.give_up(&[*self], &unknown),
            }
        }
    }
}

impl HoldsCode for vk::ComputePipelineCreateInfo<'_> {
    unsafe fn rewrite(&mut self, rewriter: &mut Rewriter<'_>) {
        // SAFETY: the structure is valid.
        unsafe {
            if !comes_from_binaries(self.p_next) {
                self.stage.rewrite(rewriter);
            }
        }
    }
}

macro_rules! holds_stages {
    ($($structure:ty),*) => {$(
        impl HoldsCode for $structure {
            unsafe fn rewrite(&mut self, rewriter: &mut Rewriter<'_>) {
                // SAFETY: the structure is valid.
                unsafe {
                    if !comes_from_binaries(self.p_next) {
                        self.p_stages = rewriter.rewrite_all(self.p_stages, self.stage_count);
                    }
                }
            }
        }
    )*};
}

holds_stages!(
    vk::ExecutionGraphPipelineCreateInfoAMDX<'_>,
    vk::GraphicsShaderGroupCreateInfoNV<'_>,
    vk::RayTracingPipelineCreateInfoKHR<'_>,
    vk::RayTracingPipelineCreateInfoNV<'_>
);

impl HoldsCode for vk::GraphicsPipelineCreateInfo<'_> {
    unsafe fn rewrite(&mut self, rewriter: &mut Rewriter<'_>) {
        // SAFETY: the structure is valid, and so are its stages unless they are ignored.
        unsafe {
            if ignores_stages(self) || comes_from_binaries(self.p_next) {
                return;
            }
            // The first shader group has to match the pipeline's stages, so all change or none.
            match rewrite_shader_groups(self, rewriter) {
                Ok(()) => self.p_stages = rewriter.rewrite_all(self.p_stages, self.stage_count),
                Err(unknown) => {
                    rewriter.give_up(array(self.p_stages, self.stage_count as usize), &unknown);
                }
            }
        }
    }
}

unsafe fn rewrite_shader_groups(
    pipeline: &mut vk::GraphicsPipelineCreateInfo<'_>,
    rewriter: &mut Rewriter<'_>,
) -> Result<(), UnknownStructure> {
    type Groups<'a> = vk::GraphicsPipelineShaderGroupsCreateInfoNV<'a>;

    // SAFETY: the structure is valid, and `copy` is ours.
    unsafe {
        let Some(original) = chain::find::<Groups<'_>>(pipeline.p_next) else {
            return Ok(());
        };
        match chain::copy_through::<Groups<'_>>(pipeline.p_next, &mut rewriter.arena) {
            Ok((chain, copy)) => {
                (*copy).p_groups = rewriter.rewrite_all(original.p_groups, original.group_count);
                pipeline.p_next = chain;
                Ok(())
            }
            Err(unknown) => {
                for group in array(original.p_groups, original.group_count as usize) {
                    rewriter.give_up(array(group.p_stages, group.stage_count as usize), &unknown);
                }
                Err(unknown)
            }
        }
    }
}

/// The driver ignores the code of such a pipeline, so the program may have freed it.
unsafe fn comes_from_binaries(chain: Chain) -> bool {
    // SAFETY: the chain is valid.
    let binaries = unsafe { chain::find::<PipelineBinaryInfo<'_>>(chain) };
    binaries.is_some_and(|binaries| binaries.binary_count > 0)
}

/// A pipeline without state for shaders ignores its stages, which may then be stray pointers.
unsafe fn ignores_stages(pipeline: &vk::GraphicsPipelineCreateInfo<'_>) -> bool {
    type Parts = vk::GraphicsPipelineLibraryFlagsEXT;

    let chain = pipeline.p_next;
    // SAFETY: the structure is valid.
    unsafe {
        if let Some(parts) = chain::find::<vk::GraphicsPipelineLibraryCreateInfoEXT<'_>>(chain) {
            let with_shaders = Parts::PRE_RASTERIZATION_SHADERS | Parts::FRAGMENT_SHADER;
            return !parts.flags.intersects(with_shaders);
        }
        // Without that structure, a library and a link of libraries have no state of their own.
        let is_library = match chain::find::<vk::PipelineCreateFlags2CreateInfoKHR<'_>>(chain) {
            Some(wide) => wide.flags.contains(vk::PipelineCreateFlags2KHR::LIBRARY),
            None => pipeline
                .flags
                .contains(vk::PipelineCreateFlags::LIBRARY_KHR),
        };
        let libraries = chain::find::<vk::PipelineLibraryCreateInfoKHR<'_>>(chain);
        is_library || libraries.is_some_and(|libraries| libraries.library_count > 0)
    }
}
