//! Opening the device, submitting commands, and cleaning up.

use std::cell::RefCell;
use std::sync::{LazyLock, Mutex, PoisonError};

use ash::prelude::VkResult;
use ash::vk;

const TIMEOUT_NANOSECONDS: u64 = 120_000_000_000;

/// It stays open until the program ends.
struct Gpu {
    device: ash::Device,
    family: u32,
    memory: vk::PhysicalDeviceMemoryProperties,
}

impl Gpu {
    fn open() -> VkResult<Self> {
        static LOADER: LazyLock<Mutex<ash::Entry>> = LazyLock::new(|| {
            Mutex::new(
                unsafe { ash::Entry::load() }.expect("no Vulkan loader; `tests/run` installs it"),
            )
        });
        let loader = LOADER.lock().unwrap_or_else(PoisonError::into_inner);
        let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_3);
        unsafe {
            let instance = loader.create_instance(
                &vk::InstanceCreateInfo::default().application_info(&application),
                None,
            )?;
            let physical = choose(&instance)?;
            let can_do_both = |family: &vk::QueueFamilyProperties| {
                family
                    .queue_flags
                    .contains(vk::QueueFlags::GRAPHICS | vk::QueueFlags::COMPUTE)
            };
            let families = instance.get_physical_device_queue_family_properties(physical);
            let family = families
                .iter()
                .position(can_do_both)
                .ok_or(vk::Result::ERROR_FEATURE_NOT_PRESENT)? as u32;

            // Every feature that the device has, robust buffer access among them.
            let mut features_1_1 = vk::PhysicalDeviceVulkan11Features::default();
            let mut features_1_2 = vk::PhysicalDeviceVulkan12Features::default();
            let mut features_1_3 = vk::PhysicalDeviceVulkan13Features::default();
            let mut features = vk::PhysicalDeviceFeatures2::default()
                .push_next(&mut features_1_1)
                .push_next(&mut features_1_2)
                .push_next(&mut features_1_3);
            instance.get_physical_device_features2(physical, &mut features);

            let queues = [vk::DeviceQueueCreateInfo::default()
                .queue_family_index(family)
                .queue_priorities(&[1.0])];
            let info = vk::DeviceCreateInfo::default()
                .queue_create_infos(&queues)
                .push_next(&mut features);
            let device = instance.create_device(physical, &info, None)?;
            Ok(Self {
                device,
                family,
                memory: instance.get_physical_device_memory_properties(physical),
            })
        }
    }
}

/// The device whose name contains `SPVMIN_DEVICE`, or else the one that runs on the CPU.
fn choose(instance: &ash::Instance) -> VkResult<vk::PhysicalDevice> {
    let wanted = std::env::var("SPVMIN_DEVICE").ok();
    let mut others = Vec::new();
    for physical in unsafe { instance.enumerate_physical_devices() }? {
        let properties = unsafe { instance.get_physical_device_properties(physical) };
        let name = properties
            .device_name_as_c_str()
            .unwrap()
            .to_string_lossy()
            .into_owned();
        let is_cpu = properties.device_type == vk::PhysicalDeviceType::CPU;
        if wanted
            .as_ref()
            .map_or(is_cpu, |wanted| name.contains(wanted))
        {
            assert!(
                properties.api_version >= vk::API_VERSION_1_3,
                "{name} lacks Vulkan 1.3"
            );
            return Ok(physical);
        }
        others.push(name);
    }
    panic!(
        "no Vulkan device {} among {others:?}",
        wanted
            .as_deref()
            .unwrap_or("on the CPU (`tests/run` installs lavapipe)")
    );
}

type Destructor = Box<dyn FnOnce(&ash::Device)>;

/// Owns the objects of one job.
pub struct Session<'a> {
    pub device: &'a ash::Device,
    pub memory: &'a vk::PhysicalDeviceMemoryProperties,
    family: u32,
    destructors: RefCell<Vec<Destructor>>,
}

pub fn with_session<T>(work: impl FnOnce(&Session) -> VkResult<T>) -> VkResult<T> {
    thread_local! {
        // Lavapipe compiles shaders on its queue's thread, so a shared device would use one core.
        static GPU: Gpu = Gpu::open().expect("no working Vulkan driver; `tests/run` installs lavapipe");
    }
    GPU.with(
        |Gpu {
             device,
             family,
             memory,
         }| {
            let session = Session {
                device,
                memory,
                family: *family,
                destructors: RefCell::default(),
            };
            // A failure leaks the objects, since the device may still be using them.
            let outcome = work(&session)?;
            session
                .destructors
                .take()
                .into_iter()
                .rev()
                .for_each(|destroy| destroy(device));
            Ok(outcome)
        },
    )
}

impl Session<'_> {
    /// Has `handle` destroyed when the session ends.
    pub fn own<H: Copy + 'static>(
        &self,
        handle: H,
        destroy: unsafe fn(&ash::Device, H, Option<&vk::AllocationCallbacks>),
    ) -> H {
        self.destructors
            .borrow_mut()
            .push(Box::new(move |device| unsafe {
                destroy(device, handle, None)
            }));
        handle
    }

    pub fn begin(&self) -> VkResult<vk::CommandBuffer> {
        let info = vk::CommandPoolCreateInfo::default().queue_family_index(self.family);
        unsafe {
            let pool = self.own(
                self.device.create_command_pool(&info, None)?,
                ash::Device::destroy_command_pool,
            );
            let info = vk::CommandBufferAllocateInfo::default()
                .command_pool(pool)
                .command_buffer_count(1);
            let commands = self.device.allocate_command_buffers(&info)?[0];
            self.device
                .begin_command_buffer(commands, &vk::CommandBufferBeginInfo::default())?;
            Ok(commands)
        }
    }

    /// Orders everything before it ahead of everything after it, the host's reads included.
    pub fn barrier(&self, commands: vk::CommandBuffer, images: &[vk::ImageMemoryBarrier]) {
        let memory = [vk::MemoryBarrier::default()
            .src_access_mask(vk::AccessFlags::MEMORY_WRITE)
            .dst_access_mask(vk::AccessFlags::MEMORY_READ | vk::AccessFlags::MEMORY_WRITE)];
        let before = vk::PipelineStageFlags::ALL_COMMANDS;
        let (after, flags) = (
            before | vk::PipelineStageFlags::HOST,
            vk::DependencyFlags::empty(),
        );
        unsafe {
            self.device
                .cmd_pipeline_barrier(commands, before, after, flags, &memory, &[], images)
        };
    }

    /// Submits the commands and waits for them.
    pub fn finish(&self, commands: vk::CommandBuffer) -> VkResult<()> {
        let device = self.device;
        self.barrier(commands, &[]);
        unsafe {
            device.end_command_buffer(commands)?;
            let fence = self.own(
                device.create_fence(&Default::default(), None)?,
                ash::Device::destroy_fence,
            );
            let queue = device.get_device_queue(self.family, 0);
            device.queue_submit(
                queue,
                &[vk::SubmitInfo::default().command_buffers(&[commands])],
                fence,
            )?;
            device.wait_for_fences(&[fence], true, TIMEOUT_NANOSECONDS)
        }
    }
}
