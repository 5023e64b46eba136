//! What `spvmin diff` says of two modules, for edits that people make to a shader.

use crate::support::corpus::samples;
use crate::support::programs::Sandbox;
use crate::support::tools::{assemble, compile_with};
use crate::support::words::{renumbered, to_bytes};

const FRAGMENT: &str = "#version 450
layout(set = 0, binding = 0) uniform Material { vec4 tint; float gloss; float metal; } material;
layout(set = 1, binding = 1) uniform sampler2D albedo;
layout(set = 1, binding = 2) uniform sampler2D normals;
layout(push_constant) uniform Push { float time; } push;
layout(constant_id = 3) const int steps = 4;
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;
float wave(float x) { return sin(x * 0.5); }
void main() {
    color = texture(albedo, uv) * material.tint - texture(normals, uv.yx) * material.gloss;
    color.x += wave(push.time) * steps + material.metal;
}";

const COMPUTE: &str = "#version 450
layout(local_size_x = 64) in;
layout(binding = 0) buffer Data { uint values[]; };
void main() { values[gl_GlobalInvocationID.x] += 1; }";

/// The kind of change and its details.
fn compare(old: &[u32], new: &[u32]) -> (String, String) {
    let sandbox = Sandbox::new();
    sandbox.write("old.spv", to_bytes(old));
    sandbox.write("new.spv", to_bytes(new));
    let report = sandbox
        .spvmin("diff old.spv new.spv --json")
        .succeeds()
        .json();
    let change = &report["changes"][0];
    let details = change["details"].as_array().unwrap().iter();
    let details: Vec<&str> = details.map(|line| line.as_str().unwrap()).collect();
    (change["kind"].as_str().unwrap().into(), details.join("\n"))
}

fn build(source: &str, flags: &[&str]) -> Vec<u32> {
    let stage = if source.contains("local_size") {
        "comp"
    } else if source.contains("ray_tracing") {
        "rchit"
    } else {
        "frag"
    };
    compile_with(
        source,
        &[&["--target-env", "vulkan1.2", "-S", stage], flags].concat(),
    )
}

/// Makes the edits, and checks the details with names and without.
#[track_caller]
fn assert_says(source: &str, edits: &[(&str, &str)], kind: &str, named: &str, unnamed: &str) {
    let mut edited = source.to_owned();
    for (before, after) in edits {
        assert!(edited.contains(before));
        edited = edited.replace(before, after);
    }
    for (flags, expected) in [(&[][..], named), (&["-g0"], unnamed)] {
        let (found, details) = compare(&build(source, flags), &build(&edited, flags));
        assert_eq!(found, kind, "{details}");
        assert!(
            details.contains(expected),
            "{expected}\nis not in\n{details}"
        );
    }
}

#[test]
#[ignore = "needs glslang"]
fn moved_slots_are_named() {
    assert_says(
        FRAGMENT,
        &[("set = 1, binding = 2", "set = 2, binding = 5")],
        "interface",
        "normals (set 1, binding 2): moved to set 2, binding 5",
        "set 1, binding 2: moved to set 2, binding 5",
    );
    assert_says(
        FRAGMENT,
        &[("location = 0) in", "location = 4) in")],
        "interface",
        "uv (Input location 0): moved to Input location 4",
        "Input location 0: moved to Input location 4",
    );
    assert_says(
        FRAGMENT,
        &[("constant_id = 3", "constant_id = 9")],
        "interface",
        "steps (SpecId 3): moved to SpecId 9",
        "SpecId 3: moved to SpecId 9",
    );
}

#[test]
#[ignore = "needs glslang"]
fn two_textures_that_swap_bindings_change_the_interface() {
    let edits = [
        ("1) uniform sampler2D albedo", "2) uniform sampler2D albedo"),
        (
            "2) uniform sampler2D normals",
            "1) uniform sampler2D normals",
        ),
    ];
    assert_says(
        FRAGMENT,
        &edits,
        "interface",
        "albedo (set 1, binding 1): moved to set 1, binding 2",
        "set 1, binding 1: moved to set 1, binding 2",
    );
}

