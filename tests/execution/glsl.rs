//! Compiling GLSL with glslang.

use std::process::Command;

use crate::support::tools::pipe;
use crate::support::words::from_bytes;

/// `stage` is a file extension, such as `comp`. Returns `None` if glslang crashes, and panics if it finds an error.
#[track_caller]
pub fn compile(source: &str, stage: &str, env: &str) -> Option<Vec<u32>> {
    let module = tempfile::NamedTempFile::new().unwrap();
    let mut command = Command::new("glslangValidator");
    command.args(["--stdin", "-S", stage, "--target-env", env, "-o"]).arg(module.path());
    let output = pipe(&mut command, source.as_bytes());
    assert_eq!(output.status.code()?, 0, "glslang rejects:\n{source}\n{}", String::from_utf8_lossy(&output.stdout));
    Some(from_bytes(std::fs::read(module.path()).unwrap()))
}
