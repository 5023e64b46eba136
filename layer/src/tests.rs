//! Drives the layer's commands over a mock driver, which notes the code that reaches it.

#![allow(clippy::undocumented_unsafe_blocks)]

use std::cell::{Cell, RefCell};
use std::ffi::{CStr, OsString, c_char};
use std::ptr::{null, null_mut};
use std::sync::Arc;

use ash::vk::{self, Handle, TaggedStructure};

use crate::chain::{self, PipelineBinaryInfo};
use crate::commands::INTERCEPTED;
use crate::dispatch::{DEVICES, lock};
use crate::loader::{Command, add_device, erased};
use crate::session::Session;

type Stage<'a> = vk::PipelineShaderStageCreateInfo<'a>;

thread_local! {
    static RECEIVED: RefCell<Vec<Vec<u32>>> = const { RefCell::new(Vec::new()) };
    /// The structure that a deferred operation has yet to read.
    static DEFERRED: Cell<*const vk::RayTracingPipelineCreateInfoKHR<'static>> =
        const { Cell::new(null()) };
}

unsafe fn receive_code(info: &vk::ShaderModuleCreateInfo<'_>) {
    let code = unsafe { std::slice::from_raw_parts(info.p_code, info.code_size / 4) };
    RECEIVED.with_borrow_mut(|received| received.push(code.to_vec()));
}

unsafe fn receive_stages(stages: *const Stage<'_>, count: u32) {
    for index in 0..count as usize {
        unsafe { receive_code(chain::find((*stages.add(index)).p_next).unwrap()) };
    }
}

unsafe extern "system" fn mock_module(
    _: vk::Device,
    info: *const vk::ShaderModuleCreateInfo<'_>,
    _: *const vk::AllocationCallbacks<'_>,
    _: *mut vk::ShaderModule,
) -> vk::Result {
    unsafe { receive_code(&*info) };
    vk::Result::SUCCESS
}

unsafe extern "system" fn mock_identifier(
    _: vk::Device,
    info: *const vk::ShaderModuleCreateInfo<'_>,
    _: *mut vk::ShaderModuleIdentifierEXT<'_>,
) {
    unsafe { receive_code(&*info) };
}

/// Looks at the stages only of a pipeline that is no library.
unsafe extern "system" fn mock_graphics(
    _: vk::Device,
    _: vk::PipelineCache,
    _: u32,
    info: *const vk::GraphicsPipelineCreateInfo<'_>,
    _: *const vk::AllocationCallbacks<'_>,
    _: *mut vk::Pipeline,
) -> vk::Result {
    unsafe {
        let info = &*info;
        if info.flags.is_empty() {
            receive_stages(info.p_stages, info.stage_count);
        }
        let groups = chain::find::<vk::GraphicsPipelineShaderGroupsCreateInfoNV<'_>>(info.p_next);
        if let Some(groups) = groups {
            receive_stages((*groups.p_groups).p_stages, 1);
        }
    }
    vk::Result::PIPELINE_COMPILE_REQUIRED
}

unsafe extern "system" fn mock_rays(
    _: vk::Device,
    _: vk::DeferredOperationKHR,
    _: vk::PipelineCache,
    _: u32,
    info: *const vk::RayTracingPipelineCreateInfoKHR<'_>,
    _: *const vk::AllocationCallbacks<'_>,
    _: *mut vk::Pipeline,
) -> vk::Result {
    DEFERRED.set(info.cast());
    vk::Result::OPERATION_DEFERRED_KHR
}

unsafe extern "system" fn mock_destroy_operation(
    _: vk::Device,
    _: vk::DeferredOperationKHR,
    _: *const vk::AllocationCallbacks<'_>,
) {
}

