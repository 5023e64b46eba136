//! Freezing specialization constants, and keeping one entry point. `tests/execution` compares with a driver.

use spvmin::{MapEntry, Options, Pass, Specialization};

use crate::support::corpus::{HAZARDS, for_each_sample};
use crate::support::programs::Sandbox;
use crate::support::shrunk;
use crate::support::tools::{compile, compile_with, disassemble, try_assemble, validate};
use crate::support::words::{from_bytes, to_bytes};

const SHADER: &str = "#version 450
    #extension GL_EXT_shader_explicit_arithmetic_types : require
    layout(local_size_x_id = 0) in;
    layout(constant_id = 1) const int COUNT = 3;
    layout(constant_id = 2) const bool FLAG = false;
    layout(constant_id = 3) const float SCALE = 1.0;
    layout(constant_id = 4) const uint8_t SMALL = uint8_t(1);
    layout(constant_id = 5) const uint64_t LARGE = 1ul;
    const ivec2 PAIR = ivec2(COUNT, 2).yx * 100;
    layout(binding = 0) buffer Data { float scale; int number; uint64_t large; } data;
    shared int cells[COUNT * 2 + 1];
    void main() {
        cells[data.number] = FLAG ? PAIR.y : int(SMALL);
        data.number = cells[0];
        if (COUNT > 5) data.number += cells[COUNT - 6];
        data.scale *= SCALE;
        data.large += LARGE + gl_WorkGroupSize.x;
    }";

fn frozen(specialization: Specialization) -> Result<String, String> {
    let options = Options::default().with_specialization(specialization);
    let shrunk = spvmin::shrink(&compile(SHADER), &options).map_err(|error| error.to_string())?;
    validate(&shrunk.words, "vulkan1.2").unwrap();
    Ok(disassemble(&shrunk.words))
}

fn with(values: &[(u32, &str)]) -> Specialization {
    values
        .iter()
        .fold(Specialization::default(), |so_far, &(id, value)| {
            so_far.with_text(id, value)
        })
}

fn has_constant(text: &str, value: &str) -> bool {
    text.lines()
        .any(|line| line.contains("OpConstant ") && line.ends_with(&format!(" {value}")))
}

#[test]
#[ignore = "needs spirv-tools and glslang"]
fn values_reach_lengths_sizes_and_code() {
    let text = frozen(
        with(&[
            (0, "0x40"),
            (1, "9"),
            (2, "true"),
            (3, "2.5"),
            (5, "5000000000"),
        ])
        .with_defaults(),
    )
    .unwrap();
    assert!(
        !text.contains("Spec") && !text.contains("OpBranch"),
        "{text}"
    );
    for value in ["64", "19", "900", "2.5", "5000000064"] {
        assert!(has_constant(&text, value), "{value}: {text}");
    }
}

#[test]
#[ignore = "needs spirv-tools and glslang"]
fn the_other_constants_stay_unless_defaults_are_asked_for() {
    let text = frozen(with(&[(1, "4")])).unwrap();
    assert_eq!(
        (text.matches("SpecId").count(), text.contains("SpecId 1")),
        (5, false)
    );
    assert!(has_constant(
        &frozen(with(&[]).with_defaults()).unwrap(),
        "7"
    ));
}

#[test]
#[ignore = "needs spirv-tools and glslang"]
fn vulkans_data_gives_what_text_does() {
    let data = [
        &9i32.to_ne_bytes()[..],
        &7u32.to_ne_bytes(),
        &[200],
        &2.5f32.to_ne_bytes(),
    ]
    .concat();
    let entries = [(1, 0, 4), (2, 4, 4), (4, 8, 1), (3, 9, 4), (77, 0, 2)].map(
        |(constant_id, offset, size)| MapEntry {
            constant_id,
            offset,
            size,
        },
    );
    let info = Specialization::from_info(&entries, &data).unwrap();
    assert_eq!(
        frozen(info.clone()),
        frozen(with(&[(1, "9"), (2, "TRUE"), (4, "200"), (3, "2.5f")]))
    );
    assert_eq!(
        spvmin::shrink(
            &compile(SHADER),
            &Options::default().with_specialization(info)
        )
        .unwrap()
        .specialized,
        [1, 2, 3, 4]
    );
    assert_eq!(Specialization::from_info(&entries, &data[..12]), None);
    assert_eq!(
        Specialization::from_info(&[entries[0], entries[0]], &data),
        None
    );
    let too_short = Specialization::from_info(
        &[MapEntry {
            constant_id: 5,
            offset: 0,
            size: 4,
        }],
        &data,
    )
    .unwrap();
    assert!(
        frozen(too_short)
            .unwrap_err()
            .contains("constant 5 is a 64-bit unsigned integer, and its value has 4 bytes")
    );
}

