//! The layer's side of version 2 of the loader's layer interface: negotiation, looking up commands,
//! and joining the chains of instances and devices. The LLP numbers are the requirements in the
//! loader's `LoaderLayerInterface.md`.
//!
//! The loader answers the `vkEnumerate*` commands for a layer from its manifest. Every function
//! here needs the arguments that Vulkan or the loader promises.

use std::ffi::{CStr, c_char};
use std::mem::transmute;
use std::sync::{Arc, Mutex};

use ash::vk::{self, TaggedStructure};
use ash_layer::{
    LayerDeviceCreateInfo, LayerFunction, LayerInstanceCreateInfo, NegotiateLayerInterface,
};

use crate::chain::{self, Chain};
use crate::commands::INTERCEPTED;
use crate::dispatch::{DEVICES, Device, INSTANCES, Instance};
use crate::session::Session;

const INTERFACE_VERSION: u32 = 2;

pub type Command = unsafe extern "system" fn();

/// Gives a command the type that the `vkGet*ProcAddr` commands return.
macro_rules! erased {
    ($command:expr, $signature:ty) => {
        // SAFETY: the caller of a `vkGet*ProcAddr` command casts the pointer back.
        unsafe { std::mem::transmute::<$signature, $crate::loader::Command>($command) }
    };
}

pub(crate) use erased;

#[unsafe(export_name = "vkNegotiateLoaderLayerInterfaceVersion")]
pub unsafe extern "system" fn negotiate(interface: *mut NegotiateLayerInterface) -> vk::Result {
    // SAFETY: the loader passes a structure for the layer to fill in.
    let Some(interface) = (unsafe { interface.as_mut() }) else {
        return vk::Result::ERROR_INITIALIZATION_FAILED;
    };
    if interface.loader_layer_interface_version < INTERFACE_VERSION {
        return vk::Result::ERROR_INITIALIZATION_FAILED;
    }
    interface.loader_layer_interface_version = INTERFACE_VERSION;
    interface.pfn_get_instance_proc_addr = Some(get_instance_proc_addr);
    interface.pfn_get_device_proc_addr = Some(get_device_proc_addr);
    interface.pfn_get_physical_device_proc_addr = Some(get_physical_device_proc_addr);
    vk::Result::SUCCESS
}

/// The commands that the layer has whatever lies below it, and whatever instance is named.
fn own_command(name: &CStr) -> Option<Command> {
    Some(match name.to_bytes() {
        b"vkGetInstanceProcAddr" => erased!(get_instance_proc_addr, vk::PFN_vkGetInstanceProcAddr),
        b"vk_layerGetPhysicalDeviceProcAddr" => {
            erased!(get_physical_device_proc_addr, vk::PFN_vkGetInstanceProcAddr)
        }
        b"vkCreateInstance" => erased!(create_instance, vk::PFN_vkCreateInstance),
        b"vkDestroyInstance" => erased!(destroy_instance, vk::PFN_vkDestroyInstance),
        b"vkCreateDevice" => erased!(create_device, vk::PFN_vkCreateDevice),
        b"vkGetDeviceProcAddr" => erased!(get_device_proc_addr, vk::PFN_vkGetDeviceProcAddr),
        _ => return None,
    })
}

/// Our version of a device's command, but only if the next layer has one (LLP_LAYER_18).
fn intercept(name: &CStr, next: Command) -> Command {
    match INTERCEPTED.iter().find(|&&(known, _)| known == name) {
        Some(&(_, ours)) => ours,
        None => next,
    }
}

unsafe extern "system" fn get_instance_proc_addr(
    handle: vk::Instance,
    name: *const c_char,
) -> Option<Command> {
    // SAFETY: the name is a string, and the handle is live or null.
    unsafe {
        let text = CStr::from_ptr(name);
        if let Some(command) = own_command(text) {
            return Some(command);
        }
        let next = (INSTANCES.get(handle)?.next_instance_proc_addr)(handle, name)?;
        Some(intercept(text, next))
    }
}

unsafe extern "system" fn get_physical_device_proc_addr(
    handle: vk::Instance,
    name: *const c_char,
) -> Option<Command> {
    // SAFETY: the arguments go down as they came.
    unsafe { INSTANCES.get(handle)?.next_physical_device_proc_addr?(handle, name) }
}

unsafe extern "system" fn get_device_proc_addr(
    handle: vk::Device,
    name: *const c_char,
) -> Option<Command> {
    // SAFETY: the name is a string, and the handle is live or null.
    let (text, device) = unsafe { (CStr::from_ptr(name), DEVICES.get(handle)) };
    if text == c"vkGetDeviceProcAddr" {
        return own_command(text);
    }
    // SAFETY: the arguments go down as they came.
    let next = unsafe { (device?.next_device_proc_addr)(handle, name) }?;
    Some(intercept(text, next))
}

