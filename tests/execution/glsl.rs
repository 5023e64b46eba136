//! Compiling GLSL with glslang.

use crate::reflect::{decoration, op};
use crate::support::tools::tool;
use crate::support::words::{HEADER, from_bytes, instructions};

/// Compiles with all float arithmetic `precise`. `stage` is a file extension, such as `comp`.
///
/// glslang can crash or hang while it traces `precise` through structs, so it never sees the keyword.
#[track_caller]
pub fn compile(source: &str, stage: &str, env: &str) -> Vec<u32> {
    let module = tempfile::NamedTempFile::new().unwrap();
    let arguments = ["--stdin", "-S", stage, "-Dprecise=", "--target-env", env, "-o", module.path().to_str().unwrap()];
    if let Err(complaint) = tool("glslangValidator", &arguments, source.as_bytes()) {
        panic!("glslang fails on:\n{source}\n{complaint}");
    }
    without_contraction(&from_bytes(std::fs::read(module.path()).unwrap()))
}

fn without_contraction(words: &[u32]) -> Vec<u32> {
    let decorate = |instruction: &[u32]| match (instruction[0] & 0xffff, &instruction[1..]) {
        (op::F_ADD | op::F_SUB | op::F_MUL | op::VECTOR_TIMES_SCALAR, &[_, result, ..]) => {
            Some([3 << 16 | op::DECORATE, result, decoration::NO_CONTRACTION])
        }
        _ => None,
    };
    let is_preamble = |instruction: &&[u32]| !matches!(instruction[0] & 0xffff, op::DECORATE | op::MEMBER_DECORATE);
    let start = HEADER + instructions(words).take_while(is_preamble).map(<[u32]>::len).sum::<usize>();
    let decorations: Vec<u32> = instructions(words).filter_map(decorate).flatten().collect();
    [&words[..start], &decorations, &words[start..]].concat()
}
