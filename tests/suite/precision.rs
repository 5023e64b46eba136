//! What stands for a `RelaxedPrecision` variable or result is relaxed, and nothing else becomes so.

use spvmin::Options;

use crate::support::shrunk;
use crate::support::tools::{assemble, compile_with, disassemble, validate};

const PRELUDE: &str = "#version 310 es
    precision highp float;
    layout(location = 0) in vec4 a;
    layout(location = 0) out vec4 o;";

/// For each instruction with the opcode `op`, whether it is relaxed.
fn relaxed(words: &[u32], op: &str) -> Vec<bool> {
    let output = shrunk(words, &Options::default());
    validate(&output, "vulkan1.3").unwrap();
    let text = disassemble(&output);
    let results = text
        .lines()
        .filter_map(|line| Some(line.split_once(&format!(" = {op} "))?.0));
    results
        .map(|id| text.contains(&format!("OpDecorate {id} RelaxedPrecision")))
        .collect()
}

/// `code` has `PRECISION` where the qualifier under test goes.
#[track_caller]
fn assert_follows_the_qualifier(op: &str, code: &str) {
    for (qualifier, expected) in [("mediump", true), ("highp", false)] {
        let source = format!("{PRELUDE}\n{}", code.replace("PRECISION", qualifier));
        let found = relaxed(&compile_with(&source, &["-V", "-S", "frag"]), op);
        assert_eq!(found, [expected], "{op} for {qualifier}");
    }
}

#[test]
#[ignore = "needs spirv-tools and glslang"]
fn a_phi_has_its_variables_precision() {
    assert_follows_the_qualifier(
        "OpPhi",
        "void main() { PRECISION vec4 s = a; while (s.x < a.y) s *= s; o = s; }",
    );
}

#[test]
#[ignore = "needs spirv-tools and glslang"]
fn a_select_has_its_variables_precision() {
    let code =
        "void main() { vec4 b = a; PRECISION float s = b.x; if (b.y > 0.0) s = b.z; o = vec4(s); }";
    assert_follows_the_qualifier("OpSelect", code);
}

#[test]
#[ignore = "needs spirv-tools and glslang"]
fn an_insert_has_its_variables_precision() {
    assert_follows_the_qualifier(
        "OpCompositeInsert",
        "void main() { PRECISION vec4 s = a; s.y = sin(a.x); o = s; }",
    );
}

#[test]
#[ignore = "needs spirv-tools and glslang"]
fn a_phi_has_the_precision_of_the_member_that_it_stands_for() {
    let code = "struct S { PRECISION float wanted; mediump float others[8]; };
        void main() { S s; s.wanted = a.x; while (s.wanted < a.y) s.wanted *= 2.0; o = vec4(s.wanted); }";
    assert_follows_the_qualifier("OpPhi", code);
}

#[test]
#[ignore = "needs spirv-tools and glslang"]
fn merged_returns_have_their_functions_precision() {
    let code = "PRECISION vec4 f(vec4 x) { if (x.y > 0.0) return sin(x); return cos(x); }
        void main() { o = f(a); }";
    assert_follows_the_qualifier("OpPhi", code);
}

/// A module in which `%result` is relaxed, and the instructions that lead to it are not.
fn with_relaxed_result(code: &str) -> Vec<u32> {
    assemble(&format!(
        "OpCapability Shader
        OpCapability DotProduct
        OpCapability DotProductInputAll
        OpExtension \"SPV_KHR_integer_dot_product\"
        OpMemoryModel Logical GLSL450
        OpEntryPoint Vertex %main \"main\" %input %output
        OpDecorate %input Location 0
        OpDecorate %output Location 0
        OpDecorate %result RelaxedPrecision
        %void = OpTypeVoid
        %action = OpTypeFunction %void
        %bool = OpTypeBool
        %int = OpTypeInt 32 1
        %pair = OpTypeVector %int 2
        %from = OpTypePointer Input %pair
        %to = OpTypePointer Output %int
        %input = OpVariable %from Input
        %output = OpVariable %to Output
        %main = OpFunction %void None %action
        %entry = OpLabel
        %both = OpLoad %pair %input
        %x = OpCompositeExtract %int %both 0
        %y = OpCompositeExtract %int %both 1
        {code}
        OpReturn
        OpFunctionEnd"
    ))
}

#[test]
#[ignore = "needs spirv-tools"]
fn precise_products_are_not_merged_into_a_relaxed_sum() {
    let words = with_relaxed_result(
        "%xx = OpIMul %int %x %x
        %yy = OpIMul %int %y %y
        %result = OpIAdd %int %xx %yy
        OpStore %output %result",
    );
    assert_eq!(relaxed(&words, "OpIMul"), [false, false]);
}

#[test]
#[ignore = "needs spirv-tools"]
fn a_precise_comparison_is_not_merged_into_a_relaxed_negation() {
    let words = with_relaxed_result(
        "%less = OpSLessThan %bool %x %y
        %result = OpLogicalNot %bool %less
        %other = OpIEqual %bool %x %y
        %either = OpLogicalNotEqual %bool %result %other
        %picked = OpSelect %int %either %x %y
        OpStore %output %picked",
    );
    assert_eq!(relaxed(&words, "OpSLessThan"), [false]);
}
