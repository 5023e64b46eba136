//! What naga or SPIRV-Cross accepts, it accepts after either program; and what stripping costs a cross-compiler.

use std::path::Path;

use crate::support::consumers::Consumer::{Essl, Glsl, Hlsl, Msl, Naga};
use crate::support::consumers::assert_still_accepted;
use crate::support::corpus::{HAZARDS, MODULES, Sample, files, module_bytes, path};
use crate::support::programs::Sandbox;
use crate::support::tools::{compile_with, tool};
use crate::support::words::to_bytes;

/// A file of `corpus/consumers`: assembly, or GLSL for the stage that its extension names.
fn case(file: &Path) -> Option<(String, Vec<u32>)> {
    let text = std::fs::read_to_string(file).unwrap();
    let words = match file.extension().unwrap().to_str().unwrap() {
        "spvasm" => Sample::assembled(file, text)?.words,
        stage => compile_with(
            &text,
            &["-V", "--target-env", environment(&text), "-S", stage],
        ),
    };
    Some((file.file_name().unwrap().display().to_string(), words))
}

/// Subgroup operations need a later version than the default.
fn environment(glsl: &str) -> &'static str {
    if glsl.contains("GL_KHR_shader_subgroup") {
        "vulkan1.1"
    } else {
        "vulkan1.0"
    }
}

fn named(sample: &Sample) -> (String, Vec<u32>) {
    (sample.name.clone(), sample.words.clone())
}

#[test]
#[ignore = "needs spirv-tools, glslang, naga and SPIRV-Cross"]
fn the_cases_are_still_accepted() {
    let cases: Vec<_> = files(&path("corpus/consumers"))
        .iter()
        .filter_map(|file| case(file))
        .collect();
    assert_still_accepted(
        &cases,
        &[
            (Naga, 100),
            (Msl, 100),
            (Hlsl, 100),
            (Glsl, 100),
            (Essl, 75),
        ],
    );
}

#[test]
#[ignore = "needs glslang, naga and SPIRV-Cross"]
fn the_bundled_modules_are_still_accepted() {
    // The debug builds stand for the material's permutations. naga knows few of the stages.
    let modules: Vec<_> = MODULES
        .iter()
        .filter(|sample| !sample.name.starts_with("material/"))
        .map(named)
        .collect();
    assert_still_accepted(&modules, &[(Naga, 10), (Msl, 75), (Hlsl, 40), (Glsl, 75)]);
}

#[test]
#[ignore = "needs glslang, naga and SPIRV-Cross"]
fn the_hazards_are_still_accepted() {
    let hazards: Vec<_> = HAZARDS.iter().map(named).collect();
    assert_still_accepted(&hazards, &[(Naga, 25), (Msl, 50), (Hlsl, 50)]);
}

/// SPIRV-Cross's GLSL for a module, after `spvmin shrink` with `flags`.
fn cross_compiled(module: &[u8], flags: &str, target: &[&str]) -> Result<String, String> {
    let sandbox = Sandbox::new();
    sandbox.write("m.spv", module);
    let shrunk = sandbox
        .spvmin(&format!("shrink m.spv -o - {flags}"))
        .succeeds()
        .stdout;
    tool("spirv-cross", &[&["-"], target].concat(), &shrunk)
        .map(|text| String::from_utf8(text).unwrap())
}

#[test]
#[ignore = "needs glslang and SPIRV-Cross"]
fn stages_in_old_glsl_link_by_the_interface_names() {
    let vertex = "#version 450
        layout(binding = 0) uniform Camera { mat4 view; } camera;
        layout(location = 0) in vec4 position;
        layout(location = 0) out vec3 tint;
        void main() { gl_Position = camera.view * position; tint = position.xyz; }";
    let fragment = "#version 450
        layout(location = 0) in vec3 tint;
        layout(location = 0) out vec4 colour;
        void main() { colour = vec4(tint, 1.0); }";
    let [vertex, fragment] = [(vertex, "vert"), (fragment, "frag")]
        .map(|(source, stage)| to_bytes(&compile_with(source, &["-V", "-S", stage])));
    for flags in [
        "",
        "--keep interface-names",
        "--keep reflection",
        "--keep debug",
    ] {
        let is_named = !flags.is_empty();
        let glsl = |module| {
            cross_compiled(
                module,
                flags,
                &["--version", "330", "--no-420pack-extension"],
            )
            .unwrap()
        };
        let (vertex, fragment) = (glsl(&vertex), glsl(&fragment));
        // The declaration starts its line only if it has no location.
        let varying = |text: &str, start| {
            text.lines()
                .find_map(|line| line.strip_prefix(start))
                .unwrap()
                .to_owned()
        };
        assert_eq!(
            varying(&vertex, "out vec3 ") == varying(&fragment, "in vec3 "),
            is_named,
            "{vertex}{fragment}"
        );
        assert_eq!(
            vertex.contains("uniform Camera"),
            is_named,
            "{flags}: {vertex}"
        );
    }
}

#[test]
#[ignore = "needs glslang and SPIRV-Cross"]
fn ray_tracing_in_glsl_needs_the_source_language_or_a_version() {
    for name in ["camera.rgen.spv", "sky.rmiss.spv", "surface.rchit.spv"] {
        let module = module_bytes(name);
        let complaint = cross_compiled(&module, "", &["-V"]).unwrap_err();
        assert!(complaint.contains("version 460"), "{name}: {complaint}");
        cross_compiled(&module, "", &["-V", "--version", "460"]).unwrap();
        for flags in [
            "--keep interface-names",
            "--keep reflection",
            "--keep debug",
        ] {
            assert!(
                cross_compiled(&module, flags, &["-V"])
                    .unwrap()
                    .starts_with("#version 460"),
                "{name}: {flags}"
            );
        }
    }
}
