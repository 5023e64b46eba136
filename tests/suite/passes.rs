//! Each pass alone and all together, on every sample.

use std::collections::HashSet;

use spvmin::{Ids, Options, Pass, Passes};

use crate::support::corpus::{for_each_sample, module, path};
use crate::support::tools::{assemble, compile, disassemble, try_assemble, validate};
use crate::support::words::{BOUND, contains, instructions, to_bytes};
use crate::support::{remap_options, shrunk, with_ids};

#[test]
#[ignore = "needs spirv-tools"]
fn every_pass_leaves_every_sample_valid() {
    let mut settings = vec![remap_options()];
    settings
        .extend([Ids::Stable, Ids::Dense, Ids::Keep].map(|ids| with_ids(Options::default(), ids)));
    for &pass in Pass::ALL {
        settings.push(Options::only([pass]));
        settings.push(Options::only(
            Pass::ALL.iter().copied().filter(|&other| other != pass),
        ));
    }
    let mut with_debug_info = Options::default();
    with_debug_info.passes = Passes::all().without(Pass::Strip);
    settings.push(with_debug_info);
    for_each_sample(|sample| {
        let mut seen = HashSet::from([sample.words.clone()]);
        for options in &settings {
            let output = shrunk(&sample.words, options);
            assert_eq!(
                output[..BOUND],
                sample.words[..BOUND],
                "{}: the header changed",
                sample.name
            );
            assert!(
                output.len() <= sample.words.len(),
                "{} grew: {options:?}",
                sample.name
            );
            if seen.insert(output.clone()) {
                sample.assert_valid(&output, options);
            }
        }
        assert!(seen.len() > 1, "{} was not processed", sample.name);
    });
}

#[test]
fn no_pass_and_the_same_ids_is_the_identity() {
    for_each_sample(|sample| {
        assert_eq!(
            shrunk(&sample.words, &Options::only([])),
            sample.words,
            "{}",
            sample.name
        )
    });
}

#[test]
fn no_source_text_or_path_survives() {
    let input = module("debug/debug-source.frag.spv");
    let output = shrunk(&input, &Options::only([Pass::Strip]));
    for trace in [
        "material",
        "toLamp",
        "#version",
        "NonSemantic",
        "non_semantic",
    ] {
        assert!(contains(&to_bytes(&input), trace), "{trace}");
        assert!(!contains(&to_bytes(&output), trace), "{trace}");
    }
}

#[test]
#[ignore = "needs spirv-tools and glslang"]
fn block_members_go_only_on_request_and_the_rest_keep_their_offsets() {
    let words = compile(&std::fs::read_to_string(path("tests/cases/dead-members.comp")).unwrap());
    let offsets = |dead_block_members| {
        let mut options = Options::default();
        options.dead_block_members = dead_block_members;
        let output = shrunk(&words, &options);
        validate(&output, "vulkan1.2").unwrap();
        let text = disassemble(&output);
        let mut offsets: Vec<String> = text
            .lines()
            .filter(|line| line.contains("Offset"))
            .map(|line| line.splitn(3, ' ').last().unwrap().into())
            .collect();
        offsets.sort();
        offsets
    };
    assert_eq!(
        offsets(false),
        ["0 Offset 0", "0 Offset 0", "1 Offset 4", "1 Offset 4"]
    );
    assert_eq!(offsets(true), ["0 Offset 0", "0 Offset 4", "1 Offset 4"]);
}

/// Not a hazard, because spirv-val does not accept types in a continuation.
#[test]
#[ignore = "needs spirv-tools"]
fn continued_structs_stay_whole_and_apart() {
    let input = assemble(
        "OpCapability Addresses
         OpCapability Kernel
         OpCapability LongCompositesINTEL
         OpExtension \"SPV_INTEL_long_composites\"
         OpMemoryModel Physical32 OpenCL
         OpEntryPoint Kernel %main \"main\"
         %void = OpTypeVoid
         %uint = OpTypeInt 32 0
         %float = OpTypeFloat 32
         %Left = OpTypeStruct %uint
         OpTypeStructContinuedINTEL %uint
         %Right = OpTypeStruct %uint
         OpTypeStructContinuedINTEL %float
         %p_Left = OpTypePointer CrossWorkgroup %Left
         %p_Right = OpTypePointer CrossWorkgroup %Right
         %fn = OpTypeFunction %void %p_Left %p_Right
         %main = OpFunction %void None %fn
         %left = OpFunctionParameter %p_Left
         %right = OpFunctionParameter %p_Right
         %entry = OpLabel
         OpReturn
         OpFunctionEnd",
    );
    let output = disassemble(&shrunk(&input, &with_ids(Options::default(), Ids::Dense)));
    assert!(
        output.contains(
            "%4 = OpTypeStruct %2\nOpTypeStructContinuedINTEL %2\n%5 = OpTypeStruct %2\nOpTypeStructContinuedINTEL %3\n"
        ),
        "{output}"
    );
}

