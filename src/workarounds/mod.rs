//! The rules that exist only because of another program. Each is a fact about that program, and
//! will expire. Passes ask here, and make the edits themselves.
//!
//! Each file opens with the version that was seen. Each public function or constant is a rule: its
//! comment ends with its cases, and it has a row in `docs/reference/workarounds.md`. A test keeps the two in
//! step. The rules of the specification and the validator are not here.

pub mod drivers;
pub mod naga;
pub mod spirv_cross;
