//! Buffers and images.

use ash::prelude::VkResult;
use ash::vk;

use super::IMAGE_SIDE;
use super::device::Session;
use crate::inputs::{TEXTURE_LEVELS, TEXTURE_SIDE};

/// Full floats, so that no rounding hides a difference.
pub const FORMAT: vk::Format = vk::Format::R32G32B32A32_SFLOAT;
const TEXEL_BYTES: u32 = 16;

/// It is mapped until its session ends, and must not outlive that.
pub struct Buffer {
    pub handle: vk::Buffer,
    mapped: *const [u32],
}

impl Buffer {
    pub fn read(&self) -> Vec<u32> {
        unsafe { &*self.mapped }.to_vec()
    }
}

pub struct Image {
    handle: vk::Image,
    pub view: vk::ImageView,
}

const EVERY_LEVEL_AND_FACE: vk::ImageSubresourceRange = vk::ImageSubresourceRange {
    aspect_mask: vk::ImageAspectFlags::COLOR,
    base_mip_level: 0,
    level_count: vk::REMAINING_MIP_LEVELS,
    base_array_layer: 0,
    layer_count: vk::REMAINING_ARRAY_LAYERS,
};

fn square(side: u32) -> vk::Extent3D {
    vk::Extent3D {
        width: side,
        height: side,
        depth: 1,
    }
}

fn region(side: u32, level: u32, faces: u32) -> vk::BufferImageCopy {
    let layers = vk::ImageSubresourceLayers::default().aspect_mask(vk::ImageAspectFlags::COLOR);
    vk::BufferImageCopy::default()
        .image_subresource(layers.mip_level(level).layer_count(faces))
        .image_extent(square(side))
}

