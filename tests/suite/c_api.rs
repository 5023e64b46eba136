//! The C interface, from C, C++ and CMake.

use std::path::Path;

use crate::cli_shrink::expected;
use crate::support::corpus::path;
use crate::support::programs::{SPVMIN, Sandbox};
use crate::support::remap_options;
use crate::support::tools::try_assemble;
use crate::support::words::to_bytes;

const STRICT: [&str; 4] = ["-Wall", "-Wextra", "-Wpedantic", "-Werror"];

/// Cargo builds the libraries beside the test program.
pub fn library(name: &str) -> String {
    std::env::current_exe()
        .unwrap()
        .with_file_name(name)
        .display()
        .to_string()
}

fn build(sandbox: &Sandbox, compiler: &str, source: &str, flags: &[&str]) -> String {
    let (include, source) = (
        format!("-I{}", path("include").display()),
        path(source).display().to_string(),
    );
    sandbox
        .run(
            compiler,
            STRICT
                .iter()
                .chain(&[&include[..], &source, "-o", "program"])
                .chain(flags),
            &[],
        )
        .succeeds();
    sandbox.path("program").display().to_string()
}

/// `tests/c/api.c` calls every function, and prints a module's fingerprint and key.
#[track_caller]
fn assert_every_function_works(extra_flags: &[&str]) {
    let sandbox = Sandbox::new();
    sandbox.spvmin("pack in --shrink -o all.spvpack").succeeds();
    let library = library("libspvmin.so");
    let flags = [&["-std=c99", "-pthread", &library], extra_flags].concat();
    let program = build(&sandbox, "cc", "tests/c/api.c", &flags);
    let ran = sandbox
        .run(&program, ["in/a.spv", "all.spvpack"], &[])
        .succeeds();

    let module = sandbox.read("in/a.spv");
    let fingerprint = spvmin::fingerprint_bytes(&module).unwrap();
    let key = spvmin::key_bytes(&module).unwrap();
    assert_eq!(ran.text(), format!("{fingerprint} {key}"));
}

#[test]
fn every_function_works_from_c() {
    assert_every_function_works(&[]);
}

#[test]
#[ignore = "needs the C compiler's sanitizers"]
fn every_function_is_clean_under_the_address_sanitizer() {
    assert_every_function_works(&["-fsanitize=address,undefined", "-fno-sanitize-recover=all"]);
}

/// Runs `tests/c/cache.c` alone, and then as four processes on one cache.
pub fn assert_the_cache_works(sandbox: &Sandbox, run: impl Fn(&[&str]) + Sync) {
    sandbox.spvmin("pack in -o base.spvpack").succeeds();
    run(&["alone", "in/a.spv", "base.spvpack"]);
    std::thread::scope(|scope| {
        for first in ["0", "100", "200", "300"] {
            let run = &run;
            scope.spawn(move || run(&["shared", "in/a.spv", first, "40"]));
        }
    });
    let verified = sandbox.spvmin("verify shared").succeeds();
    assert!(verified.stderr.contains("160 of 160"));
}

fn assert_the_cache_works_from_c(extra_flags: &[&str]) {
    let sandbox = Sandbox::new();
    let library = library("libspvmin.so");
    let flags = [&["-std=c99", &library], extra_flags].concat();
    let program = build(&sandbox, "cc", "tests/c/cache.c", &flags);
    assert_the_cache_works(&sandbox, |arguments| {
        sandbox.run(&program, arguments, &[]).succeeds();
    });
}

#[test]
fn the_cache_works_from_c() {
    assert_the_cache_works_from_c(&[]);
}

#[test]
#[ignore = "needs the C compiler's sanitizers"]
fn the_cache_is_clean_under_the_address_sanitizer() {
    assert_the_cache_works_from_c(&["-fsanitize=address,undefined", "-fno-sanitize-recover=all"]);
}

#[test]
fn the_cache_example_compiles_on_a_miss_and_loads_on_a_hit() {
    let sandbox = Sandbox::new();
    let flags = ["-std=c99", &library("libspvmin.so")];
    let program = build(&sandbox, "cc", "examples/cache/shader_cache.c", &flags);
    let first = sandbox.run(&program, ["cache", "8"], &[]).succeeds();
    assert_eq!(first.text(), "compiled: 140 bytes, width 8\n");
    let second = sandbox.run(&program, ["cache", "64", "8"], &[]).succeeds();
    assert_eq!(
        second.text(),
        "compiled: 140 bytes, width 64\nloaded: 140 bytes, width 8\n"
    );
    assert!(
        sandbox
            .spvmin("hash cache")
            .succeeds()
            .text()
            .lines()
            .count()
            == 2
    );
}

