//! Compiling GLSL with glslang.

use crate::literal::without_contraction;
use crate::reflect::op;
use crate::support::tools::compile_with;

/// Compiles with all float arithmetic `precise`. `stage` is a file extension, such as `comp`.
///
/// glslang can crash or hang while it traces `precise` through structs, so it never sees the keyword.
#[track_caller]
pub fn compile(source: &str, stage: &str, env: &str) -> Vec<u32> {
    let words = compile_with(source, &["-S", stage, "-Dprecise=", "--target-env", env]);
    without_contraction(&words, |opcode| {
        matches!(
            opcode,
            op::F_ADD | op::F_SUB | op::F_MUL | op::VECTOR_TIMES_SCALAR
        )
    })
}
