//! Compiling GLSL with glslang.

use crate::reflect::{decoration, op};
use crate::support::tools::compile_with;
use crate::support::words::{HEADER, instructions};

/// Compiles with all float arithmetic `precise`. `stage` is a file extension, such as `comp`.
///
/// glslang can crash or hang while it traces `precise` through structs, so it never sees the keyword.
#[track_caller]
pub fn compile(source: &str, stage: &str, env: &str) -> Vec<u32> {
    without_contraction(&compile_with(source, &["-S", stage, "-Dprecise=", "--target-env", env]))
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