unsafe extern "system" fn mock_proc_addr(_: vk::Device, name: *const c_char) -> Option<Command> {
    Some(match unsafe { CStr::from_ptr(name) }.to_bytes() {
        b"vkCreateShaderModule" => erased!(mock_module, vk::PFN_vkCreateShaderModule),
        b"vkCreateGraphicsPipelines" => erased!(mock_graphics, vk::PFN_vkCreateGraphicsPipelines),
        b"vkCreateRayTracingPipelinesKHR" => {
            erased!(mock_rays, vk::PFN_vkCreateRayTracingPipelinesKHR)
        }
        b"vkDestroyDeferredOperationKHR" => {
            erased!(
                mock_destroy_operation,
                vk::PFN_vkDestroyDeferredOperationKHR
            )
        }
        b"vkGetShaderModuleCreateInfoIdentifierEXT" => {
            erased!(
                mock_identifier,
                vk::PFN_vkGetShaderModuleCreateInfoIdentifierEXT
            )
        }
        _ => return None,
    })
}

/// A device with the layer above the mock driver.
struct Fixture {
    device: vk::Device,
    folder: tempfile::TempDir,
    original: Vec<u32>,
    shrunk: Vec<u32>,
}

impl Fixture {
    fn new(variables: &[(&str, &str)]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let lookup = |name: &str| match name.strip_prefix("SPVMIN_LAYER_")? {
            "LOG" => Some(folder.path().join("log").into()),
            "RECORD" => Some(folder.path().join("record").into()),
            name => {
                let (_, value) = variables.iter().find(|&&(known, _)| known == name)?;
                Some(OsString::from(value))
            }
        };
        // An object's own address serves as its dispatch key.
        let object = Box::leak(Box::new(0usize));
        *object = std::ptr::from_mut(object) as usize;
        let device = vk::Device::from_raw(*object as u64);
        unsafe { add_device(device, mock_proc_addr, Arc::new(Session::start(&lookup))) };

        let path = concat!(
            env!("CARGO_MANIFEST_DIR"),
            "/../corpus/modules/tonemap.frag.spv"
        );
        let bytes = std::fs::read(path).unwrap();
        let (words, _) = bytes.as_chunks();
        let original: Vec<u32> = words.iter().map(|&word| u32::from_le_bytes(word)).collect();
        let shrunk = spvmin::shrink(&original, &Default::default())
            .unwrap()
            .words;
        Self {
            device,
            folder,
            original,
            shrunk,
        }
    }

    fn command<F>(&self, name: &CStr) -> F {
        let (_, command) = INTERCEPTED
            .iter()
            .find(|(known, _)| *known == name)
            .unwrap();
        unsafe { std::mem::transmute_copy(command) }
    }

    fn code(&self) -> vk::ShaderModuleCreateInfo<'_> {
        vk::ShaderModuleCreateInfo::default().code(&self.original)
    }

    fn create_module(&self, code: &[u32]) {
        let create: vk::PFN_vkCreateShaderModule = self.command(c"vkCreateShaderModule");
        let info = vk::ShaderModuleCreateInfo::default().code(code);
        let result = unsafe { create(self.device, &info, null(), null_mut()) };
        assert_eq!(result, vk::Result::SUCCESS);
    }

    fn create_graphics(&self, info: &vk::GraphicsPipelineCreateInfo<'_>) {
        let create: vk::PFN_vkCreateGraphicsPipelines = self.command(c"vkCreateGraphicsPipelines");
        let cache = vk::PipelineCache::null();
        let result = unsafe { create(self.device, cache, 1, info, null(), null_mut()) };
        assert_eq!(result, vk::Result::PIPELINE_COMPILE_REQUIRED);
    }

    fn log(&self) -> String {
        std::fs::read_to_string(self.folder.path().join("log")).unwrap()
    }

    /// The first word of each line of the log, after that of the instance.
    fn verdicts(&self) -> Vec<String> {
        let first_word = |line: &str| line.split(' ').next().unwrap().to_owned();
        self.log().lines().skip(1).map(first_word).collect()
    }

    fn recorded(&self) -> Vec<Vec<u8>> {
        let files = std::fs::read_dir(self.folder.path().join("record")).unwrap();
        files
            .map(|file| std::fs::read(file.unwrap().path()).unwrap())
            .collect()
    }
}

fn stage_with<T>(first: &T) -> Stage<'_> {
    Stage {
        p_next: std::ptr::from_ref(first).cast(),
        ..Stage::default()
    }
}

