//! Tables made from the Khronos grammar by `tools/generate_grammar.py`.

#[rustfmt::skip]
pub mod capabilities;
#[cfg(feature = "cli")]
#[allow(clippy::too_many_lines)]
#[rustfmt::skip]
mod displays;
#[rustfmt::skip]
pub mod layouts;
// The specification's names are kept verbatim, and all of them.
#[allow(non_upper_case_globals, dead_code)]
#[rustfmt::skip]
pub mod names;
