//! What the grammar lacks is left alone.

use spvmin::{Options, Unknown};

use crate::support::shrunk;
use crate::support::tools::assemble;
use crate::support::words::instructions;

/// `!n` is a raw word to the assembler. A line that starts with one must follow a complete instruction.
fn shader(imports: &str, debug: &str, annotations: &str, code: &str) -> Vec<u32> {
    assemble(&format!(
        "OpCapability Shader\n{imports}\nOpMemoryModel Logical GLSL450\nOpEntryPoint GLCompute %1 \"main\"\n{debug}
         {annotations}\n%2 = OpTypeVoid\n%3 = OpTypeFunction %2\n%4 = OpTypeInt 32 0\n%5 = OpConstant %4 77
         %6 = OpTypePointer Function %4\n%1 = OpFunction %2 None %3\n%7 = OpLabel\n%8 = OpVariable %6 Function\nOpNop
         {code}\nOpReturn\n%90 = OpLabel\nOpUnreachable\nOpFunctionEnd"
    ))
}

#[test]
#[ignore = "needs spirv-tools"]
fn only_debug_info_goes_and_the_number_is_reported() {
    let mask = Unknown::Enumerant {
        kind: "MemoryAccess",
        value: 1 << 30,
    };
    for (imports, annotations, code, unknown) in [
        (
            "",
            "",
            "!0x0004FFF0 !4 !20 !5\nOpStore %8 %20\nOpNop\n!0x0001FFF0",
            Unknown::Opcode(0xFFF0),
        ),
        ("", "", "OpStore %8 %5 !0x40000000 !5", mask),
        (
            "",
            "OpDecorate %5 !9999 !4",
            "",
            Unknown::Enumerant {
                kind: "Decoration",
                value: 9999,
            },
        ),
        ("", "", "!0x00020000 !5", Unknown::ExtraOperands(0)),
        (
            "%9 = OpExtInstImport \"GLSL.std.450\"",
            "",
            "!0x0006000C !4 !20 !9 !999 !5",
            Unknown::Enumerant {
                kind: "GLSL.std.450",
                value: 999,
            },
        ),
        (
            "!0x0003000B !9 !0x0058",
            "",
            "!0x0006000C !4 !20 !9 !3 !5",
            Unknown::ExtendedSet {
                import: 9,
                instruction: 3,
            },
        ),
    ] {
        let debug =
            "%30 = OpString \"secret.comp\"\nOpSource GLSL 450 %30 \"text\"\nOpName %1 \"main\"";
        let shrunk = spvmin::shrink(
            &shader(imports, debug, annotations, code),
            &Options::default(),
        )
        .unwrap();
        assert_eq!(shrunk.words, shader(imports, "", annotations, code));
        assert_eq!(
            shrunk
                .warnings
                .iter()
                .map(|warning| warning.unknown)
                .collect::<Vec<_>>(),
            [unknown]
        );
    }
}

#[test]
#[ignore = "needs spirv-tools"]
fn a_string_that_an_unknown_instruction_may_name_stays() {
    let input = shader("", "%30 = OpString \"format\"", "", "!0x0002FFF0 !30");
    assert_eq!(
        spvmin::shrink(&input, &Options::default()).unwrap().words,
        input
    );
}

#[test]
#[ignore = "needs spirv-tools"]
fn a_newer_version_is_not_optimised() {
    let mut input = shader("", "", "", "");
    input[1] = 0x0001_0700;
    let shrunk = spvmin::shrink(&input, &Options::default()).unwrap();
    assert_eq!(shrunk.words, input);
    assert!(shrunk.warnings[0].to_string().contains("version 1.7"));
}

#[test]
#[ignore = "needs spirv-tools"]
fn unknown_capabilities_and_extensions_block_nothing() {
    let output = shrunk(
        &shader(
            "OpCapability !99999\nOpExtension \"SPV_XYZ_future\"",
            "",
            "",
            "",
        ),
        &Options::default(),
    );
    assert!(instructions(&output).any(|inst| inst[1..] == [99999]));
    assert!(
        !instructions(&output).any(|inst| inst.len() == 4 && inst[3] == 77),
        "the dead constant should go"
    );
}

#[test]
#[ignore = "needs spirv-tools"]
fn unknown_debug_instructions_go_with_their_set() {
    let input = shader(
        "%9 = OpExtInstImport \"OpenCL.DebugInfo.100\"",
        "",
        "",
        "!0x0006000C !2 !20 !9 !999 !5",
    );
    assert_eq!(
        shrunk(&input, &Options::default()),
        shrunk(&shader("", "", "", ""), &Options::default())
    );
}
