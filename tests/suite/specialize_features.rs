//! What goes with a feature that `--specialize` or `--entry` takes out, and what has to stay.

use std::collections::BTreeSet;

use spvmin::{Options, Pass, Specialization};

use crate::support::corpus::{HAZARDS, for_each_sample};
use crate::support::shrunk;
use crate::support::tools::{assemble, compile, disassemble, validate};

/// A statement, and the capabilities and extensions that only it needs.
const FEATURES: [(&str, &[&str]); 11] = [
    (
        "number = subgroupAdd(number);",
        &["GroupNonUniformArithmetic"],
    ),
    (
        "number = subgroupClusteredAdd(number, 4);",
        &["GroupNonUniformClustered"],
    ),
    (
        "number = subgroupBallotBitCount(subgroupBallot(number > 1));",
        &["GroupNonUniformBallot"],
    ),
    (
        "number = subgroupShuffle(number, 1);",
        &["GroupNonUniformShuffle"],
    ),
    ("atomicAdd(single, 1.0);", &["AtomicFloat32AddEXT"]),
    ("atomicAdd(wide, 1.0lf);", &["AtomicFloat64AddEXT"]),
    ("atomicAdd(large, 1ul);", &["Int64Atomics"]),
    (
        "number = clock2x32ARB().x;",
        &["ShaderClockKHR", "SPV_KHR_shader_clock"],
    ),
    (
        "halves.value = float16_t(single);",
        &["StorageBuffer16BitAccess"],
    ),
    (
        "if (subgroupAll(number > 1)) number = 3;",
        &["GroupNonUniformVote"],
    ),
    (
        "rayQueryEXT query; rayQueryInitializeEXT(query, scene, 0, 255, vec3(0), 0, vec3(1), 9);",
        &["RayQueryKHR", "SPV_KHR_ray_query"],
    ),
];

/// Has each feature behind the specialization constant with its index.
fn shader_with_all_features() -> Vec<u32> {
    let mut source = String::from("#version 460\n");
    for subgroup in ["arithmetic", "clustered", "ballot", "shuffle", "vote"] {
        source += &format!("#extension GL_KHR_shader_subgroup_{subgroup} : require\n");
    }
    let others = "EXT_shader_atomic_float EXT_shader_atomic_int64 ARB_gpu_shader_int64 ARB_shader_clock EXT_ray_query
        EXT_shader_16bit_storage";
    for extension in others.split_whitespace() {
        source += &format!("#extension GL_{extension} : require\n");
    }
    source += "layout(binding = 0) buffer Data { uint number; float single; double wide; uint64_t large; };
        layout(binding = 1) buffer Halves { float16_t value; } halves;
        layout(binding = 2) uniform accelerationStructureEXT scene;\n";
    let mut code = String::from("atomicAdd(number, 1u);\n");
    for (index, (statement, _)) in FEATURES.iter().enumerate() {
        source += &format!("layout(constant_id = {index}) const bool USES_{index} = true;\n");
        code += &format!("if (USES_{index}) {{ {statement} }}\n");
    }
    compile(&format!("{source}void main() {{ {code} }}"))
}

fn requirements(words: &[u32]) -> BTreeSet<String> {
    let text = disassemble(words).replace('"', "");
    let named = |line: &str| {
        line.strip_prefix("OpCapability ")
            .or(line.strip_prefix("OpExtension "))
            .map(String::from)
    };
    text.lines().filter_map(named).collect()
}

/// Checks that the output is valid and settled.
#[track_caller]
fn checked(words: &[u32], options: &Options) -> Vec<u32> {
    let output = shrunk(words, options);
    validate(&output, "vulkan1.2").unwrap();
    assert!(shrunk(&output, options) == output);
    output
}

fn only_features(is_on: impl Fn(usize) -> bool) -> Options {
    let mut specialization = Specialization::default();
    for index in 0..FEATURES.len() {
        specialization =
            specialization.with_text(index as u32, if is_on(index) { "true" } else { "false" });
    }
    Options::default().with_specialization(specialization)
}

#[test]
#[ignore = "needs spirv-tools and glslang"]
fn each_feature_keeps_its_own_capabilities_and_no_others() {
    let shader = shader_with_all_features();
    for chosen in 0..FEATURES.len() {
        for keeps_chosen in [true, false] {
            let is_on = |index| (index == chosen) == keeps_chosen;
            let left = requirements(&checked(&shader, &only_features(is_on)));
            for (index, (_, names)) in FEATURES.iter().enumerate() {
                for name in *names {
                    assert_eq!(left.contains(*name), is_on(index), "{name} in {left:?}");
                }
            }
        }
    }
}

#[test]
#[ignore = "needs spirv-tools and glslang"]
fn capabilities_stay_without_their_pass_and_resources_with_keep_bindings() {
    let shader = shader_with_all_features();
    let all_off = only_features(|_| false);
    assert_eq!(
        requirements(&checked(
            &shader,
            &all_off.clone().without_pass(Pass::Capabilities)
        )),
        requirements(&shader)
    );

    let mut options = all_off.clone();
    options.keep.bindings = true;
    assert_eq!(
        disassemble(&checked(&shader, &options))
            .matches(" Binding ")
            .count(),
        3
    );
    assert_eq!(
        disassemble(&checked(&shader, &all_off))
            .matches(" Binding ")
            .count(),
        1
    );
}