/// The loader's structure that lists the layers below. It is the one structure that a layer writes
/// to, in order to take itself off that list (LLP_LAYER_12 and 13).
unsafe fn link_info<T: TaggedStructure>(
    chain: Chain,
    function_of: fn(&T) -> LayerFunction,
) -> Option<*mut T> {
    // SAFETY: the chain is valid, and a structure's `sType` tells its type.
    unsafe {
        chain::links(chain)
            .filter(|&link| (*link).s_type == T::STRUCTURE_TYPE)
            .map(|link| link.cast::<T>().cast_mut())
            .find(|&info| function_of(&*info) == LayerFunction::LAYER_LINK_INFO)
    }
}

unsafe extern "system" fn create_instance(
    info: *const vk::InstanceCreateInfo<'_>,
    allocator: *const vk::AllocationCallbacks<'_>,
    created: *mut vk::Instance,
) -> vk::Result {
    // SAFETY: the arguments are the loader's.
    let result = unsafe { try_create_instance(info, allocator, created) };
    result.unwrap_or(vk::Result::ERROR_INITIALIZATION_FAILED)
}

/// Returns `None` if the loader has given no way down.
unsafe fn try_create_instance(
    info: *const vk::InstanceCreateInfo<'_>,
    allocator: *const vk::AllocationCallbacks<'_>,
    created: *mut vk::Instance,
) -> Option<vk::Result> {
    // SAFETY: the arguments are the loader's, and a command has the type that its name says.
    unsafe {
        let links = link_info::<LayerInstanceCreateInfo>((*info).p_next, |info| info.function)?;
        let link = *(*links).u.p_layer_info.as_ref()?;
        (*links).u.p_layer_info = link.p_next;

        let next_instance_proc_addr = link.pfn_next_get_instance_proc_addr?;
        let next = next_instance_proc_addr(vk::Instance::null(), c"vkCreateInstance".as_ptr())?;
        let result = transmute::<Command, vk::PFN_vkCreateInstance>(next)(info, allocator, created);
        if result == vk::Result::SUCCESS {
            // Later on, the loader may answer this look-up with the first layer's command.
            let next_destroy = next_instance_proc_addr(*created, c"vkDestroyInstance".as_ptr());
            let instance = Instance {
                next_destroy: next_destroy
                    .map(|next| transmute::<Command, vk::PFN_vkDestroyInstance>(next)),
                handle: *created,
                next_instance_proc_addr,
                next_physical_device_proc_addr: link.pfn_next_get_physical_device_proc_addr,
                session: Arc::new(Session::start(&|name| std::env::var_os(name))),
            };
            INSTANCES.insert(*created, instance);
        }
        Some(result)
    }
}

unsafe extern "system" fn destroy_instance(
    handle: vk::Instance,
    allocator: *const vk::AllocationCallbacks<'_>,
) {
    // SAFETY: the handle is live or null until the call goes down.
    unsafe {
        if let Some(instance) = INSTANCES.remove(handle)
            && let Some(next) = instance.next_destroy
        {
            next(handle, allocator);
        }
    }
}

unsafe extern "system" fn create_device(
    physical_device: vk::PhysicalDevice,
    info: *const vk::DeviceCreateInfo<'_>,
    allocator: *const vk::AllocationCallbacks<'_>,
    created: *mut vk::Device,
) -> vk::Result {
    // SAFETY: the arguments are the loader's.
    let result = unsafe { try_create_device(physical_device, info, allocator, created) };
    result.unwrap_or(vk::Result::ERROR_INITIALIZATION_FAILED)
}

/// Returns `None` if the loader has given no way down.
unsafe fn try_create_device(
    physical_device: vk::PhysicalDevice,
    info: *const vk::DeviceCreateInfo<'_>,
    allocator: *const vk::AllocationCallbacks<'_>,
    created: *mut vk::Device,
) -> Option<vk::Result> {
    // SAFETY: the arguments are the loader's, and a command has the type that its name says.
    unsafe {
        let instance = INSTANCES.get(physical_device)?;
        let links = link_info::<LayerDeviceCreateInfo>((*info).p_next, |info| info.function)?;
        let link = *(*links).u.p_layer_info.as_ref()?;
        (*links).u.p_layer_info = link.p_next;

        let next_device_proc_addr = link.pfn_next_get_device_proc_addr?;
        let next_instance_proc_addr = link.pfn_next_get_instance_proc_addr?;
        let next = next_instance_proc_addr(instance.handle, c"vkCreateDevice".as_ptr())?;
        let next = transmute::<Command, vk::PFN_vkCreateDevice>(next);
        let result = next(physical_device, info, allocator, created);
        if result == vk::Result::SUCCESS {
            add_device(
                *created,
                next_device_proc_addr,
                Arc::clone(&instance.session),
            );
        }
        Some(result)
    }
}

pub unsafe fn add_device(
    handle: vk::Device,
    next_device_proc_addr: vk::PFN_vkGetDeviceProcAddr,
    session: Arc<Session>,
) {
    let with_next = |&(name, _): &(&'static CStr, Command)| {
        // SAFETY: the device is live.
        let next = unsafe { next_device_proc_addr(handle, name.as_ptr()) }?;
        Some((name, next))
    };
    let device = Device {
        next_device_proc_addr,
        next_commands: INTERCEPTED.iter().filter_map(with_next).collect(),
        session,
        deferred: Mutex::default(),
    };
    // SAFETY: the device is live.
    unsafe { DEVICES.insert(handle, device) };
}
