//! Specializing where it meets layouts, workgroup sizes and long chains of operations.

use spvmin::{Options, Specialization};

use crate::support::corpus::HAZARDS;
use crate::support::programs::Sandbox;
use crate::support::tools::{assemble, compile, disassemble, try_assemble, validate};
use crate::support::words::{from_bytes, to_bytes};
use crate::support::{remap_options, shrunk};

fn frozen(words: &[u32], value: &str) -> Result<String, String> {
    let options =
        Options::default().with_specialization(Specialization::default().with_text(0, value));
    let output = spvmin::shrink(words, &options).map_err(|error| error.to_string())?;
    validate(&output.words, "vulkan1.2").unwrap();
    Ok(disassemble(&output.words))
}

const CELL: &str = "%cell = OpAccessChain %Cell %data %zero";

/// A compute shader around some annotations, declarations and code. `;` parts instructions.
fn module(annotations: &str, declarations: &str, code: &str) -> Vec<u32> {
    let text = format!(
        "OpCapability Shader; OpMemoryModel Logical GLSL450; OpEntryPoint GLCompute %main \"main\" %data
        OpExecutionMode %main LocalSize 1 1 1; OpDecorate %n SpecId 0; {annotations}
        OpDecorate %Data Block; OpMemberDecorate %Data 0 Offset 0; OpDecorate %data DescriptorSet 0
        OpDecorate %data Binding 0
        %void = OpTypeVoid; %Action = OpTypeFunction %void; %uint = OpTypeInt 32 0; %zero = OpConstant %uint 0
        %one = OpConstant %uint 1; %n = OpSpecConstant %uint 1; %Data = OpTypeStruct %uint
        %ToData = OpTypePointer StorageBuffer %Data; %Cell = OpTypePointer StorageBuffer %uint
        %data = OpVariable %ToData StorageBuffer; {declarations}
        %main = OpFunction %void None %Action; %entry = OpLabel; {code}
        OpReturn; OpFunctionEnd"
    );
    assemble(&text.replace(';', "\n"))
}

#[test]
#[ignore = "needs spirv-tools and glslang"]
fn an_array_may_grow_up_to_the_next_member_and_no_further() {
    // Each has the greatest length that fits.
    let blocks = [
        ("vec3 a[N]; layout(offset = 32) float b;", 2),
        ("vec3 a[N]; layout(offset = 36) float b;", 3),
        ("mat3x2 a[N]; layout(offset = 68) float b;", 2),
        (
            "layout(row_major) mat3x2 a[N]; layout(offset = 72) float b;",
            3,
        ),
        ("Pair a[N]; layout(offset = 44) float b;", 2),
        ("Row a; layout(offset = 20) float b;", 1),
        ("Row a[2]; layout(offset = 400) float b;", 1),
    ];
    for (members, longest) in blocks {
        let words = compile(&format!(
            "#version 450
            #extension GL_EXT_scalar_block_layout : require
            layout(constant_id = 0) const int N = 1;
            struct Pair {{ float x; vec3 y; }};
            struct Row {{ vec3 cells[N]; }};
            layout(binding = 0, scalar) buffer Data {{ {members} }};
            void main() {{ b = 1.0; }}"
        ));
        assert!(frozen(&words, &longest.to_string()).is_ok(), "{members}");
        assert!(
            frozen(&words, &(longest + 1).to_string())
                .unwrap_err()
                .contains("overlap"),
            "{members}"
        );
    }
}

#[test]
#[ignore = "needs spirv-tools"]
fn an_extract_beyond_the_end_makes_no_null_of_an_open_size() {
    let declarations = "%m = OpSpecConstant %uint 2; %Row = OpTypeArray %uint %m; %Rows = OpTypeArray %Row %n
        %ToRows = OpTypePointer Function %Rows; %ToRow = OpTypePointer Function %Row; %Local = OpTypePointer Function %uint";
    let code = format!(
        "%rows = OpVariable %ToRows Function; %row = OpVariable %ToRow Function; {CELL}
        %i = OpLoad %uint %cell; %in = OpAccessChain %Local %rows %i %i; OpStore %in %i
        %all = OpLoad %Rows %rows; %last = OpCompositeExtract %Row %all 3; OpStore %row %last
        %at = OpAccessChain %Local %row %i; %x = OpLoad %uint %at; OpStore %cell %x"
    );
    let words = module("OpDecorate %m SpecId 1", declarations, &code);
    let output = frozen(&words, "2").unwrap();
    assert!(
        !output.contains("OpUndef") && !output.contains("OpConstantNull"),
        "{output}"
    );
}