#[test]
#[ignore = "needs glslang"]
fn changed_layouts_name_the_member() {
    assert_says(
        FRAGMENT,
        &[("float time;", "vec2 size; float time;")],
        "interface",
        "push (push constants): member time: f32 at offset 0 -> f32 at offset 8",
        "push constants: member 0: added (f32x2 at offset 0)",
    );
    assert_says(
        FRAGMENT,
        &[("vec4 tint;", "vec4 tint; ivec2 size;")],
        "interface",
        "member gloss and 1 other: offset +8",
        "member 1 and 1 other: offset +8",
    );
    assert_says(
        FRAGMENT,
        &[(") in vec2", ") flat in vec2")],
        "interface",
        "uv (Input location 0): f32x2 -> f32x2, Flat",
        "f32x2 -> f32x2, Flat",
    );
    assert_says(
        FRAGMENT,
        &[(
            "float wave",
            "layout(binding = 7) uniform sampler idle;\nfloat wave",
        )],
        "interface",
        "idle (set 0, binding 7): added (sampler); no code uses it",
        "set 0, binding 7: added (sampler)",
    );
}

#[test]
#[ignore = "needs glslang"]
fn entry_points_are_interface() {
    let size = "GLCompute entry point main: workgroup size (64, 1, 1) -> (32, 1, 1)";
    assert_says(COMPUTE, &[("= 64", "= 32")], "interface", size, size);
    let mode = "execution mode EarlyFragmentTests added";
    let edit = ("float wave", "layout(early_fragment_tests) in;\nfloat wave");
    assert_says(FRAGMENT, &[edit], "interface", mode, mode);

    let renamed = build(COMPUTE, &["-e", "run", "--source-entrypoint", "main"]);
    let (kind, details) = compare(&build(COMPUTE, &[]), &renamed);
    assert_eq!(kind, "interface");
    assert!(
        details.contains("entry point main: renamed to run"),
        "{details}"
    );
}

#[test]
#[ignore = "needs glslang"]
fn changed_code_names_the_function_and_the_constant() {
    assert_says(
        FRAGMENT,
        &[("0.5", "0.25")],
        "code",
        "function wave: constant 0.5 -> 0.25",
        "function #2: constant 0.5 -> 0.25",
    );
    assert_says(
        FRAGMENT,
        &[("0.5)", "0.5) + 3.0")],
        "code",
        "function wave: 112 -> 132 bytes (+20); now uses 3.0",
        "function #2: 112 -> 132 bytes (+20)",
    );
    assert_says(
        FRAGMENT,
        &[("steps = 4", "steps = -8")],
        "code",
        "steps (SpecId 3): default 4 -> -8",
        "SpecId 3: default 4 -> -8",
    );
    assert_says(
        FRAGMENT,
        &[("texture(normals", "texture(albedo")],
        "code",
        "function main: changed, still",
        "function main: changed, still",
    );
}

#[test]
#[ignore = "needs glslang"]
fn names_and_debug_info_change_nothing_else() {
    let plain = build(FRAGMENT, &[]);
    let swapped = FRAGMENT
        .replace("albedo", "was")
        .replace("normals", "albedo")
        .replace("was", "normals");
    assert_eq!(compare(&plain, &build(&swapped, &[])).0, "debug");
    for flag in ["-g0", "-g", "-gV", "-gVS"] {
        let (kind, details) = compare(&plain, &build(FRAGMENT, &[flag]));
        assert_eq!(kind, "debug", "{flag}: {details}");
        assert!(details.starts_with("debug info: "), "{details}");
    }
}

#[test]
#[ignore = "needs spirv-tools"]
fn renumbering_any_sample_changes_nothing_else() {
    let sandbox = Sandbox::new();
    for (number, sample) in samples().into_iter().enumerate() {
        if sample.suits_the_tools() {
            sandbox.write(&format!("old/{number}.spv"), to_bytes(&sample.words));
            sandbox.write(
                &format!("new/{number}.spv"),
                to_bytes(&renumbered(sample, 1)),
            );
        }
    }
    let report = sandbox.spvmin("diff old new --json").succeeds().json();
    let changes = report["changes"].as_array().unwrap();
    assert!(changes.len() > 100);
    for change in changes {
        assert_eq!(change["kind"], "debug", "{change}");
    }
}

#[test]
#[ignore = "needs glslang"]
fn members_that_swap_places_change_the_interface() {
    let swapped = FRAGMENT.replace("float gloss; float metal;", "float metal; float gloss;");
    let (kind, details) = compare(&build(FRAGMENT, &[]), &build(&swapped, &[]));
    assert_eq!(kind, "interface");
    assert!(
        details.contains("member gloss: f32 at offset 16 -> f32 at offset 20"),
        "{details}"
    );
}