/// The execution tests mark all float arithmetic as precise, so they never reach this.
#[test]
#[ignore = "needs spirv-tools"]
fn float_constants_fold_only_where_no_rounding_is_needed() {
    let values = [
        0.0f32,
        -0.0,
        1.0,
        -2.5,
        0.1,
        3.0,
        16_777_216.0,
        1e-30,
        3e38,
        f32::MIN_POSITIVE,
        1e-40,
    ];
    type Exact = fn(f64, f64) -> f64;
    let operations: [(&str, Exact); 3] = [
        ("OpFAdd", |a, b| a + b),
        ("OpFSub", |a, b| a - b),
        ("OpFMul", |a, b| a * b),
    ];
    let template = assemble(
        "OpCapability Shader\nOpCapability Linkage\nOpMemoryModel Logical GLSL450\n%float = OpTypeFloat 32
        %a = OpConstant %float 111\n%b = OpConstant %float 222\n%Maker = OpTypeFunction %float
        %f = OpFunction %float None %Maker\n%start = OpLabel\n%r = OpFAdd %float %a %b\nOpReturnValue %r\nOpFunctionEnd",
    );
    let mut folded = 0;
    for ((name, exact), opcode) in operations.into_iter().zip([129, 131, 133]) {
        for (a, b) in values.into_iter().flat_map(|a| values.map(|b| (a, b))) {
            let swaps = [
                (111f32.to_bits(), a.to_bits()),
                (222f32.to_bits(), b.to_bits()),
                (5 << 16 | 129, 5 << 16 | opcode),
            ];
            let swapped = |&word: &u32| {
                swaps
                    .iter()
                    .find(|swap| swap.0 == word)
                    .map_or(word, |swap| swap.1)
            };
            let output = shrunk(
                &Vec::from_iter(template.iter().map(swapped)),
                &Options::only([Pass::Values]),
            );
            if !output.contains(&(5 << 16 | opcode)) {
                let returned = instructions(&output)
                    .find(|words| words[0] == 2 << 16 | 254)
                    .unwrap()[1];
                let result = f32::from_bits(
                    instructions(&output)
                        .find(|words| words.len() == 4 && words[2] == returned)
                        .unwrap()[3],
                );
                assert_eq!(
                    f64::from(result).to_bits(),
                    exact(a.into(), b.into()).to_bits(),
                    "{name} {a} {b}"
                );
                let absorbs = name != "OpFMul"
                    && a != 0.0
                    && b != 0.0
                    && (result.abs() == a.abs() || result.abs() == b.abs());
                assert!(
                    ![a, b, result].iter().any(|value| value.is_subnormal()) && !absorbs,
                    "{name} {a} {b}"
                );
                folded += 1;
            }
        }
    }
    assert!((60..200).contains(&folded), "{folded}");
}

mod pinned_tools {
    use super::*;

    /// The validator does not take such a construct yet, so it cannot be a hazard.
    #[test]
    #[ignore = "needs spirv-tools"]
    fn a_constituent_whose_length_is_an_id_is_not_one_lane() {
        let text = "OpCapability Shader; OpCapability LongVectorEXT; OpMemoryModel Logical GLSL450
            OpEntryPoint Fragment %main \"main\" %x %result
            %void = OpTypeVoid; %action = OpTypeFunction %void; %uint = OpTypeInt 32 0; %float = OpTypeFloat 32
            %two = OpConstant %uint 2; %one = OpConstant %float 1
            %pair = OpTypeVectorIdEXT %float %two; %triple = OpTypeVector %float 3
            %from = OpTypePointer Input %pair; %to = OpTypePointer Output %float
            %x = OpVariable %from Input; %result = OpVariable %to Output
            %main = OpFunction %void None %action; %entry = OpLabel; %in = OpLoad %pair %x
            %all = OpCompositeConstruct %triple %in %one; %lane = OpCompositeExtract %float %all 1
            OpStore %result %lane; OpReturn; OpFunctionEnd";
        let words = try_assemble(&text.replace(';', "\n"), "vulkan1.3").unwrap();
        let output = disassemble(&shrunk(&words, &Options::default()));
        assert!(
            output.contains("OpLoad") && output.contains("OpCompositeExtract"),
            "{output}"
        );
    }
}
