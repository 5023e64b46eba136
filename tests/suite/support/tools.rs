//! The Khronos tools, which are the tests' independent judge.

use std::io::Write;
use std::process::{Command, Output, Stdio};

use super::words::{from_bytes, to_bytes};

pub fn pipe(command: &mut Command, input: &[u8]) -> Output {
    let spawned = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn();
    let mut child = spawned.unwrap_or_else(|cause| {
        panic!("{command:?}: {cause}; a test that needs it is marked `#[ignore]`, and `tests/run` installs it")
    });
    let mut stdin = child.stdin.take().unwrap();
    std::thread::scope(|scope| {
        scope.spawn(move || stdin.write_all(input));
        child.wait_with_output().unwrap()
    })
}

pub fn tool(program: &str, arguments: &[&str], input: &[u8]) -> Result<Vec<u8>, String> {
    let output = pipe(Command::new(program).args(arguments), input);
    let complaint =
        || String::from_utf8_lossy(&[&output.stderr[..], &output.stdout].concat()).into_owned();
    if output.status.success() {
        Ok(output.stdout)
    } else {
        Err(complaint())
    }
}

pub fn try_assemble(text: &str, env: &str) -> Result<Vec<u32>, String> {
    tool(
        "spirv-as",
        &[
            "--preserve-numeric-ids",
            "--target-env",
            env,
            "-",
            "-o",
            "-",
        ],
        text.as_bytes(),
    )
    .map(from_bytes)
}

#[track_caller]
pub fn assemble(text: &str) -> Vec<u32> {
    try_assemble(text, "vulkan1.2").unwrap()
}

pub fn disassemble(words: &[u32]) -> String {
    let text = tool(
        "spirv-dis",
        &["--raw-id", "--no-header", "--no-indent", "-"],
        &to_bytes(words),
    )
    .unwrap();
    String::from_utf8(text).unwrap()
}

pub fn validate(words: &[u32], env: &str) -> Result<(), String> {
    let flags = [
        "--scalar-block-layout",
        "--allow-localsizeid",
        "--target-env",
        env,
        "-",
    ];
    tool("spirv-val", &flags, &to_bytes(words)).map(drop)
}

/// Whether `tests/run` has had to take the distribution's tools, which may be too old for some inputs.
pub fn are_tools_unpinned() -> bool {
    std::env::var_os("SPVMIN_UNPINNED_TOOLS").is_some()
}

/// Names an input that only the pinned tools accept.
pub fn report_too_new(name: &str) {
    // Not `eprintln!`, which the test runner would swallow.
    let line = format!("skipped {name}: the installed tools reject it\n");
    std::io::stderr().write_all(line.as_bytes()).unwrap();
}

/// Compiles a GLSL compute shader for Vulkan 1.2.
#[track_caller]
pub fn compile(source: &str) -> Vec<u32> {
    compile_with(source, &["-S", "comp", "--target-env", "vulkan1.2"])
}

#[track_caller]
pub fn compile_with(source: &str, flags: &[&str]) -> Vec<u32> {
    let module = tempfile::NamedTempFile::new().unwrap();
    let arguments = [&["--stdin", "-o", module.path().to_str().unwrap()], flags].concat();
    if let Err(complaint) = tool("glslangValidator", &arguments, source.as_bytes()) {
        panic!("glslang fails on:\n{source}\n{complaint}");
    }
    from_bytes(std::fs::read(module.path()).unwrap())
}
