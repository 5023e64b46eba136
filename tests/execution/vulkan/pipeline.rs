//! Building a job's pipeline.

use std::ffi::CString;

use ash::prelude::VkResult;
use ash::vk;

use super::device::Session;
use super::resources::FORMAT;
use super::{IMAGE_SIDE, Job};
use crate::inputs::{Inputs, Kind};
use crate::reflect::model;

pub const WHOLE_IMAGE: vk::Extent2D = vk::Extent2D {
    width: IMAGE_SIDE,
    height: IMAGE_SIDE,
};

pub struct Pipeline {
    pub handle: vk::Pipeline,
    pub bind_point: vk::PipelineBindPoint,
    pub layout: vk::PipelineLayout,
    pub set_layouts: Vec<vk::DescriptorSetLayout>,
    /// Null for compute.
    pub render_pass: vk::RenderPass,
}

pub fn descriptor_type(kind: Kind) -> vk::DescriptorType {
    match kind {
        Kind::Uniform => vk::DescriptorType::UNIFORM_BUFFER,
        Kind::Storage => vk::DescriptorType::STORAGE_BUFFER,
        Kind::Texture { .. } => vk::DescriptorType::COMBINED_IMAGE_SAMPLER,
    }
}

fn stage_flag(model: u32) -> vk::ShaderStageFlags {
    match model {
        model::VERTEX => vk::ShaderStageFlags::VERTEX,
        model::FRAGMENT => vk::ShaderStageFlags::FRAGMENT,
        model::COMPUTE => vk::ShaderStageFlags::COMPUTE,
        other => panic!("the runner has no pipeline for execution model {other}"),
    }
}