#[test]
fn a_module_is_shrunk_and_recorded_once_and_a_query_sees_the_same_code() {
    let fixture = Fixture::new(&[]);
    fixture.create_module(&fixture.original);
    fixture.create_module(&fixture.original);
    let identify: vk::PFN_vkGetShaderModuleCreateInfoIdentifierEXT =
        fixture.command(c"vkGetShaderModuleCreateInfoIdentifierEXT");
    unsafe { identify(fixture.device, &fixture.code(), null_mut()) };

    assert_eq!(RECEIVED.take(), vec![fixture.shrunk.clone(); 3]);
    assert_eq!(fixture.verdicts(), ["shrunk", "shrunk"]);
    let bytes: Vec<u8> = fixture
        .original
        .iter()
        .flat_map(|word| word.to_ne_bytes())
        .collect();
    assert_eq!(fixture.recorded(), [bytes]);
}

#[test]
fn what_cannot_be_shrunk_goes_on_unchanged() {
    let fixture = Fixture::new(&[]);
    let cut = fixture.original[..100].to_vec();
    let glsl = vec![u32::from_ne_bytes(*b"#ver"); 4];
    fixture.create_module(&cut);
    fixture.create_module(&glsl);

    assert_eq!(RECEIVED.take(), [cut, glsl]);
    assert_eq!(fixture.verdicts(), ["failed", "failed"]);
    assert_eq!(fixture.recorded().len(), 1);
}

#[test]
fn a_wrong_setting_is_named_and_changes_no_module() {
    for (name, value) in [("SKIP", "inlin"), ("NO_SHRINK", "yes"), ("KEEP", "all")] {
        let fixture = Fixture::new(&[(name, value)]);
        fixture.create_module(&fixture.original);
        assert_eq!(RECEIVED.take(), std::slice::from_ref(&fixture.original));
        assert_eq!(fixture.verdicts(), ["problem", "failed"]);
        assert!(
            fixture
                .log()
                .contains(&format!("SPVMIN_LAYER_{name}: {value:?}"))
        );
    }
}

#[test]
fn the_list_of_modules_may_come_from_an_editor_or_a_listing() {
    let first = Fixture::new(&[]);
    first.create_module(&first.original);
    let log = first.log();
    let name = log.split(' ').nth(1).unwrap();
    let list = first.folder.path().join("list");

    for (text, verdict) in [
        (format!("\u{feff}{name} \r\n"), "shrunk"),
        (format!("other.spv\n{name}.spv\n"), "shrunk"),
        ("other\n".to_owned(), "skipped"),
    ] {
        std::fs::write(&list, text).unwrap();
        let fixture = Fixture::new(&[("ONLY", list.to_str().unwrap())]);
        fixture.create_module(&fixture.original);
        assert_eq!(fixture.verdicts(), [verdict]);
    }
}

#[test]
fn code_beside_pipeline_binaries_is_ignored() {
    let fixture = Fixture::new(&[]);
    let code = fixture.code();
    let stages = [stage_with(&code)];
    for (binary_count, expected) in [(1, &fixture.original), (0, &fixture.shrunk)] {
        let binaries = PipelineBinaryInfo {
            base: vk::BaseInStructure {
                s_type: PipelineBinaryInfo::STRUCTURE_TYPE,
                ..Default::default()
            },
            binary_count,
            binaries: null(),
        };
        let mut info = vk::GraphicsPipelineCreateInfo::default().stages(&stages);
        info.p_next = std::ptr::from_ref(&binaries).cast();
        fixture.create_graphics(&info);
        assert_eq!(RECEIVED.take(), std::slice::from_ref(expected));
    }
    assert_eq!(fixture.verdicts(), ["shrunk"]);
}

