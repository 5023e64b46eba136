//! `--keep` and `--strip`.

use serde_json::Value;
use spvmin::{Keep, Options};

use crate::support::corpus::MODULES;
use crate::support::programs::Sandbox;
use crate::support::shrunk;
use crate::support::tools::{assemble, disassemble, tool, validate};
use crate::support::words::{from_bytes, to_bytes};

/// With types written out in place of their ids, and lists of resources sorted.
fn normalised(value: &Value, types: &Value, depth: usize) -> Value {
    match value {
        Value::String(id) if depth > 0 && !types[id].is_null() => {
            normalised(&types[id], types, depth - 1)
        }
        Value::String(id) if !types[id].is_null() => Value::Null,
        Value::Array(items) => items
            .iter()
            .map(|item| normalised(item, types, depth))
            .collect(),
        Value::Object(members) => {
            let kept = members
                .iter()
                .filter(|(name, _)| !["types", "variable_id"].contains(&&name[..]));
            let mut members: serde_json::Map<_, _> = kept
                .map(|(name, member)| (name.clone(), normalised(member, types, depth)))
                .collect();
            let lists = members
                .values_mut()
                .filter(|_| value.get("entryPoints").is_some())
                .filter_map(Value::as_array_mut);
            lists.for_each(|list| list.sort_by_key(Value::to_string));
            members.into()
        }
        other => other.clone(),
    }
}

#[test]
#[ignore = "needs spirv-tools and SPIRV-Cross"]
fn spirv_cross_reflects_the_same_resources() {
    let reflected = |words: &[u32]| {
        let report: Value = serde_json::from_slice(
            &tool("spirv-cross", &["-", "--reflect"], &to_bytes(words)).ok()?,
        )
        .ok()?;
        Some(normalised(&report, &report["types"], 4))
    };
    let mut options = Options::default();
    (options.keep, options.dead_block_members) = (Keep::reflection(), true);
    let mut compared = 0;
    // Debian's spirv-cross is too old for a few stages.
    for (sample, before) in MODULES
        .iter()
        .filter_map(|sample| Some((sample, reflected(&sample.words)?)))
    {
        let output = shrunk(&sample.words, &options);
        sample.assert_valid(&output, &options);
        if !sample.name.contains("bare") {
            assert_eq!(reflected(&output).unwrap(), before, "{}", sample.name);
            compared += usize::from(
                reflected(&shrunk(&sample.words, &Options::default())).unwrap() != before,
            );
        }
    }
    assert!(compared > 20, "without the flag, reflection should differ");
}

#[test]
#[ignore = "needs spirv-tools"]
fn each_flag_keeps_or_strips_its_own() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "m.spv",
        to_bytes(&assemble(
            r#"
        OpCapability Shader
        OpExtension "SPV_KHR_non_semantic_info"
        OpExtension "SPV_GOOGLE_user_type"
        %printf = OpExtInstImport "NonSemantic.DebugPrintf"
        OpMemoryModel Logical GLSL450
        OpEntryPoint Fragment %main "main" %in
        OpExecutionMode %main OriginUpperLeft
        %format = OpString "hello"
        OpName %main "entry_name"
        OpName %in "input_name"
        OpDecorate %in Location 0
        OpDecorateString %in UserSemantic "TEXCOORD"
        OpDecorate %unused DescriptorSet 0
        OpDecorate %unused Binding 7
        %void = OpTypeVoid
        %fn = OpTypeFunction %void
        %float = OpTypeFloat 32
        %input = OpTypePointer Input %float
        %in = OpVariable %input Input
        %sampler = OpTypeSampler
        %uniform = OpTypePointer UniformConstant %sampler
        %unused = OpVariable %uniform UniformConstant
        %main = OpFunction %void None %fn
        %entry = OpLabel
        %call = OpExtInst %void %printf 1 %format
        OpReturn
        OpFunctionEnd"#,
        )),
    );
    let marks = [
        "entry_name",
        "input_name",
        "Binding 7",
        "hello",
        "non_semantic",
        "TEXCOORD",
        "user_type",
    ];
    for (flags, wanted) in [
        ("", "0001111"),
        ("--keep interface-names", "0101111"),
        ("--keep bindings", "0011111"),
        ("--keep reflection", "0111111"),
        ("--keep-name e*_n?me", "1001111"),
        ("--keep debug", "1101111"),
        ("--strip non-semantic", "0000011"),
        ("--strip hlsl-reflection", "0001100"),
    ] {
        let output = from_bytes(
            sandbox
                .spvmin(&format!("shrink m.spv -o - {flags}"))
                .succeeds()
                .stdout,
        );
        validate(&output, "vulkan1.2").unwrap();
        let text = disassemble(&output);
        assert_eq!(
            marks
                .map(|mark| if text.contains(mark) { "1" } else { "0" })
                .concat(),
            wanted,
            "{flags}"
        );
    }
}
