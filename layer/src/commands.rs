//! The commands of a device that the layer intercepts.
//!
//! Every function here needs the arguments that Vulkan promises.

use std::ffi::CStr;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use ash::vk;

use crate::arena::Arena;
use crate::dispatch::{DEVICES, Device, lock};
use crate::loader::{Command, erased};
use crate::rewrite::{HoldsCode, Rewriter};
use crate::session::Purpose;

type Allocator<'a> = *const vk::AllocationCallbacks<'a>;

/// The result of a command that the next layer lacks, which no valid program calls.
const MISSING: vk::Result = vk::Result::ERROR_INITIALIZATION_FAILED;

/// Lists the commands, and makes a `Next` for each, so that a name and its type stand together
/// once.
macro_rules! intercept {
    ($($next:ident: $name:literal $signature:ident = $ours:ident;)*) => {
        $(const $next: Next<vk::$signature> = Next($name, std::marker::PhantomData);)*

        pub const INTERCEPTED: &[(&CStr, Command)] = &[$(($name, erased!($ours, vk::$signature))),*];
    };
}

intercept! {
    MODULE: c"vkCreateShaderModule" PFN_vkCreateShaderModule = create_module;
    SHADERS: c"vkCreateShadersEXT" PFN_vkCreateShadersEXT = create_shaders;
    COMPUTE: c"vkCreateComputePipelines" PFN_vkCreateComputePipelines = create_compute;
    GRAPHICS: c"vkCreateGraphicsPipelines" PFN_vkCreateGraphicsPipelines = create_graphics;
    RAYS: c"vkCreateRayTracingPipelinesKHR" PFN_vkCreateRayTracingPipelinesKHR = create_rays;
    RAYS_NV: c"vkCreateRayTracingPipelinesNV" PFN_vkCreateRayTracingPipelinesNV = create_rays_nv;
    GRAPHS: c"vkCreateExecutionGraphPipelinesAMDX"
        PFN_vkCreateExecutionGraphPipelinesAMDX = create_graphs;
    IDENTIFIER: c"vkGetShaderModuleCreateInfoIdentifierEXT"
        PFN_vkGetShaderModuleCreateInfoIdentifierEXT = get_identifier;
    INDIRECT_MEMORY: c"vkGetPipelineIndirectMemoryRequirementsNV"
        PFN_vkGetPipelineIndirectMemoryRequirementsNV = get_indirect_memory;
    DESTROY_OPERATION: c"vkDestroyDeferredOperationKHR"
        PFN_vkDestroyDeferredOperationKHR = destroy_operation;
    DESTROY_DEVICE: c"vkDestroyDevice" PFN_vkDestroyDevice = destroy_device;
}