#[test]
#[ignore = "needs a C++ compiler"]
fn glslangs_options_do_what_spirv_remap_does() {
    let sandbox = Sandbox::new();
    let program = build(
        &sandbox,
        "c++",
        "tests/c/remap.cpp",
        &["-std=c++11", &library("libspvmin.so")],
    );
    let input = sandbox.read("in/a.spv");
    assert_eq!(
        sandbox.run(&program, [""; 0], &input).succeeds().stdout,
        expected(&input, &remap_options())
    );
}

#[test]
#[ignore = "needs spirv-tools and the C compiler's sanitizers"]
fn the_options_reach_what_the_command_line_does() {
    let sandbox = Sandbox::new();
    let text = "OpCapability Shader; OpExtension \"SPV_GOOGLE_hlsl_functionality1\"; OpExtension \"SPV_KHR_non_semantic_info\"
        %printf = OpExtInstImport \"NonSemantic.DebugPrintf\"; OpMemoryModel Logical GLSL450
        OpEntryPoint Fragment %main \"main\" %out; OpEntryPoint Fragment %main \"other\" %out OpExecutionMode %main OriginUpperLeft; %hello = OpString \"hello\"
        OpName %main \"main\"; OpName %out \"out\"; OpDecorate %out Location 0; OpDecorateString %out UserSemantic \"S\"
        OpDecorate %Pair Block; OpMemberDecorate %Pair 0 Offset 0; OpMemberDecorate %Pair 1 Offset 4
        OpDecorate %idle DescriptorSet 0; OpDecorate %idle Binding 0; OpDecorate %open SpecId 3
        %void = OpTypeVoid; %action = OpTypeFunction %void; %int = OpTypeInt 32 1; %zero = OpConstant %int 0
        %Pair = OpTypeStruct %int %int; %Pushed = OpTypePointer PushConstant %Pair; %pair = OpVariable %Pushed PushConstant
        %open = OpSpecConstant %int 1
        %Sampler = OpTypeSampler; %Bound = OpTypePointer UniformConstant %Sampler; %idle = OpVariable %Bound UniformConstant
        %From = OpTypePointer PushConstant %int; %To = OpTypePointer Output %int; %out = OpVariable %To Output
        %main = OpFunction %void None %action; %entry = OpLabel; %said = OpExtInst %void %printf 1 %hello
        %first = OpAccessChain %From %pair %zero; %value = OpLoad %int %first; %sum = OpIAdd %int %value %open
        OpStore %out %sum; OpReturn; OpFunctionEnd";
    sandbox.write(
        "m.spv",
        to_bytes(&try_assemble(&text.replace(';', "\n"), "vulkan1.1").unwrap()),
    );
    let flags = [
        "-std=c99",
        "-fsanitize=address,undefined",
        "-fno-sanitize-recover=all",
        &library("libspvmin.so"),
    ];
    let ran = sandbox
        .run(
            &build(&sandbox, "cc", "tests/c/options.c", &flags),
            ["m.spv"],
            &[],
        )
        .succeeds();
    assert_eq!(ran.text(), env!("CARGO_PKG_VERSION"));
    let results = crate::archive::unpacked(&sandbox.read("options.spvpack")).unwrap();
    for (flags, module) in &results {
        assert_eq!(
            *module,
            sandbox
                .spvmin(&format!("shrink m.spv -o - {flags}"))
                .succeeds()
                .stdout,
            "{flags}"
        );
    }
    // Each option has to show in this module, apart from the two pairs that mean the same.
    assert_eq!(
        results
            .values()
            .collect::<std::collections::HashSet<_>>()
            .len(),
        results.len() - 2
    );
}

mod tier3 {
    use super::*;

    #[test]
    #[ignore = "needs CMake and Make"]
    fn the_cmake_example_packs_at_build_time_and_loads_at_run_time() {
        let sandbox = Sandbox::new();
        let (program, library) = (
            format!("-DSPVMIN={SPVMIN}"),
            format!("-DSPVMIN_LIBRARY={}", library("libspvmin.a")),
        );
        sandbox
            .run(
                "cmake",
                [
                    Path::new("-S"),
                    &path("examples/c"),
                    Path::new("-Bbuild"),
                    program.as_ref(),
                    library.as_ref(),
                ],
                &[],
            )
            .succeeds();
        sandbox.run("cmake", ["--build", "build"], &[]).succeeds();
        let example = sandbox.path("build/load_shader").display().to_string();
        let size = expected(&sandbox.read("in/deep/b.spv"), &spvmin::Options::default()).len();
        assert_eq!(
            sandbox
                .run(&example, ["skin.vert.spv"], &[])
                .succeeds()
                .text(),
            format!("{size} bytes, magic 07230203\n")
        );
        sandbox
            .run(&example, ["gone.spv"], &[])
            .fails(1, &["no entry is named"]);
    }
}