impl Session<'_> {
    fn allocate(
        &self,
        needs: vk::MemoryRequirements,
        flags: vk::MemoryPropertyFlags,
    ) -> VkResult<vk::DeviceMemory> {
        let suits = |&index: &u32| {
            needs.memory_type_bits >> index & 1 != 0
                && self.memory.memory_types[index as usize]
                    .property_flags
                    .contains(flags)
        };
        let index = (0..self.memory.memory_type_count)
            .find(suits)
            .ok_or(vk::Result::ERROR_FEATURE_NOT_PRESENT)?;
        let info = vk::MemoryAllocateInfo::default()
            .allocation_size(needs.size)
            .memory_type_index(index);
        Ok(self.own(
            unsafe { self.device.allocate_memory(&info, None) }?,
            ash::Device::free_memory,
        ))
    }

    pub fn buffer(&self, words: &[u32]) -> VkResult<Buffer> {
        use vk::BufferUsageFlags as Usage;
        let device = self.device;
        let transfer = Usage::TRANSFER_SRC | Usage::TRANSFER_DST;
        let usage = Usage::UNIFORM_BUFFER | Usage::STORAGE_BUFFER | Usage::VERTEX_BUFFER | transfer;
        let info = vk::BufferCreateInfo::default()
            .size(size_of_val(words) as u64)
            .usage(usage);
        let visible =
            vk::MemoryPropertyFlags::HOST_VISIBLE | vk::MemoryPropertyFlags::HOST_COHERENT;
        unsafe {
            let handle = self.own(
                device.create_buffer(&info, None)?,
                ash::Device::destroy_buffer,
            );
            let memory = self.allocate(device.get_buffer_memory_requirements(handle), visible)?;
            device.bind_buffer_memory(handle, memory, 0)?;
            let start = device
                .map_memory(memory, 0, vk::WHOLE_SIZE, vk::MemoryMapFlags::empty())?
                .cast::<u32>();
            start.copy_from_nonoverlapping(words.as_ptr(), words.len());
            Ok(Buffer {
                handle,
                mapped: std::ptr::slice_from_raw_parts(start, words.len()),
            })
        }
    }

    fn image(&self, info: vk::ImageCreateInfo, view_type: vk::ImageViewType) -> VkResult<Image> {
        let device = self.device;
        let info = info
            .image_type(vk::ImageType::TYPE_2D)
            .format(FORMAT)
            .samples(vk::SampleCountFlags::TYPE_1);
        unsafe {
            let handle = self.own(
                device.create_image(&info, None)?,
                ash::Device::destroy_image,
            );
            let memory = self.allocate(
                device.get_image_memory_requirements(handle),
                Default::default(),
            )?;
            device.bind_image_memory(handle, memory, 0)?;
            let info = vk::ImageViewCreateInfo::default()
                .image(handle)
                .view_type(view_type)
                .format(FORMAT)
                .subresource_range(EVERY_LEVEL_AND_FACE);
            Ok(Image {
                handle,
                view: self.own(
                    device.create_image_view(&info, None)?,
                    ash::Device::destroy_image_view,
                ),
            })
        }
    }

    /// Records the upload of `texels` into a new texture.
    pub fn texture(
        &self,
        commands: vk::CommandBuffer,
        texels: &Buffer,
        cube: bool,
    ) -> VkResult<vk::DescriptorImageInfo> {
        let (faces, flags, view_type) = match cube {
            true => (
                6,
                vk::ImageCreateFlags::CUBE_COMPATIBLE,
                vk::ImageViewType::CUBE,
            ),
            false => (1, vk::ImageCreateFlags::empty(), vk::ImageViewType::TYPE_2D),
        };
        let info = vk::ImageCreateInfo::default()
            .flags(flags)
            .extent(square(TEXTURE_SIDE))
            .mip_levels(TEXTURE_LEVELS)
            .array_layers(faces)
            .usage(vk::ImageUsageFlags::SAMPLED | vk::ImageUsageFlags::TRANSFER_DST);
        let image = self.image(info, view_type)?;
        let layout = vk::ImageLayout::GENERAL;
        let transition = vk::ImageMemoryBarrier::default()
            .image(image.handle)
            .new_layout(layout)
            .dst_access_mask(vk::AccessFlags::TRANSFER_WRITE)
            .subresource_range(EVERY_LEVEL_AND_FACE);
        self.barrier(commands, &[transition]);
        let mut offset = 0;
        for level in 0..TEXTURE_LEVELS {
            let side = TEXTURE_SIDE >> level;
            let regions = [region(side, level, faces).buffer_offset(offset)];
            unsafe {
                self.device.cmd_copy_buffer_to_image(
                    commands,
                    texels.handle,
                    image.handle,
                    layout,
                    &regions,
                )
            };
            offset += u64::from(side * side * faces * TEXEL_BYTES);
        }
        self.barrier(commands, &[]);

        let info = vk::SamplerCreateInfo::default()
            .mag_filter(vk::Filter::LINEAR)
            .min_filter(vk::Filter::LINEAR)
            .mipmap_mode(vk::SamplerMipmapMode::LINEAR)
            .max_lod(vk::LOD_CLAMP_NONE);
        let sampler = self.own(
            unsafe { self.device.create_sampler(&info, None) }?,
            ash::Device::destroy_sampler,
        );
        Ok(vk::DescriptorImageInfo {
            sampler,
            image_view: image.view,
            image_layout: layout,
        })
    }

    /// An image to draw into.
    pub fn target(&self) -> VkResult<Image> {
        let usage = vk::ImageUsageFlags::COLOR_ATTACHMENT | vk::ImageUsageFlags::TRANSFER_SRC;
        let info = vk::ImageCreateInfo::default()
            .extent(square(IMAGE_SIDE))
            .mip_levels(1)
            .array_layers(1)
            .usage(usage);
        self.image(info, vk::ImageViewType::TYPE_2D)
    }

    /// Records a copy of `target` into a new buffer.
    pub fn read_back(&self, commands: vk::CommandBuffer, target: &Image) -> VkResult<Buffer> {
        let buffer = self.buffer(&vec![0; (4 * IMAGE_SIDE * IMAGE_SIDE) as usize])?;
        let (layout, regions) = (vk::ImageLayout::GENERAL, [region(IMAGE_SIDE, 0, 1)]);
        unsafe {
            self.device.cmd_copy_image_to_buffer(
                commands,
                target.handle,
                layout,
                buffer.handle,
                &regions,
            )
        };
        Ok(buffer)
    }
}