#[test]
fn an_unknown_capability_keeps_the_others() {
    let hazard = HAZARDS
        .iter()
        .find(|hazard| hazard.name == "specialize-frees-capabilities")
        .unwrap();
    let [op_capability, unknown] = [2 << 16 | 17, 0x7FFF_0000];
    let mut words = hazard.words.clone();
    words.splice(5..5, [op_capability, unknown]);
    let output = shrunk(&words, &only_features(|_| false));
    let ray_query = 4472;
    assert!(
        output
            .windows(2)
            .any(|pair| pair == [op_capability, ray_query])
    );
}

const STAGES: &str = r#"
    OpCapability RayTracingKHR; OpCapability RayQueryKHR; OpCapability GeometryPointSize
    OpExtension "SPV_KHR_ray_tracing"; OpExtension "SPV_KHR_ray_query"; OpMemoryModel Logical GLSL450
    OpEntryPoint RayGenerationKHR %trace "trace" %scene %payload
    OpEntryPoint ClosestHitKHR %hit "hit" %incoming %attribute
    OpEntryPoint GLCompute %query "query" %scene
    OpEntryPoint Geometry %emit "emit"
    OpExecutionMode %query LocalSize 1 1 1; OpExecutionMode %emit InputPoints; OpExecutionMode %emit Invocations 1
    OpExecutionMode %emit OutputPoints; OpExecutionMode %emit OutputVertices 1
    OpDecorate %scene DescriptorSet 0; OpDecorate %scene Binding 0
    %void = OpTypeVoid; %Action = OpTypeFunction %void; %uint = OpTypeInt 32 0; %float = OpTypeFloat 32
    %vec3 = OpTypeVector %float 3; %zero = OpConstant %uint 0; %one = OpConstant %float 1
    %ones = OpConstantComposite %vec3 %one %one %one
    %Scene = OpTypeAccelerationStructureKHR; %ToScene = OpTypePointer UniformConstant %Scene
    %Query = OpTypeRayQueryKHR; %ToQuery = OpTypePointer Function %Query
    %Payload = OpTypePointer RayPayloadKHR %float; %Incoming = OpTypePointer IncomingRayPayloadKHR %float
    %Attribute = OpTypePointer HitAttributeKHR %float
    %scene = OpVariable %ToScene UniformConstant; %payload = OpVariable %Payload RayPayloadKHR
    %incoming = OpVariable %Incoming IncomingRayPayloadKHR; %attribute = OpVariable %Attribute HitAttributeKHR
    %trace = OpFunction %void None %Action; %a = OpLabel; %traced = OpLoad %Scene %scene
    OpTraceRayKHR %traced %zero %zero %zero %zero %zero %ones %one %ones %one %payload; OpReturn; OpFunctionEnd
    %hit = OpFunction %void None %Action; %b = OpLabel
    %value = OpLoad %float %attribute; OpStore %incoming %value; OpReturn; OpFunctionEnd
    %query = OpFunction %void None %Action; %c = OpLabel; %state = OpVariable %ToQuery Function
    %queried = OpLoad %Scene %scene; OpRayQueryInitializeKHR %state %queried %zero %zero %ones %one %ones %one
    OpReturn; OpFunctionEnd
    %emit = OpFunction %void None %Action; %d = OpLabel; OpEmitVertex; OpReturn; OpFunctionEnd"#;

#[test]
#[ignore = "needs spirv-tools"]
fn each_stage_keeps_only_its_own_storage_and_capabilities() {
    let words = assemble(&STAGES.replace(';', "\n"));
    validate(&words, "vulkan1.2").unwrap();
    let expectations: [(&str, &[&str], usize); 4] = [
        ("trace", &["RayTracingKHR", "SPV_KHR_ray_tracing"], 2),
        ("hit", &["RayTracingKHR", "SPV_KHR_ray_tracing"], 2),
        ("query", &["RayQueryKHR", "SPV_KHR_ray_query"], 2),
        ("emit", &["GeometryPointSize"], 0),
    ];
    for (name, needs, variables) in expectations {
        let output = checked(&words, &Options::default().with_entry_point(name));
        assert_eq!(Vec::from_iter(requirements(&output)), needs, "{name}");
        assert_eq!(
            disassemble(&output).matches("OpVariable").count(),
            variables,
            "{name}"
        );
    }
}

#[test]
#[ignore = "needs spirv-tools"]
fn every_sample_stays_valid_with_only_its_first_entry_point() {
    for_each_sample(|sample| {
        let text = disassemble(&sample.words);
        let Some(entry_point) = text.lines().find(|line| line.starts_with("OpEntryPoint")) else {
            return;
        };
        let options = Options::default().with_entry_point(entry_point.split('"').nth(1).unwrap());
        sample.assert_valid(&shrunk(&sample.words, &options), "--entry");
    });
}
