//! What the layer knows of each instance and device.

use std::collections::BTreeMap;
use std::ffi::CStr;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use ash::vk::{self, Handle};
use ash_layer::PFN_vk_layerGetPhysicalDeviceProcAddr;

use crate::arena::Arena;
use crate::session::Session;

pub static INSTANCES: Registry<Instance> = Registry::new();
pub static DEVICES: Registry<Device> = Registry::new();

pub struct Instance {
    pub handle: vk::Instance,
    pub next_destroy: Option<vk::PFN_vkDestroyInstance>,
    pub next_instance_proc_addr: vk::PFN_vkGetInstanceProcAddr,
    pub next_physical_device_proc_addr: Option<PFN_vk_layerGetPhysicalDeviceProcAddr>,
    pub session: Arc<Session>,
}

pub struct Device {
    pub next_device_proc_addr: vk::PFN_vkGetDeviceProcAddr,
    /// The next layer's versions of the commands that this one intercepts, if it has them.
    pub next_commands: BTreeMap<&'static CStr, unsafe extern "system" fn()>,
    pub session: Arc<Session>,
    /// A deferred operation may read its command's arguments until it is reused or destroyed.
    pub deferred: Mutex<BTreeMap<vk::DeferredOperationKHR, Arena>>,
}

/// No lock is held while a call goes down, so no poisoned one can hide a half-made change.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Finds an object's state by its dispatch key, which is the first word of what its handle points
/// at. Layers that wrap handles keep that word, and a physical device shares its instance's.
pub struct Registry<T>(Mutex<BTreeMap<usize, Arc<T>>>);

/// Each method needs a dispatchable handle that is live or null.
impl<T> Registry<T> {
    const fn new() -> Self {
        Self(Mutex::new(BTreeMap::new()))
    }

    pub unsafe fn insert(&self, handle: impl Handle, state: T) {
        // SAFETY: the caller vouches for the handle.
        if let Some(key) = unsafe { dispatch_key(handle) } {
            lock(&self.0).insert(key, Arc::new(state));
        }
    }

    pub unsafe fn get(&self, handle: impl Handle) -> Option<Arc<T>> {
        // SAFETY: the caller vouches for the handle.
        let key = unsafe { dispatch_key(handle) }?;
        lock(&self.0).get(&key).cloned()
    }

    pub unsafe fn remove(&self, handle: impl Handle) -> Option<Arc<T>> {
        // SAFETY: the caller vouches for the handle.
        let key = unsafe { dispatch_key(handle) }?;
        let mut states = lock(&self.0);
        let state = states.remove(&key);
        if states.is_empty() {
            // An emptied map keeps a node, which would leak when the loader unloads the layer. A
            // host that is built with a leak checker would then fail.
            *states = BTreeMap::new();
        }
        state
    }
}

unsafe fn dispatch_key(handle: impl Handle) -> Option<usize> {
    let object = handle.as_raw() as *const usize;
    // SAFETY: a dispatchable object starts with a pointer to the loader's dispatch table.
    unsafe { object.as_ref() }.copied()
}