#[test]
#[ignore = "needs spirv-tools"]
fn a_size_of_zero_is_refused_where_only_the_built_in_gives_it() {
    let size = "%uvec3 = OpTypeVector %uint 3; %size = OpSpecConstantComposite %uvec3 %one %n %one";
    let text = disassemble(&module("OpDecorate %size BuiltIn WorkgroupSize", size, ""));
    let without_mode: Vec<&str> = text
        .lines()
        .filter(|line| !line.contains("LocalSize"))
        .collect();
    let words = assemble(&without_mode.join("\n"));
    assert!(frozen(&words, "4").is_ok());
    assert!(
        frozen(&words, "0")
            .unwrap_err()
            .contains("the workgroup's size would be 0")
    );
}

/// The widths of the `WorkgroupSize` constants, in the order of their declarations and in that of their decorations.
fn workgroup_widths(words: &[u32]) -> [Vec<String>; 2] {
    let text = disassemble(words);
    let lines: Vec<Vec<&str>> = text.lines().map(|line| line.split(' ').collect()).collect();
    let position = |id: &str| lines.iter().position(|line| line[0] == id).unwrap();
    let width = |&constant: &usize| lines[position(lines[constant][4])][4].to_owned();
    let decorations = lines
        .iter()
        .filter(|line| line.ends_with(&["WorkgroupSize"]));
    let decorated: Vec<usize> = decorations.map(|line| position(line[1])).collect();
    let mut declared = decorated.clone();
    declared.sort_unstable();
    [
        declared.iter().map(width).collect(),
        decorated.iter().map(width).collect(),
    ]
}

#[test]
#[ignore = "needs spirv-tools"]
fn several_workgroup_sizes_keep_their_order() {
    let hazard = HAZARDS
        .iter()
        .find(|hazard| hazard.name == "specialize-two-workgroup-sizes")
        .unwrap();
    for swapped in [
        &[][..],
        &["WorkgroupSize"],
        &["OpConstantComposite"],
        &["WorkgroupSize", "OpConstantComposite"],
    ] {
        let mut lines: Vec<&str> = hazard
            .text
            .lines()
            .filter(|line| !line.starts_with(';'))
            .collect();
        for mark in swapped {
            let first = lines.iter().position(|line| line.contains(mark)).unwrap();
            lines.swap(first, first + 1);
        }
        let words = try_assemble(&lines.join("\n"), &hazard.env).unwrap();
        for options in [
            remap_options(),
            Options::default(),
            Options::default().with_entry_point("row"),
        ] {
            assert_eq!(
                workgroup_widths(&shrunk(&words, &options)),
                workgroup_widths(&words),
                "{swapped:?}"
            );
        }
    }
}

#[cfg(target_os = "linux")]
const LINKS: usize = 30_000;

#[cfg(target_os = "linux")]
fn long_row() -> String {
    let zeros = "%zero ".repeat(LINKS);
    format!(
        "%length = OpConstant %uint {LINKS}; %Row = OpTypeArray %uint %length; %row0 = OpConstantComposite %Row {zeros};"
    )
}

/// Specializes a module in which `%result` is a constant, with too little memory for a quadratic table.
#[cfg(target_os = "linux")]
fn fold_within_limit(declarations: &str) -> String {
    let sandbox = Sandbox::new();
    sandbox.write(
        "chain.spv",
        to_bytes(&module(
            "",
            declarations,
            &format!("{CELL}; OpStore %cell %result"),
        )),
    );
    sandbox
        .spvmin_within(
            "ulimit -v 400000",
            "shrink -j1 chain.spv -o out.spv --specialize 0=7",
        )
        .succeeds();
    let output = from_bytes(sandbox.read("out.spv"));
    validate(&output, "vulkan1.2").unwrap();
    disassemble(&output)
}