impl Session<'_> {
    pub fn pipeline(&self, job: &Job) -> VkResult<Pipeline> {
        let entry = |(index, &constant_id)| vk::SpecializationMapEntry {
            constant_id,
            offset: 4u32 * index,
            size: 4,
        };
        let entries: Vec<_> = (0..).zip(job.specialization.keys()).map(entry).collect();
        let values: Vec<u32> = job.specialization.values().copied().collect();
        let specialization = vk::SpecializationInfo::default()
            .map_entries(&entries)
            .data(bytemuck::cast_slice(&values));

        let names: Vec<_> = job
            .stages
            .iter()
            .map(|(entry, _)| CString::new(entry.name.as_str()).unwrap())
            .collect();
        let mut stages = Vec::new();
        for ((entry, words), name) in job.stages.iter().zip(&names) {
            let module = unsafe {
                self.device
                    .create_shader_module(&vk::ShaderModuleCreateInfo::default().code(words), None)
            }?;
            let stage = vk::PipelineShaderStageCreateInfo::default()
                .stage(stage_flag(entry.model))
                .module(self.own(module, ash::Device::destroy_shader_module))
                .name(name)
                .specialization_info(&specialization);
            stages.push(stage);
        }

        let set_layouts = self.set_layouts(&job.rounds[0])?;
        let layout = self.layout(&set_layouts, &job.rounds[0])?;
        let (handle, bind_point, render_pass) = if job.targets.is_empty() {
            let info = [vk::ComputePipelineCreateInfo::default()
                .stage(stages[0])
                .layout(layout)];
            let made = unsafe {
                self.device
                    .create_compute_pipelines(vk::PipelineCache::null(), &info, None)
            };
            (
                made.map_err(|(_, error)| error)?[0],
                vk::PipelineBindPoint::COMPUTE,
                vk::RenderPass::null(),
            )
        } else {
            let render_pass = self.render_pass(job.targets.len())?;
            let info = vk::GraphicsPipelineCreateInfo::default()
                .stages(&stages)
                .layout(layout)
                .render_pass(render_pass);
            (
                self.graphics_pipeline(info, job)?,
                vk::PipelineBindPoint::GRAPHICS,
                render_pass,
            )
        };
        Ok(Pipeline {
            handle: self.own(handle, ash::Device::destroy_pipeline),
            bind_point,
            layout,
            set_layouts,
            render_pass,
        })
    }

    fn set_layouts(&self, inputs: &Inputs) -> VkResult<Vec<vk::DescriptorSetLayout>> {
        let set_layout = |set| {
            let resources = inputs.resources.range((set, 0)..=(set, u32::MAX));
            let bindings: Vec<_> = resources
                .map(|(&(_, binding), resource)| {
                    vk::DescriptorSetLayoutBinding::default()
                        .binding(binding)
                        .descriptor_type(descriptor_type(resource.kind))
                        .descriptor_count(1)
                        .stage_flags(vk::ShaderStageFlags::ALL)
                })
                .collect();
            let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
            let layout = unsafe { self.device.create_descriptor_set_layout(&info, None) }?;
            Ok(self.own(layout, ash::Device::destroy_descriptor_set_layout))
        };
        let sets = inputs
            .resources
            .keys()
            .last()
            .map_or(0, |&(set, _)| set + 1);
        (0..sets).map(set_layout).collect()
    }

    fn layout(
        &self,
        set_layouts: &[vk::DescriptorSetLayout],
        inputs: &Inputs,
    ) -> VkResult<vk::PipelineLayout> {
        let size = 4 * inputs.push_constants.len() as u32;
        let range = (size > 0).then_some(vk::PushConstantRange {
            stage_flags: vk::ShaderStageFlags::ALL,
            offset: 0,
            size,
        });
        let info = vk::PipelineLayoutCreateInfo::default()
            .set_layouts(set_layouts)
            .push_constant_ranges(range.as_slice());
        Ok(self.own(
            unsafe { self.device.create_pipeline_layout(&info, None) }?,
            ash::Device::destroy_pipeline_layout,
        ))
    }

    fn render_pass(&self, targets: usize) -> VkResult<vk::RenderPass> {
        let layout = vk::ImageLayout::GENERAL;
        let attachment = vk::AttachmentDescription::default()
            .format(FORMAT)
            .samples(vk::SampleCountFlags::TYPE_1)
            .load_op(vk::AttachmentLoadOp::CLEAR)
            .store_op(vk::AttachmentStoreOp::STORE)
            .final_layout(layout);
        let attachments = vec![attachment; targets];
        let colours: Vec<_> = (0..targets as u32)
            .map(|attachment| vk::AttachmentReference { attachment, layout })
            .collect();
        let subpasses = [vk::SubpassDescription::default().color_attachments(&colours)];
        let info = vk::RenderPassCreateInfo::default()
            .attachments(&attachments)
            .subpasses(&subpasses);
        Ok(self.own(
            unsafe { self.device.create_render_pass(&info, None) }?,
            ash::Device::destroy_render_pass,
        ))
    }

    /// Adds the fixed-function state to `info`.
    fn graphics_pipeline(
        &self,
        info: vk::GraphicsPipelineCreateInfo,
        job: &Job,
    ) -> VkResult<vk::Pipeline> {
        let (mut bindings, mut attributes) = (Vec::new(), Vec::new());
        for (binding, attribute) in (0..).zip(&job.rounds[0].attributes) {
            let format = if attribute.is_float {
                FORMAT
            } else {
                vk::Format::R32G32B32A32_UINT
            };
            bindings.push(
                vk::VertexInputBindingDescription::default()
                    .binding(binding)
                    .stride(16),
            );
            attributes.push(vk::VertexInputAttributeDescription {
                location: attribute.location,
                binding,
                format,
                offset: 0,
            });
        }
        let vertices = vk::PipelineVertexInputStateCreateInfo::default()
            .vertex_binding_descriptions(&bindings)
            .vertex_attribute_descriptions(&attributes);
        let assembly = vk::PipelineInputAssemblyStateCreateInfo::default()
            .topology(vk::PrimitiveTopology::TRIANGLE_LIST);
        let viewports = [vk::Viewport::default()
            .width(IMAGE_SIDE as f32)
            .height(IMAGE_SIDE as f32)
            .max_depth(1.0)];
        let scissors = [WHOLE_IMAGE.into()];
        let viewport = vk::PipelineViewportStateCreateInfo::default()
            .viewports(&viewports)
            .scissors(&scissors);
        // Clamping keeps triangles that random depths would clip.
        let raster = vk::PipelineRasterizationStateCreateInfo::default()
            .depth_clamp_enable(true)
            .line_width(1.0);
        let samples = vk::PipelineMultisampleStateCreateInfo::default()
            .rasterization_samples(vk::SampleCountFlags::TYPE_1);
        // Lanes that the shader does not write would be undefined.
        let mask = |&lanes: &u32| {
            let written = vk::ColorComponentFlags::from_raw((1 << lanes) - 1);
            vk::PipelineColorBlendAttachmentState::default().color_write_mask(written)
        };
        let masks: Vec<_> = job.targets.iter().map(mask).collect();
        let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(&masks);
        let info = info
            .vertex_input_state(&vertices)
            .input_assembly_state(&assembly)
            .viewport_state(&viewport)
            .rasterization_state(&raster)
            .multisample_state(&samples)
            .color_blend_state(&blend);
        let made = unsafe {
            self.device
                .create_graphics_pipelines(vk::PipelineCache::null(), &[info], None)
        };
        Ok(made.map_err(|(_, error)| error)?[0])
    }
}