#[test]
#[ignore = "needs spirv-tools and glslang"]
fn a_value_that_does_not_fit_is_an_error() {
    let misfits = [
        (0, "-1"),
        (1, "2147483648"),
        (1, "1.5"),
        (2, "2"),
        (3, "1e39"),
        (3, "one"),
        (4, "256"),
        (5, ""),
    ];
    for (id, value) in misfits {
        let error = frozen(with(&[(id, value)])).unwrap_err();
        assert!(
            error.contains(&format!("constant {id} is a")) && error.contains(&format!("{value:?}")),
            "{error}"
        );
    }
    assert!(
        frozen(with(&[(1, "-1")]))
            .unwrap_err()
            .contains("an array's length would be -1")
    );
    assert!(
        frozen(with(&[(0, "0")]))
            .unwrap_err()
            .contains("the workgroup's size would be 0")
    );
}

#[test]
#[ignore = "needs spirv-tools"]
fn every_sample_stays_valid_at_its_defaults_with_or_without_the_passes() {
    for_each_sample(|sample| {
        for options in [
            Options::default(),
            Options::only([]),
            Options::default().without_pass(Pass::Strip),
        ] {
            let output = shrunk(
                &sample.words,
                &options
                    .clone()
                    .with_specialization(with(&[]).with_defaults()),
            );
            if output != shrunk(&sample.words, &options) {
                sample.assert_valid(&output, &options);
                assert!(!disassemble(&output).contains("SpecId"), "{}", sample.name);
            }
        }
    });
}

#[test]
#[ignore = "needs spirv-tools and glslang"]
fn the_commands_specialize_and_warn_of_an_id_that_no_input_has() {
    let sandbox = Sandbox::new();
    sandbox.write("in/a.spv", to_bytes(&compile(SHADER)));
    sandbox.write(
        "in/b.spv",
        to_bytes(&compile("#version 450\nvoid main() {}")),
    );
    for command in [
        "shrink in -o out",
        "pack in --shrink -o all.spvpack",
        "compress in --shrink -o small",
    ] {
        let ran = sandbox
            .spvmin(&format!(
                "{command} --specialize 1=9 --specialize 77=1,defaults"
            ))
            .succeeds();
        assert!(
            ran.stderr.contains("id 77") && !ran.stderr.contains("id 1\n"),
            "{}",
            ran.stderr
        );
    }
    assert_eq!(
        disassemble(&from_bytes(sandbox.read("out/a.spv"))),
        frozen(with(&[(1, "9")]).with_defaults()).unwrap()
    );
    sandbox
        .spvmin("shrink in -o out --specialize 4=300")
        .fails(1, &["a.spv", "8-bit unsigned", "300"]);
    sandbox
        .spvmin("shrink in -o out --specialize COUNT=3")
        .fails(2, &["ID=VALUE"]);
    sandbox
        .spvmin("shrink in -o out --specialize 1=3,1=4")
        .fails(2, &["two different values"]);
}

#[test]
#[ignore = "needs spirv-tools"]
fn one_entry_point_stays_with_what_it_needs() {
    let text = "OpCapability Shader; OpMemoryModel Logical GLSL450
        OpEntryPoint Fragment %paint \"paint\" %out; OpEntryPoint GLCompute %count \"count\"
        OpExecutionMode %paint OriginUpperLeft; OpExecutionMode %count LocalSize 1 1 1; OpDecorate %out Location 0
        %void = OpTypeVoid; %Action = OpTypeFunction %void; %float = OpTypeFloat 32; %one = OpConstant %float 1
        %Out = OpTypePointer Output %float; %out = OpVariable %Out Output
        %paint = OpFunction %void None %Action; %a = OpLabel; OpStore %out %one; OpReturn; OpFunctionEnd
        %count = OpFunction %void None %Action; %b = OpLabel; OpReturn; OpFunctionEnd";
    let (sandbox, mut words) = (
        Sandbox::new(),
        try_assemble(&text.replace(';', "\n"), "vulkan1.1").unwrap(),
    );
    sandbox.write("two.spv", to_bytes(&words));
    for (name, kept, gone) in [
        ("paint", "OpStore", "LocalSize"),
        ("count", "LocalSize", "OpTypeFloat"),
    ] {
        let output = from_bytes(
            sandbox
                .spvmin(&format!("shrink two.spv -o - --entry {name}"))
                .succeeds()
                .stdout,
        );
        validate(&output, "vulkan1.1").unwrap();
        let text = disassemble(&output);
        assert!(
            text.contains(kept)
                && !text.contains(gone)
                && text.matches("OpFunctionEnd").count() == 1,
            "{text}"
        );
    }
    sandbox
        .spvmin("shrink two.spv -o - --entry main")
        .fails(1, &["two.spv", "\"main\"", "\"paint\", \"count\""]);
    words.push(1 << 16 | 0xFFF0);
    sandbox.write("unknown.spv", to_bytes(&words));
    sandbox
        .spvmin("shrink unknown.spv -o - --entry paint")
        .fails(1, &["unknown.spv", "65520"]);
}

