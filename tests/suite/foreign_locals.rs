//! Uses of a function's ids outside it. spirv-val judges which are allowed.

use spvmin::{ErrorKind, Options, Pass};

use crate::archive::{Files, packed, unpacked};
use crate::support::shrunk;
use crate::support::tools::{assemble, validate};
use crate::support::words::to_bytes;

/// `code` stands between a function with the parameter %11, the label %12, the variable %13 and the value %14, and one
/// with the label %31 and the value %32. `globals` follow the declarations.
fn module(globals: &str, code: &str) -> Vec<u32> {
    let uses_notes = globals.contains("%8") || code.contains("%8");
    let notes = if uses_notes {
        r#"%8 = OpExtInstImport "NonSemantic.Notes""#
    } else {
        ""
    };
    assemble(&format!(
        r#"OpCapability Shader
        OpExtension "SPV_KHR_non_semantic_info"
        OpExtension "SPV_KHR_relaxed_extended_instruction"
        {notes}
        %9 = OpExtInstImport "GLSL.std.450"
        OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %20 "main"
        OpExecutionMode %20 LocalSize 1 1 1
        OpName %13 "local"
        OpDecorate %14 RelaxedPrecision
        %1 = OpTypeVoid
        %2 = OpTypeFunction %1
        %3 = OpTypeInt 32 0
        %4 = OpTypePointer Function %3
        %5 = OpConstant %3 16
        %6 = OpTypeFunction %3 %3
        %7 = OpTypeArray %3 %5
        {globals}
        %10 = OpFunction %3 None %6
        %11 = OpFunctionParameter %3
        %12 = OpLabel
        %13 = OpVariable %4 Function
        OpStore %13 %11
        %14 = OpLoad %3 %13
        OpReturnValue %14
        OpFunctionEnd
        %20 = OpFunction %1 None %2
        %21 = OpLabel
        %22 = OpFunctionCall %3 %10 %5
        %23 = OpFunctionCall %1 %30
        {code}
        OpReturn
        OpFunctionEnd
        %30 = OpFunction %1 None %2
        %31 = OpLabel
        %32 = OpIAdd %3 %5 %5
        OpReturn
        OpFunctionEnd"#
    ))
}

/// Each with the id that it must not use.
fn invalid_modules() -> Vec<(Vec<u32>, u32)> {
    let long = format!("%40 = OpCompositeConstruct %7 {} %14", "%5 ".repeat(15));
    let cases = [
        ("%40 = OpLoad %3 %13", 13),
        ("%40 = OpIAdd %3 %5 %14", 14),
        ("%40 = OpIAdd %3 %11 %5", 11),
        ("%40 = OpExtInst %3 %9 UMin %5 %32", 32),
        ("OpBranch %40\n%40 = OpLabel\n%41 = OpPhi %3 %32 %21", 32),
        ("OpBranch %40\n%40 = OpLabel\n%41 = OpPhi %3 %5 %12", 12),
        (
            "OpSelectionMerge %31 None\nOpSwitch %5 %40\n%40 = OpLabel",
            31,
        ),
        ("%4000000 = OpIAdd %3 %5 %14", 14),
        (&long, 14),
    ];
    cases
        .into_iter()
        .map(|(code, id)| (module("", code), id))
        .collect()
}

#[test]
#[ignore = "needs spirv-tools"]
fn code_that_can_run_may_not_use_them() {
    for (words, id) in invalid_modules() {
        assert!(validate(&words, "vulkan1.2").is_err(), "%{id}");
        for options in [Options::default(), Options::only([Pass::Forward])] {
            assert_eq!(
                spvmin::shrink(&words, &options).unwrap_err().kind(),
                &ErrorKind::ForeignLocal(id)
            );
        }
    }
}

#[test]
#[ignore = "needs spirv-tools"]
fn a_refused_module_is_still_stored_and_has_a_key() {
    for (words, _) in invalid_modules() {
        let bytes = to_bytes(&words);
        assert_eq!(
            spvmin::spvz::to_vec(&spvmin::spvz::encode(&bytes).unwrap()).unwrap(),
            bytes
        );
        let files = Files::from([("a.spv".into(), bytes)]);
        assert_eq!(unpacked(&packed(&files)).unwrap(), files);
        assert!(spvmin::key(&words).is_ok());
    }
}

#[test]
#[ignore = "needs spirv-tools"]
fn what_never_runs_may_use_them_and_stays_valid() {
    for (globals, code) in [
        ("", ""),
        ("%40 = OpExtInstWithForwardRefsKHR %1 %8 1 %14", ""),
        ("", "OpReturn\nOpFunctionEnd\n%40 = OpExtInst %1 %8 1 %14\n%41 = OpFunction %1 None %2\n%42 = OpLabel"),
        ("", "OpReturn\n%40 = OpLabel\n%41 = OpLoad %3 %13\n%42 = OpIAdd %3 %41 %14"),
        // The function that defines %43 is never called.
        (
            "",
            "%40 = OpFunctionCall %1 %44\nOpReturn\nOpFunctionEnd
             %41 = OpFunction %1 None %2\n%42 = OpLabel\n%43 = OpIAdd %3 %5 %5\nOpReturn\nOpFunctionEnd
             %44 = OpFunction %1 None %2\n%45 = OpLabel\nOpReturn\n%46 = OpLabel\n%47 = OpNot %3 %43",
        ),
        ("", "OpBranch %41\n%40 = OpLabel\nOpBranch %41\n%41 = OpLabel\n%42 = OpPhi %3 %5 %21 %14 %40"),
    ] {
        let words = module(globals, code);
        assert_eq!(validate(&words, "vulkan1.2"), Ok(()), "{globals}{code}");
        assert_eq!(validate(&shrunk(&words, &Options::default()), "vulkan1.2"), Ok(()), "{globals}{code}");
    }
}
