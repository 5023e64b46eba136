//! All integration tests, in one program so that they link once. `tests/run` installs the tools that they call.

mod bad_input;
mod cli_remap;
mod cli_shrink;
mod hazards;
mod passes;
mod properties;
mod support;
mod unknown;
