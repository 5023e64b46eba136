//! What is not a whole module gets an error that names the cause.

use spvmin::{ErrorKind, Options};

use crate::support::corpus::{module, module_bytes};
use crate::support::tools::{assemble, disassemble};
use crate::support::words::{BOUND, HEADER, instructions, to_bytes};
use crate::support::{shrunk, with_ids};

#[track_caller]
fn refused(bytes: &[u8], cause: &str) {
    let message = spvmin::shrink_bytes(bytes, &Options::default())
        .unwrap_err()
        .to_string();
    assert!(message.contains(cause), "{message}");
}

fn with_body(declarations: &str, code: &str) -> Vec<u8> {
    to_bytes(&assemble(&format!(
        "OpCapability Shader\nOpMemoryModel Logical GLSL450\nOpEntryPoint GLCompute %1 \"main\"\n%2 = OpTypeVoid
         %3 = OpTypeFunction %2\n%4 = OpTypeInt 32 0\n{declarations}\n%1 = OpFunction %2 None %3\n%5 = OpLabel\n{code}
         OpFunctionEnd"
    )))
}

#[test]
#[ignore = "needs spirv-tools"]
fn other_kinds_of_file_are_named() {
    refused(b"", "empty");
    refused(b"\x89PNG\r\n\x1a\n", "wrong magic number 0x474e5089");
    refused(disassemble(&module("sky.rmiss.spv")).as_bytes(), "assembly");
    refused(b"\xEF\xBB\xBF// a shader\r\n#version 450\r\n", "GLSL");
    refused(
        &"\u{FEFF}#version 450"
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect::<Vec<u8>>(),
        "GLSL",
    );
    refused(b"DXBC\0\0\0\0\0\0\0\0DXIL", "DXIL");
    refused(
        b"version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n",
        "Git LFS",
    );
}

#[test]
fn line_ending_damage_is_named() {
    let mut bytes = module_bytes("skin.vert.spv");
    bytes.insert(bytes.iter().position(|&byte| byte == b'\n').unwrap(), b'\r');
    refused(&bytes, "line-ending conversion");
}

#[test]
fn every_truncation_is_refused() {
    let bytes = module_bytes("tonemap.frag.spv");
    (1..bytes.len()).for_each(|length| refused(&bytes[..length], "truncated"));
}

#[test]
#[ignore = "needs spirv-tools"]
fn broken_ids_and_structure_are_refused() {
    refused(
        &with_body("", "%6 = OpIAdd %4 %9 %9\nOpReturn"),
        "id %9 is undefined",
    );
    refused(
        &with_body("%6 = OpTypeStruct %6", "OpReturn"),
        "%6 is used before its definition",
    );
    refused(
        &with_body("", "%6 = OpIAdd %4 %7 %7\n%7 = OpUndef %4\nOpReturn"),
        "%7 is used before its definition",
    );
    refused(
        &with_body("%6 = OpUndef %4\n%6 = OpUndef %4", "OpReturn"),
        "%6 is defined twice",
    );
    refused(&with_body("", ""), "OpFunctionEnd stands inside a block");
    refused(&with_body("", "OpBranch %4"), "not a block of its function");
    refused(
        &with_body("OpReturn", "OpReturn"),
        "OpReturn stands outside a function",
    );
}

#[test]
fn errors_carry_their_offset() {
    let damaged = |at: usize, word: u32| {
        let mut words = module("sky.rmiss.spv");
        words[at] = word;
        spvmin::shrink(&words, &Options::default()).unwrap_err()
    };
    let error = damaged(HEADER, 17);
    assert_eq!(
        (error.kind(), error.offset()),
        (&ErrorKind::ZeroWordCount, Some(HEADER))
    );
    assert_eq!(
        damaged(HEADER, 1 << 16 | 17).kind(),
        &ErrorKind::TooFewOperands("OpCapability")
    );
    assert_eq!(
        damaged(1, 0x0002_0000).kind(),
        &ErrorKind::Version(0x0002_0000)
    );
    assert!(matches!(
        damaged(BOUND, 3).kind(),
        ErrorKind::IdOutOfBound { bound: 3, .. }
    ));
}

#[test]
fn a_huge_bound_costs_nothing() {
    let mut words = module("sky.rmiss.spv");
    let expected = shrunk(&words, &Options::default());
    words[BOUND] = u32::MAX;
    assert_eq!(shrunk(&words, &Options::default()), expected);
    assert_eq!(
        shrunk(&words, &with_ids(Options::default(), spvmin::Ids::Keep))[BOUND],
        u32::MAX
    );
}

#[test]
#[ignore = "needs spirv-tools"]
fn a_name_is_checked_though_it_is_stripped() {
    let named = |name: &str| {
        to_bytes(&assemble(&format!(
            "OpCapability Linkage\nOpMemoryModel Logical GLSL450\n{name}"
        )))
    };
    refused(&named("OpName %7 \"short\""), "id %7 is undefined");
    refused(
        &named(&format!("OpMemberName %7 0 \"{}\"", "long".repeat(20))),
        "id %7 is undefined",
    );
}

#[test]
fn a_string_may_have_spare_padding() {
    let mut words = module("sky.rmiss.spv");
    let expected = shrunk(&words, &Options::default());
    let name = HEADER
        + instructions(&words)
            .take_while(|inst| inst[0] as u16 != 5)
            .map(<[u32]>::len)
            .sum::<usize>();
    words.splice(
        name..name,
        [5 << 16 | 5, words[name + 1], u32::from(b'a'), 0, 0],
    );
    assert_eq!(shrunk(&words, &Options::default()), expected);
    assert_eq!(shrunk(&words, &Options::only([])), words);
}

#[test]
#[ignore = "needs spirv-tools"]
fn a_vector_of_billions_of_lanes_is_not_spelled_out() {
    let declarations =
        "%6 = OpTypeVector %4 4000000000\n%7 = OpConstantNull %6\n%8 = OpTypePointer Workgroup %6
        %9 = OpVariable %8 Workgroup";
    let code = "%10 = OpLoad %6 %9\n%11 = OpISub %6 %10 %10\nOpStore %9 %11\n%12 = OpNot %6 %7
        %13 = OpIMul %6 %12 %11\nOpStore %9 %13\nOpReturn";
    let module = with_body(declarations, code);
    assert!(
        spvmin::shrink_bytes(&module, &Options::default())
            .unwrap()
            .bytes()
            .len()
            <= module.len()
    );
}
