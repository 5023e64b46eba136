//! The C interface, from C, C++ and CMake.

use std::path::Path;

use crate::cli_shrink::expected;
use crate::support::corpus::path;
use crate::support::programs::{SPVMIN, Sandbox};
use crate::support::remap_options;

const STRICT: [&str; 4] = ["-Wall", "-Wextra", "-Wpedantic", "-Werror"];

/// Cargo builds the libraries beside the test program.
pub fn library(name: &str) -> String {
    std::env::current_exe().unwrap().with_file_name(name).display().to_string()
}

fn build(sandbox: &Sandbox, compiler: &str, source: &str, flags: &[&str]) -> String {
    let (include, source) = (format!("-I{}", path("include").display()), path(source).display().to_string());
    sandbox.run(compiler, STRICT.iter().chain(&[&include[..], &source, "-o", "program"]).chain(flags), &[]).succeeds();
    sandbox.path("program").display().to_string()
}

#[test]
fn every_function_is_clean_under_the_address_sanitizer() {
    let sandbox = Sandbox::new();
    sandbox.spvmin("pack in --shrink -o all.spvpack").succeeds();
    let flags =
        ["-std=c99", "-fsanitize=address,undefined", "-fno-sanitize-recover=all", "-pthread", &library("libspvmin.so")];
    let ran = sandbox.run(&build(&sandbox, "cc", "tests/c/api.c", &flags), ["in/a.spv", "all.spvpack"], &[]).succeeds();
    let module = sandbox.read("in/a.spv");
    let (fingerprint, key) = (spvmin::fingerprint_bytes(&module).unwrap(), spvmin::key_bytes(&module).unwrap());
    assert_eq!(ran.text(), format!("{fingerprint} {key}"));
}

#[test]
fn glslangs_options_do_what_spirv_remap_does() {
    let sandbox = Sandbox::new();
    let program = build(&sandbox, "c++", "tests/c/remap.cpp", &["-std=c++11", &library("libspvmin.so")]);
    let input = sandbox.read("in/a.spv");
    assert_eq!(sandbox.run(&program, [""; 0], &input).succeeds().stdout, expected(&input, &remap_options()));
}

#[test]
fn the_cmake_example_packs_at_build_time_and_loads_at_run_time() {
    let sandbox = Sandbox::new();
    let (program, library) = (format!("-DSPVMIN={SPVMIN}"), format!("-DSPVMIN_LIBRARY={}", library("libspvmin.a")));
    sandbox
        .run(
            "cmake",
            [Path::new("-S"), &path("examples/c"), Path::new("-Bbuild"), program.as_ref(), library.as_ref()],
            &[],
        )
        .succeeds();
    sandbox.run("cmake", ["--build", "build"], &[]).succeeds();
    let example = sandbox.path("build/load_shader").display().to_string();
    let size = expected(&sandbox.read("in/deep/b.spv"), &spvmin::Options::default()).len();
    assert_eq!(
        sandbox.run(&example, ["skin.vert.spv"], &[]).succeeds().text(),
        format!("{size} bytes, magic 07230203\n")
    );
    sandbox.run(&example, ["gone.spv"], &[]).fails(1, &["no entry is named"]);
}