/// The name of a command whose type is `F`.
struct Next<F>(&'static CStr, std::marker::PhantomData<F>);

impl<F> Next<F> {
    /// A device's state, and the next layer's version of the command.
    unsafe fn of(&self, handle: vk::Device) -> Option<(Arc<Device>, F)> {
        // SAFETY: the handle is live or null.
        let device = unsafe { DEVICES.get(handle) }?;
        let command = device.next_commands.get(self.0)?;
        // SAFETY: `F` is the type of the command of this name.
        let command = unsafe { std::mem::transmute_copy(command) };
        Some((device, command))
    }
}

/// The structures to pass down, which last as long as the arena. After a panic they are the
/// caller's own.
unsafe fn rewritten<T: HoldsCode>(
    device: &Device,
    purpose: Purpose,
    infos: *const T,
    count: u32,
) -> (*const T, Arena) {
    let mut rewriter = Rewriter::new(&device.session, purpose);
    // SAFETY: the structures are valid.
    let rewrite = || unsafe { rewriter.rewrite_all(infos, count) };
    let copies = catch_unwind(AssertUnwindSafe(rewrite)).unwrap_or(infos);
    (copies, rewriter.into_arena())
}

unsafe extern "system" fn create_module(
    handle: vk::Device,
    info: *const vk::ShaderModuleCreateInfo<'_>,
    allocator: Allocator<'_>,
    module: *mut vk::ShaderModule,
) -> vk::Result {
    // SAFETY: the arguments go down as they came, or as copies that outlast the call.
    unsafe {
        let Some((device, next)) = MODULE.of(handle) else {
            return MISSING;
        };
        let (info, _arena) = rewritten(&device, Purpose::Create, info, 1);
        next(handle, info, allocator, module)
    }
}

unsafe extern "system" fn create_shaders(
    handle: vk::Device,
    count: u32,
    infos: *const vk::ShaderCreateInfoEXT<'_>,
    allocator: Allocator<'_>,
    shaders: *mut vk::ShaderEXT,
) -> vk::Result {
    // SAFETY: the arguments go down as they came, or as copies that outlast the call.
    unsafe {
        let Some((device, next)) = SHADERS.of(handle) else {
            return MISSING;
        };
        let (infos, _arena) = rewritten(&device, Purpose::Create, infos, count);
        next(handle, count, infos, allocator, shaders)
    }
}

/// The commands that make pipelines differ only in their structure.
macro_rules! create_pipelines {
    ($($name:ident: $next:ident with $info:ident;)*) => {$(
        unsafe extern "system" fn $name(
            handle: vk::Device,
            cache: vk::PipelineCache,
            count: u32,
            infos: *const vk::$info<'_>,
            allocator: Allocator<'_>,
            pipelines: *mut vk::Pipeline,
        ) -> vk::Result {
            // SAFETY: the arguments go down as they came, or as copies that outlast the call.
            unsafe {
                let Some((device, next)) = $next.of(handle) else {
                    return MISSING;
                };
                let (infos, _arena) = rewritten(&device, Purpose::Create, infos, count);
                next(handle, cache, count, infos, allocator, pipelines)
            }
        }
    )*};
}

create_pipelines! {
    create_compute: COMPUTE with ComputePipelineCreateInfo;
    create_graphics: GRAPHICS with GraphicsPipelineCreateInfo;
    create_rays_nv: RAYS_NV with RayTracingPipelineCreateInfoNV;
    create_graphs: GRAPHS with ExecutionGraphPipelineCreateInfoAMDX;
}

unsafe extern "system" fn create_rays(
    handle: vk::Device,
    operation: vk::DeferredOperationKHR,
    cache: vk::PipelineCache,
    count: u32,
    infos: *const vk::RayTracingPipelineCreateInfoKHR<'_>,
    allocator: Allocator<'_>,
    pipelines: *mut vk::Pipeline,
) -> vk::Result {
    // SAFETY: the arguments go down as they came, or as copies that outlast the operation.
    unsafe {
        let Some((device, next)) = RAYS.of(handle) else {
            return MISSING;
        };
        let (infos, arena) = rewritten(&device, Purpose::Create, infos, count);
        let result = next(handle, operation, cache, count, infos, allocator, pipelines);
        if operation != vk::DeferredOperationKHR::null() {
            lock(&device.deferred).insert(operation, arena);
        }
        result
    }
}

unsafe extern "system" fn destroy_operation(
    handle: vk::Device,
    operation: vk::DeferredOperationKHR,
    allocator: Allocator<'_>,
) {
    // SAFETY: the arguments go down as they came.
    unsafe {
        if let Some((device, next)) = DESTROY_OPERATION.of(handle) {
            // This comes first, since another thread may be given the same handle afterwards.
            let _arena = lock(&device.deferred).remove(&operation);
            next(handle, operation, allocator);
        }
    }
}

unsafe extern "system" fn get_identifier(
    handle: vk::Device,
    info: *const vk::ShaderModuleCreateInfo<'_>,
    identifier: *mut vk::ShaderModuleIdentifierEXT<'_>,
) {
    // SAFETY: the arguments go down as they came, or as copies that outlast the call.
    unsafe {
        if let Some((device, next)) = IDENTIFIER.of(handle) {
            let (info, _arena) = rewritten(&device, Purpose::Query, info, 1);
            next(handle, info, identifier);
        }
    }
}

unsafe extern "system" fn get_indirect_memory(
    handle: vk::Device,
    info: *const vk::ComputePipelineCreateInfo<'_>,
    requirements: *mut vk::MemoryRequirements2<'_>,
) {
    // SAFETY: the arguments go down as they came, or as copies that outlast the call.
    unsafe {
        if let Some((device, next)) = INDIRECT_MEMORY.of(handle) {
            let (info, _arena) = rewritten(&device, Purpose::Query, info, 1);
            next(handle, info, requirements);
        }
    }
}

unsafe extern "system" fn destroy_device(handle: vk::Device, allocator: Allocator<'_>) {
    // SAFETY: the handle is live or null until the call goes down.
    unsafe {
        if let Some((_device, next)) = DESTROY_DEVICE.of(handle) {
            DEVICES.remove(handle);
            next(handle, allocator);
        }
    }
}