fn frozen_at(shader: &str, env: &str, value: &str) -> Result<String, String> {
    let words = compile_with(
        &format!("#version 450\n{shader}"),
        &["-S", "comp", "--target-env", env],
    );
    let options = Options::only([]).with_specialization(with(&[(0, value)]));
    let shrunk = spvmin::shrink(&words, &options).map_err(|error| error.to_string())?;
    validate(&shrunk.words, env).unwrap();
    Ok(disassemble(&shrunk.words))
}

#[test]
#[ignore = "needs spirv-tools and glslang"]
fn a_frozen_workgroup_size_is_stated_as_naga_reads_it() {
    for env in ["vulkan1.0", "vulkan1.3"] {
        let text = frozen_at("layout(local_size_x_id = 0) in; void main() {}", env, "64").unwrap();
        assert!(text.contains("LocalSize 64 1 1"), "{text}");
    }
}

#[test]
#[ignore = "needs spirv-tools and glslang"]
fn a_new_length_leaves_the_module_valid_or_is_refused() {
    let beyond = "layout(constant_id = 0) const int N = 8; layout(binding = 0) buffer Data { int k; float cells[]; };
        float[N] all() { float copy[N]; for (int i = 0; i < N; ++i) copy[i] = cells[i]; return copy; }
        void main() { if (k > 5) cells[0] = all()[5]; }";
    assert!(
        frozen_at(beyond, "vulkan1.2", "6")
            .unwrap()
            .contains("OpCompositeExtract")
    );
    assert!(
        !frozen_at(beyond, "vulkan1.2", "5")
            .unwrap()
            .contains("OpCompositeExtract")
    );
    let followed =
        "layout(constant_id = 0) const int N = 2; layout(binding = 0) buffer Data { float first[N]; float next; };
        void main() { first[0] = next; }";
    assert!(frozen_at(followed, "vulkan1.2", "2").is_ok());
    assert!(
        frozen_at(followed, "vulkan1.2", "3")
            .unwrap_err()
            .contains("overlap")
    );
}

#[test]
#[ignore = "needs spirv-tools"]
fn an_entry_points_reflection_goes_with_it() {
    let text = "OpCapability Shader; OpExtension \"SPV_KHR_non_semantic_info\"; %set = OpExtInstImport \"NonSemantic.ClspvReflection.1\"
        OpMemoryModel Logical GLSL450; OpEntryPoint GLCompute %a \"a\"; OpEntryPoint GLCompute %b \"b\"
        OpExecutionMode %a LocalSize 1 1 1; OpExecutionMode %b LocalSize 1 1 1; %first = OpString \"a\"; %second = OpString \"b\"
        %void = OpTypeVoid; %Action = OpTypeFunction %void
        %a = OpFunction %void None %Action; %l = OpLabel; OpReturn; OpFunctionEnd
        %b = OpFunction %void None %Action; %m = OpLabel; OpReturn; OpFunctionEnd
        %one = OpExtInst %void %set Kernel %a %first; %other = OpExtInst %void %set Kernel %b %second";
    let output = shrunk(
        &try_assemble(&text.replace(';', "\n"), "vulkan1.1").unwrap(),
        &Options::default().with_entry_point("a"),
    );
    validate(&output, "vulkan1.1").unwrap();
    assert_eq!(disassemble(&output).matches(" Kernel ").count(), 1);
}

#[test]
#[ignore = "needs spirv-tools"]
fn an_insert_into_a_cooperative_matrix_is_left_to_the_driver() {
    let hazard = HAZARDS
        .iter()
        .find(|hazard| hazard.name == "matrix-constant-with-one-insert")
        .unwrap();
    let output = shrunk(
        &hazard.words,
        &Options::default().with_specialization(with(&[]).with_defaults()),
    );
    assert!(disassemble(&output).contains("CompositeInsert"));
}

#[test]
#[ignore = "needs spirv-tools and glslang"]
fn an_array_may_have_no_elements_if_nothing_uses_it_any_longer() {
    let source = "#version 450
        layout(constant_id = 0) const uint TILE = 4u;
        layout(constant_id = 1) const bool USES_TILE = true;
        layout(binding = 0) buffer Data { float data[]; };
        shared float tile[TILE];
        void main() {
            uint i = gl_LocalInvocationIndex;
            if (USES_TILE) { tile[i] = data[i]; barrier(); data[i] = tile[i ^ 1u]; } else { data[i] = 1.0; }
        }";
    let module = compile(source);
    let frozen = |uses_tile| {
        spvmin::shrink(
            &module,
            &Options::default().with_specialization(with(&[(0, "0"), (1, uses_tile)])),
        )
    };
    let words = frozen("false").unwrap().words;
    validate(&words, "vulkan1.2").unwrap();
    assert!(
        disassemble(&module)
            .lines()
            .any(|line| line.contains("OpEntryPoint") && line.matches('%').count() == 4)
    );
    assert!(!disassemble(&words).contains("Workgroup"));
    assert!(
        frozen("true")
            .unwrap_err()
            .to_string()
            .contains("an array's length would be 0")
    );
}