#[cfg(target_os = "linux")]
#[test]
#[ignore = "needs spirv-tools"]
fn a_long_chain_of_inserts_and_extracts_folds() {
    let mut declarations = long_row() + "%sum0 = OpConstant %uint 0;";
    for index in 0..LINKS {
        let next = index + 1;
        declarations += &format!(
            "%row{next} = OpSpecConstantOp %Row CompositeInsert %n %row{index} {index}
            %part{index} = OpSpecConstantOp %uint CompositeExtract %row{next} {index}
            %sum{next} = OpSpecConstantOp %uint IAdd %sum{index} %part{index};"
        );
    }
    declarations += &format!("%result = OpSpecConstantOp %uint IAdd %sum{LINKS} %one");
    let output = fold_within_limit(&declarations);
    assert!(
        output.contains(" 210001\n") && !output.contains("Spec"),
        "{output}"
    );
}

#[cfg(target_os = "linux")]
#[test]
#[ignore = "needs spirv-tools"]
fn many_copies_of_a_long_constant_need_little_memory() {
    let mut declarations =
        long_row() + "%Rows = OpTypeArray %Row %one; %rows = OpConstantComposite %Rows %row0;";
    for index in 0..LINKS {
        declarations += &format!(
            "%copy{index} = OpSpecConstantOp %Row CompositeExtract %rows 0
            %fork{index} = OpSpecConstantOp %Row CompositeInsert %n %copy{index} {index};"
        );
    }
    declarations += "%result = OpSpecConstantOp %uint CompositeExtract %fork0 0";
    assert!(!fold_within_limit(&declarations).contains("Spec"));
}

#[test]
#[ignore = "needs spirv-tools"]
fn an_insert_leaves_the_constant_that_it_starts_from_alone() {
    let declarations = "%three = OpConstant %uint 3; %Row = OpTypeArray %uint %three
        %base = OpConstantComposite %Row %one %one %one; %first = OpSpecConstantOp %Row CompositeInsert %n %base 0
        %second = OpSpecConstantOp %Row CompositeInsert %three %first 0
        %old = OpSpecConstantOp %uint CompositeExtract %first 0; %new = OpSpecConstantOp %uint CompositeExtract %second 0
        %result = OpSpecConstantOp %uint ISub %old %new";
    let output = frozen(
        &module("", declarations, &format!("{CELL}; OpStore %cell %result")),
        "50",
    )
    .unwrap();
    assert!(
        output.contains(" 47\n") && !output.contains("Spec"),
        "{output}"
    );
}

#[test]
#[ignore = "needs spirv-tools and glslang"]
fn workgroup_memory_goes_with_its_last_reader() {
    let shader = compile(
        "#version 450
            #pragma use_vulkan_memory_model
            #extension GL_KHR_memory_scope_semantics : require
            layout(constant_id = 0) const bool READS = true;
            layout(binding = 0) buffer Data { uint data[]; };
            shared uint tile[64];
            void main() {
                tile[gl_LocalInvocationIndex] = data[1];
                barrier();
                data[0] = 1;
                if (READS) data[0] = tile[3];
            }",
    );
    let has_tile = |text: String| text.contains("OpTypePointer Workgroup");
    assert!(has_tile(frozen(&shader, "true").unwrap()));
    assert!(!has_tile(frozen(&shader, "false").unwrap()));

    let plain = disassemble(&shader);
    let volatile =
        assemble(&plain.replace("MakePointerAvailable|", "Volatile|MakePointerAvailable|"));
    assert!(has_tile(frozen(&volatile, "false").unwrap()));
}

#[test]
#[ignore = "needs spirv-tools"]
fn the_frozen_workgroup_size_reaches_the_code() {
    let size = "%uvec3 = OpTypeVector %uint 3; %size = OpSpecConstantComposite %uvec3 %n %one %one";
    let code = format!("{CELL}; %width = OpCompositeExtract %uint %size 0; OpStore %cell %width");
    let output = frozen(
        &module("OpDecorate %size BuiltIn WorkgroupSize", size, &code),
        "32",
    )
    .unwrap();
    assert!(
        output.contains("LocalSize 32 1 1") && !output.contains("OpCompositeExtract"),
        "{output}"
    );
}
