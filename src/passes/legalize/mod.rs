//! Keeps the passes' output acceptable to the validator and to translators, where those are
//! stricter than the passes.
//!
//! This is no pass: it cannot be switched off, and it runs around all the passes that change code.
//! What was unacceptable in the input is left so, since mending it would only make the module larger.

mod for_loops;
mod guards;
mod out_of_scope;
mod refused_constants;
mod uses;

pub use for_loops::disguise_for_loops;
pub use guards::{lift_guards, place_guards};
pub use out_of_scope::copy_into_scope;
pub use refused_constants::hide_constants;
