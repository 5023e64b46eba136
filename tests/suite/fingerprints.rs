//! What a fingerprint ignores, and what it must not.

use std::collections::HashSet;

use spvmin::{Fingerprint, Ids, Options, Pass, fingerprint};

use crate::pins::pinned_modules;
use crate::properties::reordered;
use crate::support::corpus::{MODULES, module};
use crate::support::tools::{assemble, validate};
use crate::support::words::{renumbered, to_bytes};
use crate::support::{shrunk, with_ids};

const SHADER: &str = r#"
    OpCapability Shader
    OpMemoryModel Logical GLSL450
    OpEntryPoint GLCompute %main "main" %buffer
    OpExecutionMode %main LocalSize 1 1 1
    OpDecorate %Buffer Block
    OpMemberDecorate %Buffer 0 Offset 0
    OpDecorate %buffer DescriptorSet 0
    OpDecorate %buffer Binding 0
    OpDecorate %scale SpecId 0
    ; decorations
    %void = OpTypeVoid
    %fn = OpTypeFunction %void
    %float = OpTypeFloat 32
    %uint = OpTypeInt 32 0
    %zero = OpConstant %uint 0
    %bias = OpConstant %float 0.0
    %scale = OpSpecConstant %float 2
    %Buffer = OpTypeStruct %float
    %p_Buffer = OpTypePointer StorageBuffer %Buffer
    %p_float = OpTypePointer StorageBuffer %float
    %buffer = OpVariable %p_Buffer StorageBuffer
    ; dead things
    %main = OpFunction %void None %fn
    %entry = OpLabel
    %cell = OpAccessChain %p_float %buffer %zero
    %old = OpLoad %float %cell
    %scaled = OpFMul %float %old %scale
    %new = OpFAdd %float %scaled %bias
    OpStore %cell %new
    OpReturn
    OpFunctionEnd"#;

fn edited(from: &str, to: &str) -> Fingerprint {
    assert!(SHADER.contains(from));
    let words = assemble(&SHADER.replace(from, to));
    validate(&words, "vulkan1.2").unwrap();
    fingerprint(&words).unwrap()
}

#[test]
#[ignore = "needs spirv-tools"]
fn how_a_module_is_written_down_does_not_count() {
    for sample in MODULES
        .iter()
        .filter(|sample| !sample.name.starts_with("debug/"))
    {
        let expected = fingerprint(&sample.words);
        for variant in [
            renumbered(sample, 4),
            reordered(sample, 5),
            shrunk(&sample.words, &Options::default()),
        ] {
            assert_eq!(fingerprint(&variant), expected, "{}", sample.name);
        }
    }
    assert_eq!(
        fingerprint(&module("debug/debug-source.frag.spv")),
        fingerprint(&module("debug/bare.frag.spv"))
    );
    let dead = "%seven = OpConstant %uint 7\n%idle = OpFunction %void None %fn\n%l = OpLabel\nOpReturn\nOpFunctionEnd";
    assert_eq!(edited("; dead things", dead), edited("", ""));
}

#[test]
#[ignore = "needs spirv-tools"]
fn one_change_of_meaning_always_counts() {
    let edits = [
        ("", ""),
        ("%float 0.0", "%float -0.0"),
        ("%float 2", "%float 3"),
        ("; decorations", "OpDecorate %new NoContraction"),
        ("; decorations", "OpDecorate %scaled NoContraction"),
        ("; decorations", "OpDecorate %new RelaxedPrecision"),
        ("; decorations", "OpDecorate %buffer Coherent"),
        ("Binding 0", "Binding 1"),
        ("DescriptorSet 0", "DescriptorSet 1"),
        ("SpecId 0", "SpecId 1"),
        ("Offset 0", "Offset 4"),
        ("%old %scale", "%scale %old"),
        ("LocalSize 1", "LocalSize 2"),
        ("\"main\"", "\"other\""),
    ];
    assert_eq!(
        edits
            .iter()
            .map(|(from, to)| edited(from, to))
            .collect::<HashSet<_>>()
            .len(),
        edits.len()
    );
}

#[test]
fn it_is_the_hash_of_the_dense_shrunk_module() {
    let words = module("skin.vert.spv");
    let hash = blake3::hash(&to_bytes(&shrunk(
        &words,
        &with_ids(Options::default(), Ids::Dense),
    )));
    assert_eq!(
        fingerprint(&words).unwrap().to_string(),
        format!("v{}-{hash}", Fingerprint::SCHEME)
    );
}

#[test]
fn every_pass_moves_a_pinned_fingerprint() {
    let modules = pinned_modules();
    let all = with_ids(Options::default(), Ids::Dense);
    for &pass in Pass::ALL {
        let mut others = all.clone();
        others.passes = others.passes.without(pass);
        let words = |bytes, options| spvmin::shrink_bytes(bytes, options).unwrap().words;
        assert!(
            modules
                .iter()
                .any(|(_, bytes)| words(bytes, &all) != words(bytes, &others)),
            "`{}` needs a case in tests/cases whose output changes when only it is skipped",
            pass.name()
        );
    }
}