#[test]
#[ignore = "needs glslang"]
fn buffer_addresses_records_and_payloads_are_interface() {
    const HIT: &str = "#version 460
    #extension GL_EXT_ray_tracing : require
    #extension GL_EXT_buffer_reference : require
    layout(buffer_reference) buffer Node;
    layout(buffer_reference) buffer Node { Node next; float weight; };
    layout(shaderRecordEXT) buffer Record { Node first; } record;
    struct Hit { float depth; };
    layout(location = 0) rayPayloadInEXT Hit hit;
    void main() { hit.depth = record.first.next.weight; }";

    assert_says(
        HIT,
        &[("float weight", "layout(offset = 32) float weight")],
        "interface",
        "member first.weight: f32 at offset 8 -> f32 at offset 32",
        "member 0.1: f32 at offset 8 -> f32 at offset 32",
    );
    assert_says(
        HIT,
        &[("Node first;", "Node first; uint id;")],
        "interface",
        "record (ShaderRecordBufferKHR): member id: added",
        "ShaderRecordBufferKHR: member 1: added",
    );
    assert_says(
        HIT,
        &[("float depth;", "uint id; float depth;")],
        "interface",
        "member id: added",
        "member 0: added",
    );
}

#[test]
#[ignore = "needs glslang"]
fn code_that_uses_another_resource_or_function_names_both() {
    let source = FRAGMENT
        .replace(
            "void main",
            "float flat_line(float x) { return x; }\nvoid main",
        )
        .replace("material.metal;", "flat_line(material.metal);");
    let swap = |a: &str, b: &str| {
        let (head, main) = source.split_once("void main").unwrap();
        let main = main.replace(a, "was").replace(b, a).replace("was", b);
        format!("{head}void main{main}")
    };
    for (edited, expected) in [
        (
            swap("albedo", "normals"),
            "main: uses normals (set 1, binding 2) in place of albedo",
        ),
        (
            swap("wave", "flat_line"),
            "main: uses function flat_line in place of function wave",
        ),
    ] {
        let (kind, details) = compare(&build(&source, &[]), &build(&edited, &[]));
        assert_eq!(kind, "code");
        assert!(details.contains(expected), "{details}");
    }
}

#[test]
#[ignore = "needs spirv-tools"]
fn each_entry_point_has_its_own_modes_and_locations() {
    let module = |first: &str, second: &str| {
        assemble(&format!(
            "OpCapability Shader
            OpMemoryModel Logical GLSL450
            OpEntryPoint Fragment %main {first}
            OpEntryPoint Fragment %main {second}
            OpExecutionMode %main OriginUpperLeft
            OpDecorate %x Location 0
            OpDecorate %y Location 1
            %void = OpTypeVoid
            %float = OpTypeFloat 32
            %Output = OpTypePointer Output %float
            %x = OpVariable %Output Output
            %y = OpVariable %Output Output
            %Action = OpTypeFunction %void
            %main = OpFunction %void None %Action
            %entry = OpLabel
            OpReturn
            OpFunctionEnd"
        ))
    };
    let original = module("\"a\" %x", "\"b\" %y");
    assert_ne!(
        compare(&original, &module("\"b\" %y", "\"a\" %x")).0,
        "interface"
    );
    let (kind, details) = compare(&original, &module("\"a\" %y", "\"b\" %x"));
    assert_eq!(kind, "interface");
    assert!(
        details.contains("entry point a: Output location 1 added"),
        "{details}"
    );
}

#[test]
#[ignore = "needs glslang"]
fn shrinking_is_no_change_of_interface() {
    let idle = FRAGMENT.replace(
        "float wave",
        "layout(binding = 7) uniform sampler idle;\nfloat wave",
    );
    let original = compile_with(&idle, &["-V", "-S", "frag"]);
    let shrunk = spvmin::shrink(&original, &spvmin::Options::default()).unwrap();
    let (kind, details) = compare(&original, &shrunk.words);
    assert_eq!(kind, "equivalent");
    assert!(
        details.contains("idle (set 0, binding 7): removed"),
        "{details}"
    );
}
