//! Running a pipeline on a Vulkan driver.
//!
//! Safety, for all of this module: callers pass validated SPIR-V, every handle comes from the calling thread's own
//! device, and a `Session` destroys what it made only once the device is idle.

mod device;
mod pipeline;
mod resources;

use std::collections::BTreeMap;

use ash::prelude::VkResult;
use ash::vk;

use self::device::Session;
use self::pipeline::Pipeline;
use self::resources::Buffer;
use crate::inputs::{Inputs, Kind, VERTICES};
use crate::reflect::EntryPoint;

const IMAGE_SIDE: u32 = 48;
/// Each lane of a pixel that nothing drew.
pub const BACKGROUND: f32 = -77.0;

pub struct Job<'a> {
    /// A compute stage, or a vertex and a fragment stage.
    pub stages: Vec<(&'a EntryPoint, &'a [u32])>,
    /// Values by `SpecId`.
    pub specialization: &'a BTreeMap<u32, u32>,
    /// How many lanes the fragment stage writes at each location. Empty for a compute stage.
    pub targets: &'a [u32],
    pub workgroups: u32,
    /// The pipeline runs once with each. They all have the same shape.
    pub rounds: &'a [Inputs],
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Place {
    Buffer { set: u32, binding: u32 },
    Image { location: u32 },
}

/// A storage buffer or an RGBA image after a run.
pub struct Output {
    pub round: usize,
    pub place: Place,
    pub words: Vec<u32>,
}

pub fn run(job: &Job) -> VkResult<Vec<Output>> {
    device::with_session(|session| {
        let pipeline = session.pipeline(job)?;
        let mut outputs = Vec::new();
        for (round, inputs) in job.rounds.iter().enumerate() {
            let commands = session.begin()?;
            let mut written = session.bind(commands, &pipeline, inputs)?;
            if job.targets.is_empty() {
                unsafe { session.device.cmd_dispatch(commands, job.workgroups, 1, 1) };
            } else {
                written.extend(session.draw(commands, &pipeline, inputs, job.targets.len())?);
            }
            session.finish(commands)?;
            outputs.extend(written.iter().map(|(place, buffer)| Output {
                round,
                place: *place,
                words: buffer.read(),
            }));
        }
        Ok(outputs)
    })
}

impl Session<'_> {
    /// Uploads and binds all but the vertices, and returns the storage buffers.
    fn bind(
        &self,
        commands: vk::CommandBuffer,
        pipeline: &Pipeline,
        inputs: &Inputs,
    ) -> VkResult<Vec<(Place, Buffer)>> {
        let device = self.device;
        let sets = self.descriptor_sets(pipeline, inputs)?;
        let mut written = Vec::new();
        for (&(set, binding), resource) in &inputs.resources {
            let buffer = self.buffer(&resource.words)?;
            let write = vk::WriteDescriptorSet::default()
                .dst_set(sets[set as usize])
                .dst_binding(binding)
                .descriptor_type(pipeline::descriptor_type(resource.kind));
            if let Kind::Texture { cube } = resource.kind {
                let texture = [self.texture(commands, &buffer, cube)?];
                unsafe { device.update_descriptor_sets(&[write.image_info(&texture)], &[]) };
            } else {
                let whole = [vk::DescriptorBufferInfo::default()
                    .buffer(buffer.handle)
                    .range(vk::WHOLE_SIZE)];
                unsafe { device.update_descriptor_sets(&[write.buffer_info(&whole)], &[]) };
            }
            if resource.kind == Kind::Storage {
                written.push((Place::Buffer { set, binding }, buffer));
            }
        }
        unsafe {
            device.cmd_bind_pipeline(commands, pipeline.bind_point, pipeline.handle);
            if !sets.is_empty() {
                device.cmd_bind_descriptor_sets(
                    commands,
                    pipeline.bind_point,
                    pipeline.layout,
                    0,
                    &sets,
                    &[],
                );
            }
            if !inputs.push_constants.is_empty() {
                let bytes = bytemuck::cast_slice(&inputs.push_constants);
                device.cmd_push_constants(
                    commands,
                    pipeline.layout,
                    vk::ShaderStageFlags::ALL,
                    0,
                    bytes,
                );
            }
        }
        Ok(written)
    }

    fn descriptor_sets(
        &self,
        pipeline: &Pipeline,
        inputs: &Inputs,
    ) -> VkResult<Vec<vk::DescriptorSet>> {
        if pipeline.set_layouts.is_empty() {
            return Ok(Vec::new());
        }
        let room = |kind| vk::DescriptorPoolSize {
            ty: pipeline::descriptor_type(kind),
            descriptor_count: 1,
        };
        let sizes: Vec<_> = inputs
            .resources
            .values()
            .map(|resource| room(resource.kind))
            .collect();
        let info = vk::DescriptorPoolCreateInfo::default()
            .max_sets(pipeline.set_layouts.len() as u32)
            .pool_sizes(&sizes);
        unsafe {
            let pool = self.own(
                self.device.create_descriptor_pool(&info, None)?,
                ash::Device::destroy_descriptor_pool,
            );
            let info = vk::DescriptorSetAllocateInfo::default()
                .descriptor_pool(pool)
                .set_layouts(&pipeline.set_layouts);
            self.device.allocate_descriptor_sets(&info)
        }
    }

    /// Draws the triangles, and returns the buffers that will hold the images.
    fn draw(
        &self,
        commands: vk::CommandBuffer,
        pipeline: &Pipeline,
        inputs: &Inputs,
        targets: usize,
    ) -> VkResult<Vec<(Place, Buffer)>> {
        let device = self.device;
        let images = (0..targets)
            .map(|_| self.target())
            .collect::<VkResult<Vec<_>>>()?;
        let views: Vec<_> = images.iter().map(|image| image.view).collect();
        let info = vk::FramebufferCreateInfo::default()
            .render_pass(pipeline.render_pass)
            .attachments(&views)
            .width(IMAGE_SIDE)
            .height(IMAGE_SIDE)
            .layers(1);
        let clears = vec![
            vk::ClearValue {
                color: vk::ClearColorValue {
                    float32: [BACKGROUND; 4]
                }
            };
            targets
        ];
        unsafe {
            let framebuffer = self.own(
                device.create_framebuffer(&info, None)?,
                ash::Device::destroy_framebuffer,
            );
            for (binding, attribute) in (0..).zip(&inputs.attributes) {
                device.cmd_bind_vertex_buffers(
                    commands,
                    binding,
                    &[self.buffer(&attribute.words)?.handle],
                    &[0],
                );
            }
            let begin = vk::RenderPassBeginInfo::default()
                .render_pass(pipeline.render_pass)
                .framebuffer(framebuffer)
                .render_area(pipeline::WHOLE_IMAGE.into())
                .clear_values(&clears);
            device.cmd_begin_render_pass(commands, &begin, vk::SubpassContents::INLINE);
            device.cmd_draw(commands, VERTICES, 1, 0, 0);
            device.cmd_end_render_pass(commands);
        }
        self.barrier(commands, &[]);
        let read_back =
            |(location, image)| Ok((Place::Image { location }, self.read_back(commands, image)?));
        (0..).zip(&images).map(read_back).collect()
    }
}