#[test]
fn chained_code_is_shrunk_in_a_copy_of_the_chain() {
    let fixture = Fixture::new(&[]);
    let code = fixture.code();
    let name = vk::DebugUtilsObjectNameInfoEXT {
        p_next: std::ptr::from_ref(&code).cast(),
        ..Default::default()
    };
    let stages = [stage_with(&name), stage_with(&code)];
    let group = [vk::GraphicsShaderGroupCreateInfoNV::default().stages(&stages)];
    let mut groups = vk::GraphicsPipelineShaderGroupsCreateInfoNV::default().groups(&group);
    let mut rendering = vk::PipelineRenderingCreateInfo::default();
    let mut locations = vk::RenderingAttachmentLocationInfoKHR::default();
    let info = vk::GraphicsPipelineCreateInfo::default()
        .stages(&stages)
        .push_next(&mut groups)
        .push_next(&mut locations)
        .push_next(&mut rendering);
    fixture.create_graphics(&info);
    assert_eq!(RECEIVED.take(), vec![fixture.shrunk.clone(); 3]);

    // The caller's structures still lead to the caller's code.
    unsafe {
        receive_stages(stages.as_ptr(), 2);
        receive_stages((*groups.p_groups).p_stages, 1);
    }
    assert_eq!(RECEIVED.take(), vec![fixture.original.clone(); 3]);
}

#[test]
fn an_unknown_structure_matters_only_before_the_code() {
    let fixture = Fixture::new(&[]);
    let unknown = |next: *const vk::ShaderModuleCreateInfo<'static>| vk::BaseInStructure {
        s_type: vk::StructureType::from_raw(1_999_000_000),
        p_next: next.cast(),
        ..Default::default()
    };
    let code = fixture.code();
    let before_code = unknown(std::ptr::from_ref(&code).cast());
    let last = unknown(null());
    let before_unknown = vk::ShaderModuleCreateInfo {
        p_next: std::ptr::from_ref(&last).cast(),
        ..code
    };
    let stages = [stage_with(&before_code), stage_with(&before_unknown)];
    fixture.create_graphics(&vk::GraphicsPipelineCreateInfo::default().stages(&stages));

    assert_eq!(
        RECEIVED.take(),
        [fixture.original.clone(), fixture.shrunk.clone()]
    );
    assert_eq!(fixture.verdicts(), ["failed", "shrunk"]);
    assert!(fixture.log().contains("unknown type 1999000000"));
}

#[test]
fn the_ignored_stages_of_a_library_are_not_read() {
    let fixture = Fixture::new(&[]);
    let info = vk::GraphicsPipelineCreateInfo {
        flags: vk::PipelineCreateFlags::LIBRARY_KHR,
        stage_count: 2,
        p_stages: std::ptr::dangling(),
        ..Default::default()
    };
    let mut parts = vk::GraphicsPipelineLibraryCreateInfoEXT::default()
        .flags(vk::GraphicsPipelineLibraryFlagsEXT::VERTEX_INPUT_INTERFACE);
    fixture.create_graphics(&info);
    fixture.create_graphics(&info.push_next(&mut parts));
    assert!(fixture.verdicts().is_empty());
}

#[test]
fn the_copies_last_as_long_as_a_deferred_operation() {
    let fixture = Fixture::new(&[]);
    let code = fixture.code();
    let stages = [stage_with(&code)];
    let info = vk::RayTracingPipelineCreateInfoKHR::default().stages(&stages);
    let operation = vk::DeferredOperationKHR::from_raw(7);
    let create: vk::PFN_vkCreateRayTracingPipelinesKHR =
        fixture.command(c"vkCreateRayTracingPipelinesKHR");
    let destroy: vk::PFN_vkDestroyDeferredOperationKHR =
        fixture.command(c"vkDestroyDeferredOperationKHR");
    let cache = vk::PipelineCache::null();

    unsafe {
        let device = DEVICES.get(fixture.device).unwrap();
        let result = create(
            fixture.device,
            operation,
            cache,
            1,
            &info,
            null(),
            null_mut(),
        );
        assert_eq!(result, vk::Result::OPERATION_DEFERRED_KHR);
        assert_eq!(lock(&device.deferred).len(), 1);
        receive_stages((*DEFERRED.get()).p_stages, 1);
        assert_eq!(RECEIVED.take(), std::slice::from_ref(&fixture.shrunk));

        destroy(fixture.device, operation, null());
        assert!(lock(&device.deferred).is_empty());
    }
}
